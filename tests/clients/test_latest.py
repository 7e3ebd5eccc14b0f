import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import digline as dl
from digline.widgets.workspace import Workspace
from tests.clients.folders import digline, run


def measured(year, broken=0):
    return run(broken, header={"time": datetime(year, 1, 1, tzinfo=UTC)})


def test_deleting_the_failing_run_turns_nothing_green(accepted, tmp_path):
    Path(accepted.run().header.source).unlink()
    result = digline(accepted, "compare", "--junit", tmp_path / "junit.xml")
    assert result.exit_code == 3 and "no run since the acceptance" in result.output
    assert "A later run, 0002-" in result.output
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
