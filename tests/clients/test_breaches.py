"""A breach shows wherever it is looked for, and nothing that comes later undoes it."""

from datetime import datetime

import pandas as pd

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
