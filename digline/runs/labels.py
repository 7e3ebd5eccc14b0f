"""Scoring predictions against labels, which may come late or be corrected."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from digline.runs.judging import apply_rules
from digline.runs.run import Run
from digline.runs.tables import ERROR, PAYLOAD, STATUSES, UNLABELLED, conform, decode, encode
from digline.stats.arrays import Bools, Floats

VERDICT_KEYS = ["case_id", "check", "sample"]
SCORED_AGAIN = ["score", "criteria", "counts"]
"""What a label that is a list or an object decides in a verdict."""


@dataclass(frozen=True)
class Change:
    """The ids of the cases that gained a label, and of those that got another."""

    added: frozenset[str] = frozenset()
    corrected: frozenset[str] = frozenset()

    def __or__(self, other: "Change") -> "Change":
        corrected = self.corrected | other.corrected
        return Change((self.added | other.added) - corrected, corrected)

    def __bool__(self) -> bool:
        return bool(self.added or self.corrected)


def _compare_labels(
    ids: pd.Series, old: pd.Series, new: pd.Series, correct: bool
) -> tuple[pd.Series, Change]:
    """Which rows take the new label. Unless `correct`, only those that have none."""
    added = new.notna() & old.isna()
    corrected = new.notna() & old.notna() & (new != old) & correct
    return added | corrected, Change(*(frozenset(ids[at].tolist()) for at in (added, corrected)))


def _agreement(verdicts: pd.DataFrame, cases: pd.DataFrame) -> Floats:
    """1 where a prediction is its case's label, 0 where not, and NaN where either is missing."""
    label, classes = pd.factorize(cases["label"])
    label = label[encode(verdicts["case_id"], cases["case_id"])]
    known = verdicts["predicted"].notna().to_numpy() & (label >= 0)
    return np.where(known, encode(verdicts["predicted"], classes) == label, np.nan)


def _scored_by_labels(verdicts: pd.DataFrame, agreement: Floats) -> Bools:
    """The predictions of the checks whose scores say only whether they are right."""
    check = pd.factorize(verdicts["check"])[0]
    predicts, score = verdicts["predicted"].notna().to_numpy(), verdicts["score"].to_numpy()
    other = predicts & ~np.isnan(score) & (score != agreement)
    return np.asarray(predicts & (np.bincount(check, other) == 0)[check])


def mark_unlabelled(verdicts: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Give the status `unlabelled` to predictions that only a missing label keeps undecided."""
    waiting = verdicts["predicted"].notna() & verdicts["score"].isna() & verdicts["status"].isna()
    if not waiting.any():
        return verdicts
    agreement = _agreement(verdicts, cases)
    waiting &= np.isnan(agreement) & _scored_by_labels(verdicts, agreement)
    return verdicts.assign(status=verdicts["status"].mask(waiting, STATUSES[UNLABELLED]))


def relabel(run: Run, labels: pd.Series, *, correct: bool = True) -> tuple[Run, Change]:
    """The run with these classes for the rows of its `cases`, and its predictions scored again.

    A check with scores of its own, such as a confidence, keeps them.
    """
    old = run.cases["label"]
    taken, change = _compare_labels(run.cases["case_id"], old, labels, correct)
    if not change:
        return run, change
    verdicts, cases = run.verdicts, run.cases.assign(label=old.mask(taken, labels))
    before, after = _agreement(verdicts, run.cases), _agreement(verdicts, cases)
    status = encode(verdicts["status"], STATUSES)
    again = _scored_by_labels(verdicts, before) & ~np.isnan(after) & (after != before)
    again &= status != ERROR
    if again.any():
        opened = verdicts.assign(
            score=np.where(again, after, verdicts["score"]),
            status=decode(np.where(again, -1, status), STATUSES),
            stated=verdicts["stated"] & ~again,
        )
        verdicts = apply_rules(opened, run.header.rules, previous=run.header.rules)
    return replace(run, cases=cases, verdicts=verdicts), change


def rescore(run: Run, matched: pd.DataFrame, *, correct: bool = True) -> tuple[Run, Change]:
    """The run with the verdicts that were `matched` against new lists or objects."""
    verdicts, rules = run.verdicts, run.header.rules
    new = verdicts[VERDICT_KEYS].merge(matched, how="left", on=VERDICT_KEYS)
    new = new.set_axis(verdicts.index)
    taken, change = _compare_labels(
        verdicts["case_id"], verdicts["criteria"], new["criteria"], correct
    )
    if not change:
        return run, change
    # Whether scores of 0 and 1 mean fail and pass depends on all those of their check.
    again = verdicts["check"].isin(verdicts["check"][taken].unique())
    again &= (verdicts["status"] != "error") & (taken | (verdicts["status"] != "unlabelled"))
    opened = verdicts.assign(
        **{name: verdicts[name].mask(taken, new[name]) for name in SCORED_AGAIN},
        status=verdicts["status"].mask(again),
    )
    return replace(run, verdicts=apply_rules(opened, rules, previous=rules)), change


def identify_labels(run: Run) -> pd.Series:
    """For each row of `cases`: its class, or else the digest of its list or object."""
    known = run.verdicts["criteria"].notna()
    if run.header.tool != "table" or not known.any():
        return run.cases["label"]
    first = run.verdicts[known].drop_duplicates("case_id")
    digests = decode(encode(run.cases["case_id"], first["case_id"]), first["criteria"])
    return run.cases["label"].fillna(digests.set_axis(run.cases.index))


def overlay_texts(payload: pd.DataFrame, texts: pd.DataFrame) -> pd.DataFrame:
    """The payload with these texts in place of its own for the same case and field."""
    keys = ["case_id", "field"]
    replaced = pd.MultiIndex.from_frame(payload[keys]).isin(pd.MultiIndex.from_frame(texts[keys]))
    return pd.concat([payload[~replaced], conform(texts, PAYLOAD)], ignore_index=True)
