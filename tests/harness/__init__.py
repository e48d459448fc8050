"""Real kernels, servers and browsers for the tests and the benchmarks."""

from .kernel import Kernel, run_script

__all__ = ["Kernel", "run_script"]
