"""A breach shows wherever it is looked for, and nothing that comes later undoes it."""

from datetime import datetime

import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import configure, digline
from tests.clients.test_audit_samples import cover
from tests.clients.test_labels import add
from tests.clients.test_repeated_cases import CONTRACT, agree, imported, sample
from tests.reporting.pages import text_of


def test_late_labels_show_the_breach_of_an_earlier_month(client):
    names = {"case_id": "Pratica", "label": "Perito"}
    november = sample(11, 40).rename(columns=names)
    options = ("--column", "case_id=Pratica", "--column", "label=Perito", "--date", "2026-11-30")
    imported(agree(client), november.assign(Perito=""), *options)
    add(client, sample(12, 16), date="2026-12-31")
    november[["Pratica", "Perito"]].to_csv(path := client.private / "labels.csv", index=False)
    said = digline(client, "label", path, "--by", "Labeller").output
    assert "is breached" in said
    assert "--run 0002" in said
    row = dl.portfolio(client.path, now=datetime(2027, 1, 4)).table.iloc[0]
    assert (row["attention"], row["trend"]) == ("breached", "recovered")
    assert "breached in November 2026" in row["headline"]
    assert "breached in November 2026" in digline(client, "log", "--trend").output


def test_a_rerun_does_not_make_up_for_a_breach_and_a_part_is_none(client, tmp_path):
    configure(client, '[[commitments]]\nmetric = "accuracy"\nfloor = 0.825\n')
    add(client, sample(0), date="2025-12-15")
    client.promote(by="Approver")
    for wrong, day in ((40, "01-10"), (20, "01-11")):
        add(client, sample(0, wrong), date=f"2026-{day}")
    assert "160 of 200, in the run of 10 January 2026" in cover(client, "2026-01", tmp_path)
    for part in (sample(0)[:100], sample(0)[100:]):
        add(client, part, date="2026-02-10")
    assert "Breached" not in cover(client, "2026-02", tmp_path)


def test_a_lower_floor_holds_only_for_what_is_measured_afterwards(client, tmp_path):
    add(agree(client), sample(1, 44), date="2026-01-31")
    configure(client, CONTRACT.format("accuracy").replace("0.825", "0.7"))
    client.promote(by="Approver", runs=1, accept="Agreed")
    assert "--reference 2" in digline(client, "compare").output
    add(client, sample(2, 44), date="2026-02-28")
    for run in (2, None):
        assert client.compare(run=run).commitments["state"].item() == "breached"
    assert client.compare(reference=2).commitments["state"].item() == "kept"
    assert "breach in January 2026 and February 2026" in cover(client, "2026-Q1", tmp_path)
    add(client, sample(3, 44))
    assert client.compare().commitments["state"].item() == "kept"


def test_a_promotion_says_that_it_raises_the_risk(client):
    add(client, sample(0, 40, 400))
    floor = dl.commitment(client.run("s"), "accuracy", new_cases=200, measurements=12)
    client.save_commitments("s", [floor])
    assert "risk" not in digline(client, "promote", "--by", "Approver").output
    add(client, sample(1, 27))
    assert "has risen" in digline(client, "promote", "--by", "Approver").output
    assert "100%" not in client.clause() + client.clause(locale="it")
    assert "may well breach" in client.clause()


def test_a_small_release_test_leaves_its_month_measured(client, tmp_path):
    add(agree(client), sample(1, 9, 60), date="2026-01-10")
    client.promote(by="Approver", accept="A small test")
    add(client, sample(2), date="2026-01-31")
    assert "Yes, every commitment was kept." in cover(client, "2026-01", tmp_path)


def test_a_past_that_is_entered_later_reads_in_order(client, tmp_path):
    log = pd.concat(sample(n).assign(date=f"2026-0{n}-20") for n in (1, 2, 4))
    assert "--by-month" in imported(agree(client), log).output
    client.withdraw(2, by="Approver", reason="Three months in one")
    imported(client, log, "--by-month")
    assert client.trend().slots == [0, 1, 3]
    page = dl.report(client.compare(), tmp_path / "report.html").read_text("utf-8")
    assert "than the accepted results of 15 December 2025?" in text_of(page, "cover")


def test_a_second_sample_does_not_make_up_for_a_breach(client, tmp_path):
    add(agree(client), sample(1, 44), date="2026-01-10")
    add(client, sample(2, 10), date="2026-01-20")
    assert "156 of 200, in the run of 10 January 2026" in cover(client, "2026-01", tmp_path)


def portfolio_row(client, now=datetime(2026, 5, 1)):
    return dl.portfolio(client.path, now=now).table.iloc[0]


def test_a_breach_that_more_rows_replace_is_still_listed(client, tmp_path):
    add(agree(client), sample(1, 37), date="2026-03-31")
    more = pd.concat([sample(1, 37), sample(2, 2, 100)])
    assert "had breached" in imported(client, more, "--date", "2026-03-31").output
    said = cover(client, "2026-03", tmp_path)
    assert "A run of March 2026 breached a commitment and was replaced" in said
    assert "only after a run with a breach was replaced" in said and "No action" not in said
    page = tmp_path / "statement.html"
    assert "81.5%" in page.read_text("utf-8")
    assert digline(client, "verify", "--report", page).exit_code == 0
    assert portfolio_row(client)["attention"] == "replaced_breach"
    log = digline(client, "log", "--trend").output
    assert "replaced by run 0003" in log and "In March 2026, a run breached" in log
    next(client.path.glob("s/runs/0002*")).unlink()
    assert "is now missing" in cover(client, "2026-03", tmp_path)


def test_a_breach_by_failed_calls_is_still_listed_once_they_are_filled_in(client, tmp_path):
    month = sample(1, 4)
    outage = month.assign(predicted=month["predicted"].where(month.index < 140))
    add(agree(client), outage.assign(error=outage["predicted"].isna()), date="2026-03-31")
    assert "had breached" in imported(client, month, "--date", "2026-03-31").output
    assert "only after a run with a breach was replaced" in cover(client, "2026-03", tmp_path)


@pytest.mark.parametrize("why", ["only labels", "breached anyway", "not measured", "corrected"])
def test_a_replaced_run_that_hides_no_breach_is_not_listed(client, tmp_path, why):
    first, rest = sample(1, 37), sample(2, 30 if why == "breached anyway" else 2, 100)
    if why == "only labels":
        rest = rest[:20]
    whole = pd.concat([first, rest])
    early = pd.concat([first, rest.assign(label=None)]) if why == "only labels" else first
    hidden = ["label"] * (why == "not measured")
    add(agree(client), early.drop(columns=hidden), date="2026-03-31")
    if why == "corrected":
        whole["label"] = whole["predicted"]
        client.label(whole, by="Labeller")
    assert add(client, whole.drop(columns=hidden), date="2026-03-31").header.overlaps
    client.label(whole, by="Labeller")
    assert "replaced" not in cover(client, "2026-03", tmp_path)
    assert digline(client, "verify", "--report", tmp_path / "statement.html").exit_code == 0
    assert portfolio_row(client)["attention"] != "replaced_breach"


def test_months_before_the_accepted_run_count_for_nothing(client, tmp_path):
    pilot = sample(1, 60).assign(date="2025-11-20")
    assert "before the first accepted run" in imported(agree(client), pilot).output
    assert client.compare().outcome == "worse"
    assert portfolio_row(client, datetime(2026, 1, 1))["attention"] == "no_run"
    add(client, sample(2), date="2025-12-31")
    assert "Yes, every commitment was kept." in cover(client, "2025-Q4", tmp_path)
    assert (client.trend().outcome, client.compare().trend) == ("not_worse", None)
    assert portfolio_row(client, datetime(2026, 1, 1))["attention"] == "none"


def test_earlier_months_count_where_only_its_import_dates_the_accepted_run(client, tmp_path):
    configure(client, CONTRACT.format("accuracy"))
    add(client, sample(0, 40, 400))
    client.promote(by="Approver")
    assert "first accepted" not in imported(client, sample(1, 60), "--date", "2025-11-20").output
    assert "breach in November 2025" in cover(client, "2025-Q4", tmp_path)
    assert client.compare().outcome == client.trend().outcome == "worse"


def test_late_labels_show_a_breach_under_an_earlier_release(client):
    add(agree(client), sample(1, 50).drop(columns="label"), date="2026-02-28")
    add(client, sample(2, 40, 400), date="2026-03-05")
    client.promote(by="Approver")
    client.label(sample(1, 50), by="Labeller")
    assert portfolio_row(client)["attention"] == "breached"
    add(client, sample(3), date="2026-04-30")
    assert "breached in February 2026" in portfolio_row(client)["headline"]


def test_months_that_await_labels_are_not_counted_as_measured(client):
    add(agree(client), sample(1, 36), date="2026-01-28")
    for number in (2, 3, 4):
        add(client, sample(number).drop(columns="label"), date=f"2026-0{number}-28")
    assert portfolio_row(client)["attention"] == "breached"
    add(client, sample(5, 16), date="2026-05-28")
    said = " ".join(str(client.compare()).split())
    assert "Over the last 2 runs together" in said and "for 3 earlier runs" in said
    assert "Nothing needs to be done" not in said
    for number in (6, 7):
        add(client, sample(number, 16), date=f"2026-0{number}-28")
    assert portfolio_row(client)["attention"] == "none"


def test_two_falls_are_both_named(client):
    agree(client)
    for number, wrong in enumerate([20, 55, 16, 16, 16, 60, 16, 16], 1):
        add(client, sample(number, wrong), date=f"2026-0{number}-28")
    assert "from 28 February 2026 and again from 28 June 2026" in client.trend().headline()
    assert "28 febbraio 2026" in client.trend().headline("it")


def test_a_class_of_the_reference_is_not_new(client):
    add(agree(client), sample(1).drop(columns="label").assign(predicted="clean"))
    assert client.label(sample(1), by="Labeller").new_classes == 0
    assert client.label(sample(1)[:1].assign(label="fruad"), by="Labeller").new_classes == 1


@pytest.mark.parametrize("text", ["higher = [", 'higher = ["a name"]', "[columns]\nlabell = []"])
def test_verify_reads_the_remembered_columns(client, text):
    (agree(client).path / "s" / "columns.toml").write_text(text)
    (problem,) = client.verify().problems
    assert "columns.toml" in problem
