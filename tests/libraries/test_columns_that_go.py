"""Another thread may free a column at any step of our reading it. Each step is tried in turn."""

import struct
import sys

import pytest
from harness import run_script

from jupyter_arraymem._libraries import polars
from jupyter_arraymem._libraries.columnar import BYTES
from jupyter_arraymem._process.memory import Guarded, UnreadableError

AT_EACH_STEP = """
import itertools, sys, weakref, numpy as np, pandas, polars as pl, pyarrow as pa
from jupyter_arraymem._libraries.arrow import ArrowAdapter
from jupyter_arraymem._libraries.polars import PolarsAdapter

for step in itertools.count():
    values = np.arange(1000.0)
    holder, lender, steps = {make}, weakref.ref(values), itertools.count()
    del values
    assert [each.nbytes for each in {read}] == [8000]

    def other_thread(*_):
        if next(steps) == step:
            {drop}
            pl.get_index_type()

    sys.setprofile(other_thread)
    found = {read}
    sys.setprofile(None)
    if next(steps) <= step:
        break
    assert all(each.nbytes <= 8000 for each in found), found
    pl.get_index_type()
    assert lender() is None
assert step > 50
"""
IN_POLARS = {"read": "PolarsAdapter().allocations(holder._df)", "drop": "holder.drop_in_place('a')"}


@pytest.mark.parametrize(
    "case",
    [
        {"make": "pl.DataFrame({'a': values})", **IN_POLARS},
        {"make": "pl.DataFrame({'a': pa.array(values)})", **IN_POLARS},
        {
            "make": "pa.table({'a': values})",
            "read": "ArrowAdapter().allocations(holder)",
            "drop": "holder.to_pandas(self_destruct=True, use_threads=False)",
        },
    ],
    ids=["lent to Polars", "lent to Polars through Arrow", "a table that destroys itself"],
)
def test_a_column_that_goes_while_it_is_read_does_no_harm(case):
    run_script(AT_EACH_STEP.format(**case))


@pytest.mark.parametrize("count", [0, 0x7F9080830010], ids=["zero", "a pointer"])
def test_only_a_living_object_is_taken_from_its_address(count):
    alive, freed = bytearray(5), struct.pack("2Q", count, id(bytearray))
    with Guarded() as memory:
        before = sys.getrefcount(alive)
        assert memory.living_object(id(alive), id(bytearray)) is alive
        assert sys.getrefcount(alive) == before
        assert memory.living_object(id(alive), id(bytes)) is None
        assert memory.living_object(id(freed) + bytes.__basicsize__ - 1, id(bytearray)) is None
        assert memory.living_object(16, id(bytearray)) is None


@pytest.mark.parametrize(
    ("count", "start", "nbytes"), [(0, 2**40, 80), (1, 384, 80), (1, 2**40, 0x7F9080830010)]
)
def test_the_leftovers_of_a_polars_storage_are_no_buffer(count, start, nbytes):
    def sizes(*storage):
        reader = polars._Reader(polars._Layout({}, {}), lambda *_: [0, 0, 0, *storage])
        return [found.nbytes for found in reader._buffer(0, [1, 0, 0], BYTES, ())]

    assert sizes(1, 2**40, 80) == [80]
    with pytest.raises(UnreadableError):
        sizes(count, start, nbytes)
