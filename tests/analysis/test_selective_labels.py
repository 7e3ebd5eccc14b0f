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


def with_failures(seed, items, share=0.08):
    """A month, and which of its calls failed."""
    table, failed = month(seed), np.random.default_rng([seed, 1]).random(1000) < share
    for name in ("label", "predicted") * items:
        table[name] = [{"urgent": each} for each in table[name]]
    error = np.where(failed, "timeout", None)
    return table.assign(predicted=table["predicted"].mask(failed), error=error), failed


def committed(run):
    terms = [
        {"metric": name, "floor": 0.75, "new_cases": 200} for name in ("accuracy", "pass_rate")
    ]
    return run.under(dl.Rules(new_cases=True, commitments=terms))


PART = np.arange(1000) < 300


@pytest.mark.parametrize("items", [False, True])
def test_the_failed_calls_outside_a_random_part_do_not_outweigh_it(items):
    table, failed = with_failures(1, items)
    reference, run = committed(dl.load(with_failures(0, items)[0])), labelled(table, PART)
    found = dl.compare(reference, run)
    assert found.outcome == found.redacted().outcome == "not_worse"
    assert found.commitments[["total", "unjudged"]].eq([300, failed[PART].sum()]).all(axis=None)
    assert dl.commitment(run, "pass_rate", new_cases=200).measured.total == 300


@pytest.mark.parametrize("items", [False, True])
@pytest.mark.parametrize("of_failures", [False, True])
def test_a_part_with_none_or_all_of_the_failed_calls_measures_no_commitment(items, of_failures):
    table, failed = with_failures(1, items)
    reference = committed(dl.load(with_failures(0, items)[0]))
    found = dl.compare(reference, labelled(table, np.where(failed, of_failures, PART)))
    assert found.commitments["lacks"].tolist() == ["random_labels"] * 2
    assert {each.code for each in found.findings if each.outcome != "note"} == {"not_measured"}


def test_more_errors_are_seen_among_all_calls_of_a_partly_labelled_reference():
    reference, (table, _) = labelled(with_failures(0, False)[0], PART), with_failures(1, False, 0.2)
    found = dl.compare(reference, dl.load(table), new_cases=True)
    assert [each.key for each in found.findings] == ["errors", "never_judged"]


def test_suspended_cases_are_not_taken_for_labelled_ones():
    table = month(1)
    run = labelled(table, PART)
    suspended = ~PART & (table["group"] == "north") & (np.arange(1000) % 10 == 0)
    cases = run.cases.assign(suspended=suspended, group=np.where(suspended, "retired", "kept"))
    assert not has_selective_labels(replace(run, cases=cases))


def test_a_ceiling_on_latency_needs_no_labels():
    terms = {"metric": "latency", "ceiling": 2, "new_cases": 200}
    reference = dl.load(month(0).assign(latency=1.0)).under(dl.Rules(commitments=[terms]))
    slow = month(1).assign(latency=np.where(PART, 1.0, 5.0))
    (row,) = dl.compare(reference, labelled(slow, PART)).commitments.to_dict("records")
    assert (row["state"], row["total"]) == ("breached", 1000)
