"""Runs the examples in the README and docs/: each `python` block and each line of `sh`."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import digline
from digline.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def after_the_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    assert CliRunner().invoke(main, ["demo", str(folder / "digline-demo")]).exit_code == 0
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


def run_line(line, monkeypatch):
    words = shlex.split(line, comments=True)
    expected = re.search(r"# exits (\d)", line)
    if words[0] == "cd":
        return monkeypatch.chdir(words[1])
    if words[0] == "digline" and not {">", "|", "&&"} & set(words):
        result = CliRunner().invoke(main, words[1:])
        code, output = result.exit_code, result.output
    else:
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        code, output = done.returncode, done.stderr
    assert code == (int(expected[1]) if expected else 0), f"{line}\n{output}"
    return None


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda p: p.name
)
def test_examples_run(page, after_the_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(after_the_demo, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {"__name__": "__docs__"}
    for language, code in BLOCK.findall(text_of(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.partition("#")[0].strip():
                run_line(line, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_references_name_every_command_option_and_public_name():
    commands, api = text_of(ROOT / "docs/commands.md"), text_of(ROOT / "docs/api.md")
    context = click.Context(main)
    for name in main.list_commands(context):
        assert f"| `{name}" in commands
        options = [p for p in main.get_command(context, name).params if isinstance(p, click.Option)]
        assert [each.opts[-1] for each in options if each.opts[-1] not in commands] == []
    assert [name for name in digline.__all__ if f"`dl.{name}" not in api] == []
