"""A Hugging Face dataset keeps its rows in an Arrow table, which is most often a mapped file."""

from collections.abc import Iterator
from typing import Any

from .._heap.steps import PublicStep
from .arrow_tables import columns_of
from .container import Table, attribute, below
from .fields import Field

_ORDER = ".<order of its rows>"


class Dataset(Table):
    """A dataset is shown by its columns."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        for step, name in ((".data", "_data"), (_ORDER, "_indices")):
            if (table := attribute(parent, name)) is not None:
                yield PublicStep(step, table, is_last=True)

    def fields(self, value: Any) -> Iterator[Field]:
        yield from columns_of(below(value, "_data", "table"))
        if (order := below(value, "_indices", "table")) is not None:
            yield Field(_ORDER, values=[order])


CONTAINERS = {"datasets.Dataset": Dataset()}
