"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _folder(ctx: click.Context, _param: click.Parameter, given: Path | None) -> Path:
    before_command = ctx.parent.params.get("folder") if ctx.parent else None
    return given or before_command or Path.cwd()


folder_option = click.option(
    "-C",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    callback=_folder,
    is_eager=True,  # the default of --suite depends on it
    help="The client's folder (default: the current one).",
)
sign_option = click.option(
    "--sign", type=click.Path(path_type=Path), metavar="KEY", help="Sign with this SSH key."
)


def pairs_option(
    *names: str, metavar: str, example: str, help: str, allow_empty: bool = False
) -> Callable[[Command], Command]:
    """An option that takes NAME=VALUE and may be repeated. Its value is a list of those pairs."""

    def parse(_ctx: object, _param: object, given: tuple[str, ...]) -> list[tuple[str, str]]:
        parts = [[part.strip() for part in each.partition("=")] for each in given]
        if not all(name and equals and (value or allow_empty) for name, equals, value in parts):
            raise click.BadParameter(f"write {metavar}, such as {example}.")
        return [(name, value) for name, _, value in parts]

    return click.option(*names, multiple=True, metavar=metavar, callback=parse, help=help)
