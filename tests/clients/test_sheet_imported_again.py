"""A sheet that comes again without new rows, under another model, or with new answers."""

import pytest

from tests.clients.test_audit_samples import cover, statement
from tests.clients.test_growing_sheet import broken, dated, said, sheet
from tests.clients.test_labels import add
from tests.clients.test_repeated_cases import agree, imported, sample, statuses
from tests.reporting.pages import text_of

ACCEPTED = sample(0, 40, 400)


def stored(client):
    """The model and the size of each run that counts, after the accepted one."""
    runs = client.runs()[1:].drop(list(client.store("s").replaced))
    return runs[["model", "cases"]].values.tolist()


def test_a_sheet_with_no_new_row_is_no_measurement(client):
    add(agree(client), sample(1, 60), date="2026-01-28")
    add(client, february := sample(2), date="2026-02-28")
    february.loc[0, "label"] = {"fraud": "clean", "clean": "fraud"}[february.loc[0, "label"]]
    result = imported(client, sheet(ACCEPTED, sample(1, 60), february), "--date", "2026-03-03")
    assert "Nothing new" in result.output and "labels for 1 case of" in said(result)
    assert (len(client.runs()), client.compare().outcome) == (3, "not_worse")


@pytest.mark.parametrize("accepted", [0, 400])
def test_late_labels_alone_go_to_their_month_whatever_the_date(client, tmp_path, accepted):
    add(agree(client), sample(1, 44).assign(label=None), date="2026-01-28")
    run = add(client, sheet(ACCEPTED[:accepted], sample(1, 44)), date="2026-02-10")
    assert (f"{run.header.time:%F}", len(run.cases)) == ("2026-01-28", 200)
    page = cover(client, "2026-Q1", tmp_path)
    assert "a breach in January" in page and "Nothing was measured in February" in page


def test_a_rejected_model_does_not_join_the_sample_of_its_month(client):
    tried = broken(ACCEPTED, 60)
    imported(agree(client), tried, "--date", "2026-01-10", "--model", "tried")
    imported(client, sheet(tried, sample(1)), "--date", "2026-01-28", "--model", "kept")
    assert stored(client) == [["tried", 400], ["kept", 200]]
    assert client.compare().outcome == "not_worse"


def test_rows_after_a_release_keep_its_model_as_the_log_grows(client, tmp_path):
    before, after = sample(9, 6, 60).assign(date="2026-01-06"), dated(1, 50)
    imported(agree(client), before, "--by-month", "--model", "m1")
    for _ in range(2):
        imported(client, sheet(before, after), "--by-month", "--model", "m2")
        assert stored(client) == [["m1", 60], ["m2", 200]]
    late = sample(8, 0, 5).assign(date="2026-01-30")
    result = imported(client, sheet(before, after, late, dated(2)), "--by-month", "--model", "m3")
    assert stored(client) == [["m1", 60], ["m2", 205], ["m3", 200]]
    assert "keeps that run's model" in said(result)
    assert "changed from m1 to m2" in text_of(statement(client, "2026-01", tmp_path))


@pytest.mark.parametrize("month", [0, 1])
def test_answers_that_were_written_over_need_their_own_date(client, month):
    months = [dated(0, 40, 400), dated(1)]
    imported(agree(client), sheet(*months), "--by-month", "--model", "m1")
    months[month] = broken(months[month], 50)
    refused = imported(client, sheet(*months), "--by-month", "--model", "m2")
    assert (refused.exit_code, "with the --date of that day" in said(refused)) == (2, True)
    imported(client, sheet(*months), "--date", "2026-02-03", "--model", "m2")
    assert client.compare().outcome == "worse"
    imported(client, sheet(*months, dated(2)), "--by-month", "--model", "m1")
    assert stored(client) == [["m1", 200], ["m2", len(months[month])], ["m1", 200]]


def test_a_month_that_doubled_since_its_withdrawal_is_pointed_out(client):
    january = statuses(sample(1))
    add(agree(client, statuses(ACCEPTED)), january, date="2026-01-28")
    client.withdraw(2, by="Approver", reason="A verdict was wrong")
    result = imported(client, sheet(january, statuses(sample(2))), "--date", "2026-01-28")
    assert "400 cases, and the withdrawn run of that day had 200" in said(result)


@pytest.mark.parametrize(("months", "hint"), [((1,), False), ((1, 2, 3), True)])
def test_new_rows_of_several_months_are_pointed_out_beside_old_ones(client, months, hint):
    result = imported(agree(client), sheet(dated(0, 40, 400), *map(dated, months)))
    assert ("Its dates span" in said(result)) == hint
