import os
import re
import sys
import types

import pytest
from harness import FOUR_DEVICES, Kernel, Shell, heap, warm
from harness.kernel import PRODUCT, UNHURRIED

from jupyter_arraymem._model import outcomes
from jupyter_arraymem._scan import scanner
from jupyter_arraymem._scan.ledger import Ledger
from jupyter_arraymem._tracking import allowance
from jupyter_arraymem._views import account, answers

os.environ.update(FOUR_DEVICES | warm.NO_SPINNING)
# Only with oneDNN does TensorFlow count its bytes, and by default that depends on the processor.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
# Or each kernel would compile IPython and JAX anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

IMPORTS = "import gc, sys, numpy as np, jupyter_arraymem as am"
JAX = ", jax, jax.numpy as jnp"


@pytest.fixture(scope="module", autouse=True)
def _no_garbage_of_other_files():
    """A report would list it."""
    heap.thaw()


@pytest.fixture(scope="module")
def with_jax(request):
    """Whether the file names JAX. Otherwise each scan would walk it for nothing."""
    return bool(re.search(r"jax|jnp", request.path.read_text("utf-8")))


@pytest.fixture(autouse=True)
def _frozen_libraries(request):
    """An `unfrozen` test has the heap that users have, here and in each fork."""
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("unfrozen"):
            patch.setenv(warm.UNFROZEN, "1")
            heap.thaw()
        else:
            heap.freeze_libraries()
        yield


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
def shell(library, patient, with_jax, monkeypatch):
    # A new array may take the addresses of an earlier test's, and would then inherit its cell.
    monkeypatch.setattr(scanner, "_ledger", Ledger())
    with Shell(patient=patient) as shell:
        shell.run(f"{IMPORTS}{JAX * with_jax}, somelib")
        yield shell
        vars(library).clear()  # Before the shell's last collection.


@pytest.fixture
def kernel(request, patient, with_jax):
    is_cold = request.node.get_closest_marker("cold_start")
    imports = [] if is_cold else [*["jax"] * with_jax, PRODUCT]
    with Kernel(imports=imports, patient=patient) as kernel:
        kernel.run(IMPORTS + JAX * with_jax)
        yield kernel


@pytest.fixture
def unhurried(request, monkeypatch):
    """The tracker of the test's `shell` or `kernel` has the time for every cell."""
    monkeypatch.setattr(allowance, "_FREE_SECONDS", 600)
    monkeypatch.setattr(allowance, "_UNFELT_SECONDS", 600)
    if "kernel" in request.fixturenames:
        request.getfixturevalue("kernel").run(UNHURRIED, silent=True)
