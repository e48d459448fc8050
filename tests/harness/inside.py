"""Cells for tests of what happens inside a cell. They wait for the sampler, never for a time."""

MiB = 2**20
HELPERS = """
import time, numpy as np
MiB = 2**20
__import__('jupyter_arraymem._profile.watch')._profile.watch._SHARE = 1  # Looks come evenly.
def monitor(): return get_ipython().meta['arraymem_notebook'].monitor
def resident(): return __import__('psutil').Process().memory_info().rss
def sampled(device='cpu:0', times=3):
    '''Returns once the sampler has read the device so often.'''
    latest = lambda: getattr(monitor().run.marks.get(device), 'latest', None)
    for _ in range(times):
        before = latest()
        for _ in range(30_000):
            if latest() is not before: break
            time.sleep(0.002)
def steps(count=8):
    '''Counts from 1, and waits for a look of the watch after each step.'''
    times = monitor().follower._trends.times
    for step in range(1, count + 1):
        yield step
        before = len(times)
        for _ in range(30_000):
            if len(times) > before: break
            time.sleep(0.002)
"""
# An allocator through the public interface, whose figure the test sets.
STAND_IN = """
import sys, types, jupyter_arraymem as am
fpga = sys.modules['fpga'] = types.ModuleType('fpga'); fpga.in_use = 100 * 2**20
class Fpga(am.Adapter):
    name = module = 'fpga'
    def handles(self, cls): return False
    def allocations(self, array): return ()
    def usage(self): return {'fpga:0': am.Usage(self.library.in_use, 1000 * 2**20)}
am.register_adapter(Fpga())
"""


def last_cell(shell):
    return shell.json("history")["cells"][-1]
