"""How each case of one check moved."""

from dataclasses import dataclass

import numpy as np

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.pairing import Pair
from digline.runs.run import Run
from digline.stats.arrays import SLACK, Bools, Floats, Ints

# In the order in which they deserve attention.
CHANGES = ("broke", "unjudged", "removed", "unlabelled", "fell", "fixed", "rose", "added", "same")
BROKE, UNJUDGED, REMOVED, UNLABELLED, FELL, FIXED, ROSE, ADDED, SAME = range(len(CHANGES))
COMPARED = ("broke", "fell", "fixed", "rose", "same")
"""Of a case that both sides judged."""


@dataclass(frozen=True, kw_only=True)
class Transitions:
    """Arrays over the cases of one check."""

    change: Ints
    loss: Floats
    """The fall of the case's score or, where scores are only pass and fail, of its pass share."""
    lost: Bools
    """It had a verdict in the reference and has none now, without being suspended."""
    never_judged: Bools
    """It was asked, and neither side has a verdict for it."""
    fails_unmatched: Bools
    """Most of its samples fail, and the reference has no verdict to set against that."""

    @property
    def broke(self) -> Bools:
        """Most of its samples passed before, and most fail now."""
        return np.asarray(self.change == BROKE)


def find_transitions(pair: Pair, cases: Cases) -> Transitions:
    suspended, unlabelled = cases.suspended[pair.case], cases.unlabelled[pair.case]
    before, after, common = pair.before, pair.after, pair.common
    fails = (after.share < 0.5) & ~suspended
    never_judged = (after.asked > 0) & (before.judged + after.judged == 0) & ~suspended
    if not pair.paired:  # nothing moved, and only a whole check can be lost
        lost = (before.judged > 0) & ~suspended & (not after.judged.any())
        absent = UNLABELLED if cases.unlabelled.any() else REMOVED
        gone = UNJUDGED if after.asked.any() else absent
        change = np.select([after.asked > 0, lost], [ADDED, gone], default=SAME)
        return Transitions(
            change=change.astype(np.int8),
            loss=np.zeros(len(lost)),
            lost=lost,
            never_judged=never_judged,
            fails_unmatched=fails & (not before.judged.any()),
        )
    old, new = pair.values(before), pair.values(after)
    loss = np.where(common, old - new, 0)
    loss[np.abs(loss) <= SLACK * np.fmax(np.abs(old), np.abs(new))] = 0
    way = np.where(loss != 0, loss, np.nan_to_num(before.share - after.share))
    broke = pair.has_verdict & (before.share > 0.5) & (after.share < 0.5)
    fixed = pair.has_verdict & (before.share < 0.5) & (after.share > 0.5)
    newly_judged = (before.judged == 0) & (after.judged > 0)
    change = np.select(
        [
            (after.asked == 0) & unlabelled,
            after.asked == 0,
            (before.asked == 0) | newly_judged,
            ~common,
            broke,
            fixed,
        ],
        [UNLABELLED, REMOVED, ADDED, UNJUDGED, BROKE, FIXED],
        default=np.select([way > 0, way < 0], [FELL, ROSE], default=SAME),
    )
    lost = (before.judged > 0) & (after.judged == 0) & ~suspended
    return Transitions(
        change=change.astype(np.int8),
        loss=loss,
        lost=lost,
        never_judged=never_judged,
        fails_unmatched=fails & newly_judged,
    )


def count_set_aside(reference: Run, candidate: Run, *, paired: bool = True) -> int:
    """How many cases the candidate suspends that the reference counts; of a new sample, any."""
    ids = candidate.cases["case_id"][candidate.cases["suspended"]]
    if ids.empty:
        return 0
    known = reference.cases
    if paired:
        return int(ids.isin(known["case_id"][~known["suspended"]]).sum())
    return int((~ids.isin(known["case_id"][known["suspended"]])).sum())
