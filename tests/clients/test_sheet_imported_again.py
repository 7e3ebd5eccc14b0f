"""A sheet that comes again without new rows, under another model, or with new answers."""

import numpy as np
import pandas as pd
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
    imported(client, sheet(before, after, late), "--by-month", "--model", "m2")
    imported(client, sheet(before, after, late, dated(2)), "--by-month", "--model", "m3")
    assert stored(client) == [["m1", 60], ["m2", 205], ["m3", 200]]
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


def test_a_row_of_the_next_month_does_not_dilute_a_new_models_breach(client, tmp_path):
    before = sample(9, 10, 300).assign(date="2026-01-14")
    imported(agree(client), before, "--by-month", "--model", "m1")
    imported(client, sheet(before, dated(1, 40), dated(2, 0, 1)), "--by-month", "--model", "m2")
    assert stored(client) == [["m1", 300], ["m2", 200], ["m2", 1]]
    assert "a breach in January" in cover(client, "2026-01", tmp_path)


@pytest.mark.parametrize("day", ["2025-12-10", "2025-11-20"])
def test_an_acceptance_that_is_dated_after_its_rows_still_holds_them(client, tmp_path, day):
    accepted = ACCEPTED.assign(date=day)
    imported(agree(client), sheet(accepted, dated(1)), "--by-month", "--model", "m1")
    assert stored(client) == [["m1", 200]]
    again = sheet(broken(accepted, 90), dated(1))
    refused = imported(client, again, "--by-month", "--model", "m2")
    assert (refused.exit_code, "with the --date of that day" in said(refused)) == (2, True)
    imported(client, again, "--date", "2026-01-31", "--model", "m2")
    imported(client, again, "--by-month", "--model", "m2")
    assert stored(client) == [["m1", 200], ["m2", 400]]
    page = text_of(statement(client, "2026-01", tmp_path))
    assert "it has got worse" in page and "changed from m1 to m2" in page


def test_a_log_may_hold_a_pilot_on_the_accepted_cases(client):
    pilot = broken(ACCEPTED, 90).assign(date="2025-11-20")
    result = imported(agree(client), sheet(pilot, dated(0, 40, 400), dated(1)), "--by-month")
    assert (result.exit_code, sorted(client.runs()["cases"])) == (0, [200, 400, 400])


def test_a_month_may_grow_after_its_cases_were_tested_again(client):
    first = sample(9).assign(date="2026-01-14")
    imported(agree(client), sheet(dated(0, 40, 400), first), "--by-month", "--model", "m1")
    imported(client, broken(first, 50), "--date", "2026-01-31", "--model", "m2")
    imported(client, sheet(dated(0, 40, 400), first, dated(1)), "--by-month", "--model", "m1")
    assert sorted(stored(client)) == [["m1", 400], ["m2", 200]]


@pytest.mark.parametrize("order", [1, -1])
def test_an_unchanged_sheet_is_not_stored_again_when_it_is_dated_the_other_way(client, order):
    first, second = [["--by-month"], ["--date", "2026-01-31"]][::order]
    rows = sheet(dated(0, 40, 400), dated(1))
    imported(agree(client), rows, *first)
    assert "Nothing new" in imported(client, rows, *second).output
    assert len(client.runs()) == 2


@pytest.mark.parametrize(
    ("word", "cases"), [("Awaiting review", 250), ("not labelled yet", 250), ("ask Kim", 300)]
)
def test_a_reviewers_own_placeholder_is_left_out_or_pointed_out(client, word, cases):
    january = sample(1, 20, 300)
    january.loc[:49, "label"] = word
    output = said(imported(agree(client), january, "--date", "2026-01-28"))
    assert ("label of 50 cases is in no answer" in output) == (cases == 300)
    assert "kim" not in output.lower()
    assert client.compare().commitments["total"].tolist() == [cases]


def test_a_class_that_is_no_longer_predicted_is_no_unknown_label(client):
    result = imported(agree(client), sample(1).assign(predicted="clean"), "--date", "2026-01-28")
    assert (result.exit_code, "in no answer" in said(result)) == (0, False)


@pytest.mark.parametrize("options", [(), ("--model", "m2")])
def test_a_column_of_models_stays_private_and_the_import_says_so(client, options):
    result = imported(agree(client), dated(1).assign(Model="Roadster"), *options)
    assert ("column of models stays private" in said(result)) == (not options)
    assert client.run().header.model == (options[1] if options else None)


def test_right_answers_that_differ_from_case_to_case_are_no_unknown_labels(client):
    january = sample(1)
    january.loc[:19, "label"] = january["case_id"]
    result = imported(agree(client), january, "--date", "2026-01-28")
    assert (result.exit_code, "in no answer" in said(result)) == (0, False)


def verdicts(table):
    return statuses(table).assign(date=table["date"])


def test_rows_of_a_later_month_do_not_join_a_stored_one(client, tmp_path):
    january, february = verdicts(dated(1, 10)), verdicts(dated(2, 40))
    imported(agree(client, statuses(ACCEPTED)), january.assign(status="pending"))
    refused = imported(client, sheet(january, february), "--date", "2026-01-31")
    assert (refused.exit_code, "200 new cases with a date after 2026-01" in said(refused)) == (
        2,
        True,
    )
    imported(client, sheet(january, february), "--date", "2026-02-28")
    page = cover(client, "2026-Q1", tmp_path)
    assert "190 of 200" in cover(client, "2026-01", tmp_path) and "a breach in February" in page


def test_a_month_that_was_reviewed_in_the_next_may_be_dated_by_hand(client):
    january = verdicts(dated(1)).assign(date="2026-02-03")
    first = imported(
        agree(client, statuses(ACCEPTED)), january.assign(status="pending"), "--date", "2026-01-31"
    )
    assert "200 new cases with a date after 2026-01" in said(first)
    assert imported(client, january, "--date", "2026-01-31").exit_code == 0
    assert client.compare().outcome == "not_worse"


@pytest.mark.parametrize("how", [("--date", "2026-02-28"), ("--by-month",)])
@pytest.mark.parametrize("slip", ["corrected", "deleted"])
def test_an_edit_holds_back_no_late_verdict(client, tmp_path, slip, how):
    january = verdicts(dated(1, 60, 300)).assign(input=lambda table: "On " + table["case_id"])
    waiting = january.assign(status=january["status"].replace("fail", "pending"))
    imported(agree(client, statuses(ACCEPTED)), waiting)
    row = january.index[january["status"] == "pass"][0]
    january.loc[row, "status"] = "fail"
    rows = sheet(january.drop(row) if slip == "deleted" else january, verdicts(dated(2)))
    assert imported(client, rows, *how).exit_code == 0
    assert "Nothing new" in imported(client, rows, *how).output
    page = text_of(statement(client, "2026-01", tmp_path))
    assert "a breach in January" in page and "240 of 300" in page
    assert "with the right answer still to come" not in page
    assert client.run("s", 3).payload["text"].str.startswith("On ").sum() >= 299


@pytest.mark.parametrize("by_month", [False, True])
def test_many_corrected_verdicts_are_recorded_as_the_import_advises(client, tmp_path, by_month):
    january, february = verdicts(dated(1)), verdicts(dated(2))
    imported(agree(client, statuses(ACCEPTED)), january)
    january.loc[january.index[january["status"] == "pass"][:25], "status"] = "fail"
    result = imported(client, sheet(january, february), "--date", "2026-02-28")
    assert "withdraw both runs" in said(result)
    for run in (2, 3):
        client.withdraw(run, by="Approver", reason="Verdicts were corrected")
    for rows in [sheet(january, february)] if by_month else [january, february]:
        imported(client, rows, *["--by-month"] * by_month)
    assert "155 of 200" in cover(client, "2026-01", tmp_path)
    assert "180 of 200" in cover(client, "2026-02", tmp_path)


def test_a_month_that_takes_late_verdicts_keeps_its_unread_cells(client):
    january = statuses(sample(1)).assign(mystery=np.resize([0.25, 0.5, 0.75], 200))
    waiting = january.assign(status=january["status"].mask(january.index >= 150, "pending"))
    before = add(agree(client, statuses(ACCEPTED)), waiting, date="2026-01-28").unread
    add(client, sheet(january[1:], statuses(sample(2))), date="2026-02-28")
    after, shared = client.run("s", 3), january["case_id"][1:]
    assert (len(after.cases), len(after.unlabelled)) == (200, 0)
    assert after.unread["mystery"][shared].tolist() == before["mystery"][shared].tolist()


@pytest.mark.parametrize(("seed", "column"), [(1, "status"), (2, "label")])
def test_any_order_of_imports_gives_each_month_its_own_count(client, tmp_path, seed, column):
    rng, form = np.random.default_rng(seed), statuses if column == "status" else pd.DataFrame
    rows = form(sheet(sample(1, 20, 300), sample(2, 30, 300)))
    rows["date"] = pd.Timestamp("2026-01-04") + pd.to_timedelta(np.arange(600) * 56 // 600, "D")
    reviewed = rows["date"] + pd.to_timedelta(rng.choice([0, 0, 9, 25], 600), "D")
    agree(client, form(ACCEPTED))
    for at, day in enumerate(
        ["2026-01-17", "2026-01-31", "2026-02-11", "2026-02-28", "2026-03-31"]
    ):
        so_far = rows.assign(**{column: rows[column].mask(reviewed > day, "pending")})
        so_far = so_far[rows["date"] <= day].sample(frac=1, random_state=rng)
        how = ["--by-month"] if rng.random() < 0.5 else ["--date", day]
        assert imported(client, so_far, *how, "--model", "m2" if at > 2 else "m1").exit_code == 0
    assert "280 of 300" in cover(client, "2026-01", tmp_path)
    assert "270 of 300" in cover(client, "2026-02", tmp_path)
