"""Polars: a buffer is a whole storage, however little of it a slice shows.

Series and storages count their owners, so a hold that we cannot see, such as a lazy frame's, reads
as `native`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from .._heap import static
from .._model.block import Allocation
from .._model.sizes import SMALL
from .._process.memory import UnreadableError
from .columnar.base import ColumnarAdapter
from .columnar.polars_layout import checked_layout, compiled_classes
from .columnar.polars_reader import PolarsReader
from .columnar.reader import ReadingContext

_OPAQUE = (
    *("PyLazyFrame", "PyLazyGroupBy", "PyExpr", "PySQLContext", "PyInProcessQuery"),
    *("PyArrowCStreamReader", "PyCollectBatches", "PyBatchedCsv"),
)


class PolarsAdapter(ColumnarAdapter):
    name = "polars"
    module = "polars"
    title = "Polars"
    noise_floor = SMALL

    def handles(self, cls: type) -> bool:
        series, frame = compiled_classes(self.library)
        return cls is series or cls is frame

    def release_cache(self) -> None:
        """A lender that Arrow let go of is released only at the next call into Polars."""
        self.library.get_index_type()

    def release_note(self) -> str:
        return "Polars hands its part back to the system by itself, within a few seconds."

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        return "A lazy frame or an expression that was made from it would." if native else None

    def is_opaque(self, cls: type) -> bool:
        # They give `builtins` as their module.
        return static.module_name(cls) == "builtins" and static.qualified_name(cls) in _OPAQUE

    def _parts(self, array: Any, context: ReadingContext) -> Iterable[Iterable[Allocation]]:
        if (layout := checked_layout(self.library)) is None:
            raise UnreadableError
        reader, (_, frame) = PolarsReader(layout, context), compiled_classes(self.library)
        return map(reader.series, reader.series_of(array, is_frame=type(array) is frame))
