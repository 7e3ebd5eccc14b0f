import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import digline as dl
from digline.runs.rules import Budget, Rules
from digline.stats.forecast_mean import NewMean
from digline.stats.forecast_same import SameCases


def run_of(samples=1, **columns):
    size = len(next(iter(columns.values())))
    sample, case = np.divmod(np.arange(size), size // samples)
    return dl.load(pd.DataFrame({"case_id": case, "sample": sample, "score": 1.0} | columns))


RNG = np.random.default_rng(0)
LATENCY = RNG.lognormal(0, 0.6, 200)
CALLS = run_of(latency=LATENCY, cost=LATENCY / 500, group=["north", "south"] * 100)
SCORES = stats.norm.ppf((np.arange(200) + 0.5) / 200, 0.7, 0.05)


def test_a_floor_on_a_symmetric_mean_is_students():
    error = SCORES.std(ddof=1) * math.sqrt(1 / 200 + 1 / 50)
    floor = dl.commitment(run_of(score=SCORES), "mean", new_cases=50).floor
    assert floor == pytest.approx(0.7 - stats.t.ppf(0.95, 199) * error, abs=0.0005)


def test_a_mean_has_a_ceiling_where_lower_is_better():
    found = dl.commitment(run_of(score=SCORES, check="toxicity"), "mean", new_cases=50)
    assert 0.71 < found.ceiling == found.terms.ceiling < 0.72
    assert math.isnan(found.floor)
    assert f"at most {found.ceiling}" in found.clause()


def test_scores_that_never_varied_promise_less_than_perfection():
    assert dl.commitment(run_of(score=[5.0] * 30), "mean", new_cases=30).floor < 5


def test_the_risk_of_an_order_statistic_is_exact():
    found = dl.commitment(CALLS, "latency", quantile=0.95, new_cases=200)
    for rank in (192, 196, 200):
        exact = stats.betabinom.cdf(189, 200, rank, 201 - rank)
        assert found.risk_of(np.sort(LATENCY)[rank - 1]) == pytest.approx(exact)
    assert found.risk_of(found.ceiling) <= 0.05 < found.risk_of(found.ceiling - 0.01)


def test_few_cases_give_a_ceiling_beyond_the_slowest():
    found = dl.commitment(run_of(latency=LATENCY[:30]), "latency", quantile=0.95, new_cases=30)
    assert LATENCY[:30].max() < found.ceiling < 10 * LATENCY[:30].max()


@pytest.mark.parametrize(("cases", "later"), [(50, 50), (50, 30)])
def test_the_risk_beyond_the_slowest_is_that_of_a_pareto_tail(cases, later):
    rng = np.random.default_rng(4)
    seen = np.sort(rng.exponential(size=(40_000, cases)))[:, -6:]  # logs of Pareto values
    spread = (seen - seen[:, :1]).sum(axis=1)
    then = np.quantile(rng.exponential(size=(40_000, later)), 0.95, axis=1, method="inverted_cdf")
    found = dl.commitment(
        run_of(latency=LATENCY[:cases]), "latency", quantile=0.95, new_cases=later
    )
    top = np.log(np.sort(LATENCY[:cases])[-6:])
    for beyond in (0.1, 0.3, 0.6):
        risk = found.risk_of(math.exp(top[-1] + beyond * (top - top[0]).sum()))
        # The counts in the tail are taken as Poisson's, which errs towards caution.
        assert 0.9 < risk / np.mean(then > seen[:, -1] + beyond * spread) < 1.3


def test_asking_the_same_calls_again_does_not_shorten_their_tail():
    once, thrice = (
        dl.commitment(
            run_of(samples, latency=np.tile(LATENCY[:40], samples)),
            "latency",
            quantile=0.95,
            new_cases=40,
        )
        for samples in (1, 3)
    )
    assert thrice.ceiling == once.ceiling


def test_a_ceiling_on_cost_allows_for_a_dearer_call_than_any_seen():
    seen, later = -np.random.default_rng(5).lognormal(0, 0.8, (2, 4000, 50))
    fits = (NewMean.fit(each, None, 50, -math.inf) for each in seen)
    risks = [fit.risk(mean)[0] for fit, mean in zip(fits, later.mean(axis=1)[:, None], strict=True)]
    assert 0.02 < np.mean(np.less(risks, 0.05)) < 0.055
    found = dl.commitment(run_of(cost=-seen[0]), "cost", new_cases=50)
    same = NewMean.fit(seen[0], None, 50, -math.inf).risk(np.array([-found.ceiling]))
    assert found.risk_of(found.ceiling) == pytest.approx(same[0])


@pytest.mark.parametrize("new_cases", [None, 100])
@pytest.mark.parametrize(
    ("metric", "quantile", "unit"),
    [("mean", None, ""), ("latency", None, " s"), ("latency", 0.95, " s"), ("cost", 0.9, " EUR")],
)
def test_every_limit_is_proposed_worded_and_gated(metric, quantile, unit, new_cases, tmp_path):
    values = np.tile(LATENCY[:100], 4) * np.random.default_rng(1).lognormal(0, 0.1, 400)

    def system(slower):
        run = run_of(
            4,
            score=0.9 / (1 + slower * values),
            latency=slower * values,
            cost=slower * values / 500,
        )
        return run.under(Rules(cost=Budget(currency="EUR")))

    found = dl.commitment(system(1), metric, quantile=quantile, new_cases=new_cases)
    for locale, point in (("en", "."), ("it", ",")):
        assert f"{found.limit:g}{unit}".replace(".", point) in found.clause(locale)
    assert found.at(measurements=12).limit * found.terms.sign < found.limit * found.terms.sign
    assert found.chance_to_catch(0.02) < found.chance_to_catch(0.5)
    assert found.cases_needed((found.limit + found.measured.value) / 2) > 100
    assert found.kind.title() in repr(found)
    assert found.aggregates[found.kind][0] == found.limit
    reference = system(1).under(Rules(commitments=(found.terms,)))
    kept, breached = (dl.compare(reference, system(slower)) for slower in (1, 3))
    assert kept.commitments["value"][0] == pytest.approx(found.measured.value)
    assert (kept.outcome, breached.findings[0].key) == ("not_worse", f"breach.{found.kind}")


def test_a_ceiling_can_be_for_a_group_and_be_drawn():
    found = dl.commitment(CALLS, "latency", quantile=0.5, group="south", new_cases=200)
    assert found.measured.value == np.quantile(LATENCY[1::2], 0.5, method="inverted_cdf")
    assert found.measured.low < found.measured.value < found.measured.high
    assert "Ceiling on 50th percentile" in found.plot().get_xlabel()


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"metric": "latency", "quantile": 95}, "quantile"),
        ({"metric": "pass_rate", "quantile": 0.95}, "goes with latency or cost"),
        ({"metric": "cost", "currency": "euros"}, "such as"),
        ({"metric": "cost"}, "do not record cost"),
    ],
)
def test_terms_that_do_not_fit_are_refused(terms, message):
    run = CALLS if "currency" in terms else run_of(latency=LATENCY)
    with pytest.raises(dl.DiglineError, match=message):
        dl.commitment(run, new_cases=100, **terms)


def test_a_year_on_the_same_cases_protects_the_client():
    rng, gaps = np.random.default_rng(2), []
    for _ in range(8):
        passed = rng.random((2005, 200)) < rng.beta(0.8, 0.2, 200)
        found = dl.commitment(run_of(5, score=passed[:5].ravel() * 1), "pass_rate", measurements=12)
        assert found.floor >= found.at(new_cases=200).floor
        gaps.append(np.quantile(passed[5:].mean(axis=1), 0.05 / 12) - found.floor)
    assert 0 < np.mean(gaps) < 0.03


def test_a_year_holds_where_replicates_vary_half_as_much_again_as_their_cases():
    rng, years, drops = np.random.default_rng(6), [], np.linspace(0, 0.8, 101)
    for _ in range(300):
        scores = rng.normal(size=(100, 5)) + rng.normal(0, math.sqrt(0.5 / 100), 5)
        same = SameCases.fit(scores, np.ones((100, 5)), scores.mean(), np.arange(100), np.zeros(5))
        floors = scores.mean() - drops
        floor = floors[same.risk(floors, 12) <= 0.05].max(initial=floors[-1])
        years.append(1 - stats.norm.sf(floor, scale=math.sqrt(1.5 / 100)) ** 12)
    assert 0.01 < np.mean(years) < 0.055


def test_a_threshold_tuned_on_the_same_cases_is_allowed_for_as_in_sweep():
    rng = np.random.default_rng(3)
    label = rng.integers(2, size=80)
    run = run_of(score=rng.normal(1.5 * label), label=label)
    choice = dl.sweep(run, positive=1).recommend()
    found, plain = (
        dl.commitment(choice.apply(run), "f1", positive=1, new_cases=80, tuned=tuned)
        for tuned in (None, False)
    )
    assert found.measured.value - found.evidence.optimism == pytest.approx(choice.f1.value)
    assert found.floor < plain.floor
    assert "chosen on the cases" in found.clause()
    assert "chosen on the cases" not in plain.clause()


@pytest.mark.parametrize(
    ("check", "locale", "words"),
    [
        ("recall_at_2", "en", "that the system retrieves. Only the first 2 places"),
        ("precision_at_2", "it", "Contano solo le prime 2 posizioni"),
        ("reciprocal_rank_at_2", "en", "one divided by the place"),
    ],
)
def test_a_clause_defines_a_retrieval_metric(check, locale, words):
    table = {"case_id": range(30), "retrieved": ["a, b, c", "c, b, a"] * 15, "relevant": "a"}
    run = dl.load(pd.DataFrame(table), k=2)
    assert words in dl.commitment(run, "mean", check=check, new_cases=30).clause(locale)
