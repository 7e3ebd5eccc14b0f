"""Follows the README and every page of docs/, as `doc_pages` describes.

To rewrite the outputs that are out of date: REFRESH_DOCS=1 pytest tests/test_docs.py -k PAGE
"""

import os
import re
import shutil
import sys
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner

import digline
from digline.cli import main
from tests.doc_pages import BLOCK, agrees, follow, refreshed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WIDTH = 100


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def has_examples(page):
    return any(block["language"] in ("sh", "python") for block in BLOCK.finditer(text_of(page)))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "digline-demo"
    assert CliRunner().invoke(main, ["demo", str(folder)]).exit_code == 0
    return folder


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A reader's terminal, in a folder that holds the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", str(WIDTH))
    monkeypatch.delenv("CI", raising=False)
    with pd.option_context("display.width", WIDTH, "display.max_columns", 20):
        yield


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_examples_run_and_show_their_real_output(page, reader, monkeypatch, request):
    text = text_of(page)
    if "digline-demo" in text:
        shutil.copytree(request.getfixturevalue("demo"), "digline-demo")
    current = text
    for block, real in reversed(list(follow(text, monkeypatch))):
        if not agrees(block["body"], real):
            start, end = block.span("body")
            current = current[:start] + refreshed(block["body"], real) + current[end:]
    if not os.environ.get("REFRESH_DOCS"):
        assert text == current, "The page shows other output. REFRESH_DOCS=1 rewrites it."
    elif current != text:
        page.write_text(current, encoding="utf-8", newline="\n")


def test_a_page_is_held_to_what_its_blocks_print(reader, monkeypatch):
    blocks = ["txt save=a.txt\none", "txt file=a.txt\ntwo", "python\nprint(1)\n1 + 1", "output\n3"]
    page = "".join(f"```{block}\n```\n" for block in blocks)
    found = [(block["body"], real) for block, real in follow(page, monkeypatch)]
    assert found == [("two\n", "one\n"), ("3\n", "1\n2\n")]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("Run 0001-ffffff of 2020-01-01\n...\nfell by 5\n", True),
        ("Run ...\nrose by 4 fell by 5\n", True),
        ("...\nfell by 6\n", False),
        ("Run 0001-ffffff of 2020-01-01\nfell by 5\n", False),
        ("", False),
    ],
)
def test_only_ids_dates_spacing_and_marked_gaps_may_differ(shown, expected):
    assert agrees(shown, "Run 0001-83be27 of 2026-03-31\nrose by 4\nfell by 5\n") is expected


def test_refreshing_keeps_the_gaps():
    real = "Worse\nIt fell by 5\na\nb\nNext: fix it\nor accept it\n"
    shown = "Worse\nIt fell by 4\n...\nNext: fix it\n"
    assert refreshed(shown, real) == "Worse\nIt fell by 5\n...\nNext: fix it\nor accept it\n"


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_references_name_every_command_option_and_public_name():
    commands, api = text_of(ROOT / "docs/commands.md"), text_of(ROOT / "docs/api.md")
    context = click.Context(main)
    for name in main.list_commands(context):
        assert f"| `{name}" in commands
        options = [p for p in main.get_command(context, name).params if isinstance(p, click.Option)]
        assert [each.opts[-1] for each in options if each.opts[-1] not in commands] == []
    assert [name for name in digline.__all__ if f"`dl.{name}" not in api] == []
