"""The analysis on hand-written graphs."""

import random
from array import array
from itertools import accumulate, chain, combinations
from types import SimpleNamespace

import pytest

from jupyter_arraymem._analysis import retained_size, retainers
from jupyter_arraymem._analysis.holdings import Holdings, Loan, add_hidden
from jupyter_arraymem._analysis.retained_size import weigh_objects
from jupyter_arraymem._analysis.retainer_sets import GARBAGE, NATIVE, holder_of, root_number
from jupyter_arraymem._analysis.verdicts import judge
from jupyter_arraymem._analysis.what_if import CacheEntry, Change, WhatIf
from jupyter_arraymem._heap import backend
from jupyter_arraymem._heap.deadline import Deadline
from jupyter_arraymem._heap.graph import Graph, Hidden, zeros
from jupyter_arraymem._model.block import Allocation, Block
from jupyter_arraymem._model.blocks import Blocks

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

NO_WEIGHTS = SimpleNamespace(cost=lambda node: 0, private=lambda node: ())
X, Y = root_number("user", 0), root_number("user", 1)
ERROR, OUT = root_number("traceback", 2), root_number("output", 3)
SIZE = 12


def holdings(edges, starts, arrays, *, external_refs=(), hidden=None, frozen=0, **more):
    """Nodes are 1 to 11; the last `frozen` are out of the collector's sight."""
    rows = [[*edges.get(node, ()), *(hidden or {}).get(node, ())] for node in range(SIZE)]
    ends = array("i", accumulate(map(len, rows), initial=0))
    loops = backend.in_use(Deadline(600), (), ()).loops
    graph = Graph(
        loops, Deadline(600), ends[:-1], ends[1:], array("i", chain(*rows)),
        zeros(SIZE), range(SIZE - frozen), range(SIZE), [0] * SIZE, Hidden(hidden),
    )  # fmt: skip
    for node in external_refs:
        graph.external_refs[node] += 1
    blocks = [Block("lib", Allocation(n, "cpu:0", None, 2**n, (), "u1"), None) for n in arrays]
    return Holdings(graph, starts, array("i", arrays), Blocks(blocks), **more)


def roots(given, **options):
    verdicts = judge(given, **options)
    return [verdicts.held_by[block].roots for block in given.claimed]


def holders(given, **options):
    return [holder_of(found[0]) for found in roots(given, **options)]


@pytest.mark.parametrize("seed", range(200))
def test_forks_that_are_taken_as_alike_have_one_label(seed, monkeypatch):
    def labels():
        rng = random.Random(seed)
        edges = {node: rng.choices(range(1, SIZE), k=rng.randrange(4)) for node in range(1, SIZE)}
        starts = {X: [1], OUT: [2]}
        return roots(
            holdings(edges, starts, range(4, SIZE), external_refs=[3], frozen=rng.randrange(3))
        )

    monkeypatch.setattr(retainers, "_MANY_HEADS", 0)
    together = labels()
    monkeypatch.setattr(retainers.RetainerGraph, "alike", lambda _, heads: heads)
    assert together == labels()


def test_the_ladder():
    edges = {1: [5], 2: [5, 6], 3: [6, 7], 4: [7, 8], 10: [10, 11]}
    starts = {X: [1], ERROR: [4], OUT: [8, 9]}
    given = holdings(edges, starts, [5, 6, 7, 8, 9, 11], external_refs=[3], modules=[2])
    assert holders(given) == ["user", "library", "native", "traceback", "output", "garbage"]


def test_objects_are_weighed_by_the_roots_that_keep_them():
    edges = {1: [2, 3, 4, 5], 6: [3], 7: [2, 8], 9: [4], 10: [5]}
    given = holdings(edges, {X: [1], Y: [6], OUT: [7]}, [], external_refs=[10], modules=[9])
    given.graph.sizes = array("q", [4096 << node for node in range(SIZE)])
    objects = weigh_objects(given, judge(given).routes.in_library)
    found = {label.roots: size // 4096 for label, size in objects.sizes.items()}
    assert found == {(X,): 2, (X, OUT): 4, (X, Y): 8, (Y,): 64, (OUT,): 128 + 256}
    assert objects.by_name({X: "x", Y: "y", OUT: "out"})["x"] == 6 * 4096


@pytest.mark.parametrize(
    ("edges", "dies"),
    [({}, [5]), ({5: [1]}, []), ({3: [4], 9: [5]}, [])],
    ids=["chain of entries", "entry holds its key", "held by a module too"],
)
def test_a_weak_caches_entry_goes_with_its_key(edges, dies):
    given = holdings({9: [], 2: [3, 5], 3: [4], 8: [2]} | edges, {X: [1]}, [5], modules=[8, 9])
    caches = {2: [CacheEntry(1, [3]), CacheEntry(4, [5])]}
    assert not WhatIf(given, caches, []).blocks_that_die(Change())
    assert [block.nbytes for block in WhatIf(given, caches, []).blocks_that_die(Change({X}))] == [
        2**node for node in dies
    ]


def test_one_pass_finds_what_a_search_for_each_set_of_roots_does():
    every, nodes, through_a_cache = (X, Y, ERROR, OUT), range(3, SIZE), 0
    for chance in map(random.Random, range(300)):
        edges = {node: chance.sample(nodes, chance.choice([0, 0, 1, 2])) for node in nodes}
        entries = [CacheEntry(chance.choice(nodes), chance.sample(nodes, 1)) for _ in range(3)]
        edges |= {1: [2], 2: [part for entry in entries for part in entry.parts]}
        starts = {root: chance.sample(nodes, 1) for root in every}
        held = chance.sample(nodes, chance.randrange(2))
        given = holdings(edges, starts, chance.sample(nodes, 4), external_refs=held, modules=[1])
        given.graph.sizes, blocks = array("q", [0] * SIZE), set(given.claimed)
        what_if = WhatIf(given, {2: entries}, [])
        keepers = what_if.keepers(blocks)
        for dropped in map(set, chain(*(combinations(every, n) for n in range(5)))):
            dying = {block for block, roots in keepers.items() if roots <= dropped}
            assert dying == what_if.blocks_that_die(Change(dropped))
            through_a_cache += dying != WhatIf(given, {}, []).blocks_that_die(Change(dropped))
    assert through_a_cache > 500


def test_a_root_does_not_reach_through_a_wall():
    given = holdings({1: [2], 2: [3]}, {X: [1]}, [3], modules=[2], boundary=[2])
    assert holders(given) == ["library"]


@pytest.mark.parametrize(
    ("options", "holder"),
    [
        ({"edges": {1: [11], 11: [1, 3]}}, "output"),
        ({"edges": {1: [11], 11: [1, 3]}, "frozen": 1}, "native"),
        ({"edges": {1: [2], 2: [3]}, "hidden": {2: [1]}}, "native"),
        ({"edges": {1: [2], 2: [1]}, "hidden": {2: [3]}}, "output"),
    ],
)
def test_a_cycle_that_the_collector_cannot_see_whole_is_native(options, holder):
    assert holders(holdings(starts={OUT: [1]}, arrays=[3], **options)) == [holder]


@pytest.mark.parametrize(("external_refs", "expected"), [([2], (X, OUT)), ([2, 2], (NATIVE, OUT))])
def test_a_loan_explains_one_reference_and_no_more(external_refs, expected):
    given = holdings({}, {X: [1], OUT: [2]}, [1, 2], external_refs=external_refs)
    given.claimed = Blocks(given.claimed.objects[:1] * 2)
    given.loans = [Loan(given.claimed.objects[0], {1})]
    assert judge(given).of_claims[1].roots == expected


def test_a_part_of_the_heap_or_a_doubted_one_promises_nothing():
    def notebook(**more):
        return holdings({}, {X: [1], OUT: [2, 3]}, [1, 2, 3], external_refs=[3], **more)

    assert holders(notebook(modules=None)) == ["user", "output", "unknown"]
    assert holders(notebook(), proven=False) == ["user", "unknown", "unknown"]


def test_noise_goes_by_the_holders_total():
    given = holdings({1: [2, 3], 2: [4, 5], 3: [6]}, {}, [4, 5, 6], modules=[1])
    given.claimed.objects[2].nbytes, given.noise = 40, {"lib": 48}
    assert list(chain(*judge(given).groups.values())) == given.claimed.objects[:2]


@pytest.mark.parametrize("seed", range(200))
def test_labels_promises_and_routes_are_those_of_a_plain_search(seed):
    chance, nodes = random.Random(seed), range(1, SIZE)
    edges = {node: chance.sample(nodes, chance.choice([0, 1, 1, 2])) for node in nodes}
    starts = {root: chance.sample(nodes, 1) for root in (X, Y, ERROR, OUT)}
    given = holdings(edges, starts, chance.sample(nodes, 4))

    def reached(some):
        found = [node for root in some for node in starts[root]]
        for node in found:
            found += [child for child in edges[node] if child not in found]
        return set(found) & set(given.claimants)

    verdicts = judge(given)
    names = {root: str(root) for root in (*starts, GARBAGE)}
    freed = retained_size.bytes_freed(verdicts.sizes(), names, Deadline(600))
    for node, block in zip(given.claimants, given.claimed, strict=True):
        expected = tuple(root for root in starts if node in reached([root])) or (GARBAGE,)
        assert verdicts.held_by[block].roots == expected
    for root in starts:
        dropped = retained_size.dropped_with([root], verdicts.sizes())
        dead = reached(starts) - reached(starts.keys() - dropped)
        assert freed[str(root)] == sum(2**node for node in dead)
        blocks = [block for block in given.claimed if root in verdicts.held_by[block]]
        [(_, tree)] = verdicts.routes.trees({root: blocks}, NO_WEIGHTS)
        assert set(tree.ends.values()) == reached([root])
        for node, parent in tree.parents.items():
            assert node in (starts[root] if node == parent else edges[parent])


@pytest.mark.parametrize(
    ("in_python", "more_owners", "holder"),
    [(0, 1, "output"), (0, 2, "native"), (1, None, "output"), (2, None, "native")],
)
def test_a_hidden_edge_explains_one_owner(in_python, more_owners, holder):
    given = holdings({}, {OUT: [1]}, [2], external_refs=[2] * in_python)
    add_hidden(given.graph, {1: [2]}, {2: more_owners})
    assert holders(given) == [holder]
