import gc
import os
import sys
import types

import pytest
from harness import FOUR_DEVICES, Kernel, Shell

os.environ.update(FOUR_DEVICES)

IMPORTS = "import gc, sys, jax, jax.numpy as jnp, numpy as np, jupyter_arraymem as am"


@pytest.fixture(scope="module", autouse=True)
def _no_garbage_of_other_files():
    """A report would list it. One collection may only uncover the next lot."""
    for _ in range(3):
        gc.collect()


@pytest.fixture
def library():
    """An imported module, `somelib`, for tests to hide arrays in."""
    module = sys.modules["somelib"] = types.ModuleType("somelib")
    yield module
    vars(module).clear()
    del sys.modules["somelib"]


@pytest.fixture
def shell(library):
    with Shell() as shell:
        shell.run(f"{IMPORTS}, somelib")
        yield shell
        vars(library).clear()  # Before the shell's last collection.


@pytest.fixture
def kernel():
    with Kernel() as kernel:
        kernel.run(IMPORTS)
        yield kernel
