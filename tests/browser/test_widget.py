import re

import nbconvert
import pytest
from harness import lab
from playwright.sync_api import expect

KEY = "$a$ <img src=x> $b$"
CELLS = [
    "%load_ext jupyter_arraymem\nimport weakref, numpy as np",
    f"x = np.ones(2**17); ref = weakref.ref(x); {{{KEY!r}: x}}",
    "del x",
    "%live_arrays",
]


def reports(page):
    return page.page.get_by_text("is held by history alone").filter(visible=True)


@pytest.mark.parametrize("page", ["lab", "notebook"], indirect=True)
def test_a_report_shows_once_and_stays_when_reopened(page):
    name = page.open(CELLS)
    page.run_all()
    expect(page.row("Out[2]", "output", page.widget)).to_be_visible()
    expect(reports(page)).to_have_count(1)
    page.command("docmanager:save")
    page.server.end_kernels()
    page.visit(name)
    expect(reports(page)).to_have_count(1)
    expect(page.page.locator(".arraymem-static")).to_contain_text(f"Out[2][{KEY!r}]")
    expect(page.page.locator(".jp-OutputArea img")).to_have_count(0)
    page.page.wait_for_timeout(2000)  # Long enough for a widget's complaint to appear.
    expect(page.page.get_by_text(re.compile("widget", re.I)).filter(visible=True)).to_have_count(0)

    page.page.route("**/*", lambda route: route.abort())
    page.page.goto("about:blank")
    page.page.set_content(nbconvert.HTMLExporter().from_filename(page.server.directory / name)[0])
    expect(reports(page)).to_have_count(1)


def test_it_frees_without_the_labextension_and_old_widgets_close(chromium):
    with lab.running("lab", disabled="jupyter-arraymem") as server:
        page = lab.Page(chromium, server, viewport={"width": 1280, "height": 2400})
        page.open(CELLS)
        assert not page.page.evaluate("jupyterapp.commands.hasCommand('jupyter-arraymem:open')")
        page.run_all()
        for _ in range(4):
            page.run("%live_arrays")
        expect(page.widget).to_have_count(3)
        expect(reports(page)).to_have_count(5)
        assert page.value("len(get_ipython().kernel.comm_manager.comms) <= 7") == "True"
        page.widget.last.get_by_role("button", name=re.compile("^Free")).click()
        page.widget.last.get_by_role("button", name=re.compile("^Confirm")).click()
        expect(page.widget.last).to_contain_text("Freed 1.0 MiB")
        assert page.value("ref() is None") == "True"
        page.close()
