"""Nothing of a kernel that has ended passes for the next one's."""

import pytest
from harness import lab
from playwright.sync_api import expect

pytestmark = pytest.mark.parametrize("app", ["lab"])

ARRAY = "import numpy as np; first = np.ones(2**17)"


def test_a_sidebar_that_was_closed_while_the_kernel_died_has_none_of_its_rows(page):
    page.start(ARRAY)
    expect(page.row("first")).to_be_visible()
    page.page.get_by_role("tab", name="Live arrays").click()
    page.run("import os; os._exit(1)", wait=False)
    page.page.get_by_role("button", name="Ok", exact=True).click()
    page.wait_for_kernel()
    page.run("print('has', 'begun'); __import__('time').sleep(600)", wait=False)
    expect(page.page.get_by_text("has begun")).to_be_visible()
    page.open_sidebar()
    page.expect_state("busy")
    expect(page.sidebar).to_contain_text("The rows come when the kernel is idle")
    expect(page.row("first")).to_have_count(0)
    page.command("notebook:interrupt-kernel")
    expect(page.sidebar).to_contain_text("No arrays are alive")


def test_a_restart_from_elsewhere_ends_every_view_before_the_next_kernel_speaks(page, tmp_path):
    # The next kernel does not start until the test lets it.
    gate = tmp_path / "gate"
    page.server.add_kernel(
        "gated", lab.kernel_after(f"while os.path.exists({str(gate)!r}): time.sleep(0.05)")
    )
    page.open([f"%load_ext jupyter_arraymem\n{ARRAY}", "np.ones(2**17)", "%live_arrays"], "gated")
    page.run_all()
    page.open_sidebar()
    views = page.sidebar, page.widget
    for view in views:
        expect(page.button("Free 1.0 MiB", view)).to_be_enabled()
    page.row("first", within=page.widget).click()
    expect(page.button("Insert", page.widget)).to_be_visible()
    gate.touch()
    try:
        page.restart_from_elsewhere()
        for view in views:
            page.expect_state("no kernel", view)
            expect(page.button("Free", view)).to_be_disabled()
    finally:
        gate.unlink()
    expect(page.sidebar).to_contain_text("No arrays are alive")
    page.expect_state("no kernel", page.widget)
    expect(page.button("Insert", page.widget)).to_have_count(0)
