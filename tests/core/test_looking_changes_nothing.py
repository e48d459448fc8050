import pytest
from harness import run_script

from jupyter_arraymem._heap import backend
from jupyter_arraymem._heap.capture import CompiledCapture
from jupyter_arraymem._heap.twin import PythonCapture

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.unfrozen]

EVERY_LOOK = (
    "%live_arrays\n%live_arrays --json\n%live_arrays why x\n%live_arrays free --dry-run\n"
    "%live_arrays tree --by role\n%live_arrays tree x\n%live_arrays free --caches --dry-run\n"
    "%live_arrays mark m\n%live_arrays diff\n%live_arrays history\nsnap = am.snapshot()"
)


def test_no_reference_is_kept_and_nothing_is_collected(shell):
    shell.run("""
        gc.disable()
        x = {'jax': watch('jax', jnp.ones(3)), 'numpy': watch('numpy', np.ones(3))}
        somelib.w = watch('library', jnp.ones(4))
        loop = [watch('garbage', jnp.ones(5))]; loop.append(loop); del loop
        def batches(data):
            yield 1
            data = None
            yield 2
        x['g'] = g = batches(watch('local', jnp.ones(6))); next(g);
    """)
    shell.cells(EVERY_LOOK, "assert next(g) == 2; del x, somelib.w")
    assert shell.alive() == {"garbage"}
    assert not shell.value("gc.isenabled()")


def test_jax_lists_no_new_array(shell):
    shell.run("""
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        sharding = NamedSharding(Mesh(np.array(jax.devices()), ('d',)), P('d'))
        x = jax.block_until_ready([jnp.ones(3), jax.jit(lambda: jnp.ones(8), out_shardings=sharding)()])
        before = len(jax.live_arrays())
    """)  # noqa: E501
    shell.run(EVERY_LOOK)
    assert shell.value("len(jax.live_arrays()) - before") == 0


def test_no_library_is_imported_and_no_backend_started():
    run_script("""
        import sys, jupyter_arraymem as am
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        assert shell.run_cell('%load_ext jupyter_arraymem\\n%live_arrays\\n%live_arrays free').success
        assert not {'jax', 'numpy', 'torch'} & sys.modules.keys()
        from jax._src import xla_bridge
        assert shell.run_cell('%live_arrays --device cpu\\n%live_arrays free').success
        assert not xla_bridge._backends
        sys.modules['jax'].live_arrays()
        assert xla_bridge._backends  # The control: this check can fail.
    """)  # noqa: E501


@pytest.mark.parametrize(
    "capture", [CompiledCapture, pytest.param(PythonCapture, marks=pytest.mark.long)]
)
@pytest.mark.usefixtures("unhurried")  # The tracker's partial capture too.
def test_no_user_code_runs(shell, monkeypatch, capture):
    monkeypatch.setattr(backend, "in_use", capture)
    shell.run("""
        import weakref
        from unittest import mock
        calls, armed = [], False
        def loud(name):
            def method(self, *args):
                if armed: calls.append(name); raise RuntimeError(name)
                return id(self) if name == '__hash__' else getattr(type if isinstance(self, type) else object, name)(self, *args)
            return method
        names = '__getattribute__ __repr__ __eq__ __hash__'.split()
        Meta = type('Meta', (type,), {name: loud(name) for name in names})
        def make(base):
            more = '__iter__ __len__ __bool__ __getitem__ __str__ items values keys'.split()
            body = {name: loud(name) for name in names + more}
            return Meta('Loud', (base,), body | {'__class__': property(loud('__class__'))})
        x = {}
        for n, base in enumerate((object, dict, list, str), 1):
            holder = make(base)(); object.__setattr__(holder, 'w', jnp.ones(n)); x[holder] = holder
        class LoudArray(np.ndarray):
            base = shape = dtype = flags = property(loud('property'))
            def __array_finalize__(self, _): armed and calls.append('finalize')
        x['array'] = np.ones(5).view(LoudArray); x['proxy'] = weakref.proxy(holder)
        x['mock'] = mock.MagicMock(spec=jax.Array, kept=jnp.ones(6))
        globals()[holder] = jnp.ones(7)
        del holder; armed = True
    """)  # noqa: E501
    shell.run(EVERY_LOOK)
    buffers = shell.json()["buffers"]
    assert shell.value("calls") == []
    shell.run("armed = False")
    assert sorted(b["shape"] for b in buffers if b["holder"] == "user") == [
        [n] for n in range(1, 8)
    ]
