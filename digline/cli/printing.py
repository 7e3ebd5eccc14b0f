"""Printing for a person. Sentences wrap in a terminal, and stay whole in a log."""

import re
import shutil
import sys
from dataclasses import replace

import click

from digline.display.shell import quote
from digline.display.text_layout import wrap
from digline.display.view import Shown, View, printable

WIDEST = 120
_NEEDS_THE_KEY = re.compile("digline (promote|label|withdraw)|--full")


def show(result: Shown | View) -> None:
    view = result if isinstance(result, View) else result._view()
    click.echo(replace(view, how=list(map(from_here, view.how))).text(_width()))


def from_here(line: str) -> str:
    """`line`, with a command for the client's folder made to work from the current one."""
    from digline.clients.folder import PRIVATE, Folder, find_root

    folder = click.get_current_context().params.get("folder")
    if folder is None or not (root := find_root(folder)):
        return line
    if _NEEDS_THE_KEY.search(line) and not Folder(root).inside:
        return f"{line} (in the client's own folder)"
    if root.samefile("."):
        return line
    private = (folder if (folder / PRIVATE).is_dir() else root) / PRIVATE
    line = re.sub(rf"(?<= ){PRIVATE}/(\S+)", lambda found: quote(str(private / found[1])), line)
    if find_root(".") == root:
        return line
    return line.replace("digline ", f"digline -C {quote(str(folder))} ", 1)


def tell(*sentences: str) -> None:
    """Print each on a line of its own."""

    click.echo("\n".join(line for each in sentences for line in wrap(printable(each), _width())))


def _width() -> int | None:
    return min(shutil.get_terminal_size().columns, WIDEST) if sys.stdout.isatty() else None
