"""Nothing takes a reference to an object whose count is zero. Like the capture's, under ASan."""

import ctypes
import gc
import sys
import types
from collections import OrderedDict, defaultdict, deque
from contextlib import contextmanager
from functools import partial
from itertools import repeat

import pytest

from jupyter_arraymem._heap.capture import LEAVES, PLAIN, CompiledCapture, Items
from jupyter_arraymem._heap.deadline import Deadline
from jupyter_arraymem._heap.referents import referents
from jupyter_arraymem._heap.twin import PythonCapture

pytestmark = pytest.mark.every_python

both = pytest.mark.parametrize("kind", [CompiledCapture, PythonCapture])
unchecked = gc.get_referents  # noqa: TID251
untrack = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyObject_GC_UnTrack", ctypes.pythonapi))
destroyed = []


class Witness:
    """It notes that it was destroyed, and thereby lives on, so a failing test does not crash."""

    def __del__(self):
        destroyed.append(self)


class Queue(deque):
    pass


@pytest.fixture(autouse=True)
def _no_collections():
    destroyed.clear()
    gc.disable()
    yield
    gc.enable()


@contextmanager
def dead(address):
    """Makes an object that has one holder look as if it lay in a free list."""
    count = ctypes.c_ssize_t.from_address(address)
    assert count.value == 1
    untrack(address)
    count.value = 0
    try:
        yield
    finally:
        count.value += 1


def capture(kind, start, boundary):
    groups = defaultdict(list)
    made = kind(Deadline(600), LEAVES, PLAIN, boundary)
    made.add([start], groups)
    groups.clear()
    return made


def test_the_collectors_own_listing_destroys_a_dead_object():
    holder = deque([Witness()])
    with dead(id(holder[0])):
        unchecked(holder)
        assert len(destroyed) == 1


@both
@pytest.mark.parametrize("boundary", [None, ()], ids=["whole", "partial"])
@pytest.mark.parametrize("cls", [deque, Queue])
def test_a_capture_passes_over_the_dead_and_keeps_the_living(kind, boundary, cls):
    living = Witness()
    holder = cls([living, Witness(), living])
    address = id(holder[1])
    with dead(address):
        made = capture(kind, holder, boundary)
        assert not destroyed
    of_holder, of_living, of_dead = made.find([id(holder), id(living), address])
    graph, _ = made.finish()
    assert not of_dead
    assert list(graph.row(of_holder)).count(of_living) == 2


def test_the_referents_of_one_object_have_none_for_the_dead():
    holder = Queue([1.5, Witness(), "text"])
    expected = [None if type(each) is Witness else each for each in unchecked(holder)]
    with dead(id(holder[1])):
        assert referents(holder) == expected
        assert not destroyed


def test_the_referents_of_the_living_are_the_collectors():
    def generator(argument):
        yield argument

    values = [
        *(sys, types.ModuleType("empty"), generator([]), sys._getframe(), ValueError([])),
        *(partial(print, []), repeat([]), OrderedDict(a=[]), deque([[]] * 2), memoryview(b"")),
        *(int, Queue, ctypes.c_int, ctypes._SimpleCData, object(), "text", None, [[]], Items(0, 0)),
    ]
    for value in values:
        assert list(map(id, referents(value))) == list(map(id, unchecked(value))), type(value)


@both
def test_the_items_of_a_c_array_have_none_for_the_dead(kind):
    holder, text = deque([Witness()]), "text"
    pointers = (ctypes.c_void_p * 4)(id(text), None, id(holder[0]), id(holder))
    with dead(pointers[2]):
        assert kind.living_items(memoryview(pointers)) == [text, None, None, holder]
        assert kind.living_items(memoryview(pointers).cast("B").cast("P")[::-3]) == [holder, text]
        assert kind.living_items(memoryview(b"")) == []
        capture(kind, Items(ctypes.addressof(pointers), 4), None)
        assert not destroyed
