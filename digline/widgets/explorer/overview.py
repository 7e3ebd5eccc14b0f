"""The top of the explorer: the verdict, and what changed beside what moved."""

import pandas as pd
from markupsafe import Markup

from digline.analysis.gate import Comparison
from digline.analysis.gate.lead import lead
from digline.analysis.gate.metric_rows import SIDES, MetricRow, losing_fields, metric_rows
from digline.display.view import LEADING_LINES, MOST_ROWS, NEXT, TONES
from digline.widgets import markup
from digline.widgets.markup import faint, tag
from digline.widgets.parts import diff


def overview(comparison: Comparison) -> Markup:
    outcome, checks = comparison.outcome, comparison.checks
    headline = f"{outcome.replace('_', ' ').capitalize()}. {comparison.headline()}"
    rows = metric_rows(checks, comparison.aggregates)
    view = lead(comparison, rows)
    said = [*view.lines[:LEADING_LINES], f"{NEXT} {view.step}"]
    if more := [*view.lines[LEADING_LINES:], *view.notes]:
        said.append(tag("details", tag("summary", "More"), *(tag("p", line) for line in more)))
    return markup.banner(headline, TONES[outcome], said) + markup.columns(
        _what_moved(checks) + _fields(rows), _what_changed(comparison)
    )


def _fields(rows: list[MetricRow]) -> Markup:
    """For answers with items: the metrics over all of them, and the fields that lost most."""
    whole = [each for each in rows if each.of_items and each.field is None]
    table = pd.DataFrame(
        {
            "metric": each.name,
            "outcome": markup.outcome_badge(each.outcome),
            **{side: each.spell(each.row[side]) for side in SIDES},
        }
        for each in (*whole, *losing_fields(rows, 3))[:MOST_ROWS]
    )
    return (
        tag("h4", "All items, and the fields that lost most") + markup.table(table)
        if whole
        else Markup()
    )


def _what_moved(checks: pd.DataFrame) -> Markup:
    rows = [
        {
            "check": each.name,
            "outcome": markup.outcome_badge(each.outcome),
            **{side: each.spell(each.row[side]) for side in SIDES},
            "cases": f"{each.row['cases']:,}",
            "left out": f"{each.row['left_out']:,}" if checks["left_out"].any() else None,
            **{move: f"{each.row[move]:,}" for move in ("broke", "fixed")},
        }
        for each in metric_rows(checks.head(MOST_ROWS))
    ]
    more = len(checks) - len(rows)
    return (
        tag("h4", "What moved")
        + markup.table(pd.DataFrame(rows).dropna(axis=1, how="all"))
        + (faint(f"... and {more:,} more checks, in comparison.checks") if more else "")
    )


def _what_changed(comparison: Comparison) -> Markup:
    changes, prompts = comparison.changes, comparison.prompt_diff()
    parts = [tag("h4", "What changed")]
    if changes.empty:
        parts.append(faint("The runs record no change of model, prompt, settings, rules or cases."))
    listed = changes[changes["what"] != "prompt"] if prompts else changes
    if len(listed):
        parts.append(markup.table(listed.head(MOST_ROWS).dropna(axis=1, how="all")))
    if prompts:
        parts.append(diff.unified(prompts))
    return Markup().join(parts)
