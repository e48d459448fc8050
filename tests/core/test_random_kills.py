"""Wherever a kill lands, the next kernel loads, and gives a true account or none."""

import random
import time

import pytest
from harness import Kernel
from harness.kernel import PRODUCT

pytestmark = pytest.mark.long

# Each line first writes down that it has begun, which owes nothing to the product.
PREPARE = """
import numpy as np, os, time
log = os.open(f'{os.getpid()}.log', os.O_WRONLY | os.O_CREAT | os.O_APPEND)
at = lambda cell, line: os.write(log, b'%d %d\\n' % (cell, line))
"""
CELLS = 6


def cell(number, chance):
    work = ["pass", "time.sleep(0.012)", f"v{number} = np.ones(2**{chance.randint(17, 22)})"]
    lines = [f"at({number}, {line}); {chance.choice(work)}" for line in (1, 2, 3)]
    return "\n".join([*lines, f"at({number}, 4);"])


@pytest.mark.parametrize("seed", range(4))
def test_fifty_kills_at_random_moments(seed):
    chance, told, victims = random.Random(seed), [], []
    with Kernel(load=False, imports=[PRODUCT]) as kernel:
        for _ in range(50):
            kernel.run(PREPARE, silent=True)
            victims.append(kernel.pid)
            if chance.random() < 0.15:  # While it loads, and reads the last record.
                kernel.client.execute("%load_ext jupyter_arraymem")
                time.sleep(chance.uniform(0, 0.04))
            else:
                said = kernel.run("%load_ext jupyter_arraymem")
                assert not kernel.stream("stderr")
                died = kernel.json("history")["died"]
                assert bool(said) == bool(died)
                told += [died] if died else []
                for number in range(3, 3 + CELLS):
                    kernel.client.execute(cell(number, chance))
                time.sleep(chance.uniform(0, 0.15))
            kernel.restart(after_killing=victims[-1])
        for died in told:
            assert died["pid"] in victims
            log = (kernel.directory / f"{died['pid']}.log").read_text().splitlines()
            last, line = map(int, log[-1].split()) if log else (2, 4)
            if not died["was_running"]:
                assert (line, died["cell"], died["line"]) == (4, None, None)
            elif not log:
                assert died["cell"] in (1, 2, 3)
            elif died["cell"] == last:  # A line may have begun, and not yet have said so.
                assert (died["line"] or 0) <= line + 1
            else:
                assert (died["cell"], line, died["line"] or 1) == (last + 1, 4, 1)
            assert all(int(root["name"][1:]) <= last for root in died["roots"])
        assert len({died["pid"] for died in told}) == len(told) > 25
