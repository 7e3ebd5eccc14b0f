import numpy as np
import pandas as pd
import pytest

import digline as dl
from benchmarks.simulated import draw, pass_probabilities, table
from digline.runs.assembly import assemble
from digline.runs.header import Header
from tests.builders import run_of, with_rule


def graded(rng, samples=5, sd=0.05):
    return np.linspace(0.4, 0.9, 100)[:, None] + rng.normal(0, sd, (100, samples))


@pytest.mark.parametrize(
    ("run", "published"), [("t0.0", (0.088, 0.029, 1.74)), ("t1.0", (0.170, 0.055, 1.43))]
)
def test_reproduces_the_noise_of_real_repeats(shared, run, published):
    row = dl.noise(dl.load(f"{shared}/data/cars50-repeats/runs.csv.gz::{run}")).checks.loc["score"]
    found = (
        round(row["flip_share"], 3),
        round(row["within_case"], 3),
        round(row["variance_ratio"], 2),
    )
    assert found == published


def test_counts_on_a_small_table():
    found = dl.noise(run_of([1, 1, 0]), run_of([1, 0, 0]), run_of([1, 0, 0]))
    row = found.checks.loc["score"]
    assert row[["flipping", "agreement", "largest_difference"]].tolist() == pytest.approx(
        [1, 7 / 9, 1 / 3]
    )
    assert row["between_runs"] == pytest.approx(np.std([2 / 3, 1 / 3, 1 / 3], ddof=1))
    assert found.cases["case_id"].iloc[0] == "1"


def drifting(rng, runs, drift, samples=5):
    return [run_of(graded(rng, samples) + level) for level in rng.normal(0, drift, runs)]


@pytest.mark.parametrize("samples", [2, 5])
def test_no_tolerance_is_recommended_for_noise_that_the_gate_measures(samples):
    rng = np.random.default_rng(0)
    found = dl.noise(run_of(graded(rng, samples) + rng.normal(0, 0.02, samples)))
    assert (found.checks.loc["score", "tolerance"], found.advice) == (0, [])


def test_the_tolerance_recommended_for_drift_keeps_the_gate_quiet():
    rng, blocked = np.random.default_rng(0), []
    for _ in range(8):
        found = dl.noise(drifting(rng, 6, 0.02))
        assert "Pool runs" in repr(found)
        tolerance = found.checks.loc["score", "tolerance"]
        for _ in range(5):
            before, after = drifting(rng, 2, 0.02)
            sides = (with_rule(before, tolerance=tolerance), before)
            blocked.append([dl.compare(each, after).outcome != "not_worse" for each in sides])
    with_it, without = np.mean(blocked, axis=0)
    assert with_it <= 0.1 < 0.25 <= without


@pytest.mark.parametrize(
    ("declared", "verdict"), [(0.001, "too tight"), (0.025, "fits"), (0.3, "too wide")]
)
def test_declared_tolerances_are_checked(declared, verdict):
    first, *others = drifting(np.random.default_rng(0), 6, 0.02)
    found = dl.noise(with_rule(first, tolerance=declared), *others)
    assert found.checks.loc["score", "declared_verdict"] == verdict
    assert (verdict in repr(found)) == (verdict != "fits")


def test_says_when_a_check_is_too_noisy():
    rng = np.random.default_rng(0)
    assert "too noisy" in repr(dl.noise(run_of(draw(rng, np.full(20, 0.5)))))
    assert "too noisy" not in repr(dl.noise(run_of(draw(rng, pass_probabilities(rng)))))


def test_tells_the_system_from_the_judge():
    rng = np.random.default_rng(0)
    outputs = graded(rng, sd=0.08)
    readings = [
        table(outputs + rng.normal(0, 0.03, outputs.shape), judge_sample=n) for n in range(3)
    ]
    row = dl.noise(assemble(pd.concat(readings), Header())).checks.loc["score"]
    assert (row["system_sd"], row["judge_sd"]) == pytest.approx((0.08, 0.03), rel=0.1)


def test_the_samples_said_to_be_needed_are_enough():
    rng = np.random.default_rng(0)
    found = dl.noise(run_of(graded(rng, 10)))
    needed = found.samples_needed(0.008)
    assert 5 < needed < 20
    assert found.samples_needed(1e-5) is None
    seen = [
        dl.compare(run_of(graded(rng, needed)), run_of(graded(rng, needed) - 0.008)).outcome
        == "worse"
        for _ in range(30)
    ]
    assert np.mean(seen) >= 0.7


def test_one_sample_is_refused_with_a_remedy():
    with pytest.raises(dl.DiglineError, match="several samples"):
        dl.noise(run_of([1, 0]))


def test_no_number_of_samples_is_given_for_a_check_that_was_never_repeated():
    twice = pd.DataFrame({"case_id": list("aabb"), "sample": [0, 1] * 2, "score": [1, 1, 1, 0]})
    found = dl.noise(dl.load(pd.concat([twice.assign(check="a"), twice[::2].assign(check="b")])))
    with pytest.raises(dl.DiglineError, match="noise is not known"):
        found.samples_needed(0.01, "b")
