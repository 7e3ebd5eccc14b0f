"""The months in which a commitment was breached, and the breaches that a fuller run replaced."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from digline.clients.audit.measuring import Measuring
from digline.clients.audit.period import month_of
from digline.clients.audit.timeline import HORIZON
from digline.clients.store.latest import find_successors
from digline.clients.store.suite import SuiteStore
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord

States = dict[date, set[str]]
"""By month, the states of its commitments."""


@dataclass(frozen=True, kw_only=True)
class Replaced:
    """A run whose place was taken by one with more cases, or with results for its errors."""

    record: RunRecord
    successor: RunRecord
    run: Run | None
    """Under the labels that it had until then. None if it is missing."""
    had_breached: bool


def measure_months(store: SuiteStore, months: Collection[date]) -> States:
    """As a statement gives them, under whichever references were in force."""
    timeline = store.timeline
    records = [each for each in timeline.measurements if month_of(each.time) in months]
    held = [(each, timeline.in_force(each)) for each in records]
    open_run = store.opener(travelling=True)
    found: States = {}
    for then in {each.digest: each for _, each in held if each}.values():
        if then.record.rules.commitments:
            mine = [record for record, under in held if under is then]
            measuring = Measuring.of(store, store.reference(then, travelling=True), mine, open_run)
            for month, measured in measuring.by_month(mine).items():
                found.setdefault(month, set()).update(measured.states)
    return found


def breached_months(states: Mapping[date, set[str]]) -> list[date]:
    return sorted(month for month, each in states.items() if "breached" in each)


def latest_months(runs: Iterable[RunRecord]) -> list[date]:
    """The months of these runs; the last 12 at most."""
    return sorted({month_of(each.time) for each in runs})[-HORIZON:]


def examine_replaced(store: SuiteStore, months: Collection[date]) -> list[Replaced]:
    """The runs of these months that were replaced, unless that only added labels.

    One whose labels were corrected always counts, as its successor has them without the record.
    """
    timeline, found = store.timeline, []
    successors = find_successors(store.records)
    corrected = {id for x in store.ledger if x.record.corrected for id in x.record.rescored}
    for record in (each for each in timeline.records if month_of(each.time) in months):
        successor = successors.get(record.id)
        if not successor or (_adds_only_labels(successor, record) and record.id not in corrected):
            continue
        approval = timeline.in_force(record)
        if not (approval and approval.record.rules.commitments):
            continue
        run, had_breached = None, False
        if record.id not in store.deleted:
            then = store.labelled_before(successor)
            reference = then.reference(approval, travelling=True)
            open_run = then.opener(travelling=True)
            run, measuring = open_run(record.id), Measuring.of(then, reference, [record], open_run)
            had_breached = measuring.breaches_alone(run, [open_run(successor.id)])
        found.append(
            Replaced(record=record, successor=successor, run=run, had_breached=had_breached)
        )
    return found


def _adds_only_labels(successor: RunRecord, record: RunRecord) -> bool:
    def errors(run: RunRecord) -> int:
        return sum(each.cases - each.judged for each in run.checks.values())

    return successor.cases <= record.cases and errors(successor) >= errors(record)


def replaced_breaches(
    store: SuiteStore, months: Iterable[date], breached: Collection[date]
) -> list[date]:
    """Those of the months whose only breach is in a run that was replaced."""
    found = examine_replaced(store, set(months).difference(breached))
    return sorted({month_of(each.record.time) for each in found if each.had_breached})
