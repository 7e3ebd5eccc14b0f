"""Comparing a run with a suite's approved reference."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

from digline.analysis.gate import Comparison, Finding, compare
from digline.analysis.gate.findings import GRAVITY
from digline.analysis.trend import Trend
from digline.clients.approvals import accumulated
from digline.clients.approvals.chain import StoredApproval
from digline.clients.audit.trend import as_remarks, describe_missing, follow, missing_among, window
from digline.clients.sharing import disclosure
from digline.clients.store import writing
from digline.clients.store.latest import order_measured
from digline.clients.store.pooled import pool_measurements
from digline.clients.store.suite import SuiteStore
from digline.display.view import View
from digline.errors import DiglineError
from digline.runs.redaction import redact
from digline.runs.run import Run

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
    idle = run is None and not store.has_run_since(approval)
    run = approval.record.runs[-1].id if idle else run
    again = partial(compare_stored, store, run, approval.record.number, True, settings)
    new_cases = settings.get("new_cases")
    candidate = partial(
        _pooled, run=run, since=approval, travelling=travelling, new_cases=new_cases
    )
    after, known = candidate(store)
    if isinstance(retests := settings.get("retests"), Run):
        retests, more = _candidate(store, retests, approval, after.redacted)
        settings, known = {**settings, "retests": retests}, known | more
    opened = partial(SuiteStore.reference, travelling=after.redacted, known=known)
    comparison = compare(opened(store, approval), after, **settings)
    if idle:
        return NoRunSinceAcceptance.of(comparison)
    if approval is not store.approvals[0] and comparison.outcome != "worse":
        comparison = accumulated.with_accumulated(comparison, opened(store, store.approvals[0]))
    trend, missing = _trend(store, approval, comparison, settings)
    remarks = [*(as_remarks(trend) if trend else ()), *describe_missing(missing)]
    corrected = any(each.key == "labels.corrected" for each in comparison.findings)
    if corrected and comparison.outcome != "worse":
        without = store.uncorrected()
        outcome = compare(opened(without, approval), candidate(without)[0], **settings).outcome
        if GRAVITY.index(outcome) > GRAVITY.index(comparison.outcome):
            remarks.append(Finding(f"corrections_decide.{outcome}"))
    parts = _parts(replace(comparison, findings=(*comparison.findings, *remarks)))
    withdrawals = tuple(each.digest for each in store.withdrawals)
    return StoredComparison(
        **parts, trend=trend, missing=missing, withdrawals=withdrawals, read_travelling=again
    )


def _trend(
    store: SuiteStore, approval: StoredApproval, comparison: Comparison, settings: Mapping[str, Any]
) -> tuple[Trend | None, tuple[str, ...]]:
    """The trend up to the candidate, and the runs that are missing from it."""
    candidate = comparison.candidate
    last = next((each for each in store.records if each.id == candidate.header.id), None)
    if last is None or len(records := window(store, approval, last)) < 2 or records[-1] is not last:
        return None, ()

    def open_run(id: str) -> Run:
        return store.run(store.find(id), travelling=candidate.redacted)

    found = follow(store, comparison.reference, records, open_run, **settings)
    return found if found and len(found.runs) > 1 else None, missing_among(store, records)


def _pooled(
    store: SuiteStore,
    run: Candidate,
    since: StoredApproval,
    travelling: bool,
    new_cases: bool | None,
) -> tuple[Run, dict[str, str]]:
    if isinstance(run, Run | str) or not isinstance(run, Sequence):
        return _candidate(store, run, since, travelling)
    if not run or any(isinstance(each, Run) for each in run):
        raise DiglineError("To pool runs, give a list of their ids, as `digline log` shows them.")
    stored = sorted(map(store.find, run), key=lambda each: order_measured(each.record))
    runs = [store.run(each, travelling=travelling) for each in stored]
    new_cases = store.on_new_cases if new_cases is None else new_cases
    return pool_measurements(runs, new_cases=new_cases), {}


def _candidate(
    store: SuiteStore, run: Run | str | int | None, since: StoredApproval, travelling: bool
) -> tuple[Run, dict[str, str]]:
    """The run in its stored form and, if it is not stored, the names that it brings."""
    if not isinstance(run, Run):
        return store.run(store.find(run, since), travelling=travelling), {}
    if run.header.digest:
        writing.check_owner(store.folder, run)
        if not store.corrects and run.header.labellings and run.header.suite == store.suite:
            return _candidate(store, run.header.id, since, travelling or run.redacted)
        return redact([run])[0] if travelling else run, {}
    draft = writing.draft(store, run, store.folder.need_key("compare a run that is not stored"), 0)
    store.disclosed |= store.policy.allowed(draft.names)
    made = store.run(draft.stored, travelling=travelling, known=draft.names)
    return made if travelling else replace(made, read_payload=draft.run.read_payload), draft.names
