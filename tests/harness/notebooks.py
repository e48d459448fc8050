"""Runs random notebooks, and holds each verdict and promise to what really dies.

For a long run: python -m harness.notebooks FIRST_SEED COUNT [torch] [columnar] [frozen],
from tests/. `columnar` is Arrow and Polars.
`frozen` keeps the libraries' own objects out of each collection, which is quicker.
"""

import contextlib
import gc
import io
import random
import sys
import types
from unittest import mock

from IPython import get_ipython

import jupyter_arraymem as am
from jupyter_arraymem._heap import backend
from jupyter_arraymem._heap.twin import PythonCapture
from jupyter_arraymem._scan import scanner
from jupyter_arraymem._scan.ledger import Ledger

from .authors import (
    COLUMNAR,
    COLUMNAR_PRELUDE,
    MOST_BUFFERS,
    PRELUDE,
    SHORTEST,
    TORCH_PRELUDE,
    Author,
    lengths,
)
from .shell import Shell

_NUMBERS = {4 * length: n for n in range(MOST_BUFFERS) for length in lengths(n).values()}
_WITHOUT_NBYTES = ("Series", "DataFrame", "PyCapsule", "Buffer", "Tensor", "ListScalar")

retried = []
"""The paths that changed after the first look."""


def check(seed, libraries):
    """Each oracle uses its notebook up, so even seeds check the holders and odd ones `frees`."""
    cells = list(Author(seed, libraries).cells())
    library = sys.modules["somelib"] = types.ModuleType("somelib")
    library.refs, library.stash = {}, []
    try:
        with Shell(xmode="Context" if seed % 21 == 0 else "Minimal") as shell:
            gc.disable()
            chance = random.Random(seed)
            asked_after = chance.choice([len(cells), chance.randint(1, len(cells))])
            prelude = TORCH_PRELUDE * ("torch" in libraries) + COLUMNAR_PRELUDE * (
                "arrow" in libraries
            )
            shell.cells(PRELUDE + prelude, *cells[:asked_after])
            _wake_polars()
            snapshot = _check_against_a_fresh_twin()
            if cells[asked_after:]:
                shell.cells(*cells[asked_after:])
                _wake_polars()
                snapshot = am.snapshot()
            _check_the_views(snapshot)
            (_check_frees if seed % 2 else _check_holders)(shell, library, snapshot, chance)
    except AssertionError as error:
        raise AssertionError(f"seed {seed}: {error}\n" + "\n".join(cells)) from None
    finally:
        library.stash.clear()
        del sys.modules["somelib"]
        _collect()  # A cycle behind an object array takes several, or it reaches the next seed.


def _check_against_a_fresh_twin():
    """The Python capture, with nothing remembered, must give the same answer."""
    first = warm = am.snapshot()
    fresh = _fresh_twin()
    assert _verdicts(warm) == _verdicts(fresh), f"warm {_verdicts(warm)}\nfresh {_verdicts(fresh)}"
    if _paths(warm) != _paths(fresh):
        # Spelling a path gives objects the `__dict__` that they did without, so the twin was shown
        # a longer way. Now both see the same heap.
        retried.append(_paths(warm))
        fresh, warm = _fresh_twin(), am.snapshot()
        assert _paths(warm) == _paths(fresh), f"warm {_paths(warm)}\nfresh {_paths(fresh)}"
    return first


def _check_the_views(snapshot):
    """Any heap can be shown, and its parts add up."""
    tree = am.tree(by="role")
    assert tree.nbytes == sum(snapshot.totals.values()), repr(tree)
    for part in (parts := [tree]):
        assert not part.children or sum(c.nbytes for c in part.children) == part.nbytes, part
        parts += part.children
    with contextlib.redirect_stdout(io.StringIO()):
        get_ipython().run_line_magic("live_arrays", "--text")


def _fresh_twin():
    with (
        mock.patch.object(scanner, "_ledger", Ledger()),
        mock.patch.object(backend, "in_use", PythonCapture),
    ):
        return am.snapshot()


def _verdicts(snapshot):
    """All but what may be remembered: ids, cells, and how a buffer's owner described it."""
    buffers = sorted((b.nbytes, b.holder, b.roots) for b in snapshot.buffers)
    # The twin counts more strings under no root, and earlier tests may have left very many.
    warnings = [warning for warning in snapshot.warnings if "shared strings" not in warning]
    return buffers, snapshot.roots, snapshot.totals, snapshot.complete, warnings


def _paths(snapshot):
    return sorted((b.nbytes, b.holder, b.roots, b.paths) for b in snapshot.buffers)


def _alive(library):
    return {n for n, refs in library.refs.items() if any(ref() is not None for ref in refs)}


def _collect():
    _wake_polars()
    while gc.collect():
        _wake_polars()


def _wake_polars():
    """It releases a lender that Arrow had from it only when it is next called."""
    if polars := sys.modules.get("polars"):
        polars.get_index_type()


def _numbered(buffers):
    large = [buffer for buffer in buffers if buffer.nbytes >= 4 * SHORTEST]
    assert all(buffer.nbytes in _NUMBERS for buffer in large), f"a size is wrong: {large}"
    found = {_NUMBERS[buffer.nbytes]: buffer for buffer in large}
    assert len(found) == len(large), f"a buffer is counted twice: {large}"
    return found


def _is_an_array(value):
    return hasattr(value, "nbytes") or type(value).__name__ in _WITHOUT_NBYTES


def _check_holders(shell, library, snapshot, _):
    buffers, alive = _numbered(snapshot.buffers), _alive(library)
    assert snapshot.complete
    assert buffers.keys() == alive, f"reported {sorted(buffers)}, alive {sorted(alive)}"
    for buffer in buffers.values():
        assert buffer.paths
        for path in (path for path in buffer.paths if "<" not in path):
            assert _is_an_array(eval(path, shell.ipython.user_ns)), path
    truth = dict.fromkeys(alive, "user")
    ladder = {
        "garbage": lambda: None,
        "output": shell.drop_outputs,
        "traceback": shell.drop_errors,
        "library": library.stash.clear,
    }
    for holder, drop in ladder.items():
        drop()
        _collect()
        truth |= dict.fromkeys(alive - _alive(library), holder)
        alive = _alive(library)
    verdicts = {number: buffer.holder for number, buffer in buffers.items()}
    assert verdicts == truth, f"said {verdicts}, truly {truth}"


def _check_frees(shell, library, snapshot, chance):
    done = set()
    while True:
        assert snapshot.complete
        roots = [root for root in snapshot.roots if root.name not in done]
        if not roots:
            return
        root, before = chance.choice(roots), _alive(library)
        done.add(root.name)
        buffers = _numbered(snapshot.buffers)
        garbage = {n for n, buffer in buffers.items() if buffer.holder == "garbage"}
        release = am.free(root.name)
        dead = before - _alive(library)
        assert garbage <= dead, f"garbage {garbage - dead} outlived free"
        assert _numbered(release.freed).keys() == dead, f"{release}, but {dead} died"
        expected = dead if root.holder == "garbage" else dead - garbage
        # Object arrays add a few bytes of their own.
        small = root.frees - sum(buffers[number].nbytes for number in expected)
        assert 0 <= small < 1000, f"{root} gave back {sorted(expected)}"
        snapshot = am.snapshot()


if __name__ == "__main__":
    first, count, failures = int(sys.argv[1]), int(sys.argv[2]), 0
    kinds = ["jax", "numpy", *(["torch", "lent"] if "torch" in sys.argv else [])]
    if "columnar" in sys.argv:
        from . import counters

        counters.start()
        kinds = [*kinds[1:], *COLUMNAR]
    for seed in range(first, first + count):
        try:
            check(seed, kinds)
            if "frozen" in sys.argv:
                gc.freeze()
        except AssertionError as failure:
            failures += 1
            print(failure, end="\n\n", flush=True)
    print(f"{count - failures} passed, {failures} failed; paths changed once in {len(retried)}")
    sys.exit(bool(failures))
