import gc
import os
import sys
import types

import pytest
from harness import FOUR_DEVICES, Kernel, Shell
from harness.kernel import UNHURRIED

from jupyter_arraymem._model import outcomes
from jupyter_arraymem._tracking import allowance
from jupyter_arraymem._views import account, answers

os.environ.update(FOUR_DEVICES)
# Only with oneDNN does TensorFlow count its bytes, and by default that depends on the processor.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
# Or each kernel would compile IPython and JAX anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

IMPORTS = "import gc, sys, jax, jax.numpy as jnp, numpy as np, jupyter_arraymem as am"


@pytest.fixture(scope="module", autouse=True)
def _no_garbage_of_other_files():
    """A report would list it. One collection may only uncover the next lot."""
    for _ in range(3):
        gc.collect()


@pytest.fixture(scope="session", autouse=True)
def _no_remarks_on_this_process():
    """Its spare memory and its size are what earlier tests left. Test those words in a kernel."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outcomes, "HUGE", sys.maxsize)
        patch.setattr(account, "HUGE", sys.maxsize)
        patch.setattr(answers, "LARGE", sys.maxsize)
        yield


@pytest.fixture
def library():
    """An imported module, `somelib`, for tests to hide arrays in."""
    module = sys.modules["somelib"] = types.ModuleType("somelib")
    yield module
    vars(module).clear()
    del sys.modules["somelib"]


@pytest.fixture
def patient(request):
    """Whether the test's `shell` or `kernel` has all the time that it needs for a question."""
    return not request.node.get_closest_marker("default_time_limit")


@pytest.fixture
def shell(library, patient):
    with Shell(patient=patient) as shell:
        shell.run(f"{IMPORTS}, somelib")
        yield shell
        vars(library).clear()  # Before the shell's last collection.


@pytest.fixture
def kernel(request, patient):
    imports = [] if request.node.get_closest_marker("cold_start") else ["jax"]
    with Kernel(imports=imports, patient=patient) as kernel:
        kernel.run(IMPORTS)
        yield kernel


@pytest.fixture
def unhurried(request, monkeypatch):
    """The tracker of the test's `shell` or `kernel` has the time for every cell."""
    monkeypatch.setattr(allowance, "_FREE_SECONDS", 600)
    monkeypatch.setattr(allowance, "_UNFELT_SECONDS", 600)
    if "kernel" in request.fixturenames:
        request.getfixturevalue("kernel").run(UNHURRIED, silent=True)
