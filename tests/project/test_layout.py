"""These are the rules of the package's layout that the import contracts cannot check."""

import ast
import re

from harness import ROOT

from jupyter_arraymem._views.notes import SENTENCES

PACKAGE = ROOT / "jupyter_arraymem"
TREES = {f.relative_to(PACKAGE): ast.parse(f.read_text("utf-8")) for f in PACKAGE.rglob("*.py")}
LIBRARY = re.compile(r"jax|numpy|torch|tensorflow|pandas|polars|arrow|cupy|flax", re.IGNORECASE)


def strings_in(node):
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and type(n.value) is str]


def test_each_module_and_class_starts_with_a_sentence():
    for file, tree in TREES.items():
        for node in [tree, *(each for each in tree.body if isinstance(each, ast.ClassDef))]:
            first = (ast.get_docstring(node) or "").partition("\n")[0]
            assert first.endswith("."), f"{file}: {getattr(node, 'name', 'the module')}"


def test_each_kind_of_note_has_a_sentence_and_each_sentence_is_used():
    calls = (n for tree in TREES.values() for n in ast.walk(tree) if isinstance(n, ast.Call))
    notes = (call for call in calls if ast.unparse(call.func) == "Note")
    assert {kind for call in notes for kind in strings_in(call.args[0])} == SENTENCES.keys()


def test_no_code_outside_the_libraries_names_one():
    """Comments may give one as an example, and the views' advice may."""
    for file, tree in TREES.items():
        if file.parts[0] not in ("_libraries", "_views"):
            comments = {n.value for n in ast.walk(tree) if isinstance(n, ast.Expr)}
            for node in ast.walk(tree):
                is_text = isinstance(node, ast.Constant) and node not in comments
                word = str(node.value) if is_text else getattr(node, "id", "")
                assert not LIBRARY.search(word.lower().replace("narrow", "")), f"{file}: {word}"
