"""Plain NumPy arrays are kept as columns. They cost little, and read like any other."""

import itertools
import random

import pytest

from jupyter_arraymem._model import blocks as blocks_module
from jupyter_arraymem._model.block import Allocation, Block
from jupyter_arraymem._model.blocks import (
    ArrayKind,
    Blocks,
    BlockTable,
    KnownOwners,
    block_of,
    joined,
)
from jupyter_arraymem._scan import known_owners, scanner
from jupyter_arraymem._scan.ledger import Ledger

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8]

MANY = 100_000


@pytest.mark.parametrize("cell", ["%live_arrays --text", "%live_arrays free --dry-run many"])
def test_an_array_costs_a_question_less_than_150_bytes(kernel, cell):
    measure = "import tracemalloc as t; t.start()\n{}\npeak = t.get_traced_memory()[1]; t.stop()"
    kernel.cells("many = [np.ones(4) for _ in range(30_000)]", cell, measure.format(cell))
    few = kernel.value("peak")
    kernel.run(f"many += [np.ones(4) for _ in range({3 * MANY})]")
    assert "330,000" in kernel.run(measure.format(cell))
    assert kernel.value("peak") - few < 150 * 3 * MANY


def test_each_keeps_its_id_and_its_cell_while_most_die(shell, unhurried):
    shell.cells("many = [np.ones(n % 7 + 1) for n in range(500)]", "kept = np.ones(9), many[8]")

    def ours():
        return {b["paths"][0]: (b["id"], b["cell"], b["shape"]) for b in shell.json()["buffers"]}

    before = ours()
    assert len({identity for identity, *_ in before.values()}) == len(before) == 501
    shell.run("many = [np.ones(11)]")
    ours()  # The dead rows are dropped after a look.
    after = ours()
    assert after["kept[0]"] == before["kept[0]"]
    assert after["kept[1]"] == before["many[8]"]
    assert after["many[0]"][1:] == (5, [11])
    assert shell.json(f"why {after['kept[0]'][0]}")["buffers"][0]["paths"] == ["kept[0]"]


def test_ids_may_outgrow_their_column(shell, monkeypatch):
    monkeypatch.setattr(scanner, "_ledger", Ledger())
    shell.run("early = np.ones(3)")
    before = shell.buffer(3)
    monkeypatch.setattr(known_owners, "serials", itertools.count(2**32 - 5))
    shell.run("late = [np.ones(4) for _i in range(9)]")
    assert len({buffer["id"] for buffer in shell.buffers(4)}) == 9
    assert shell.buffer(3) == before


def test_a_difference_names_only_what_has_changed(shell):
    shell.cells("many = [np.ones(2) for _i in range(300)]", "many[1]", "%live_arrays --text")
    shell.run("many[0] = np.ones(3); del many[1]")
    changes = shell.json("diff")
    found = {
        kind: [buffer["paths"] for buffer in changes[kind]] for kind in ("new", "freed", "moved")
    }
    assert found == {"new": [["many[0]"]], "freed": [["many[0]"]], "moved": [["Out[3]"]]}


def test_one_that_is_lent_keeps_its_id_before_and_after(shell):
    shell.run("raw = watch('raw', np.ones(2**12, 'f4'))")
    alone = shell.buffer(2**12)
    shell.run("lent = np.frombuffer(memoryview(raw)[16:], 'f4')")
    shared = shell.buffer(2**12)
    assert (shared["id"], shared["roots"]) == (alone["id"], ["raw", "lent"])
    assert shell.json("free raw")["nbytes"] == 0
    shell.run("raw = lent.base.obj; del lent")
    assert shell.buffer(2**12) == alone
    assert (shell.json("free raw")["nbytes"], shell.alive()) == (2**14, set())


def test_two_lists_of_the_same_arrays_free_what_only_one_has(shell):
    shell.run("data = [watch(n, np.ones(2)) for n in range(100)]; train = data[:80]; one = data[3]")
    assert [shell.root(name)["frees"] for name in ("data", "train", "one")] == [320, 0, 0]
    assert "Freed 1.5 KiB in 99 buffers" in shell.run("%live_arrays free data train")
    assert shell.alive() == {3}


def test_what_keep_would_save_is_all_of_a_long_list(shell):
    shell.cells(
        "def fit():\n    rows = [np.ones(16) for _i in range(2**15)]; 1 / 0", "fit()  # raises"
    )
    assert "To save 4.0 MiB of the last error's work" in shell.run("%live_arrays")


def test_with_no_time_to_judge_them_they_are_still_counted(shell, monkeypatch):
    def out_of_time(holdings, judge=scanner.judge, **options):
        if len(holdings.graph) > 1:
            raise TimeoutError
        return judge(holdings, **options)

    shell.run("many = [np.ones(2**10) for _i in range(2**10)]")
    monkeypatch.setattr(scanner, "judge", out_of_time)
    report = shell.json("--top 1")
    assert (report["complete"], report["totals"]["unknown"] >= 2**23) == (False, True)


def test_with_no_room_to_plan_free_still_drops_the_last_error(shell, monkeypatch):
    def out_of_room(*_, **__):
        raise MemoryError

    shell.cells("(lambda w: 1 / 0)(watch('w', np.ones(99)))  # raises")
    monkeypatch.setattr("jupyter_arraymem._scan.analysis.HeapAnalysis.would_free", out_of_room)
    assert "Dropped traceback" in shell.run("%live_arrays free")
    assert not shell.alive()


def test_the_rows_of_a_matrix_lead_to_it(shell):
    shell.cells("rows = list(watch('matrix', np.ones((3000, 2))))", "rows[7]", "del rows")
    assert shell.buffer(3000, 2)["paths"] == ["Out[3].base"]
    assert (shell.json("free")["nbytes"], shell.alive()) == (48_000, set())


def random_blocks(rng):
    """Some rows and some objects, and a shelf of their own."""
    owners = KnownOwners()
    owners.sizes = [8, 16, 16, 64]
    owners.kinds = [ArrayKind("numpy", (n,), "u1", size) for n, size in enumerate(owners.sizes)]
    for row in range(40):
        owners.kind_of.append(rng.randrange(4))
        owners.starts.append(64 * row + 64)
        owners.serials.append(2 * row + 1)
        owners.cells.append(rng.randrange(3))
    objects = [Block("jax", Allocation(n, "cuda:0", None, 8 * n, (), "u1"), n) for n in range(1, 9)]

    def some(shelf):
        rows = sorted(rng.sample(range(40), rng.randrange(41)))
        # In a later analysis an array may have become an object.
        apart = [block_of(owners, row) for row in range(40) if row not in rows and row % 5 == 0]
        return Blocks(rng.sample(objects, rng.randrange(9)) + apart, rows, shelf)

    return some(BlockTable(owners)), some(BlockTable(owners))


@pytest.mark.parametrize("seed", range(40))
def test_columns_answer_as_a_list_of_objects_does(seed, monkeypatch):
    monkeypatch.setattr(blocks_module, "_AT_ONCE", 7)
    rng = random.Random(seed)
    some, others = random_blocks(rng)
    listed, most = sorted(some, key=lambda block: block.serial), rng.randrange(12)
    theirs = {block.serial for block in others}
    assert some.nbytes == some.by_library_and_device().total() == sum(b.nbytes for b in listed)
    assert some.cells() == {block.cell for block in listed}
    assert some.largest(most) == sorted(listed, key=lambda block: -block.nbytes)[:most]
    assert some.latest(most) == sorted(listed, key=lambda block: -(block.cell or 0))[:most]
    assert some.without(others).oldest_first() == [b for b in listed if b.serial not in theirs]
    assert some.within(others).oldest_first() == [b for b in listed if b.serial in theirs]
    parts = [some.where(lambda block, n=n: block.nbytes % 3 == n) for n in range(3)]
    assert parts[1].oldest_first() == [block for block in listed if block.nbytes % 3 == 1]
    assert list(joined(parts).rows) == some.rows
    assert set(some.at(some.positions_of(set(listed[::3])))) == set(listed[::3])
