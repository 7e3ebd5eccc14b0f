"""Measuring a judge against the labels that people gave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from digline.analysis.calibration.agreement.result import MEANINGS, Agreement
from digline.analysis.calibration.labels import (
    Labelling,
    join_labels,
    note_other_labels,
    passing_class,
    unknown_passing_class,
)
from digline.analysis.metrics import RECALL
from digline.analysis.metrics.answers import Answers, list_classes
from digline.analysis.metrics.result import measure_answers
from digline.analysis.pooling import as_runs, pool_runs
from digline.display.progress import progress
from digline.errors import DiglineError
from digline.files import StrPath
from digline.runs.run import Run
from digline.runs.tables import ERROR, encode
from digline.stats.concordance import corrected_rate, kappa
from digline.stats.intervals import UNDEFINED, Estimate, rate, variance_of_sum

BY_CHANCE = 3.0  # standard errors; a random part differs by more once in 370 times
_NOT_RANDOM = (
    "The judge passes a different share of the labelled cases than of the others, so they do not "
    "look like a random part. These figures may not hold for the rest."
)


@progress("Measuring agreement")
def agreement(
    run: Run | Sequence[Run],
    check: str | None = None,
    *,
    labels: StrPath | pd.DataFrame | None = None,
    positive: object = None,
) -> Agreement:
    """Measure a judge against the labels that people gave.

    Parameters
    ----------
    run
        A run, or several runs of one system, such as a reference.
    check
        The judge's check. Its verdict is its `predicted` class, or else its pass or fail.
    labels
        A table of `case_id` and `label`, to use in place of the run's own labels. Several
        labellers take an `annotator` column, or a column each; their majority counts.
    positive
        The label that a pass stands for. By default the one in the run's rules, or the obvious
        one of two, such as `1`, `yes` or `pass`.

    Returns
    -------
    Agreement
        `kappa`, `accuracy`, `sensitivity`, `specificity` and the `corrected_pass_rate`, each with
        its 95% interval; the labellers' `ceiling`; and the `disagreements` to read.

    References
    ----------
    Cohen (1960) for kappa, Dawid and Skene (1979) for the ceiling, and Angelopoulos, Duchi and
    Zrnic (2023) for the corrected pass rate.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = {"case_id": range(4), "score": [0, 1, 1, 1], "label": ["no", "no", "yes", "yes"]}
    >>> judge = dl.agreement(dl.load(pd.DataFrame(table)))
    >>> judge.sensitivity.value, judge.specificity.value, judge.kappa.value
    (1.0, 0.5, 0.5)
    """
    pooled = _count_every_prediction(pool_runs(as_runs(run)))
    labelling = join_labels(pooled, labels, classes=[positive])
    name = labelling.run.pick_check(check)
    labelling, passing = _match_classes(labelling, name, positive)
    answers = Answers.read(labelling.run, name, passing)
    rows, clusters = answers.labelled, answers.clusters
    if not len(rows.case):
        raise DiglineError(f"The check {name!r} judged none of the labelled cases. Label others.")
    measured = measure_answers(replace(answers, positive=None))
    unit = rows.case if clusters is None else clusters[rows.case]
    agreed = kappa(answers.label[rows.case] + 1, rows.predicted + 1, answers.weight, unit)
    rates, notes = _measure_rates(answers) if passing else ({}, [])
    found = {"kappa": agreed, "accuracy": measured.accuracy} | rates
    return Agreement(
        check=name,
        positive=passing,
        estimates=dict.fromkeys(MEANINGS, UNDEFINED) | found,
        metrics=measured,
        labelling=labelling,
        notes=(*labelling.notes, *notes),
    )


def _count_every_prediction(run: Run) -> Run:
    """A judge's class is its verdict, whether or not the run has a label to score it by."""
    verdicts = run.verdicts
    waiting = (verdicts["status"] == "unlabelled") & verdicts["predicted"].notna()
    return replace(run, verdicts=verdicts.assign(status=verdicts["status"].mask(waiting, "scored")))


def _match_classes(labelling: Labelling, check: str, given: object) -> tuple[Labelling, str | None]:
    """The labels in the classes that the judge has, and the class that a pass stands for."""
    run = labelling.run
    labels, verdicts = run.cases["label"].dropna().unique().tolist(), run.counted(check)
    if not labels:
        raise DiglineError(
            "Agreement needs people's labels. Give `labels`, a table of `case_id` and `label`, "
            "or load the run with a `label` column."
        )
    # The score of a check with predictions says whether it was right, not which class it chose.
    if said := set(verdicts["predicted"].dropna().unique()):
        if len(said) > 1 and said.isdisjoint(labels):
            raise DiglineError(
                f"The labels and the predictions of {check!r} have no class in common. Write the "
                "labels as run.verdicts['predicted'] spells them."
            )
        classes = labels if given is None else list_classes(run, verdicts)
        return labelling, passing_class(run, given, classes)
    if (verdicts["status"] == "scored").any():
        raise DiglineError(
            f"The check {check!r} has scores but no threshold, so no verdicts. Choose one "
            "with digline.sweep, and give `choice.apply(run)`."
        )
    passing = passing_class(run, given)
    if passing is None:
        raise unknown_passing_class(run)
    others = [name for name in labels if name != passing]
    other = others[0] if len(others) == 1 else f"not {passing}"
    cases, votes = (
        each.assign(
            label=each["label"].where(each["label"].isna() | (each["label"] == passing), other)
        )
        for each in (run.cases, labelling.votes)
    )
    notes = (*labelling.notes, *note_other_labels(run, passing))
    return replace(labelling, run=replace(run, cases=cases), votes=votes, notes=notes), passing


def _measure_rates(answers: Answers) -> tuple[dict[str, Estimate], list[str]]:
    rows, judged = answers.rows, answers.side.judged > 0
    passing = encode([answers.positive], answers.classes)[0]
    passes = np.where(rows.status == ERROR, np.nan, rows.predicted == passing)
    said, label = answers.side.case_means(passes)[judged], answers.label[judged]
    clusters = None if answers.clusters is None else answers.clusters[judged]
    known, actual = label >= 0, label == passing
    rates = {
        "sensitivity": answers.contributions(RECALL).estimate(answers.clusters),
        "specificity": rate((1 - said) * (known & ~actual), known & ~actual, clusters),
        "pass_rate": rate(said, np.ones(len(said)), clusters),
        "corrected_pass_rate": corrected_rate(said, np.where(known, actual, np.nan), clusters),
    }
    influence = (said - said.mean()) * (known - known.mean())
    variance = np.fmax(said.var() * known.var() * len(said), variance_of_sum(influence, clusters))
    return rates, [_NOT_RANDOM] if influence.sum() ** 2 > BY_CHANCE**2 * variance else []
