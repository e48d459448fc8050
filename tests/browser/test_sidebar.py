import re
import sys

import pytest
from playwright.sync_api import expect

in_both_apps = pytest.mark.parametrize("page", ["lab", "notebook"], indirect=True)

MAKE = "import weakref, jax.numpy as jnp; x = jnp.ones(2**18); ref = weakref.ref(x)"
FREE, CONFIRM = re.compile("^Free"), re.compile("^Confirm")


def start(page, *cells):
    page.open(list(cells))
    page.run_all()
    page.open_sidebar()


@in_both_apps
def test_a_row_moves_to_the_outputs_and_is_freed(page):
    start(page, MAKE, "x")
    expect(page.row("x", "user")).to_be_visible()
    expect(page.row("Out[2]")).to_have_count(0)
    page.run("del x")
    expect(page.row("Out[2]", "output")).to_contain_text("1.0 MiB")
    page.sidebar.get_by_role("button", name=FREE).click()
    expect(page.sidebar.get_by_role("alertdialog")).to_contain_text("Out[2]")
    assert page.value("ref() is None") == "False"
    page.sidebar.get_by_role("button", name=CONFIRM).click()
    expect(page.sidebar).to_contain_text("Freed 1.0 MiB")
    assert page.value("ref() is None") == "True"


@in_both_apps
def test_it_survives_a_restart_a_crash_and_a_reload(page):
    start(page, "import numpy as np; first = np.ones(3)")
    expect(page.row("first")).to_be_visible()
    page.page.evaluate(
        "jupyterapp.shell.currentWidget.sessionContext.restartKernel().then(() => 0)"
    )
    expect(page.sidebar).to_contain_text("No arrays are alive")
    page.run("import os; os._exit(1)", wait=False)
    page.page.get_by_role("button", name="Ok", exact=True).click()
    page.wait_for_kernel()
    page.run("import numpy as np; second = np.ones(3)")
    expect(page.row("second")).to_be_visible()
    page.command("docmanager:save")
    page.page.reload()
    page.wait_for_kernel()
    page.open_sidebar()
    expect(page.row("second")).to_be_visible()


def test_it_loads_itself_unnoticed_and_shows_keys_as_text(page):
    key = "<img src=x onerror=window.pwned=1>"
    page.open([f"import numpy as np; d = {{{key!r}: np.ones(3)}}", "7", "1 / 0"])
    page.run_all()
    state = "len(In), list(Out), _, repr(__import__('sys').last_value), sorted(globals())"
    before = page.value(state)
    assert page.value("'jupyter_arraymem' in __import__('sys').modules") == "False"
    page.page.get_by_role("tab", name="Live arrays").click()
    page.row("d").click()
    page.sidebar.get_by_role("button", name="Why").click()
    expect(page.sidebar).to_contain_text(f"Held by d[{key!r}]")
    expect(page.sidebar.locator("img")).to_have_count(0)
    assert page.value(state) == before


def test_it_follows_the_active_notebook_or_console(page):
    start(page, "import numpy as np; one = np.ones(3)")
    expect(page.row("one")).to_be_visible()
    page.command("docmanager:open", {"path": page.write(["import numpy as np; two = np.ones(3)"])})
    expect(page.sidebar).to_contain_text("No arrays are alive")
    page.run_all()
    expect(page.row("two")).to_be_visible()
    expect(page.row("one")).to_have_count(0)
    page.page.locator("#jp-main-dock-panel").get_by_role("tab").first.click()
    expect(page.row("one")).to_be_visible()
    page.command("console:create", {"kernelPreference": {"name": "python3"}})
    expect(page.sidebar).to_contain_text("No arrays are alive")


def test_paging_search_the_keyboard_and_a_single_output(page):
    many = "import numpy as np, weakref; many = {f'k{i}': np.ones(i + 1) for i in range(60)}"
    shown = "a = np.ones(2); ref = weakref.ref(a); a"
    start(page, many, shown, "del a; np.ones(3)", *["pass"] * 40)
    page.row("Out[2]").get_by_role("button", name="Out[2]", exact=True).click()
    expect(page.page.locator(".jp-Cell", has_text=shown)).to_be_in_viewport()

    page.row("Out[2]").get_by_role("button", name="Free").focus()
    page.page.keyboard.press("Enter")
    expect(page.sidebar.get_by_role("button", name=CONFIRM)).to_be_focused()
    page.page.keyboard.press("Enter")
    expect(page.row("Out[2]")).to_have_count(0)
    assert page.value("ref() is None, 3 in Out") == "(True, True)"

    page.row("many").get_by_role("button", name="Buffers of").press("Space")
    expect(page.row("many").locator("[data-buffer]")).to_have_count(25)
    following = page.sidebar.get_by_role("button", name="Next buffers")
    following.press("Enter")
    expect(page.row("many")).to_contain_text("26\N{EN DASH}50 of 60")
    page.sidebar.evaluate("node => node.scrollTop = 200")
    on_screen = following.bounding_box()["y"]
    page.run_elsewhere("late = np.ones(1)")
    expect(page.row("late")).to_be_attached()
    expect(following).to_be_focused()
    # The browser may scroll to make up for a new line above, such as the first peak.
    assert abs(following.bounding_box()["y"] - on_screen) <= 1

    page.sidebar.get_by_role("searchbox").fill("k59")
    expect(page.sidebar.locator("[data-buffer]")).to_have_count(1)
    page.sidebar.get_by_label("Holder").select_option("output")
    expect(page.sidebar).to_contain_text("No buffer matches")


def test_free_asks_again_if_more_would_go_than_was_confirmed(page):
    start(page, "import numpy as np", "np.ones(3)")
    expect(page.row("Out[2]")).to_be_visible()
    page.sidebar.get_by_role("button", name=FREE).click()
    expect(page.sidebar.get_by_role("button", name=CONFIRM)).to_be_visible()
    page.run("np.ones(4)")
    page.sidebar.get_by_role("button", name=CONFIRM).click()
    expect(page.sidebar.get_by_role("alertdialog")).to_contain_text("Out[2], Out[3]")
    assert page.value("list(Out)") == "[2, 3]"


def test_a_long_cell_a_slow_heap_and_closing(page):
    adapter = """
import time, numpy as np, jupyter_arraymem as am
class Slow(am.Adapter):
    name, module, seconds = 'slow', 'time', 0
    def handles(self, cls): return False
    def usage(self): time.sleep(self.seconds); return {'fpga:0': am.Usage(2**20, 2**30)}
am.register_adapter(Slow()); x = np.ones(3)"""
    start(page, adapter)
    expect(page.row("x")).to_be_visible()
    page.run("time.sleep(120)", wait=False)
    expect(page.sidebar).to_contain_text("A cell is running")
    expect(page.sidebar).to_contain_text("fpga:0: 1.0 MiB of 1.0 GiB in use now")
    expect(page.row("x")).to_be_visible()
    page.command("notebook:interrupt-kernel")
    expect(page.sidebar).not_to_contain_text("A cell is running")
    page.run("Slow.seconds = 1.1")
    expect(page.sidebar).to_contain_text("refreshes less often")
    hooks = "[*filter(None, [get_ipython().meta['arraymem_notebook'].monitor.listener])]"
    assert page.value(hooks) != "[]"
    page.page.get_by_role("tab", name="Live arrays").click()
    assert page.value(hooks) == "[]"


def test_kernels_that_cannot_report_get_a_sentence(page):
    launch = "from ipykernel.kernelapp import launch_new_instance as run; run()"
    for name, change in {
        "bare": "import sys; sys.modules['jupyter_arraymem'] = None",
        "other": "from ipykernel.ipkernel import IPythonKernel as K; K.language_info['name'] = 'R'",
    }.items():
        page.server.add_kernel(
            name, [sys.executable, "-c", f"{change}; {launch}", "-f", "{connection_file}"]
        )
    page.open([], "bare")
    page.open_sidebar()
    expect(page.sidebar).to_contain_text("Install the package")
    context = "jupyterapp.shell.currentWidget.sessionContext"
    page.page.evaluate(f"{context}.changeKernel({{name: 'other'}}).then(() => 0)")
    expect(page.sidebar).to_contain_text("not Python")
    page.page.evaluate(f"{context}.shutdown()")
    expect(page.sidebar).to_contain_text("no kernel")
