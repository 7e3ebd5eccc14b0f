"""`digline clause`."""

from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.selection import interactive, suite_option


@click.command("clause")
@suite_option
@click.option("--reference", type=int, metavar="N", help="An earlier reference.")
@click.option("--locale", metavar="CODE", help="The language: en or it (default: the client's).")
@folder_option
def command(*, suite: str | None, reference: int | None, locale: str | None, folder: Path) -> None:
    """Print the agreed commitments as clauses for a contract."""
    from digline.clients.client import Client
    from digline.display.view import printable

    text = Client(folder).clause(suite, reference, locale=locale, travelling=not interactive())
    click.echo("\n".join(map(printable, text.split("\n"))))
