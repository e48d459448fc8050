"""Runs the quickstart in JupyterLab and photographs it.

python scripts/screenshots.py         the README's picture
python scripts/screenshots.py FOLDER  also both themes, wide and narrow, to look over
"""

import sys
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness import lab  # noqa: E402


def quickstart_up_to_its_report() -> list[str]:
    notebook = nbformat.read(ROOT / "notebooks" / "quickstart.ipynb", 4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    return code[: code.index("%live_arrays") + 1]


def set_sidebar_width(page: lab.Page, width: int) -> None:
    box = page.sidebar.bounding_box()
    assert box is not None
    mouse, y = page.page.mouse, box["y"] + 300
    mouse.move(box["x"] - 1, y)
    mouse.down()
    mouse.move(box["x"] + box["width"] - width - 1, y)
    mouse.up()


def photograph(page: lab.Page, path: Path) -> None:
    page.widget.scroll_into_view_if_needed()
    page.page.mouse.move(0, 0)
    page.page.wait_for_timeout(1000)
    page.page.screenshot(path=path)


def main(folder: Path | None) -> None:
    with lab.running("lab") as server, lab.browser() as browser:
        page = lab.Page(browser, server, viewport={"width": 1280, "height": 800})
        page.open([], name="quickstart.ipynb")
        page.command("application:toggle-left-area")
        page.open_sidebar()
        for cell in quickstart_up_to_its_report():
            page.run(cell)
        set_sidebar_width(page, 340)
        page.row("Out[4]").get_by_role("button", name="Buffers of").click()
        page.sidebar.locator("[data-buffer]").wait_for()
        photograph(page, ROOT / "docs" / "screenshot.png")
        if folder is None:
            return
        page.sidebar.locator("[data-buffer]").first.locator("code").click()
        page.row("params", within=page.widget).click()
        page.sidebar.get_by_role("button", name="Free").first.click()
        for theme in ("Light", "Dark"):
            page.command("apputils:change-theme", {"theme": f"JupyterLab {theme}"})
            page.page.wait_for_timeout(3000)
            for width in (250, 600):
                set_sidebar_width(page, width)
                photograph(page, folder / f"{theme.lower()}-{width}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
