"""`digline withdraw`."""

from pathlib import Path
from typing import Any

import click

from digline.cli.options import folder_option, sign_option
from digline.cli.printing import tell
from digline.cli.selection import suite_option


@click.command("withdraw")
@click.argument("run")
@suite_option
@click.option("--by", required=True, metavar="NAME", help="Who answers for the withdrawal.")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It is kept privately.")
@sign_option
@folder_option
def command(*, run: str, folder: Path, **terms: Any) -> None:
    """Stop counting a run that was a mistake, on the record.

    RUN is its id or number, as `digline log` lists it. Its file may be there or deleted.
    """
    from digline.clients.client import Client

    withdrawn = Client(folder).withdraw(run, **terms)
    tell(
        f"Run {withdrawn} is withdrawn, and no longer counts.",
        "The log and the statement for its period show who withdrew it, and its results.",
    )
