from playwright.sync_api import expect

NUMPY = "import weakref, numpy as np"
SLOW = """
import time, jupyter_arraymem as am
class Slow(am.Adapter):
    name, module = 'slow', 'time'
    def handles(self, cls): return False
    def usage(self): time.sleep(1.1); return {}
am.register_adapter(Slow())"""


def test_a_row_moves_to_the_outputs_is_freed_and_the_result_goes(page):
    page.start("import weakref, jax.numpy as jnp; x = jnp.ones(2**18); ref = weakref.ref(x)", "x")
    expect(page.row("x", "user")).to_be_visible()
    expect(page.row("Out[2]")).to_have_count(0)
    page.run("del x")
    expect(page.row("Out[2]", "output")).to_contain_text("1.0 MiB")
    page.button("Free").click()
    expect(page.sidebar.get_by_role("alertdialog")).to_contain_text("Out[2]")
    assert page.value("ref() is None") == "False"
    page.button("Confirm").click()
    expect(page.sidebar).to_contain_text("Freed 1.0 MiB")
    assert page.value("ref() is None") == "True"
    page.run("jnp.ones(3)")
    expect(page.row("Out[4]")).to_be_visible()
    expect(page.sidebar).not_to_contain_text("Freed")

    # A silent request tells the view nothing, so its Free is refused.
    page.value("get_ipython().displayhook.flush()")
    page.button("Out[4]: Free").click()
    expect(page.sidebar).to_contain_text("not in the history any more")
    page.run("y = jnp.ones(3)")
    expect(page.row("y")).to_be_visible()
    expect(page.sidebar).not_to_contain_text("not in the history")


def test_free_asks_again_if_anything_else_would_go(page):
    dialog = page.sidebar.get_by_role("alertdialog")

    def is_asked_again_after(cell):
        expect(page.button("Confirm")).to_be_visible()
        page.run(cell)
        expect(dialog).to_contain_text("Confirm checks it again")
        page.button("Confirm").click()
        expect(dialog).to_contain_text("has changed since you were asked")

    fail = "def fail(): a = np.ones(2**17); globals()['ref'] = weakref.ref(a); 1 / 0"
    page.start(f"{NUMPY}\n{fail}\nbig = np.ones(50 * 2**17)", "big, np.ones(2**17)")
    page.button("Free").click()
    expect(dialog).to_contain_text("gives back 1.0 MiB")
    is_asked_again_after("del big")
    expect(dialog).to_contain_text("gives back 51.0 MiB")
    is_asked_again_after("np.ones(4)")
    expect(dialog).to_contain_text("Out[2], Out[4]")
    is_asked_again_after("fail()")
    page.button("Cancel").click()
    page.button("traceback: Free").click()
    is_asked_again_after("fail()")
    assert page.value("list(Out), ref() is None") == "([2, 4], False)"

    page.run("unrelated = 1")
    page.button("Confirm").click()
    expect(page.sidebar).to_contain_text("Freed")
    assert page.value("list(Out), ref() is None") == "([2, 4], True)"


def test_enter_frees_one_row_at_most_and_the_other_holder_is_named(page):
    page.start(NUMPY, "np.ones(2**17)", "np.ones(9)", "[Out[3]]")
    keyboard = page.page.keyboard
    page.button("Out[3]: Free").click()
    expect(page.sidebar.get_by_role("alertdialog")).to_contain_text("also held by Out[4]")
    keyboard.press("Escape")
    expect(page.button("Out[3]: Free")).to_be_focused()

    page.button("Out[2]: Free").focus()
    keyboard.down("Enter")
    expect(page.button("Confirm")).to_be_focused()
    for _ in range(5):
        keyboard.down("Enter")
    keyboard.up("Enter")
    assert page.value("list(Out)") == "[2, 3, 4]"
    keyboard.press("Enter")
    expect(page.row("Out[2]")).to_have_count(0)
    for _ in range(4):
        keyboard.press("Enter")
        assert page.value("list(Out)") == "[3, 4]"


def test_on_a_slow_heap_refresh_and_free_end_live_with_the_result(page):
    page.start(NUMPY, "np.ones(2**17)", SLOW)
    page.run("late = np.ones(3)")
    page.expect_state("old")
    expect(page.sidebar).to_contain_text("refreshes less often")
    page.button("Refresh").click()
    page.button("Free").click()
    page.button("Confirm").click()
    expect(page.sidebar).to_contain_text("Freed 1.0 MiB")
    expect(page.row("Out[2]")).to_have_count(0)
    page.expect_state("live")
    expect(page.row("late")).to_be_visible()
    expect(page.sidebar).to_contain_text("Freed 1.0 MiB")
