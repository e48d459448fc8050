"""This asks gperftools' tcmalloc what it keeps spare, and has it hand that back."""

import ctypes
from typing import Any

from .pages import Span

_OWNED, _FREE = 1, 1
# Its C interface has only counters, which include pages that were never written.
_INSTANCE = "_ZN15MallocExtension8instanceEv"
_RANGES = "_ZN22TCMallocImplementation6RangesEPvPFvS0_PKN4base11MallocRangeEE"


class _Range(ctypes.Structure):
    """This is tcmalloc's description of one range of its memory."""

    _fields_ = (("start", ctypes.c_size_t), ("size", ctypes.c_size_t), ("state", ctypes.c_int))


_Visitor = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(_Range))


def trim(process: Any) -> None:
    if release := getattr(process, "MallocExtension_ReleaseFreeMemory", None):
        release()


def owns(process: Any, block: int) -> bool:
    ownership = getattr(process, "MallocExtension_GetOwnership", None)
    return ownership is not None and bool(ownership(ctypes.c_void_p(block)) == _OWNED)


def spare_spans(process: Any) -> list[Span] | None:
    """The free runs of pages that it has not handed back. It holds no lock while we visit one."""
    if not (hasattr(process, _INSTANCE) and hasattr(process, _RANGES)):
        return None
    spans: list[Span] = []

    def visit(_: None, pointer: Any) -> None:
        if (run := pointer[0]).state == _FREE:
            spans.append((run.start, run.start + run.size))

    instance = ctypes.PYFUNCTYPE(ctypes.c_void_p)((_INSTANCE, process))
    ranges = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, _Visitor)((_RANGES, process))
    ranges(instance(), None, _Visitor(visit))
    return spans
