"""The trend of a suite's stored runs since a reference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from digline.analysis.gate import Finding
from digline.analysis.gate.settings import apply_settings, settle_pairing
from digline.analysis.pooling import judges_differ
from digline.analysis.trend import Trend, trend
from digline.clients.approvals.chain import StoredApproval, approved_ids
from digline.clients.audit.period import month_of
from digline.clients.audit.repeated import find_repeated, without_repeated
from digline.clients.audit.timeline import HORIZON, last_of_each_day, on_new_cases
from digline.clients.store.latest import order_measured
from digline.clients.store.pooled import pool_measurements
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord

KINDS = ("suite", "capture")
"""Of runs. Each has a trend of its own."""
_SETTINGS = ("positive", "new_cases", "alpha")


def window(store: SuiteStore, approval: StoredApproval, last: RunRecord) -> list[RunRecord]:
    """The latest runs of its kind, up to and with `last`."""
    timeline, own = store.timeline, approved_ids([store.approvals[0], approval])
    records = [
        each
        for each in timeline.records
        if order_measured(each) <= order_measured(last) or each.id in own
    ]
    return replace(timeline, records=records).series(approval, last.kind)[-HORIZON:]


def missing_among(store: SuiteStore, records: Iterable[RunRecord]) -> tuple[str, ...]:
    """The ids of those runs that are gone."""
    return tuple(each.id for each in records if each.id in store.deleted)


def describe_missing(ids: Sequence[str]) -> list[Finding]:
    values = {"n": len(ids), "runs": ", ".join(ids)}
    return [Finding("missing_runs", values=values)] if ids else []


def follow(
    store: SuiteStore,
    reference: Sequence[Run],
    records: Sequence[RunRecord],
    open_run: Callable[[str], Run],
    **settings: Any,
) -> Trend | None:
    """The trend over these runs; None if none of them can be compared with the reference.

    While one of them is missing, the trend is not cleared.
    """
    missing = missing_among(store, records)
    if len(missing) == len(records):
        return None
    options = {name: settings[name] for name in _SETTINGS if settings.get(name) is not None}
    runs = [open_run(each.id) for each in records if each.id not in missing]
    is_capture = records[-1].kind == "capture"
    if not is_capture:
        runs = _distinct(store, reference, runs, open_run, options.get("new_cases"))
    try:
        found = trend(reference, runs, **options | ({"new_cases": True} if is_capture else {}))
    except DiglineError:
        return None
    obstacles = (each for each in found.obstacles if is_owed(each, runs[-1]))
    return replace(found, obstacles=(*describe_missing(missing), *obstacles))


def is_owed(gap: Finding, run: Run) -> bool:
    """A capture has only the checks that need no expected answer, so it owes no others."""
    return run.header.kind != "capture" or gap.check in run.checks


def _distinct(
    store: SuiteStore,
    reference: Sequence[Run],
    runs: Sequence[Run],
    open_run: Callable[[str], Run],
    new_cases: bool | None,
) -> list[Run]:
    """The runs on the basis of the last. Of fresh samples, each case counts once."""
    rules = reference[0].header.rules
    if not (new_cases or on_new_cases(rules)):
        return list(runs)
    rules = apply_settings(rules, alpha=None, strict=None, margin=None, new_cases=new_cases)
    fresh = [settle_pairing(rules, reference, run, new_cases)[1] for run in runs]
    alike = [run for run, each in zip(runs, fresh, strict=True) if each == fresh[-1]]
    if not fresh[-1]:
        return last_of_each_day(alike, lambda run: run.header.time)
    repeated = find_repeated(store, reference, alike, open_run, by_month=False)
    samples: list[list[Run]] = []
    for run in without_repeated(alike, repeated):
        if samples and _extends(run, samples[-1]):
            samples[-1].append(run)
        else:
            samples.append([run])
    return [pool_measurements(each, new_cases=True) for each in samples]


def _extends(run: Run, sample: Sequence[Run]) -> bool:
    """Whether it is that month's sample again. The rows that it adds are no run by themselves."""
    months = {month_of(each.header.time) for each in (*sample, run) if each.header.time}
    is_linked = any(run.header.overlaps.get(str(each.header.id)) == "same" for each in sample)
    return is_linked and len(months) == 1 and not judges_differ([*sample, run])


def latest_trend(
    store: SuiteStore, approval: StoredApproval, kind: str, *, travelling: bool
) -> Trend | None:
    """The trend up to the last run, or the last capture."""
    if not (records := store.timeline.series(approval, kind)[-HORIZON:]):
        return None
    reference = store.reference(approval, travelling=travelling)
    return follow(store, reference, records, store.opener(travelling=travelling))


def is_falling(found: Trend | None) -> bool:
    """Whether there is a trend, and its alarm still stands."""
    return found is not None and found.is_falling


def as_remarks(found: Trend) -> list[Finding]:
    """What a comparison says of the trend. It decides nothing there."""
    values = {"n": found.judged}
    earlier = sum(run is not found.runs[-1] for run in found.awaiting)
    awaited = [Finding("labels.awaited_earlier", values={"n": earlier})] * bool(earlier)
    if found.outcome != "worse":
        is_steady = found.outcome == "not_worse" and found.judged > 1
        return [Finding("over_time.steady", values=values)] * is_steady + awaited
    falls = (each for each in found.findings if each.outcome == "worse")
    return [
        Finding("over_time.falling" if is_falling(found) else "over_time.fell", values=values),
        *(replace(each, key=each.key.replace("loss.trend", "over_time")) for each in falls),
        *awaited,
    ]


def describe_trends(
    store: SuiteStore, approval: StoredApproval, *, travelling: bool
) -> list[dict[str, Any]]:
    """For the log: the trend of the runs and of the captures."""
    trends = {kind: latest_trend(store, approval, kind, travelling=travelling) for kind in KINDS}
    return [
        {
            "kind": kind,
            "outcome": found.outcome,
            "first_alarm": None
            if found.first_alarm is None
            else found.runs[found.first_alarm].header.id,
            "headline": found.headline(),
            "findings": [each.text() for each in found.findings],
        }
        for kind, found in trends.items()
        if found
    ]
