"""This module asks NVIDIA's driver about a GPU's memory, through the optional nvidia-ml-py."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable, Iterable
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from .._model.block import FreeMemory
from .._model.errors import logged

_T = TypeVar("_T")

_RELAXED = 2
_FIRST_PID_NAMESPACE = 0xEFFFFFFC
"""Linux gives the host's namespace this inode."""


class GpuMemory(NamedTuple):
    """This is one GPU's memory, as the driver reports it."""

    used: int
    total: int
    """As nvidia-smi shows them for the whole GPU, or for our instance of it under MIG."""
    this_process: int | None
    """None where the driver does not say: on Windows, or in a container with other process ids."""


class WholeGpu(NamedTuple):
    """This is one of the machine's GPUs, with what each process holds there."""

    name: str
    used: int
    total: int
    by_process: dict[int, int] | None
    """None where the driver gives no sizes, or process ids that mean nothing here."""


class _Gpu(NamedTuple):
    """This identifies a GPU to NVML."""

    uuid: UUID
    has_our_context: bool


def read(ordinals: Iterable[int]) -> dict[int, GpuMemory]:
    """Reads GPUs by CUDA ordinal. One is left out unless CUDA is running and identifies it."""
    wanted = list(ordinals)
    cuda = _loaded_cuda() if wanted else None
    gpus = {n: gpu for n in wanted if cuda is not None and (gpu := _identify(cuda, n))}
    found = {}
    for ordinal, gpu in gpus.items():
        # The package, the driver and the GPU may each lack what we ask for.
        with logged("Asking NVML"):
            found[ordinal] = _read(_started_nvml(), gpu)
    return found


def free(ordinal: int) -> FreeMemory | None:
    """Unlike the total less what is used, it leaves out what the driver reserves."""
    if (cuda := _loaded_cuda()) is not None and (gpu := _identify(cuda, ordinal)):
        with logged("Asking NVML"):
            nvml = _started_nvml()
            memory = nvml.nvmlDeviceGetMemoryInfo(_handle(nvml, gpu))
            return FreeMemory(memory.free, memory.total)
    return None


def every_gpu() -> list[WholeGpu] | None:
    """Reads them by nvidia-smi's numbers, and starts CUDA on none. None with no driver to ask."""
    with logged("Asking NVML"):
        nvml, found = _started_nvml(), []
        for number in range(nvml.nvmlDeviceGetCount()):
            handle = nvml.nvmlDeviceGetHandleByIndex(number)
            memory, held = _memory(nvml, handle), _by_process(nvml, handle)
            found.append(WholeGpu(f"gpu:{number}", memory.used, memory.total, held))
        return found
    return None


def by_process(ordinal: int) -> dict[int, int]:
    """Returns what each process holds on a GPU that we use, as far as the driver tells."""
    if (cuda := _loaded_cuda()) is None or (gpu := _identify(cuda, ordinal)) is None:
        return {}
    return _by_process(nvml := _started_nvml(), _handle(nvml, gpu)) or {}


def sparing_captures(job: Callable[[], _T]) -> _T:
    """Some questions to CUDA break any thread's graph capture, unless asked in relaxed mode."""
    exchange = getattr(_loaded_cuda(), "cuThreadExchangeStreamCaptureMode", None)
    mode = ctypes.byref(ctypes.c_int(_RELAXED))
    if exchange is None or exchange(mode):
        return job()
    try:
        return job()
    finally:
        exchange(mode)


def has_a_context() -> bool:
    """Whether any library has started CUDA on any GPU."""
    if (cuda := _loaded_cuda()) is None:
        return False
    gpus = takewhile(bool, (_identify(cuda, ordinal) for ordinal in count()))
    return any(gpu and gpu.has_our_context for gpu in gpus)


def _loaded_cuda() -> ctypes.CDLL | None:
    try:
        if sys.platform == "win32":
            is_loaded = ctypes.WinDLL("kernel32").GetModuleHandleW("nvcuda.dll")
            return ctypes.CDLL("nvcuda.dll") if is_loaded else None
        return ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return None


def _identify(cuda: ctypes.CDLL, ordinal: int) -> _Gpu | None:
    """NVML numbers GPUs in its own way. These calls start nothing, and fail before `cuInit`."""
    device, uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
    flags, is_active = ctypes.c_uint(), ctypes.c_int()
    # The first version of this call names the whole GPU, also where we have only a MIG instance.
    get_uuid = getattr(cuda, "cuDeviceGetUuid_v2", None)
    if not get_uuid or cuda.cuDeviceGet(ctypes.byref(device), ordinal) or get_uuid(uuid, device):
        return None
    cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(is_active))
    return _Gpu(UUID(bytes=uuid.raw), bool(is_active.value))


def _started_nvml() -> Any:
    """It stays started, since starting is slow. Other users of it may shut it down, though."""
    nvml = importlib.import_module("pynvml")
    try:
        nvml.nvmlDeviceGetCount()
    except nvml.NVMLError_Uninitialized:
        nvml.nvmlInit()
    return nvml


def _handle(nvml: Any, gpu: _Gpu) -> Any:
    try:
        return nvml.nvmlDeviceGetHandleByUUID(f"GPU-{gpu.uuid}")
    except nvml.NVMLError_NotFound:
        return nvml.nvmlDeviceGetHandleByUUID(f"MIG-{gpu.uuid}")


def _memory(nvml: Any, handle: Any) -> Any:
    try:  # Like nvidia-smi, this version does not count what the driver reserves as used.
        return nvml.nvmlDeviceGetMemoryInfo(handle, version=nvml.nvmlMemory_v2)
    except nvml.NVMLError_FunctionNotFound:
        return nvml.nvmlDeviceGetMemoryInfo(handle)


def _processes(nvml: Any, handle: Any) -> list[Any] | None:
    try:
        return list(nvml.nvmlDeviceGetComputeRunningProcesses(handle))
    except nvml.NVMLError:
        return None


def _by_process(nvml: Any, handle: Any) -> dict[int, int] | None:
    if (processes := _processes(nvml, handle)) is None:
        return None
    held = {process.pid: process.usedGpuMemory for process in processes}
    are_ours = not _is_in_a_container() or _all_exist(held)
    return held if are_ours and all(held.values()) else None


def _read(nvml: Any, gpu: _Gpu) -> GpuMemory:
    handle = _handle(nvml, gpu)
    memory, processes = _memory(nvml, handle), _processes(nvml, handle) or []
    return GpuMemory(memory.used, memory.total, _our_share(processes, gpu))


def _our_share(processes: list[Any], gpu: _Gpu) -> int | None:
    ours = [process.usedGpuMemory for process in processes if process.pid == os.getpid()]
    if len(ours) != 1 or not _ids_are_ours([process.pid for process in processes], gpu):
        return None
    nbytes: int | None = ours[0]
    return nbytes or None  # A context alone takes memory, so zero means unknown.


def _ids_are_ours(pids: list[int], gpu: _Gpu) -> bool:
    """In a container the driver may give the host's ids, and a stranger there may have ours.

    With a context we are listed too, and then under an id that means nothing here.
    """
    if not _is_in_a_container():
        return True
    return gpu.has_our_context and _all_exist(pids)


def _all_exist(pids: Iterable[int]) -> bool:
    return all(os.path.exists(f"/proc/{pid}") for pid in pids)


def _is_in_a_container() -> bool:
    try:
        return os.stat("/proc/self/ns/pid").st_ino != _FIRST_PID_NAMESPACE
    except OSError:
        return sys.platform == "linux"
