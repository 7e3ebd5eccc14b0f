"""The tables of an agreement: between labellers, and of disagreements."""

from itertools import combinations

import numpy as np
import pandas as pd

from digline.analysis.calibration.labels import Labelling
from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.contributions import MOST_CLASSES
from digline.runs.run import Run
from digline.runs.tables import cluster_codes, decode, encode
from digline.stats.concordance import kappa, kappa_of_truth

MOST_LABELLERS = 30


def compare_labellers(labelling: Labelling) -> pd.DataFrame:
    """Cohen's kappa for each pair of the busiest labellers who share a case."""
    votes, cases = labelling.votes, labelling.run.cases
    names = sorted(votes["labeller"].value_counts().index[:MOST_LABELLERS])
    given = np.full((len(names) + 1, len(cases)), -1)  # the last row takes the other labellers
    place = encode(votes["labeller"], names), encode(votes["case_id"], cases["case_id"])
    given[place] = pd.factorize(votes["label"])[0]
    clusters = cluster_codes(cases)
    rows = []
    for one, other in combinations(range(len(names)), 2):
        if len(both := np.flatnonzero((given[one] >= 0) & (given[other] >= 0))):
            unit = both if clusters is None else clusters[both]
            found = kappa(given[one, both], given[other, both], np.ones(len(both)), unit)
            rows.append((names[one], names[other], found.value, found.low, found.high, len(both)))
    return pd.DataFrame(rows, columns=["first", "second", "kappa", "low", "high", "cases"])


def estimate_ceiling(labelling: Labelling) -> float:
    """The kappa of a judge that is always right, against the label that the labellers agreed."""
    cases, votes = labelling.run.cases, labelling.votes
    classes = votes["label"].value_counts().index
    vote, agreed = (
        np.minimum(encode(each["label"], classes), MOST_CLASSES) for each in (votes, cases)
    )
    case = encode(votes["case_id"], cases["case_id"])
    return kappa_of_truth(case, pd.factorize(votes["labeller"])[0], vote, agreed)


def list_disagreements(labelling: Labelling, answers: Answers) -> pd.DataFrame:
    """One row per contradicted case. Those on which both sides are surest come first."""
    cases, votes, rows, side = answers.run.cases, labelling.votes, answers.labelled, answers.side
    off = rows.predicted != answers.label[rows.case]
    case, first = np.unique(rows.case[off], return_index=True)
    voted = encode(votes["case_id"], cases["case_id"])
    backing = (votes["label"] == cases["label"].array.take(voted)).groupby(voted).mean()
    table = (
        cases[["case_id", "label"]]
        .iloc[case]
        .reset_index(drop=True)
        .assign(
            judge=decode(rows.predicted[off][first], answers.classes),
            sample=rows.sample[off][first],
            against=np.bincount(rows.case, off * answers.weight)[case].round(9),
            consensus=backing.reindex(case, fill_value=1.0).to_numpy(dtype=float),
            score=side.mean[case],
        )
    )
    clearness = np.nan_to_num(np.abs(side.mean - side.case_means(answers.rows.threshold)))[case]
    order = np.lexsort((-clearness, -table["against"] * table["consensus"]))
    return table.iloc[order].reset_index(drop=True)


def add_text(table: pd.DataFrame, run: Run, check: str) -> pd.DataFrame:
    """`table` with the input, output and reason of each row's sample, where at hand."""
    payload = run.payload
    row = encode(payload["case_id"], table["case_id"])
    payload = payload.assign(row=row)[
        (row >= 0)
        & payload["field"].isin(["input", "output", "reason"])
        & (payload["check"].isna() | (payload["check"] == check))
    ]
    wanted = table["sample"].to_numpy()[payload["row"]]
    payload = payload[(payload["sample"] == wanted).fillna(True)]
    return table.join(payload.groupby(["row", "field"])["text"].first().unstack())
