"""Small runs for tests."""

import numpy as np
import pandas as pd

import digline as dl
from benchmarks.simulated import table
from digline.runs.rules import CheckRule, Rules

HOSTILE = "Is 1<2? </td><b>x</b> $5_$"


def run_of(scores, **columns):
    """From one score per case, or cases by samples."""
    scores = np.asarray(scores, dtype=float)
    return dl.load(table(scores.reshape(len(scores), -1), **columns))


def labelled(labels, predicted, **columns):
    frame = {"case_id": range(len(labels)), "label": labels, "predicted": predicted, **columns}
    return dl.load(pd.DataFrame(frame))


def with_rule(run, **rule):
    return run.under(Rules(checks={"score": CheckRule(**rule)}))


def codes(comparison):
    return {finding.code for finding in comparison.findings}
