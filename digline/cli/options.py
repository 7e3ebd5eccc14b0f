"""Options that several commands share."""

from pathlib import Path

import click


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
