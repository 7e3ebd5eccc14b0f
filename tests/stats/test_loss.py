import itertools
import math

import numpy as np
import pytest
from scipy import stats

from digline.stats.loss import look_for_loss
from digline.stats.loss.by_case import chernoff
from digline.stats.loss.passes import Passes
from digline.stats.loss.question import Question
from digline.stats.loss.series import Series
from digline.stats.loss.side_tests import error_rise, false_confirmation


def p_value(values, before, runs=None):
    case = np.arange(len(values))
    passes = Passes(np.zeros(before, int) if runs is None else runs, values.shape[1] - before)
    answer = look_for_loss(
        Question(
            checks=[Series.of(values, case, weighted=True)],
            aggregates=[],
            passes=passes,
            group=case % 4,
            cluster=None,
            alpha=0.05,
        )
    )
    return min(*answer.broad, *answer.outright, *answer.groups.ravel())


def test_relabelling_passes_is_exact_however_cases_move_together():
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
def test_chernoff_bounds_the_exact_sign_test_closely(broke, fixed):
    table = np.array([[1.0, -1.0]] * broke + [[-1.0, 1.0]] * fixed)
    exact = -stats.binom.logsf(broke - 1, broke + fixed, 0.5)
    slack = math.log(math.sqrt(8 * broke * fixed / (broke + fixed))) if fixed else 0.01
    assert exact - slack <= chernoff(table) <= exact + 1e-9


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
def test_false_confirmation_bounds_the_true_chance(chance):
    cases = 40
    unstable = round(cases * (1 - chance**5 - (1 - chance) ** 5))
    truth = 1 - (1 - chance**5 * (1 - chance) ** 6) ** cases
    assert truth <= false_confirmation(5, 6, unstable) < 0.03
