"""Which run is the latest, and whether it came after the acceptance."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from digline.clients.approvals.chain import StoredApproval
from digline.clients.folder import run_number
from digline.errors import DiglineError
from digline.runs.header import Header
from digline.runs.storage.records import RunRecord

RESTORE_OR_WITHDRAW = "Put its file back in runs/ or, if it was a mistake, `digline withdraw` it."
_BEFORE_VERSION_2 = datetime.min.replace(tzinfo=UTC)


def order_stored(record: RunRecord) -> tuple[datetime, int]:
    """Sorts runs by when they were stored."""
    return record.stored or _BEFORE_VERSION_2, run_number(record.id)


def order_measured(record: RunRecord) -> tuple[datetime, datetime, int]:
    """Sorts runs by when they were measured. A clock that ran ahead keeps no run in front."""
    measured = min(record.time, record.stored or record.time)
    return measured.replace(microsecond=0), *order_stored(record)  # most times have whole seconds


def find_replaced(runs: Iterable[RunRecord | Header]) -> set[str]:
    """The ids of the runs whose results one of these holds too, with more labels or cases."""
    return {id for run in runs for id, how in run.overlaps.items() if how == "replaced"}


def _whole(records: Sequence[RunRecord]) -> list[RunRecord]:
    return [each for each in records if each.finished and each.kind == "suite"]


def runs_since(
    records: Sequence[RunRecord], approvals: Sequence[StoredApproval]
) -> list[RunRecord]:
    """The whole runs, not yet approved, that were measured or stored after the last approved."""
    if not approvals:
        return []
    approved = {run.id for each in approvals for run in each.record.runs}
    last = {run.id for run in approvals[-1].record.runs}
    reference = [each for each in records if each.id in last]
    return [
        each
        for each in _whole(records)
        if each.id not in approved
        and any(
            all(order(each) > order(other) for other in reference)
            for order in (order_measured, order_stored)
        )
    ]


def latest(
    suite: str, records: Sequence[RunRecord], approvals: Sequence[StoredApproval]
) -> RunRecord:
    """The whole run that was measured last: of those since the acceptance, if there are any."""
    eligible = runs_since(records, approvals) or _whole(records)
    replaced = find_replaced(eligible)
    eligible = [each for each in eligible if each.id not in replaced]
    if not eligible:
        raise DiglineError(
            f"The suite {suite!r} has no finished run. Store one with `digline import` or "
            "`digline run`, or name a run that `digline log` lists."
        )
    return max(eligible, key=order_measured)


def refuse_one_of_several(record: RunRecord) -> RunRecord:
    if record.one_of_several:
        raise DiglineError(
            f"The last import into {record.suite!r} held several runs, so there is no latest one. "
            f"Name the run, as in --run {record.id}; `digline log` lists them."
        )
    return record


def passed_over(
    records: Sequence[RunRecord], missing: Sequence[RunRecord], chosen: RunRecord
) -> Iterator[str]:
    """A sentence for each kind of run that somebody may have taken for the latest."""

    def last_of(runs: Sequence[RunRecord]) -> RunRecord | None:
        later = (each for each in runs if order_stored(each) > order_stored(chosen))
        return max((each for each in later if each.kind == "suite"), key=order_stored, default=None)

    if other := last_of(records):
        why = "was measured earlier" if other.finished else "is unfinished"
        yield f"Run {other.id} was stored later, but {why}. To compare it, add --run {other.id}."
    if gone := last_of(missing):
        yield f"A later run, {gone.id}, was stored and is missing. {RESTORE_OR_WITHDRAW}"
