from playwright.sync_api import expect

STEP = """import jax, jax.numpy as jnp
@jax.jit
def attend(q):
    scores = jnp.einsum('btd,bsd->bts', q, q)  # <img src=x>
    return jnp.sort(scores)[..., 1]
q = jnp.ones((2, 2048, 4)); attend(q);"""


def test_a_compiled_functions_peak_is_drawn(page):
    page.start(STEP)
    page.run("%live_arrays")
    for view in (page.sidebar, page.page.locator(".arraymem-live")):
        panel = view.get_by_role("region", name="Peak of attend")
        expect(panel.get_by_role("img")).to_be_visible()
        expect(panel.locator("li").first).to_contain_text("float32[2, 2048, 2048]")
        expect(panel.locator("li").first).to_contain_text("line ")
        expect(panel.locator("img")).to_have_count(0)
    panel.get_by_role("button", name="Peak of attend").click()
    expect(panel.locator("li")).to_have_count(0)
    page.run("attend.clear_cache()")
    expect(page.sidebar).not_to_contain_text("Peak of attend")
