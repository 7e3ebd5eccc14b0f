"""Several runs of one system, read as one run with more samples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from digline.display.wording import counted
from digline.errors import DiglineError
from digline.runs.redaction import comparable_headers
from digline.runs.rules import scales_differ
from digline.runs.run import Run
from digline.stats.arrays import Ints


def as_runs(runs: Run | Sequence[Run]) -> tuple[Run, ...]:
    """A run, or the runs of a reference, as a tuple."""
    found = tuple(runs) if isinstance(runs, Iterable) else (runs,)
    if not found or not all(isinstance(run, Run) for run in found):
        raise DiglineError("`run` must be a run or a list of runs. Read a file with digline.load.")
    # Files of other tools name their client, and have no identity.
    owners = {run.header.client_id for run in found} - {None}
    if len(owners or {run.header.client for run in found} - {None}) > 1:
        raise DiglineError("These runs belong to different clients. Give the runs of one client.")
    return comparable_headers(found)


def _first_samples(runs: Sequence[Run]) -> Ints:
    """The number that each run's sample 0 has in `pool_runs(runs)`."""
    return np.cumsum([0, *(int(run.verdicts["sample"].max()) + 1 for run in runs[:-1])])


def find_runs(runs: Sequence[Run], sample: Ints) -> Ints:
    """For these samples of `pool_runs(runs)`, the position of the run that each came from."""
    return np.searchsorted(_first_samples(runs)[1:], sample, "right")


def with_retests(candidate: Run, retests: Run) -> Run:
    """The candidate, with further samples of its cases as confirmations, which enter no rate."""
    rows = retests.verdicts
    known = rows["case_id"].isin(candidate.cases["case_id"]) & rows["check"].isin(candidate.checks)
    if not known.all():
        raise DiglineError(
            f"{retests.header.source or 'The retests'}: {(~known).sum():,} of {len(known):,} "
            "results are for a case or a check that the candidate lacks. Give the retests the same "
            "case ids and the same names for their checks."
        )
    newly_unlabelled = retests.unlabelled.difference(candidate.unlabelled)
    if other := len(find_asked_otherwise(candidate, retests).union(newly_unlabelled)):
        raise DiglineError(
            f"{retests.header.source or 'The retests'}: the label or the expected answer of "
            f"{counted(other, 'case')} is missing, or is not the candidate's. Copy it unchanged."
        )
    if judges_differ(as_runs([candidate, retests])):
        raise DiglineError(
            f"{retests.header.source or 'The retests'}: these results were judged in another way "
            "than the candidate's. Run them again with the same checks."
        )

    def confirming(run: Run) -> Run:
        twin = run.read_travelling
        verdicts = run.verdicts.assign(confirmation=True)
        return replace(
            run, verdicts=verdicts, read_travelling=twin and (lambda: confirming(twin()))
        )

    return pool_runs(as_runs([candidate, confirming(retests)]))


def find_asked_otherwise(first: Run, second: Run) -> set[str]:
    """The cases for which two runs record different labels, expected values or criteria."""
    found: set[str] = set()
    for table, keys, column in (
        ("cases", ["case_id"], "label"),
        ("cases", ["case_id"], "expectation"),
        ("verdicts", ["case_id", "check"], "criteria"),
    ):
        new, old = (getattr(run, table)[[*keys, column]].dropna() for run in (second, first))
        both = new.merge(old[old["case_id"].isin(new["case_id"])], on=keys)
        found |= set(both["case_id"][both[f"{column}_x"] != both[f"{column}_y"]])
    return found


def pool_runs(runs: Sequence[Run]) -> Run:
    """One run with the samples of all, under the header and rules of the first."""
    first, *others = runs
    if not others:
        return first
    rules = first.header.rules
    alike = [run if run.header.rules == rules else run.under(rules) for run in runs]
    starts = _first_samples(runs).tolist()

    def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(
            [t.assign(sample=t["sample"] + start) for t, start in zip(tables, starts, strict=True)],
            ignore_index=True,
        )

    cases = pd.concat([run.cases for run in runs]).drop_duplicates("case_id", ignore_index=True)
    twins = [run.read_travelling for run in runs if run.read_travelling]
    return replace(
        first,
        verdicts=joined([run.verdicts for run in alike]),
        cases=cases,
        read_payload=lambda: joined([run.payload for run in runs]),
        read_travelling=(lambda: pool_runs([read() for read in twins]))
        if len(twins) == len(runs)
        else None,
    )


def judges_differ(runs: Sequence[Run], check: str | None = None) -> bool:
    """Whether two of the runs record other judges or scales for this check, or else for any."""
    rules = [run.header.rules for run in runs]
    checks = {check} if check else {name for each in rules for name in each.checks}
    alike = ([each.check(name) for each in rules] for name in checks)
    return any(len({x.judge for x in each} - {None}) > 1 or scales_differ(each) for each in alike)
