"""The gate with one sample a side, its retests, and the settings that change its question."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import digline as dl
from benchmarks.simulated import draw, pass_probabilities, table
from digline.cli import main
from tests.builders import codes, labelled, run_of, with_rule


def moved(broke, fixed, cases=1000, shuffled=True):
    """One sample a side, in which so many cases broke and were fixed."""
    before, after = np.ones((2, cases))
    after[:broke], before[broke : broke + fixed] = 0, 0
    order = np.random.default_rng(0).permutation(cases) if shuffled else slice(None)
    return run_of(before[order]), run_of(after[order])


def again(case, scores):
    return dl.load(pd.DataFrame({"case_id": case, "sample": range(len(scores)), "score": scores}))


@pytest.mark.parametrize(
    ("broke", "fixed", "outcome"),
    [
        (0, 1, "not_worse"),
        (1, 0, "inconclusive"),
        (1, 1, "inconclusive"),
        (2, 2, "inconclusive"),
        (4, 3, "not_worse"),
        (3, 60, "not_worse"),
        (6, 0, "worse"),
        (100, 60, "worse"),
    ],
)
def test_one_sample_is_judged_by_the_cases_that_moved(broke, fixed, outcome):
    c = dl.compare(*moved(broke, fixed))
    assert c.outcome == outcome
    assert len(c.retest) == broke


def test_its_p_value_is_mcnemars():
    exact = stats.binomtest(100, 160, alternative="greater").pvalue
    assert exact <= dl.compare(*moved(100, 60)).p_value * 1.02 <= 2 * exact
    for counts in ((100, 60), (5, 0)):
        assert dl.compare(*moved(*counts, shuffled=False)).outcome == "worse"


def test_a_fall_of_over_a_tenth_is_never_cleared():
    c = dl.compare(*moved(7, 3, cases=30))
    assert (c.outcome, c.findings[0].key) == ("inconclusive", "unexplained.large.rate")


def test_a_noisy_check_lends_no_evidence_to_a_still_one():
    rng = np.random.default_rng(0)

    def side(still):
        noisy = table(draw(rng, np.full(100, 0.5), 1), "relevance")
        return dl.load(pd.concat([noisy, table(still[:, None], "safety")]))

    c = dl.compare(side(np.ones(100)), side(1.0 * (np.arange(100) > 0)))
    assert c.checks.loc["safety", "outcome"] == "inconclusive"


def test_a_gain_is_called_one_only_beyond_noise():
    assert "better" not in dl.compare(*moved(20, 21)).headline()
    assert "better overall, but 3 cases broke" in dl.compare(*moved(3, 60)).headline()


def test_broke_has_one_count():
    before, after = np.ones((2, 100, 5))
    before[:10, :2], after[:3, :3], after[3:10, :2], after[80:] = 0, 0, 0, 0
    c = dl.compare(run_of(before), run_of(after))
    assert (c.checks.loc["score", "broke"], c.cases["beyond_noise"].sum()) == (23, 20)
    assert "23 cases broke" in c.headline()
    assert "23 cases that used to pass now fail. For 20 of them" in repr(c)


@pytest.mark.parametrize(
    ("scores", "outcome", "listed"),
    [([0], "not_worse", True), ([0, 1], "not_worse", False), ([0] * 4, "worse", False)],
)
def test_retests_settle_a_failure_in_a_noisy_suite(scores, outcome, listed):
    rng = np.random.default_rng(1)
    chances = pass_probabilities(rng)
    before, after = draw(rng, chances), draw(rng, chances, 1)
    before[0], after[0] = 1, 0
    first = dl.compare(run_of(before), run_of(after))
    assert (first.outcome, first.retest_samples, "0" in first.retest) == ("not_worse", 4, True)
    c = dl.compare(run_of(before), run_of(after), retests=again(0, scores))
    assert (c.outcome, c.redacted().outcome, "0" in c.retest) == (outcome, outcome, listed)
    assert c.checks.loc["score", "after"] == first.checks.loc["score", "after"]


@pytest.mark.parametrize(("scores", "outcome"), [([0] * 4, "worse"), ([1] * 4, "inconclusive")])
@pytest.mark.parametrize("fixed", [0, 1])
def test_a_passing_retry_is_no_pardon_in_a_still_suite(fixed, scores, outcome):
    sides = moved(1, fixed, shuffled=False)
    assert dl.compare(*sides, retests=again(0, scores)).outcome == outcome


def test_retests_confirm_a_plunge():
    rng = np.random.default_rng(0)
    before, after = rng.normal(0.9, 0.02, (2, 100))
    after[0] = 0.3
    sides = run_of(before), run_of(after)
    assert dl.compare(*sides).retest == ["0"]
    assert dl.compare(*sides, retests=again(0, rng.normal(0.3, 0.02, 4))).outcome == "worse"


def test_retests_that_cannot_tell_take_nothing_from_a_loss():
    sides = moved(12, 4, shuffled=True)
    first = dl.compare(*sides)
    assert first.outcome == "worse"
    assert dl.compare(*sides, retests=again(first.retest[0], [0] * 4)).p_value == first.p_value


def test_retests_of_other_cases_are_refused():
    with pytest.raises(dl.DiglineError, match="the candidate lacks"):
        dl.compare(*moved(1, 0), retests=again("other", [0]))


def test_strict_blocks_what_chance_would_clear():
    before, after = moved(3, 60)
    for c in (
        dl.compare(before, after, strict=True),
        dl.compare(before.under(dl.Rules(strict=True)), after),
    ):
        assert (c.outcome, c.redacted().outcome, c.cases["blocks"].sum()) == (
            "inconclusive",
            "inconclusive",
            3,
        )
    assert dl.compare(*moved(0, 5), strict=True).outcome == "not_worse"


@pytest.mark.parametrize(
    ("broke", "fixed", "cases", "outcome"),
    [
        (3, 10, 250, "not_worse"),
        (40, 0, 10_000, "not_worse"),
        (1, 0, 1000, "not_worse"),
        (40, 10, 1000, "worse"),
        (0, 0, 50, "inconclusive"),
        (10, 9, 200, "inconclusive"),
    ],
)
def test_a_margin_asks_about_the_whole(broke, fixed, cases, outcome):
    c = dl.compare(*moved(broke, fixed, cases), margin=0.02)
    assert (c.outcome, c.redacted().outcome) == (outcome, outcome)
    assert outcome == "worse" or not c.cases["blocks"].any()


@pytest.mark.parametrize(("broke", "fixed"), [(0, 0), (5, 5), (8, 4), (4, 6)])
def test_the_cases_said_to_settle_a_margin_do(broke, fixed):
    c = dl.compare(*moved(broke, fixed, 100), margin=0.02)
    times = -(-c.findings[0].values["needed"] // 100)
    assert (
        dl.compare(*moved(broke * times, fixed * times, 100 * times), margin=0.02).outcome
        != "inconclusive"
    )


@pytest.mark.parametrize(
    "settings", [{"margin": 2}, {"margin": 0}, {"margin": "x"}, {"margin": 0.02, "strict": True}]
)
def test_settings_that_mean_nothing_are_refused(settings):
    with pytest.raises(dl.DiglineError, match="margin"):
        dl.compare(*moved(1, 1), **settings)


def test_a_mistake_in_rules_is_our_own_error():
    with pytest.raises(dl.DiglineError, match="Did you mean 'tolerance'"):
        dl.Rules(checks={"fit": {"tolerence": 0.1}})


def test_a_rise_of_unknown_direction_is_no_gain():
    rng = np.random.default_rng(0)
    before, after = (run_of(rng.normal(at, 0.02, 40), check="zest") for at in (0.3, 0.35))
    c = dl.compare(before, after)
    assert codes(c) == {"unknown_direction"} and "--lower zest" in repr(c)
    for direction, outcome in (("higher", "not_worse"), ("lower", "worse")):
        said = dl.Rules(checks={"zest": {"direction": direction}})
        assert dl.compare(before, after.under(said)).outcome == outcome


@pytest.mark.parametrize(("old", "new"), [(1, 50), (100, 1), (1, 5)])
def test_another_scale_is_not_compared(old, new):
    scores = np.linspace(0.6, 0.9, 30)
    c = dl.compare(run_of(scores * old), run_of(scores * new))
    assert (c.outcome, c.findings[0].code) == ("inconclusive", "other_scale")


def test_a_threshold_on_another_scale_is_not_believed():
    run = with_rule(run_of(np.linspace(40, 90, 30)), threshold=0.7)
    assert codes(dl.compare(run, run)) == {"other_scale"}


def test_a_wrong_prediction_counts_whatever_its_confidence():
    truth, rng = np.array(["a", "b"] * 20), np.random.default_rng(0)
    before, after = (
        labelled(truth, said, score=rng.uniform(0.8, 0.9, 40), threshold=0.5)
        for said in (truth, ["b", *truth[1:]])
    )
    c = dl.compare(before, after)
    assert (c.outcome, c.retest) == ("inconclusive", ["0"])


def flagging(count, name="score", unlabelled=()):
    case = np.arange(100)
    label = pd.Series(np.where(case < 40, "yes", "no")).mask(np.isin(case, unlabelled))
    scores = np.where(case < count, 0.9, 0.2)
    return run_of(scores, check=name, threshold=0.5, label=label.to_numpy(object))


def test_one_missing_label_does_not_change_how_a_score_is_read():
    c = dl.compare(flagging(60, unlabelled=[99]), flagging(40, unlabelled=[99]), positive="yes")
    assert (c.outcome, c.checks.loc["score", "fixed"]) == ("not_worse", 20)


@pytest.mark.parametrize(
    ("name", "before"), [("faithfulness", 100), ("faithfulness", 60), ("score", 100)]
)
def test_a_positive_class_turns_no_quality_into_a_flag(name, before):
    sides = flagging(before, name), flagging(40, name)
    assert dl.compare(*sides, positive="yes").outcome == "worse"
    declared = sides[0].under(dl.Rules(checks={name: {"flags": True}}))
    assert dl.compare(declared, sides[1], positive="yes").outcome == "not_worse"


def test_a_budget_set_since_the_acceptance_blocks():
    before, after = (run_of(np.ones(10), cost=0.02) for _ in range(2))
    c = dl.compare(before, after.under(dl.Rules(cost={"budget": 0.01})))
    assert (c.outcome, c.spending.loc["cost", "outcome"]) == ("inconclusive", "inconclusive")


@pytest.mark.parametrize("in_a_folder", [False, True])
def test_retests_from_the_command_line(tmp_path, monkeypatch, in_a_folder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CI", "true")

    def digline(line):
        return CliRunner().invoke(main, line.split())

    before = pd.DataFrame({"case_id": [f"order {n}" for n in range(30)], "score": 1})
    before.to_csv("before.csv", index=False)
    before.assign(score=1 * (before.index > 0)).to_csv("after.csv", index=False)
    pd.DataFrame({"case_id": "order 0", "sample": range(4), "score": 0}).to_csv(
        "again.csv", index=False
    )
    compare = "-C acme compare" if in_a_folder else "compare before.csv after.csv"
    for step in in_a_folder * [
        "init acme",
        "-C acme import before.csv --suite s",
        "-C acme promote --by Ann",
        "-C acme import after.csv --suite s",
    ]:
        assert digline(step).exit_code == 0
    assert digline(f"{compare} --retest-ids ids.txt").exit_code == 3
    assert (tmp_path / "ids.txt").read_text() == "order 0\n"
    assert digline(f"{compare} --retests again.csv").exit_code == 1
    assert digline(f"{compare} --margin 0.3").exit_code == 0
    assert digline(f"{compare} --strict --json").exit_code == 3
    if in_a_folder:
        assert digline("-C acme import again.csv --suite s --retests").exit_code == 0
        assert digline("-C acme handover copy").exit_code == 0
        assert [digline(f"-C {each} compare").exit_code for each in ("acme", "copy")] == [1, 1]


def test_stored_runs_of_the_accepted_system_show_its_drift(tmp_path):
    rng = np.random.default_rng(0)
    assert CliRunner().invoke(main, ["init", str(tmp_path / "acme")]).exit_code == 0

    def store(suite, levels, commit):
        for number, level in enumerate(levels):
            table(rng.normal(level, 0.05, (100, 5))).to_csv(tmp_path / "day.csv", index=False)
            line = [
                "-C",
                str(tmp_path / "acme"),
                "import",
                str(tmp_path / "day.csv"),
                "--suite",
                suite,
            ]
            assert CliRunner().invoke(main, [*line, "--commit", commit(number)]).exit_code == 0
            if number == 0:
                dl.Client(tmp_path / "acme").promote(suite, by="Ann")
        client = dl.Client(tmp_path / "acme")
        assert client.compare(suite, travelling=True).outcome == client.compare(suite).outcome
        return client.compare(suite).outcome

    days = [0.70, 0.73, 0.68, 0.72, 0.68]
    assert store("same", days, lambda _: "abc") == "not_worse"
    assert store("edited", days, lambda number: f"abc{number}") == "worse"
    assert store("lasting", [0.70, 0.65, 0.65, 0.65, 0.65], lambda _: "abc") == "worse"


def test_a_score_of_zero_or_one_is_heard_beside_a_verdict_that_never_changes():
    before, after = (run_of(np.arange(30) >= zeros, status="pass") for zeros in (0, 15))
    assert dl.compare(before, after).outcome == "worse"


def test_no_file_of_a_clear_regression_is_green(shared):
    found = {}
    for folder in sorted((shared / "faults/regressions").iterdir()):
        options = ["--positive", "yes"] * folder.name.startswith("positive")
        files = [str(folder / name) for name in ("before.csv", "after.csv")]
        found[folder.name] = CliRunner().invoke(main, ["compare", *files, *options]).exit_code
    assert 0 not in found.values()
    assert found["confidence-beside-predictions"] == found["positive-inverts-quality"] == 1


def test_a_risk_that_flags_by_being_high_is_not_read_backwards():
    before, blind = flagging(40, "fraud_risk"), flagging(0, "fraud_risk")
    for call in (
        lambda: dl.compare(before, blind, positive="yes"),
        lambda: dl.metrics(before, positive="yes"),
        lambda: dl.sweep(before, positive="yes"),
    ):
        with pytest.raises(dl.DiglineError, match="--higher"):
            call()
    higher = dl.Rules(checks={"fraud_risk": {"direction": "higher"}})
    assert dl.compare(before.under(higher), blind.under(higher), positive="yes").outcome == "worse"


def test_losses_that_stand_together_in_the_file_are_not_cleared():
    before, after = np.ones((2, 300))
    after[100:114], before[[5, 50, 250]] = 0, 0
    c = dl.compare(run_of(before), run_of(after))
    assert (c.outcome, c.findings[0].key) == ("inconclusive", "unexplained.block")
    group = np.digitize(np.arange(300), [100, 114])
    assert dl.compare(run_of(before, group=group), run_of(after, group=group)).outcome == "worse"


def test_noisy_scores_explain_a_slip_under_their_threshold():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(30):
        sides = rng.normal(rng.uniform(0.55, 0.95, 100), 0.05, (2, 100))
        outcomes.append(dl.compare(*(run_of(each, threshold=0.6) for each in sides)).outcome)
    assert outcomes.count("not_worse") >= 26


def test_drift_of_every_case_is_no_collapse():
    rng = np.random.default_rng(0)
    *reference, candidate = (run_of(rng.normal(at, 0.02, (80, 3))) for at in (0.8, 0.84, 0.76))
    assert dl.compare(reference, candidate).outcome == "not_worse"


@pytest.mark.parametrize(
    ("lasting", "outcome"), [(1, "not_worse"), (4, "inconclusive"), (7, "worse")]
)
def test_retests_tell_on_several_cases_against_one_sample(lasting, outcome):
    sides = moved(7, 7)
    ids = np.repeat(dl.compare(*sides).retest, 4)
    rows = {"case_id": ids, "sample": [0, 1, 2, 3] * 7, "score": np.arange(28) >= 4 * lasting}
    assert dl.compare(*sides, retests=dl.load(pd.DataFrame(rows))).outcome == outcome


def test_a_new_false_alarm_breaks_a_case_though_its_score_rose():
    truth = np.array(["yes", "no"] * 20)
    before, after = (
        labelled(truth, said, score=np.where(np.equal(said, "yes"), 0.8, 0.2), threshold=0.5)
        for said in (truth, np.array(["yes", "yes", *truth[2:]]))
    )
    c = dl.compare(before, after)
    assert (c.outcome, c.retest) == ("inconclusive", ["1"])


def test_an_accuracy_that_is_the_pass_rate_has_the_same_outcome():
    table = pd.DataFrame({"case_id": range(300), "label": ["a", "b", "c"] * 100})
    order = np.random.default_rng(0).permutation(300)
    before, after = (
        dl.load(table.assign(predicted=table["label"].mask(np.isin(order, wrong), "d")))
        for wrong in (range(8), range(8, 32))
    )
    comparison = dl.compare(before, after)
    accuracy = comparison.aggregates.query("metric == 'accuracy'").iloc[0]
    assert accuracy["p_value"] > 0.05
    assert accuracy["outcome"] == comparison.checks["outcome"].item() == "worse"


def test_retests_that_repeat_a_loss_do_not_clear_it():
    before = np.ones((40, 5))
    before[[3, 17, 20, 5], [1, 2, 4, 0]] = 0
    broken = [3, 5, 17, 20]
    sides = run_of(before), run_of(~np.isin(np.arange(40), broken))
    first = dl.compare(*sides)
    assert first.outcome == "worse"

    def after_retests(*scores):
        rows = table(np.tile(scores, (4, 1)) * 1.0).assign(case_id=np.repeat(broken, len(scores)))
        return dl.compare(*sides, retests=dl.load(rows))

    assert after_retests(0, 0, 0, 0).p_value <= first.p_value
    assert after_retests(0, 0, 0, 1).p_value <= first.p_value
    assert after_retests(1, 1, 0, 1).p_value > first.p_value


@pytest.mark.parametrize(
    ("rose", "lost", "outcome"),
    [(0, 1, "inconclusive"), (3, 1, "not_worse"), (3, 4, "inconclusive"), (8, 4, "not_worse")],
)
def test_a_ranking_that_varies_shows_chance_for_its_hit_rate(rose, lost, outcome):
    def side(ranks):
        found = [[*"abc"[: rank - 1], "wanted", *"xyz"] for rank in ranks]
        table = {"case_id": range(100), "retrieved": found, "relevant": [["wanted"]] * 100}
        return dl.load(pd.DataFrame(table), k=3)

    before, after = np.full((2, 100), 3)
    after[5::10][:rose], after[::10][:lost] = 1, 4
    assert dl.compare(side(before), side(after)).outcome == outcome
