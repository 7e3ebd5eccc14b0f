import json
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest

import digline as dl
from digline.widgets.workspace import Workspace
from tests.clients.folders import digline, run, table


def measured(year, broken=0):
    return run(broken, header={"time": datetime(year, 1, 1, tzinfo=UTC)})


@pytest.mark.parametrize("after_a_good_run", [False, True])
def test_deleting_the_failing_run_turns_nothing_green(client, tmp_path, after_a_good_run):
    client.add(run(), "s")
    client.promote(by="Approver")
    if after_a_good_run:
        client.add(run(), "s")
    failing = client.add(run(12), "s").header
    Path(failing.source).unlink()
    report = ["report", "-o", tmp_path / "report.html"]
    for words in (["compare"], report, ["promote", "--by", "Approver"]):
        result = digline(client, *words)
        assert result.exit_code == 2 and f"{failing.id}, was stored and is missing" in result.output
    for call in (client.compare, client.run, lambda: Workspace(client)):
        with pytest.raises(dl.DiglineError, match="was stored and is missing"):
            call()
    assert digline(client, "compare", "--run", 1).exit_code == 0
    client.add(run(), "s")
    assert digline(client, "compare").exit_code == 0


def test_clearing_out_old_runs_blocks_nothing(client, tmp_path):
    for _ in range(2):
        client.add(run(), "s")
    client.promote(by="Approver")
    for path in client.path.glob("s/runs/*"):
        path.unlink()
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    assert [each.code for each in copy.compare().findings] == ["no_run"]
    client.add(run(), "s")
    assert client.compare().outcome == "not_worse"


def test_withdrawing_the_failing_run_turns_nothing_green(accepted, tmp_path):
    Path(accepted.run().header.source).unlink()
    accepted.withdraw(2, by="Approver", reason="A test file")
    result = digline(accepted, "compare", "--junit", tmp_path / "junit.xml")
    assert result.exit_code == 3 and "no run since the acceptance" in result.output
    assert (tmp_path / "junit.xml").read_text().count("<error") == 3
    found = json.loads(digline(accepted, "compare", "--json").stdout)
    assert [each["code"] for each in found["findings"]] == ["no_run"]
    for comparison in (
        accepted.compare(),
        accepted.compare().redacted(),
        Workspace(accepted).compare(),
    ):
        assert comparison.outcome == "inconclusive"
        assert "no run since the acceptance" in comparison.headline()
    assert dl.portfolio(accepted.path).table["outcome"].tolist() == ["no_run"]


def test_with_no_later_run_the_report_is_of_the_acceptance(client, tmp_path):
    client.add(run(), "s")
    client.promote(by="Approver")
    pages = tmp_path / "command.html", tmp_path / "python.html"
    result = digline(client, "report", "-o", pages[0])
    assert result.exit_code == 0 and "nothing was compared" in result.output
    dl.report(client.compare(), pages[1])
    for page in pages:
        assert "First acceptance" in page.read_text(encoding="utf-8")
        assert "has not got worse" not in page.read_text(encoding="utf-8")
        assert digline(client, "verify", "--report", page).exit_code == 0


def test_an_earlier_reference_still_has_later_runs(accepted):
    accepted.promote(by="Approver", accept="Agreed")
    assert accepted.compare().findings[0].code == "no_run"
    assert accepted.compare(reference=1).outcome == "worse"


def test_results_from_the_past_do_not_displace_the_latest(accepted):
    old = accepted.add(measured(2020), "s").header.id
    result = digline(accepted, "compare")
    assert result.exit_code == 1 and f"Run {old} was stored later" in result.output.split("\n")[1]


def test_the_only_run_since_the_acceptance_is_gated_whatever_its_date(client):
    client.add(measured(2024), "s")
    client.promote(by="Approver")
    client.add(measured(2020, broken=12), "s")
    assert client.compare().outcome == "worse"


@pytest.mark.parametrize("promote", [False, True])
def test_a_date_in_the_future_keeps_no_run_in_front(client, promote):
    client.add(measured(2999), "s")
    if promote:
        client.promote(by="Approver")
        client.add(measured(2999), "s")
    last = client.add(run(12), "s").header.id
    assert client.run().header.id == Workspace(client).candidate_name == last


@pytest.fixture
def cleared(client):
    """A reference, and run 2, which is not worse."""
    client.add(measured(2019), "s")
    client.promote(by="Approver")
    client.add(run(), "s")
    return client


def import_regression(client, *options):
    table(12).assign(date="2020-01-31").to_csv(path := client.private / "bad.csv", index=False)
    assert digline(client, "import", path, "--suite", "s", *options).exit_code == 0


def import_with_a_slow_clock(client):
    with patch("digline.clients.store.writing.datetime") as clock:
        clock.now.return_value = datetime(2018, 1, 1, tzinfo=UTC)
        client.add(measured(2018, broken=12), "s")


@pytest.mark.parametrize("store", [import_regression, import_with_a_slow_clock])
def test_a_regression_that_is_dated_earlier_earns_no_green(cleared, tmp_path, store):
    store(cleared)
    cleared.add(run(), "s", date="2021-01-31")
    page = tmp_path / "report.html"
    for words in (["compare"], ["report", "-o", page], ["promote", "--by", "Approver"]):
        result = digline(cleared, *words)
        assert result.exit_code == 2 and "--run 0003-" in result.output
    assert not page.exists()
    for call in (cleared.compare, cleared.run):
        with pytest.raises(dl.DiglineError, match="either could be the latest"):
            call()
    assert dl.portfolio(cleared.path).table["outcome"].tolist() == ["inconclusive"]
    assert Workspace(cleared).compare().outcome == "worse"
    assert [digline(cleared, "compare", "--run", each).exit_code for each in (2, 3)] == [0, 1]
    cleared.add(run(), "s")
    assert cleared.compare().outcome == "not_worse"


@pytest.mark.parametrize(
    "store",
    [
        lambda client: import_regression(client, "--date", "2020-01-31"),
        lambda client: import_regression(client, "--by-month"),
        lambda client: client.add(run(12), "s", date="2020-01-31"),
        lambda client: client.add_all([measured(2020), measured(2021, 12)], "s"),
    ],
)
def test_a_past_that_is_entered_with_its_dates_leaves_the_verdict(cleared, store):
    store(cleared)
    assert digline(cleared, "compare").exit_code == 0
    assert (
        dl.portfolio(cleared.path).table["headline"].item().startswith(cleared.compare().headline())
    )
    assert cleared.promote(by="Approver")[0].header.id.startswith("0002")


@pytest.mark.parametrize(
    ("day", "code"),
    [("2020-01-31", 0), (f"{datetime.now(UTC):%Y-%m-%d}", 1)],
    ids=["past", "today"],
)
def test_the_advice_settles_the_doubt(cleared, day, code):
    import_regression(cleared)
    assert "import it again with --date" in digline(cleared, "compare").output
    cleared.withdraw(3, by="Approver", reason="Its date")
    import_regression(cleared, "--date", day)
    assert digline(cleared, "compare").exit_code == code


def test_a_doubt_that_hides_no_loss_stops_only_a_promotion(cleared):
    cleared.add(measured(2020), "s")
    assert cleared.compare().candidate.header.id.startswith("0002")
    with pytest.raises(dl.DiglineError, match="either could be the latest"):
        cleared.promote(by="Approver")


@pytest.mark.parametrize("year", [2020, 2999])
def test_runs_that_came_together_leave_no_latest_whatever_their_date(cleared, year):
    cleared.add_all([measured(year, 12), measured(year)], "s")
    assert digline(cleared, "compare").exit_code == 2
    assert dl.portfolio(cleared.path).table["attention"].tolist() == ["inconclusive"]


def test_retests_can_be_stored_when_the_latest_run_is_in_doubt(accepted, tmp_path):
    first, _ = accepted.add_all([run(1), run(2)], "s")
    table(1, cases=1, samples=4).to_csv(tmp_path / "again.csv", index=False)
    words = ["import", tmp_path / "again.csv", "--suite", "s"]
    refused = digline(accepted, *words, "--retests")
    assert refused.exit_code == 2 and "--run" in refused.output
    assert digline(accepted, *words, "--run", first.header.id).exit_code == 2
    assert digline(accepted, *words, "--retests", "--run", first.header.id).exit_code == 0
    stored = accepted.run("s", 5).verdicts
    assert len(stored) == len(first.verdicts) + 8
    assert set(stored["case_id"][stored["status"] == "fail"]) == {"order-000"}
