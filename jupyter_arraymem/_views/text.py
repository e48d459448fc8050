"""The report as text."""

from collections.abc import Mapping

from .._model.errors import printable
from .._model.records import HOLDERS, Device, Holder
from .._model.sizes import format_size
from .overview import SHORT_NAMES, TITLES, Overview, allocator_line

_BAR_WIDTH = 24
_FILL: Mapping[Holder, str] = {
    "user": "█",
    "library": "▓",
    "native": "▞",
    "traceback": "░",
    "output": "▒",
    "garbage": "·",
    "unknown": "?",
}


def report(overview: Overview) -> str:
    width = max((len(printable(device.name)) for device in overview.devices), default=0)
    devices = [line for device in overview.devices for line in _device(device, width)]
    last = overview.next_step
    if overview.command:
        last += f" Get it back: {overview.command}"
    sections = [devices, _table(overview), [*overview.notes, last]]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _device(device: Device, width: int) -> list[str]:
    held = [(holder, size) for holder in HOLDERS if (size := device.totals.get(holder))]
    total = f"{format_size(device.nbytes):>9} in arrays"
    line = f"{printable(device.name):<{width}} {total}   {_bar(held)}   {allocator_line(device)}"
    legend = "   ".join(f"{_FILL[h]} {SHORT_NAMES[h]} {format_size(n)}" for h, n in held)
    return [line.rstrip(), *([f"{'':<{width}}   {legend}"] if len(held) > 1 else [])]


def _bar(held: list[tuple[Holder, int]]) -> str:
    """Each holder gets one cell at least, and the largest takes up the rounding."""
    total = sum(size for _, size in held)
    cells = {holder: max(round(size / total * _BAR_WIDTH), 1) for holder, size in held}
    if cells:
        cells[max(cells, key=cells.__getitem__)] += _BAR_WIDTH - sum(cells.values())
    return "".join(_FILL[holder] * count for holder, count in cells.items())


def _table(overview: Overview) -> list[str]:
    if not overview.groups:
        return []
    names = [f"  {line.name}" for group in overview.groups for line in group.lines]
    width = max(map(len, [*names, *TITLES.values()]))

    def row(name: str, holds: str, frees: str = "", count: str = "", detail: str = "") -> str:
        return f"{name:<{width}} {holds:>10} {frees:>10} {count:>9}   {detail}".rstrip()

    lines = [row("", "holds", "frees", "buffers")]
    for group in overview.groups:
        lines.append(row(TITLES[group.holder], format_size(group.nbytes)))
        lines += [
            row(f"  {r.name}", r.holds, r.frees, f"{r.count:,}", r.detail) for r in group.lines
        ]
        if group.more:
            lines.append(f"  … and {group.more:,} more (--top N shows them)")
    return lines
