"""Gives each root a bit, and reads verdicts and promises off the sets of bits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from .._model.records import HOLDERS, Holder, Root

OUTSIDE = 1
"""Held by something that is not a root of the notebook, and not yet identified."""
NATIVE = 2
GARBAGE = 4
ELSEWHERE = 8
"""For a walk's own use: still held from outside after some garbage was discounted."""

NATIVE_ROOT = "<native>"
GARBAGE_ROOT = "<garbage>"


def bits(label: int) -> Iterator[int]:
    while label:
        lowest = label & -label
        yield lowest
        label ^= lowest


class Labels:
    def __init__(self) -> None:
        self.by_holder = dict.fromkeys(HOLDERS, 0)
        self.by_name: dict[str, int] = defaultdict(int)
        self._roots: dict[int, tuple[int, str]] = {}
        self.by_holder["unknown"] = OUTSIDE
        self._next = NATIVE
        self.add(NATIVE_ROOT, "native")
        self.add(GARBAGE_ROOT, "garbage")
        self._next = ELSEWHERE << 1

    @property
    def history(self) -> int:
        return self.by_holder["traceback"] | self.by_holder["output"]

    def add(self, name: str, holder: Holder) -> int:
        bit, self._next = self._next, self._next << 1
        self.by_holder[holder] |= bit
        self.by_name[name] |= bit
        self._roots[bit] = HOLDERS.index(holder), name
        return bit

    def holder(self, label: int) -> Holder:
        ladder: tuple[Holder, ...] = ("user", "library", "native", "unknown", "traceback", "output")
        return next((holder for holder in ladder if label & self.by_holder[holder]), "garbage")

    def names(self, label: int) -> tuple[str, ...]:
        """The roots in `label`, strongest holder first."""
        found = sorted(map(self._roots.__getitem__, bits(label & ~OUTSIDE)), key=lambda r: r[0])
        return tuple(dict.fromkeys(name for _, name in found))

    def with_history(self, variables: int, labels: Mapping[int, object] | list[int]) -> int:
        """`variables`, and the history that would keep their buffers alive without them."""
        history, dropped = self.history, variables
        for label in labels:
            if label & variables and not label & ~history & ~variables:
                dropped |= label
        return dropped

    def roots(self, sizes: Mapping[int, int]) -> list[Root]:
        """Every root that reaches a buffer, largest first. `sizes` has each label's bytes."""
        under: dict[str, list[int]] = defaultdict(list)
        for label in sizes:
            for name in self.names(label):
                under[name].append(label)
        history_alone = [label for label in sizes if not label & ~self.history]
        found = []
        for name, labels in under.items():
            mask = self.by_name[name]
            holder, dropped = self.holder(mask), mask
            if holder == "user":
                dropped = self.with_history(mask, labels)
            elif holder in ("library", "native"):
                dropped = 0
            candidates = labels + history_alone if holder == "user" and dropped != mask else labels
            frees = sum(sizes[label] for label in candidates if not label & ~dropped)
            found.append(Root(name, holder, sum(map(sizes.__getitem__, labels)), frees))
        return sorted(found, key=lambda root: (-root.nbytes, HOLDERS.index(root.holder)))
