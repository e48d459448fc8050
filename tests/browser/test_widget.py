import re

import nbconvert
from harness import lab
from playwright.sync_api import expect

KEY = "$a$ <img src=x> $b$"
CELLS = [
    "%load_ext jupyter_arraymem\nimport weakref, numpy as np",
    f"x = np.ones(2**17); ref = weakref.ref(x); {{{KEY!r}: x}}",
    "del x",
    "%live_arrays",
]
AS_OF = re.compile(r"As of cell 4, .*\d:\d\d")


def reports(page):
    return page.page.get_by_text("is held by old outputs and errors alone").filter(visible=True)


def test_a_report_shows_once_and_is_dated_when_reopened_or_exported(page):
    name = page.open(CELLS)
    page.run_all()
    expect(page.row("Out[2]", "output", page.widget)).to_be_visible()
    expect(reports(page)).to_have_count(1)
    page.command("docmanager:save")
    page.server.end_kernels()
    page.visit(name)
    expect(reports(page)).to_have_count(1)
    static = page.page.locator(".arraymem-static")
    expect(static).to_contain_text(f"Out[2][{KEY!r}]")
    expect(static).to_contain_text(AS_OF)
    expect(page.page.locator(".jp-OutputArea img")).to_have_count(0)
    page.page.wait_for_timeout(2000)  # Long enough for a widget's complaint to appear.
    expect(page.page.get_by_text(re.compile("widget", re.I)).filter(visible=True)).to_have_count(0)

    page.page.route("**/*", lambda route: route.abort())
    page.page.goto("about:blank")
    page.page.set_content(nbconvert.HTMLExporter().from_filename(page.server.directory / name)[0])
    expect(reports(page)).to_have_count(1)
    expect(static).to_contain_text(AS_OF)


def test_every_view_follows_a_free_also_when_reopened(page):
    page.page.set_viewport_size({"width": 1280, "height": 1800})
    name = page.start(*CELLS, "%live_arrays")
    freed = page.page.locator("[data-root='Out[2]']")
    expect(freed).to_have_count(3)
    page.button("Free", page.widget.last).click()
    page.button("Confirm", page.widget.last).click()
    expect(page.widget.last).to_contain_text("Freed 1.0 MiB")
    expect(freed).to_have_count(0)
    page.command("docmanager:save")
    page.visit(name)
    for widget in (page.widget.nth(0), page.widget.nth(1)):
        expect(widget).to_contain_text("No arrays are alive")
    expect(reports(page)).to_have_count(0)
    page.run("late = np.ones(3)")
    expect(page.row("late", within=page.widget.last)).to_be_visible()


def test_without_its_kernel_or_its_server_a_view_is_old_and_free_is_off(chromium, app):
    def expect_off(view, state):
        page.expect_state(state, view)
        expect(view).to_contain_text(AS_OF)
        expect(view).not_to_contain_text("is held by history")
        for free in ("Free", "Out[2]: Free"):
            expect(page.button(free, view)).to_be_disabled()

    with lab.running(app) as server:
        page = lab.Page(chromium, server)
        page.start(*CELLS)
        page.button("Free", page.widget).click()
        expect(page.button("Confirm", page.widget)).to_be_visible()
        page.notebook("panel.sessionContext.shutdown()")
        for view in (page.widget, page.sidebar):
            expect_off(view, "no kernel")
        expect(page.button("Confirm", page.widget)).to_have_count(0)
        page.close()

        page = lab.Page(chromium, server)
        page.start(*CELLS)
        page.expect_state("live", page.widget)
        server.stop()
        for view in (page.widget, page.sidebar):
            page.page.wait_for_function("document.querySelector('[data-state=live]') === null")
            expect_off(view, re.compile("connection lost|no kernel"))
        page.page.close()


def test_its_controls_keep_plain_keys_and_leave_shortcuts(page):
    name = page.open([*CELLS, "after = 1"])
    page.run_all()
    sort, keyboard = page.widget.get_by_label("Sort"), page.page.keyboard
    sort.focus()
    for key, chosen in [("m", "frees"), ("ArrowDown", "newest"), ("b", "name")]:
        page.page.wait_for_timeout(1100 * (key == "b"))  # Or a dropdown would look for "mb".
        keyboard.press(key)
        expect(sort).to_have_value(chosen)
        expect(sort).to_be_focused()
    assert page.notebook("panel.content.widgets.map(c => c.model.type)") == ["code"] * 5

    for count, control in [(6, sort), (7, page.widget.get_by_role("searchbox"))]:
        control.focus()
        assert page.notebook("panel.context.model.dirty")
        keyboard.press("Control+s")
        page.page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
        assert "arraymem-static" in (page.server.directory / name).read_text()
        keyboard.press("Shift+Enter")
        expect(page.page.locator(".jp-InputPrompt").nth(3)).to_have_text(f"[{count}]:")


def test_a_limit_shows_and_can_be_cleared_and_a_remedy_goes_below(page):
    arrays = "a, b, c, d = (np.ones(n * 2**20) for n in (4, 3, 2, 1)); tiny = np.ones(3)"
    page.open([CELLS[0], arrays, "%live_arrays --top 3 --min-size 5MB", "last = 1"])
    page.run_all()
    widget = page.widget
    expect(widget.locator("[data-root]")).to_have_count(3)
    page.button("Largest 3 only", widget).click()
    page.row("d", within=widget).click()
    page.button("Insert", widget).click()
    assert page.sources()[3:] == ["%live_arrays free d", "last = 1"]
    widget.get_by_role("searchbox").fill("tiny")
    expect(widget).to_contain_text("No buffer matches within the limit above")
    page.button("Buffers of 4.8 MiB or more", widget).click()
    expect(page.row("tiny", within=widget)).to_be_visible()


def test_it_frees_without_the_labextension_and_old_widgets_close(chromium):
    with lab.running("lab", disabled="jupyter-arraymem") as server:
        page = lab.Page(chromium, server, viewport={"width": 1280, "height": 2400})
        page.open(CELLS)
        assert not page.page.evaluate("jupyterapp.commands.hasCommand('jupyter-arraymem:open')")
        page.run_all()
        for _ in range(4):
            page.run("%live_arrays")
        expect(page.widget).to_have_count(3)
        expect(page.page.locator(".arraymem-static").filter(visible=True)).to_have_count(2)
        assert page.value("len(get_ipython().kernel.comm_manager.comms) <= 7") == "True"
        page.button("Free", page.widget.last).click()
        page.button("Confirm", page.widget.last).click()
        expect(page.widget.last).to_contain_text("Freed 1.0 MiB")
        assert page.value("ref() is None") == "True"
        page.close()
