"""This module words whole kernels: how one has ended, and what the running ones hold."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from .._model.kernels import Death, Gpu, Held, Kernel, Kernels
from .._model.sizes import LARGE, NOTABLE
from .._model.text import format_size, printable, short_path
from .peaks import WATCH

_UNKNOWN = "unknown"
_MOST_DEATHS, _MOST_ROOTS = 5, 3
_UNITS = (86_400, "d"), (3600, "h"), (60, "min")


@dataclass(frozen=True)
class DeathPanel:
    """This is the sidebar's account of a death."""

    title: str
    lines: list[str]
    cell: int | None
    cell_id: str
    readings: list[tuple[int, int]]
    """Each is the milliseconds into the cell, and the bytes."""
    limit: int | None
    limit_size: str


@dataclass(frozen=True)
class KernelRow:
    """This is one running kernel in words."""

    pid: int
    notebook: str
    path: str
    size: str
    workers: str
    gpu: str
    idle: str
    roots: str


@dataclass(frozen=True)
class KernelsPanel:
    """This is the list of kernels, as the text and the sidebar show it."""

    rows: list[KernelRow]
    notes: list[str]
    deaths: list[str]


def after_a_death(death: Death) -> str:
    return "\n".join([f"The last kernel of this notebook {_ending(death)}.", *_account(death)])


def death_panel(death: Death, *, was_the_last: bool) -> DeathPanel:
    title = f"{'The last' if was_the_last else 'An earlier'} kernel {_ending(death)}."
    limit_size = format_size(death.limit) if death.limit else ""
    lines, readings = list(_account(death)), list(death.readings)
    return DeathPanel(title, lines, death.cell, death.cell_id, readings, death.limit, limit_size)


def panel(found: Kernels) -> KernelsPanel:
    notes = list(map(_gpu, found.gpus or ()))
    if found.gpus is None and shutil.which("nvidia-smi"):
        notes.append("To see GPU memory too: %pip install nvidia-ml-py")
    if any(kernel.idle is None for kernel in found.kernels):
        notes.append("Idle time and arrays are known where the extension is loaded.")
    shown, has_gpus = found.deaths[:_MOST_DEATHS], bool(found.gpus)
    names = _names([*(k.notebook for k in found.kernels), *(death.notebook for death in shown)])
    rows = [_row(k, names.get(k.notebook, _UNKNOWN), has_gpus=has_gpus) for k in found.kernels]
    deaths = [f"{names.get(d.notebook) or f'Kernel {d.pid}'} {_in_one_line(d)}" for d in shown]
    return KernelsPanel(rows, notes, deaths)


def text(found: Kernels) -> str:
    shown = panel(found)
    heads = "pid", "notebook", "process", "workers", "GPU", "idle", "largest arrays"
    rows = [(str(r.pid), r.notebook, r.size, r.workers, r.gpu, r.idle, r.roots) for r in shown.rows]
    columns = []
    for head, *cells in zip(heads, *rows, strict=True):
        pad = str.ljust if head in ("notebook", "largest arrays") else str.rjust
        width = max(map(len, [head, *cells]))
        columns += [[pad(cell, width) for cell in (head, *cells)]] if any(cells) else []
    table = ["   ".join(line).rstrip() for line in zip(*columns, strict=True)]
    notes = list(shown.notes)
    if any(not kernel.is_this for kernel in found.kernels):
        notes.append("To get a kernel's memory back, run %live_arrays in it, or shut it down.")
    deaths = ["Ended without shutting down:", *(f"  {line}" for line in shown.deaths)]
    table = table or ["No kernel of yours is running on this machine."]
    sections = [table, notes, deaths if shown.deaths else []]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _ending(death: Death) -> str:
    if not death.was_running:
        return f"ended between cells, some time after {_time(death.when)}"
    cell = "a cell" if death.cell is None else f"cell {death.cell}"
    line = "" if death.line is None else f"line {death.line}, "
    return f"ended in {cell} (last seen at {line}{_time(death.when)})"


def _account(death: Death) -> Iterator[str]:
    yield _size(death)
    if not death.evidence:
        return
    yield _verdict(death)
    if death.roots_cell is not None and (roots := _roots(death.roots)):
        yield f"Its largest arrays after cell {death.roots_cell}: {roots}."
    if death.workers > (death.resident or 0):
        yield "Most of it was in workers. Use fewer, or give each less data."
    elif death.was_running:
        yield f"To see what grows in that cell, put {WATCH} at its top."
    else:
        yield "To see what else takes the memory: %live_arrays kernels"
    if death.was_running:
        yield f"To get an error before the kernel is killed: {_guard(death)}"


def _size(death: Death) -> str:
    if death.resident is None:
        return "Its size is not known."
    text = f"It had {format_size(death.resident)}"
    text += f", and {format_size(death.workers)} in workers" if death.workers else ""
    if not death.evidence:
        return f"{text}. Nothing shows that memory was the cause."
    text += f", under a limit of {format_size(death.limit)}" if death.limit else ""
    if death.growth and death.seconds:
        per, unit = (1, "s") if death.growth / death.seconds >= NOTABLE else (60, "min")
        rate = f"{format_size(int(per * death.growth / death.seconds))}/{unit}"
        seconds = f"{death.seconds:.1f} s" if death.seconds < 10 else _duration(death.seconds)
        text += f", and had grown by {format_size(death.growth)} in {seconds} ({rate})"
    return f"{text}."


def _verdict(death: Death) -> str:
    if "killed" in death.evidence:
        return "It most likely ran out of memory: the system has since killed a process for that."
    if "limit" in death.evidence:
        return "It most likely ran out of memory: there was next to none left."
    return "It was growing fast, so unless you restarted it, it may have run out of memory."


def _guard(death: Death) -> str:
    """A share of the limit is never reached where others have taken the rest."""
    used, level = (death.resident or 0) + death.workers, "90%"
    if "limit" in death.evidence and used < 0.9 * (death.limit or 0):
        level = f"{int(0.9 * used) // 2**20}MiB"
    return f"%config ArrayMem.memory_guard = '{level}'"


def _in_one_line(death: Death) -> str:
    size = "" if death.resident is None else f", with {format_size(death.resident + death.workers)}"
    is_likely = {"killed", "limit"}.intersection(death.evidence)
    cause = f"; {'most likely' if is_likely else 'perhaps'} out of memory" if death.evidence else ""
    return f"{_ending(death)}{size}{cause}"


def _row(kernel: Kernel, name: str, *, has_gpus: bool) -> KernelRow:
    devices = [f"{format_size(n)} on {gpu}" for gpu, n in (kernel.devices or {}).items()]
    gpu = _UNKNOWN if kernel.devices is None else ", ".join(devices) or "none"
    idle = _UNKNOWN if kernel.idle is None else _duration(kernel.idle) if kernel.idle else "busy"
    workers = format_size(kernel.workers) if kernel.workers and kernel.workers >= LARGE else ""
    roots = _UNKNOWN if kernel.roots is None else _roots(kernel.roots)
    return KernelRow(
        kernel.pid,
        name,
        printable(kernel.notebook or ""),
        _UNKNOWN if kernel.resident is None else format_size(kernel.resident),
        _UNKNOWN if kernel.workers is None else workers,
        gpu if has_gpus else "",
        "this one" if kernel.is_this else idle,
        f"{roots} (after cell {kernel.roots_cell})" if kernel.roots and roots else roots,
    )


def _gpu(gpu: Gpu) -> str:
    text = f"{gpu.name} has {format_size(gpu.used)} of {format_size(gpu.total)} in use"
    if gpu.other_users is None:
        return f"{text}. The driver does not tell by whom."
    return (
        f"{text}, {format_size(gpu.other_users)} of it by other users."
        if gpu.other_users
        else f"{text}."
    )


def _names(notebooks: Iterable[str | None]) -> dict[str | None, str]:
    """Returns each notebook's file name, with its folder where another has that name too."""
    paths = {path: PurePath(path) for path in notebooks if path}
    times = Counter(path.name for path in paths.values())
    return {
        key: short_path(path.name if times[path.name] == 1 else str(PurePath(*path.parts[-2:])), 40)
        for key, path in paths.items()
    }


def _roots(roots: Sequence[Held]) -> str:
    large = [root for root in roots if root.nbytes >= NOTABLE][:_MOST_ROOTS]
    return ", ".join(f"{short_path(name, 40)} {format_size(nbytes)}" for name, nbytes in large)


def _duration(seconds: float) -> str:
    size, unit = next((each for each in _UNITS if seconds >= 2 * each[0]), (1, "s"))
    return f"{seconds // size:.0f} {unit}"


def _time(when: float) -> str:
    moment = datetime.fromtimestamp(when).astimezone()
    is_today = moment.date() == datetime.now().astimezone().date()
    return moment.strftime("%H:%M %Z" if is_today else "%H:%M %Z on %Y-%m-%d")
