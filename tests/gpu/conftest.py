"""These fixtures put each library on a CUDA device, and JAX and PyTorch on the CPU too.

With `--pretend-gpu VERSION` the device is a pretend one, under that PyTorch. It computes nothing.
"""

import re
from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec

import pytest
from harness import pretend_gpu
from harness.process import Process

# `new(n)` makes n float32 on the device, and `alias(a)` another array on the memory of `a`.
LIBRARIES = {
    "jax": """
        import jax, jax.numpy as jnp
        # Starting on several GPUs, it may leave the last one current for the other libraries.
        jax.config.update('jax_cuda_visible_devices', '0')
        jax.config.update('jax_default_device', jax.devices({kind!r})[0])
        jax_new = new = lambda n: (jnp.zeros(n) + 1).block_until_ready()
        alias = jax.device_put
    """,
    "torch": """
        import torch
        torch_new = new = lambda n: torch.ones(n, device={kind!r})
        alias = lambda a: a[1:]
    """,
    "cupy": """
        import cupy
        cupy_new = new = lambda n: cupy.ones(n, 'f4')
        alias = lambda a: a[1:]
    """,
}
# The libraries share the device, with each other and with the tests beside them.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "XLA_FLAGS": ""}


def pytest_addoption(parser):
    parser.addoption("--pretend-gpu", choices=pretend_gpu.VERSIONS, help="the version of PyTorch")
    parser.addoption("--no-cpu", action="store_true", help="leave out the cases on the CPU")


def pytest_collection_modifyitems(config, items):
    """A pretend GPU implies `--no-cpu`: those cases would only be repeated."""
    if config.getoption("--no-cpu", False) or config.getoption("--pretend-gpu", None):
        config.hook.pytest_deselected(items=[item for item in items if is_on_the_cpu(item)])
        items[:] = [item for item in items if not is_on_the_cpu(item)]


def is_on_the_cpu(item):
    return hasattr(item, "callspec") and "cpu" in item.callspec.id.split("-")


@pytest.fixture
def pretend(request):
    """The version of PyTorch, or None unless the device is a pretend one."""
    return request.config.getoption("--pretend-gpu", None)


@cache
def why_no_gpu(library):
    """The last line of its error, or None if it has one."""
    with Process(SHARING) as process:
        try:
            process.cells(LIBRARIES[library].format(kind="cuda"), "new(1);")
        except AssertionError as error:
            return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip().splitlines()[-1]
    return None


def variables(kind, libraries, pretend):
    """What a process needs to have the libraries on that device. Otherwise the test is skipped."""
    for library in libraries:
        if find_spec(library) is None:
            pytest.skip(f"{library} is not installed")
        if kind == "cuda" and not pretend and (reason := why_no_gpu(library)):
            pytest.skip(f"{library} has no CUDA device: {reason}")
    if not pretend:
        return SHARING
    if "torch" not in libraries and pretend != pretend_gpu.VERSIONS[-1]:
        pytest.skip("it needs no PyTorch, and runs beside the newest")
    return SHARING | pretend_gpu.environment(pretend, *set(libraries) - {"torch"})


@pytest.fixture
def start(pretend):
    """Starts a shell with the libraries on `cuda` or `cpu`. `new` is the last one's."""
    with ExitStack() as stack:

        def start(kind, *libraries, env=None):
            env = variables(kind, libraries, pretend) | (env or {})
            # A real driver is kept away from forks, and CuPy's import must follow the bindings.
            forks = "cupy" not in libraries and (pretend or kind == "cpu")
            shell = stack.enter_context(Process(env, libraries if forks else ()))
            shell.computes = not pretend
            if pretend and "cupy" in libraries:
                shell.run("import pretend_bindings")
            shell.device, shell.library = f"{kind}:0", libraries[-1]
            shell.run("import gc, sys, types, numpy as np")
            shell.cells(*(LIBRARIES[library].format(kind=kind) for library in libraries))
            return shell

        yield start


@pytest.fixture(params=["jax-cuda", "torch-cuda", "cupy-cuda", "jax-cpu", "torch-cpu"])
def each(request, start):
    library, kind = request.param.split("-")
    return start(kind, library)


@pytest.fixture(params=["cuda", "cpu"])
def kind(request):
    return request.param


@pytest.fixture
def with_graphs(start, kind):
    """A shell with a PyTorch whose autograd graphs we can see into."""
    shell = start(kind, "torch")
    if shell.value("torch.__version__ < (2, 10)"):
        pytest.skip("before 2.10, PyTorch hides what a graph has saved")
    return shell
