import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd
import pytest

import digline as dl
from digline.clients.audit.period import Period
from digline.reporting.stamp import sealed
from tests.clients.folders import configure, digline, edit
from tests.clients.test_labels import add, tickets
from tests.reporting.pages import text_of

CONTRACT = '[[commitments]]\nmetric = "accuracy"\nfloor = 0.8\nnew_cases = 200\n'
WRONG = [20, 19, 21, 36, 37, 38]


def month(number, wrong, cases=200):
    return tickets(wrong, prefix=f"m{number}", cases=cases)


def accept(client):
    configure(client, CONTRACT)
    add(client, month(0, 40, 400), date="2025-12-15")
    client.promote(by="Approver")
    return client


@pytest.fixture(scope="module")
def half_year(tmp_path_factory):
    """90% until March, and 82% to 81% after a change of model: no month alone breaches 80%."""
    client = accept(dl.Client.init(tmp_path_factory.mktemp("audits") / "acme", "Acme"))
    for number, wrong in enumerate(WRONG, 1):
        run = dl.load(month(number, wrong))
        run = replace(run, header=replace(run.header, model="new" if number > 3 else "old"))
        client.add(run, "s", date=f"2026-{number:02}-28")
    return client


@pytest.fixture
def audited(half_year, tmp_path):
    return dl.Client(shutil.copytree(half_year.path, tmp_path / "acme"))


def statement(client, period, path, **options):
    return dl.statement(client, period, path / "statement.html", **options).read_text("utf-8")


def test_a_log_is_imported_month_by_month_and_both_dates_are_kept(client, tmp_path):
    accept(client)
    log = pd.concat(month(n, 20).assign(date=f"2026-{n:02}-1{n}") for n in (2, 1))
    log.to_csv(tmp_path / "log.csv", index=False)
    month(3, 20).to_csv(tmp_path / "march.csv", index=False)
    assert (
        digline(client, "import", tmp_path / "log.csv", "--suite", "s", "--by-month").exit_code == 0
    )
    assert client.compare().outcome == "not_worse"
    march = ("import", tmp_path / "march.csv", "--suite", "s", "--date")
    assert digline(client, *march, "2999-03-31").exit_code == 2
    assert digline(client, *march, "2026-03-31").exit_code == 0
    runs = client.runs()
    assert runs["time"].dt.strftime("%m-%d").tolist() == ["12-15", "01-11", "02-12", "03-31"]
    assert (datetime.now(UTC) - runs["stored"].min()).total_seconds() < 600


def test_the_comparison_the_log_and_the_report_show_the_trend(half_year, tmp_path):
    comparison = half_year.compare()
    runs = [half_year.run("s", number) for number in range(2, 8)]
    alone = dl.trend(half_year.reference(), runs)
    assert comparison.trend.first_alarm == alone.first_alarm is not None
    assert comparison.redacted().trend.since == 3
    assert "the trend has got worse" in digline(half_year, "compare").output
    assert "no fall" in repr(half_year.compare(run=4))

    assert "90.0% 90.5% 89.5% 82.0% 81.5% 81.0%" in digline(half_year, "log").output
    assert "worse since 28 April 2026" in digline(half_year, "log", "--trend").output
    (log,) = json.loads(digline(half_year, "log", "--trend", "--json").output)["suites"]
    assert log["trend_tests"][0]["first_alarm"] == runs[alone.first_alarm].header.id
    page = dl.report(comparison, tmp_path / "report.html").read_text("utf-8")
    assert "worse since 28 April 2026" in text_of(page, "trend")
    assert "is new" not in page


def test_a_developers_tries_on_one_day_are_no_trend(accepted):
    accepted.add(accepted.run("s", 1), "s")
    assert accepted.compare().trend is None


@pytest.mark.parametrize(
    ("period", "locale", "answer", "figure"),
    [
        ("2026-Q1", "en", "Yes, every commitment was kept.", "90.0% (540 of 600)"),
        ("2026-02", "en", "Yes, every commitment was kept.", "90.5% (181 of 200)"),
        (
            "2026-q2",
            "it",
            "Nessuno è stato violato, ma il sistema è peggiorato.",
            "81,5% (489 su 600)",
        ),
        ("2026", "en", "Nothing was measured in July 2026, August", "85.8% (1,029 of 1,200)"),
    ],
)
def test_a_statement_pools_the_months_of_its_period(
    half_year, tmp_path, period, locale, answer, figure
):
    page = statement(half_year, period, tmp_path, locale=locale)
    assert answer in text_of(page, "cover")
    assert figure in text_of(page, "cover")
    assert not any(word in page for word in ("fraud", "refund", "m1-"))


def test_a_month_that_is_short_unlabelled_or_missing_is_not_green(client, tmp_path):
    accept(client)
    add(client, month(1, 3, 15), date="2026-01-20")
    add(client, month(3, 20).drop(columns="label"), date="2026-03-20")
    assert [each.code for each in client.compare().findings if each.outcome != "note"] == [
        "not_measured",
        "unlabelled",
    ]
    cover = text_of(statement(client, "2026-Q1", tmp_path), "cover")
    for words in ("We cannot tell", "185 more cases", "Nothing was measured in February 2026"):
        assert words in cover
    assert "Breached" not in cover
    add(client, month(11, 15, 185), date="2026-01-25")
    assert "91.0% (182 of 200)" in text_of(statement(client, "2026-01", tmp_path), "cover")


def test_a_month_under_another_judge_is_not_green(client, tmp_path):
    for number, judge in enumerate(("a1", "b2", "a1"), 1):
        run = dl.load(tickets()).under(dl.Rules(checks={"score": {"judge": judge}}))
        client.add(run, "s", date=f"2026-0{number}-20")
        if number == 1:
            client.promote(by="Approver")
    cover = text_of(statement(client, "2026-Q1", tmp_path), "cover")
    assert "We cannot tell" in cover
    assert "In February 2026, the results were judged in another way" in cover


def test_a_breach_stays_though_the_pool_is_kept_and_a_correction_shows(audited, tmp_path):
    add(audited, month(7, 45), date="2026-01-30")
    add(audited, month(8, 45), date="2026-07-28")
    assert "No, a commitment was breached." in statement(audited, "2026", tmp_path)
    fixes = month(8, 45)[:10].drop(columns="label").rename(columns={"predicted": "label"})
    audited.label(fixes, by="Labeller", note="Rossi agreed")
    page = statement(audited, "2026", tmp_path)
    assert "rests on corrections" in text_of(page, "cover")
    assert "corrected for 10 cases" in text_of(page, "changes")
    assert "Rossi" not in page
    assert "Rossi agreed" in statement(audited, "2026", tmp_path, full=True)
    assert digline(audited, "verify", "--report", tmp_path / "statement.html").exit_code == 0


def test_each_month_is_held_to_the_reference_of_its_time(audited, tmp_path):
    configure(audited, CONTRACT.replace("0.8", "0.7"))
    audited.promote(by="Second approver", accept="Agreed", time=datetime(2026, 7, 1))
    add(audited, month(7, 50), date="2026-07-28")
    page = statement(audited, "2026", tmp_path)
    assert "Breached" not in text_of(page, "cover")
    assert all(f"At least {floor}%" in text_of(page, "cover") for floor in (80, 70))
    changes = text_of(page, "changes")
    for words in ("from old to new", "Second approver", "At least 80%", "At least 70%"):
        assert words in changes


def test_what_was_written_earlier_still_verifies_in_the_copy(audited, tmp_path):
    pages = [tmp_path / "q2.html", tmp_path / "june.html"]
    assert digline(audited, "report", "--period", "2026-Q2", "-o", pages[0]).exit_code == 0
    dl.report(audited.compare(), pages[1])
    add(audited, month(9, 90), date="2026-05-02")
    audited.label({"m5-100": "refund", "m5-101": "fraud"}, by="Labeller")
    audited.promote(by="Approver", runs=7, accept="Agreed")
    copy = audited.handover(tmp_path / "copy").path
    for page in pages:
        assert digline(copy, "verify", "--report", page).exit_code == 0
    there, here = (statement(each, "2026", tmp_path) for each in (copy, audited))
    assert there == here

    edit(pages[0], ">82.0%<", ">92.0%<")
    pages[0].write_text(sealed(pages[0].read_text("utf-8")), "utf-8")
    assert "does not show" in digline(copy, "verify", "--report", pages[0]).output


@pytest.mark.parametrize(
    "options", [["--period", "2026-Q5"], ["--period", "2024"], ["--period", "2026", "--run", "2"]]
)
def test_a_statement_that_cannot_be_made_is_refused(half_year, tmp_path, options):
    assert digline(half_year, "report", *options, "-o", tmp_path / "s.html").exit_code == 2
    assert not (tmp_path / "s.html").exists()


def test_periods():
    months = {
        name: [each.month for each in Period.parse(name).months] for name in ("2026-7", "2026H2")
    }
    assert months == {"2026-7": [7], "2026H2": [7, 8, 9, 10, 11, 12]}


def test_production_captures_are_dated_and_have_a_trend_of_their_own(client, tmp_path):
    configure(client, '[checks.answered]\ntype = "no_question_or_refusal"\n')
    rows = {"case_id": range(100), "check": "answered", "score": [0] * 5 + [1] * 95}
    add(client, pd.DataFrame(rows), date="2025-12-15")
    client.promote(by="Approver")
    for number, refused in ((1, 5), (2, 40)):
        log = {
            "input": [f"request {number} {at}" for at in range(100)],
            "output": ["I cannot help with that."] * refused + ["Done."] * (100 - refused),
            "timestamp": f"2026-0{number}-20T10:00:00Z",
        }
        pd.DataFrame(log).to_json(tmp_path / "log.jsonl", orient="records", lines=True)
        assert digline(client, "capture", tmp_path / "log.jsonl", "--suite", "s").exit_code == 0
    assert (
        "captures: It has got worse since 20 February" in digline(client, "log", "--trend").output
    )
    assert "Yes, it has got worse." in statement(client, "2026-Q1", tmp_path)


def test_the_portfolio_ranks_by_who_needs_a_call(audited, tmp_path):
    def new(name):
        return accept(dl.Client.init(tmp_path / name))

    add(new("fine"), month(1, 20), date="2026-07-20")
    add(new("overdue"), month(1, 20), date="2026-01-20")
    add(new("breached"), month(1, 60), date="2026-07-20")
    add(new("short"), month(1, 1, 15), date="2026-07-20")
    new("forgotten")
    edit(new("damaged").path / "s/references/0001/approval.txt", "Approver", "Other")
    add(slipping := new("slipping"), month(1, 72, 400), date="2026-06-20")
    slipping.promote(by="Approver", accept="Agreed")
    add(slipping, month(2, 72, 400), date="2026-07-20")
    add(audited, month(7, 28), date="2026-07-20")
    assert audited.compare().outcome == slipping.compare().outcome == "not_worse"

    table = dl.portfolio(tmp_path, now=datetime(2026, 8, 1)).table
    assert table[["client", "attention"]].to_numpy().tolist() == [
        ["breached", "breached"],
        ["Acme", "trending_down"],
        ["forgotten", "overdue"],
        ["overdue", "overdue"],
        ["damaged", "damaged"],
        ["slipping", "accumulated"],
        ["short", "inconclusive"],
        ["fine", "none"],
    ]
    assert table["client"][table["outcome"] == "not_worse"].tolist() == ["fine"]
    assert table.set_index("client").loc["short", ["breached", "not_measured"]].tolist() == [0, 1]
    page = dl.report(audited.compare(), tmp_path / "report.html").read_text("utf-8")
    assert 'class="verdict good"' not in page
