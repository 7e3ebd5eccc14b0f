"""Monthly samples as they really arrive: in parts, twice, numbered from 1, or with no labels."""

from datetime import datetime

import numpy as np
import pytest

import digline as dl
from tests.clients.folders import configure, digline
from tests.clients.test_audits import CONTRACT, accept, month, statement
from tests.clients.test_labels import add
from tests.reporting.pages import text_of


def cover(client, period, path):
    return text_of(statement(client, period, path), "cover")


def attention(client):
    return dl.portfolio(client.path, now=datetime(2026, 2, 1)).table["attention"].item()


def test_predictions_beside_another_check_are_kept_for_their_labels(client):
    configure(client, CONTRACT)
    add(client, month(0, 40, 400).assign(faithfulness=0.9), date="2025-12-15")
    client.promote(by="Approver")
    january = month(1, 60).assign(faithfulness=0.9)
    add(client, january.drop(columns="label"))
    assert client.compare().commitments["lacks"].tolist() == ["labels"]
    client.label(january[["case_id", "label"]], by="Labeller")
    assert client.compare().commitments[["state", "value"]].values.tolist() == [["breached", 0.7]]


def test_a_suite_that_never_has_labels_rests_on_its_other_checks(client):
    table = month(0, 40).drop(columns="label").assign(faithfulness=1)
    add(client, table)
    client.promote(by="Approver")
    add(client, table)
    assert client.compare().outcome == "not_worse"
    add(client, table.assign(faithfulness=0))
    assert client.compare().outcome == "worse"


def test_two_runs_that_await_all_their_labels_are_refused():
    run = dl.load(month(0, 40).drop(columns="label"))
    with pytest.raises(dl.DiglineError, match="no labels yet"):
        dl.compare(run, run)


def test_a_sample_that_numbers_its_cases_from_one_is_new(client, tmp_path):
    def numbered(table, seed):
        return table.assign(case_id=np.random.default_rng(seed).permutation(len(table)))

    configure(client, CONTRACT)
    add(client, numbered(month(0, 40, 400), 0), date="2025-12-15")
    client.promote(by="Approver")
    for number in (1, 2):
        add(client, numbered(month(number, 20), number), date=f"2026-0{number}-20")
    assert client.compare().outcome == "not_worse"
    assert "90.0% (360 of 400)" in cover(client, "2026-Q1", tmp_path)


def test_cases_that_were_measured_before_are_no_new_sample(client, tmp_path):
    accept(client)
    add(client, month(0, 40, 400), date="2026-01-20")
    for number in (2, 3):
        add(client, month(2, 20), date=f"2026-0{number}-20")
    assert "not be measured in January 2026 and March 2026" in cover(client, "2026-Q1", tmp_path)
    assert "200 measured before" in cover(client, "2026-03", tmp_path)
    assert digline(client, "verify", "--report", tmp_path / "statement.html").exit_code == 0


def test_the_accepted_cases_run_again_hide_no_bad_sample(client, tmp_path):
    accept(client)
    add(client, month(0, 40, 400), date="2026-01-10")
    add(client, month(1, 60), date="2026-01-20")
    assert "70.0% (140 of 200)" in cover(client, "2026-01", tmp_path)
    assert client.trend().outcome == "worse"


def test_a_sample_that_is_imported_again_counts_once_in_the_trend(client):
    accept(client)
    for number in range(1, 6):
        add(client, month(1, 32), date=f"2026-0{number}-20")
    five_times = dl.trend(client.reference(), [client.run("s", n) for n in range(2, 7)])
    assert (five_times.outcome, client.trend().outcome) == ("worse", "not_worse")


def test_a_month_in_weekly_parts_is_one_measurement(client, tmp_path):
    accept(client)
    for week in range(1, 5):
        add(client, month(week, 5, 50), date=f"2026-01-{7 * week:02}")
    assert "--run ID --run ID" in digline(client, "compare").output
    assert "Yes, every commitment was kept." in cover(client, "2026-01", tmp_path)
    assert attention(client) == "none"


def test_a_few_more_cases_hide_no_breach_from_the_portfolio(client):
    add(accept(client), month(1, 60), date="2026-01-10")
    add(client, month(2, 0, 4), date="2026-01-20")
    assert attention(client) == "breached"


def test_a_statement_says_that_labels_are_still_to_come(client, tmp_path):
    table = month(1, 100, 300)
    add(accept(client), table.assign(label=table["label"][100:]), date="2026-01-20")
    assert "for January 2026 are still to come" in cover(client, "2026-01", tmp_path)


def test_a_check_that_a_sample_lacks_is_no_missing_case():
    before = dl.load(month(0, 20).assign(faithfulness=0.9))
    found = dl.compare(before, dl.load(month(1, 20)), new_cases=True)
    assert found.outcome == "inconclusive"
    assert "the new cases have no results" in found.headline()


def test_the_size_of_a_fall_is_up_to_date():
    runs = [dl.load(month(number, wrong)) for number, wrong in enumerate((20, 60, 100))]
    falls = (dl.trend(runs[0], runs[1:end], new_cases=True).findings[0] for end in (2, 3))
    assert "to 70.0% in one run" in next(falls).text()
    assert "to 60.0%, on average between" in next(falls).text()


@pytest.mark.parametrize(
    ("basis", "said"),
    [("new_cases = 5\n", "on 5 new cases"), ("", "no longer on new ones")],
)
def test_another_basis_needs_acceptance_and_shows_in_a_later_month(client, tmp_path, basis, said):
    add(accept(client), month(0, 40, 400), date="2026-01-20")
    configure(client, CONTRACT.replace("new_cases = 200\n", basis))
    with pytest.raises(dl.DiglineError, match="no longer on 200 new cases"):
        client.promote(by="Supplier")
    client.promote(by="Supplier", accept="Agreed", time=datetime(2026, 2, 1))
    add(client, month(2, 20), date="2026-02-20")
    assert said in text_of(statement(client, "2026-02", tmp_path), "changes")
