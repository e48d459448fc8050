"""What the buffers and the scalars of each Arrow type hold."""

from typing import Any, Literal

from .reader import BITS, BYTES, CODES, LARGE_OFFSETS, OFFSETS, TEXT, VALIDITY, VIEWS, ElementType

Held = Literal["buffer", "array", "scalar", "scalars"]

_FIXED_WIDTH = {
    **{
        f"{sign}INT{n}": (f"{sign.lower()}int{n}", n) for sign in ("", "U") for n in (8, 16, 32, 64)
    },
    **{f"DECIMAL{n}": (f"decimal{n}", n) for n in (32, 64, 128, 256)},
    **{f"{kind}{n}": (f"{kind.lower()}{n}", n) for kind in ("DATE", "TIME") for n in (32, 64)},
    **{"HALF_FLOAT": ("float16", 16), "FLOAT": ("float32", 32), "DOUBLE": ("float64", 64)},
    **{"TIMESTAMP": ("timestamp", 64), "DURATION": ("duration", 64)},
}
_AFTER_VALIDITY = {
    **{name: (ElementType(shown, bits // 8),) for name, (shown, bits) in _FIXED_WIDTH.items()},
    "BOOL": (BITS,),
    "STRING": (OFFSETS, TEXT),
    "LARGE_STRING": (LARGE_OFFSETS, TEXT),
    "STRING_VIEW": (VIEWS, TEXT),
    "BINARY": (OFFSETS, BYTES),
    "LARGE_BINARY": (LARGE_OFFSETS, BYTES),
    "BINARY_VIEW": (VIEWS, BYTES),
    "DICTIONARY": (CODES,),
    **dict.fromkeys(("LIST", "LIST_VIEW", "MAP"), (OFFSETS,)),
    **dict.fromkeys(("LARGE_LIST", "LARGE_LIST_VIEW"), (LARGE_OFFSETS,)),
}
_SCALARS: dict[tuple[Held, int], tuple[str, ...]] = {
    ("buffer", 6): (
        *("STRING", "LARGE_STRING", "STRING_VIEW"),
        *("BINARY", "LARGE_BINARY", "BINARY_VIEW", "FIXED_SIZE_BINARY"),
    ),
    ("array", 6): ("LIST", "LARGE_LIST", "LIST_VIEW", "LARGE_LIST_VIEW", "FIXED_SIZE_LIST", "MAP"),
    ("array", 8): ("DICTIONARY",),
    ("scalar", 6): ("EXTENSION",),
    ("scalar", 8): ("RUN_END_ENCODED", "DENSE_UNION"),
    ("scalars", 6): ("STRUCT",),
    ("scalars", 8): ("SPARSE_UNION",),
}
_EXTENSION = 31
"""The one id that pyarrow does not name."""


class Types:
    """By the id of a type."""

    def __init__(self, pyarrow: Any) -> None:
        ids = {"Type_EXTENSION": _EXTENSION, **vars(pyarrow.lib)}
        self._buffers = {
            ids.get(f"Type_{name}"): (VALIDITY, *rest) for name, rest in _AFTER_VALIDITY.items()
        }
        self._scalars = {
            ids.get(f"Type_{name}"): held for held, names in _SCALARS.items() for name in names
        }

    def buffers(self, type_id: int) -> tuple[ElementType, ...]:
        """The last one stands for any further buffers too."""
        return self._buffers.get(type_id, (VALIDITY, BYTES))

    def scalar_holds(self, type_id: int) -> tuple[Held | None, int]:
        """And at which of the scalar's words."""
        return self._scalars.get(type_id, (None, 0))
