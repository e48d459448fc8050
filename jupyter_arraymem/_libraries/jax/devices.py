"""This module names JAX's devices as the other libraries do."""

import re
from typing import Any


def device_name(device: Any) -> str:
    name = str(device)
    if re.fullmatch(r"(?:cuda|rocm|gpu):\d+", name):
        # As PyTorch and CuPy call it. JAX's own number counts the devices of all processes.
        number = getattr(device, "local_hardware_id", None)
        return f"cuda:{device.id if number is None else number}"
    return name if re.fullmatch(r"[a-z]+:\d+", name) else f"{device.platform}:{device.id}"
