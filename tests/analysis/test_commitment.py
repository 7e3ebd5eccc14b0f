import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import digline as dl
from benchmarks import contract
from digline.analysis.commitments.check import check_commitments
from digline.runs.rules import CheckRule, Rules

FLAGGED = contract.run_of(np.repeat([0, 1], [12, 4]))
MIXED = np.repeat(range(4), [30, 10, 8, 52])


def repeated(samples=5, flaky=10, seed=0):
    return contract.flaky_table(np.random.default_rng(seed), 40, flaky, 0.2, samples)


def precision(run=FLAGGED, **options):
    return dl.commitment(run, "precision", **{"positive": "yes", "new_cases": 16} | options)


def test_the_floor_is_the_quantile_of_the_beta_binomial():
    later = stats.betabinom(16, 12.5, 4.5)
    assert precision().floor == np.floor(1000 * later.ppf(0.05) / 16) / 1000 == 0.437
    assert precision().risk_of(0.7) == pytest.approx(later.cdf(11))


@pytest.mark.parametrize("rate", [0.6, 0.75, 0.9])
def test_floors_on_new_cases_have_their_risk(rate):
    assert 0.02 <= contract.pass_rate_breaches(rate, 16, 16) <= 0.055


@pytest.mark.parametrize("metric", ["precision", "recall", "f1"])
def test_floors_hold_where_the_denominator_varies(metric):
    assert 0.02 <= contract.class_metric_breaches(metric, 0.75, 50, 32) <= 0.055


def test_floors_hold_on_clustered_cases():
    assert contract.clustered_breaches(0.8, 20, 5, 0.5, 40) <= 0.055


def test_floors_hold_on_rare_noise():
    assert contract.flaky_breaches(3, 0.1, 5, 25) <= 7


def test_floors_hold_on_real_repeats(shared):
    breached, below = contract.repeat_breaches(contract.cars("t1.0"), "precision", "2", 5, 25)
    assert breached <= 7
    assert below <= 5


def test_the_floor_is_the_highest_that_the_risk_allows():
    for proposal in (
        precision(contract.run_of(MIXED)),
        dl.commitment(dl.load(repeated()), "accuracy"),
    ):
        assert proposal.risk_of(proposal.floor) <= 0.05 < proposal.risk_of(proposal.floor + 0.001)
        assert (np.diff(proposal.curve["risk"]) > -1e-12).all()


def test_several_commitments_and_measurements_share_the_risk():
    run = contract.run_of(MIXED)
    shared = precision(run, new_cases=100, commitments=2, measurements=5)
    assert shared.floor == precision(run, new_cases=100, risk=0.005).floor
    assert shared.floor < shared.at(commitments=1, measurements=1).floor
    assert shared.terms.risk == 0.005


def test_the_same_cases_need_repeats_or_a_declaration():
    with pytest.raises(dl.DiglineError, match=r"3 samples.*new_cases=N"):
        precision(new_cases=None)
    steady = FLAGGED.under(Rules(checks={"score": CheckRule(noise_free=True)}))
    assert precision(steady, new_cases=None).floor == 0.75


def test_repeats_that_never_varied_still_leave_room_for_a_slip():
    table = repeated(flaky=0)
    assert dl.commitment(dl.load(table), "accuracy").floor == 29 / 40
    clustered = dl.load(table.assign(cluster=table["case_id"] // 4))
    assert dl.commitment(clustered, "accuracy").floor == 26 / 40


def test_a_floor_says_when_one_lost_cluster_would_breach_it():
    table = repeated(flaky=3)
    large, small = (dl.load(table.assign(cluster=table["case_id"] // size)) for size in (20, 2))
    assert "no room for a whole cluster" in str(dl.commitment(large, "accuracy"))
    assert "no room for a whole cluster" not in str(dl.commitment(small, "accuracy", risk=0.01))


def test_a_year_on_a_small_class_leaves_room_for_a_few_cases_only():
    table = repeated(flaky=0).query("case_id < 24")
    found = dl.commitment(dl.load(table.assign(cluster=table["case_id"] // 4)), "accuracy")
    assert found.at(measurements=12).floor == pytest.approx(20 / 24, abs=0.001)


def test_runs_in_a_list_are_repeats_and_their_drift_is_noise():
    table = repeated()
    runs = [dl.load(rows.drop(columns="sample")) for _, rows in table.groupby("sample")]
    assert dl.commitment(runs, "accuracy").floor == dl.commitment(dl.load(table), "accuracy").floor
    drifting = [repeated(flaky=flaky, seed=flaky) for flaky in (0, 15, 30)]
    as_one = pd.concat(
        each.assign(sample=each["sample"] + 5 * at) for at, each in enumerate(drifting)
    )
    apart = dl.commitment([dl.load(each) for each in drifting], "accuracy")
    assert apart.floor < dl.commitment(dl.load(as_one), "accuracy").floor


def test_asking_the_flaky_cases_more_often_hides_none_of_their_noise():
    table = repeated(samples=60, flaky=15)
    often = dl.commitment(dl.load(table.query("sample < 5 or case_id < 15")), "accuracy")
    later = (table["predicted"] == "yes").groupby(table["sample"]).mean()
    assert (later < often.floor).mean() <= 0.05
    assert often.measured.value - often.floor > 1.645 * later.std()


def test_repeating_cases_never_raises_a_floor_on_new_cases():
    run = contract.run_of(MIXED)
    assert precision([run] * 5).floor == precision(run).floor


@pytest.mark.parametrize("metric", ["precision", "recall", "f1", "accuracy", "pass_rate"])
@pytest.mark.parametrize("group", [None, "0"])
def test_the_value_is_the_one_that_the_gate_measures(metric, group):
    rng = np.random.default_rng(1)
    case, sample = np.divmod(np.arange(300), 5)
    score = np.where(rng.random(300) < 0.1, np.nan, rng.normal(case % 2))
    table = {
        "case_id": case,
        "sample": sample,
        "score": score,
        "label": case % 2,
        "group": case % 3,
    }
    run = dl.load(pd.DataFrame(table).assign(threshold=0.5, direction="lower").drop([3, 4, 9]))
    proposal = dl.commitment(run, metric, positive=0, group=group)
    row = check_commitments(run, [proposal.terms], [run]).iloc[0]
    assert (row["value"], row["total"]) == pytest.approx(
        (proposal.measured.value, proposal.measured.total)
    )
    assert 0.4 < row["value"] < 0.9
    assert row["kept"]


def test_the_clients_side_matches_a_simulation():
    proposal = dl.commitment(
        contract.run_of(np.repeat([0, 1], [1600, 400])), "accuracy", new_cases=50
    )
    truth = stats.binom.cdf(round(proposal.floor * 50) - 1, 50, 0.65)
    assert proposal.chance_to_catch(0.15) == pytest.approx(truth, abs=0.02)
    same = dl.commitment(dl.load(repeated()), "accuracy")
    assert same.chance_to_catch(0) <= 0.05
    assert same.chance_to_catch(0.3) > 0.95


def test_the_cases_needed_deliver_the_floor():
    needed = precision().cases_needed(0.7)
    for cases, enough in ((needed + needed // 10, True), (needed * 3 // 4, False)):
        run = contract.run_of(np.repeat([0, 1], [cases // 4 * 3, cases // 4]))
        assert (precision(run, new_cases=cases).floor >= 0.7) == enough
    with pytest.raises(dl.DiglineError, match=r"measures 75\.0%"):
        precision().cases_needed(0.8)


def test_precision_comes_with_a_recall_floor():
    run = contract.run_of(MIXED)
    recall = dl.commitment(run, "recall", positive="yes", new_cases=16)
    assert precision(run).recall.floor == recall.floor > 0
    assert f"recall of at least {recall.floor:.1%}" in repr(precision(run))
    assert recall.recall is None


def test_the_clause_states_the_terms_in_both_languages():
    english, italian = precision().clause(), precision().clause("it")
    for words in (
        "at least 43.7%",
        "16 new cases",
        "12 of 16",
        "at most 5%",
        "wrong answer",
        "digest",
    ):
        assert words in english
    assert 'cases that the system marks as "yes" that really are' in english
    for words in ("almeno pari a 43,7%", "16 casi nuovi", "75,0%", "12 su 16", "impronta"):
        assert words in italian
    assert "at least 70%" in (bold := precision().with_floor(0.7).clause())
    assert f"at most {np.ceil(1000 * stats.betabinom.cdf(11, 16, 12.5, 4.5)) / 10}%" in bold


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "@sum(a1)", "-2+3", "http://example.com"])
def test_exports_keep_text_and_numbers_apart(tmp_path, text):
    proposal = precision(contract.run_of(MIXED, group=text))
    proposal.export(tmp_path / "a.xlsx")
    head, overall, grouped, *_ = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    names = [cell.value for cell in head]
    group, value = grouped[names.index("group")], grouped[names.index("value")]
    assert (group.value, group.data_type, group.hyperlink) == (text, "s", None)
    assert (value.value, value.data_type) == (0.75, "n")
    assert overall[names.index("floor")].value == proposal.floor
    for locale, separator, number in (("en", ",", "0.75"), ("it", ";", "0,75")):
        proposal.export(tmp_path / "a.csv", locale=locale)
        lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
        row = list(csv.DictReader(lines, delimiter=separator))[1]
        assert (row["group"].lstrip("'"), row["value"]) == (text, number)
        assert row["group"][0] not in "=+-@"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk": 5}, "`risk` must be a share"),
        ({"risk": 0}, "`risk` must be a share"),
        ({"new_cases": 0}, "`new_cases` must be a whole"),
        ({"measurements": 1.5}, "`measurements` must be a whole"),
        ({"positive": None}, "which class"),
        ({"positive": "maybe"}, "`positive` must be"),
        ({"positive": "no"}, "undefined"),
        ({"group": "east"}, "no such group"),
        ({"check": "other"}, "`check` must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(dl.DiglineError, match=message):
        precision(**options)


def test_unsuitable_runs_are_refused_with_a_remedy():
    scores = dl.load(pd.DataFrame({"case_id": [1, 2], "score": [0.3, 0.6]}))
    for metric, message in (
        ("pass_rate", "no threshold"),
        ("accuracy", "label"),
        ("auc", "one of"),
    ):
        with pytest.raises(dl.DiglineError, match=message):
            dl.commitment(scores, metric, new_cases=5)


def test_the_chart_marks_the_floor():
    labels = precision().plot().get_legend_handles_labels()[1]
    assert "Floor: 43.7%" in labels
