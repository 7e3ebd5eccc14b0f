"""A small class, field or group that is lost whole is never cleared by the noise around it."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import digline as dl

IDS = np.arange(240)
SMALL = IDS % 24 == 5
LABELS = np.where(SMALL, "insurer", np.where(IDS % 2, "landlord", "tenant"))


def wrong(rng, lost, noise=0.07):
    return np.where(SMALL, lost, rng.random(len(IDS)) < noise)


def classes(rng, lost):
    other = np.where(LABELS == "tenant", "landlord", "tenant")
    return {"label": LABELS, "predicted": np.where(wrong(rng, lost), other, LABELS)}


def groups(rng, lost):
    return {"score": ~wrong(rng, lost), "group": np.where(SMALL, "insurer", IDS % 7)}


def fields(rng, lost):
    labels = [
        {"name": f"n{at}", "sum": int(at)} | ({"insurer": "x"} if SMALL[at] else {}) for at in IDS
    ]
    kept = (
        {k: v for k, v in each.items() if (not lost if k == "insurer" else rng.random() > 0.07)}
        for each in labels
    )
    return {"label": labels, "predicted": list(kept)}


def compared(columns, seed, lost, **settings):
    rng = np.random.default_rng(seed)
    runs = (dl.load(pd.DataFrame({"case_id": IDS} | columns(rng, each))) for each in (False, lost))
    return dl.compare(*runs, **settings)


KINDS = [(classes, {}), (classes, {"positive": "landlord"}), (groups, {}), (fields, {})]


@pytest.mark.parametrize(("columns", "settings"), KINDS)
def test_ten_cases_that_all_fail_block_and_are_named(columns, settings):
    for seed in range(8):
        c = compared(columns, seed, True, **settings)
        assert c.outcome != "not_worse"
        assert "insurer" in repr(c)


@pytest.mark.parametrize(("columns", "settings"), KINDS)
def test_an_unchanged_system_passes(columns, settings):
    outcomes = Counter(compared(columns, seed, False, **settings).outcome for seed in range(20))
    assert outcomes["not_worse"] >= 18


def test_other_classes_are_listed_only_where_they_block():
    shown = (compared(classes, 0, lost, positive="landlord").aggregates for lost in (False, True))
    assert [set(each["class"].dropna()) for each in shown] == [
        {"landlord"},
        {"landlord", "insurer"},
    ]


def test_a_group_that_rose_as_far_shows_that_whole_groups_fail_by_chance():
    def run(seed, failing):
        noise = np.random.default_rng(seed).random(len(IDS)) < 0.07
        passed = np.where(IDS % 40 < 2, failing != IDS % 40, ~noise)
        return dl.load(pd.DataFrame({"case_id": IDS, "group": IDS % 40, "score": passed}))

    assert dl.compare(run(0, 0), run(1, 1)).outcome == "not_worse"
    assert dl.compare(run(0, None), run(1, 1)).outcome == "inconclusive"


@pytest.mark.parametrize(("now", "named"), [(4.0, True), (6.5, False)])
def test_a_tolerance_excuses_a_lost_group_only_on_the_scale_of_its_scores(now, named):
    def side(seed, small):
        scores = np.where(SMALL, small, np.random.default_rng(seed).uniform(4, 10, len(IDS)))
        table = {"case_id": IDS, "score": scores, "group": np.where(SMALL, "insurer", IDS % 7)}
        rules = dl.Rules(checks={"score": {"threshold": 7, "tolerance": 1}})
        return dl.load(pd.DataFrame(table)).under(rules)

    c = dl.compare(side(1, 7.2), side(2, now), alpha=0.001)
    assert any(each.values.get("group") == "insurer" for each in c.findings) == named
