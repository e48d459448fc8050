"""What every adapter must get right."""

from .shell import Shell

# Per library: its set-up, a float32 array of 64 by 4 (a column of 256), and a view of `a`.
MAKERS = {
    "jax": (
        "import jax.numpy as jnp, jax",
        "jnp.ones((64, 4)).block_until_ready()",
        "jax.device_put(a)",
    ),
    "numpy": ("import numpy", "numpy.ones((64, 4), 'f4')", "a[5:]"),
    "torch": ("import torch", "torch.ones(64, 4)", "a[5:]"),
    "mxnet": ("import mxnet", "mxnet.nd.ones((64, 4))", "a[:5]"),
    "tensorflow": ("import tensorflow as tf", "tf.ones((64, 4))", "tf.identity(a)"),
    "arrow": ("import pyarrow as pa", "pa.array([1.0] * 256, pa.float32())", "a[5:]"),
    "polars": ("import polars as pl", "pl.Series([1.0] * 256, dtype=pl.Float32)", "a[5:]"),
    # Real CuPy objects over an address that is never read, which needs no GPU.
    "cupy": (
        "import cupy\n"
        "get_ipython().display_formatter.formatters['text/plain'].for_type(cupy.ndarray, lambda *_: None)",  # noqa: E501
        "cupy.ndarray((64, 4), 'f4', cupy.cuda.MemoryPointer("
        "cupy.cuda.UnownedMemory(2**40, 1024, None, 0), 0))",
        "a[5:]",
    ),
}
_FLAT = ("arrow", "polars")


def check_contract(library, make=None):
    set_up, default, view = MAKERS[library]
    shape = [256] if library in _FLAT else [64, 4]
    with Shell() as shell:
        shell.cells(set_up, f"a = {make or default}", f"view = {view}")
        [buffer] = shell.json()["buffers"]
        described = [buffer[key] for key in ("library", "shape", "dtype", "nbytes", "roots")]
        assert described == [library, shape, "float32", 1024, ["a", "view"]]
        assert shell.root("a")["frees"] == 0
        shell.cells(
            "class Witness:\n    def __init__(self, a): self.a = a", "watch('w', Witness(a))"
        )
        shell.run("del a, view")
        report = shell.json()
        assert [(b["id"], b["holder"]) for b in report["buffers"]] == [(buffer["id"], "output")]
        assert report["warnings"] == []
        assert shell.json("free")["nbytes"] == 1024
        assert not shell.alive()
        assert shell.json()["buffers"] == []
        return buffer
