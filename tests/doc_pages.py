"""Does what a page of the docs tells its reader to do, and compares what the page shows.

The first line of a fenced block says what happens to it:

    sh               Each line is run. It must exit with 0, or as its comment says: `# exits 1`.
    python           It is run as a notebook's cell is, so the value of its last line is shown.
    output           It is what the last `sh` or `python` block showed on a terminal.
    csv file=PATH    It is what that file holds now. Any language will do.
    toml save=PATH   It is written to that file, as the reader would do in an editor.

In what is shown, `...` stands for anything. Spacing, ids, digests and dates may differ.
The folder in which the reader starts is shown as /path/to.
"""

import ast
import difflib
import doctest
import io
import re
import shlex
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import click
import pytest

from digline.cli import main

BLOCK = re.compile(
    r"^```(?P<language>\w+)(?: (?P<action>file|save)=(?P<path>\S+))?\n(?P<body>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
VARYING = re.compile(
    r"\b\d{4}-[0-9a-f]{6}\b"  # the id of a run or of a record of labels
    r"|\b(?:case|class|group|check|column|field|cluster)-[a-z0-9]{12}\b"
    r"|\b[0-9a-f]{12,}\b"
    r"|\b\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?\b"
    r"|\b\d\d? [A-Z][a-z]+ 20\d\d\b"
)


class Screen(io.TextIOBase):
    """One of the streams that write to `shown`."""

    def __init__(self, shown, *, terminal):
        self.write = shown.write
        self.isatty = lambda: terminal


def follow(text, monkeypatch):
    """Run the page's blocks in order. Yield each block that shows something, with the truth."""
    namespace, printed, start = {"__name__": "__docs__"}, "", str(Path.cwd())
    for block in BLOCK.finditer(text):
        if block["action"] == "save":
            Path(block["path"]).parent.mkdir(exist_ok=True)
            Path(block["path"]).write_text(block["body"], encoding="utf-8")
        elif block["action"] == "file":
            yield block, Path(block["path"]).read_text(encoding="utf-8")
        elif block["language"] == "output":
            yield block, printed
        elif block["language"] in ("sh", "python"):
            shown = io.StringIO()
            # Progress bars go to stderr only if it is a terminal.
            with (
                redirect_stdout(Screen(shown, terminal=True)),
                redirect_stderr(Screen(shown, terminal=False)),
            ):
                if block["language"] == "python":
                    run_cell(block["body"], namespace)
                else:
                    run_lines(block["body"], monkeypatch, shown)
            printed = click.unstyle(shown.getvalue()).replace(start, "/path/to")


def run_cell(code, namespace):
    *body, last = ast.parse(code).body
    exec(compile(ast.Module(body, []), "<docs>", "exec"), namespace)
    exec(compile(ast.Interactive([last]), "<docs>", "single"), namespace)


def run_lines(code, monkeypatch, shown):
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            expected = re.search(r"# exits (\d)", line)
            code = exit_code(line, words, monkeypatch)
            assert code == (int(expected[1]) if expected else 0), f"{line}\n{shown.getvalue()}"


def exit_code(line, words, monkeypatch):
    if words[0] == "cd":
        monkeypatch.chdir(words[1])
        return 0
    if words[0] == "digline" and not {">", "|", "&&"} & set(words):
        with pytest.raises(SystemExit) as end:
            main(words[1:], prog_name="digline")
        return end.value.code
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    print(done.stdout + done.stderr, end="")
    return done.returncode


def agrees(shown, real):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(_steady(shown), _steady(real), flags)


def refreshed(shown, real):
    """`real`, without the lines in whose place `shown` has a line of `...`.

    It is all of `real` where a line that was shown has no likeness in it.
    """
    old, new = shown.splitlines(), [line.rstrip() for line in real.strip("\n").splitlines()]
    matcher = difflib.SequenceMatcher(None, *([*map(_steady, each)] for each in (old, new)), False)
    lines = []
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        was, now = old[start:end], new[new_start:new_end]
        if "..." not in map(str.strip, was):
            lines += now
            continue
        for line in was:
            closest = [line] if line.strip() == "..." else difflib.get_close_matches(line, now, 1)
            lines += closest or [line]
    abridged = "\n".join(lines) + "\n"
    return abridged if agrees(abridged, real) else "\n".join(new) + "\n"


def _steady(text):
    return VARYING.sub("?", text.replace("\\", "/"))
