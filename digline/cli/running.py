"""What the commands that run a suite share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from digline.cli.options import Command, folder_option
from digline.cli.selection import interactive
from digline.errors import DiglineError

if TYPE_CHECKING:
    from digline.runs.run import Run
    from digline.suites.suite import Suite


def _suite(ctx: click.Context, _param: click.Parameter, given: str | None) -> str:
    from digline.clients.client import Client

    return given or Client(ctx.params["folder"]).pick_suite()


suite_option = click.option(
    "--suite", metavar="S", callback=_suite, help="The suite's name (default: the only one)."
)
samples_option = click.option(
    "--samples", type=click.IntRange(1), metavar="N", help="Ask about each case N times."
)


def calling_options(command: Command) -> Command:
    """The suite, its folder, and the options that a method of Suite takes by the same names."""
    count, amount = click.IntRange(0), click.FloatRange(0)
    for option in (
        folder_option,
        click.option("--fresh", is_flag=True, help="Do not resume an interrupted run."),
        click.option("--max-cost", type=amount, metavar="X", help="The most to spend."),
        click.option("--max-calls", type=count, metavar="N", help="The most calls to make."),
        click.option(
            "--timeout", type=amount, metavar="SECONDS", help="How long to wait for one call."
        ),
        click.option(
            "--concurrency", type=count, metavar="N", help="How many calls to make at once."
        ),
        click.option("--judge-samples", type=count, metavar="N", help="Judge each output N times."),
        suite_option,
    ):
        command = option(command)
    return command


def open_suite(folder: Path, name: str) -> "Suite":
    """The suite, set to print its count of calls before it makes them."""
    from digline.suites.suite import Suite

    suite = Suite.load(folder, name)
    suite.announce = lambda calls: click.echo(calls, err=True)
    return suite


def refuse_if_unjudged(run: "Run") -> None:
    if (run.verdicts["status"] == "error").all():
        raise DiglineError("Nothing could be judged. Remove the cause given above, and run again.")


def explain_errors(run: "Run") -> None:
    """Say why some samples have no verdict. Only a terminal is shown payload."""
    from digline.display.view import printable
    from digline.suites.checks.judged import UNREADABLE
    from digline.suites.reply import cause_of

    if not (run.verdicts["status"] == "error").any():
        return
    errors = run.payload["text"][run.payload["field"] == "error"]
    causes = errors.map(cause_of).value_counts()
    listed = "; ".join(f"{cause} ({count:,})" for cause, count in causes.items())
    click.echo(f"Not judged: {listed}.", err=True)
    if interactive():
        click.echo("\n".join(map(printable, f"The first: {errors.iloc[0]}".splitlines())), err=True)
    else:
        click.echo("A terminal shows the first in full, and `run.payload` has them all.", err=True)
    if UNREADABLE in causes:
        click.echo(
            "The judge must be a model that follows an instruction. Unless one is named, it is the "
            "suite's first command; name another with `digline run --judge CMD`.",
            err=True,
        )
