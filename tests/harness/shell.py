"""A real IPython shell in this process: far quicker to start than a kernel."""

import atexit
import builtins
import contextlib
import gc
import io
import sys
import textwrap

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .kernel import WATCH, Cells

_LAST_ERROR = ("last_type", "last_value", "last_traceback", "last_exc")


class Shell(Cells):
    def __init__(self, *, load=True, patient=True, **settings):
        self._saved = sys.modules["__main__"], sys.excepthook, gc.isenabled()
        _forget_the_last_error()
        config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": settings})
        if patient:
            config.ArrayMem.time_limit = 600  # A slow machine must not change a verdict.
        self.ipython = InteractiveShell.instance(config=config)
        self.ipython.run_cell(WATCH + "%load_ext jupyter_arraymem" * load, silent=True)

    def run(self, code, *, raises=False):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            success = self.ipython.run_cell(textwrap.dedent(code), store_history=True).success
        self.stderr = err.getvalue()
        assert success != raises, f"{code[:80]!r} gave {out.getvalue()[-1500:]}{self.stderr}"
        assert "stopped tracking" not in self.stderr, self.stderr
        return out.getvalue()

    def alive(self):
        return {name for name, ref in builtins.watched.items() if ref() is not None}

    def refuses(self, line):
        """The message of the UsageError that the magic raises."""
        self.run(line if line.startswith("%") else f"%live_arrays {line}", raises=True)
        assert self.stderr.startswith("UsageError: "), self.stderr
        return self.stderr

    def drop_outputs(self):
        """By hand, so that the property test's oracle owes nothing to the product."""
        ipython = self.ipython
        ipython.history_manager.output_hist.clear()
        for names in (ipython.user_ns, ipython.user_ns_hidden):
            for name in [n for n in names if type(n) is str and n[:1] == "_" and n[1:].isdigit()]:
                del names[name]
            names.update(dict.fromkeys(("_", "__", "___"), ""))
        vars(ipython.displayhook).update(dict.fromkeys(("_", "__", "___"), ""))
        if ipython.last_execution_result is not None:
            ipython.last_execution_result.result = None

    def drop_errors(self):
        _forget_the_last_error()
        self.ipython.InteractiveTB.tb = self.ipython.InteractiveTB.pdb = None
        self.ipython.last_execution_result = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        ipython = self.ipython
        ipython.extension_manager.unload_extension("jupyter_arraymem")
        self.drop_outputs()
        self.drop_errors()
        ipython.user_ns.clear()
        ipython.clear_main_mod_cache()
        atexit.unregister(ipython.atexit_operations)
        for magics in ipython.magics_manager.registry.values():
            atexit.unregister(getattr(magics, "kill_bg_processes", None))
        InteractiveShell.clear_instance()
        sys.modules["__main__"], sys.excepthook, was_enabled = self._saved
        del builtins.watched, builtins.watch, self.ipython, ipython
        if was_enabled:
            gc.enable()
        gc.collect()


def _forget_the_last_error():
    for name in _LAST_ERROR:
        vars(sys).pop(name, None)
