"""`digline run`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from digline.cli.outputs import Outputs, output_options
from digline.cli.printing import show
from digline.cli.running import (
    calling_options,
    explain_errors,
    open_suite,
    refuse_if_unjudged,
    samples_option,
)
from digline.display.shell import for_suite


@click.command("run")
@click.option(
    "--cases",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file of cases. Later runs read it again.",
)
@click.option("--command", "words", metavar="CMD", help="The system, which reads stdin and prints.")
@click.option("--judge", metavar="CMD", help="The judge (default: the first --command).")
@samples_option
@click.option("--gate", is_flag=True, help="Compare with the reference, and exit with its code.")
@click.option("--dry-run", is_flag=True, help="Count the calls, and make none.")
@calling_options
@output_options
def command(
    *,
    folder: Path,
    suite: str,
    cases: Path | None,
    words: str | None,
    judge: str | None,
    gate: bool,
    dry_run: bool,
    fresh: bool,
    outputs: Outputs,
    **options: Any,
) -> None:
    """Run a suite and store the run.

    --cases, --command and --judge are remembered, under private/, for later runs.
    """
    from digline.clients.client import Client
    from digline.clients.selection import Selection
    from digline.suites.setup_file import remember
    from digline.suites.suite import Suite

    if not gate and outputs != Outputs():
        raise click.UsageError(
            "--json, --markdown, --junit and --retest-ids describe a comparison: add --gate."
        )
    client = Client(folder)
    if dry_run or (cases, words, judge) != (None, None, None):
        # Counting reads the cases and finds the programs, so a mistake is not remembered.
        target, judging = (None if each is None else {"command": each} for each in (words, judge))
        calls = Suite.load(client, suite, cases=cases, target=target, judge=judging).calls(
            **options
        )
        if dry_run:
            click.echo(calls)
            return
        remember(client, suite, cases=cases, command=words, judge=judge)
    loaded = open_suite(folder, suite)
    if gate:
        run = loaded.gate(fresh=fresh, **options).candidate
        explain_errors(run)
        outputs.finish(Selection(client=client, suite=suite, candidate=run.header.id))
        return
    run = loaded.run(fresh=fresh, **options)
    view = run._view()
    if client.references(suite):
        step, how = "Compare it with the reference.", for_suite("compare", suite)
    else:
        step, how = (
            "If it is good, make it the reference.",
            for_suite("promote", suite, "--by NAME"),
        )
        if run.verdicts["sample"].max() == 0:
            step += " Run it with --samples 5 first, to tell a broken case from chance later."
    if run.summary()["errors"].any():
        step, how = "Fix the cause of the errors, and run it again.", for_suite("run", suite)
    show(replace(view, step=step, how=[how]))
    explain_errors(run)
    refuse_if_unjudged(run)
