"""What the client should do: accept or not, and what to ask the supplier for."""

from dataclasses import dataclass

import pandas as pd

from digline.clients.audit.trend import is_falling
from digline.display.view import TONES, Tone, records
from digline.reporting.content import Content, find_check
from digline.reporting.measures import Measure
from digline.reporting.ordering import choose_gravest

MOST_REMEDIES = 3


@dataclass(frozen=True)
class Recommendation:
    state: str
    """An outcome or, for an acceptance, `accepted`, `unfit`, `incomplete` or `pending`."""
    tone: Tone
    decision: str
    requests: list[str]


def recommend(report: Content) -> Recommendation:
    """The recommendation, which follows from the outcome and from what stands behind it."""
    return _on_comparison(report) if report.compared else _on_acceptance(report)


def _on_comparison(report: Content) -> Recommendation:
    comparison, words = report.comparison, report.words
    outcome, requests = comparison.outcome, _for_commitments(report)
    if outcome == "worse":
        if lost := [each for each in report.measures if each.outcome == "worse"]:
            start = _say_where_to_start(lost, report)
            requests.append(words("advice.loss") + f" {start}" * (len(report.measures) > 1))
        if (comparison.spending["outcome"] == "worse").any():
            requests.append(words("advice.spending"))
        requests = requests or [words("advice.fix")]
    elif outcome == "inconclusive":
        remedies = report.remedies[:MOST_REMEDIES]
        requests += [words("advice.settle"), *remedies] if remedies else [words("advice.fix")]
    open_points = _for_additions(report)
    if outcome == "not_worse":
        doubts = {
            "over_time.falling": "advice.trend",
            "corrections_decide": "advice.corrections",
            "lost_part": "advice.lost_part",
        }
        keys = [each.key for each in comparison.findings]
        open_points += [
            words(say) for key, say in doubts.items() if any(k.startswith(key) for k in keys)
        ]
    decision = "reserved" if outcome == "not_worse" and open_points else outcome
    requests = [*requests, *open_points] or [words("advice.nothing")]
    tone = (
        "unsure" if outcome == "not_worse" and is_falling(report.recent_trend) else TONES[outcome]
    )
    table = "advice" if comparison.paired else "advice.new_cases"
    return Recommendation(outcome, tone, words(f"{table}.{decision}"), requests)


def _say_where_to_start(lost: list[Measure], report: Content) -> str:
    """The loss behind the deepest breach, or else the gravest, and the group where it sits."""
    words, table, groups = report.words, report.commitments, report.lost_groups
    accepted = report.comparison.reference[0]
    breached = (find_check(row, accepted) for row in records(table) if row["state"] == "breached")
    promised = ([each for each in lost if each.check == check] for check in breached)
    (gravest,) = choose_gravest(next(filter(None, promised), lost), 1)
    measure = _name_start(gravest, lost)
    group = next(iter(groups["group"][groups["check"] == gravest.check]), None)
    if group is None or words.is_code(group) or not report.is_loss_local:
        return words("advice.start", measure=measure)
    return words("advice.start_in_group", measure=measure, group=words.name(group))


def _name_start(gravest: Measure, lost: list[Measure]) -> str:
    """Its title or, where its check counts fields, the field that lost most."""
    words = gravest.words
    fields = [each for each in lost if each.check == gravest.check and each.field is not None]
    if fields:
        return words("quoted", name=words.field_name(str(choose_gravest(fields, 1)[0].field)))
    return words("quoted", name=gravest.title) if gravest.is_check else gravest.title


def _on_acceptance(report: Content) -> Recommendation:
    words, table = report.words, report.comparison.cases
    requests = _for_commitments(report)
    state, tone = ("unfit", TONES["worse"]) if requests else ("pending", None)
    if unjudged := _count_cases(table[(table["judged_before"] == 0) & ~table["suspended"]]):
        cases = words.count(_count_cases(table))
        requests.append(words("advice.unjudged", n=unjudged, cases=cases))
        if state == "pending":
            state, tone = "incomplete", TONES["inconclusive"]
    if report.comparison.reference[0].header.approval:
        state, tone = "accepted", None
    requests = requests or [words("advice.keep" if state == "accepted" else "advice.judge")]
    return Recommendation(state, tone or "neutral", words(f"advice.{state}"), requests)


def _for_commitments(report: Content) -> list[str]:
    breached = int((report.commitments["state"] == "breached").sum())
    return [report.words("advice.breach", n=breached)] if breached else []


def _for_additions(report: Content) -> list[str]:
    added = report.added
    counts = {
        "added_fail": _count_cases(added[added["fails"]]),
        "added_unjudged": _count_cases(added[added["judged_after"] == 0]),
    }
    return [report.words(f"advice.{key}", n=n) for key, n in counts.items() if n]


def _count_cases(rows: pd.DataFrame) -> int:
    return rows["case_id"].nunique()
