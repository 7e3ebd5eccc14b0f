"""`digline report`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from digline.cli.printing import show
from digline.cli.selection import compare, selection_options, warn_of_positive
from digline.display.view import View

if TYPE_CHECKING:
    from digline.analysis.gate import Comparison
    from digline.clients.selection import Selection


@click.command("report")
@selection_options
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The HTML file to write.",
)
@click.option("--full", is_flag=True, help="Add real names, inputs, outputs and reasons.")
@click.option(
    "--locale",
    type=str.lower,
    metavar="CODE",
    help="The language: en or it (default: the client's, or else en).",
)
@click.option(
    "--notebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Your edited copy of the report notebook.",
)
@click.option("--period", metavar="P", help="Write the statement for 2026-07, 2026-Q3 or 2026.")
def command(
    *,
    selection: Selection,
    output: Path,
    full: bool,
    locale: str | None,
    notebook: Path | None,
    period: str | None,
) -> None:
    """Write the client's report, for two files or for a suite.

    It holds no client data unless --full is given. The exit code is 0 whatever the outcome.
    With no run since the acceptance, it is the report of that acceptance.
    """
    if period is not None:
        _statement(selection, period, output, full, locale, notebook)
        return
    from digline.reporting.export import check_destination, report, skip_slow_import
    from digline.reporting.withheld import describe_withheld

    skip_slow_import()
    check_destination(output, full=full)
    subject = _acceptance(selection)
    # An edited notebook is kept from opening the loose files, so their runs must still name them.
    travelling = not full and bool(selection.client or not notebook)
    comparison = compare(subject or selection, travelling=travelling)
    report(comparison, output, full, locale, notebook=notebook)
    lines = [_describe_subject(comparison, accepting=subject is not None)]
    if not full:
        warn_of_positive(selection)
        lines.append(describe_withheld(comparison) or "")
    if not subject:
        lines += selection.passed_over(comparison)
    _announce("report", output, full, lines)


def _describe_subject(comparison: Comparison, *, accepting: bool) -> str:
    run, approval = comparison.candidate.header, comparison.reference[0].header.approval
    if accepting and approval:
        return (
            "No run since the acceptance, so nothing was compared: this is the report of "
            f"reference {approval.number} as it was accepted."
        )
    if accepting:
        return f"Nothing is accepted yet, so this is the report of run {run.id} alone."
    outcome = f"The outcome is {comparison.outcome.replace('_', ' ').upper()}."
    pooled = ", ".join(id for id, _ in run.pooled)
    runs = f"the pooled runs {pooled}" if pooled else f"run {run.id}"
    return (
        f"{outcome} It compares {runs} with reference {approval.number}." if approval else outcome
    )


def _announce(what: str, output: Path, full: bool, lines: Sequence[str] = ()) -> None:
    title = f"Wrote the {'full, confidential' if full else 'redacted'} {what} to {output}."
    step = (
        "Open it in a browser."
        + " It quotes the client's data, so it stays with the client." * full
    )
    show(View(title=title, lines=lines, step=step))


def _statement(
    selection: Selection,
    period: str,
    output: Path,
    full: bool,
    locale: str | None,
    notebook: Path | None,
) -> None:
    from digline.reporting.statement.export import statement

    chosen = (selection.candidate, selection.reference, selection.retests, notebook)
    if not selection.client or any(
        each is not None for each in (*chosen, *selection.settings.values())
    ):
        raise click.UsageError(
            "A statement covers every run of a suite in the period, under the accepted rules. "
            "Give --period with --suite, --full and --locale only."
        )
    statement(selection.client, period, output, suite=selection.suite, full=full, locale=locale)
    _announce("statement", output, full)


def _acceptance(selection: Selection) -> Selection | None:
    """Where there is nothing to compare, the run that is accepted or is up for acceptance."""
    if selection.client is None:
        return None
    store = selection.client.store(selection.suite)
    if selection.reference is None and not store.approvals and not selection.pooled:
        run = store.find(selection.candidate).record.id
        return replace(selection, reference=(run,), candidate=run)
    assert not isinstance(selection.reference, tuple)
    approval = store.approval(selection.reference)
    if selection.candidate is not None or store.has_run_since(approval):
        return None
    store.refuse_missing_latest(approval)
    return replace(selection, candidate=approval.record.runs[-1].id)
