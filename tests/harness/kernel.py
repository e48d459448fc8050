"""A real kernel of this interpreter, with a profile and a directory of its own."""

import json
import os
import re
import signal
import subprocess
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

from . import warm

PATIENT = "c.ArrayMem.time_limit = 600\n"
"""A slow machine must not change a verdict."""
UNHURRIED = """
from jupyter_arraymem._tracking import allowance
allowance._FREE_SECONDS = allowance._UNFELT_SECONDS = 600
del allowance
"""
"""A slow machine must not make the tracker leave a cell out."""
# Ground truth that owes nothing to the product: `watch(name, array)` keeps a weak reference.
WATCH = """
import builtins, weakref
builtins.watched = {}
builtins.watch = lambda name, a, ref=weakref.ref: (watched.__setitem__(name, ref(a)), a)[1]
del builtins, weakref
"""
FOUR_DEVICES = {"XLA_FLAGS": "--xla_force_host_platform_device_count=4"}
PRODUCT = "jupyter_arraymem._jupyter.extension"
"""All that `%load_ext` imports."""
_OF_A_KERNEL = ("ipykernel.ipkernel", "ipykernel.debugger")


def command_line(*imports):
    """A kernel's. With `imports`, it is forked from a process that has them: see `warm`."""
    python = warm.python(*_OF_A_KERNEL, *imports) if imports else warm.python()
    return [*python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]


class Cells:
    """What tests ask of a kernel and of an in-process shell alike."""

    def run(self, code, *, raises=False):
        raise NotImplementedError

    def cells(self, *cells):
        """A cell that ends in `# raises` must fail. Returns what the last one printed."""
        for cell in cells:
            printed = self.run(cell, raises=cell.rstrip().endswith("# raises"))
        return printed

    def json(self, line=""):
        return json.loads(self.run(f"%live_arrays {line} --json"))

    def buffers(self, *shape):
        return [buffer for buffer in self.json()["buffers"] if buffer["shape"] == list(shape)]

    def buffer(self, *shape):
        [buffer] = self.buffers(*shape)
        return buffer

    def root(self, name):
        [root] = [root for root in self.json()["roots"] if root["name"] == name]
        return root

    def value(self, expression):
        return json.loads(self.run(f"print(__import__('json').dumps({expression}))"))

    def alive(self):
        return set(self.value("[name for name, ref in watched.items() if ref() is not None]"))


class Kernel(Cells):
    def __init__(self, env=None, *, load=True, config="", imports=(), patient=True):
        """With `imports`, it is forked from a process that has them: see `warm`."""
        from jupyter_client import KernelManager  # The GPU tests do without it.

        self._home = tempfile.TemporaryDirectory()
        self.directory = Path(self._home.name)
        profile = self.directory / "profile_default"
        profile.mkdir()
        (profile / "ipython_config.py").write_text(PATIENT * patient + config)
        # Over TCP, two kernels that start together may pick the same free port.
        self.manager = KernelManager(transport="ipc", ip=str(profile / "socket"))
        self.manager.kernel_spec.argv[:] = command_line(*imports)
        folders = {
            "IPYTHONDIR": str(self.directory),
            "JUPYTER_RUNTIME_DIR": str(profile / "runtime"),
        }
        env = {**os.environ, **folders, **(env or {})}
        self.records = Path(env["JUPYTER_RUNTIME_DIR"], "arraymem")
        self.manager.start_kernel(
            cwd=self.directory,
            env=env,
            extra_arguments=["--log-level=ERROR"],
        )
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.messages = []
        self.run(WATCH + "%load_ext jupyter_arraymem" * load, silent=True)

    def run(self, code, *, raises=False, silent=False):
        """Run one cell and return what it printed. `messages` holds all that it sent."""
        self.messages = []
        self.reply = self.client.execute_interactive(
            textwrap.dedent(code),
            output_hook=self.messages.append,
            timeout=300,
            silent=silent,
            stop_on_error=False,
        )["content"]
        failure = f"{self.reply.get('ename')}: {self.reply.get('evalue')}"
        assert (self.reply["status"] == "error") == raises, f"{code[:80]!r} gave {failure}"
        return self.stream("stdout")

    @property
    def pid(self):
        """Asked for silently. The manager knows only a forked kernel's stand-in."""
        return int(self.run("print(__import__('os').getpid())", silent=True))

    def restart(self, *, after_killing=None):
        """An orderly restart, unless the kernel's pid is given. The next kernel has run nothing."""
        if after_killing is not None:
            process = psutil.Process(after_killing)
            process.kill()
            wait_until(lambda: has_ended(process))
        self.client.stop_channels()
        self.manager.restart_kernel(now=after_killing is not None)
        self.client = self.manager.client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready(120)

    def sent(self, kind):
        return [message["content"] for message in self.messages if message["msg_type"] == kind]

    def stream(self, name):
        return "".join(part["text"] for part in self.sent("stream") if part["name"] == name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
        self._home.cleanup()


def wait_until(is_so, seconds=120):
    end = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < end, "it never came to that"
        time.sleep(0.005)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def run_script(code, env=None, python=None, cwd=None):
    """Run `code` in a process of its own, which must succeed. Returns what it printed.

    If its first line imports JAX or PyTorch, it is forked from a process that has done so.
    """
    code = textwrap.dedent(code)
    first = re.match(r"\s*(import .*)?", code)[0]
    slow = [name for name in ("jax", "torch") if re.search(rf" {name}\b", first)]
    command = [python] if python else warm.python(*slow)
    process = subprocess.Popen(
        [*command, "-X", "faulthandler", "-c", code],
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        printed, errors = process.communicate(timeout=300)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGABRT)  # It then prints where each thread is.
        printed, errors = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 0, f"exit {process.returncode}\n{printed}\n{errors}"
    return printed
