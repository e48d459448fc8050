import re
from runpy import run_path

import pytest
from harness import ROOT

manual = run_path(ROOT / "scripts" / "manual.py")
with_outputs, wording = manual["with_outputs"], manual["wording"]


@pytest.mark.parametrize("page", manual["PAGES"], ids=lambda page: page.name)
def test_the_outputs_are_worded_as_today(page):
    text = page.read_text("utf-8")
    assert wording(text) == wording(with_outputs(text)), "Run scripts/manual.py"


def test_another_word_is_out_of_date_and_another_size_is_not():
    text = (ROOT / "README.md").read_text("utf-8")
    assert "Freed 32.0 MiB" in text
    assert wording(text.replace("Freed 32.0 MiB", "Freed 1.5 GiB")) == wording(text)
    assert wording(text.replace("Freed 32.0 MiB", "Released 32.0 MiB")) != wording(text)


def test_each_link_leads_to_a_file_and_a_heading():
    for page in (*manual["PAGES"], ROOT / "CHANGELOG.md"):
        prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
        links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose)
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
