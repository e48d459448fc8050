"""How long the variables' collections are. That needs no capture, and shows Python objects too."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from .._heap import static, steps
from .._hosts.host import Host
from .._model.growth import Holding, Place, Sight

_KINDS: tuple[Any, ...] = list, deque, dict, set
_PLAIN = frozenset(map(id, (str, bytes, bytearray, int, float, tuple, list, dict)))
_SHORTEST = 8
_MOST_PARTS = 64


def lengths(host: Host) -> Iterator[tuple[Place, Sight]]:
    """Of those in variables, or one step below."""
    for source in host.sources:
        if source.holder == "user":
            value = source.slots[0].value()
            for step, part in (("", value), *steps.few_parts(value, _MOST_PARTS)):
                kind = next((kind for kind in _KINDS if static.is_a(part, kind)), None)
                if kind is not None and (items := kind.__len__(part)) >= _SHORTEST:
                    place = Place(source.name + step, is_a_length=True)
                    item_bytes = _size_of_an_item(part, kind)
                    yield place, Sight(Holding(items, items), id(part), item_bytes=item_bytes)


def _size_of_an_item(collection: Any, kind: Any) -> int:
    """A rough one, to tell a list of losses from a list of texts."""
    with suppress(RuntimeError, StopIteration):  # Another thread may be changing it.
        if kind is set:
            return _size(next(set.__iter__(collection)), 2)
        newest = (
            reversed(dict.values(collection)) if kind is dict else kind.__reversed__(collection)
        )
        return _size(next(newest), 2)
    return 0


def _size(value: Any, depth: int) -> int:
    if id(cls := type(value)) not in _PLAIN:
        return 0
    inside = value.values() if cls is dict else value if cls in (tuple, list) else ()
    some = list(islice(inside, _MOST_PARTS if depth else 0))
    return sys.getsizeof(value) + sum(_size(item, depth - 1) for item in some)
