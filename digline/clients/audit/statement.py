"""How a suite did over a period: its commitments in each month and pooled, and its trend."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from digline.analysis.pooling import judges_differ
from digline.analysis.trend import Trend
from digline.clients.approvals.chain import StoredApproval, approved_ids
from digline.clients.audit.blocked import Blocked, find_blocked
from digline.clients.audit.breaches import Replaced, examine_replaced
from digline.clients.audit.measuring import Measured, Measuring
from digline.clients.audit.period import Period, month_of
from digline.clients.audit.timeline import HORIZON, Timeline
from digline.clients.audit.trend import follow, is_falling
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.runs.header import Labelling
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord

STATES = ("breached", "falling", "incomplete", "replaced", "unsettled", "recovered", "kept")
"""Of a statement, the gravest first."""


@dataclass(frozen=True, kw_only=True)
class Term:
    """The part of a period that one reference governs."""

    approval: StoredApproval
    reference: Sequence[Run]
    months: Mapping[date, Measured]
    pooled: Measured
    trends: Mapping[str, Trend | None]
    """By the kind of run, up to the last of the period."""
    blocked: Sequence[Blocked]
    """The runs of the period that their own comparison does not clear."""
    followed: Sequence[Run]
    """The runs that were read for the trends."""
    missing: Sequence[RunRecord]
    """The runs that are gone, of the period or of the trends."""
    withdrawn: Sequence[RunRecord]
    """The runs that the trends would have followed, had they not been withdrawn."""


@dataclass(frozen=True, kw_only=True)
class Statement:
    store: SuiteStore
    period: Period
    made: date
    terms: Sequence[Term]
    replaced: Sequence[Replaced]
    """In the months that show no breach, the runs whose place a fuller one took."""
    without_corrections: "Statement | None" = None

    @property
    def runs(self) -> list[Run]:
        """Those of the period."""
        return [run for term in self.terms for run in term.pooled.runs]

    @property
    def sources(self) -> list[Run]:
        """Every run that it rests on."""
        references = [run for term in self.terms for run in term.reference]
        return [*references, *self.runs, *(run for term in self.terms for run in term.followed)]

    @property
    def missing(self) -> list[RunRecord]:
        """The runs that it should rest on, and that are gone."""
        replaced = (each.record for each in self.replaced if each.run is None)
        gone = chain(*(term.missing for term in self.terms), replaced)
        return list({each.id: each for each in gone}.values())

    @property
    def applied(self) -> list[Labelling]:
        """What the records of labels did to the runs that it rests on, or that those replaced."""
        runs = (*self.sources, *(each.run for each in self.replaced if each.run))
        return [each for run in runs for each in run.header.labellings]

    @property
    def labellings(self) -> set[str]:
        """The digests of those records."""
        return {each.digest for each in self.applied}

    @property
    def replaced_breaches(self) -> list[Replaced]:
        return [each for each in self.replaced if each.had_breached]

    @property
    def withdrawn(self) -> list[RunRecord]:
        """The runs of the period, or of its trends, that were withdrawn."""
        followed = {each.id for term in self.terms for each in term.withdrawn}
        records = (each for id, each in self.store.ever.items() if id in self.store.withdrawn)
        return [each for each in records if each.time in self.period or each.id in followed]

    @property
    def missed(self) -> list[date]:
        """The months that went by, after the first acceptance, with no measurement."""
        accepted = approved_ids(self.store.approvals[:1])
        first = [each.time for each in self.store.records if each.id in accepted]
        measured = {month for term in self.terms for month in term.months}
        start = min([*map(month_of, first), *measured])
        over = (month for month in self.period.months if month < self.made.replace(day=1))
        return [month for month in over if month > start and month not in measured]

    @property
    def rejudged(self) -> list[date]:
        """The months with a run that another judge scored than the reference's."""
        return [
            month_of(run.header.time)
            for term in self.terms
            for run in term.pooled.runs
            if run.header.time and judges_differ([term.reference[0], run])
        ]

    @property
    def blocked(self) -> list[Blocked]:
        return [each for term in self.terms for each in term.blocked]

    @property
    def is_measured(self) -> bool:
        """Whether every commitment was measured, as agreed, in every month."""
        has_gaps = self.missed or self.missing or self.rejudged
        states = self._commitment_states
        promised = any(term.reference[0].header.rules.commitments for term in self.terms)
        is_short = "not_measured" in states or (promised and not states)
        return bool(self.runs) and not has_gaps and not is_short

    @property
    def state(self) -> str:
        """The first of `STATES` that applies."""
        trends = [each for term in self.terms for each in term.trends.values()]
        low = _low_ids(trends)
        is_unsure = any(not each or each.outcome == "inconclusive" for each in trends)
        applies = {
            "breached": "breached" in self._commitment_states,
            "falling": any(map(is_falling, trends)),
            "incomplete": not self.is_measured or is_unsure,
            "replaced": bool(self.replaced_breaches),
            "recovered": any(run.header.id in low for run in self.runs),
            "kept": True,
        }
        of_runs = {each.state for each in self.blocked}
        return next(each for each in STATES if applies.get(each) or each in of_runs)

    @property
    def _commitment_states(self) -> set[str]:
        parts = (each for term in self.terms for each in (*term.months.values(), term.pooled))
        return {state for each in parts for state in each.states}


def draw_up(store: SuiteStore, period: Period, made: date, *, travelling: bool) -> Statement:
    """The statement for a period. Each run is held to the reference that was then in force."""
    store.approval(None)
    timeline = store.timeline
    held = [
        (approval.record.number, record)
        for record in timeline.measurements
        if record.time in period and (approval := timeline.in_force(record))
    ]
    held = [each for each in held if not _is_release_test(store, *each, held)]
    if not held:
        raise DiglineError(
            f"The suite {store.suite!r} has no run that was measured in {period.name}, after its "
            "acceptance. `digline log` gives the dates, and `digline import --date` dates a run."
        )
    open_run = store.opener(travelling=travelling)
    terms = []
    for number in sorted({number for number, _ in held}):
        approval = store.approval(number)
        reference = store.reference(approval, travelling=travelling)
        records = [record for under, record in held if under == number]
        terms.append(_term(store, approval, reference, records, open_run))
    breached = {at for term in terms for at, x in term.months.items() if "breached" in x.states}
    replaced = examine_replaced(store, set(period.months) - breached)
    statement = Statement(store=store, period=period, made=made, terms=terms, replaced=replaced)
    if not any(each.corrected for each in statement.applied):
        return statement
    without = draw_up(store.uncorrected(), period, made, travelling=True)
    return replace(statement, without_corrections=without)


def _is_release_test(
    store: SuiteStore, number: int, run: RunRecord, held: Sequence[tuple[int, RunRecord]]
) -> bool:
    """Whether a run was only the test of a release, whose month is measured under that release.

    It is too small to breach anything, and would leave the month's first part not measured.
    """
    if run.id not in approved_ids(store.approvals[number:]):
        return False
    sizes = [each.new_cases or 0 for each in store.approval(number).record.rules.commitments]
    others = {n for n, x in held if x is not run and month_of(x.time) == month_of(run.time)}
    return run.cases < min(sizes, default=0) and min(others, default=0) > number


def _term(
    store: SuiteStore,
    approval: StoredApproval,
    reference: Sequence[Run],
    records: Sequence[RunRecord],
    open_run: Callable[[str], Run],
) -> Term:
    series = list(_followed(store.timeline, approval, records))
    followed = [each for runs in series for each in runs if each.id not in store.deleted]
    measuring = Measuring.of(store, reference, [*followed, *records], open_run)
    with_withdrawn = Timeline(list(store.ever.values()), store.approvals)
    months = measuring.by_month(records)
    first, *others = months.values()
    trends = {str(each[0].kind): follow(store, reference, each, open_run) for each in series}
    compared = [each for each in followed if each in records]
    return Term(
        approval=approval,
        reference=reference,
        months=months,
        pooled=measuring.together(records) if others else first,
        trends=trends,
        blocked=find_blocked(measuring, compared, _low_ids(trends.values())),
        followed=[open_run(each.id) for each in followed],
        missing=[each for each in chain(*series, records) if each.id in store.deleted],
        withdrawn=[
            each
            for each in chain(*_followed(with_withdrawn, approval, records))
            if each.id in store.withdrawn
        ],
    )


def _low_ids(trends: Iterable[Trend | None]) -> set[str | None]:
    return {run.header.id for each in trends if each for run in each.low_runs}


def _followed(
    timeline: Timeline, approval: StoredApproval, records: Sequence[RunRecord]
) -> Iterator[list[RunRecord]]:
    """For each kind: the runs of the period, after as many earlier ones as fill the horizon."""
    ids = {each.id for each in records}
    for kind in sorted({each.kind for each in records}, reverse=True):
        series = timeline.series(approval, kind)
        if places := [at for at, each in enumerate(series) if each.id in ids]:
            yield series[max(0, min(places[0], places[-1] + 1 - HORIZON)) : places[-1] + 1]
