"""`digline label`."""

from pathlib import Path
from typing import Any

import click

from digline.cli.options import folder_option
from digline.cli.selection import suite_option


@click.command("label")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@suite_option
@click.option("--by", required=True, metavar="NAME", help="Who answers for these labels.")
@click.option("--run", "runs", multiple=True, metavar="ID", help="Only this run; may be repeated.")
@click.option("--note", metavar="TEXT", help="Why, for the record. It is kept privately.")
@click.option("--sign", type=click.Path(path_type=Path), metavar="KEY", help="An SSH key.")
@click.option(
    "--column", multiple=True, metavar="OURS=YOURS", help="Such as case_id=Ticket or label=Queue."
)
@folder_option
def command(*, file: Path, column: tuple[str, ...], folder: Path, **terms: Any) -> None:
    """Add labels that came late, or correct earlier ones.

    FILE is a table with the columns case_id and label, which holds classes, lists or objects.
    Relevant ids go in a column relevant. No stored run is rewritten: the labels become
    a record of who and when, under which the runs are scored again.
    """
    from digline.clients.client import Client

    columns = {ours: theirs for ours, _, theirs in (each.partition("=") for each in column)}
    if not all(columns.values()):
        raise click.UsageError("--column takes OURS=YOURS, such as case_id=Ticket.")
    click.echo(repr(Client(folder).label(file, columns=columns, **terms)))
