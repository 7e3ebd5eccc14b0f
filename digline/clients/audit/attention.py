"""Whether a suite needs a call, and why: one row of the portfolio."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import pandas as pd

from digline.analysis.commitments.check import check_commitments
from digline.analysis.gate import Comparison, compare
from digline.analysis.gate.settings import settle_pairing
from digline.analysis.metrics import get_metric
from digline.analysis.trend import Trend
from digline.clients.approvals import accumulated, chain
from digline.clients.audit.breaches import (
    States,
    breached_months,
    latest_months,
    measure_months,
    replaced_breaches,
)
from digline.clients.audit.log import describe_breaches
from digline.clients.audit.period import month_of
from digline.clients.audit.timeline import HORIZON
from digline.clients.audit.trend import (
    KINDS,
    describe_missing,
    is_falling,
    latest_trend,
    missing_among,
)
from digline.clients.comparing import StoredComparison, compare_stored, find_doubtful
from digline.clients.store.latest import find_replaced, runs_since
from digline.clients.store.suite import SuiteStore
from digline.display.view import Tone
from digline.errors import DiglineError
from digline.runs.storage.records import RunRecord

NO_RUN = "no_run"
RECENT_MONTHS = 3
"""For so long a breach calls for attention, though later runs keep the commitment."""
REASONS: dict[str, tuple[str, Tone]] = {
    "breached": ("breached", "bad"),
    "worse": ("worse", "bad"),
    "trending_down": ("trending down", "bad"),
    "missing_run": ("a run is missing", "unsure"),
    "replaced_breach": ("a breach was replaced", "unsure"),
    "overdue": ("overdue", "unsure"),
    "damaged": ("damaged", "unsure"),
    "accumulated": ("losses added up", "unsure"),
    "inconclusive": ("inconclusive", "unsure"),
    NO_RUN: ("no run since the acceptance", "unsure"),
    "not_compared": ("not compared", "neutral"),
    "none": ("not worse", "good"),
}
"""The words and the tone of each reason for a call, the most urgent first."""


def assess(store: SuiteStore, now: datetime, overdue_after: int) -> dict[str, Any]:
    """The latest run against the current reference, from travelling files."""
    current = store.approval(None)
    approval, compared = current.record, store.has_run_since(current)
    compared = compared and not store.timeline.predates_acceptance(store.latest().run)
    doubt = None
    if compared:
        latest = store.latest()
        comparison = _compare_latest(store, latest.run)
        if other := find_doubtful(store, latest):
            doubt = latest.describe_doubt(other)
    else:  # the row still gives the model and the commitments, as they were accepted
        accepted = store.reference(current, travelling=True)
        comparison = compare(accepted, accepted[-1])
    last, states = comparison.candidate.header, comparison.commitments["state"]
    assert last.time is not None
    of_runs = comparison.trend if isinstance(comparison, StoredComparison) else None
    trends = [*filter(None, [of_runs, latest_trend(store, current, "capture", travelling=True)])]
    falling = next(filter(is_falling, trends), None)
    lost = [each.check for each in comparison.findings if each.code == "accumulated" and each.check]
    lost = lost if compared else list(approval.lost_since_first)
    followed = (store.timeline.series(current, kind)[-HORIZON:] for kind in KINDS)
    missing = missing_among(store, (each for series in followed for each in series))
    breaches, replaced = _recent_breaches(store, now - timedelta(overdue_after))
    days = (now - last.time).days
    outcome = comparison.outcome if compared else NO_RUN
    applies = {
        "breached": (states == "breached").any() or breaches,
        "trending_down": falling,
        "missing_run": missing,
        "replaced_breach": replaced,
        "overdue": days > overdue_after,
        "accumulated": lost,
        "inconclusive": doubt,
        outcome: True,
    }
    attention = next((each for each in REASONS if applies.get(each)), "none")
    said = [
        doubt,
        comparison.headline() if compared else "No run since the acceptance.",
        *describe_breaches(breaches, replaced),
        f"In production: {falling.headline()}" if falling and falling is not of_runs else None,
        *(each.text() for each in describe_missing(missing)),
        f"It was last measured {days:,} days ago." if applies["overdue"] else None,
        accumulated.warning(lost),
    ]
    return {
        "attention": attention,
        "outcome": attention if outcome == "not_worse" and attention != "none" else outcome,
        "trend": _outcome_of(falling or next(iter(trends), None), missing),
        "headline": " ".join(filter(None, said)),
        "run": last.id if compared else None,
        "commitments": len(states),
        "breached": int((states == "breached").sum()),
        "not_measured": int((states == "not_measured").sum()),
        "margin": comparison.commitments["margin"].loc[_are_rates(comparison.commitments)].min(),
        "model": last.model,
        "reference_model": comparison.reference[0].header.model,
        "reference": approval.number,
        "reference_age": (now - approval.time).days,
        "last_run": last.time,
        "hurt_by": _hurt_by(store, comparison, is_falling(of_runs)),
    }


def _outcome_of(trend: Trend | None, missing: tuple[str, ...]) -> str | None:
    """The comparison's trend ends at the latest run that is here, and a later one may be gone."""
    outcome = trend.outcome if trend else None
    if outcome == "worse":
        return outcome if is_falling(trend) else "recovered"
    return "inconclusive" if missing and outcome else outcome


def _recent_breaches(store: SuiteStore, since: datetime) -> tuple[list[date], list[date]]:
    """The months with a breach, and those in which one was replaced.

    They are among the last that were measured, and any whose labels or further cases came `since`.
    """
    timeline, current = store.timeline, store.approvals[-1]
    changed = {id for x in store.ledger if x.record.time >= since for id in x.record.rescored}
    replacing = (each for each in timeline.measurements if find_replaced([each]))
    changed |= {each.id for each in replacing if (each.stored or each.time) >= since}
    recent = {month_of(each.time) for each in timeline.measurements if each.id in changed}
    followed = timeline.series(current, "suite")
    months = latest_months(followed)
    if len(followed) > 1:
        states = _measure_latest(store, months)
    else:  # its own comparison speaks for a single run
        states = {month: set() for month in months}
    states |= measure_months(store, {month for month in recent if not states.get(month)})
    breached = breached_months(states)
    return breached, replaced_breaches(store, states, breached)


def _measure_latest(store: SuiteStore, months: list[date]) -> States:
    """Back to the third last that was measured. One that lacks labels or cases is not counted."""
    states: States = {}
    wanted = RECENT_MONTHS
    while months and wanted:
        found = measure_months(store, months[-wanted:])
        states, months = states | found, months[:-wanted]
        wanted -= sum("breached" in x or "not_measured" not in x for x in found.values())
    return states


def _compare_latest(store: SuiteStore, latest: RunRecord) -> Comparison:
    """The latest run or, where it has too few new cases, the runs of its month together."""
    since = runs_since(store.records, store.approvals)
    month = [each.id for each in since if month_of(each.time) == month_of(latest.time)]
    if len(month) > 1 and store.on_new_cases and _lacks_cases(store, latest):
        with suppress(DiglineError):  # runs under different judges cannot be pooled
            return compare_stored(store, month, None, True, {})
    return compare_stored(store, latest.id, None, True, {})


def _lacks_cases(store: SuiteStore, latest: RunRecord) -> bool:
    reference = store.reference(store.approvals[-1], travelling=True)
    rules = reference[0].header.rules
    run = store.run(store.find(latest.id), travelling=True).under(rules)
    fresh = settle_pairing(rules, reference, run, None)[1]
    lacks = check_commitments(run, rules.commitments, reference, fresh=fresh)["lacks"]
    return bool((lacks == "cases").any())


def _are_rates(commitments: pd.DataFrame) -> list[bool]:
    """Margins in seconds or money cannot be set beside those in points."""
    return [get_metric(name).is_rate for name in commitments["metric"]]


def _hurt_by(store: SuiteStore, comparison: Comparison, falling: bool) -> str | None:
    """The model, if the suite got worse after a change to it."""
    model, accepted = comparison.candidate.header.model, comparison.reference[0].header.model
    if model != accepted:
        return model if accepted and (falling or comparison.outcome == "worse") else None
    if store.approvals[-1].record.gate != "worse":
        return None
    # The loss was accepted, which does not undo it.
    earlier = store.folder.run_head(store.suite, next(chain.run_paths(store.approvals[-2])))
    return model if earlier.record.model not in (None, model) else None
