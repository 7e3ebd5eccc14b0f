"""Trying every threshold on a graded score."""

from collections.abc import Sequence

import pandas as pd

from digline.analysis.calibration.labels import join_labels, note_other_labels, passing_class
from digline.analysis.calibration.sweep.result import Sweep
from digline.analysis.calibration.sweep.table import Scores
from digline.analysis.metrics.answers import Answers
from digline.analysis.pooling import as_runs, pool_runs
from digline.display.progress import progress
from digline.files import StrPath
from digline.runs.run import Run


@progress("Trying thresholds")
def sweep(
    run: Run | Sequence[Run],
    check: str | None = None,
    *,
    positive: object = None,
    labels: StrPath | pd.DataFrame | None = None,
) -> Sweep:
    """Show what every threshold on a check's score would do.

    Parameters
    ----------
    run
        A run, or several runs of one system, such as a reference.
    check
        The graded check. It may be left out where the run has only one.
    positive
        The label that a pass predicts. By default the one in the run's rules, or the obvious one
        of two, such as `1` or `yes`.
    labels
        A table of `case_id` and `label`, to use in place of the run's own labels.

    Returns
    -------
    Sweep
        The `table` of thresholds, its `roc_area` and `average_precision`, and `recommend`.

    References
    ----------
    Wilson (1927) for the intervals, and Korn and Graubard (1998) for clusters.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = {"case_id": range(4), "score": [0.2, 0.4, 0.6, 0.9], "label": [0, 1, 0, 1]}
    >>> thresholds = dl.sweep(dl.load(pd.DataFrame(table)))
    >>> thresholds.roc_area, thresholds.recommend(recall=1).threshold
    (0.75, 0.4)
    """
    labelling = join_labels(pool_runs(as_runs(run)), labels, classes=[positive])
    name = labelling.run.pick_check(check)
    passing = passing_class(labelling.run, positive)
    if labelling.run.header.rules.check(name).direction == "lower":
        Answers.read(labelling.run, name, passing).refuse_reversed()
    return Sweep(
        run=labelling.run,
        check=name,
        positive=passing,
        scores=Scores.of(labelling.run, name, passing),
        unmatched=labelling.unmatched,
        notes=(*labelling.notes, *note_other_labels(labelling.run, passing)),
    )
