"""Pillow keeps an image's pixels in a compiled core, which owns them or maps another's buffer."""

import ctypes
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from .._heap import static
from .._heap.steps import PublicStep
from .._model.block import HOST, Allocation
from .._model.sizes import SMALL
from .._process.memory import OBJECT_HEADER, WORD, Guarded, expect, trusted_words
from .adapter import Adapter
from .container import Container, attribute

_MOST_WORDS = 48
_PIXEL_SIZES = {"1": 1, "L": 1, "P": 1, **{f"I;16{order}": 2 for order in ("", "L", "B", "N")}}
"""Every other mode takes four bytes, RGB too."""


class Image(Container):
    """An image stands for its pixels."""

    gives_its_own_objects = False

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        for name in ("_im", "im"):
            if (core := attribute(parent, name)) is not None:
                yield PublicStep("", core, is_last=True)


class PillowAdapter(Adapter):
    """This adapter reads the cores of images."""

    name = "pillow"
    module = "PIL._imaging"
    noise_floor = SMALL
    containers = {"PIL.Image": Image()}  # noqa: RUF012

    def handles(self, cls: type) -> bool:
        return static.is_builtin(cls) and static.qualified_name(cls) == "ImagingCore"

    def allocations(self, array: Any) -> Iterator[Allocation]:
        (width, height), mode = array.size, array.mode
        if (nbytes := width * height * _PIXEL_SIZES.get(mode, 4)) and not _lenders(array):
            # The pixels lie in several pieces, so they have no one address.
            key = id(array), _image_of(array), width, height, mode
            yield Allocation(key, HOST, None, nbytes, (height, width), f"{mode} image")

    def hidden_edges(self, array: Any) -> Iterator[tuple[str, object]]:
        return ((".<buffer>", lender) for lender in _lenders(array))

    def fills_what_has_no_address(self) -> bool:
        return True


class _Layout(NamedTuple):
    """A layout has what we learn of this build from a few tiny images of our own."""

    lenders: list[int]
    """The words of a mapped image that refer to the object whose buffer it shows."""
    marks: dict[int, int]
    """The words before that which point to code, and tell a mapped image from any other."""


def _lenders(core: Any) -> list[object]:
    """Returns each reference to the buffer that an image maps, as it may after `fromarray`."""
    layout, image = _layout(), _image_of(core)
    if any(trusted_words(image + WORD * at, 1) != [mark] for at, mark in layout.marks.items()):
        return []
    words = (image + WORD * at for at in layout.lenders)
    return [ctypes.py_object.from_address(at).value for at in words if trusted_words(at, 1)[0]]


def _image_of(core: Any) -> int:
    return trusted_words(id(core) + OBJECT_HEADER, 1)[0]


@cache
def _layout() -> _Layout:
    library, lenders = sys.modules["PIL._imaging"], [bytearray(1), bytearray(8)]
    modes = list(zip(lenders, ("L", "RGBA"), (1, 2), strict=True))
    before = sys.getrefcount(lenders[0])
    cores = [library.map_buffer(b, (n, 1), "raw", 0, (mode, 0, 1)) for b, mode, n in modes]
    references = sys.getrefcount(lenders[0]) - before
    cores.append(library.new("L", (1, 1)))
    with Guarded() as memory:
        one, other, owner = (
            [memory.word(_image_of(c), n) for n in range(_MOST_WORDS)] for c in cores
        )
    places = [n for n in range(_MOST_WORDS) if [one[n], other[n]] == list(map(id, lenders))][
        :references
    ]
    expect(len(places) == references)
    # Each kind of image has its own function for giving its pixels back.
    same = (n for n in range(places[0]) if one[n] == other[n] > 2**16)
    marks = {n: one[n] for n in same if 0 < owner[n] != one[n]}
    expect(marks)
    return _Layout(places, marks)
