import re

from playwright.sync_api import expect

MIB = "def mib(n): return jnp.ones(n * 2**18)"
STATE = f"""
import collections, jax, weakref, jax.numpy as jnp, numpy as np
jax.config.update('jax_num_cpu_devices', 2)
{MIB}
def weights(): return {{'embed': mib(1), 'decoder': {{f'layer{{i}}': mib(1) for i in range(20)}}}}
State = collections.namedtuple('State', 'params opt_state')
state = State(weights(), {{'mu': weights(), 'nu': weights()}})"""
COUNT_ANALYSES = """
from jupyter_arraymem._scan.scanner import Scanner
asked = []
Scanner.analyze = lambda *given, ask=Scanner.analyze: (asked.append(1), ask(*given))[1]"""


def test_a_root_opens_to_parts_roles_and_a_picture(page):
    page.start(STATE)
    page.row("state").click()
    expect(page.row("state").locator("[data-part]")).to_contain_text(["42.0 MiB", "21.0 MiB"])
    expect(page.row("state")).to_contain_text("together: ['decoder'] 60.0 MiB")
    page.sidebar.locator(".am-icicle").get_by_title("state.params['decoder']: 20.0 MiB").click()
    expect(page.button("Parts of state.params['decoder']")).to_be_focused()
    expect(page.row("state")).to_contain_text("1\N{EN DASH}16 of 20; 4.0 MiB more")
    page.button("Next parts of").click()
    page.part("state.params['decoder']['layer19']").click()
    expect(page.row("state")).to_contain_text("Held by state.params['decoder']['layer19']")

    page.button("Parts of state.opt_state").press("ArrowRight")
    page.page.keyboard.press("ArrowDown")
    expect(page.button("Parts of state.opt_state['mu']")).to_be_focused()

    page.button("Remedies for state.opt_state['mu']").click()
    expect(page.row("state")).to_contain_text("del state.opt_state['mu']")

    page.button("Roles").click()
    expect(page.part("optimizer")).to_contain_text("42.0 MiB")
    page.part("weights").click()
    expect(page.part("state.params['decoder']")).to_contain_text("20.0 MiB")

    def width(bar):
        segments = page.sidebar.get_by_role("img", name=re.compile(f"^{bar}:")).locator("span")
        return segments.first.bounding_box()["width"]

    assert abs(width("cpu:0") - width("process")) < 2  # Both are the arrays.


def test_remedies_are_copied_or_inserted_and_never_run(page):
    make = "big = np.ones(2**20); ref = weakref.ref(big); head = big[:8]; del big"
    page.start(f"import weakref, numpy as np\n{make}")
    page.row("head").click()
    remedy = page.sidebar.locator(".am-code", has_text="head = head.copy()")
    page.button("Copy", remedy).click()
    assert page.page.evaluate("navigator.clipboard.readText()").strip() == "head = head.copy()"
    page.button("Insert", remedy).click()
    assert page.sources()[1:] == ["head = head.copy()"]
    assert page.value("ref() is None") == "False"
    page.command("notebook:run-cell")
    assert page.value("ref() is None") == "True"
    expect(page.row("head")).to_contain_text("64 B")

    page.run("many = [np.ones(1) for _ in range(3000)]")
    page.row("many").click()
    page.button("Find remedies").click()
    expect(page.row("many")).to_contain_text("many.clear()")


def test_search_finds_what_is_on_screen_and_a_refresh_is_one_analysis(page):
    far = "far = jax.device_put(jnp.ones(7), jax.devices()[1])"
    page.start(STATE, f"best = {{'ckpt': state.params}}; {far}", COUNT_ANALYSES)
    rows, search = page.sidebar.locator("[data-root]"), page.sidebar.get_by_role("searchbox")
    for text, root in [("ckpt", "best"), ("cpu:1", "far"), ('["mu"] embed', "state")]:
        search.fill(text)
        expect(rows).to_have_count(1)
        expect(page.row(root)).to_be_visible()
    expect(page.row("state")).to_contain_text("1.0 MiB of 63.0 MiB")
    page.sidebar.get_by_label("Holder").select_option("output")
    expect(page.sidebar).to_contain_text("No buffer matches")
    page.sidebar.get_by_label("Holder").select_option("")
    search.fill("")
    expect(rows).to_have_count(3)

    for root in ("far", "best", "state"):
        page.button(f"Buffers of {root}").click()
    page.part("state.params").click()
    page.part("state.params['embed']").click()
    expect(page.row("state")).to_contain_text("Held by state.params['embed']")
    page.run("asked.clear(); late = np.ones(3)")
    expect(page.row("late")).to_be_visible()
    assert page.value("len(asked)") == "1"


def test_lists_page_and_sort_and_groups_collapse(page):
    many = "import numpy as np; many = {f'k{i}': np.ones(i + 1) for i in range(60)}"
    names = "globals().update({f'v{i}': np.ones(1) for i in range(40)})"
    page.start(many, names, *["np.ones(2)"] * 10)
    expect(page.row("Out[3]").or_(page.row("Out[12]")).first).to_be_in_viewport()
    expect(page.sidebar.locator(".am-bars")).to_contain_text("other: mostly libraries")
    page.button("Bars and chart").click()
    expect(page.sidebar.locator("[data-live]")).to_have_count(0)
    page.button("Show 2 more").click()
    expect(page.sidebar.locator("[data-holder=output]")).to_have_count(10)
    page.button("Only cell outputs").click()
    expect(page.sidebar.locator("[data-holder=output]")).to_have_count(0)
    page.row("v9").scroll_into_view_if_needed()
    expect(page.button("Free")).to_be_in_viewport()

    page.button("Buffers of many").press("Space")
    page.button("List").click()
    buffers = page.row("many").locator("[data-buffer]")
    expect(buffers.first).to_contain_text("many['k59']")
    page.sidebar.get_by_label("Sort").select_option("name")
    expect(buffers).to_contain_text([f"many['k{i}']" for i in range(25)])
    following = page.button("Next buffers")
    following.press("Enter")
    expect(page.row("many")).to_contain_text("26\N{EN DASH}50 of 60")
    on_screen = following.bounding_box()["y"]
    page.run_elsewhere("n = np.ones(1)")
    expect(page.row("n")).to_be_attached()
    expect(following).to_be_focused()
    # The browser may scroll to make up for a new line above, such as the first peak.
    assert abs(following.bounding_box()["y"] - on_screen) <= 1


def test_a_frame_opens_to_its_columns_and_a_search_finds_one(page):
    page.start(
        "import numpy as np, pandas as pd, pyarrow as pa\n"
        "df = pd.DataFrame(np.ones((50_000, 40))).add_prefix('a column named ')\n"
        "df['note'] = pd.Series([f'{i:200}' for i in range(50_000)], dtype=object)\n"
        "table = pa.table({'tax': np.ones(999)})"
    )
    page.row("df").click()
    expect(page.row("df").locator("[data-part]").first).to_contain_text("['note']")
    page.part("df['note']").click()
    expect(page.row("df")).to_contain_text("del df['note']")
    for text, root in [("tax", "table"), ("named 37", "df")]:
        page.sidebar.get_by_role("searchbox").fill(text)
        expect(page.row(root)).to_be_visible()
        expect(page.sidebar.locator("[data-root]")).to_have_count(1)


def test_savings_come_on_a_click_are_inserted_and_are_dated_by_a_later_cell(page):
    page.start(
        "import numpy as np\na = np.random.rand(2**20); d = {'<b>': a.copy(), 'n': a[:2] + 1}"
    )
    panel = page.sidebar.get_by_role("region", name="Savings")
    expect(panel).to_have_count(0)
    page.button("Savings").click()
    expect(panel).to_contain_text("lose d['<b>'], whose values a has too")
    expect(panel).not_to_contain_text("values may have changed")
    page.button("Insert", panel).click()
    assert (page.sources()[1:], page.value("len(d)")) == (["del d['<b>']"], "2")
    page.command("notebook:run-cell")
    expect(panel).to_contain_text("values may have changed")
    page.button("Savings").click()
    expect(panel).to_contain_text("No saving of 1 MiB or more was found.")
    page.restart_from_elsewhere()
    expect(panel).to_have_count(0)
    page.expect_state("live")
