"""Which run is the latest, and whether it came after the acceptance."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from digline.clients.approvals.chain import StoredApproval, approved_ids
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


def find_successors(records: Iterable[RunRecord]) -> dict[str, RunRecord]:
    """By the id of each replaced run, the first that took its place."""
    last_first = sorted(records, key=order_stored, reverse=True)
    return {id: each for each in last_first for id in find_replaced([each])}


def _whole(records: Sequence[RunRecord]) -> list[RunRecord]:
    return [each for each in records if each.finished and each.kind == "suite"]


def runs_since(
    records: Sequence[RunRecord], approvals: Sequence[StoredApproval]
) -> list[RunRecord]:
    """The whole runs, not yet approved, that were measured or stored after the last approved."""
    if not approvals:
        return []
    approved, last = approved_ids(approvals), approved_ids(approvals[-1:])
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


@dataclass(frozen=True)
class Latest:
    """The run that was measured last, and those that somebody could mean instead."""

    run: RunRecord
    rivals: Sequence[RunRecord]
    """They were stored after it, and only a file's dates or a clock put them before it."""

    def is_surely(self, id: str | None) -> bool:
        """Whether this is the latest run, beyond doubt."""
        return id == self.run.id and not (self.run.one_of_several or self.rivals)

    def certain(self) -> RunRecord:
        """The run, or a refusal that asks for one to be named."""
        if not self.is_surely(self.run.id):
            raise DiglineError(self.describe_doubt(next(iter(self.rivals), self.run)))
        return self.run

    def describe_doubt(self, other: RunRecord) -> str:
        if other.one_of_several:
            return (
                f"The last import into {other.suite!r} held several runs, so there is no latest "
                f"one. Name the run, as in --run {other.id}; `digline log` lists them."
            )
        return (
            f"Run {other.id} was stored after run {self.run.id} but is dated before it "
            f"({other.time:%Y-%m-%d %H:%M} against {self.run.time:%Y-%m-%d %H:%M}), so either "
            f"could be the latest. Name the one that you mean: --run {other.id} or --run "
            f"{self.run.id}. To settle it for good, `digline withdraw` run {other.id} and import "
            "it again with --date."
        )


def find_latest(
    suite: str, records: Sequence[RunRecord], approvals: Sequence[StoredApproval]
) -> Latest:
    """The whole run that was measured last: of those since the acceptance, if there are any."""
    since = runs_since(records, approvals)
    passed = find_replaced(records) | (approved_ids(approvals) if since else set())
    runs = [each for each in _whole(records) if each.id not in passed]
    if not runs:
        raise DiglineError(
            f"The suite {suite!r} has no finished run. Store one with `digline import` or "
            "`digline run`, or name a run that `digline log` lists."
        )
    run = max([each for each in since if each.id not in passed] or runs, key=order_measured)
    undated = [each for each in runs if not each.date_given]
    return Latest(run, _stored_last(undated, run, records))


def refuse_missing(latest: Latest, missing: Collection[str]) -> None:
    """Refuse to choose among runs if one that could be the latest is among the `missing`."""
    for run in (each for each in (latest.run, *latest.rivals) if each.id in missing):
        raise DiglineError(
            f"A later run, {run.id}, was stored and is missing, so no other is taken as the "
            f"latest. {RESTORE_OR_WITHDRAW} Or name another run, as with --run."
        )


def _stored_last(
    runs: Sequence[RunRecord], after: RunRecord, records: Sequence[RunRecord]
) -> list[RunRecord]:
    """Of the `runs` that were stored `after` one: the last by the clock, and the last by number.

    Numbers outlast a wrong clock, but say nothing where two merged branches used the same one.
    """
    lasts = [max([after, *runs], key=order_stored)]
    if sum(run_number(each.id) == run_number(after.id) for each in records) == 1:
        lasts.append(max([after, *runs], key=lambda each: run_number(each.id)))
    return list({each.id: each for each in lasts if each is not after}.values())


def passed_over(
    records: Sequence[RunRecord], missing: Sequence[RunRecord], chosen: RunRecord
) -> Iterator[str]:
    """A sentence for each kind of run that somebody may have taken for the latest."""

    def last_of(runs: Sequence[RunRecord]) -> list[RunRecord]:
        return _stored_last([each for each in runs if each.kind == "suite"], chosen, records)[:1]

    for other in last_of(records):
        why = "was measured earlier" if other.finished else "is unfinished"
        yield f"Run {other.id} was stored later, but {why}. To compare it, add --run {other.id}."
    for gone in last_of(missing):
        yield f"A later run, {gone.id}, was stored and is missing. {RESTORE_OR_WITHDRAW}"
