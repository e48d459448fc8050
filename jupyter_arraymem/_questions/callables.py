"""Finds the notebook's functions that an object leads to, and so can call."""

import gc
import threading
from collections.abc import Iterable, Iterator
from inspect import CO_OPTIMIZED
from itertools import chain
from math import inf
from types import FrameType, FunctionType
from typing import Any

from .._heap import frames, stacks
from .._heap.global_names import GlobalNames, global_names
from .._heap.graph import Ints
from .look import Look


def functions_of(namespace: dict[Any, Any]) -> list[FunctionType]:
    """All that look their global names up there. A suspended generator refers to its own.

    Python wraps a cell's statements in functions too. Those are left out.
    """
    functions = (each for each in gc.get_referrers(namespace) if type(each) is FunctionType)
    return [
        function
        for function in functions
        if function.__globals__ is namespace and function.__code__.co_flags & CO_OPTIMIZED
    ]


def in_other_threads(functions: list[FunctionType]) -> list[int]:
    """The addresses of the other threads, of their calls' variables, and of what they run."""
    found = [id(each) for each in threading.enumerate() if each is not threading.current_thread()]
    codes = set[int]()

    def note(stack: list[FrameType]) -> list[FrameType]:
        if not any(frame.f_code is in_other_threads.__code__ for frame in stack):
            for frame in filter(frames.has_own_locals, stack):
                codes.add(id(frame.f_code))
                found.extend(id(read()) for _, read in stacks.readings(frame))
        return []

    stacks.running(note)
    return found + [id(function) for function in functions if id(function.__code__) in codes]


class Walk:
    """A search of the captured heap for the notebook's functions. It meets each object once.

    It stops at modules, their classes and the host. If nothing could be captured, it supposes that
    every object leads to every function.
    """

    def __init__(self, look: Look, functions: list[FunctionType], opened: Iterable[int] = ()):
        """It does enter the modules and the host's objects whose addresses are `opened`."""
        look.deadline.allow(inf)  # It is compiled and linear, and half an answer would lose names.
        self._scene, self._namespace = look.scene, look.host.namespace
        self._unmet = {id(function): function for function in functions}
        self._parents, self._at_node = Ints("i"), dict[int, int]()
        if (scene := look.scene) is not None:
            find = scene.survey.capture.find
            walls = scene.walls_around(list(filter(None, find(opened))))
            # The frames in a traceback have ended, and lead on to those of their callers.
            ended = scene.survey.nodes_of(scene.survey.instances(lambda cls: cls is FrameType))
            self._parents = scene.holdings.graph.unsearched(chain(walls, ended))
            self._at_node = dict(zip(find(self._unmet), self._unmet, strict=True))

    def functions_from(self, addresses: list[int]) -> list[FunctionType]:
        """Those that the objects at `addresses` lead to, and that were not met before."""
        if self._scene is None:
            met = list(self._unmet) if addresses else []
        else:
            starts = filter(None, self._scene.survey.capture.find(addresses))
            nodes = self._scene.holdings.graph.search(starts, self._parents)
            met = [*addresses, *filter(None, map(self._at_node.get, nodes))]
        return [self._unmet.pop(address) for address in met if address in self._unmet]

    def names_from(self, addresses: list[int]) -> Iterator[GlobalNames]:
        """The names of those functions, and of the ones that the names' values lead to."""
        while addresses:
            codes = {id(f.__code__): f.__code__ for f in self.functions_from(addresses)}
            found = [global_names(code, self._namespace) for code in codes.values()]
            yield from found
            addresses = self.addresses_of(name for names in found for name in names.read)

    def addresses_of(self, names: Iterable[str]) -> list[int]:
        """Of the values of those that are bound."""
        return [id(self._namespace.get(name)) for name in names if name in self._namespace]

    def has_met(self, address: int) -> bool:
        if self._scene is None:
            return True
        [node] = self._scene.survey.capture.find([address])
        return self._parents[node] > 0
