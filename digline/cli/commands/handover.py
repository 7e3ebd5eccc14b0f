"""`digline handover`."""

from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.printing import show


@click.command("handover")
@click.argument("dest", type=click.Path(file_okay=False, path_type=Path))
@folder_option
def command(*, dest: Path, folder: Path) -> None:
    """Make a copy for the consultant, with no client text.

    DEST gets the results and the approvals. A copy that is there already is brought up to date.
    """
    from digline.clients.client import Client

    show(Client(folder).handover(dest))
