"""A comparison for a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.gate.evidence.spending import TAIL
from digline.analysis.gate.findings import GRAVITY
from digline.analysis.gate.lead import lead
from digline.analysis.gate.metric_rows import (
    SIDES,
    MetricRow,
    Row,
    find_limit,
    losing_fields,
    metric_rows,
    name_metric,
)
from digline.display import numbers
from digline.display.view import MOST_ROWS, View, records

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DIFF_LINES = 60
_MOVES = ("broke", "fixed", "fell", "rose", "unjudged", "added", "removed", "unlabelled")


def view(c: Any) -> View:
    """The view of a `Comparison`, which is not named here because its module imports this one."""
    rows = metric_rows(c.checks, c.aggregates)
    checks, aggregates = map(_gravest_first, (rows[: len(c.checks)], rows[len(c.checks) :]))
    overall, fields = [each for each in aggregates if each.field is None], losing_fields(rows)
    several = len({each.check for each in aggregates}) > 1
    moved = c.case_table.notable
    blocks = moved["blocks"] & c.paired
    cleared = (moved["change"] == "broke") & ~blocks
    diff = c.prompt_diff().expandtabs(4).splitlines()
    if len(diff) > MOST_DIFF_LINES:
        diff[MOST_DIFF_LINES:] = ["..."]
    return replace(
        lead(c, rows),
        tables={
            "Commitments": pd.DataFrame(map(_commitment, records(c.commitments))),
            "Checks": pd.DataFrame(
                {"check": _title(each)} | _before_and_after(each) for each in checks
            ),
            "Against the labels": _metrics(overall, several),
            "Fields that lost most": _metrics(fields, several),
            "Groups that got worse": _groups(c.groups, rows).drop(
                columns=[] if c.paired else ["broke"]
            ),
            "What changed": c.changes.dropna(axis=1, how="all"),
            "Cost and latency, per call": _spending(c.spending),
            "How the cases moved" if c.paired else "Cases": _moves(checks, paired=c.paired),
            "Cases that block": _cases(moved[blocks], c.checks),
            "Cases that broke and do not block": _cases(moved[cleared], c.checks),
            "Counts and 95% intervals": _evidence([*checks, *overall, *fields], several),
        },
        code="\n".join(diff),
    )


def plot(rows: Sequence[MetricRow], ax: Axes | None) -> Axes:
    """Draw each row, before and after."""
    from digline.display.charts.shifts import plot_shifts

    rows = [*(each for each in rows if each.field is None), *losing_fields(rows)]
    table = pd.DataFrame([dict(each.row) for each in rows]).assign(
        name=[each.row["title"] if each.is_check else each.name for each in rows],
        label=[" to ".join(each.spell(each.row[side]) for side in SIDES) for each in rows],
        is_rate=[each.is_rate for each in rows],
    )
    return plot_shifts(table, ax=ax)


def _commitment(row: Row) -> dict[str, str]:
    scope = [row[key] for key in ("check", "group") if isinstance(row[key], str)]
    metric, limit = metric_in(row), find_limit(row)
    counts = f", {numbers.share_of(row['count'], row['total'])}" if metric.is_rate else ""
    states = {"kept": "kept", "breached": "BREACHED", "not_measured": "NOT MEASURED"}
    finer = numbers.digits_to_tell(row[limit], row["value"], metric.unit)
    name = name_metric(metric.label, row["positive"] if metric.per_class else None, row["field"])
    return {
        "commitment": ", ".join([name, *scope]),
        "state": states[row["state"]],
        "limit": f"{limit} {spell(row[limit], row, finer=finer)}",
        "now": spell(row["value"], row, finer=finer) + counts,
        "margin": f"needs {row['needed']:,} more"
        if row["needed"]
        else spell(row["margin"], row, change=True),
    }


def _gravest_first(rows: Sequence[MetricRow]) -> list[MetricRow]:
    """So that no long table cuts off what blocks."""
    return sorted(rows, key=lambda each: -GRAVITY.index(each.row["outcome"]))


def _title(check: MetricRow) -> str:
    """Sentences use the title, and options and the other tables use the name."""
    title = check.row["title"]
    return check.name if title == check.name else f"{title} ({check.name})"


def _name(each: MetricRow, several: bool) -> str:
    return f"{each.name}, {each.check}" if several and not each.is_check else each.name


def _within(value: str, interval: str) -> str:
    return f"{value} ({interval})" if interval else value


def _before_and_after(each: MetricRow) -> dict[str, str]:
    interval = each.change_interval().removesuffix(" points")
    return {
        "outcome": each.outcome.replace("_", " "),
        **{side: each.spell(each.row[side]) for side in SIDES},
        "change (95% interval)": _within(each.change(), interval),
    }


def _metrics(rows: Sequence[MetricRow], several: bool) -> pd.DataFrame:
    return pd.DataFrame({"metric": _name(each, several)} | _before_and_after(each) for each in rows)


def _moves(checks: Sequence[MetricRow], *, paired: bool) -> pd.DataFrame:
    moves = [move for move in _MOVES if paired and any(each.row[move] for each in checks)]
    return pd.DataFrame(
        {
            "check": row["check"],
            "compared": numbers.share_of(row["cases"], row["cases"] + row["left_out"]),
            **{move: numbers.count(row[move]) for move in moves},
            "average score": numbers.span(*(numbers.number(row[f"mean_{at}"]) for at in SIDES))
            if row["graded"] and row["measure"] == "pass_rate" and row["cases"] and paired
            else None,
        }
        for row in (each.row for each in checks)
    ).dropna(axis=1, how="all")


def _evidence(rows: Sequence[MetricRow], several: bool) -> pd.DataFrame:
    return pd.DataFrame(
        {"figure": _name(each, several)}
        | {
            side: _within(each.counts(side) or each.spell(each.row[side]), each.interval(side))
            for side in SIDES
        }
        for each in rows
    )


def _groups(groups: pd.DataFrame, rows: Sequence[MetricRow]) -> pd.DataFrame:
    hit = groups[groups["beyond_noise"]]
    checks = {each.check: each for each in rows if each.is_check}
    spelt = {
        side: [checks[name].spell(at) for name, at in zip(hit["check"], hit[side], strict=True)]
        for side in SIDES
    }
    return hit.assign(**spelt)[["check", "group", "cases", *SIDES, "broke"]]


def _cases(cases: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    """Passes are shown beside scores, since a case can break while its mean score stays level."""
    shown, table = cases.head(MOST_ROWS), cases[["case_id", "check", "change"]]
    cells: dict[str, list[str]] = {"score": [], "passed": [], "beyond noise": []}
    for row in records(shown):
        check = checks.loc[row["check"]]
        repeated = max(row["judged_before"], row["judged_after"]) > 1
        by_sample = repeated and check["measure"] == "pass_rate"
        scores = ("none" if pd.isna(row[at]) else numbers.number(row[at]) for at in SIDES)
        passes = (f"{row[f'passed_{at}']:.0f}/{row[f'judged_{at}']:.0f}" for at in SIDES)
        cells["score"].append(" to ".join(scores) if check["graded"] or not by_sample else "")
        cells["passed"].append(" to ".join(passes) if by_sample else "")
        cells["beyond noise"].append("yes" if row["beyond_noise"] else "")
    return table.assign(
        **{name: pd.Series(column, shown.index) for name, column in cells.items() if any(column)}
    )


def _spending(spending: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for what, row in spending.dropna(how="all", subset=list(SIDES)).to_dict("index").items():
        for quantile, prefix in ((None, ""), (TAIL, "p95_")):
            terms = row | {"metric": what, "quantile": quantile}
            rows.append(
                {"figure": f"{what} {'p95' if quantile else 'mean'}"}
                | {side: spell(row[prefix + side], terms) for side in SIDES}
            )
        if pd.notna(row["budget"]):
            of = "" if pd.isna(row["quantile"]) else f" at p{100 * row['quantile']:g}"
            rows[-1 if of else -2]["budget"] = spell(row["budget"], terms) + of
        if pd.notna(row["tolerance"]):
            rows[-2]["tolerance"] = numbers.percent(row["tolerance"])
    return pd.DataFrame(rows)
