"""What several entries hold only through their autograd graphs is a part of its own."""

import pytest

from jupyter_arraymem._jupyter.extension import _EXTENSION

MiB = 2**20
SHARED, WEIGHTS = ".<shared graph>", ".<weights in its graphs>"
TANH, PRODUCT = ".<TanhBackward0 float32[1024, 256]>", ".<MmBackward0 float32[1024, 256]>"
MODEL = """
import torch; w = torch.ones(256, 256, requires_grad=True)
def hidden(): return (torch.ones(1024, 256) @ w).tanh().tanh()
def model(): h = hidden(); return {'mean': h.mean(0), 'loss': h.exp().sum()}
"""


def sizes(part):
    children = {child["name"]: child["nbytes"] for child in part["children"]}
    assert sum(children.values()) == part["nbytes"]
    return children


def below(part, *names):
    for name in names:
        [part] = (child for child in part["children"] if child["name"] == name)
    return part


def leaves(branch):
    return [b for child in branch.get("children", ()) for b in leaves(child)] or [branch]


def test_an_entry_keeps_its_data_and_what_only_its_graph_holds(shell):
    shell.cells(MODEL, "out = model()")
    top = shell.json("tree out")
    assert sizes(top) == {SHARED: 3 * MiB, "['loss']": MiB + 4, "['mean']": 1024, WEIGHTS: MiB / 4}
    kinds = {p["name"]: (p["count"], p["nbytes"]) for p in below(top, SHARED)["children"]}
    assert kinds == {TANH: (2, 2 * MiB), PRODUCT: (1, MiB)}
    for line, way in (("tree", ["out"]), ("tree out --by role", ["activations"])):
        assert below(shell.json(line), *way, SHARED) == below(top, SHARED)
    [line] = (line for line in shell.run("%live_arrays tree out").split("\n") if "Tanh" in line)
    assert line.split()[0] == ".<TanhBackward0>"
    assert line.endswith("2 × float32[1024, 256]")
    assert f"{SHARED} 3.0 MiB · ['loss'] 1.0 MiB" in shell.run("%live_arrays --text")


def test_an_entry_that_a_graph_has_saved_keeps_its_data(shell):
    shell.cells(MODEL, "h = hidden(); out = [h.sum(), h]; del h")
    assert sizes(shell.json("tree out")) == {
        SHARED: 2 * MiB,
        "[1]": MiB,
        "[0]": 4,
        WEIGHTS: MiB / 4,
    }


def test_it_is_in_the_innermost_container_of_all_that_share_it(shell):
    shell.cells(
        MODEL,
        "import types; runs = [types.SimpleNamespace(**model()), model(), hidden().sum()]",
        "runs.append(runs[1]['mean'] + 1)",
    )
    top = shell.json("tree runs")
    assert sizes(below(top, "[0]")) == {SHARED: 3 * MiB, ".loss": MiB + 4, ".mean": 1024}
    assert sizes(below(top, "[1]")) == {"['loss']": MiB + 4, "['mean']": 1024}
    assert sizes(below(top, "[2]")) == {".grad_fn": 3 * MiB, ".<own>": 4}
    assert sizes(top)[SHARED] == 3 * MiB
    assert shell.json(f"tree runs[0]{SHARED}")["children"] == below(top, "[0]", SHARED)["children"]


@pytest.mark.parametrize("entry", ["hidden().sum()", "(hidden() + 1)[0]", "hidden().view(-1)"])
def test_separate_graphs_stay_with_their_entries(shell, entry):
    shell.cells(MODEL, f"log = [{entry} for _ in range(3)]; log.append(log[0])")
    assert SHARED not in str(shell.json("tree log"))


def test_a_thousand_entries_share_one_graph(shell):
    shell.cells(MODEL, "h = hidden(); log = [h[n].sum() for n in range(1000)]; del h")
    parts = sizes(shell.json("tree log"))
    assert parts == {SHARED: 3 * MiB, WEIGHTS: MiB / 4} | {f"[{n}]": 4 for n in range(1000)}


def test_a_buffer_that_two_operations_have_saved_names_both(shell):
    shell.cells(MODEL, "h = hidden() @ w; out = [h.sum(), h.mean()]; del h")
    both = ".<MmBackward0, TanhBackward0 float32[1024, 256]>"
    assert sizes(below(shell.json("tree out"), SHARED)) == {both: MiB, TANH: MiB, PRODUCT: MiB}


def test_each_part_in_the_widget_is_a_target(shell):
    shell.cells(MODEL, "out = model()")
    reply = shell.ipython.meta[_EXTENSION].widgets._requests.reply

    def detail(why):
        query = {"details": [{"root": "out", "by": "part", "parts": [], "why": why}]}
        return reply({"action": "page", "query": query})["result"]["details"][0]

    shown = {branch["path"]: branch for branch in leaves(detail([])["tree"]["top"])}
    assert shown[f"out{SHARED}{TANH}"]["about"] == "2 × float32[1024, 256]"
    assert not [reason for _, reason in detail(list(shown))["reasons"] if type(reason) is str]
    for path in (f"out{SHARED}{TANH}", f"out{WEIGHTS}", "out['loss'].<own>"):
        assert (
            sum(b["nbytes"] for b in shell.json(f"why {path}")["buffers"]) == shown[path]["nbytes"]
        )


def test_the_remedy_for_a_shared_graph_frees_it(shell):
    shell.cells(MODEL, "out = model()")
    assert "not the path of one object" in shell.refuses(f"keep out{SHARED} as kept")
    before, remedy = shell.json()["totals"]["user"], shell.json(f"why out{SHARED}")["remedies"][0]
    shell.run(remedy["code"])
    assert before - shell.json()["totals"]["user"] == remedy["frees"] == 4 * MiB
    assert f"'out' has no part {SHARED}" in shell.refuses(f"why out{SHARED}")


def test_the_field_through_which_records_share_a_graph_is_a_remedy(shell):
    shell.cells(
        MODEL, "h = hidden(); log = [{'x': torch.ones(9), 'loss': h.sum()} for _ in 'abc']; del h"
    )
    assert any("del log[i]['loss']" in r["code"] for r in shell.json("why log")["remedies"])
