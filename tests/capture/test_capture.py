"""Both captures, held to the collector's own view. It needs only pytest, so it runs under ASan."""

import gc
import random
import sys
import tracemalloc
import weakref
from array import array
from collections import Counter, defaultdict, deque
from itertools import chain, repeat

import pytest

from jupyter_arraymem._heap import _compiled, twin_loops
from jupyter_arraymem._heap.atomic import LISTED, later
from jupyter_arraymem._heap.capture import LEAVES, PLAIN, SIZED, CompiledCapture, Items
from jupyter_arraymem._heap.deadline import Deadline
from jupyter_arraymem._heap.graph import Columns, Edges, Graph, zeros
from jupyter_arraymem._heap.twin import PythonCapture

pytestmark = pytest.mark.every_python

both = pytest.mark.parametrize("kind", [CompiledCapture, PythonCapture])


class Node:
    pass


@pytest.fixture(autouse=True)
def _no_collections():
    gc.disable()
    yield
    gc.enable()


def tangle(seed, size):
    """Containers of every kind, that refer to each other at random. Only the result holds them."""
    chance, made = random.Random(seed), [[]]
    for _ in range(size):
        items = [
            chance.choice([chance.choice(made), "text", 2.5]) for _ in range(chance.randrange(4))
        ]
        node = Node()
        node.items = items
        made.append(
            chance.choice([items, tuple(items), dict(enumerate(items)), node, bytearray(1)])
        )
        made[0].append(chance.choice(made))
    return made


def capture(kind, starts, boundary=None, deadline=None):
    groups = defaultdict(list)
    try:
        made = kind(deadline or Deadline(600), LEAVES, PLAIN, boundary)
        made.add(starts, groups)
        return made, Counter(map(id, groups[id(Node)]))
    finally:
        groups.clear()


@both
@pytest.mark.parametrize("boundary", [None, ()], ids=["whole", "partial"])
def test_edges_and_counts_are_the_collectors(kind, boundary):
    objects = tangle(1, 3000)
    made, handed_back = capture(kind, [objects], boundary)
    graph, counts = made.finish()
    nodes = made.find(map(id, objects))
    for position, node in enumerate(nodes):
        shown = gc.get_referents(objects[position])  # noqa: TID251
        children = [id(child) for child in shown if type(child) not in LEAVES]
        del shown
        assert [graph.addresses[child] for child in graph.row(node)] == children
        assert graph.classes[node] == id(type(objects[position]))
        if objects[position] != ():
            assert graph.external_refs[node] == 0
            assert counts[node] > 0
    assert graph.external_refs[made.find([id(objects)])[0]] == 1  # This frame's variable.
    assert {handed_back[id(value)] for value in objects if type(value) is Node} == {1}


@both
def test_only_a_whole_capture_meets_garbage_and_enters_classes(kind):
    class Local:
        table = []  # noqa: RUF012

    loop = Node()
    loop.me = loop
    wanted = [id(loop), id(Local.table)]
    del loop
    assert all(capture(kind, [Local])[0].find(wanted))
    assert not any(capture(kind, [Local], boundary=())[0].find(wanted))


def weight(kind, value):
    """The bytes of all that only `value` leads to."""
    made, _ = capture(kind, [value])
    graph, _ = made.finish()
    [node] = made.find([id(value)])
    closed = graph.unsearched()
    graph.search(
        (n for n, external_refs in enumerate(graph.external_refs) if external_refs and n != node),
        closed,
    )
    if not made.weighs_all:
        made.weigh(graph.search([node], closed[:]), later(list, [value]))
    return sum(graph.partition([[node]], closed).sizes[1:])


class Vain(list):
    def __sizeof__(self):
        raise AssertionError("code of the user's was run")


def record(number):
    node = Node()
    node.name, node.score, node.tags = f"name {number}", number + 0.5, (number + 1000,)
    return node


@both
@pytest.mark.parametrize(
    "make",
    [
        lambda: [{"text": f"{n}" * 9, "ids": [n + 1000, -n - 1000]} for n in range(5000)],
        lambda: {f"word {n}": n + 1000 for n in range(20_000)},
        lambda: Counter(f"wörd {n} 😀" for n in range(20_000)),
        lambda: [record(n) for n in range(10_000)],
        lambda: Vain(bytes(n) + b"ab" for n in range(2000)),
        lambda: [
            set(range(1000, 20_000)),
            deque(map(float, range(20_000))),
            array("d", range(9999)),
        ],
    ],
    ids=["records", "vocabulary", "counter", "instances", "subclass", "others"],
)
def test_sizes_are_what_the_allocator_gave(kind, make):
    tracemalloc.start()
    value = make()
    traces = tracemalloc.take_snapshot().traces
    tracemalloc.stop()
    allocated = sum(-(-trace.size // 16) * 16 for trace in traces)
    del traces
    assert weight(kind, value) == pytest.approx(allocated, rel=0.12)


def test_a_shared_string_counts_once_and_only_where_all_its_holders_are():
    texts = [f"{n:100}" for n in range(5000)]
    twice, alone = [texts, list(texts)], weight(CompiledCapture, [texts, list(texts)])
    del texts
    assert alone < 100_000
    assert weight(CompiledCapture, twice) == pytest.approx(5000 * (152 + 16), rel=0.1)


@both
def test_the_items_of_a_c_array_are_weighed(kind):
    holder = tuple([f"{n:1000}" for n in range(1000)])
    gc.enable(), gc.collect(), gc.disable()  # The collector no longer lists the tuple.
    items = Items(id(holder) + tuple.__basicsize__, len(holder))
    assert weight(kind, items) == pytest.approx(1050 * 1000, rel=0.05)


@both
def test_a_wall_is_not_entered(kind):
    behind = []
    wall = [behind]
    made, _ = capture(kind, [[wall]], boundary=[id(wall)])
    assert [bool(node) for node in made.find([id(wall), id(behind)])] == [True, False]


@both
def test_it_keeps_no_reference(kind):
    node = Node()
    ref = weakref.ref(node)
    made, _ = capture(kind, [node])
    del node
    assert ref() is None
    assert len(made.finish()[0]) > 1000


@both
def test_a_later_start_at_a_dead_objects_address_is_new(kind):
    class Other:
        pass

    first = Node()
    made, _ = capture(kind, [first], boundary=())
    [old] = made.find([id(first)])
    first.__class__ = Other  # To a capture, the same as a death and a birth.
    made.add([first], defaultdict(list))
    assert made.find([id(first)])[0] > old


@both
def test_a_huge_container_is_cut_short_too(kind):
    deadline = Deadline(600)
    deadline.in_time = chain([True, True], repeat(False)).__next__
    starts = [[[] for _ in range(300_000)]]
    with pytest.raises(TimeoutError):
        capture(kind, starts, (), deadline)
    assert set(map(sys.getrefcount, starts[0])) == {LISTED}


@pytest.mark.parametrize("boundary", [None, ()], ids=["whole", "partial"])
def test_each_allocation_may_fail(boundary):
    testcapi = pytest.importorskip("_testcapi")
    objects, failures, columns = tangle(2, 3000), 0, [8, 8, 8, 4, 8, 0, 0]
    counts = list(map(sys.getrefcount, objects))
    list_heap = gc.get_objects if boundary is None else list
    for allocation in sorted({*range(60), *(int(1.15**power) for power in range(100))}):
        groups = defaultdict(list)
        arguments = tuple(map(bytearray, columns)), list_heap, [objects], True, LEAVES
        arguments += (SIZED, Items, frozenset(map(id, PLAIN)), groups, True.__bool__, 2**28)
        add, fail, heal, listed = (
            _compiled.add,
            testcapi.set_nomemory,
            testcapi.remove_mem_hooks,
            None,
        )
        try:
            fail(allocation, allocation + 1)
            listed = add(*arguments)
        except MemoryError:
            failures += 1
        finally:
            heal()
        groups.clear()
        assert list(map(sys.getrefcount, objects)) == counts
        if listed is not None:
            break
    assert listed is not None
    assert failures > 10


def test_bad_arguments_are_errors():
    with pytest.raises(ValueError, match="wrong columns"):
        _compiled.add((), list, [], True, (), (), Items, frozenset(), {}, bool, 9)
    with pytest.raises(TypeError, match="2 arrays"):
        _compiled.subtract(bool)
    with pytest.raises(BufferError):
        _compiled.subtract(bool, zeros(1), b"read")


@pytest.mark.parametrize("seed", range(20))
def test_the_loops_agree(seed):
    chance = random.Random(seed)
    size = chance.choice([2, 30, 20_000])
    rows = [
        [chance.randrange(size) for _ in range(chance.choice([0, 1, 1, 3]))] for _ in range(size)
    ]
    ends = array("i", [0])
    for row in rows:
        ends.append(ends[-1] + len(row))
    some = [chance.randrange(size) for _ in range(5)]

    def results(loops):
        targets = array("i", [node for row in rows for node in row])
        edges = Edges(loops, Deadline(600), ends[:-1], ends[1:], targets)
        parents, counts = edges.unsearched(some[:1]), zeros(size)
        order = edges.search(some, parents)
        rest = edges.unseen(parents, edges.unsearched())
        turned = edges.reverse(order + rest)
        loops.subtract(edges.deadline.in_time, targets, counts)
        heads = turned.chains(order, zeros(size))
        graph = Graph(
            *list(vars(edges).values())[:5], counts, range(size), sizes=array("q", range(size))
        )
        cohorts = graph.partition([some[1:3], [], some[2:], some[3:4]], edges.unsearched(some[:1]))
        weights = cohorts, graph.total_size(), graph.held_unseen()
        return parents, order, rest, turned.begins, turned.targets, counts, heads, weights

    assert results(_compiled) == results(twin_loops)


@pytest.mark.parametrize("seed", range(20))
def test_the_loops_over_columns_agree(seed):
    def results(loops):
        chance, columns = random.Random(seed), Columns(loops, Deadline(600))

        def column(kind, length, values):
            return array(kind, chance.choices(values, k=length))

        seen, rows = chance.randrange(30), chance.randrange(30)
        nodes, old_nodes = (
            array("i", chance.sample(range(1, 40), seen)),
            column("i", rows, range(40)),
        )
        starts = [column("Q", length, [2**40, 2**63]) for length in (seen, rows)]
        kinds = [column("i", length, [0, 0, 0, 1]) for length in (seen, rows)]
        may_return, states = (bytearray(chance.choices([0, 2, 3], k=rows)) for _ in range(2))
        stored = columns.put(array("Q", [0]) * 40, nodes, starts[0])
        assert columns.take(stored, nodes) == starts[0]
        same = loops.recognise(
            columns.deadline.in_time, starts[0], kinds[0], starts[1], kinds[1], may_return, states,
            zeros(40), nodes, old_nodes,
        )  # fmt: skip
        assert same == len(columns.nonzero(old_nodes)) == nodes.count(0)
        with pytest.raises(IndexError):
            columns.take(stored, array("i", [40]))
        return stored, states, nodes, old_nodes

    assert results(_compiled) == results(twin_loops)


@pytest.mark.parametrize("loops", [_compiled, twin_loops])
def test_a_long_search_asks_the_time(loops):
    size, deadline = 200_000, Deadline(600)
    steps = array("i", range(size))
    line = Edges(loops, deadline, steps, steps[1:] + steps[-1:], steps[1:])
    assert len(line.search([1], line.unsearched())) == size - 1
    deadline.in_time = iter([True, True, False]).__next__
    with pytest.raises(TimeoutError):
        line.search([1], line.unsearched())
