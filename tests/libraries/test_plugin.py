"""An installed plug-in gives its arrays named parts, roles, remedies and an allocator's figures."""

import ast
import os
from pathlib import Path

import pytest
from harness import Kernel

import jupyter_arraymem as am

PLUGIN = Path(__file__).with_name("plugin")
MiB = 2**20


@pytest.fixture(scope="module")
def kernel():
    path = os.pathsep.join(filter(None, [str(PLUGIN), os.environ.get("PYTHONPATH")]))
    with Kernel({"PYTHONPATH": path}) as kernel:
        kernel.run("""
            import tiles
            model = tiles.Stack(body=tiles.Tile(8 * 2**20), head=tiles.Tile(2 * 2**20))
            change = tiles.Tile(2**20); change.is_gradient = True
        """)
        yield kernel


def sizes(tree):
    return {part["name"]: part["nbytes"] for part in tree["children"]}


def test_it_uses_only_public_names():
    nodes = list(ast.walk(ast.parse((PLUGIN / "tiles_arraymem.py").read_text())))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    used = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "am"}
    assert imports == ["import jupyter_arraymem as am"]
    assert {"Container"} < used <= set(am.__all__)


def test_parts_have_the_names_that_its_users_know(kernel):
    assert sizes(kernel.json("tree model")) == {"['body']": 8 * MiB, "['head']": 2 * MiB}
    assert kernel.json("why model['head']")["buffers"][0]["paths"] == ["model['head']"]


def test_roles_come_from_its_containers_and_from_its_arrays(kernel):
    assert sizes(kernel.json("tree --by role")) == {"weights": 10 * MiB, "gradients": MiB}


def test_the_report_has_its_allocators_figures(kernel):
    assert "allocator: 11.0 MiB of 1.0 GiB" in kernel.run("%live_arrays --text")


@pytest.mark.parametrize(
    ("grow", "code", "loses"),
    [
        ("model.warm_up(2**22)", "model.cool_down()", "the warm start of model"),
        (
            "model['head'].scratch = tiles.Tile(2**22)",
            "model['head'].scratch = None",
            "the scratch of model['head']",
        ),
    ],
)
def test_its_remedy_is_offered_and_frees_what_it_says(kernel, grow, code, loses):
    kernel.run(grow)
    assert kernel.json("why model")["remedies"][0] == {
        "code": code,
        "frees": 4 * MiB,
        "loses": loses,
    }
    assert kernel.value("tiles.in_use") == 15 * MiB
    kernel.run(code)
    assert kernel.value("tiles.in_use") == 11 * MiB
