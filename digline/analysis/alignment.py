"""Lines up the cases of several runs, and reads every verdict under the first one's rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from digline.analysis.replicates import Verdicts, verdicts_by_check
from digline.errors import DiglineError
from digline.runs.direction import implied_direction
from digline.runs.judging import judge
from digline.runs.rules import CheckRule, Direction, scales_differ
from digline.runs.run import Run
from digline.runs.tables import ERROR, SCORED, cluster_codes, decode, encode
from digline.stats.arrays import Bools, Ints, first_of_each, mean_of_known


@dataclass(frozen=True, kw_only=True)
class Cases:
    """Every case of any run. The first run's description of a case comes first."""

    table: pd.DataFrame
    classes: pd.Index
    label: Ints
    groups: pd.Index
    group: Ints
    cluster: Ints | None
    suspended: Bools
    unlabelled: Bools
    """Its label is still to come in the last run."""
    redefined: Bools
    """Its label, or what it expects, is not the same in every run."""
    paired: bool
    """False where the last run's cases are a fresh sample, whatever their ids."""
    of_verdicts: list[Ints]
    """For each run, the case of each of its verdicts, as a position in `table`."""


def _changed_criteria(runs: Sequence[Run], of_verdicts: Sequence[Ints]) -> Ints:
    """The cases that are judged by other criteria in two runs that record them for one check."""
    asked = [
        run.verdicts[["check", "criteria"]].assign(case=case)
        for run, case in zip(runs, of_verdicts, strict=False)
        if run.verdicts["criteria"].count()
    ]
    if all(each.equals(asked[0]) for each in asked[1:]):
        return np.zeros(0, dtype=int)
    known = (rows.dropna(subset="criteria") for rows in asked)
    rows = pd.concat([each.drop_duplicates(["case", "check"]) for each in known]).drop_duplicates()
    return rows["case"][rows.duplicated(["case", "check"])].to_numpy()


def _number_cases(runs: Sequence[Run], last_is_new: bool) -> tuple[pd.Series, list[Ints]]:
    """The ids of all cases in order of appearance, and each run's cases as positions among them."""
    ids = runs[0].cases["case_id"]
    positions: list[Ints] = [np.arange(len(ids), dtype=np.int32)]
    for number, run in enumerate(runs[1:], 2):
        own = run.cases["case_id"]
        found = encode(own, ids[:0] if last_is_new and number == len(runs) else ids)
        if (new := found < 0).any():
            found = np.where(new, len(ids) + np.cumsum(new, dtype=np.int32) - 1, found)
            ids = pd.concat([ids, own[new]], ignore_index=True)
        positions.append(found)
    return ids, positions


def all_cases(runs: Sequence[Run], *, last_is_new: bool = False) -> Cases:
    def stacked(column: str) -> pd.Series:
        return pd.concat([run.cases[column] for run in runs], ignore_index=True)

    case_ids, positions = _number_cases(runs, last_is_new)
    case = np.concatenate(positions)
    of_verdicts = [
        own[encode(run.verdicts["case_id"], run.cases["case_id"])]
        for run, own in zip(runs, positions, strict=True)
    ]
    redefined = np.zeros(len(case_ids), dtype=bool)
    redefined[_changed_criteria(runs[:-1] if last_is_new else runs, of_verdicts)] = True
    described = {"case_id": case_ids.reset_index(drop=True)}
    for column in ("label", "group", "cluster", "expectation"):
        codes, names = pd.factorize(stacked(column))
        first = first_of_each(codes, case, len(case_ids))
        described[column] = decode(first, names)
        if column in ("label", "expectation"):
            redefined[case[(codes >= 0) & (codes != first[case])]] = True
    table = pd.DataFrame(described, copy=False)
    named = [table["label"], *(run.verdicts["predicted"] for run in runs)]
    classes = pd.Index(pd.concat(named, ignore_index=True).dropna().unique())
    group, groups = pd.factorize(table["group"])
    return Cases(
        table=table,
        classes=classes,
        label=encode(table["label"], classes),
        groups=groups,
        group=group,
        cluster=cluster_codes(table),
        suspended=np.bincount(case, stacked("suspended")) > 0,
        unlabelled=encode(case_ids, runs[-1].unlabelled) >= 0,
        redefined=redefined,
        paired=not last_is_new,
        of_verdicts=of_verdicts,
    )


@dataclass(frozen=True, kw_only=True)
class Aligned:
    """One check in every run."""

    name: str
    rule: CheckRule
    other_judge: bool
    other_scale: bool
    other_direction: bool
    """A later run reverses the direction under which the first was judged, or accepted."""
    case: Ints
    """The cases that have the check, as positions among all. Verdicts refer to positions here."""
    rows: list[Verdicts]
    """For each run."""


def aligned(runs: Sequence[Run], cases: Cases) -> Iterator[Aligned]:
    checks = list(dict.fromkeys(check for run in runs for check in run.checks))
    if all((run.verdicts["status"] == "unlabelled").all() for run in runs):
        raise DiglineError("These runs have predictions but no labels yet. Add the labels first.")
    accepted = runs[0].header.approval is not None
    readers = [
        verdicts_by_check(run, number, checks, cases.of_verdicts[number], cases.classes)
        for number, run in enumerate(runs)
    ]
    for name, *parts in zip(checks, *readers, strict=True):
        rules = [run.header.rules.check(name) for run in runs]
        having = [rule for rule, rows in zip(rules, parts, strict=True) if len(rows.case)]
        if not having:  # every run awaits its labels
            continue
        frozen = having[0].model_copy(update={"direction": _direction(name, having)})
        # A pass rate was accepted in one sense. Reversing it must not turn a fall into a gain.
        reversed_ = accepted and frozen.threshold is not None and frozen.sign != having[0].sign
        if reversed_ and mean_of_known(parts[-1].score) < mean_of_known(parts[0].score):
            frozen = frozen.model_copy(update={"direction": "higher"})
        present = np.zeros(len(cases.table), dtype=bool)
        for rows in parts:
            present[rows.case] = True
        case = np.flatnonzero(present).astype(np.int32)
        position = np.cumsum(present, dtype=np.int32) - 1
        parts = [replace(rows, case=position[rows.case]) for rows in parts]
        yield Aligned(
            name=name,
            rule=frozen,
            other_judge=len({rule.judge for rule in rules} - {None}) > 1,
            other_scale=scales_differ(rules),
            other_direction=reversed_
            or any(rule.direction not in (None, frozen.direction) for rule in having),
            case=case,
            rows=_under_one_rule(parts, rules, frozen, len(case), not cases.paired),
        )


def _direction(name: str, rules: Sequence[CheckRule]) -> Direction | None:
    """The first run's direction. Where that left it open, its name or a later run settles it."""
    first, *later = (rule.direction for rule in rules)
    implied = implied_direction(name)
    return first or (implied if implied == "higher" else next(filter(None, later), implied))


def _under_one_rule(
    parts: list[Verdicts], rules: list[CheckRule], frozen: CheckRule, cases: int, last_is_new: bool
) -> list[Verdicts]:
    """Each run's rows, judged by the threshold that each case first had, in the frozen sense."""
    first_threshold = np.full(cases, np.nan)
    for rows in reversed(parts[:-1] if last_is_new and frozen.threshold is not None else parts):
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
    return list(map(_as_scores, rejudged))


def _as_scores(rows: Verdicts) -> Verdicts:
    guessed = np.isnan(rows.threshold) & ~rows.stated & (rows.status != ERROR)
    return replace(rows, status=np.where(guessed, SCORED, rows.status))
