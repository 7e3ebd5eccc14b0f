"""A comparison for a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.gate import key_points
from digline.analysis.gate.evidence.spending import TAIL
from digline.analysis.gate.findings import GRAVITY, Finding
from digline.analysis.gate.metric_rows import (
    SIDES,
    MetricRow,
    Row,
    find_limit,
    losing_fields,
    metric_rows,
    name_metric,
)
from digline.analysis.gate.next_step import Step, list_steps
from digline.display import numbers
from digline.display.view import MOST_ROWS, TONES, View, records
from digline.display.wording import counted, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DIFF_LINES = 60
_MORE_STEPS = " If that is not enough, more steps follow the tables."
_MOVES = ("broke", "fixed", "fell", "rose", "unjudged", "added", "removed", "unlabelled")
_WARNINGS = (
    *("corrections_decide", "accumulated", "labels.awaited", "cleared"),
    *("over_time.falling", "over_time.rate", "over_time.score", "over_time.one"),
)
"""The remarks that matter more than the figures of a result that passes."""


def view(c: Any) -> View:
    """The view of a `Comparison`, which is not named here because its module imports this one."""
    rows = metric_rows(c.checks, c.aggregates)
    checks, aggregates = map(_gravest_first, (rows[: len(c.checks)], rows[len(c.checks) :]))
    overall, fields = [each for each in aggregates if each.field is None], losing_fields(rows)
    several = len({each.check for each in aggregates}) > 1
    headline, kinds = c.headline(), key_points.rank(c.findings)
    step, *later = list_steps(c, [each for kind in kinds for each in kind])
    blocks = c.cases["blocks"] & c.paired
    cleared = (c.cases["change"] == "broke") & ~blocks
    diff = c.prompt_diff().expandtabs(4).splitlines()
    if len(diff) > MOST_DIFF_LINES:
        diff[MOST_DIFF_LINES:] = ["..."]
    return View(
        title=f"{c.outcome.replace('_', ' ').upper()}. {headline}",
        tone=TONES[c.outcome],
        lines=_points(c, kinds, headline, rows),
        step=step.text + _MORE_STEPS * bool(later and c.outcome != "worse"),
        how=step.how,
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
            "Cases that block": _cases(c.cases[blocks], c.checks),
            "Cases that broke and do not block": _cases(c.cases[cleared], c.checks),
            "Counts and 95% intervals": _evidence([*checks, *overall, *fields], several),
        },
        code="\n".join(diff),
        notes=list(filter(None, _notes(c, later, rows))),
    )


def _points(
    c: Any, kinds: Sequence[Sequence[Finding]], headline: str, rows: Sequence[MetricRow]
) -> list[str]:
    """What blocks and then what bears on it. A result that passes says what it could have seen."""
    instead = {"loss.groups": _name_groups(c.groups)}
    if len(c.checks) == 1 and " broke: " in headline:
        instead["loss.broke"] = ""
    if c.outcome != "not_worse":
        return [*key_points.tell(kinds, headline, instead), _never_right(rows)]
    warnings = [kind for kind in kinds if kind[0].key.startswith(_WARNINGS)]
    others = [kind for kind in kinds if not kind[0].key.startswith(_WARNINGS)]
    return [
        _never_right(rows),
        *key_points.tell(warnings, headline),
        _largest_change(rows[: len(c.checks)]),
        c.sensitivity(),
        *key_points.tell(others, headline),
    ]


def _name_groups(groups: pd.DataFrame) -> str:
    names = [f"“{name}”" for name in groups["group"][groups["beyond_noise"]].unique()]
    which = "group" if len(names) == 1 else "groups"
    return f"The loss is clear in the {which} {listed(names, key_points.MOST_NAMED)}."


def _never_right(rows: Sequence[MetricRow]) -> str:
    """The checks and fields at 0% on both sides, in which no loss can show."""
    names = [
        f"“{each.field or each.row['title']}”"
        for each in rows
        if (each.is_check or each.field is not None) and each.is_rate
        if each.row["before"] == each.row["after"] == 0
    ]
    which = listed(list(dict.fromkeys(names)), key_points.MOST_NAMED)
    return which and (
        f"Nothing is right in {which}, before or after. "
        "Check that the answers are written as the labels are, and check any pass mark."
    )


def _largest_change(checks: Sequence[MetricRow]) -> str:
    """Of the pass rates where there are any, since scores on different scales do not compare."""
    measured = [each for each in checks if each.is_measured]
    if not measured:
        return ""
    most = max(measured, key=lambda each: (each.is_rate, abs(each.row["difference"])))
    before, after = (most.spell(most.row[side]) for side in SIDES)
    figure = "pass rate" if most.is_rate else "average score"
    change = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    change += f", over {counted(most.row['cases'], 'case')}"
    if len(checks) == 1:
        return f"The {figure} {change}."
    if before == after:
        return f"No {figure} changed. That of “{most.row['title']}” {change}."
    return f"The {figure} that moved most is that of “{most.row['title']}”: it {change}."


def _notes(c: Any, later: Sequence[Step], rows: Sequence[MetricRow]) -> Iterator[str]:
    for step in later:
        yield " ".join([f"If it is still blocked: {step.text}", *(f"{line}." for line in step.how)])
    if c.outcome != "worse":
        yield _retest(c.retest, c.retest_samples)
    if c.outcome != "not_worse" and c.checks["cases"].any():
        yield c.sensitivity()
    if any(each.outcome == "not_worse" and each.shift == "worse" for each in rows):
        yield (
            "A row can be “not worse” although its interval shows a fall. The gate allows for how "
            "many figures it tests, and for any margin or tolerance; the interval does not."
        )
    if c.paired and c.checks[["broke", "fixed", "fell", "rose"]].any(axis=None):
        yield (
            "A case broke if it used to pass and now fails, and fell if only its score got worse. "
            "Fixed and rose are the opposites."
        )
    if len(assumed := c.checks.index[c.checks["direction_assumed"]]):
        yield f"Higher was assumed to be better for: {', '.join(assumed)}."
    yield name_runs(c)


def name_runs(c: Any) -> str:
    """Which stored run was compared with which; empty for loose runs."""
    run, approval = c.candidate.header, c.reference[0].header.approval
    before = [each.header.id for each in c.reference if each.header.digest]
    if not (run.digest and before):
        return ""
    runs = f"run {', '.join(before)}"
    against = f"reference {approval.number} ({runs})" if approval else runs
    if str(run.id).startswith("0000-"):  # stored runs are numbered from 1
        return f"Compared a run that is not stored with {against}."
    if run.pooled:
        return f"Compared runs {', '.join(id for id, _ in run.pooled)}, pooled, with {against}."
    itself = " It is part of that reference." if run.id in before else ""
    return f"Compared run {run.id}, of {run.time:%Y-%m-%d %H:%M} UTC, with {against}.{itself}"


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


def _retest(ids: Sequence[str], times: int) -> str:
    more = f" and {len(ids) - MOST_ROWS:,} more" if len(ids) > MOST_ROWS else ""
    return f"Worth asking {times} more times: {', '.join(ids[:MOST_ROWS])}{more}." if ids else ""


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
