"""Whether more of a check's answers could not be judged than before."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.pairing import Pair
from digline.runs.run import Run
from digline.stats.arrays import Floats, Ints, sums
from digline.stats.regression.errors import error_rise

Unlabelled = Mapping[tuple[str, bool], Ints]
"""By check and by whether the side is the candidate: the case of each answer with no label yet."""


def find_unlabelled(runs: Sequence[Run], cases: Cases) -> Unlabelled:
    """The last run is the candidate."""
    parts = []
    for number, (run, case) in enumerate(zip(runs, cases.of_verdicts, strict=True), 1):
        rows = run.verdicts
        waiting = ((rows["status"] == "unlabelled") & ~rows["confirmation"]).to_numpy()
        parts.append(
            rows.loc[waiting, ["check"]].assign(new=number == len(runs), case=case[waiting])
        )
    by_side = pd.concat(parts).groupby(["check", "new"])["case"]
    return {(str(check), bool(new)): each.to_numpy() for (check, new), each in by_side}


def error_p_value(pair: Pair, cases: Cases, unlabelled: Unlabelled) -> float:
    """A call can fail before its case has a label, so the answers that await one count too."""
    size = len(cases.table)
    used = ~(cases.suspended | cases.redefined)
    used[pair.case] = ~pair.set_aside
    errors, asked = [], []
    for new, side in ((False, pair.before), (True, pair.after)):
        waiting = np.bincount(unlabelled.get((pair.name, new), pair.case[:0]), minlength=size)
        errors.append(sums(pair.case, side.asked - side.judged, size) * used)
        asked.append((sums(pair.case, side.asked, size) + waiting) * used)

    def strata(before: Floats, after: Floats) -> tuple[Floats, Floats]:
        """Counts by case, and lastly the whole reference against the cases that were added."""
        return np.r_[before, before.sum()], np.r_[after, after[asked[0] == 0].sum()]

    return error_rise(strata(*errors), strata(*asked))
