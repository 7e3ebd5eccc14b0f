"""From scores and rules to statuses."""

import numpy as np
import pandas as pd

from digline.runs.rules import Rules
from digline.runs.tables import ERROR, FAIL, PASS, SCORED, STATUSES, UNLABELLED, decode, encode
from digline.stats.arrays import SLACK, Floats, Ints

_OF_VERDICTS = (0, 0.5, 1)
"""The scores of fail, partial and pass."""


def judge(score: Floats, threshold: Floats, sign: Ints, check: Ints, status: Ints) -> Ints:
    """Decide each status that is still open (-1 or `scored`), and keep the others.

    A check with no threshold whose open scores are all 0 or 1 reads them as fail and pass.
    """
    undecided = (status < 0) | (status == SCORED)
    bare = undecided & np.isnan(threshold) & ~np.isnan(score)
    graded = (np.bincount(check, bare & (score != 0) & (score != 1)) > 0)[check]
    bar = np.where(bare, 0.5, threshold)
    decided = np.where(sign * (score - bar) >= -SLACK * np.abs(bar), PASS, FAIL).astype(np.int8)
    decided[bare & (graded | (status == SCORED))] = SCORED
    decided[np.isnan(score)] = ERROR
    return np.where(undecided, decided, status)


def apply_rules(verdicts: pd.DataFrame, rules: Rules, previous: Rules) -> pd.DataFrame:
    """The verdicts as `rules` read them. A status stands unless the rule behind it changed."""
    check, names = pd.factorize(verdicts["check"])
    declared = np.array([rules.check(name).threshold for name in names], dtype=float)[check]
    sign = np.array([rules.check(name).sign for name in names], dtype=np.int8)
    turned = sign != [previous.check(name).sign for name in names]
    stored = verdicts["threshold"].to_numpy()
    threshold = np.where(np.isnan(declared), stored, declared)
    stated = verdicts["stated"].to_numpy()
    status = encode(verdicts["status"], STATUSES)
    changed = (~np.isnan(declared) & (declared != stored)) | (turned[check] & ~stated)
    reopened = changed & (status != ERROR) & (status != UNLABELLED) & (status >= 0)
    score = verdicts["score"].to_numpy()
    status = judge(score, threshold, sign[check], check, np.where(reopened, -1, status))
    # A verdict without a score gets the one that says the same, where scores only repeat verdicts.
    if (bare := np.isnan(score) & ((status == PASS) | (status == FAIL))).any():
        graded = np.bincount(check, ~np.isnan(score) & ~np.isin(score, _OF_VERDICTS)) > 0
        lost = bare & graded[check]
        status, reopened = np.where(lost, ERROR, status), reopened | lost
    implied = ((status == PASS) == (sign[check] > 0)).astype(float)
    unscored = (status == ERROR) | (status == UNLABELLED)
    score = np.where(unscored, np.nan, np.where(np.isnan(score), implied, score))
    return verdicts.assign(
        status=decode(status, STATUSES), score=score, threshold=threshold, stated=stated & ~reopened
    )
