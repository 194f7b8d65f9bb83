"""The manual is whole: its links lead somewhere, and it covers what the code can print or be given."""

import re
from functools import cache

import pytest

from support.harness import ROOT

FOLDERS = ("bench", "cmake", "examples", "include", "packaging", "src", "tests", "tools")
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "bench" / "README.md", *MANUAL,
         *sorted((ROOT / "examples").rglob("*.md"))]


@cache
def tokens(page):
    markdown_it = pytest.importorskip("markdown_it", reason="needs python3-markdown-it")
    return markdown_it.MarkdownIt().enable("table").parse(page.read_text())


def anchors(page, levels=range(1, 7)):
    """As GitHub makes them from the headings."""
    titles = [after.content for token, after in zip(tokens(page), tokens(page)[1:])
              if token.type == "heading_open" and len(token.markup) in levels]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link or image that stays inside the project."""
    for token in tokens(page):
        for child in token.children or ():
            target = child.attrGet("href") or child.attrGet("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_to_a_file_and_a_heading():
    broken = [f"{page}: {path}#{anchor}" for page in PAGES for path, anchor in links(page)
              if not path.exists() or anchor and anchor not in anchors(path)]
    assert broken == []


def test_the_contents_list_every_page():
    contents = ROOT / "docs" / "README.md"
    assert {contents, *(path for path, _ in links(contents))} == set(MANUAL)


def test_pages_that_the_code_names_exist():
    named = {page.decode() for folder in FOLDERS for path in (ROOT / folder).rglob("*")
             if path.is_file() and path.suffix != ".pyc"
             for page in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", path.read_bytes())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def names_in(macro):
    """The names in one of the lists of finding_kinds.h."""
    header = (ROOT / "src/host/model/finding_kinds.h").read_text()
    body = re.search(rf"#define {macro}\(X\)(.*?)\n\n", header, re.DOTALL)[1]
    names = set(re.findall(r'X\(\w+, "([^"]+)"', body))
    assert len(names) == body.count("X(") > 0
    return names


def test_every_kind_and_cause_has_an_entry_and_no_entry_is_stale():
    page = ROOT / "docs" / "causes.md"
    kinds, causes = names_in("HD_FINDING_KINDS"), names_in("HD_CAUSES")
    entries = anchors(page, [3])
    assert causes - entries == set()
    assert kinds - anchors(page) == set()
    assert entries - causes - kinds == set()


def test_the_manual_stays_short():
    """Words are counted as by `wc -w`. To add some, first say something else in fewer."""
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 26_000
