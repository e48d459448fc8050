"""This module gives the report as text."""

from .._model.text import printable, short_path
from .account import listed
from .page import COLUMNS, DeviceBar, HolderShare, Page
from .words import STYLES

_BAR_WIDTH = 24


def report(page: Page, free: str | None) -> str:
    """Prints a page. `free` is the command that gives back what the page says can be had back."""
    width = max((len(printable(device.name)) for device in page.devices), default=0)
    scale = max((_bytes_in(device.parts) for device in page.devices), default=0)
    devices = [line for device in page.devices for line in _device(device, width, scale)]
    if page.process:
        devices.append(f"process {page.process.size}:   {listed(page.process.parts)}")
        devices += [f"        {line}" for line in page.process.below]
    last = f"{page.summary} Get it back: {free}" if free and page.releasable else page.summary
    workers = [line for advice in page.workers for line in advice.lines()]
    sections = [devices, _table(page), workers, [*page.notes, *page.tips, last]]
    return "\n\n".join("\n".join(section) for section in sections if section)


def _device(device: DeviceBar, width: int, scale: int) -> list[str]:
    total = f"{printable(device.name):<{width}} {device.size:>9} in arrays"
    line = f"{total}   {_bar(device.parts, scale):<{_BAR_WIDTH}}   {device.allocator}"
    legend = "   ".join(f"{STYLES[p.holder].fill} {p.label} {p.size}" for p in device.parts)
    below = [legend if len(device.parts) > 1 else "", device.peak, device.driver]
    return [line.rstrip(), *(f"{'':<{width}}   {text}" for text in below if text)]


def _bytes_in(parts: list[HolderShare]) -> int:
    return sum(part.nbytes for part in parts)


def _bar(parts: list[HolderShare], scale: int) -> str:
    """Draws a device's bar, whose full width stands for `scale` bytes.

    Each holder gets one cell at least, and the largest takes up the rounding.
    """
    if not parts:
        return ""
    length = max(round(_bytes_in(parts) / scale * _BAR_WIDTH), len(parts))
    cells = {part.holder: max(round(part.nbytes / scale * _BAR_WIDTH), 1) for part in parts}
    while (missing := length - sum(cells.values())) != 0:
        cells[max(cells, key=cells.__getitem__)] += 1 if missing > 0 else -1
    return "".join(STYLES[holder].fill * count for holder, count in cells.items())


def _table(page: Page) -> list[str]:
    if not page.groups:
        return []
    every = [row for group in page.groups for row in group.printed()[0]]
    names = [f"  {short_path(row.label, 40)}" for row in every]
    width = max(map(len, [*names, *(style.title for style in STYLES.values())]))
    sizes = [*(group.size for group in page.groups), *(row.holds for row in every)]
    wide = max(10, *map(len, sizes))

    def line(name: str, holds: str, frees: str = "", count: str = "", detail: str = "") -> str:
        return f"{name:<{width}} {holds:>{wide}} {frees:>10} {count:>9}   {detail}".rstrip()

    lines = [line("", *COLUMNS)]
    for group in page.groups:
        rows, rest = group.printed()
        lines.append(line(group.title, group.size))
        lines += [line(f"  {short_path(r.label, 40)}", *r.figures, r.detail) for r in rows]
        if rest:
            lines.append(f"  {rest} (--top N shows them)")
    return lines
