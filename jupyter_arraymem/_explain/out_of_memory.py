"""This module finds the facts for the help under an out-of-memory error, on the device it hit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from .._analysis import outline
from .._analysis.retainer_sets import RetainerSet, holder_of
from .._libraries.adapter import Allocator
from .._libraries.failed_request import FailedRequest
from .._libraries.internal_parts import ANY_ACCELERATOR
from .._libraries.out_of_memory import OutOfMemoryInfo
from .._model.basics import summed
from .._model.block import Block, Usage, is_on_host, is_remote
from .._model.outcomes import LargestRoot, Note, OutOfMemoryReport, left_in_history
from .._model.peaks import Room
from .._model.records import Device, Root
from .._model.sizes import NOTABLE
from .._model.text import short_path
from .._scan import counters
from .._scan.analysis import Analysis, HeapAnalysis
from .failure import failure
from .free_advice import keep_hint

_LARGEST_ROOTS = 5


def diagnose(
    scan: Analysis, info: OutOfMemoryInfo, request: FailedRequest | None
) -> OutOfMemoryReport:
    """There is no `request` if the guard has stopped the cell."""
    device, candidates = _where(scan, info)

    def is_there(block: Block) -> bool:
        return is_on_host(block.device) if device is None else block.device == device.name

    pools = {} if device is None else scan.libraries.pools(device.name)
    sizes = _sizes(scan, is_there)
    helping = _sizes(scan, lambda block: is_there(block) and _helps(block, info, pools))
    useful = summed((held_by.holder, size) for held_by, size in helping.items())
    notes = list(_python_notes(scan, info)) if device is None else []
    for name, text in scan.libraries.each(Allocator.pool_note).items():
        if name in pools and name != info.library:
            reserved = pools[name].reserved or 0
            notes.append(Note("pool" if reserved else "unsized pool", reserved, subject=text))
    largest, room = list(_largest(scan, sizes)), _room(scan, info, device) if request else None
    notes += keep_hint(scan)
    held = sizes.total()
    failed = failure(scan, info, request, held, _whole(scan, device)) if request else None
    return OutOfMemoryReport(
        scan.outline, device, candidates, info.asked, held, useful, largest, room, notes, failed
    )


def _whole(scan: Analysis, device: Device | None) -> int | None:
    """Returns all the memory that the device has for this process."""
    if device is None:
        return scan.outline.process.limit if scan.outline.process else None
    return device.driver.total if device.driver else device.bytes_limit


def _where(scan: Analysis, info: OutOfMemoryInfo) -> tuple[Device | None, int]:
    """Returns the fullest device that the error may mean, or None for the host, and how many."""
    kind, known = info.kind, {device.name: device for device in scan.outline.devices}
    started = dict.fromkeys([*known, *scan.libraries.all_of(Allocator.devices)])
    names = [name for name in started if not (is_on_host(name) or is_remote(name))]
    if kind == "cpu" or (kind == ANY_ACCELERATOR and not names):
        return None, 1
    names = [name for name in names if kind in (name.partition(":")[0], ANY_ACCELERATOR)]
    if info.number is not None:
        numbered = [name for name in names if name.endswith(f":{info.number}")]
        names = numbered or ([f"{kind}:{info.number}"] if kind else names)
    devices = [known.get(name) or Device(name, {}) for name in names or [kind]]
    return max(devices, key=lambda device: device.bytes_in_use or device.nbytes), len(names)


def _room(scan: Analysis, info: OutOfMemoryInfo, device: Device | None) -> Room | None:
    if device is None:
        return scan.outline.process.room if scan.outline.process else None
    return counters.room_on(device, counters.of_the_devices(counters.Allocators()), info.library)


def _sizes(scan: Analysis, counts: Callable[[Block], bool]) -> Counter[RetainerSet]:
    return +Counter({k: blocks.where(counts).nbytes for k, blocks in scan.verdicts.groups.items()})


def _helps(block: Block, info: OutOfMemoryInfo, pools: dict[str, Usage]) -> bool:
    """Tells if freeing it helps. A pool gives nothing back, and at its full size takes nothing."""
    if block.library == info.library:
        return True
    own = pools.get(info.library)
    return block.library not in pools and not (own and (own.reserved or 0) >= (own.limit or 0) > 0)


def _largest(scan: Analysis, sizes: Counter[RetainerSet]) -> Iterator[LargestRoot]:
    """Yields the largest roots. As in the report, each has the bytes whose verdict it gives."""
    own, alone, history = Counter[str](), Counter[str](), defaultdict[str, list[str]](list)
    for held_by, size in scan.deadline.each(sizes.items(), 64):
        names = {scan.names.get(r, "") for r in held_by.roots if holder_of(r) == held_by.holder}
        own.update(dict.fromkeys(names, size))
        if len(held_by.variables) == 1 and not held_by.external_roots:
            alone[name := scan.names[held_by.variables[0]]] += size
            history[name] += scan.names_of(held_by.history)
    figures = (Root(*row) for row in outline.roots(sizes, scan.names, scan.deadline))
    roots = sorted((r for r in figures if own[r.name]), key=lambda r: -own[r.name])
    for root in roots[:_LARGEST_ROOTS]:
        if 1000 * own[name := root.name] >= own[roots[0].name]:
            frees = min(root.frees, alone[name]) if root.holder == "user" else root.frees
            others = dict.fromkeys(history[name])
            yield LargestRoot(name, root.holder, own[name], frees, root.frees - frees, others)


def _python_notes(scan: Analysis, info: OutOfMemoryInfo) -> Iterator[Note]:
    if not (isinstance(scan, HeapAnalysis) and scan.python):
        if info.kind == "cpu" and info.asked is None:
            yield Note("only arrays")
        return
    sizes = Counter({r.name: r.python or 0 for r in scan.outline.roots if r.holder == "user"})
    for name, nbytes in sizes.most_common(2):
        if nbytes >= NOTABLE:
            yield Note("objects", nbytes, subject=short_path(name, 40))
    for note in left_in_history(scan.outline):
        yield Note("to drop", names=note.names, cause=note)
