"""What a commitment says where a run has another judge, other groups or unlabelled failures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import digline as dl


def sample(prefix, cases=200, groups=("north", "south"), failed=0):
    """Nine in ten are right. The last `failed` calls gave nothing, and have no label."""
    at = np.arange(cases + failed)
    label = np.where(at % 4 < 2, "yes", "no")
    table = pd.DataFrame(
        {
            "case_id": [f"{prefix}{each}" for each in at],
            "group": np.resize(groups, len(at)),
            "label": label,
            "predicted": np.where(at % 20 < 2, "other", label),
        }
    )
    table.loc[cases:, ["label", "predicted"]] = None
    return dl.load(table)


def measured(candidate, judge=None, **terms):
    rules = dl.Rules(commitments=[{"floor": 0.8} | terms], checks={"score": {"judge": judge}})
    c = dl.compare(sample("old").under(rules), candidate, new_cases=None)
    return c, c.commitments.iloc[0]


def test_a_failed_call_is_wrong_though_nobody_labelled_it():
    _, row = measured(sample("new", failed=60), metric="accuracy", new_cases=200)
    assert row[["state", "count", "total", "unjudged"]].tolist() == ["breached", 180, 260, 60]


def test_recall_needs_the_label_of_a_failed_call():
    _, row = measured(sample("new", failed=3), metric="recall", positive="yes", new_cases=200)
    assert row[["state", "lacks", "needed"]].tolist() == ["not_measured", "labels", 3]


def test_a_sample_without_the_group_is_not_measured():
    candidate = sample("new", groups=("North", "South"))
    c, row = measured(candidate, metric="accuracy", group="south", new_cases=200)
    assert (c.outcome, row["state"], row["lacks"]) == ("inconclusive", "not_measured", "group")
    assert "no case is in that group" in repr(c)


@pytest.mark.parametrize("groups", [("North", "South"), ("south", "north"), (None,)])
def test_an_accepted_case_stays_in_its_group(groups):
    _, row = measured(sample("old", groups=groups), metric="accuracy", group="south")
    assert row[["state", "count", "total"]].tolist() == ["kept", 90, 100]


def test_under_another_judge_nothing_is_kept():
    run = sample("old")
    rules = dl.Rules(checks={"score": {"judge": "lenient"}})
    candidate = replace(run, header=replace(run.header, rules=rules))
    c, row = measured(candidate, judge="agreed", metric="accuracy")
    assert (c.outcome, row["lacks"]) == ("inconclusive", "same_judge")
    assert "under the accepted ones" not in repr(c)


def test_a_loss_past_the_end_of_the_scale_is_caught_like_one_down_to_it():
    run = dl.load(pd.DataFrame({"case_id": range(200), "score": np.arange(200) < 40}))
    proposal = dl.commitment(run, "mean", new_cases=200)
    assert proposal.chance_to_catch(0.3) == proposal.chance_to_catch(0.2) > 0.99
