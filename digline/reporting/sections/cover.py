"""The first page: the answer, what to do, the commitments and one chart."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from digline.analysis.calibration.agreement.caution import find_poor_agreement
from digline.analysis.calibration.agreement.result import warn_of_judge
from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.gate.headline import is_better_overall
from digline.analysis.gate.metric_rows import Row, find_limit
from digline.analysis.metrics import PASS_RATE
from digline.analysis.pooling import pool_runs
from digline.display import numbers
from digline.reporting.content import Content, find_check
from digline.reporting.names import short
from digline.reporting.ordering import choose_gravest
from digline.reporting.recommendation import recommend
from digline.reporting.words import Words
from digline.runs.run import Run

FIRST_PAGE_ROWS = 7
"""Commitments and bars together."""
FIRST_COMMITMENTS = 4
"""Any more follow the chart, so that they cannot push the largest loss off the page."""


def fill(report: Content) -> dict[str, Any]:
    comparison, words = report.comparison, report.words
    kept = report.commitments
    commitments = [_commitment(row, report) for row in kept.to_dict("records")]
    room = max(FIRST_PAGE_ROWS - len(kept), 3)
    proven = choose_gravest([each for each in report.of_answers if each.tone == "bad"], 1)
    answers = [*report.of_positive, *(each for each in proven if each not in report.of_positive)]
    chart = choose_gravest([*report.of_checks, *answers], room)
    names = (runs[0].header.name or runs[0].header.model or "" for runs in report.sides)
    # A flat "it has got worse" would contradict a chart whose bars have grown.
    is_worse = comparison.outcome == "worse" and (kept["state"] != "breached").all()
    return {
        "headline": report.worded.headline(words.locale),
        "versions": ["" if words.is_code(name) else short(name) for name in names],
        "in_part": is_worse and is_better_overall(comparison.checks, comparison.findings),
        "advice": recommend(report),
        "commitments": commitments[:FIRST_COMMITMENTS],
        "further": commitments[FIRST_COMMITMENTS:],
        "cautions": warn_of_judges(comparison.reference, words),
        "chart": chart,
        "more": len(report.of_checks) - sum(each.is_check for each in chart),
        "logo": report.branding.logo,
    }


def warn_of_judges(reference: Sequence[Run], words: Words) -> list[str]:
    """On the checks that carry a commitment or a recorded agreement, as they were accepted."""
    rules = reference[0].header.rules
    promised = {find_check(terms.model_dump(), reference[0]) for terms in rules.commitments}
    promised |= {name for name, rule in rules.checks.items() if rule.agreement}
    if not any(promised):
        return []
    accepted = pool_runs(reference)
    return [
        warn_of_judge(words.check(check), poor, words.locale)
        for check in accepted.checks
        if check in promised and (poor := find_poor_agreement(accepted, check))
    ]


def _commitment(row: Row, report: Content) -> dict[str, Any]:
    words, notes = report.words, []
    if unjudged := row["unjudged"]:
        notes.append(
            words("commitment.unjudged", n=unjudged)
            if unjudged % 1 == 0
            else words("commitment.partly_unjudged")
        )
    if twin := _find_other_value(row, report):
        notes.append(words("commitment.differs", value=twin))
    tag, tone = ("kept", "good") if row["kept"] else ("breached", "bad")
    if math.isnan(row["value"]):
        tag, tone = "unmeasured", "neutral" if row["kept"] else "bad"
    if row["state"] == "not_measured":
        tag, tone, notes = "unmeasured", "unsure", []
    terms, result = describe_terms(row, words), describe_result(row, words)
    return {"tag": tag, "tone": tone, "terms": terms, "result": result, "note": " ".join(notes)}


def _find_other_value(row: Row, report: Content) -> str:
    """What the rest of the report gives for the same metric, where that is another figure."""
    if math.isnan(row["value"]):
        return ""
    twins = [each for each in report.measures if each.is_subject_of(row)]
    if len(twins) != 1:
        return ""
    (twin,) = twins
    shown = twin.spell(twin.after if report.compared else twin.before)
    return "" if shown == twin.spell(row["value"]) else shown


def describe_terms(row: Row, words: Words) -> str:
    metric, limit = metric_in(row), find_limit(row)
    floor = spell(row[limit], row, words.locale, exact=True)
    floor = words.exact_percent(row[limit]) if metric.is_rate else floor
    answer: str = "" if pd.isna(row["positive"]) else words.name(row["positive"])
    check: str = "" if pd.isna(row["check"]) else words.check(row["check"])
    field = row["field"] if isinstance(row["field"], str) else None
    if metric is PASS_RATE and not check and limit == "floor":
        terms = words("commitment.passing", floor=floor)
    elif field is not None or (metric.per_class and pd.isna(row["positive"])):
        terms = words.of_values(metric, limit, field, floor=floor)
    else:
        terms = words.of_metric(
            metric, limit, answer or check, floor=floor, answer=answer, check=check
        )
    if pd.isna(row["group"]):
        return terms
    return words("commitment.group", group=words.name(row["group"]), promise=terms)


def describe_result(row: Row, words: Words) -> str:
    if row["state"] == "not_measured":
        return words(f"commitment.lacks.{row['lacks']}", n=row["needed"])
    if math.isnan(row["value"]):
        return words("commitment.unmeasured")
    metric, margin = metric_in(row), abs(row["margin"])
    finer = numbers.digits_to_tell(row[find_limit(row)], row["value"], metric.unit)
    value, counts = spell(row["value"], row, words.locale, finer=finer * (not metric.is_rate)), ""
    if metric.is_rate and 0 < margin < 0.001:  # it must not read as the limit itself
        value = words.percent(row["value"], 2)
    if metric.is_share:
        counts = f" ({words.tally(row['count'], row['total'])})"
    just = "just_" if margin <= (0.0005 if metric.is_rate else 0) else ""
    return words(
        f"commitment.{find_limit(row)}.{just}{'kept' if row['kept'] else 'breached'}",
        value=value,
        counts=counts,
        margin=spell(margin, row, words.locale, change=True).lstrip("+"),
    )
