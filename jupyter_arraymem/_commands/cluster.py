"""This module runs a command on each engine of a cluster, and joins the engines' results.

Only JSON text crosses the wire. In the whole, each engine's names get a prefix like `e0:`.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, Self, TypeVar, cast, get_type_hints

from .._explain.targets import UnknownTargetError, resolve
from .._heap import static
from .._libraries.catalog import CLUSTERS
from .._libraries.engines import Engines
from .._model import codec
from .._model.errors import InputError
from .._model.outcomes import Note
from .._model.path import normalised
from .._model.records import Buffer, Root
from .._model.snapshot import largest_first
from .._model.text import quoted
from .._scan.analysis import Analysis
from .._views.notes import sentence
from .base import Command, Context, Notebook, Options

_T = TypeVar("_T")
Rule = Callable[[Mapping[str, Any]], Any]
"""It makes one field of the whole from that of each engine, by the engine's prefix."""
_ON_ONE_ENGINE = re.compile(r"e([0-9]{1,9}):(.+)", re.DOTALL)
_SECONDS_TO_ANSWER = 5.0
_ANALYSES_IN_A_FREE = 4
# An expression sent as text needs no pickled code, and binds no name on the engine.
_CALL = "__import__('jupyter_arraymem._jupyter.extension', fromlist=['answer'])"
_CALL += ".answer({!r}, {!r}, float('{}'))"
_IS_INSTALLED = "__import__('importlib.util').util.find_spec('jupyter_arraymem') is not None"

_R = TypeVar("_R")


@dataclass(frozen=True)
class Answers(Generic[_T]):
    """These are the engines' results for one command."""

    results: Mapping[str, _T]
    """By prefix."""
    problems: Sequence[str]
    """A sentence for each engine that gave none."""
    flag: str
    """What a further command needs, to reach this cluster."""
    kind: type[Engines]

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


@dataclass(frozen=True)
class ClusterCommand(Command[Context, _R]):
    """This is a command that `--engines` can run on each engine of a cluster."""

    targets: tuple[str, ...] = ()

    def read(self, document: Any) -> _R:
        """Returns the result in an engine's `document`, as the class that `run` returns."""
        return cast(_R, codec.decode(document, get_type_hints(self.run)["return"]))

    def merge(self, answers: Answers[_R]) -> _R:
        raise NotImplementedError

    def rehearsal(self) -> Self | None:
        """Returns what has to succeed first, so that bad input changes nothing on any engine."""
        return None

    def is_known(self, scan: Analysis, target: str) -> bool:
        with suppress(UnknownTargetError):
            return bool(resolve(scan, target))
        return False

    def execute(self, notebook: Notebook, options: Options) -> None:
        word = options.engines
        result = self.run(notebook) if word is None else self.on_a_cluster(notebook, word)[0]
        self.show(result, options)

    def on_a_cluster(self, notebook: Notebook, word: str) -> tuple[_R, str]:
        """Returns the merged result, and the flag that reaches that cluster."""
        may_be_a_target = 0 in self.takes and 1 in self.takes
        limit = notebook.settings.time_limit
        cluster = find_cluster(notebook.shell.user_ns, word, limit, strict=not may_be_a_target)
        is_a_target = word not in ("", cluster.word)
        command = replace(self, targets=(word, *self.targets)) if is_a_target else self
        if (rehearsal := command.rehearsal()) is not None:
            cluster.ask(rehearsal)
        return command.merge(answers := cluster.ask(command)), answers.flag

    def on_an_engine(self, context: Context) -> dict[str, Any]:
        """Runs it for those of its targets that this engine has."""
        known = self.targets and context.scanner().analyze(
            lambda scan: tuple(target for target in self.targets if self.is_known(scan, target))
        )
        if self.targets and not known:
            return {"known": known}
        return {"known": known, "result": self.document(replace(self, targets=known).run(context))}


@dataclass(frozen=True)
class Cluster:
    """This is one of the user's clusters."""

    name: str
    word: str
    """The name as it was typed, if it was."""
    source: Any
    """The user's object for it, such as a client."""
    kind: type[Engines]
    time_limit: float

    def ask(self, command: ClusterCommand[_R]) -> Answers[_R]:
        """Runs a command on each engine that it bears on."""
        notes = list[Note]()
        replies = dict(sorted(self._replies(command, notes).items()))
        problems = list(map(sentence, notes))
        for engine, reply in replies.items():
            if "error" in reply:
                raise InputError(f"Engine {engine}: {reply['error']}")
        for target in command.targets:
            if not any(set(_targets_on(e, [target])) & set(r["known"]) for e, r in replies.items()):
                hint = " ".join(problems) or "%live_arrays --engines lists the roots."
                raise InputError(f"No engine has {quoted(target)}. {hint}")
        results = {f"e{e}:": command.read(r["result"]) for e, r in replies.items() if "result" in r}
        return Answers(results, problems, f"--engines {self.name}", self.kind)

    def _replies(self, command: ClusterCommand[Any], problems: list[Note]) -> dict[int, Any]:
        with closing(self.kind(self.source)) as engines:
            patience = min(self.time_limit, _SECONDS_TO_ANSWER)
            numbers = engines.numbers(patience, problems)
            targets = {engine: _targets_on(engine, command.targets) for engine in numbers}
            # An engine is first asked something harmless: a `free` queued behind a long job
            # would still run, long after we had reported that it did not.
            probes = {e: _IS_INSTALLED for e, own in targets.items() if own or not command.targets}
            ready = engines.evaluate(probes, patience, problems)
            calls = {}
            for engine, is_installed in ready.items():
                if is_installed:
                    request = codec.encode(replace(command, targets=tuple(targets[engine])))
                    calls[engine] = _CALL.format(command.name, json.dumps(request), self.time_limit)
                else:
                    problems.append(Note("engine lacks us", subject=str(engine)))
            seconds = self.time_limit * _ANALYSES_IN_A_FREE + _SECONDS_TO_ANSWER
            return {e: json.loads(s) for e, s in engines.evaluate(calls, seconds, problems).items()}


def find_cluster(
    namespace: dict[Any, Any], word: str, time_limit: float, *, strict: bool
) -> Cluster:
    """Finds the user's cluster. Unless `strict`, a `word` that names none is taken as a target."""
    items = [(name, value) for name, value in list(namespace.items()) if type(name) is str]
    candidates: dict[str, Cluster] = {}
    for kind in CLUSTERS:
        by_class = [{n: v for n, v in items if static.is_a(v, cls)} for cls in kind.classes()]
        for found in by_class:
            if (name := normalised(word)) in found:
                return Cluster(name, word, found[name], kind, time_limit)
        named = [{n: v for n, v in found.items() if not n.startswith("_")} for found in by_class]
        for name, source in next(filter(None, named), {}).items():
            candidates[name] = Cluster(name, "", source, kind, time_limit)
    sources = ", nor ".join(kind.what for kind in CLUSTERS)
    if word and strict:
        choices = f" Try {', '.join(candidates)}." if candidates else ""
        raise InputError(f"{quoted(word)} is not {sources}.{choices}")
    if not candidates:
        raise InputError(
            "--engines found no ipyparallel Client or Dask Client among your variables. "
            "Start one with: rc = ipyparallel.Cluster(n=2).start_and_connect_sync()"
        )
    if len({id(cluster.source) for cluster in candidates.values()}) > 1:
        raise InputError(
            f"There are several clusters. Name one: --engines {' or '.join(candidates)}"
        )
    return next(iter(candidates.values()))


def _targets_on(engine: int, targets: Sequence[str]) -> list[str]:
    """`e1:x` is `x` on engine 1 alone; `x` is `x` on every engine that has it."""
    matches = [(target, _ON_ONE_ENGINE.fullmatch(target)) for target in targets]
    return [m[2] if m else target for target, m in matches if not m or int(m[1]) == engine]
