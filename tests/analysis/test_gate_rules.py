"""Each rule of the gate, on the smallest data that shows it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import digline as dl
from benchmarks.simulated import draw, pass_probabilities, table
from digline.runs.assembly import assemble
from digline.runs.header import Header, Prompt
from digline.runs.rules import Budget, CheckRule, Commitment, Rules
from tests.builders import codes, labelled, run_of, with_rule


def steady(samples, broken=0, cases=50, wavering=3):
    """All pass, but the first `broken`, which always fail, and the last few, which waver."""
    scores = np.ones((cases, samples))
    scores[:broken] = 0
    for case in range(1, wavering + 1):
        scores[-case, 1 + (case - 1) % max(samples - 1, 1) :: 2] = 0
    return scores


def changes(comparison):
    return comparison.cases.set_index("case_id")["change"].to_dict()


def with_header(run, **fields):
    return replace(run, header=replace(run.header, **fields))


@pytest.mark.parametrize("samples", [(3, 3), (5, 1), (4, 4)])
def test_few_samples_do_not_clear_a_score_that_plunged(samples):
    rng = np.random.default_rng(1)
    before, after = (rng.normal(0.9, 0.02, (30, each)) for each in samples)
    assert dl.compare(run_of(before), run_of(after)).outcome == "not_worse"
    after[0] -= 0.8
    c = dl.compare(run_of(before), run_of(after))
    assert c.outcome != "not_worse"
    assert c.cases["case_id"][c.cases["blocks"]].tolist() == ["0"]


def test_a_gain_within_noise_is_not_called_better():
    before = np.vstack([np.ones((20, 5)), np.random.default_rng(0).integers(2, size=(60, 5))])
    after = before.copy()
    after[0] = 0
    after[np.flatnonzero(before[:, 0] == 0)[:7], 0] = 1
    c = dl.compare(run_of(before), run_of(after))
    assert c.checks.loc["score", "difference"] > 0 and c.outcome == "worse"
    assert c.headline().startswith("1 case broke")


def test_a_reference_may_be_any_collection_of_runs():
    runs = {"a": run_of([1, 0]), "b": run_of([1, 0])}
    assert len(dl.compare(runs.values(), runs["a"]).reference) == 2


def test_an_error_is_not_an_improvement():
    c = dl.compare(run_of([1, 0]), run_of([1, np.nan]))
    assert (c.outcome, c.exit_code, changes(c)) == (
        "inconclusive",
        3,
        {"0": "same", "1": "unjudged"},
    )
    assert c.checks.loc["score", "difference"] == 0
    assert "better" not in c.headline()


def test_one_broken_case_blocks_where_noise_is_unmeasured():
    before, after = run_of(np.ones(125)), run_of(np.arange(125) != 77)
    c = dl.compare(before, after)
    assert c.outcome == "inconclusive"
    assert c.cases.loc[0, ["case_id", "change", "blocks"]].tolist() == ["77", "broke", True]
    assert "77" in repr(c)
    assert "4 more times" in repr(c)
    assert dl.compare(with_rule(before, noise_free=True), after).outcome == "worse"
    assert dl.compare(before, with_rule(after, noise_free=True)).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("broken", "outcome"), [(0, "not_worse"), (4, "inconclusive"), (12, "worse")]
)
def test_one_sample_needs_a_margin(broken, outcome):
    assert dl.compare(run_of(steady(1)), run_of(steady(1, broken))).outcome == outcome


def test_cases_of_one_cluster_are_one_piece_of_evidence():
    sides = (steady(1), steady(1, 20))
    assert dl.compare(*map(run_of, sides)).outcome == "worse"
    clustered = [run_of(side, cluster=np.arange(50) // 10) for side in sides]
    assert dl.compare(*clustered).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (5, 5, "worse"),
        (9, 3, "worse"),
        (20, 20, "worse"),
        (4, 4, "inconclusive"),
        (5, 1, "not_worse"),
    ],
)
def test_what_a_collapse_shows_depends_on_its_samples(before, after, outcome):
    c = dl.compare(run_of(steady(before)), run_of(steady(after, 1)))
    assert c.outcome == outcome
    assert c.cases["beyond_noise"].tolist() == [outcome == "worse"] + [False] * 49
    assert c.retest == ["0"] * (outcome != "worse")


def test_measured_noise_clears_a_wavering_case():
    before, after = steady(5), steady(5)
    after[-1] = 1 - before[-1]
    c = dl.compare(run_of(before), run_of(after))
    assert (c.outcome, changes(c)["49"], codes(c)) == ("not_worse", "broke", {"cleared"})
    assert "a single case" in c.sensitivity()


def test_a_check_that_never_varied_clears_nothing():
    after = np.ones((50, 5))
    after[0, :3] = 0
    assert codes(dl.compare(run_of(np.ones((50, 5))), run_of(after))) == {"unexplained"}


@pytest.mark.parametrize(("samples", "outcome"), [(1, "not_worse"), (5, "worse")])
def test_gains_never_hide_broken_cases(samples, outcome):
    before, after = steady(samples, 300, cases=500), steady(samples, cases=500)
    after[400] = 0
    c = dl.compare(run_of(before), run_of(after))
    assert c.outcome == outcome
    assert c.headline().startswith("It is better overall, but 1 case broke")
    assert "400" in repr(c)


def test_a_collapse_amid_partial_gains_still_blocks():
    rng = np.random.default_rng(0)
    before, after = draw(rng, np.full(300, 0.3)), draw(rng, np.full(300, 0.95))
    before[0], after[0] = 1, 0
    c = dl.compare(run_of(before), run_of(after))
    assert c.outcome != "not_worse"
    assert c.cases.loc[c.cases["blocks"], "case_id"].tolist() == ["0"]


def test_a_gain_on_one_check_hides_no_loss_on_another():
    rng = np.random.default_rng(0)
    chances = pass_probabilities(rng)

    def side(first, second):
        return dl.load(
            pd.concat([table(draw(rng, first), "accuracy"), table(draw(rng, second), "b")])
        )

    c = dl.compare(side(chances * 0.3, chances), side(chances, chances * 0.85))
    assert c.checks["outcome"].tolist() == ["not_worse", "worse"]


def test_a_loss_in_only_some_passes_is_not_cleared():
    after = steady(5)
    after[:, 3:] = 0
    assert dl.compare(run_of(steady(5)), run_of(after)).outcome != "not_worse"


@pytest.mark.parametrize("samples", [1, 5])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_graded_slide_is_worse_unless_tolerated(sign, samples):
    rng, direction = np.random.default_rng(0), "higher" if sign > 0 else "lower"
    before, after = (
        run_of(
            sign * rng.normal(mean, 0.005, (40, samples)), threshold=sign * 0.7, direction=direction
        )
        for mean in (0.91, 0.78)
    )
    assert dl.compare(before, after).outcome == "worse"
    assert dl.compare(after, before).outcome == "not_worse"
    assert dl.compare(with_rule(before, tolerance=0.16), after).outcome == "not_worse"
    assert dl.compare(with_rule(before, tolerance=0.1), after).outcome == "worse"
    assert dl.compare(before, with_rule(after, tolerance=0.16)).outcome == "worse"


def test_a_tolerance_hides_no_collapse():
    rng = np.random.default_rng(0)
    before, after = rng.normal(0.8, 0.02, (2, 2000, 5))
    after[3] -= 0.5
    c = dl.compare(with_rule(run_of(before), tolerance=0.05), run_of(after))
    assert c.outcome == "worse"
    assert c.cases.loc[c.cases["beyond_noise"], "case_id"].tolist() == ["3"]


@pytest.mark.parametrize(
    ("rule", "outcome"),
    [
        ({}, "inconclusive"),
        ({"threshold": 0.5}, "not_worse"),
        ({"tolerance": 0.05}, "not_worse"),
        ({"threshold": 0.5, "tolerance": 0.04}, "inconclusive"),
    ],
)
def test_a_single_fall_with_no_repeats(rule, outcome):
    c = dl.compare(with_rule(run_of([0.9, 0.8]), **rule), run_of([0.85, 0.8]))
    assert (c.outcome, changes(c)["0"]) == (outcome, "fell")


def test_zero_and_one_are_verdicts_only_if_both_runs_have_nothing_else():
    c = dl.compare(run_of([1, 1, 0]), run_of([0, 0.5, 0]))
    assert changes(c) == {"0": "fell", "1": "fell", "2": "same"}
    assert c.checks.loc["score", "measure"] == "mean"


@pytest.mark.parametrize("before", [run_of([0.9, 0.9], threshold=0.7), run_of([1, 1])])
def test_loosening_a_threshold_does_not_turn_it_green(before):
    c = dl.compare(before, run_of([1, 0], threshold=0))
    assert (c.outcome, changes(c)["1"]) == ("inconclusive", "broke")
    assert c.changes["name"].tolist() == ["score.threshold"]


def test_another_judge_or_label_is_a_change_of_rules():
    old, new = with_rule(run_of(steady(5)), judge="a"), with_rule(run_of(steady(5, 30)), judge="b")
    assert dl.compare(old, new).outcome == "inconclusive"
    c = dl.compare(labelled(["a", "b"], ["a", "a"]), labelled(["a", "a"], ["a", "a"]))
    assert (c.outcome, codes(c)) == ("inconclusive", {"other_rules"})


def test_what_had_a_verdict_must_have_one_unless_suspended():
    before = run_of([1, 1, np.nan])
    assert codes(dl.compare(before, run_of([1]))) == {"removed"}
    assert dl.compare(before, run_of([1, 1, np.nan, 0])).outcome == "not_worse"
    excused = assemble(table(np.ones((1, 1))), Header(), suspended={"1": "Out of date."})
    assert [each.code for each in dl.compare(before, excused).findings][:1] == ["set_aside"]
    assert "nothing_in_common" in codes(dl.compare(before, run_of([1, 1], check="other")))
    assert dl.compare(run_of([np.nan]), run_of([1])).outcome == "inconclusive"


def test_a_rise_in_errors_blocks_but_a_stray_one_does_not():
    after = steady(5)
    after[0, 0] = np.nan
    assert dl.compare(run_of(steady(5)), run_of(after)).outcome == "not_worse"
    after[:30, 0] = np.nan
    assert codes(dl.compare(run_of(steady(5)), run_of(after))) == {"errors"}


def test_added_cases_that_cannot_be_judged_are_a_rise_in_errors():
    c = dl.compare(run_of([1] * 20), run_of([1] * 20 + [np.nan] * 5))
    assert codes(c) == {"errors", "never_judged"}
    assert dl.compare(run_of([1] * 20), run_of([1] * 20 + [0] * 5)).outcome == "not_worse"


def test_cost_gates_only_when_declared():
    before, after = (run_of(np.ones(10), cost=cost) for cost in (0.01, 0.02))
    assert dl.compare(before, after).outcome == "not_worse"
    assert dl.compare(before, after).spending.loc["cost", "after"] == pytest.approx(0.02)
    for limits in (Budget(budget=0.015), Budget(tolerance=0.5)):
        declared = before.under(Rules(cost=limits))
        assert dl.compare(declared, after).outcome == "worse"
        assert dl.compare(declared, before).outcome == "not_worse"
        assert dl.compare(declared, run_of(np.ones(10))).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("samples", "factor", "outcome"),
    [(1, 1.05, "not_worse"), (1, 1.3, "inconclusive"), (1, 2, "worse"), (5, 1.3, "worse")],
)
def test_one_slow_run_may_be_the_providers_load(samples, factor, outcome):
    rng = np.random.default_rng(0)
    before, after = (
        run_of(np.ones((50, samples)), latency=level * rng.lognormal(0, 0.1, (50, samples)))
        for level in (1, factor)
    )
    assert dl.compare(before.under(Rules(latency=Budget(tolerance=0.1))), after).outcome == outcome


def test_a_breached_commitment_is_worse():
    promised = run_of(np.ones(10)).under(
        Rules(commitments=(Commitment(metric="pass_rate", floor=0.95),))
    )
    c = dl.compare(promised, run_of(np.arange(10) > 0))
    assert (c.outcome, c.findings[0].code) == ("worse", "breach")


@pytest.mark.parametrize(
    "rules",
    [{"positive": "yes"}, {"commitments": [{"metric": "recall", "positive": "yes", "floor": 0.5}]}],
)
def test_a_score_that_flags_is_gated_on_being_right(rules):
    case = np.arange(100)

    def flagging(count):
        scores = np.where(case < count, 0.9, 0.2)
        return run_of(scores, threshold=0.5, label=np.where(case < 40, "yes", "no"))

    before = flagging(55).under(Rules(**rules))
    perfect = dl.compare(before, flagging(40))
    assert (perfect.outcome, perfect.checks.loc["score", "fixed"]) == ("not_worse", 15)
    assert perfect.aggregates["after"].tolist() == [1, 1, 1, 1]
    assert dl.compare(before, flagging(100)).redacted().checks.loc["score", "broke"] == 45


def test_the_loss_is_traced_to_its_group():
    rng = np.random.default_rng(1)
    group, chances = np.arange(200) % 8, np.full(200, 0.9)
    before = run_of(draw(rng, chances), group=group)
    c = dl.compare(before, run_of(draw(rng, np.where(group == 3, 0.5, chances)), group=group))
    assert c.groups.loc[c.groups["beyond_noise"], "group"].tolist() == ["3"]


def test_runs_of_one_sample_pool_into_a_reference():
    reference = [run_of(column) for column in steady(5).T]
    assert dl.compare(reference, run_of(steady(5, 1))).outcome == "worse"


def test_drift_between_the_references_runs_is_noise():
    rng = np.random.default_rng(0)
    *reference, candidate = (
        run_of(rng.normal(level, 0.05, (100, 5))) for level in (0.80, 0.83, 0.77, 0.81, 0.775)
    )
    assert dl.compare(reference, candidate).outcome == "not_worse"
    assert dl.compare(reference[0], candidate).outcome == "worse"


def test_checks_may_be_sampled_differently():
    def side(broken):
        return dl.load(pd.concat([table(steady(5, broken), "often"), table(steady(1), "once")]))

    c = dl.compare(side(0), side(2))
    assert c.checks["outcome"].tolist() == ["worse", "not_worse"]


def test_says_what_changed_or_points_at_the_provider():
    def side(scores, text):
        prompts = {"system": Prompt(digest=text, text=text)}
        return with_header(run_of(scores), commit="abc", model="m", prompts=prompts)

    before = side(steady(5), "Be kind.")
    assert "provider" in codes(dl.compare(before, side(steady(5, 9), "Be kind.")))
    edited = dl.compare(before, side(steady(5, 9), "Be curt."))
    assert "provider" not in codes(edited)
    assert "+Be curt." in repr(edited)
    assert "curt" not in repr(edited.redacted())


def test_refusals():
    run = run_of([1, 0])
    with pytest.raises(dl.DiglineError, match="different clients"):
        dl.compare(with_header(run, client_id="a"), with_header(run, client_id="b"))
    with pytest.raises(dl.DiglineError, match="alpha"):
        dl.compare(run, run, alpha=0.9)
    with pytest.raises(dl.DiglineError, match="no case has a label"):
        dl.compare(run, run, positive="yes")
    with pytest.raises(dl.DiglineError, match=r"digline\.load"):
        dl.compare(run, "after.csv")


def test_a_reversed_direction_is_not_believed():
    turned = run_of([0.2, 0.2]).under(Rules(checks={"score": CheckRule(direction="lower")}))
    assert {"other_rules", "unexplained"} <= codes(dl.compare(run_of([0.9, 0.9]), turned))
