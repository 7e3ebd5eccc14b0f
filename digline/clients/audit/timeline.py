"""Which reference each run was measured under. It reads headers alone, without pandas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from digline.clients.approvals.chain import StoredApproval, approved_ids
from digline.clients.store.latest import find_replaced, order_measured
from digline.runs.rules import Rules
from digline.runs.storage.records import RunRecord

T = TypeVar("T")
HORIZON = 12
"""How many of the latest runs a suite's trend follows."""


def on_new_cases(*every: Rules) -> bool:
    """Whether runs may be fresh samples, by the setting or by a commitment on that basis."""
    return any(r.new_cases or any(each.new_cases for each in r.commitments) for r in every)


def last_of_each_day(runs: Sequence[T], time_of: Callable[[T], datetime | None]) -> list[T]:
    """On the same cases, the earlier runs of a day are a developer's tries."""
    return list({(time := time_of(each)) and time.date(): each for each in runs}.values())


@dataclass(frozen=True)
class Timeline:
    records: Sequence[RunRecord]
    approvals: Sequence[StoredApproval]

    @cached_property
    def measurements(self) -> list[RunRecord]:
        """The finished runs and production captures, in the order of their measurement.

        A run is left out once another has taken its place, with more labels or cases.
        """
        whole = [each for each in self.records if each.finished and each.kind != "matrix"]
        replaced = find_replaced(whole)
        return sorted((each for each in whole if each.id not in replaced), key=order_measured)

    def in_force(self, run: RunRecord) -> StoredApproval | None:
        """The reference that a run is held to; None if it came before any, or is that one.

        That is the last one approved before it was measured. Where the past was imported
        afterwards, it is the last one measured before it. A later approval changes neither, and
        one that eases a commitment never holds for what was measured before it was given.
        """
        if self.predates_acceptance(run):
            return None
        agreed = takewhile(
            lambda each: not each.record.eased or each.record.time <= run.time, self.approvals
        )
        known = [
            each
            for each in agreed
            if each.record.number <= run.follows_reference or each.record.time < run.time
        ]
        timely = [each for each in known if each.record.time <= run.time]
        earlier = [each for each in known or self.approvals[:1] if self._precedes(each, run)]
        found = next(reversed(timely or earlier or known), None)
        return None if found is None or run.id in _ids(found) else found

    def predates_acceptance(self, run: RunRecord) -> bool:
        """Whether it was measured on an earlier day than any accepted run."""
        return self.first_day is not None and run.time.date() < self.first_day

    @cached_property
    def first_day(self) -> date | None:
        """That of the earliest accepted run; None if only its import dates the first reference."""
        first, accepted = approved_ids(self.approvals[:1]), approved_ids(self.approvals)
        if not any(each.id in first and _is_dated(each) for each in self.records):
            return None
        return min(each.time.date() for each in self.records if each.id in accepted)

    def held_to(self, run: RunRecord) -> StoredApproval:
        """The current reference, unless that of the run's time is the only fair one.

        A lower floor undoes no earlier breach, and a month that is entered after a release owes
        nothing to that release.
        """
        then, now = self.in_force(run), self.approvals[-1]
        if then is None or run.id in _ids(now):
            return now
        is_eased = any(each.record.eased for each in self.approvals[then.record.number :])
        return then if is_eased or self._is_entered_late(run, now) else now

    def _is_entered_late(self, run: RunRecord, release: StoredApproval) -> bool:
        """Whether it was stored after the approval, and is surely of a day before its runs."""
        own = (self._by_id.get(id) for id in _ids(release))
        return (
            run.follows_reference >= release.record.number
            and on_new_cases(release.record.rules)
            and bool(run.date_given or find_replaced([run]))
            and all(each and run.time.date() < each.time.date() for each in own)
        )

    def series(self, approval: StoredApproval, kind: str) -> list[RunRecord]:
        """The runs of one kind that a trend since this reference follows.

        On the same cases, only the last run of a day counts.
        """
        runs = [
            each
            for each in self.measurements
            if each.kind == kind
            and each.id not in _ids(approval)
            and (self._precedes(approval, each) or self.in_force(each) is approval)
        ]
        if on_new_cases(approval.record.rules) or kind == "capture":
            return runs
        return last_of_each_day(runs, lambda each: each.time)

    @cached_property
    def _by_id(self) -> dict[str, RunRecord]:
        return {each.id: each for each in self.records}

    def _precedes(self, approval: StoredApproval, run: RunRecord) -> bool:
        own = (self._by_id.get(id) for id in _ids(approval))
        return all(each and order_measured(each) < order_measured(run) for each in own)


def _is_dated(run: RunRecord) -> bool:
    """Whether its time is known to be that of the measurement, and not that of the import."""
    return run.date_given or bool(run.stored and run.time < run.stored.replace(microsecond=0))


def _ids(approval: StoredApproval) -> list[str]:
    return [run.id for run in approval.record.runs]
