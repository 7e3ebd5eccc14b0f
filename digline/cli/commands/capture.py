"""`digline capture`."""

from pathlib import Path
from typing import Any

import click

from digline.cli.running import calling_options, explain_errors, open_suite


@click.command("capture")
@click.argument("log", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--paraphrase", is_flag=True, help="Have the suite's judge reword each draft.")
@calling_options
def command(*, folder: Path, suite: str, log: Path, **options: Any) -> None:
    """Check a production log, and draft cases from its failures.

    LOG is JSON Lines or CSV, with `input` and `output` in each record.
    """
    captured = open_suite(folder, suite).capture(log, **options)
    click.echo(repr(captured))
    explain_errors(captured.run)
    if captured.drafts:
        click.echo(f"\nTo review the drafts: digline drafts --suite {suite}")
