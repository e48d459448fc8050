"""A real IPython shell in a process of its own. It needs nothing but our own dependencies."""

import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

from . import warm
from .kernel import PRODUCT, Cells
from .shell import Shell


class Process(Cells):
    def __init__(self, env=None, imports=()):
        """With `imports`, it is forked from a process that has them: see `warm`."""
        python = warm.python("IPython", *imports, PRODUCT) if imports else warm.python()
        tests = Path(__file__).parents[1]
        env = {**os.environ, **(env or {})}
        path = os.pathsep.join([str(tests), str(tests.parent), env.get("PYTHONPATH", "")])
        self._process = subprocess.Popen(
            [*python, "-c", "from harness.process import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**env, "PYTHONPATH": path},
            text=True,
        )

    def run(self, code, *, raises=False):
        print(json.dumps([code, raises]), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        assert reply, f"{code[:80]!r} ended the process with {self._process.wait()}"
        printed, failure = json.loads(reply)
        assert failure is None, failure
        return printed

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


def serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints from C must not pass for a reply.
    shell = Shell()
    for line in sys.stdin:
        code, raises = json.loads(line)
        try:
            reply = shell.run(code, raises=raises), None
        except AssertionError:
            reply = None, traceback.format_exc()
        print(json.dumps(reply), file=replies, flush=True)
