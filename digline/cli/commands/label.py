"""`digline label`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from digline.cli.options import folder_option, pairs_option, sign_option
from digline.cli.outcomes import with_outcomes
from digline.cli.printing import show
from digline.cli.selection import suite_option
from digline.display.shell import for_suite


@click.command("label")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@suite_option
@click.option("--by", required=True, metavar="NAME", help="Who answers for these labels.")
@click.option("--run", "runs", multiple=True, metavar="ID", help="Only this run; may be repeated.")
@click.option("--note", metavar="TEXT", help="Why, for the record. It is kept privately.")
@sign_option
@pairs_option(
    "--column",
    "columns",
    metavar="OURS=YOURS",
    example="case_id=Ticket",
    help="Which column is which, such as case_id=Ticket or label=Queue.",
)
@folder_option
def command(*, file: Path, columns: list[tuple[str, str]], folder: Path, **terms: Any) -> None:
    """Add labels that came late, or correct earlier ones.

    FILE is a table with the columns case_id and label, which holds classes, lists or objects.
    Relevant ids go in a column relevant. No stored run is rewritten: the labels become
    a record of who and when, under which the runs are scored again.
    """
    from digline.clients.client import Client

    client = Client(folder)
    recorded = client.label(file, columns=dict(columns), **terms)
    view = recorded._view()
    if recorded.id and client.references(suite := client.pick_suite(terms["suite"])):
        view = replace(view, step="Compare again.", how=[for_suite("compare", suite)])
        view = with_outcomes(view, client, suite, recorded.runs)
    show(view)
