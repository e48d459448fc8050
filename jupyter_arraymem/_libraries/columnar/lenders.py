"""The memory that a column keeps through the Python object that lent it."""

import mmap
import sys
from typing import Any

from ..._heap import static
from ..._heap.boundary import module_dict
from ..._model.block import Allocation
from ..._process.memory import OBJECT_HEADER, WORD, Words
from ..numpy import NumpyAdapter
from .reader import BYTES, ReadingContext, allocation

_BYTES_DATA = bytes.__basicsize__ - 1
_numpy = NumpyAdapter()


def lent_by(lender: int, holder: int, shown: Allocation, context: ReadingContext) -> Allocation:
    """All that the object at `lender` keeps, however little is `shown`. `holder` refers to it.

    Another thread may have dropped the column since we read that address, and freed the object.
    """
    cls = lending_class(lender, context.guarded)
    chain = [context.guarded.living_object(lender, cls) if cls else None]
    if chain[0] is None:
        shown = shown._replace(ownership="borrowed", lent_through=(holder, lender))
        return context.unless_mapped(shown)
    while (base := _base(chain[-1])) is not None:
        chain.append(base)
    owner, whole = chain[-1], shown
    if type(owner) is bytes:
        is_all = len(owner) == shown.nbytes
        whole = shown if is_all else allocation(id(owner) + _BYTES_DATA, len(owner), BYTES)
    for array in filter(_is_ndarray, reversed(chain)):
        if found := next(iter(_numpy.allocations(array)), None):
            whole = found._replace(holds_lender=False)
            break
    is_memory = type(owner) is bytes or type(owner) is bytearray
    whole = whole._replace(
        ownership="file" if static.is_a(owner, mmap.mmap) else "borrowed",
        lender_id=id(owner) if is_memory else whole.lender_id,
        lent_through=(holder, *map(id, chain)),
    )
    return whole if is_memory or _is_ndarray(owner) else context.unless_mapped(whole)


def lending_class(lender: int, words: Words) -> int:
    """The address of its class, if that is one whose memory we know. Else 0."""
    [cls] = words(lender + OBJECT_HEADER - WORD, 1)
    bases = list(filter(None, (_ndarray(), mmap.mmap)))
    if cls in map(id, (bytes, bytearray, memoryview, *bases)):  # Spares listing the subclasses.
        return cls
    return cls if any(cls in map(id, static.subclasses(base)) for base in bases) else 0


def _ndarray() -> Any:
    return module_dict(sys.modules.get("numpy")).get("ndarray")


def _is_ndarray(value: object) -> bool:
    return (ndarray := _ndarray()) is not None and static.is_a(value, ndarray)


def _base(value: object) -> object:
    if type(value) is memoryview:
        return value.obj
    return _ndarray().base.__get__(value) if _is_ndarray(value) else None
