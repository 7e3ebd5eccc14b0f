"""What is said of a comparison in words: the verdict, what matters most, and the next step."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from digline.analysis.gate import key_points
from digline.analysis.gate.findings import UNCOVERED, Finding
from digline.analysis.gate.metric_rows import SIDES, MetricRow
from digline.analysis.gate.next_step import Step, is_unstored, list_steps
from digline.display.view import MOST_ROWS, TONES, View
from digline.display.wording import counted, listed

_MORE_STEPS = " If that is not enough, more steps follow below."
_WARNINGS = (
    *("corrections_decide", "accumulated", "missing_runs", *UNCOVERED),
    *("retest_errors", "never_judged", "labels.awaited", "cleared"),
)
"""The remarks that matter more than the figures of a result that passes."""


def lead(c: Any, rows: Sequence[MetricRow]) -> View:
    """The view of a `Comparison` without its tables, given its `metric_rows`."""
    headline, kinds = c.headline(), key_points.rank(c.findings)
    step, *later = list_steps(c, [each for kind in kinds for each in kind])
    return View(
        title=f"{c.outcome.replace('_', ' ').upper()}. {headline}",
        tone=TONES[c.outcome],
        lines=list(filter(None, _points(c, kinds, headline, rows))),
        step=step.text + _MORE_STEPS * bool(later and c.outcome != "worse"),
        how=step.how,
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
        unmatched = any(each.key in ("nothing_right", "unmatched_fields") for each in c.findings)
        told = key_points.tell(kinds, headline, instead)
        return [*told, _never_right(rows) * (not unmatched), _beyond_margin(c), _as_new_cases(c)]
    falling = any(each.key == "over_time.falling" for each in c.findings)
    urgent = _WARNINGS + ("over_time",) * falling
    warnings = [kind for kind in kinds if kind[0].key.startswith(urgent)]
    others = [kind for kind in kinds if not kind[0].key.startswith(urgent)]
    return [
        _never_right(rows),
        *key_points.tell(warnings, headline),
        _largest_change(rows[: len(c.checks)]),
        c.sensitivity(),
        _as_new_cases(c),
        *key_points.tell(others, headline),
    ]


def _beyond_margin(c: Any) -> str:
    """Why a fall that is itself within the margin can be called worse."""
    if c.rules.margin is None or not any(each.code == "loss" and each.check for each in c.findings):
        return ""
    return "The loss is real, and these cases do not show that it stays within the margin."


def _as_new_cases(c: Any) -> str:
    """Where a commitment can bring the weaker test about, with no setting in the rules."""
    implied = any(each.new_cases for each in c.rules.commitments)
    if not (implied and c.rules.new_cases) or c.reference[0].header.rules.new_cases:
        return ""
    return (
        "The cases were compared as new ones, as a whole and not one by one. "
        "If they are the accepted cases, check their ids."
    )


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
    if c.outcome == "inconclusive" and c.checks["cases"].any():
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
    yield _name_runs(c)


def _name_runs(c: Any) -> str:
    """Which stored run was compared with which; empty for loose runs."""
    run, approval = c.candidate.header, c.reference[0].header.approval
    before = [each.header.id for each in c.reference if each.header.digest]
    if not (run.digest and before):
        return ""
    runs = f"run {', '.join(before)}"
    against = f"reference {approval.number} ({runs})" if approval else runs
    if is_unstored(run):
        return f"Compared a run that is not stored with {against}."
    if run.pooled:
        return f"Compared runs {', '.join(id for id, _ in run.pooled)}, pooled, with {against}."
    itself = " It is part of that reference." if run.id in before else ""
    return f"Compared run {run.id}, of {run.time:%Y-%m-%d %H:%M} UTC, with {against}.{itself}"


def _retest(ids: Sequence[str], times: int) -> str:
    more = f" and {len(ids) - MOST_ROWS:,} more" if len(ids) > MOST_ROWS else ""
    return f"Worth asking {times} more times: {', '.join(ids[:MOST_ROWS])}{more}." if ids else ""
