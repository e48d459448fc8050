"""The sidebar tells of a kernel that died, and of the other kernels and the workers."""

import pytest
from playwright.sync_api import expect

FIRST = "%load_ext jupyter_arraymem\nimport numpy as np, os, time; corpus = np.ones(2**21)"
DIES = """frames = []
for n in range(60): frames.append(np.ones(10**6)); time.sleep(0.02); n == 59 and os._exit(1)"""


def test_a_death_with_the_sidebar_closed_shows_until_it_is_dismissed(page):
    name = page.open([FIRST, DIES, "'last'"])
    page.command("notebook:run-cell-and-select-next")
    page.command("notebook:run-cell-and-select-next", wait=False)
    page.page.get_by_role("button", name="Ok", exact=True).click()
    page.wait_for_kernel()
    page.command("docmanager:save")
    death = page.sidebar.get_by_role("region", name="A kernel that died")
    for _ in ("before", "after a reload"):
        page.open_sidebar()
        expect(death).to_contain_text("The last kernel ended in cell 2 (last seen at line 2")
        expect(death).to_contain_text("memory_guard")
        expect(death.locator(".am-curve")).to_be_visible()
        page.notebook("panel.content.activeCellIndex = 0")
        page.button("Go to the cell", death).click()
        assert page.notebook("panel.content.activeCellIndex") == 1
        page.visit(name)
    page.open_sidebar()
    page.restart_from_elsewhere()
    expect(death).to_contain_text("An earlier kernel ended in cell 2")
    page.expect_state("live")
    page.button("Dismiss", death).click()
    expect(death).to_have_count(0)
    page.value("1")
    page.visit(name)
    page.open_sidebar()
    page.expect_state("live")
    expect(death).to_have_count(0)


@pytest.mark.parametrize("app", ["lab"])
def test_the_kernels_and_the_workers(page):
    name = f"<img src=x onerror=alert(1)> {page.write([])}"
    hog = "import time; a = b'x' * 2**26; print(flush=True); time.sleep(600)"
    start = (
        f"import subprocess, sys; p = subprocess.Popen([sys.executable, '-c', {hog!r}], stdout=-1)"
    )
    page.open([FIRST, f"{start}; p.stdout.readline();"], name=name)
    page.run_all()
    page.open_sidebar()
    expect(page.sidebar.locator("[data-key=workers] pre")).to_have_text("p.terminate()")
    page.button("Your kernels").click()
    ours = page.sidebar.locator(f"[data-key='kernel {page.value('os.getpid()')}']")
    expect(ours).to_contain_text("this one · workers")
    expect(ours.locator("[title]")).to_have_attribute("title", str(page.server.directory / name))
    expect(page.sidebar.locator("img")).to_have_count(0)
    page.run("p.terminate(); p.wait();")
    expect(ours).not_to_contain_text("workers")
    expect(page.sidebar.locator("[data-key=workers]")).to_have_count(0)
