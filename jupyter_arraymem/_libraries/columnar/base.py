"""The part of an adapter that is the same for Arrow and Polars."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

from ..._model.block import Allocation
from ..._process.mappings import Mappings
from ..._process.memory import Guarded, UnreadableError
from ..adapter import Adapter
from ..internal_parts import BlindSpots, BulkReader
from . import arrow_layout, polars_layout
from .arrow_reader import ArrowReader
from .polars_reader import PolarsReader
from .reader import Export, ReadingContext

_BETWEEN_CHECKS = 256


class ColumnarAdapter(Adapter, BulkReader, BlindSpots):
    """This is the part of an adapter that is the same for Arrow and Polars."""

    title = ""

    def __init__(self) -> None:
        self._unread: set[int] = set()
        """The addresses of the arrays that could not be read in full when last asked."""
        self._in_time: Callable[[], bool] = lambda: True

    def allocations(self, array: Any) -> Iterable[Allocation]:
        return next(iter(self.allocations_of([array])))

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        with Guarded() as words:
            context = _Batch(words).context()
            return [self._read(array, context) for array in arrays]

    def begin_capture(self, in_time: Callable[[], bool], hold_all: bool) -> None:
        """One table can have a million buffers, so reading it has to heed the time limit."""
        self._in_time = in_time

    def _parts(self, array: Any, context: ReadingContext) -> Iterable[Iterable[Allocation]]:
        """One part that cannot be read hides no other."""
        raise NotImplementedError

    def _read(self, array: Any, context: ReadingContext) -> list[Allocation]:
        found: dict[Allocation, None] = {}
        self._unread.discard(id(array))
        try:
            for part in self._parts(array, context):
                try:
                    for each in part:
                        found[each] = None
                        if not len(found) % _BETWEEN_CHECKS and not self._in_time():
                            raise TimeoutError
                except UnreadableError:
                    self._unread.add(id(array))
        except (UnreadableError, TimeoutError):
            self._unread.add(id(array))
        return [each for each in found if each.nbytes]

    def unmeasured(self, arrays: list[Any]) -> str | None:
        if self._unread:
            self._unread.intersection_update(map(id, arrays))
        if not self._unread:
            return None
        return (
            f"Some of the arrays of {self.title} {self.library.__version__} cannot be read, so "
            "they are not measured: they may hold, and free, far more than is shown."
        )


class _Batch:
    """What is worth looking up only once for many arrays."""

    def __init__(self, words: Guarded) -> None:
        self._words = words
        self._mappings = cache(lambda: Mappings())
        self._exports: dict[int, list[Allocation]] = {}

    def context(self) -> ReadingContext:
        return ReadingContext(self._words, self._mappings, self._exported)

    def _exported(self, address: int) -> list[Allocation]:
        if address not in self._exports:
            self._exports[address] = []
            with suppress(UnreadableError):  # The importer then counts what it shows.
                kept = _kept_by(Export.at(self._words, address), self.context())
                self._exports[address] = list(dict.fromkeys(map(_as_borrowed, kept)))
        return self._exports[address]


def _kept_by(export: Export, context: ReadingContext) -> Iterable[Allocation]:
    if not export.release:
        return ()
    layout = (polars := _imported("polars")) and polars_layout.checked_layout(polars)
    if layout and export.release == layout.release:
        return PolarsReader(layout, context).export(export)
    arrow = (pyarrow := _imported("pyarrow")) and arrow_layout.checked_layout(pyarrow)
    exports = arrow and arrow_layout.checked_exports(pyarrow)
    if arrow and exports and export.release == exports.release:
        return ArrowReader(arrow, context, context.guarded).export(export, exports.data_offset)
    return ()


def _imported(name: str) -> Any:
    module = sys.modules.get(name)
    return module if type(module) is ModuleType else None


def _as_borrowed(found: Allocation) -> Allocation:
    return found._replace(ownership="borrowed") if found.ownership == "owned" else found
