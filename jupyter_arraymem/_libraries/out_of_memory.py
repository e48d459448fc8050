"""This module recognises an out-of-memory error in any library's words, and reads it."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from .._heap import static
from .._model.basics import reachable
from .._model.errors import InputError
from .._model.text import parse_size
from . import catalog
from .internal_parts import ANY_ACCELERATOR, ErrorWords

_KINDS = ("cpu", "cuda", "xpu", "mps", "tpu", ANY_ACCELERATOR)
"""The first whose words match counts."""
# Any library may pass on the words of a driver, or those of a service with a quota.
_OF_DRIVERS = ErrorWords(
    {
        "cpu": r"std::bad_alloc",
        "cuda": r"(?:CUDA|HIP)(?: driver| runtime)?(?: error:)? out of memory"
        r"|(?:CUDA|HIP)_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory"
        r"|(?:CU|HIP)(?:BLAS|DNN|SOLVER|SPARSE|FFT)(?:_STATUS)?_(?:\w+_)?ALLOC(?:ATION)?_FAILED",
        "xpu": r"XPU(?: error:)? out of memory"
        r"|(?:PI|UR_RESULT|ZE_RESULT)_ERROR_OUT_OF_DEVICE_MEMORY",
        ANY_ACCELERATOR: r"OUT_OF_DEVICE_MEMORY",
    },
    false_alarms=r"\b429\b[^\d.,]*RESOURCE_EXHAUSTED|(?i:quota)",
)
_INDEX = re.compile(r"(?:\bGPU[ :]|\bon device |\bdevice ordinal )(\d{1,4})\b")
_ASKED = re.compile(
    r"(?:allocat(?:e|ing)(?: request for)?|to reserve|Used|Invalid buffer size:|Requested +:) "
    r"([0-9][0-9,.]*(?:e\+?[0-9]+)?) ?(bytes?|[KMGTPE]i?B|[KMGTP]|B)\b"
)
_LONGEST_MESSAGE = 4000
_LONGEST_CHAIN = 100


class OutOfMemoryInfo(NamedTuple):
    """This is what an out-of-memory error says."""

    kind: str
    """`cpu`, `cuda` and so on. With ANY_ACCELERATOR, the host if there is none."""
    number: int | None
    """Of the device, if the error gives it."""
    asked: int | None
    library: str
    """Whose allocator refused, as far as can be told."""
    message: str = ""


def find(error: BaseException) -> OutOfMemoryInfo | None:
    """What ran out, if `error` is an out-of-memory error or came from one."""
    errors = islice(reachable([error], _causes), _LONGEST_CHAIN)
    return next(filter(None, map(_read, errors)), None)


def _read(error: BaseException) -> OutOfMemoryInfo | None:
    package = static.module_name(type(error)).partition(".")[0]
    known = {a.name: getattr(a, "error_words", ErrorWords()) for a in catalog.known()}
    raiser = next((a.name for a in catalog.known() if package.startswith(a.module)), None)
    own = known[raiser] if raiser else ErrorWords()
    message = str(error) if own.needs_str and static.is_a(error, MemoryError) else _message(error)
    if (kind := _kind(error, message, own, [_OF_DRIVERS, *known.values()])) is None:
        return None
    number = None if kind == "cpu" else _INDEX.search(message)
    signed = (name for name, each in known.items() if each.signature and each.signature in message)
    library = raiser or next(signed, package)
    index = int(number[1]) if number else None
    return OutOfMemoryInfo(kind, index, _asked_for(message), library, message)


def _kind(error: BaseException, text: str, own: ErrorWords, every: list[ErrorWords]) -> str | None:
    """Returns the kind of device that ran out. `own` are the words of the library that raised."""

    def has(patterns: Iterable[str | None]) -> bool:
        return any(re.search(pattern, text, re.DOTALL) for pattern in filter(None, patterns))

    name = static.type_name(error)
    by_words = (kind for kind in _KINDS if has(each.by_device.get(kind) for each in every))
    if kind := own.classes.get(name):
        return kind
    if static.is_a(error, MemoryError):  # Some libraries raise a plain one for a GPU.
        return "cuda" if "cuda" in by_words else "cpu"
    if has(each.false_alarms for each in every):
        return None
    is_named_so = name == "OutOfMemoryError" or name in own.classes
    if _has_a_cause_of_its_own(error) and not is_named_so:
        return None
    return next(by_words, ANY_ACCELERATOR if is_named_so or has([own.signature]) else None)


def _has_a_cause_of_its_own(error: BaseException) -> bool:
    """A KeyError or a NameError may quote any words."""
    kinds = (LookupError, NameError, AttributeError, AssertionError, SyntaxError, TypeError)
    return any(static.is_a(error, kind) for kind in kinds)


def _message(error: BaseException) -> str:
    """Returns its text without running its code. Some errors keep that in an attribute."""
    fields = static.instance_dict(error) or {}
    parts = [*vars(BaseException)["args"].__get__(error), *map(fields.get, ("_message", "msg"))]
    return " ".join(part[:_LONGEST_MESSAGE] for part in parts if type(part) is str)


def _causes(error: BaseException) -> list[BaseException]:
    causes = [vars(BaseException)[name].__get__(error) for name in ("__cause__", "__context__")]
    if static.is_a(error, BaseExceptionGroup):
        causes += vars(BaseExceptionGroup)["exceptions"].__get__(error)
    return [cause for cause in causes if cause is not None]


def _asked_for(message: str) -> int | None:
    if (match := _ASKED.search(message)) is None:
        return None
    # Allocators count in powers of 1024, whatever they call the unit.
    unit = "" if match[2][0] in "bB" else f"{match[2][0]}iB"
    try:
        return parse_size(match[1] + unit)
    except InputError:
        return None
