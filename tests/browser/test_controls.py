"""The view's controls, by keyboard and by double click. The tests of an app share a notebook."""

import pytest
from playwright.sync_api import expect

START = "%load_ext jupyter_arraymem"
RESET = """notebook => {
    notebook.model.sharedModel.deleteCellRange(1, notebook.widgets.length);
    notebook.activeCellIndex = 0;
}"""
RUNS_THE_CELL = ["Shift+Enter", "Control+Enter", "Alt+Enter"]
OTHER_SHORTCUTS = ["Control+Shift+Enter", "Meta+Enter", "Shift+Space", "Control+Space"]


@pytest.fixture(scope="module")
def shared_page(page_of, app):
    page = page_of(app)
    page.start(START)
    yield page
    page.clear()


@pytest.fixture
def page(shared_page):
    shared_page.notebook(f"({RESET})(panel.content)")
    shared_page.run_elsewhere("%reset -f\nimport numpy as np; ran = []")
    return shared_page


def test_a_key_of_the_notebooks_runs_its_cell_and_never_confirms(page):
    def has_its_error():
        return page.value("hasattr(__import__('sys'), 'last_value')") == "True"

    def ask(view):
        page.expect_state("live", view)
        page.button("traceback: Free", view).click()
        expect(page.button("Confirm", view)).to_be_focused()

    page.run("(lambda a: 1 / 0)(np.ones(2**17))")
    page.run("ran.append(1)")
    cell = page.notebook("panel.content.activeCellIndex")
    for runs, key in enumerate(RUNS_THE_CELL, 2):
        page.notebook(f"panel.content.activeCellIndex = {cell}")
        ask(page.sidebar)
        page.page.keyboard.press(key)
        expect(page.sidebar).to_contain_text("Confirm checks it again")
        assert (has_its_error(), page.value("len(ran)")) == (True, str(runs))

    page.run("ran.append(1)\n%live_arrays")
    for view in (page.sidebar, page.widget):
        ask(view)
        for key in OTHER_SHORTCUTS:
            page.button("Confirm", view).press(key)
            assert has_its_error(), key
    page.value("ran.clear()")
    ask(page.widget)
    page.page.keyboard.press("Shift+Enter")
    expect(page.button("Confirm", page.widget)).to_have_count(0)
    assert (has_its_error(), page.value("ran")) == (True, "[1]")

    ask(page.sidebar)
    page.page.keyboard.press("Space")
    expect(page.sidebar).to_contain_text("Freed 1.0 MiB")
    assert not has_its_error()


@pytest.mark.parametrize("where", ["sidebar", "widget"])
def test_insert_adds_one_cell_which_shift_enter_runs(page, where):
    view, code = getattr(page, where), "head = head.copy()"
    for clicks in (1, 2):
        page.run("head = np.ones(2**20)[:8]" + ("\n%live_arrays" if where == "widget" else ""))
        view = view if where == "sidebar" else page.widget.last
        expect(page.row("head", within=view)).to_contain_text("8.0 MiB")
        disclosure = page.button("Buffers of head", view)
        if disclosure.get_attribute("aria-expanded") == "false":
            disclosure.click()
        remedy = view.locator(".am-code", has_text=code)
        page.button("Insert", remedy).click(click_count=clicks, delay=50)
        assert page.value("head.base is None") == "False"
        page.page.keyboard.press("Shift+Enter")
        assert page.sources().count(code) == clicks
        expect(page.row("head")).not_to_contain_text("8.0 MiB")
        assert page.value("head.base is None") == "True"


def test_the_charts_bars_are_one_tab_stop_and_the_arrows_move_between_them(page):
    for number in range(3):
        page.run(f"step = {number}")
    last = int(page.value("len(In) - 1"))
    keyboard = page.page.keyboard

    def bar(cell):
        return page.sidebar.locator(f"[data-cell='{cell}']")

    expect(bar(last)).to_be_visible()
    page.button("process").focus()
    for key, cell in [("Tab", last), ("ArrowLeft", last - 1), ("End", last), ("ArrowRight", last)]:
        keyboard.press(key)
        expect(bar(cell)).to_be_focused()
    keyboard.press("Home")
    expect(page.sidebar.locator("[data-cell]").first).to_be_focused()
    keyboard.press("Tab")
    expect(page.sidebar.locator("[data-cell]:focus")).to_have_count(0)

    bar(last).press("ArrowLeft")
    caption = bar(last - 1).evaluate("bar => getComputedStyle(bar, '::after').content")
    assert f"Cell {last - 1}: process" in caption
    keyboard.press("Enter")
    assert page.sources()[page.notebook("panel.content.activeCellIndex")] == "step = 1"


def test_small_rows_share_a_button_and_the_search_finds_them(page):
    page.run("big = np.ones(2**20); one, two, three = np.ones(1), np.ones(2), np.ones(3)")
    more = page.sidebar.get_by_role("button", name="small ones")
    expect(more).to_contain_text("three, two")
    expect(page.row("one")).to_have_count(0)
    search = page.sidebar.get_by_role("searchbox")
    search.fill("one")
    expect(page.row("one")).to_be_visible()
    search.fill("")
    more.press("Enter")
    expect(page.sidebar.locator("[data-root]")).to_contain_text(["big", "three", "two", "one"])
