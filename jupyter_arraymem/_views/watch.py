"""This is what `%%live_arrays watch` draws while its cell runs, and says at the end."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import islice

from .._model.path import is_local
from .._model.peaks import Garbage, GrowthKind, Watched
from .._model.sizes import SIZEABLE
from .._model.text import format_size, name_list, printable, short_path
from . import peaks
from .words import counted

_Points = Mapping[str, Sequence[int]]

_LEVELS = "▁▂▃▄▅▆▇█"
_TEXT_WIDTH, _HEIGHT = 40, 56
_MOST_NAMED = 8
_REMEDIES: Mapping[GrowthKind, str] = {
    "graphs": "It keeps autograd graphs. Store x.item() or x.detach() in place of each tensor x.",
    "scalars": "It gains one small array after another. Store float(x) in place of each.",
    "views": "Each view in it keeps a whole array. Store x.copy(), or x.clone() in PyTorch.",
    "one array": "It is replaced by ever larger arrays. Keep a running sum, or only the last rows.",
    "arrays": "Store less of each, as float(x.mean()), or only the last few: deque(maxlen=10).",
    "library": "A library's function collects it. Give that less at once, or see its options.",
}
_TO_THE_HOST = " To keep them all, move each to the host: jax.device_get(x), or x.cpu()."


def remedy(kind: GrowthKind, *, is_on_a_device: bool) -> str:
    return _REMEDIES[kind] + (_TO_THE_HOST if is_on_a_device and kind == "arrays" else "")


def too_few_looks(looks: int, *, has_named_some: bool, were_dear: bool) -> str:
    what = "what else grows" if has_named_some else "what grows"
    cause = (
        "Sampling was slow, as with many arrays or a busy machine. Watch a longer run."
        if were_dear
        else "The cell was too short, or spent its time in a few native calls."
    )
    return f"The variables were sampled {counted(looks, 'time')}, so {what} is not known. {cause}"


def seen_too_briefly(nbytes: int, name: str) -> str:
    fact = f"{short_path(name)} reached {format_size(nbytes)}, but was seen too briefly"
    return f"{fact} to tell whether it keeps growing. Watch a longer run."


def piled_up(items: Mapping[str, int]) -> str:
    some = (f"{short_path(name)} ({items[name]:,} items)" for name in islice(items, 3))
    return (
        f"Python objects piled up in {', '.join(some)}. "
        "Keep only the last few, or write them to a file."
    )


def unexplained(device: str, nbytes: int, taker: tuple[str, int] | None) -> str:
    """Words a rise that no root explains. `taker` is a variable that has gained much by the end."""
    fact = f"Memory kept rising in {peaks.place(device)}, by {format_size(nbytes)}"
    fact += " beyond what was seen to grow."
    if taker is not None:
        return f"{fact} By the end, {short_path(taker[0])} had gained {format_size(taker[1])}."
    return f"{fact} That may be Python objects, compiled code, a cache, or an array being filled."


def garbage(found: Garbage) -> str:
    return (
        f"Garbage piled up: at least {format_size(found.nbytes)} of arrays, such as "
        f"{short_path(found.path)}. Only reference cycles held them. Break the cycle, or call "
        "gc.collect() after each step."
    )


def skipped(long: Iterable[str]) -> str:
    return f"Too long to look into for arrays: {name_list(long, 3)}."


def verdict(watched: Watched) -> str:
    lines = [peaks.of_this_cell(peak) for peak in watched.peaks]
    lines += _growing(watched) if watched.growing else ()
    if watched.complete and not watched.growing:
        lines.append(f"No variable's arrays kept growing (sampled {watched.looks} times).")
    lines += watched.notes
    for name in [each.name for each in watched.growing if not is_local(each.name)][:1]:
        lines.append(f"For ways to get it back now: %live_arrays why {printable(name)}")
    return "\n".join(lines)


def chart_as_text(curves: _Points, seconds: float) -> str:
    lines = []
    for device, points in curves.items():
        each = -(-len(points) // _TEXT_WIDTH)
        fewer = [max(points[start : start + each]) for start in range(0, len(points), each)]
        line = "".join(_LEVELS[round(share * (len(_LEVELS) - 1))] for share in _shares(fewer))
        lines.append(f"{peaks.title(device)} {line} {_range(points, seconds)}")
    return "\n".join(lines)


def chart_as_html(curves: _Points, seconds: float) -> str:
    """Plain boxes with inline styles, which a notebook shows although it is not trusted."""
    parts = []
    for device, points in curves.items():
        bars = "".join(
            f'<span style="display:inline-block;vertical-align:bottom;background-color:#3b82c4;'
            f'width:{100 / len(points):.3f}%;height:{2 + round(share * (_HEIGHT - 2))}px"></span>'
            for share in _shares(points)
        )
        parts.append(
            f"<div><strong>{escape(peaks.title(device))}</strong> {_range(points, seconds)}</div>"
            f'<div style="max-width:520px;line-height:{_HEIGHT}px;font-size:0;white-space:nowrap;'
            f'margin:4px 0 8px;background-color:rgba(128,128,128,0.12)">{bars}</div>'
        )
    return f'<div class="arraymem-watch">{"".join(parts)}</div>'


def _growing(watched: Watched) -> Iterator[str]:
    shown = watched.growing[:_MOST_NAMED]
    width = max(len(short_path(each.name)) for each in shown)
    yield "Kept growing, when last sampled:"
    for position, each in enumerate(shown, 1):
        size, rate = format_size(each.nbytes), format_size(each.rate)
        yield f"  {short_path(each.name):<{width}} {size:>10}   +{rate} a second"
        if position == len(shown) or shown[position].remedy != each.remedy:
            yield f"    {each.remedy}"
    if more := len(watched.growing) - len(shown):
        yield f"  … and {more:,} more (--json lists them all)"


def _range(points: Sequence[int], seconds: float) -> str:
    low, high, last = map(format_size, (min(points), max(points), points[-1]))
    return f"{last} after {seconds:.1f} s" + (f", between {low} and {high}" if low != high else "")


def _shares(points: Sequence[int]) -> Iterator[float]:
    low = min(points)
    span = max(max(points) - low, SIZEABLE)
    return ((point - low) / span for point in points)
