import pytest
from harness import lab
from playwright.sync_api import expect

IS_LISTENING = "get_ipython().meta['arraymem_notebook'].sidebars.is_listening"
only_in_lab = pytest.mark.parametrize("app", ["lab"])


def test_it_survives_a_restart_a_crash_and_a_reload(page):
    page.start("import numpy as np; first = np.ones(3)")
    expect(page.row("first")).to_be_visible()
    page.command("apputils:activate-command-palette")
    page.page.locator(".lm-CommandPalette-input").fill("live arrays")
    expect(page.page.locator(".lm-CommandPalette-item", has_text="Live arrays")).to_have_count(1)
    page.page.keyboard.press("Escape")
    page.notebook("panel.sessionContext.restartKernel().then(() => 0)")
    expect(page.sidebar).to_contain_text("No arrays are alive")
    expect(page.button("Refresh")).to_be_enabled()
    page.run("import os; os._exit(1)", wait=False)
    page.page.get_by_role("button", name="Ok", exact=True).click()
    page.wait_for_kernel()
    page.run("import numpy as np; second = np.ones(3)")
    expect(page.row("second")).to_be_visible()
    page.command("docmanager:save")
    page.page.reload()
    expect(page.row("second")).to_be_visible()


def test_it_loads_itself_unnoticed_shows_keys_as_text_and_stays_unloaded(page):
    key = "<img src=x onerror=window.pwned=1>"
    page.server.add_kernel("new", lab.kernel_after(""))
    page.open([f"import numpy as np; d = {{{key!r}: np.ones(3)}}", "7", "1 / 0"], "new")
    page.run_all()
    state = "len(In), list(Out), _, repr(__import__('sys').last_value), sorted(globals())"
    before = page.value(state)
    assert page.value("'jupyter_arraymem' in __import__('sys').modules") == "False"
    page.open_sidebar()
    page.row("d").click()
    expect(page.sidebar).to_contain_text(f"Held by d[{key!r}]")
    expect(page.part(f"d[{key!r}]")).to_be_visible()
    expect(page.sidebar.locator("img")).to_have_count(0)
    assert page.value(state) == before

    page.run("%unload_ext jupyter_arraymem")
    expect(page.sidebar).to_contain_text("was unloaded")
    page.run("late = np.ones(3)")
    assert page.value("get_ipython().find_magic('live_arrays')") == "None"
    expect(page.button("Free")).to_be_disabled()
    page.run("%load_ext jupyter_arraymem")
    expect(page.row("late")).to_be_visible()


@only_in_lab
def test_it_names_and_follows_the_active_document_and_rests_when_closed(page):
    first = page.start("import numpy as np; one = np.ones(3)")
    expect(page.sidebar).to_contain_text(first)
    page.sidebar.get_by_role("searchbox").fill("one")
    second = page.write(["import numpy as np; two = np.ones(3)"])
    page.command("docmanager:open", {"path": second})
    expect(page.sidebar).to_contain_text("No arrays are alive")
    expect(page.sidebar).to_contain_text(second)
    page.run_all()
    expect(page.row("two")).to_be_visible()
    expect(page.row("one")).to_have_count(0)
    page.page.locator("#jp-main-dock-panel").get_by_role("tab").first.click()
    expect(page.row("one")).to_be_visible()
    page.command("console:create", {"kernelPreference": {"name": "python3"}})
    expect(page.sidebar).to_contain_text("No arrays are alive")
    assert page.value(IS_LISTENING) == "True"
    page.page.get_by_role("tab", name="Live arrays").click()
    assert page.value(IS_LISTENING) == "False"


def test_kernels_that_cannot_report_get_a_sentence(page):
    for name, change in {
        "bare": "sys.modules['jupyter_arraymem'] = None",
        "other": "from ipykernel.ipkernel import IPythonKernel as K; K.language_info['name'] = 'R'",
    }.items():
        page.server.add_kernel(name, lab.kernel_after(change))
    name = page.open([], "bare")
    page.open_sidebar()
    expect(page.sidebar).to_contain_text(name)
    expect(page.sidebar).to_contain_text("clone of its repository:%pip install /path/to/")
    page.notebook("panel.sessionContext.changeKernel({name: 'other'}).then(() => 0)")
    expect(page.sidebar).to_contain_text("not Python")
    page.notebook("panel.sessionContext.shutdown()")
    expect(page.sidebar).to_contain_text("has no kernel")
