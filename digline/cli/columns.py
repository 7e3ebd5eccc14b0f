"""The options that say how to read a file."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from digline.cli.options import pairs_option


def read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options as its one parameter `reading`, a `ReadOptions`."""

    @pairs_option(
        "--column",
        "columns",
        metavar="OURS=YOURS",
        example="case_id=Ticket or score=Tone",
        allow_empty=True,
        help="Which column of a table is which, such as case_id=Ticket. "
        "Repeat score=NAME for each column that is a check.",
    )
    @click.option(
        "--higher", multiple=True, metavar="CHECK", help="A check or column where higher is better."
    )
    @click.option(
        "--lower", multiple=True, metavar="CHECK", help="A check or column where lower is better."
    )
    @click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="A column that holds no results."
    )
    @wraps(command)
    def reading(**given: Any) -> None:
        from digline.readers.options import ReadOptions

        columns: dict[str, list[str]] = {}
        for ours, theirs in given.pop("columns"):
            columns.setdefault(ours, []).extend([theirs] if theirs else [])
        mine = {name: given.pop(name) for name in ("higher", "lower", "ignore")}
        command(reading=ReadOptions.of(columns, **mine), **given)

    return reading
