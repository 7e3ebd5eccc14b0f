"""What one check shows of chance, and the falls of single cases that this does not explain."""

from dataclasses import dataclass

import numpy as np

from digline.analysis.gate.evidence.pairing import Pair
from digline.analysis.gate.evidence.transitions import Transitions
from digline.analysis.replicates import Replicates, Verdicts
from digline.stats.arrays import SLACK, Bools, Floats, Ints, distinct
from digline.stats.regression.retests import case_p_value, lasting_p_value
from digline.stats.tuning import (
    LARGE_FALL,
    MAX_RETESTS,
    MIN_CHANCE_CASES,
    MIN_PERMUTATIONS,
    MIN_RETESTS,
    PLUNGE_FACTOR,
)


@dataclass(frozen=True, kw_only=True)
class Chance:
    """The evidence of chance is the cases that vary in the reference or, where it has no repeats,
    those that moved the other way. The arrays run over the cases of the check.
    """

    varying_verdicts: int
    varying_scores: int
    failed_anew: Bools
    """It broke, or fails now and never did."""
    crossed: Bools
    """Its score slipped under a threshold that other cases of the reference were under too."""
    fell: Bools
    """Its score fell past the tolerance or, with neither threshold nor tolerance, at all."""
    plunged: Bools
    """Its score fell far beyond every move that chance is seen to make."""
    collapsed: Bools
    """It always passed and now never does, in enough samples to mean something."""
    p_value: Floats
    """Of each case that collapsed or was retested, among all cases of the check; otherwise 1."""
    retests: Ints
    """How many further outputs of each case were judged."""
    never_passes: Bools
    reproduced: Bools
    """Its fall came back on every one of enough retests."""
    recovered: bool
    """Retests took back half or more of the loss of the cases that broke or were asked again."""
    lasting_p_value: float
    """With one sample in the reference: of so many broken cases failing every retest."""
    best_p_values: Floats
    """The p-value of a steady case that fails each of 0, 1, 2... retests."""


def find_chance(pair: Pair, moved: Transitions, *, by_score: bool) -> Chance:
    """`by_score` says that its verdicts may follow from its scores."""
    before, after, retests = pair.before, pair.after, pair.retests
    tolerance = pair.rule.tolerance or 0.0
    past_tolerance = moved.loss > tolerance * (1 + SLACK)
    repeated = pair.design.before > 1
    flips = before.unstable if repeated else after.share > before.share
    varying_verdicts = int((flips & pair.has_verdict).sum())
    thresholded = pair.graded and by_score and not np.isnan(before.rows.threshold).all()
    # A gain of every case is no sign of how far one case strays.
    typical = (
        min(float(np.median(moved.loss[pair.common])), 0)
        if pair.graded and pair.common.any()
        else 0
    )
    moves = before.score_range if repeated else typical - moved.loss
    varying_scores = int((pair.common & ((moves if repeated else -moved.loss) > 0)).sum())
    stray = float(moves[pair.common].max(initial=0)) * _precision(pair)
    plunged = moved.loss - tolerance > max(PLUNGE_FACTOR * stray, LARGE_FALL * pair.scale)

    now = (
        Replicates(Verdicts.join([after.rows, retests.rows]), after.cases)
        if retests.judged.any()
        else after
    )
    asked_again = _outputs(retests) * pair.common
    retested = asked_again > 0
    never_passes = pair.has_verdict & (now.passed == 0)
    collapsed = never_passes & (before.failed == 0)
    reproduced, recovered = np.zeros_like(retested), False
    if retested.any():
        doubtful = moved.broke | retested & (moved.loss > 0)
        left = np.where(retested, pair.values(before) - pair.values(retests), moved.loss)
        recovered = bool(doubtful.any() and 2 * left[doubtful].sum() <= moved.loss[doubtful].sum())
        loss = pair.values(before) - pair.values(now) - tolerance
        lowest, highest = np.full((2, after.cases), np.nan)
        np.fmin.at(lowest, now.rows.case, now.rows.score)
        np.fmax.at(highest, now.rows.case, now.rows.score)
        steady_fall = pair.graded & (loss > PLUNGE_FACTOR * (highest - lowest)) & past_tolerance
        # A noisy score near its threshold can stay under it by chance.
        by_verdict = never_passes & (not thresholded or varying_scores < MIN_CHANCE_CASES)
        reproduced = (asked_again >= MIN_RETESTS) & (by_verdict | steady_fall)
    design = pair.design
    return Chance(
        varying_verdicts=varying_verdicts,
        varying_scores=varying_scores,
        crossed=(moved.loss > 0) & thresholded & (before.failed > 0).any(),
        lasting_p_value=1.0
        if repeated
        else lasting_p_value(asked_again[moved.broke], never_passes[moved.broke]),
        failed_anew=moved.broke | (pair.has_verdict & (before.failed == 0) & (after.failed > 0)),
        fell=past_tolerance & pair.graded & (~pair.has_verdict | bool(tolerance)),
        plunged=plunged & pair.graded,
        p_value=_p_values(
            before, now, repeated & (collapsed | retested & pair.has_verdict), varying_verdicts
        ),
        collapsed=collapsed & (design.n_permutations >= MIN_PERMUTATIONS),
        retests=asked_again if retested.any() else np.broadcast_to(0, len(retested)),
        never_passes=never_passes,
        reproduced=reproduced,
        recovered=recovered,
        best_p_values=np.array(
            [
                case_p_value((design.before,) * 2, (0, design.after + more), varying_verdicts)
                for more in range(MAX_RETESTS + 1)
            ]
        ),
    )


def _precision(pair: Pair) -> float:
    """The noise of a difference of means, over that of a difference of two single samples."""
    return float(np.sqrt((1 / max(pair.design.before, 1) + 1 / max(pair.design.after, 1)) / 2))


def _outputs(side: Replicates) -> Ints:
    """How many outputs of each case were judged. Repeats of the judge are no fresh samples."""
    rows = side.rows[~np.isnan(side.rows.score)]
    width = int(rows.sample.max(initial=0)) + 1
    outputs = distinct(rows.case.astype(np.int64) * width + rows.sample)
    return np.bincount(outputs // width, minlength=side.cases).astype(np.int32)


def _p_values(before: Replicates, now: Replicates, tested: Bools, unstable: int) -> Floats:
    if not tested.any():
        return np.broadcast_to(1.0, len(tested))
    asked = _outputs(Replicates(now.rows[tested[now.rows.case]], now.cases))
    counts = np.c_[before.share * before.repeats, before.repeats, now.share * asked, asked]
    patterns, pattern = np.unique(counts[tested].round().astype(int), axis=0, return_inverse=True)
    found = [case_p_value((a, n), (b, m), unstable) for a, n, b, m in patterns.tolist()]
    p_values = np.ones(len(tested))
    p_values[tested] = np.array(found)[pattern]
    return p_values
