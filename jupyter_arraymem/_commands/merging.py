"""This module joins the results of a cluster's engines. Their names get a prefix like `e0:`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, TypeVar, cast

from .._model.records import Buffer, Root
from .._model.snapshot import largest_first

_T = TypeVar("_T")
Rule = Callable[[Mapping[str, Any]], Any]
"""It makes one field of the whole from that of each engine, by the engine's prefix."""


@dataclass(frozen=True)
class Answers(Generic[_T]):
    """These are the engines' results for one command."""

    results: Mapping[str, _T]
    """By prefix."""
    problems: Sequence[str]
    """A sentence for each engine that gave none."""
    flag: str
    """What a further command needs, to reach this cluster."""

    def joined(self, cls: type[_T], **rules: Rule) -> _T:
        """Returns the whole. A field that has no rule is an error, so that none is ever lost."""
        rules.update(notes=self.notes, warnings=self.notes, complete=self.complete)
        names = (each.name for each in fields(cast(Any, cls)))
        return cls(**{name: rules[name](self.column(name)) for name in names})

    def column(self, name: str) -> dict[str, Any]:
        return {tag: getattr(result, name) for tag, result in self.results.items()}

    def notes(self, each: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
        return (*self.problems, *(f"{tag} {text}" for tag, own in each.items() for text in own))

    def complete(self, each: Mapping[str, bool]) -> bool:
        return not self.problems and all(each.values())


def total(each: Mapping[str, int | None]) -> int:
    return sum(filter(None, each.values()))


def total_if_any(each: Mapping[str, int | None]) -> int | None:
    return total(each) or None


def total_if_known(each: Mapping[str, int | None]) -> int | None:
    return total(each) if each and None not in each.values() else None


def prefixed(each: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    return tuple(tag + name for tag, names in each.items() for name in names)


def renamed(each: Mapping[str, Iterable[Any] | None], name: str = "name") -> tuple[Any, ...]:
    """Returns all the records, with the prefix on one field of each."""
    records = ((tag, record) for tag, own in each.items() for record in own or ())
    return tuple(replace(record, **{name: tag + getattr(record, name)}) for tag, record in records)


def all_roots(each: Mapping[str, Iterable[Root]]) -> tuple[Root, ...]:
    return tuple(sorted(renamed(each), key=lambda root: -root.nbytes))


def all_buffers(each: Mapping[str, Iterable[Buffer]]) -> tuple[Buffer, ...]:
    """Returns them with their paths as they are, since those evaluate on the engine."""
    return largest_first(
        buffer._replace(
            id=tag + buffer.id,
            devices={tag + device: nbytes for device, nbytes in buffer.devices.items()},
            roots=prefixed({tag: buffer.roots}),
        )
        for tag, buffers in each.items()
        for buffer in buffers
    )
