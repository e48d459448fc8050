"""This module recognises the arrays that are kept as columns, from one capture to the next."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import compress, count, islice, repeat, tee
from operator import add, or_
from typing import Literal, NamedTuple

from .._heap.capture import Capture
from .._heap.graph import Columns, Ints, fill, zeros
from .._model.block import serials
from .._model.blocks import ArrayKind, KnownOwners, Owners
from .spans import Spans

Reach = Literal["history", "notebook", "heap"]
"""How far a capture goes. Short of the heap, whatever something else holds too stays `unknown`."""

_GONE, _MISSING, _ELSEWHERE, _IN_NOTEBOOK = range(4)
"""One that left the notebook is missing: dead, or in a library. If it is back, it is a new one."""
_LEFT_THE_NOTEBOOK = bytes([_GONE, _MISSING, _ELSEWHERE, _MISSING]).ljust(256)
_SEEN_IN_THE_HEAP = bytes([_ELSEWHERE, _ELSEWHERE, _ELSEWHERE, _IN_NOTEBOOK]).ljust(256)
_MAY_BE_ALIVE = bytes([False, True, True, True]).ljust(256)
_IS_KNOWN = bytes([False, False, True, True]).ljust(256)
MOST_MISSING = 10_000
_WIDE_SERIALS = 2**32


class Met(NamedTuple):
    """These are the rows that a capture met, in rising order, each with its node."""

    rows: Ints
    nodes: Ints
    first_new: int
    """This row and those after it were added for it."""


class OwnersLedger:
    """This knows a plain array again while its object, its memory and its kind are the same.

    A weak reference would tell better, but it makes the user's `resize` raise.
    """

    def __init__(self) -> None:
        self.known = KnownOwners()
        self._numbers: dict[ArrayKind, int] = {}
        self._states = bytearray()
        self._are_shared = bytearray()
        """Whether another library's array has been seen on a row's memory."""

    def meet(self, seen: Owners, capture: Capture, reach: Reach) -> Met:
        """Find the rows of the arrays that a capture has `seen`, and add those that are new.

        `seen` is emptied: it is in the heap that was captured, and would be held with that.
        """
        known, columns, nodes = self.known, capture.columns, capture.find(seen.addresses)
        columns.translate(seen.kind_of, array("i", map(self._number_of, seen.kinds)))
        rows, old_nodes = self._recognise(seen, nodes, capture, reach)
        met, new = Met(rows, old_nodes, len(known)), columns.nonzero(nodes)
        self._note_states(rows, reach)
        if any(not kind.nbytes for kind in seen.kinds):
            sizes = map(known.sizes.__getitem__, columns.take(seen.kind_of, new))
            new = array("i", compress(new, sizes))
        self._add(seen, new, columns, _ELSEWHERE if reach == "heap" else _IN_NOTEBOOK)
        del seen.addresses[:], seen.starts[:], seen.kind_of[:]
        met.rows.extend(range(met.first_new, len(known)))
        met.nodes.extend(columns.take(nodes, new))
        return met

    def shared(self, rows: Ints, others: list[Spans]) -> bytes:
        """For each row, whether its memory overlaps one of the `others`, or once did."""
        known, before = self.known, self._are_shared
        found = bytes(map(before.__getitem__, rows)) if True in before else bytes(len(rows))
        for spans in (each for each in others if each.placed):
            sizes = map(known.sizes.__getitem__, map(known.kind_of.__getitem__, rows))
            starts, again = tee(map(known.starts.__getitem__, rows))
            found = bytes(map(or_, found, spans.touched_by(starts, map(add, again, sizes))))
        fill(before, compress(rows, found) if True in found else (), repeat(True))
        return found

    def date(self, rows: Iterable[int], cell: int) -> None:
        fill(self.known.cells, rows, repeat(cell))

    def tidy_up(self) -> None:
        """Drop the rows of the dead once they are most. Whoever has the old columns keeps them."""
        states = self._states
        is_forgetful = states.count(_MISSING) > MOST_MISSING
        stay = states.translate(_IS_KNOWN if is_forgetful else _MAY_BE_ALIVE)
        if 2 * stay.count(True) >= len(stay):
            return
        rows, old, new = array("i", compress(count(), stay)), self.known, KnownOwners()
        for name in ("addresses", "starts", "serials", "cells"):
            column = getattr(old, name)
            setattr(new, name, array(column.typecode, map(column.__getitem__, rows)))
        kinds = array("i", map(old.kind_of.__getitem__, rows))
        numbers = dict(zip(set(kinds), count()))
        new.kinds += map(old.kinds.__getitem__, numbers)
        new.sizes += map(old.sizes.__getitem__, numbers)
        new.kind_of.extend(map(numbers.__getitem__, kinds))
        flags = (bytearray(map(each.__getitem__, rows)) for each in (states, self._are_shared))
        self._states, self._are_shared, self._numbers, self.known = (
            *flags, dict(zip(new.kinds, count())), new
        )  # fmt: skip

    def _number_of(self, kind: ArrayKind) -> int:
        if kind not in self._numbers:
            self.known.kinds.append(kind)
            self.known.sizes.append(kind.nbytes)
            self._numbers[kind] = len(self.known.kinds) - 1
        return self._numbers[kind]

    def _recognise(
        self, seen: Owners, nodes: Ints, capture: Capture, reach: Reach
    ) -> tuple[Ints, Ints]:
        """The rows that were seen again, and their nodes, which are blanked out in `nodes`.

        A row whose address another array has taken is gone.
        """
        known, states, columns = self.known, self._states, capture.columns
        old_nodes = capture.find(known.addresses) if seen else array("i")
        columns.loops.recognise(
            columns.deadline.in_time, seen.starts, seen.kind_of, known.starts, known.kind_of,
            states.translate(_MAY_BE_ALIVE if reach == "heap" else _IS_KNOWN), states,
            zeros(len(capture)), nodes, old_nodes,
        )  # fmt: skip
        rows = columns.nonzero(old_nodes)
        return rows, columns.take(old_nodes, rows)

    def _note_states(self, rows: Ints, reach: Reach) -> None:
        """A row that would have been met is dropped, since its address may be used again."""
        if reach == "heap":
            before = self._states.translate(_SEEN_IN_THE_HEAP)
            self._states = bytearray(len(before))
            for run in _runs(rows):
                self._states[run] = before[run]
            return
        if reach == "notebook":
            self._states = self._states.translate(_LEFT_THE_NOTEBOOK)
        fill(self._states, rows, repeat(_IN_NOTEBOOK))

    def _add(self, seen: Owners, new: Ints, columns: Columns, state: int) -> None:
        """All columns grow, or none: an interrupt or a shortage may come at any point."""
        known, length = self.known, len(self.known)
        if new and known.serials.typecode == "I" and next(serials) + len(new) >= _WIDE_SERIALS:
            known.serials = array("Q", known.serials)
        copies = (known.addresses, known.starts, known.kind_of)
        try:
            for column, values in zip(
                copies, (seen.addresses, seen.starts, seen.kind_of), strict=True
            ):
                column += columns.take(values, new)
            known.serials.extend(islice(serials, len(new)))
            known.cells += zeros(len(new))
            self._states += bytes([state]) * len(new)
            self._are_shared += bytes(len(new))
        except BaseException:
            for each in (*copies, known.serials, known.cells, self._states, self._are_shared):
                del each[length:]
            raise


def _runs(rows: Ints) -> Iterator[slice]:
    """The stretches of consecutive numbers among `rows`, which rise. Most are one long stretch."""
    pending = [(0, len(rows))] if rows else []
    while pending:
        start, end = pending.pop()
        if rows[end - 1] - rows[start] == end - 1 - start:
            yield slice(rows[start], rows[end - 1] + 1)
        else:
            pending += (start, middle := (start + end) // 2), (middle, end)
