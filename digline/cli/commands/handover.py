"""`digline handover`."""

from pathlib import Path

import click

from digline.cli.options import folder_option


@click.command("handover")
@click.argument("dest", type=click.Path(file_okay=False, path_type=Path))
@folder_option
def command(*, dest: Path, folder: Path) -> None:
    """Make or update the consultant's copy at DEST, with travelling files only."""
    from digline.clients.client import Client

    click.echo(repr(Client(folder).handover(dest)))
