import numpy as np
import pytest
from scipy import stats

from digline.stats import intervals
from digline.stats.quantiles import student_quantile


@pytest.mark.parametrize(("hits", "cases"), [(0, 1), (10, 10), (0, 25), (12, 16), (80, 90)])
def test_wilson_agrees_with_scipy(hits, cases):
    expected = stats.binomtest(hits, cases).proportion_ci(method="wilson")
    found = intervals.rate(np.arange(cases) < hits, np.ones(cases))
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 1000])
@pytest.mark.parametrize("probability", [0.95, 0.975])
def test_student_quantile_agrees_with_scipy(probability, freedom):
    # The series is weakest at 3 degrees of freedom, where it is off by about 0.1%.
    expected = stats.t.ppf(probability, freedom)
    assert student_quantile(probability, freedom) == pytest.approx(expected, rel=2e-3)


def test_mean_agrees_with_scipy():
    values = np.random.default_rng(0).normal(size=30)
    found = intervals.mean(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("concentration", [0.3, 3, 1000])
@pytest.mark.parametrize("clusters", [6, 30])
def test_a_clustered_rate_is_covered(clusters, concentration):
    rng, cluster = np.random.default_rng(1), np.repeat(np.arange(clusters), 10)
    covered = []
    for truth in rng.uniform(0.5, 0.95, 500):
        own = rng.beta(truth * concentration, (1 - truth) * concentration, clusters)
        found = intervals.rate(rng.random(len(cluster)) < own[cluster], cluster * 0 + 1, cluster)
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.93


def test_copies_in_one_cluster_count_as_one_case():
    passed = np.arange(20) < 15
    copied = intervals.rate(np.repeat(passed, 8), np.ones(160), np.repeat(np.arange(20), 8))
    single = intervals.rate(passed, np.ones(20))
    assert (copied.low, copied.high) == pytest.approx((single.low, single.high))


def test_paired_difference_is_bonett_and_prices_interval():
    broke, fixed, cases = 7, 2, 40
    before = np.r_[np.ones(broke), np.zeros(fixed), np.ones(cases - broke - fixed)]
    after = np.r_[np.zeros(broke), np.ones(cases - broke)]
    found = intervals.paired_difference((before, np.ones(cases)), (after, np.ones(cases)))
    down, up = (broke + 1) / (cases + 2), (fixed + 1) / (cases + 2)
    half = stats.norm.ppf(0.975) * np.sqrt((down + up - (up - down) ** 2) / (cases + 2))
    assert (found.low, found.high) == pytest.approx((up - down - half, up - down + half))


@pytest.mark.parametrize("cases", [20, 200])
def test_paired_difference_is_covered(cases):
    rng, each = np.random.default_rng(2), np.ones(cases)
    covered = []
    for _ in range(1000):
        kind = rng.choice(4, cases, p=[0.7, 0.1, 0.03, 0.17])
        before, after = np.isin(kind, (0, 1)) * 1.0, np.isin(kind, (0, 2)) * 1.0
        found = intervals.paired_difference((before, each), (after, each))
        covered.append(found.low <= -0.07 <= found.high)
    assert np.mean(covered) >= 0.93
