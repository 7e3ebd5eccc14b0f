"""A fresh sample that is labelled in part speaks for the whole only if that part is random."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.analysis.selective_labels import has_selective_labels


def month(seed, cases=1000, recall=0.9):
    rng = np.random.default_rng(seed)
    urgent = rng.random(cases) < 0.3
    flagged = rng.random(cases) < np.where(urgent, recall, 0.1)
    return pd.DataFrame(
        {
            "case_id": [f"{seed}-{at}" for at in range(cases)],
            "label": np.where(urgent, "yes", "no"),
            "predicted": np.where(flagged, "yes", "no"),
            "group": rng.choice(["north", "south"], cases),
        }
    )


def labelled(table, where):
    return dl.load(table.assign(label=table["label"].where(where)))


@pytest.fixture(scope="module")
def reference():
    run = dl.load(month(0))
    terms = dl.commitment(run, "recall", positive="yes", new_cases=200).terms
    return run.under(dl.Rules(positive="yes", new_cases=True, commitments=(terms,)))


@pytest.mark.parametrize("recall", [0.9, 0.6])
def test_labelling_only_the_flagged_cases_is_neither_kept_nor_worse(reference, recall):
    table = month(1, recall=recall)
    flagged = table["predicted"] == "yes"
    found = dl.compare(reference, labelled(table, flagged))
    (commitment,) = found.commitments.to_dict("records")
    assert (commitment["state"], commitment["lacks"]) == ("not_measured", "random_labels")
    assert commitment["needed"] == (~flagged).sum()
    assert found.outcome == found.redacted().outcome == "inconclusive"
    codes = {each.code for each in found.findings} - {"new_rules"}
    assert codes == {"not_measured", "selective_labels"}
    assert "not a random part" in str(found)
    assert dl.trend(reference, [dl.load(month(2)), labelled(table, flagged)]).exit_code == 3
    whole = dl.compare(reference, dl.load(table))
    assert whole.outcome == ("not_worse" if recall == 0.9 else "worse")


def test_labelling_one_group_alone_does_not_measure_the_whole(reference):
    table = month(1)
    found = dl.compare(reference, labelled(table, table["group"] == "north"))
    assert found.commitments["lacks"].tolist() == ["random_labels"]


def test_a_random_part_is_measured(reference):
    found = dl.compare(reference, labelled(month(1), np.arange(1000) < 300))
    assert (found.outcome, found.commitments["state"][0]) == ("not_worse", "kept")


def test_whole_documents_drawn_at_random_are_a_random_part():
    rng, table = np.random.default_rng(2), month(2, cases=400)
    table = table.sort_values("predicted").assign(cluster=np.arange(400) // 10)
    runs = [labelled(table, (rng.random(40) < 0.3)[table["cluster"]]) for _ in range(30)]
    assert not any(map(has_selective_labels, runs))
    undeclared = (replace(run, cases=run.cases.assign(cluster=None)) for run in runs)
    assert any(map(has_selective_labels, undeclared))
