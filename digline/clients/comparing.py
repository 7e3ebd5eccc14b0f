"""Comparing a run with a suite's approved reference."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import chain
from typing import Any, Self

import pandas as pd

from digline.analysis.gate import Comparison, Finding, compare
from digline.analysis.gate.findings import GRAVITY, WEIGHTS
from digline.analysis.gate.reasons import describe_commitments
from digline.analysis.trend import Trend
from digline.clients.approvals import accumulated
from digline.clients.approvals.chain import StoredApproval
from digline.clients.audit.repeated import (
    count_cases,
    find_repeated,
    judge_what_is_new,
    on_new_alone,
)
from digline.clients.audit.timeline import on_new_cases
from digline.clients.audit.trend import as_remarks, describe_missing, follow, missing_among, window
from digline.clients.sharing import disclosure
from digline.clients.store.latest import Latest, order_measured
from digline.clients.store.pooled import pool_measurements
from digline.clients.store.suite import SuiteStore
from digline.display.view import View
from digline.errors import DiglineError
from digline.runs.redaction import redact
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord

Candidate = Run | str | int | Sequence[str | int] | None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StoredComparison(Comparison):
    """A comparison with what the rest of the suite's record adds to it."""

    trend: Trend | None
    """Over the latest stored runs up to the candidate, where there are several."""
    missing: tuple[str, ...]
    """The ids of the runs that the trend should follow, and that are gone."""
    withdrawals: tuple[str, ...]
    """The digests of the suite's withdrawals."""
    read_travelling: Callable[[], Comparison]

    def headline(self, locale: str = "en") -> str:
        keys = ("corrections_decide", "over_time.falling")
        decisive = (each for each in self.findings if each.key.startswith(keys))
        return " ".join([super().headline(locale), *(each.text(locale) for each in decisive)])

    def redacted(self) -> Comparison:
        is_bare = all(run.redacted for run in (*self.reference, self.candidate))
        return self if is_bare else self.read_travelling()


class NoRunSinceAcceptance(Comparison):
    """It is `inconclusive`, with the one finding `no_run`. Its tables describe the accepted run."""

    @classmethod
    def of(cls, accepted: Comparison) -> Self:
        """From the comparison of a reference with one of its own runs."""
        parts = _parts(accepted)
        parts["findings"] = (Finding("no_run"),)
        parts["checks"] = accepted.checks.assign(outcome="inconclusive")
        return cls(**parts)

    def headline(self, locale: str = "en") -> str:
        return self.findings[0].text(locale)

    def redacted(self) -> Self:
        return self.of(super().redacted())

    def _view(self) -> View:
        approved = ", ".join(str(run.header.id) for run in self.reference)
        return View(
            title=f"NOT COMPARED. {self.headline()}",
            tone="unsure",
            lines=[f"The reference is run {approved}."],
            step="Store a new run with `digline import` or `digline run`, or name an earlier one "
            "with --run.",
        )


def _parts(comparison: Comparison) -> dict[str, Any]:
    return {each.name: getattr(comparison, each.name) for each in fields(Comparison)}


def compare_stored(
    store: SuiteStore,
    run: Candidate,
    reference: int | None,
    travelling: bool,
    settings: Mapping[str, Any],
) -> Comparison:
    """See `Client.compare`."""
    if (positive := settings.get("positive")) is not None:
        store.policy.declared["class"] |= disclosure.spellings([str(positive)])
    approval = store.approval(reference)
    if run is None:
        store.refuse_missing_latest(approval)
    idle = run is None and not store.has_run_since(approval)
    if run is None:
        run = approval.record.runs[-1].id if idle else pick_latest(store, reference, settings)
    if reference is None and not idle:
        approval = _held_to(store, run)
    again = partial(compare_stored, store, run, approval.record.number, True, settings)
    new_cases = settings.get("new_cases")
    candidate = partial(_pooled, run=run, travelling=travelling, new_cases=new_cases)
    after, known = candidate(store)
    if isinstance(retests := settings.get("retests"), Run):
        retests, more = _candidate(store, retests, after.redacted)
        settings, known = {**settings, "retests": retests}, known | more
    opened = partial(SuiteStore.reference, travelling=after.redacted, known=known)
    comparison = compare(opened(store, approval), after, **settings)
    if idle:
        return NoRunSinceAcceptance.of(comparison)
    open_run = store.opener(travelling=after.redacted)
    comparison = counting_once(store, approval, comparison, open_run, settings)
    if approval is not store.approvals[0] and comparison.outcome != "worse":
        comparison = accumulated.with_accumulated(comparison, opened(store, store.approvals[0]))
    trend, missing = _trend(store, approval, comparison, open_run, settings)
    remarks = [*(as_remarks(trend) if trend else ()), *describe_missing(missing)]
    corrected = any(each.key == "labels.corrected" for each in comparison.findings)
    if corrected and comparison.outcome != "worse":
        without = store.uncorrected()
        whole = compare(opened(without, approval), candidate(without)[0], **settings)
        open_run = without.opener(travelling=after.redacted)
        outcome = counting_once(without, approval, whole, open_run, settings).outcome
        if GRAVITY.index(outcome) > GRAVITY.index(comparison.outcome):
            remarks.append(Finding(f"corrections_decide.{outcome}"))
    parts = _parts(replace(comparison, findings=(*comparison.findings, *remarks)))
    withdrawals = tuple(each.digest for each in store.withdrawals)
    return StoredComparison(
        **parts, trend=trend, missing=missing, withdrawals=withdrawals, read_travelling=again
    )


def pick_latest(
    store: SuiteStore, reference: int | None = None, settings: Mapping[str, Any] = {}
) -> str:
    """The id of the run to compare when none is named, unless that choice could hide a loss."""
    since = None if reference is None else store.approval(reference)
    store.refuse_missing_latest(since)
    latest = store.latest(since)
    if other := find_doubtful(store, latest, reference, settings):
        raise DiglineError(latest.describe_doubt(other))
    return latest.run.id


def gravest_latest(store: SuiteStore) -> str:
    """The id of the run to open where one can be chosen afterwards, as in a notebook."""
    store.refuse_missing_latest()
    latest = store.latest()
    return (find_doubtful(store, latest) or latest.run).id


def find_doubtful(
    store: SuiteStore,
    latest: Latest,
    reference: int | None = None,
    settings: Mapping[str, Any] = {},
) -> RunRecord | None:
    """A run that could be the latest too and has a graver outcome, or that came with others."""

    @cache
    def gravity(id: str) -> int:
        try:
            comparison = compare_stored(store, id, reference, True, {**settings, "retests": None})
        except DiglineError:  # what cannot be compared is not cleared
            return GRAVITY.index("inconclusive")
        return GRAVITY.index(comparison.outcome)

    several = (each for each in (latest.run, *latest.rivals) if each.one_of_several)
    graver = (each for each in latest.rivals if gravity(each.id) > gravity(latest.run.id))
    return next(chain(several, graver), None)


def compare_alone(
    store: SuiteStore, approval: StoredApproval, run: RunRecord, open_run: Callable[[str], Run]
) -> Comparison:
    """The outcome that `compare_stored` gives one run, without the remarks on the other runs."""
    comparison = compare(store.reference(approval, travelling=True), open_run(run.id))
    return counting_once(store, approval, comparison, open_run, {})


def _held_to(store: SuiteStore, run: Candidate) -> StoredApproval:
    """The reference for a run when none is named."""
    current = store.approval(None)
    if len(store.approvals) == 1:
        return current
    if isinstance(run, Run):
        records = [each for each in store.records if each.id == run.header.id]
    else:
        names = run if isinstance(run, Sequence) and not isinstance(run, str) else [run]
        records = [store.find(each).record for each in names if not isinstance(each, Run)]
    held = map(store.timeline.held_to, records)
    return min(held, key=lambda each: each.record.number, default=current)


def counting_once(
    store: SuiteStore,
    approval: StoredApproval,
    comparison: Comparison,
    open_run: Callable[[str], Run],
    settings: Mapping[str, Any],
) -> Comparison:
    """A fresh sample's comparison, without the cases that were measured before."""
    header, reference = comparison.candidate.header, comparison.reference
    ids = [id for id, _ in header.pooled] or [str(header.id)]
    records = [each for each in store.records if each.id in ids]
    if not records or not on_new_cases(approval.record.rules):
        return comparison
    around = {each.id for each in (*window(store, approval, records[-1]), *records)}
    present = [open_run(id) for id in around if id not in store.deleted]
    repeated = find_repeated(store, reference, present, open_run)
    if not repeated.keys() & set(ids):
        return comparison
    runs = [open_run(each.id) for each in records]
    table, new = on_new_alone(comparison.commitments, reference, runs, repeated)
    repeats, key = count_cases(comparison.candidate) - new, "repeated"
    owes_new = table["new_cases"].notna()
    # A release is held to the floors on all its cases, unless it has enough new ones to keep them.
    stands = (comparison.commitments["state"] == "breached") | (table["state"] == "not_measured")
    if comparison.paired and (stands | ~owes_new).all():
        key = "repeated.release"
    elif comparison.paired:
        rows = pd.concat([comparison.commitments[stands], table[~stands]])
        comparison = _with_commitments(comparison, rows.sort_index())
    elif owes_new.any():
        comparison = _with_commitments(comparison, table)
        key = key if new else "not_measured.repeated"

    def gate(run: Run, new_cases: bool) -> Comparison:
        said: dict[str, Any] = {**settings, "new_cases": new_cases, "retests": None}
        return compare(reference, run, **said)

    judged = judge_what_is_new(comparison, runs, repeated, gate)
    if judged.paired and not comparison.paired:
        return counting_once(store, approval, judged, open_run, settings)
    return _with_findings(judged, [Finding(key, values={"n": repeats}), *judged.findings])


def _with_commitments(comparison: Comparison, table: pd.DataFrame) -> Comparison:
    findings = [
        *describe_commitments(table, "breached", comparison.rules),
        *describe_commitments(table, "not_measured", comparison.rules),
        *(each for each in comparison.findings if each.code not in ("breach", "not_measured")),
    ]
    return _with_findings(replace(comparison, commitments=table), findings)


def _with_findings(comparison: Comparison, findings: Iterable[Finding | None]) -> Comparison:
    ranked = sorted(filter(None, findings), key=lambda each: WEIGHTS.index(each.outcome))
    return replace(comparison, findings=tuple(ranked))


def _trend(
    store: SuiteStore,
    approval: StoredApproval,
    comparison: Comparison,
    open_run: Callable[[str], Run],
    settings: Mapping[str, Any],
) -> tuple[Trend | None, tuple[str, ...]]:
    """The trend up to the candidate, and the runs that are missing from it."""
    candidate = comparison.candidate
    last = next((each for each in store.records if each.id == candidate.header.id), None)
    if last is None or len(records := window(store, approval, last)) < 2 or records[-1] is not last:
        return None, ()
    found = follow(store, comparison.reference, records, open_run, **settings)
    return found if found and len(found.runs) > 1 else None, missing_among(store, records)


def _pooled(
    store: SuiteStore, run: Candidate, travelling: bool, new_cases: bool | None
) -> tuple[Run, dict[str, str]]:
    if isinstance(run, Run | str) or not isinstance(run, Sequence):
        return _candidate(store, run, travelling)
    if not run or any(isinstance(each, Run) for each in run):
        raise DiglineError("To pool runs, give a list of their ids, as `digline log` shows them.")
    stored = sorted(map(store.find, run), key=lambda each: order_measured(each.record))
    runs = [store.run(each, travelling=travelling) for each in stored]
    new_cases = store.on_new_cases if new_cases is None else new_cases
    return pool_measurements(runs, new_cases=new_cases), {}


def _candidate(
    store: SuiteStore, run: Run | str | int | None, travelling: bool
) -> tuple[Run, dict[str, str]]:
    """The run in its stored form and, if it is not stored, the names that it brings."""
    if not isinstance(run, Run):
        return store.run(store.find(run), travelling=travelling), {}
    from digline.clients.store import writing  # slow to import, and stored runs do without it

    if run.header.digest:
        writing.check_owner(store.folder, run)
        if not store.corrects and run.header.labellings and run.header.suite == store.suite:
            return _candidate(store, run.header.id, travelling or run.redacted)
        return redact([run])[0] if travelling else run, {}
    draft = writing.draft(store, run, store.folder.need_key("compare a run that is not stored"), 0)
    store.disclosed |= store.policy.allowed(draft.names)
    made = store.run(draft.stored, travelling=travelling, known=draft.names)
    return made if travelling else replace(made, read_payload=draft.run.read_payload), draft.names
