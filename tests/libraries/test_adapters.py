"""One contract over all adapters, and adapters from elsewhere."""

import sys

import pytest
from harness import run_script
from harness.contract import MAKERS, check_contract

import jupyter_arraymem as am
from jupyter_arraymem._libraries import catalog

PLUGIN = """
import jupyter_arraymem as am
class Grid:
    def __init__(self, size): self.size = size
class GridAdapter(am.Adapter):
    name = module = 'grids'
    def handles(self, cls): return cls is Grid
    def allocations(self, grid):
        return [am.Allocation(id(grid), 'fpga:0', None, grid.size, (grid.size,), 'uint8')]
    def usage(self): return {'fpga:0': am.Usage(3 * 2**20, 2**30)}
class Broken(am.Adapter):
    name, module = 'broken', 'grids'
    def handles(self, cls): raise RuntimeError('no driver')
"""


def test_every_adapter_is_under_contract():
    apart = {"sklearn", "numpyro", "dask", "pillow", "mmap"}  # They have no views of their own.
    assert {*MAKERS, *apart} == {adapter.name for adapter in catalog.known()}


# MXNet and TensorFlow each meet the contract in an environment of their own.
@pytest.mark.parametrize(
    "library", [name for name in MAKERS if name not in ("mxnet", "tensorflow")]
)
def test_the_contract(library):
    if library == "cupy" and sys.platform != "linux":
        pytest.skip("CuPy has wheels only for Linux and Windows")
    check_contract(library)


def test_a_name_cannot_be_taken_twice():
    class Second(am.Adapter):
        name = module = "jax"

    with pytest.raises(ValueError, match="'jax' is taken"):
        am.register_adapter(Second())


def test_an_adapter_with_every_released_hook_and_one_bad_array():
    run_script("""
        import json, jupyter_arraymem as am
        class Blobs(am.Adapter):
            name, module, counts_natively = 'blobs', 'json', True
            def handles(self, cls): return cls is bytearray
            def allocations(self, blob):
                if len(blob) == 1001: raise RuntimeError('bad blob')
                return [am.Allocation(id(blob), 'x:0', None, 1000, (), 'u1')] * (len(blob) == 1000)
            def untracked(self): return [bytearray], 1  # Nothing calls it.
            def usage(self): return super().usage() | {'x:0': am.Usage(3000)}
            def references(self, blob, count): return super().references(blob, count) + (blob[:1] == b'n')
        am.register_adapter(Blobs())
        json.kept, mine = [bytearray(1001), bytearray(1000)], [bytearray(1000), bytearray(b'n' * 1000)]
        snapshot = am.snapshot()
        assert sorted(b.roots for b in snapshot.buffers) == [('json.kept',), ('mine',), ('mine', '<native>')]
        assert snapshot.devices[0].bytes_in_use == 3000
        assert 'bad blob' in snapshot.warnings[0]
    """)  # noqa: E501


def test_a_new_view_with_a_dead_ones_key_does_not_inherit_its_lenders_size():
    run_script("""
        import jupyter_arraymem as am
        class Piece:
            def __init__(self, size, base=None): self.size, self.base = size, base
        class Pieces(am.Adapter):
            name, module = 'pieces', 'json'
            def handles(self, cls): return cls is Piece
            def allocations(self, piece):
                whole = am.Allocation(piece.size, 'x:0', 4096, piece.size, (), 'u1')
                return [whole._replace(ownership='borrowed', lender_id=id(piece.base)) if piece.base else whole]
        am.register_adapter(Pieces())
        view = Piece(10, Piece(9000))
        [first], [again] = am.snapshot().buffers, am.snapshot().buffers
        assert (again.id, again.nbytes) == (first.id, 9000)
        view = Piece(10, Piece(3000))
        assert [buffer.nbytes for buffer in am.snapshot().buffers] == [3000]
    """)  # noqa: E501


def test_plugins_come_from_entry_points_and_a_failing_one_is_named(tmp_path):
    (tmp_path / "grids.py").write_text(PLUGIN)
    (info := tmp_path / "grids-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: grids\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[jupyter_arraymem.adapters]\ngrids = grids:GridAdapter\nbroken = grids:Broken\n"
        "missing = nowhere:Adapter\n"
    )
    code = "import grids, numpy; g, a = grids.Grid(2**20), numpy.ones(3)\n%live_arrays"
    printed = run_script(
        f"""
        from IPython.core.interactiveshell import InteractiveShell
        assert InteractiveShell.instance().run_cell('%load_ext jupyter_arraymem\\n' + {code!r}).success
        """,  # noqa: E501
        env={"PYTHONPATH": str(tmp_path)},
    )
    assert "allocator: 3.0 MiB of 1.0 GiB, 2.0 MiB in no array" in printed
    assert "uint8[1048576]" in printed
    assert "float64[3]" in printed
    assert "The broken adapter failed" in printed
    assert "The missing adapter failed" in printed
