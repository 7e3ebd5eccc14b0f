"""The cases of a sample that are not new, and the commitments without them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.commitments.check import check_commitments
from digline.clients.audit.period import month_of
from digline.clients.store.latest import order_measured
from digline.clients.store.pooled import pool_measurements, without_cases
from digline.clients.store.same_cases import trace_cases
from digline.clients.store.suite import SuiteStore
from digline.runs.run import Run

_UNMEASURED: dict[str, Any] = {
    **dict.fromkeys(("value", "margin"), np.nan),
    **dict.fromkeys(("count", "total", "unjudged"), 0),
    "kept": False,
    "state": "not_measured",
    "lacks": "cases",
}
Repeated = Mapping[str | None, pd.Series]
"""The ids of such cases, by the id of each run that has any."""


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
    origins = trace_cases([*reference, *later])
    found = {
        run.header.id: run.cases["case_id"][batch[origins[at]] != batch[at]]
        for at, run in enumerate(later, len(reference))
    }
    return {id: ids for id, ids in found.items() if len(ids) and id in opened}


def without_repeated(runs: Sequence[Run], repeated: Repeated) -> list[Run]:
    """The runs that have new cases, with those alone."""
    parts = (
        without_cases(run, repeated[run.header.id]) if run.header.id in repeated else run
        for run in runs
    )
    return [each for each in parts if len(each.cases)]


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
