"""This is the report as static HTML, which a saved notebook shows with no kernel and no script."""

from html import escape

from .._model.records import Holder
from .._model.text import printable, short_path
from .account import listed
from .page import COLUMNS, DeviceBar, HolderGroup, Page
from .words import STYLES

# Styles are inline, since a notebook that is not trusted loses its style elements.
_CELL = "padding:2px 0 2px 18px;text-align:right;white-space:nowrap;border:0"
_LEFT = "padding:2px 0 2px 18px;text-align:left;border:0"
_CODE = "font-family:monospace"


def report(page: Page, free: str | None, token: str | None = None, as_of: str = "") -> str:
    """Draws a page. With a `token`, the next output is the live widget that may stand in for it."""
    parts = [f"<div><em>{_text(as_of)}</em></div>"] if as_of else []
    scale = max((device.scale for device in page.devices), default=0)
    parts += [_device(device, scale) for device in page.devices]
    if page.process:
        account = f"{page.process.size}: {listed(page.process.parts)}"
        parts.append(f"<div><strong>process</strong> {_text(account)}</div>")
        parts += [f"<div>{_text(line)}</div>" for line in page.process.below]
    if page.groups:
        heads = "".join(f'<th style="{_CELL}">{word}</th>' for word in COLUMNS)
        parts.append(
            '<table style="border-collapse:collapse;margin:8px 0;table-layout:auto">'
            f"<thead><tr><th></th>{heads}<th></th></tr></thead>"
            f"<tbody>{''.join(map(_group, page.groups))}</tbody></table>"
        )
    for advice in page.workers:
        parts.append(f"<div>{_text(advice.text)}</div>")
        parts += [f"<pre>{_text(advice.code)}</pre>"] if advice.code else []
    parts += [f"<div><em>{_text(note)}</em></div>" for note in (*page.notes, *page.tips)]
    command = f" Get it back: <code>{_text(free)}</code>" if free and page.releasable else ""
    parts.append(f"<div><strong>{_text(page.summary)}</strong>{command}</div>")
    # The two "ignore" classes keep MathJax from typesetting what stands between dollar signs.
    classes = f"arraymem-static tex2jax_ignore mathjax_ignore {token or ''}".strip()
    return f'<div class="{classes}">{"".join(parts)}{_hide_a_dead_widget(token)}</div>'


def _hide_a_dead_widget(token: str | None) -> str:
    """Returns a style that hides a widget with no kernel, which would say "Loading widget"."""
    if token is None:
        return ""
    output = ".jp-OutputArea-child"
    return (
        f"<style>{output}:has(.{token})+{output}:not(:has(.arraymem-live)){{display:none}}</style>"
    )


def _text(text: str) -> str:
    # JupyterLab looks for `$…$` across a whole output; an element's edge ends the match.
    return escape(text).replace("$", "<span>$</span>")


def _device(device: DeviceBar, scale: int) -> str:
    bar = "".join(
        '<span style="display:inline-block;height:12px;vertical-align:top;'
        f"width:{max(100 * part.nbytes / scale - 0.01, 0):.2f}%;"
        f'background-color:{STYLES[part.holder].colour}"></span>'
        for part in device.parts
    )
    legend = " · ".join(f"{_swatch(p.holder)} {p.label} {p.size}" for p in device.parts)
    figures = " · ".join(filter(None, [f"{device.size} in arrays", device.allocator]))
    below = "".join(f"<div>{_text(line)}</div>" for line in (device.peak, device.driver) if line)
    return (
        f'<div style="margin:4px 0 8px"><strong>{_text(printable(device.name))}</strong> {figures}'
        '<div style="max-width:520px;height:12px;margin:4px 0;white-space:nowrap;'
        f'background-color:rgba(128,128,128,0.2)">{bar}</div>{legend}{below}</div>'
    )


def _swatch(holder: Holder) -> str:
    return f'<span style="color:{STYLES[holder].colour}">■</span>'


def _group(group: HolderGroup) -> str:
    title = f'<th style="{_LEFT};padding-left:0">{_swatch(group.holder)} {group.title}</th>'
    rows = [f'{title}<th style="{_CELL}">{group.size}</th><td colspan="3"></td>']
    shown, rest = group.printed()
    for line in shown:
        rows.append(
            f'<td style="{_LEFT};{_CODE}">{_text(short_path(line.label, 40))}</td>'
            + "".join(f'<td style="{_CELL}">{figure}</td>' for figure in line.figures)
            + f'<td style="{_LEFT}">{_text(line.detail)}</td>'
        )
    if rest:
        rows.append(f'<td colspan="5" style="{_LEFT}">{_text(rest)}</td>')
    return "".join(f'<tr style="background-color:transparent">{row}</tr>' for row in rows)
