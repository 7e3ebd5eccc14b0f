"""One sheet that grows all year, and is sorted and edited, gives what its months would give."""

import re

import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import configure, digline
from tests.clients.test_audit_samples import cover
from tests.clients.test_labels import add
from tests.clients.test_repeated_cases import CONTRACT, agree, imported, sample, statuses
from tests.reporting.pages import text_of


def dated(number, *given):
    """The accepted month, or one of 2026."""
    day = f"2026-{number:02}-28" if number else "2025-12-15"
    return sample(number, *given).assign(date=day)


def sheet(*months):
    return pd.concat(months, ignore_index=True)


def said(result):
    return " ".join(result.output.split())


def test_old_rows_dilute_neither_a_month_nor_the_next_reference(client, tmp_path):
    rows = sample(0, 40, 400)
    agree(client, rows)
    for number in (1, 2, 3):
        add(client, rows := sheet(rows, sample(number, 16)), date=f"2026-0{number}-28")
    april = imported(client, rows := sheet(rows, sample(4, 34)), "--date", "2026-04-28")
    assert "old rows of 4 stored runs: 1,000 cases" in said(april)
    assert client.runs()["cases"].tolist() == [400, 200, 200, 200, 200]
    assert set(client.run().payload["case_id"]) <= set(sample(4)["case_id"])
    assert client.compare().outcome == "worse"
    assert "every commitment was kept" not in cover(client, "2026-04", tmp_path)
    add(client, rows := sheet(rows, sample(5, 4, 400)), date="2026-05-28")
    client.promote(by="Approver")
    add(client, sheet(rows, sample(6, 16)), date="2026-06-28")
    assert client.compare().outcome == "worse"


@pytest.mark.parametrize("edited", [0, 1])
def test_a_bad_month_does_not_spoil_the_next(client, edited):
    january = statuses(sample(1, 60))
    add(agree(client, statuses(sample(0, 40, 400))), january, date="2026-01-28")
    january.loc[january.index[january["status"] == "fail"][:edited], "status"] = "pass"
    result = imported(client, sheet(january, statuses(sample(2, 16))), "--date", "2026-02-28")
    assert ("stands as it was stored" in said(result)) == bool(edited)
    assert client.compare().outcome == "not_worse"


def test_old_rows_are_left_out_of_a_comparison_if_their_month_is_entered_later(client):
    add(agree(client), sheet(sample(1, 60), sample(2, 16, 400)), date="2026-02-28")
    add(client, sample(1, 60), date="2026-01-28")
    result = client.compare()
    assert (result.outcome, len(result.candidate.cases)) == ("not_worse", 400)


@pytest.mark.parametrize("day", ["2026-02-28", "2026-01-28"])
def test_verdicts_that_came_late_go_to_their_own_month(client, tmp_path, day):
    january, february = statuses(sample(1, 40)), statuses(sample(2, 8))
    agree(client, statuses(sample(0, 40, 400)))
    imported(client, waiting := january.assign(status="pending"), "--date", "2026-01-28")
    if day == "2026-01-28":
        imported(client, sheet(waiting, february), "--date", "2026-02-28")
    imported(client, sheet(january, february), "--date", day)
    assert "160 of 200" in cover(client, "2026-01", tmp_path)
    assert "192 of 200" in cover(client, "2026-02", tmp_path)


def test_a_sorted_log_stores_nothing_and_an_edit_invents_no_model(client, tmp_path):
    log = sheet(dated(0, 40, 400), dated(1), dated(2))
    agree(client)
    imported(client, log, "--by-month", "--model", "m1")
    before, log = cover(client, "2026-Q1", tmp_path), log.sort_values(["label", "case_id"])
    assert "Nothing new" in imported(client, log, "--by-month", "--model", "m2").output
    assert cover(client, "2026-Q1", tmp_path) == before
    log.loc[[0, 400], "predicted"] = "other"
    assert "stands as it was" in said(imported(client, log, "--by-month", "--model", "m2"))
    assert client.runs()["model"].tolist()[1:] == ["m1"] * 3


@pytest.mark.parametrize("added", [0, 5])
def test_a_correction_stays_on_record_when_its_month_comes_again(client, tmp_path, added):
    month = sample(1, 40)
    add(agree(client), month, date="2026-01-28")
    month.loc[month.index[month["predicted"] != month["label"]][:20], "label"] = month["predicted"]
    client.label(month, by="Labeller")
    add(client, sheet(month[::-1], sample(2, 0, added)), date="2026-01-28")
    assert "rests on corrections" in cover(client, "2026-01", tmp_path)
    page = tmp_path / "statement.html"
    assert "corrected for 20 cases" in text_of(page.read_text("utf-8"))
    assert digline(client, "verify", "--report", page).exit_code == 0


def test_a_few_more_rows_in_the_month_of_a_release_owe_no_full_sample(client, tmp_path):
    log = sheet(dated(1), dated(2, 36, 400))
    imported(agree(client), log, "--by-month")
    client.promote(by="Approver")
    late = sample(9, 0, 3).assign(date="2026-02-28")
    imported(client, sheet(log, late, dated(3)), "--by-month")
    said = cover(client, "2026-Q1", tmp_path)
    assert "every commitment was kept" in said and "no full sample is due" in said


def test_those_rows_alone_keep_no_commitment(client, tmp_path):
    add(agree(client), sample(9, 0, 3), date="2025-12-20")
    assert "We cannot tell" in cover(client, "2025-12", tmp_path)


def test_a_sheet_with_a_pair_of_columns_for_each_field_gives_its_labels(client):
    def rows(first):
        values = range(first, first + 30)
        columns = ["Ref", "Weight (AI)", "Weight (correct)", "Pet (AI)", "Pet (correct)"]
        return pd.DataFrame([[f"R-{n}", n, n, f"p{n}", f"p{n}"] for n in values], columns=columns)

    configure(client, "new_cases = true\n")
    add(client, table := rows(100), date="2026-01-28")
    table.loc[3, "Weight (correct)"] = 7777
    result = client.label(table, by="Labeller")
    assert (result.corrected, result.unchanged) == (1, 29)
    assert dl.metrics(client.run()).by_field["recall"].min() == pytest.approx(29 / 30)


def test_the_level_of_a_fall_leaves_out_the_good_month_after_it():
    runs = [dl.load(statuses(sample(*each))) for each in ((0, 40, 400), (1, 80), (2, 18))]
    trend = dl.trend(runs[0], runs[1:], new_cases=True)
    assert trend.is_falling and "to 60.0% in one run" in trend.findings[0].text()


def broken(table, cases):
    table = table.copy()
    table.loc[table.index[table["predicted"] == table["label"]][:cases], "predicted"] = "other"
    return table


@pytest.mark.parametrize("form", [lambda table: table, statuses])
@pytest.mark.parametrize("added", [0, 20, 200])
def test_accepted_cases_that_are_asked_again_are_kept_and_paired(client, tmp_path, form, added):
    accepted = sample(0, 40, 400)
    agree(client, form(accepted))
    rows = sheet(broken(accepted, 12), sample(1, added // 20, added))
    run = add(client, form(rows), date="2026-01-28")
    result = client.compare()
    assert (len(run.cases), result.outcome, result.paired) == (400 + added, "worse", True)
    assert "12 cases broke" in result.headline()
    assert "worse than the accepted ones" in cover(client, "2026-01", tmp_path)
    digline(client, "report", "-o", page := tmp_path / "report.html")
    assert digline(client, "verify", "--report", page).exit_code == 0
    with pytest.raises(dl.DiglineError, match="12 cases broke"):
        client.promote(by="Approver")


@pytest.mark.parametrize("cases", [14, 22, 60])
def test_a_larger_loss_in_the_accepted_cases_is_never_cleared_sooner(client, tmp_path, cases):
    add(agree(client), broken(sample(0, 40, 400), cases), date="2026-01-10")
    assert (client.compare().outcome, client.compare().paired) == ("worse", True)
    for number in (1, 2, 3):
        add(client, sample(number, 20, 250), date=f"2026-0{number}-28")
    assert "it has got worse" in cover(client, "2026-Q1", tmp_path)


def test_a_doubtful_loss_in_the_accepted_cases_hides_no_sure_one_in_the_new(client):
    add(agree(client), sheet(broken(sample(0, 40, 400), 7), sample(1, 80)), date="2026-01-28")
    result = client.compare()
    assert (result.outcome, result.paired) == ("worse", False)


def test_accepted_cases_that_only_vary_leave_a_good_month_green(client):
    accepted = sample(0, 40, 400)
    agree(client, accepted)
    again = broken(accepted, 10)
    fixed = accepted.index[accepted["predicted"] != accepted["label"]][:10]
    again.loc[fixed, "predicted"] = again["label"]
    add(client, sheet(again, sample(1)), date="2026-01-28")
    assert client.compare().outcome == "not_worse"
    assert client.compare().commitments["total"].tolist() == [200]


def test_a_floor_on_new_cases_is_not_diluted_where_the_suite_pairs_its_cases(client, tmp_path):
    configure(client, CONTRACT.format("accuracy").removeprefix("new_cases = true"))
    add(client, accepted := sample(0, 40, 400), date="2025-12-15")
    client.promote(by="Approver")
    add(client, sheet(accepted, sample(1, 44)), date="2026-01-28")
    row = client.compare().commitments.iloc[0]
    assert (row["state"], row["count"], row["total"]) == ("breached", 156, 200)
    assert "156 of 200" in cover(client, "2026-01", tmp_path)


def test_a_sheet_whose_row_numbers_moved_in_a_sort_is_refused(client):
    def numbered(*months):
        rows = sheet(*months).rename(columns={"case_id": "input"})
        return rows.assign(case_id=rows.index + 1)

    agree(client, numbered(accepted := sample(0, 40, 400)))
    rows = sheet(accepted, sample(1, 48)).sort_values("predicted")
    result = imported(client, numbered(rows), "--date", "2026-01-28")
    assert (result.exit_code, len(client.runs())) == (2, 1)
    assert "under other ids" in said(result)


def orders(number, cases=60):
    codes = [f"{number * 1000 + at:07}" for at in range(cases)]
    table = pd.DataFrame({"id": [f"o{code}" for code in codes]})
    totals = [f"{at}.5" for at in range(cases)]
    wrong = ["0.25" if at % 10 == 0 else total for at, total in enumerate(totals)]
    return table.assign(
        po_predicted=codes, po_expected=codes, total_predicted=wrong, total_expected=totals
    )


def test_a_field_that_is_filled_in_late_makes_no_case_new(client):
    configure(client, "new_cases = true\n")
    add(client, orders(1), date="2025-12-15")
    client.promote(by="Approver")
    imported(client, orders(2).assign(po_expected=""), "--date", "2026-01-28")
    assert "digline label" in said(imported(client, orders(2), "--date", "2026-01-28"))
    result = imported(client, sheet(orders(2), orders(3)), "--date", "2026-02-28")
    assert "late or changed labels" in said(result)
    assert client.runs()["cases"].tolist() == [60, 60, 60]


def test_labels_that_lost_their_zeros_in_a_spreadsheet_change_no_result(client):
    client.add(dl.load(table := orders(1)), "fields")
    client.label(table.astype({"po_expected": int, "po_predicted": int}), "fields", by="Labeller")
    assert sorted(dl.metrics(client.run("fields")).by_field["recall"]) == [0.9, 1]
    codes = pd.DataFrame({"case_id": ["a", "b"], "predicted": ["0110", "0220"]})
    client.add(dl.load(codes), "classes")
    client.label({"a": 110, "b": 220}, "classes", by="Labeller")
    assert client.run("classes").verdicts["status"].tolist() == ["pass", "pass"]


def test_corrected_verdicts_are_recorded_as_the_import_advises(client, tmp_path):
    accepted, january = statuses(sample(0, 40, 400)), statuses(sample(1, 32))
    add(agree(client, accepted), january, date="2026-01-28")
    january.loc[january.index[january["status"] == "pass"][:8], "status"] = "fail"
    rows = sheet(accepted, january, statuses(sample(2)))
    assert "`digline withdraw` it" in said(imported(client, rows, "--date", "2026-02-28"))
    client.withdraw(2, by="Approver", reason="Verdicts were corrected")
    imported(client, rows, "--date", "2026-01-28")
    assert "160 of 200" in cover(client, "2026-01", tmp_path)
    assert "180 of 200" in cover(client, "2026-02", tmp_path)


def test_labels_that_came_by_import_are_not_credited_to_a_later_correction(client, tmp_path):
    month = sample(1)
    add(
        agree(client),
        month.assign(label=month["label"].mask(month.index >= 150)),
        date="2026-01-28",
    )
    add(client, month, date="2026-01-28")
    month.loc[0, "label"] = {"fraud": "clean", "clean": "fraud"}[month.loc[0, "label"]]
    result = client.label(month, by="Labeller")
    assert (result.added, result.corrected, len(result.runs)) == (0, 1, 1)
    assert "every commitment was kept" in cover(client, "2026-01", tmp_path)
    assert digline(client, "verify", "--report", tmp_path / "statement.html").exit_code == 0


def test_a_commitment_is_not_shown_as_kept_over_months_that_were_missed(client, tmp_path):
    add(agree(client), sample(1), date="2026-01-28")
    assert "Kept 1. At least" in cover(client, "2026-01", tmp_path)
    assert "Not measured 1. At least" in cover(client, "2026-Q1", tmp_path)


def test_a_figure_that_is_gone_is_recalled_with_its_unit(client, tmp_path):
    agree(client)
    add(client, sample(1).assign(predicted="clean"), date="2026-01-28")
    digline(client, "report", "--full", "-o", page := client.private / "report.html")
    text = text_of(page.read_text("utf-8"))
    assert re.search(r"Before, it was [\d.]+%\. In numbers: no figure now", text)
