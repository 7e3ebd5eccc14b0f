"""The commitments in each month, as the statement, the portfolio and the log give them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import Self

import pandas as pd

from digline.analysis.commitments.check import check_commitments
from digline.analysis.commitments.counting import metric_of
from digline.analysis.gate.settings import settle_pairing
from digline.clients.audit.period import month_of
from digline.clients.audit.repeated import Repeated, count_cases, find_repeated, on_new_alone
from digline.clients.audit.timeline import on_new_cases
from digline.clients.store.pooled import pool_measurements
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord
from digline.runs.tables import encode


@dataclass(frozen=True, kw_only=True)
class Measured:
    """Runs read as one measurement."""

    runs: Sequence[Run]
    missing: Sequence[RunRecord] = ()
    """Further runs, which are gone. Without them, no commitment is known to be kept."""
    cases: int = 0
    unlabelled: int = 0
    repeated: int = 0
    """Of the cases, those that are not new, where the suite asks for new ones."""
    commitments: pd.DataFrame | None = None
    """As `Comparison.commitments`. None with no runs, or runs under different rules."""
    alone: dict[int, Run] = field(default_factory=dict)
    """By row of `commitments`: the run that it is of, which breached where the pool did not."""
    is_remainder: bool = False
    """It is the rest of the month of the reference's own run, so it owes no full sample."""

    @property
    def states(self) -> set[str]:
        if (table := self.commitments) is None:
            return {"not_measured"}
        is_excused = (table["state"] == "not_measured") & (table["lacks"] == "cases")
        return set(table["state"][~(is_excused & self.is_remainder)])


@dataclass(frozen=True)
class Measuring:
    """Stored runs against the commitments of one reference."""

    store: SuiteStore
    reference: Sequence[Run]
    open_run: Callable[[str], Run]
    repeated: Repeated

    @classmethod
    def of(
        cls,
        store: SuiteStore,
        reference: Sequence[Run],
        records: Sequence[RunRecord],
        open_run: Callable[[str], Run],
    ) -> Self:
        """Ready to measure any of these runs."""
        if not on_new_cases(reference[0].header.rules):
            return cls(store, reference, open_run, {})
        runs = [open_run(each.id) for each in records if each.id not in store.deleted]
        return cls(store, reference, open_run, find_repeated(store, reference, runs, open_run))

    def by_month(self, records: Sequence[RunRecord]) -> dict[date, Measured]:
        """A month's runs are pooled, but no other run makes up for one that breached."""
        months = groupby(records, lambda each: month_of(each.time))
        found = {month: self._with_breaches(self.together(list(mine))) for month, mine in months}
        own = {month_of(run.header.time) for run in self.reference if run.header.time}
        return {month: replace(each, is_remainder=month in own) for month, each in found.items()}

    def together(self, records: Sequence[RunRecord]) -> Measured:
        gone = self.store.deleted
        runs = [self.open_run(each.id) for each in records if each.id not in gone]
        return replace(self._measure(runs), missing=[each for each in records if each.id in gone])

    def breaches_alone(self, run: Run, month: Sequence[Run]) -> bool:
        """Whether a run breaches a commitment without the other runs of its month."""
        return bool((self._alone(run, month)["state"] == "breached").any())

    def _with_breaches(self, month: Measured) -> Measured:
        if len(month.runs) < 2 or not self.reference[0].header.rules.commitments:
            return month
        tables = [
            self._alone(run, month.runs).assign(run=at)
            for at, run in enumerate(month.runs)
            if not self._plainly_keeps(run)
        ]
        if not tables:
            return month
        rows = pd.concat(tables)
        breaches = rows[rows["state"] == "breached"].sort_values("margin", kind="stable")
        breaches = breaches[~breaches.index.duplicated()]
        pooled = month.commitments
        if pooled is not None:
            breaches = breaches[(pooled["state"][breaches.index] != "breached").to_numpy()]
        if breaches.empty:
            return month
        if pooled is None:
            pooled = tables[0].assign(state="not_measured", lacks="same_judge")
        table = pd.concat([pooled.drop(breaches.index), breaches]).drop(columns="run")
        alone = dict(zip(breaches.index, (month.runs[at] for at in breaches["run"]), strict=True))
        return replace(month, commitments=table.sort_index(), alone=alone)

    def _plainly_keeps(self, run: Run) -> bool:
        """A fresh sample's rates need no reference, whose reading would double the time."""
        rules = self.reference[0].header.rules
        return (
            all(each.new_cases and metric_of(each).is_rate for each in rules.commitments)
            and run.header.id not in self.repeated
            and settle_pairing(rules, self.reference, run, None)[1]
            and bool(check_commitments(run.under(rules), rules.commitments)["kept"].all())
        )

    def _alone(self, run: Run, month: Sequence[Run]) -> pd.DataFrame:
        """One run's commitments. A part of the accepted cases is no measurement by itself."""
        table = self._measure([run]).commitments
        assert table is not None
        if table["new_cases"].notna().all():
            return table
        accepted = self.reference[0].cases["case_id"]
        lacking = accepted[encode(accepted, run.cases["case_id"]) < 0]
        if any((encode(lacking, each.cases["case_id"]) >= 0).any() for each in month):
            return table.assign(
                state=table["state"].where(table["new_cases"].notna(), "not_measured")
            )
        return table

    def _measure(self, runs: Sequence[Run]) -> Measured:
        reference, rules = self.reference, self.reference[0].header.rules
        if not runs:
            return Measured(runs=runs)
        try:
            pooled = pool_measurements(runs, new_cases=on_new_cases(rules)).under(rules)
        except DiglineError:
            return Measured(runs=runs)
        fresh = settle_pairing(rules, reference, pooled, None)[1]
        table = check_commitments(pooled, rules.commitments, reference, fresh=fresh)
        cases = new = count_cases(pooled)
        if any(run.header.id in self.repeated for run in runs):
            table, new = on_new_alone(table, reference, runs, self.repeated)
        return Measured(
            runs=runs,
            cases=cases,
            unlabelled=len(pooled.unlabelled),
            repeated=cases - new,
            commitments=table,
        )
