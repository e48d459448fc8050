"""Trains a small transformer in JupyterLab and photographs the widget and the sidebar.

python scripts/screenshots.py         the README's picture
python scripts/screenshots.py FOLDER  also both themes, wide and narrow, to look over
"""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from harness import lab  # noqa: E402

CELLS = [
    """%load_ext jupyter_arraymem
import flax.linen as nn, jax, jax.numpy as jnp, optax
from flax.training.train_state import TrainState""",
    """class Stack(nn.Module):
    layers: int

    @nn.compact
    def __call__(self, x, memory=None):
        for i in range(self.layers):
            x += nn.SelfAttention(4, name=f"attention_{i}")(nn.LayerNorm()(x))
            if memory is not None:
                x += nn.MultiHeadAttention(4, name=f"cross_{i}")(x, memory)
            x += nn.Dense(256)(nn.gelu(nn.Dense(1024)(nn.LayerNorm()(x))))
        return x


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, source, target):
        embed = nn.Embed(8000, 256, name="embed")
        memory = Stack(2, name="encoder")(embed(source))
        return embed.attend(Stack(8, name="decoder")(embed(target), memory))""",
    """tokens = jax.random.randint(jax.random.key(0), (8, 64), 0, 8000)
model = Transformer()
state = TrainState.create(
    apply_fn=model.apply,
    params=model.init(jax.random.key(1), tokens, tokens)["params"],
    tx=optax.adam(1e-3),
)""",
    """@jax.jit
def step(state):
    def loss(params):
        logits = model.apply({"params": params}, tokens, tokens)
        return optax.softmax_cross_entropy_with_integer_labels(logits, tokens).mean()

    return state.apply_gradients(grads=jax.grad(loss)(state.params))


for _ in range(2):
    state = step(state)""",
    'model.apply({"params": state.params}, tokens, tokens)',
    "jax.nn.softmax(Out[5])",
    "%live_arrays",
]
TRAINING = """checkpoints = []
for _ in range(14):
    state = jax.block_until_ready(step(state))
    checkpoints.append(state.params)"""


def set_sidebar_width(page: lab.Page, width: int) -> None:
    box = page.sidebar.bounding_box()
    assert box is not None
    mouse, y = page.page.mouse, box["y"] + 300
    mouse.move(box["x"] - 1, y)
    mouse.down()
    mouse.move(box["x"] + box["width"] - width - 1, y)
    mouse.up()


def photograph(page: lab.Page, path: Path) -> None:
    page.widget.evaluate("node => node.scrollIntoView()")
    page.page.mouse.move(0, 0)
    page.page.wait_for_timeout(1000)
    page.page.screenshot(path=path)


def main(folder: Path | None) -> None:
    with lab.running("lab") as server, lab.browser() as browser:
        page = lab.Page(browser, server, viewport={"width": 1360, "height": 900})
        page.open([], name="transformer.ipynb")
        page.command("application:toggle-left-area")
        page.open_sidebar()
        for cell in CELLS:
            page.run(cell)
        set_sidebar_width(page, 360)
        page.row("state", within=page.widget).locator(".am-root").click()
        page.part("state.params", page.widget).click()
        page.row("state").locator(".am-root").click()
        page.part("state.params").wait_for()
        photograph(page, ROOT / "docs" / "screenshot.png")
        if folder is None:
            return
        page.part("state.params").click()
        page.part("state.params['decoder']").click()
        for theme in ("Light", "Dark"):
            page.command("apputils:change-theme", {"theme": f"JupyterLab {theme}"})
            page.page.wait_for_timeout(3000)
            page.row("Out[5]").get_by_role("button", name="Free").click()
            for width in (250, 700):
                set_sidebar_width(page, width)
                photograph(page, folder / f"{theme.lower()}-{width}.png")
        page.sidebar.get_by_role("button", name="Cancel").click()
        set_sidebar_width(page, 360)
        page.run(TRAINING, wait=False)
        page.page.wait_for_timeout(5000)
        photograph(page, folder / "running.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
