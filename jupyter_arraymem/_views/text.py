"""The report as text."""

from collections.abc import Mapping

from .._model.errors import printable
from .._model.records import Holder
from .account import listed
from .page import DeviceBar, Page, Part
from .words import TITLES, short_path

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


def report(page: Page, free: str | None) -> str:
    """`free` is the command that would give back what the page says can be given back."""
    width = max((len(printable(device.name)) for device in page.devices), default=0)
    devices = [line for device in page.devices for line in _device(device, width)]
    if page.process:
        devices.append(f"process {page.process.size}:   {listed(page.process.parts)}")
        devices += [f"        {page.process.peak}"] * bool(page.process.peak)
    last = f"{page.summary} Get it back: {free}" if free and page.releasable else page.summary
    sections = [devices, _table(page), [*page.notes, *page.tips, last]]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _device(device: DeviceBar, width: int) -> list[str]:
    total = f"{printable(device.name):<{width}} {device.size:>9} in arrays"
    line = f"{total}   {_bar(device.parts)}   {device.allocator}"
    legend = "   ".join(f"{_FILL[part.holder]} {part.label} {part.size}" for part in device.parts)
    below = [legend * (len(device.parts) > 1), device.peak, device.driver]
    return [line.rstrip(), *(f"{'':<{width}}   {text}" for text in below if text)]


def _bar(parts: list[Part]) -> str:
    """Each holder gets one cell at least, and the largest takes up the rounding."""
    total = sum(part.nbytes for part in parts)
    cells = {part.holder: max(round(part.nbytes / total * _BAR_WIDTH), 1) for part in parts}
    if cells:
        cells[max(cells, key=cells.__getitem__)] += _BAR_WIDTH - sum(cells.values())
    return "".join(_FILL[holder] * count for holder, count in cells.items())


def _table(page: Page) -> list[str]:
    if not page.groups:
        return []
    names = [f"  {short_path(row.label, 40)}" for group in page.groups for row in group.rows]
    width = max(map(len, [*names, *TITLES.values()]))
    sizes = [size for g in page.groups for size in (g.size, *(row.holds for row in g.rows))]
    wide = max(10, *map(len, sizes))

    def line(name: str, holds: str, frees: str = "", count: str = "", detail: str = "") -> str:
        return f"{name:<{width}} {holds:>{wide}} {frees:>10} {count:>9}   {detail}".rstrip()

    lines = [line("", "holds", "frees", "buffers")]
    for group in page.groups:
        lines.append(line(group.title, group.size))
        lines += [
            line(
                f"  {short_path(r.label, 40)}",
                r.holds,
                r.frees,
                f"{r.count:,}" if r.count else "",
                r.detail,
            )
            for r in group.rows
        ]
        if group.more:
            lines.append(f"  … and {group.more:,} more (--top N shows them)")
    return lines
