"""Printing for a person. Sentences wrap in a terminal, and stay whole in a log."""

from __future__ import annotations

import re
import shutil
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from digline.display.view import Shown, View

WIDEST = 120


def show(result: Shown | View) -> None:
    from digline.display.view import View

    view = result if isinstance(result, View) else result._view()
    click.echo(replace(view, how=list(map(from_here, view.how))).text(_width()))


def from_here(line: str) -> str:
    """`line`, with a command for the client's folder made to work from the current one."""
    from digline.clients.folder import PRIVATE, find_root

    folder = click.get_current_context().params.get("folder")
    if folder is None or not (root := find_root(folder)) or root.samefile("."):
        return line
    inside = find_root(".") == root
    private = (folder if (folder / PRIVATE).is_dir() else root) / PRIVATE
    line = re.sub(rf"(?<= ){PRIVATE}/(\S+)", lambda found: quote(private / found[1]), line)
    return line if inside else line.replace("digline ", f"digline -C {quote(folder)} ", 1)


def tell(*sentences: str) -> None:
    """Print each on a line of its own."""
    from digline.display.text_layout import wrap
    from digline.display.view import printable

    click.echo("\n".join(line for each in sentences for line in wrap(printable(each), _width())))


def quote(word: object) -> str:
    """As it is typed in a command. Double quotes work in every shell."""
    return f'"{word}"' if " " in str(word) else str(word)


def _width() -> int | None:
    return min(shutil.get_terminal_size().columns, WIDEST) if sys.stdout.isatty() else None
