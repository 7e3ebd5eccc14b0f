from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import stats

import digline as dl
from digline.stats.change_point import critical_value, scan
from tests.builders import HOSTILE, labelled, run_of, with_rule


def month(passed, number=0, cases=200, model=None):
    run = run_of(np.arange(cases) < passed)
    time = datetime(2026, number + 1, 28, tzinfo=UTC)
    return replace(run, header=replace(run.header, time=time, model=model))


def year(passed):
    return [month(each, at, model="new" if at >= 3 else None) for at, each in enumerate(passed)]


def test_one_step_of_the_scan_is_scipys_likelihood_ratio_test():
    z, _ = scan(np.array([0.9, 0.8]), np.array([400.0, 200.0]), None, 12)
    counts = [[360, 40], [160, 40]]
    expected = stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood")
    assert z[0] ** 2 == pytest.approx(expected.statistic)


def test_an_unchanged_year_raises_an_alarm_at_the_stated_risk():
    rng, sizes = np.random.default_rng(0), np.array([400] + [200] * 12)
    limit = critical_value(2.0, 12, 0.05)
    years = rng.binomial(sizes, 0.9, (3000, 13)) / sizes
    alarms = [scan(each, sizes * 1.0, None, 12)[0].max() > limit for each in years]
    assert 0.035 <= np.mean(alarms) <= 0.058


def test_a_small_lasting_fall_is_found_though_no_month_shows_it():
    reference, months = (
        month(360, cases=400),
        year([181, 180, 182, 171, 171, 171, 171, 171, 171, 171]),
    )
    assert dl.compare(reference, months[-1], new_cases=True).outcome == "not_worse"
    t = dl.trend(reference, months, new_cases=True)
    assert (t.outcome, t.since, t.exit_code) == ("worse", 3, 1)
    assert "28 April 2026" in t.headline() and t.headline("it") != t.headline()
    assert "90.0% to 85.5%" in repr(t) and t.findings[0].text("it")
    earlier = dl.trend(reference, months[: t.first_alarm], new_cases=True)
    assert (earlier.outcome, earlier.first_alarm) == ("not_worse", None)
    assert earlier.table["statistic"].tolist() == t.table["statistic"][: t.first_alarm].tolist()


def test_the_chart_has_dates_the_band_the_floor_and_the_releases():
    rules = {"commitments": [{"metric": "pass_rate", "floor": 0.8, "new_cases": 200}]}
    reference = month(360, cases=400).under(dl.Rules(**rules, checks={"score": {"title": HOSTILE}}))
    t = dl.trend(reference, year([181, 180, 182, 150, 150]), new_cases=True)
    ax = t.plot()
    assert ax.get_xticklabels()[0].get_text() == "2026-01-28"
    assert {"floor", "release", "alarm"} < set(ax.get_legend_handles_labels()[1])
    assert "<b>x" not in t._repr_html_()
    with pytest.raises(dl.DiglineError, match="must be one of 'score'"):
        t.plot(check="other")


@pytest.mark.parametrize("new_cases", [True, False])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_slide_of_scores_is_found_in_their_own_direction(direction, new_cases):
    rng = np.random.default_rng(0)
    reference, *months = (
        run_of(rng.normal(0.5 - 0.01 * n, 0.05, 100), direction=direction) for n in range(6)
    )
    found = dl.trend(reference, months, new_cases=new_cases).outcome
    assert found == ("worse" if direction == "higher" else "not_worse")
    tolerant = with_rule(reference, tolerance=0.08)
    assert dl.trend(tolerant, months, new_cases=new_cases).outcome == "not_worse"


def test_recall_is_followed_where_accuracy_holds():
    truth, case = np.array(["yes"] * 40 + ["no"] * 360), np.arange(400)
    before = labelled(truth, np.where(case >= 392, "yes", truth))
    after = labelled(truth, np.where(case < 8, "no", truth))
    t = dl.trend(before, [after] * 4, new_cases=True, positive="yes")
    assert set(t.table["metric"][t.table["alarm"]]) == {"recall"}


def test_a_latest_run_that_cannot_be_compared_is_not_green():
    broken = run_of([1] * 150 + [np.nan] * 50)
    t = dl.trend(month(360, cases=400), [month(180), broken], new_cases=True)
    assert (t.outcome, t.first_alarm, t.findings[0].code) == ("inconclusive", None, "errors")
    with pytest.raises(dl.DiglineError, match="`runs` is empty"):
        dl.trend(month(180), [])


def test_cases_that_keep_failing_in_a_still_suite_raise_an_alarm():
    before, after = np.ones((2, 50, 5))
    after[:3] = 0
    assert dl.trend(run_of(before), [run_of(after)] * 3).first_alarm == 0


def test_a_fall_within_one_day_is_not_said_to_lie_between_two():
    found = dl.trend(month(180), [month(180, 1), month(120, 2), month(120, 2)], new_cases=True)
    (fall,) = found.findings
    assert fall.text().endswith("on average over several runs of 28 March 2026.")
    assert fall.text("it").count("28 marzo 2026") == 1


def test_a_class_that_nobody_named_is_followed():
    truth = np.array(["a"] * 180 + ["b"] * 200 + ["c"] * 20)
    before = labelled(truth, np.where(np.arange(400) < 20, "b", truth))
    after = labelled(truth, np.where(truth == "c", "b", truth))
    t = dl.trend(before, [after], new_cases=True)
    assert t.table[t.table["alarm"]][["metric", "class"]].to_numpy().tolist() == [["recall", "c"]]


@pytest.mark.parametrize(
    ("passed", "is_falling"),
    [
        ([40, 181, 179], False),
        ([40, 181], True),
        ([40, 181, 40, 181], True),
        ([40, 165, 165], True),
    ],
)
def test_a_deep_fall_ends_with_two_runs_at_the_accepted_level(passed, is_falling):
    t = dl.trend(month(360, cases=400), year(passed), new_cases=True)
    assert (t.outcome, t.is_falling) == ("worse", is_falling)
    assert ("recovered" in t.headline()) != is_falling
    assert t.runs[0] in t.low_runs and (t.runs[1] in t.low_runs) == (passed[1] == 165)


def test_a_second_fall_is_dated_by_itself():
    t = dl.trend(month(360, cases=400), year([150, 181, 183, 182, 130]), new_cases=True)
    assert t.since == 0 and "since 28 May 2026" in t.headline()
