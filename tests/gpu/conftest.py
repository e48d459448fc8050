"""Each library on a CUDA device. JAX and PyTorch also run the same tests on the CPU."""

from contextlib import ExitStack
from functools import cache
from importlib.util import find_spec

import pytest
from harness.process import Process

# `new(n)` makes n float32 on the device, and `alias(a)` another array on the memory of `a`.
LIBRARIES = {
    "jax": """
        import jax, jax.numpy as jnp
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


@cache
def has_a_gpu(library):
    with Process(SHARING) as process:
        try:
            process.cells(LIBRARIES[library].format(kind="cuda"), "new(1);")
        except AssertionError:
            return False
    return True


@pytest.fixture
def start():
    """Starts a shell with the libraries on `cuda` or `cpu`. `new` is the last one's."""
    with ExitStack() as stack:

        def start(kind, *libraries, env=None):
            for library in libraries:
                if find_spec(library) is None:
                    pytest.skip(f"{library} is not installed")
                if kind == "cuda" and not has_a_gpu(library):
                    pytest.skip(f"{library} has no CUDA device")
            shell = stack.enter_context(Process(SHARING | (env or {})))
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
