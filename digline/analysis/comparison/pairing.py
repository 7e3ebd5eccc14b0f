"""Lines up the cases of both sides, and reads every verdict under the reference's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from digline.analysis.samples import Rows, Samples, rows_by_check
from digline.runs.judging import judge
from digline.runs.rules import CheckRule
from digline.runs.run import Run
from digline.runs.tables import ERROR, SCORED, cluster_codes, decode, encode
from digline.stats.arrays import Bools, Floats, Ints
from digline.stats.loss.passes import Passes


@dataclass(frozen=True, kw_only=True)
class Cases:
    """Every case of either side. The reference's description of a case comes first."""

    table: pd.DataFrame
    classes: pd.Index
    label: Ints
    groups: pd.Index
    group: Ints
    cluster: Ints | None
    suspended: Bools
    redefined: Bools
    """Its label, or what it expects, is not the same on both sides."""


def all_cases(runs: Sequence[Run]) -> Cases:
    stacked = pd.concat([run.cases for run in runs], ignore_index=True)
    case, case_ids = pd.factorize(stacked["case_id"])
    table = pd.DataFrame({"case_id": case_ids})
    redefined = np.zeros(len(table), dtype=bool)
    for column in ("label", "group", "cluster", "expectation"):
        codes, names = pd.factorize(stacked[column])
        filled = np.flatnonzero(codes >= 0)[::-1]
        first = np.full(len(table), -1)
        first[case[filled]] = codes[filled]
        table[column] = decode(first, names)
        if column in ("label", "expectation"):
            redefined[case[(codes >= 0) & (codes != first[case])]] = True
    named = [table["label"], *(run.verdicts["predicted"].dropna() for run in runs)]
    classes = pd.Index(pd.concat(named).dropna().unique())
    group, groups = pd.factorize(table["group"])
    return Cases(
        table=table,
        classes=classes,
        label=encode(table["label"], classes),
        groups=groups,
        group=group,
        cluster=cluster_codes(table),
        suspended=np.bincount(case, stacked["suspended"]) > 0,
        redefined=redefined,
    )


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One check on both sides. Its arrays run over the cases that have the check."""

    name: str
    rule: CheckRule
    other_judge: bool
    case: Ints
    """Positions among all cases."""
    before: Samples
    after: Samples
    confirmations: Samples
    set_aside: Bools
    """Suspended, or judged under rules that cannot be brought back to the reference's."""

    @cached_property
    def common(self) -> Bools:
        """The cases that both sides judged, under the same rules."""
        return (self.before.judged > 0) & (self.after.judged > 0) & ~self.set_aside

    @cached_property
    def has_verdict(self) -> Bools:
        """The common cases that pass or fail, rather than only having a score."""
        return self.common & ~np.isnan(self.before.share) & ~np.isnan(self.after.share)

    @cached_property
    def graded(self) -> bool:
        """Whether the scores say anything that pass and fail do not."""
        return any(
            ((rows.status == SCORED) | ((rows.score != 0) & (rows.score != 1)))[
                rows.status != ERROR
            ].any()
            for rows in (self.before.rows, self.after.rows)
        )

    @cached_property
    def passes(self) -> Passes:
        return Passes(self.before.runs, len(self.after.runs))

    def values(self, side: Samples) -> Floats:
        """Each case's mean, turned so that higher is better."""
        return self.rule.sign * side.mean if self.graded else side.share


def pairs(reference: Sequence[Run], candidate: Run, cases: Cases) -> Iterator[Pair]:
    runs = [*reference, candidate]
    checks = list(dict.fromkeys(check for run in runs for check in run.checks))
    readers = [
        rows_by_check(run, number, checks, cases.table["case_id"], cases.classes)
        for number, run in enumerate(runs)
    ]
    for name, *parts in zip(checks, *readers, strict=True):
        rules = [run.header.rules.check(name) for run in runs]
        first = next(number for number, rows in enumerate(parts) if len(rows.case))
        present = np.zeros(len(cases.table), dtype=bool)
        for rows in parts:
            present[rows.case] = True
        case, position = np.flatnonzero(present), np.cumsum(present, dtype=np.int32) - 1
        parts = [replace(rows, case=position[rows.case]) for rows in parts]
        *before, after = _under_one_rule(parts, rules, rules[first], len(case))
        counted, extra = Rows.join(before), after.confirmation
        other_judge = len({rule.judge for rule in rules} - {None}) > 1
        yield Pair(
            name=name,
            rule=rules[first],
            other_judge=other_judge,
            case=case,
            before=Samples(counted[~counted.confirmation], len(case)),
            after=Samples(after[~extra], len(case)),
            confirmations=Samples(after[extra], len(case)),
            set_aside=(cases.suspended | cases.redefined)[case] | other_judge,
        )


def _under_one_rule(
    parts: list[Rows], rules: list[CheckRule], frozen: CheckRule, cases: int
) -> list[Rows]:
    """Each run's rows, judged by the threshold that each case first had, in the frozen sense."""
    first_threshold = np.full(cases, np.nan)
    for rows in reversed(parts):
        judged = rows.status != ERROR
        first_threshold[rows.case[judged]] = rows.threshold[judged]
    if frozen.threshold is not None:
        first_threshold[np.isnan(first_threshold)] = frozen.threshold
    rejudged = []
    for rows, rule in zip(parts, rules, strict=True):
        threshold = first_threshold[rows.case]
        moved = (threshold != rows.threshold) & ~(np.isnan(threshold) & np.isnan(rows.threshold))
        reopened = (moved | (~rows.stated & (rule.sign != frozen.sign))) & (rows.status != ERROR)
        if reopened.any():
            sign, check = np.full(len(moved), frozen.sign), np.zeros(len(moved), dtype=int)
            status = judge(rows.score, threshold, sign, check, np.where(reopened, -1, rows.status))
            rows = replace(rows, status=status, threshold=threshold, stated=rows.stated & ~moved)
        rejudged.append(rows)
    if not any((rows.status == SCORED).any() for rows in rejudged):
        return rejudged
    # Zeros and ones are fail and pass only if they are all that either side has.
    return [
        replace(rows, status=np.where(guessed, SCORED, rows.status))
        for rows in rejudged
        for guessed in [np.isnan(rows.threshold) & ~rows.stated & (rows.status != ERROR)]
    ]
