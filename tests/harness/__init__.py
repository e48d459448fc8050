"""Real shells, kernels, servers and browsers for the tests and the benchmarks."""

from pathlib import Path

from .kernel import FOUR_DEVICES, Kernel, run_script
from .shell import Shell

ROOT = Path(__file__).parents[2]

__all__ = ["FOUR_DEVICES", "ROOT", "Kernel", "Shell", "run_script"]
