import itertools
import math

import numpy as np
import pytest
from scipy import stats

from digline.stats.regression import regression_test
from digline.stats.regression.design import Design
from digline.stats.regression.errors import error_rise
from digline.stats.regression.hypotheses import Hypotheses
from digline.stats.regression.non_inferiority import Loss
from digline.stats.regression.retests import case_p_value
from digline.stats.regression.saddlepoint import permutation_tail
from digline.stats.regression.series import Series
from digline.stats.variance import VarianceComponents, serial_design_effect


def p_value(values, before, runs=None):
    case = np.arange(len(values))
    design = Design(np.zeros(before, int) if runs is None else runs, values.shape[1] - before)
    series = Series.of(values, case, weighted=True)
    found = regression_test(
        Hypotheses(checks=[series], design=design, group=case % 4, cluster=None, alpha=0.05)
    )
    return min(*found.mean_shift, *found.collapse, *found.subgroup)


def test_permuting_replicates_is_exact_however_cases_move_together():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(60, 1)) + rng.normal(size=(60, 10)) + rng.normal(size=10) > 0) * 1.0
    values[rng.random(values.shape) < 0.05] = np.nan
    p_values = np.array(
        [
            p_value(values[:, [*chosen, *sorted(set(range(10)) - set(chosen))]], 5)
            for chosen in itertools.combinations(range(10), 5)
        ]
    )
    for level in (0.01, 0.05, 0.2):
        assert level - 0.02 <= np.mean(p_values <= level) <= level


def test_one_case_gives_scipys_exact_permutation_p_value():
    values = np.array([[0.9, 0.8, 0.85, 0.7, 0.95, 0.75, 0.6, 0.82, 0.65, 0.72]])
    sides = (values[0, :5], values[0, 5:])
    expected = stats.permutation_test(
        sides, lambda a, b: a.mean() - b.mean(), alternative="greater"
    )
    assert p_value(values, 5) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("broke", "fixed"), [(1, 0), (9, 0), (12, 3), (60, 30), (476, 147)])
def test_the_saddlepoint_gives_the_exact_sign_test(broke, fixed):
    table = np.array([[1.0, -1.0]] * broke + [[-1.0, 1.0]] * fixed)
    exact = stats.binomtest(broke, broke + fixed, alternative="greater").pvalue
    assert permutation_tail(table)[0] == pytest.approx(exact, rel=0.02)


def test_the_saddlepoint_gives_scipys_paired_permutation_test():
    moves = np.random.default_rng(1).normal(0.6, 1, 13)
    exact = stats.permutation_test(
        (moves,), np.mean, permutation_type="samples", alternative="greater"
    )
    assert permutation_tail(np.c_[moves, -moves])[0] == pytest.approx(exact.pvalue, abs=2 / 2**13)


def test_variance_components_are_scipys_analysis_of_variance():
    runs = np.random.default_rng(0).normal([[0], [1], [3]], 1, (3, 4))
    found = VarianceComponents.of(runs.ravel(), np.repeat([5, 7, 9], 4))
    assert 4 * found.between / found.within == pytest.approx(stats.f_oneway(*runs).statistic)


def test_the_design_effect_of_pairs_that_move_as_one_is_two():
    moves = np.random.default_rng(0).normal(size=(20_000, 1))
    rows = np.arange(len(moves))
    assert serial_design_effect(moves, rows, len(rows)) == pytest.approx(1, abs=0.05)
    assert serial_design_effect(moves[rows // 2], rows, len(rows)) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(("cases", "churn"), [(120, 0), (200, 0), (400, 0.01), (300, 0.1)])
def test_a_loss_of_just_the_margin_is_rarely_ruled_out(cases, churn):
    counts = np.random.default_rng(0).multinomial(
        cases, [churn + 0.02, churn, 0.98 - 2 * churn], 4000
    )
    found = []
    for broke, fixed, _ in counts / cases:
        error = math.sqrt((broke + fixed - (broke - fixed) ** 2) / cases)
        loss = Loss(value=broke - fixed, standard_error=error, size=cases, step=1)
        found.append(loss.rules_out(0.02, 0.05))
    assert np.mean(found) <= 0.05


def test_drift_between_reference_runs_counts_as_noise():
    rng, runs = np.random.default_rng(3), np.repeat(np.arange(4), 5)
    alarms, blind, found = [], [], []
    for _ in range(120):
        values = rng.normal(size=(50, 25)) + np.repeat(rng.normal(0, 0.3, 5), 5)
        alarms.append(p_value(values, 20, runs) <= 0.05)
        blind.append(p_value(values, 20) <= 0.05)
        values[:, 20:] -= 2
        found.append(p_value(values, 20, runs) <= 0.05)
    assert np.mean(alarms) <= 0.1 < 0.2 <= np.mean(blind)
    assert np.mean(found) >= 0.9


def test_error_rise_on_one_case_is_near_fishers_test():
    found = error_rise((np.array([10.0]), np.array([25.0])), (np.array([100.0]), np.array([100.0])))
    exact = stats.fisher_exact([[25, 75], [10, 90]], alternative="greater").pvalue
    assert found == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("chance", [0.3, 0.5, 0.9])
def test_the_p_value_of_a_case_bounds_the_true_chance(chance):
    cases = 40
    unstable = round(cases * (1 - chance**5 - (1 - chance) ** 5))
    truth = 1 - (1 - chance**5 * (1 - chance) ** 6) ** cases
    assert truth <= case_p_value((5, 5), (0, 6), unstable) < 0.03


@pytest.mark.parametrize("shift", [-0.3, 0.3, 9])
def test_a_tail_does_not_depend_on_how_many_rows_are_summed_at_a_time(shift, monkeypatch):
    rng = np.random.default_rng(0)
    table, chances = rng.normal([shift, 0, 0], size=(50, 3)), rng.dirichlet([5, 5, 5], 50)
    whole = permutation_tail(table, chances=chances)
    monkeypatch.setattr("digline.stats.regression.saddlepoint._BLOCK", 21)
    assert permutation_tail(table, chances=chances) == pytest.approx(whole, rel=1e-9, abs=0)
