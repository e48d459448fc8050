"""Seeded fuzzing: any input gives a value or our own error, and nothing else."""

import json
from contextlib import suppress

import pytest
from harness import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_arraymem import Snapshot
from jupyter_arraymem._commands import arguments, pages
from jupyter_arraymem._model.errors import InputError
from jupyter_arraymem._model.path import literal, parse_path
from jupyter_arraymem._model.text import parse_size
from jupyter_arraymem._views import html, layout, text

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

FIXTURE = (ROOT / "tests" / "fixtures" / "schema-1.json").read_text()
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
KEYS = st.recursive(
    st.text(max_size=8) | st.integers() | st.binary(max_size=4), st.tuples, max_leaves=2
)


@pytest.mark.parametrize(
    ("typed", "nbytes"),
    [
        *(("1MB", 10**6), ("1 mb", 10**6), ("1.5GiB", 3 * 2**29), ("2G", 2 * 10**9)),
        *(("1e6", 10**6), ("1_000", 1000), ("1,000 bytes", 1000), (".5KiB", 512), ("0", 0)),
    ],
)
def test_sizes_as_people_type_them(typed, nbytes):
    assert parse_size(typed) == nbytes


@pytest.mark.parametrize("typed", ["", "1,5GB", "-1", "inf", "nan", "1e999", "MB", "1 2", "1iB"])
def test_what_is_no_size(typed):
    with pytest.raises(InputError, match="not a size"):
        parse_size(typed)


@settings(max_examples=500)
@given(st.text("0123456789.,_eE+- kKmMgGiIbB٣", max_size=12))
def test_any_size(typed):
    with suppress(InputError):
        assert parse_size(typed) >= 0


@settings(max_examples=500)
@given(st.text("ab1_.[]()<>'\"\\, -:{}\0\ud800", max_size=14))
def test_any_target(typed):
    with suppress(InputError):
        assert parse_path(typed)
    with suppress(InputError):
        assert arguments.parse(f"free {typed}", None)[0].name == "free"


@given(st.lists(KEYS, max_size=3))
def test_a_path_that_we_spell_reads_back(keys):
    path = "x" + "".join(f"[{literal(key)}]" for key in keys)
    [word] = arguments.parse(f"why {path}", None)[0].targets
    assert [step.key for step in parse_path(word)[1:]] == keys


@settings(max_examples=300)
@given(st.data(), JSON)
def test_any_snapshot(tmp_path_factory, data, value):
    parent = document = json.loads(FIXTURE)
    while True:
        key = data.draw(
            st.sampled_from(list(parent if type(parent) is dict else range(len(parent))))
        )
        if type(parent[key]) not in (dict, list) or not parent[key] or data.draw(st.booleans()):
            break
        parent = parent[key]
    parent[key] = value
    file = tmp_path_factory.getbasetemp() / "fuzzed.json"
    file.write_text(json.dumps(document))
    with suppress(InputError):
        shown = pages.stored_page(Snapshot.load(file), layout.Query())
        assert text.report(shown, None).replace("\n", "").isprintable()
        assert html.report(shown, None)
