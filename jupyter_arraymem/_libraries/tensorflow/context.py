"""This module names TensorFlow's devices, from an eager context that has started already."""

import sys
from typing import Any

from ..._model.block import HOST


def started() -> Any:
    """The context, or None. Nearly every public function would start it."""
    context = sys.modules["tensorflow.python.eager.context"].context_safe()
    return context if context is not None and context._initialized else None


def gpus() -> dict[str, str]:
    """Our name for each of `GPU:0`, … TensorFlow numbers what is left visible, and may split it."""
    if (context := started()) is None:
        return {}
    kind = "mps" if sys.platform == "darwin" else "cuda"
    visible, names = context.get_visible_devices("GPU"), []
    for ordinal, device in enumerate(context.list_physical_devices("GPU")):
        if device in visible:
            parts = context.get_logical_device_configuration(device) or [device]
            names += [f"{kind}:{ordinal}"] * len(parts)
    return {f"GPU:{index}": name for index, name in enumerate(names)}


def device_name(full_name: str, gpu_names: dict[str, str]) -> str:
    """From a name such as `/job:localhost/replica:0/task:0/device:GPU:0`."""
    name = full_name.rpartition("device:")[2].removeprefix("XLA_")
    return HOST if name.startswith("CPU:") else gpu_names.get(name, name.lower())
