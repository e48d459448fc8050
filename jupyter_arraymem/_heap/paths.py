"""Spells routes, which are addresses, by following them from their starts."""

import gc
from collections.abc import Collection, Mapping
from itertools import compress
from typing import Any, NamedTuple

from .._model.path import UNSPELLED, Path
from . import steps
from .atomic import at_once, later
from .deadline import Deadline


class Place(NamedTuple):
    value: object
    path: Path
    owner: object = None
    """Set where the value is a part of an object, such as its `__dict__`."""


def spell_tree(
    starts: Mapping[int, Place],
    children: Mapping[int, set[int]],
    library_steps: steps.LibrarySteps,
    deadline: Deadline,
) -> dict[int, Path]:
    """The path to each address of a tree that there is time for."""
    paths = {address: place.path for address, place in starts.items()}
    pending = [(address, place) for address, place in starts.items() if address in children]
    while pending and deadline.in_time():
        address, (parent, path, owner) = pending.pop()
        spelled = steps.spell(parent, owner, children[address], library_steps)
        for child, (step, value, part_of) in spelled.items():
            paths[child] = path.then(step)
            if child in children:
                pending.append((child, Place(value, paths[child], part_of)))
        lost = list(children[address] - spelled.keys())  # Another thread has moved them.
        for child in lost:
            paths[child] = path.then(UNSPELLED)
            lost += children.get(child, ())
    return paths


def tracked_at(addresses: Collection[int]) -> list[Any]:
    """The collector's objects at these addresses, for routes that start at no root."""
    heap: list[Any] = []
    found: list[Any] = []
    are_wanted = later(map, set(addresses).__contains__, later(map, id, heap))
    try:
        # Between bytecodes the list would hold tuples that other threads are still filling.
        at_once(
            [
                later(heap.extend, later(gc.get_objects if addresses else list)),
                later(found.extend, later(compress, heap, are_wanted)),
                later(heap.clear),
            ]
        )
    finally:
        heap.clear()
    return found
