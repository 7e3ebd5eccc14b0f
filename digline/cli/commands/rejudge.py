"""`digline rejudge`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from digline.cli.printing import show
from digline.cli.running import calling_options, explain_errors, open_suite, refuse_if_unjudged
from digline.display.shell import for_suite


@click.command("rejudge")
@click.argument("run", required=False)
@click.option("--run", "named", metavar="ID", help="The same as RUN.")
@calling_options
def command(
    *, folder: Path, suite: str, run: str | None, named: str | None, **options: Any
) -> None:
    """Judge a run's outputs again, under today's checks.

    RUN defaults to the latest. The system is not called, and the result is stored as a new run.
    """
    if run and named:
        raise click.UsageError("Name one run, as RUN or with --run.")
    judged = open_suite(folder, suite).rejudge(run or named, **options)
    run_id = f"--run {judged.header.id}"
    step = "Compare it with the reference, or promote it to accept today's checks."
    show(replace(judged._view(), step=step, how=[for_suite("compare", suite, run_id)]))
    explain_errors(judged)
    refuse_if_unjudged(judged)
