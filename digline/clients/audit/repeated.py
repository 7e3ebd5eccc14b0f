"""The cases of a sample that are not new, and the results without them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.commitments.check import check_commitments
from digline.analysis.gate import Comparison
from digline.analysis.gate.findings import GRAVITY
from digline.clients.audit.period import month_of
from digline.clients.store.latest import order_measured
from digline.clients.store.pooled import pool_measurements, without_cases
from digline.clients.store.same_cases import Overlap, Sample, trace_cases
from digline.clients.store.suite import SuiteStore
from digline.runs.run import Run

_UNMEASURED: dict[str, Any] = {
    **dict.fromkeys(("value", "margin"), np.nan),
    **dict.fromkeys(("count", "total", "unjudged"), 0),
    "kept": False,
    "state": "not_measured",
    "lacks": "cases",
}


@dataclass(frozen=True)
class Repeats:
    """The cases of one run that were measured before."""

    run: Run
    ids: pd.Series
    earlier: Sequence[Run]
    """The runs that first had them."""
    accepted: Collection[str | None]
    """The ids of the reference's runs."""

    @cached_property
    def asked_again(self) -> set[str | None]:
        """The ids of those runs whose cases have new answers, unlike the old rows of a sheet."""
        own = Sample(self.run)
        return {
            each.header.id
            for each in self.earlier
            if not Overlap(Sample(each), own).are_old_rows(accepted=each.header.id in self.accepted)
        }


Repeated = Mapping[str | None, Repeats]
"""By the id of each run that has any."""


def find_repeated(
    store: SuiteStore,
    reference: Sequence[Run],
    runs: Sequence[Run],
    open_run: Callable[[str], Run],
    *,
    by_month: bool = True,
) -> Repeated:
    """The accepted cases and those of an earlier month; unless `by_month`, of any earlier run.

    They are looked for in `runs`, and in the runs that were found to share cases with those.
    """
    accepted = {run.header.id for run in reference}
    opened = {str(run.header.id): run for run in runs if run.header.id not in accepted}
    links = [
        {each.id, id}
        for each in store.records
        for id, how in each.overlaps.items()
        if how == "same"
    ]
    linked = set().union(*(link for link in links if link & opened.keys()))
    wanted = opened.keys() | (linked - accepted - store.replaced)
    records = sorted(
        (each for each in store.records if each.id in wanted and each.kind == "suite"),
        key=order_measured,
    )
    later = [opened.get(each.id) or open_run(each.id) for each in records]
    months = [month_of(each.time).toordinal() for each in records]
    batch = np.array([-1] * len(reference) + (months if by_month else list(range(len(later)))))
    every = [*reference, *later]
    found: dict[str | None, Repeats] = {}
    for at, (run, origin) in enumerate(zip(every, trace_cases(every), strict=True)):
        if run.header.id in opened and (is_old := batch[origin] != batch[at]).any():
            earlier = [every[each] for each in np.unique(origin[is_old])]
            found[run.header.id] = Repeats(run, run.cases["case_id"][is_old], earlier, accepted)
    return found


def without_repeated(runs: Sequence[Run], repeated: Repeated) -> list[Run]:
    """The runs that have new cases, with those alone."""
    parts = (
        without_cases(run, repeated[run.header.id].ids) if run.header.id in repeated else run
        for run in runs
    )
    return [each for each in parts if len(each.cases)]


def judge_what_is_new(
    whole: Comparison,
    runs: Sequence[Run],
    repeated: Repeated,
    gate: Callable[[Run, bool], Comparison],
) -> Comparison:
    """The comparison of a fresh sample's new cases, which old rows would dilute, or else `whole`.

    Cases that were asked again say something of today's system too, so there the graver counts.
    `gate` compares a run, as new cases or case by case. Only the second shows a small loss in
    the accepted ones, and it stands unless the new cases show theirs more surely.
    """
    repeats = [repeated[run.header.id] for run in runs if run.header.id in repeated]
    if whole.paired or not repeats:
        return whole
    chosen, p_of_new = whole, np.inf
    if parts := without_repeated(runs, repeated):
        new = pool_measurements(parts, new_cases=True)
        alone = gate(replace(new, header=whole.candidate.header), True)
        is_graver = GRAVITY.index(alone.outcome) > GRAVITY.index(whole.outcome)
        chosen = alone if is_graver or not any(each.asked_again for each in repeats) else whole
        p_of_new = alone.p_value if _has_loss(alone) else np.inf
    if any(each.asked_again.intersection(each.accepted) for each in repeats):
        paired = gate(whole.candidate, False)
        if _has_loss(paired) and paired.p_value <= p_of_new:
            return replace(paired, rules=whole.rules)  # the settings that give this again
    return chosen


def _has_loss(comparison: Comparison) -> bool:
    return any(each.code == "loss" for each in comparison.findings)


def count_cases(run: Run) -> int:
    return int((~run.cases["suspended"]).sum())


def on_new_alone(
    table: pd.DataFrame, reference: Sequence[Run], runs: Sequence[Run], repeated: Repeated
) -> tuple[pd.DataFrame, int]:
    """The runs' `table` of commitments, with those on new cases measured on the new ones alone.

    Also how many those are.
    """
    rules = reference[0].header.rules
    needs_new = table["new_cases"].notna()
    if parts := without_repeated(runs, repeated):
        new = pool_measurements(parts, new_cases=True).under(rules)
        of_new = check_commitments(new, rules.commitments, reference, fresh=True)[needs_new]
        cases = count_cases(new)
    else:
        of_new, cases = (
            table[needs_new].assign(**_UNMEASURED, needed=table["new_cases"][needs_new]),
            0,
        )
    return pd.concat([table[~needs_new], of_new.astype(table.dtypes)]).sort_index(), cases
