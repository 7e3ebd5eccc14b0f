"""`digline capture`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from digline.cli.options import pairs_option
from digline.cli.printing import show
from digline.cli.running import calling_options, explain_errors, open_suite, refuse_if_unjudged
from digline.display.shell import for_suite


@click.command("capture")
@click.argument("log", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@pairs_option(
    "--field",
    "fields",
    metavar="NAME=PATH",
    example="output=result.text",
    help="Where a record keeps a part, such as output=result.text.",
)
@click.option("--paraphrase", is_flag=True, help="Have the suite's judge reword each draft.")
@click.option("--date", metavar="YYYY-MM-DD", help="The run's date (default: the log's last).")
@calling_options
def command(
    *, folder: Path, suite: str, log: Path, fields: list[tuple[str, str]], **options: Any
) -> None:
    """Check a production log, and draft cases from its failures.

    LOG is JSON Lines or CSV, with `input` and `output` in each record, or with a
    `request` and a `response` in the shapes of OpenAI's or Anthropic's API.
    """
    captured = open_suite(folder, suite).capture(log, fields=dict(fields), **options)
    view = captured._view()
    if captured.drafts:
        view = replace(view, step="Review the drafts.", how=[for_suite("drafts", suite)])
    show(view)
    explain_errors(captured.run)
    refuse_if_unjudged(captured.run)
