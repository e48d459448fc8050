"""The Python API, outside IPython unless a test has a shell."""

import sys
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import run_script

import jupyter_arraymem as am

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

LEAKED = []


def test_the_callers_locals_are_the_variables():
    state = {"w": jnp.ones(13)}
    ref = weakref.ref(state["w"])
    [buffer] = am.snapshot().buffers
    assert (buffer.holder, buffer.paths) == ("user", ("state['w']",))
    assert am.why("state").command == "%live_arrays free state"
    assert am.snapshot().roots[0].frees == 52
    if sys.version_info < (3, 14):
        assert am.free("state").nbytes == 52
    else:
        with pytest.raises(ValueError, match="del state"):
            am.free("state")
        del state
    assert ref() is None


def test_looking_leaves_no_copy_of_the_callers_locals():
    w = jnp.ones(3)
    ref = weakref.ref(w)
    snapshot = am.snapshot()
    del w
    assert ref() is None
    assert len(snapshot.buffers) == 1


def test_a_script_has_main_as_its_variables():
    run_script("""
        import weakref, jax.numpy as jnp, jupyter_arraymem as am
        w = jnp.ones(3); ref = weakref.ref(w)
        assert [(r.name, r.frees) for r in am.snapshot().roots] == [('w', 12)]
        assert am.free('w').nbytes == 12 and ref() is None and 'w' not in globals()
    """)


def test_why_takes_an_array():
    tree = [jnp.ones(3)]
    explanation = am.why(tree[0])
    assert explanation.buffers[0].paths == ("tree[0]",)
    assert "held by tree[0]" in repr(explanation)


def test_live_arrays_gives_one_array_per_buffer_in_use(shell):
    shell.cells(
        "x = jnp.ones(3); alias = jax.device_put(x); repr(x); somelib.w = jnp.ones(4)",
        "view = np.ones(5)[1:]",
        "jnp.ones(6)",
    )
    assert shell.value("sorted(len(a) for a in am.live_arrays())") == [3, 4, 5]
    assert shell.value("any(a is x for a in am.live_arrays())")


def test_bad_arguments_are_value_errors():
    with pytest.raises(ValueError, match="no root named 'nope'"):
        am.why("nope")
    with pytest.raises(ValueError, match="A target is text"):
        am.free(3)
    with pytest.raises(ValueError, match="two snapshots"):
        am.diff(am.snapshot(), "file.json")


@pytest.mark.parametrize("make", [jnp.ones, np.ones])
def test_no_leaks_names_what_is_left(make):
    with am.no_leaks():
        float(make(3).sum())
    with pytest.raises(AssertionError, match=r"LEAKED\[0\]"), am.no_leaks():
        LEAKED.append(make(3))
    LEAKED.clear()


def test_no_leaks_lets_the_blocks_own_error_through():
    with pytest.raises(KeyError), am.no_leaks():
        {}[jnp.ones(3).shape]


def test_a_call_from_inside_jit():
    seen = []
    w = jnp.ones(17)
    jax.jit(lambda x: (seen.append(am.snapshot()), x + 1)[1])(w)
    assert [buffer.shape for buffer in seen[0].buffers] == [(17,)]


def test_any_kind_of_string_is_a_target():
    weights = jnp.ones(3)
    assert am.why(np.str_("weights")).buffers[0].nbytes == weights.nbytes
