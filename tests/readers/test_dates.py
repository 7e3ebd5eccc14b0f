from datetime import UTC, datetime

import pandas as pd
import pytest

import digline as dl
from digline.readers import dates as reader


def table(dates, name="date"):
    return pd.DataFrame({"case_id": range(len(dates)), name: dates, "score": 1})


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-03-02", "2026-03-31", None],
        ["2026-03-02T10:00:00Z", "2026-03-31 02:00+02:00"],
        ["02/03/2026", "31/03/2026"],
        ["3/2/2026 9:30", "3/31/2026"],
        ["02/03/2026"] * 6 + ["31/03/2026"],
        ["2.3.2026", "31.03.2026"],
        ["02.03.26", "31.03.26"],
        ["3/30/26 11:59 PM", "3/31/26 12:00 AM"],
        ["2 March 2026", "Mar 31st, 2026"],
        ["2 marzo 2026", "31-Mar-26"],
        ["Feb 2026", "31 March 2026"],
        [1772409600, 1774915200],
        [1772409600000, 1774915200000],
        [46083, 46112],
        ["46111,75", "46112"],
        ["2026-03-02", "46112.0"],
        [None] * 5 + ["2026-03-31"],
        pd.to_datetime(["2026-03-02", "2026-03-31"]),
    ],
)
def test_a_run_is_dated_by_its_last_row(dates):
    assert dl.load(table(dates)).header.time == datetime(2026, 3, 31, tzinfo=UTC)


@pytest.mark.parametrize(
    ("dates", "problem"),
    [
        (["2026-03-02", "Mrs Rossi"], "row 2.*not a date"),
        (["02/03/2026", "04/03/2026"], "swapped"),
        (["2026-03-02", "2199-01-01"], "row 2.*future"),
        (["2026", "2025"], "not a date"),
        ([12345, 23456], "not a date"),
        (["46083", "13/03/2026"], "not a date"),
        (["26-03-13", "26-03-14"], "not a date"),
        (["March 26", "April 26"], "not a date"),
    ],
)
def test_a_doubtful_column_dates_nothing_and_is_refused_when_relied_on(dates, problem):
    assert dl.load(table(dates)).header.time is None
    with pytest.raises(dl.DiglineError, match=problem) as refusal:
        dl.load_all(table(dates), by_month=True)
    assert "Rossi" not in str(refusal.value)


def test_a_long_log_is_split_by_month_oldest_first():
    log = table(["2026-02-01", "2025-12-31", "2026-02-20", "2026-01-05"], "Opened")
    runs = dl.load_all(log, columns={"date": "Opened"}, by_month=True)
    assert {name: (len(run.cases), run.header.time.day) for name, run in runs.items()} == {
        "2025-12": (1, 31),
        "2026-01": (1, 5),
        "2026-02": (2, 20),
    }
    assert list(runs) == sorted(runs)
    with pytest.raises(dl.DiglineError, match="column of dates"):
        dl.load_all(log, by_month=True)


@pytest.mark.parametrize("more", [{}, {"label": None}, {"status": "ok"}])
def test_predictions_without_labels_are_neither_errors_nor_wrong(more):
    run = dl.load(pd.DataFrame({"case_id": range(4), "predicted": ["yes", "no"] * 2} | more))
    assert set(run.verdicts["status"]) == {"unlabelled"}
    assert len(run.unlabelled) == 4
    assert "4 of 4" in repr(run)


@pytest.mark.parametrize("more", [{}, {"score": [1, 0, None, None]}])
def test_rates_are_over_the_cases_that_have_a_label(more):
    rows = {"case_id": range(4), "predicted": "yes", "label": ["yes", "no", None, None]}
    summary = dl.load(pd.DataFrame(rows | more)).summary().iloc[0]
    assert (summary["judged"], summary["errors"], summary["pass_rate"]) == (2, 0, 0.5)


def test_a_run_whose_day_and_month_could_be_swapped_is_compared_and_not_stored(tmp_path):
    results = table(["03/12/2025"] * 3)
    run, client = dl.load(results), dl.Client.init(tmp_path, name="Acme")
    assert dl.compare(run, dl.load(table(["04/12/2025"] * 3))).outcome == "not_worse"
    with pytest.raises(dl.DiglineError, match=r"'date'.*swapped.*--date.*--ignore date"):
        client.add(run, "s")
    assert client.add(run, "s", date="2025-12-03").header.time.month == 12
    assert client.add(dl.load(results, ignore="date"), "s").header.time.year > 2025


@pytest.mark.parametrize(("today", "month"), [((2026, 6, 1), 3), ((2026, 12, 3), 12)])
def test_the_calendar_may_show_which_comes_first(today, month, monkeypatch):
    class Clock(datetime):
        @classmethod
        def now(cls, tz):
            return datetime(*today, 9, tzinfo=tz)

    monkeypatch.setattr(reader, "datetime", Clock)
    assert dl.load(table(["03/12/2026"])).header.time.month == month


def test_a_serial_number_has_a_time_of_day():
    assert dl.load(table([46112.75])).header.time == datetime(2026, 3, 31, 18, tzinfo=UTC)


SERIALS = [46023, 46086, 46106, 46107]
LAYOUTS = {
    "classes": lambda said, right: {"predicted": said, "label": right},
    "objects": lambda said, right: {
        "predicted": [{"lines": [{"due": each}]} for each in said],
        "label": [{"lines": [{"due": each}]} for each in right],
    },
    "rows": lambda said, right: {"field": "due", "predicted": said, "label": right},
    "pairs": lambda said, right: {"due_pred": said, "due_true": right, "n_pred": 1, "n_true": 1},
}


def passes(layout, said, right, **options):
    run = dl.load(
        pd.DataFrame({"case_id": range(len(said))} | LAYOUTS[layout](said, right)), **options
    )
    return (run.verdicts["status"] == "pass").tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("turned", [False, True])
def test_a_date_equals_its_serial_number(layout, turned):
    sides = ["2026-01-01", "5 March 2026", "25/03/2026", "2026-03-27"], SERIALS
    assert passes(layout, *sides[:: -1 if turned else 1]) == [True, True, True, False]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("turned", [False, True])
def test_answers_that_turn_on_the_order_of_day_and_month_are_refused(layout, turned):
    sides = ["01/01/2026", "05/03/2026", "25/03/2026", "26/03/2026"], SERIALS
    said, right = sides[:: -1 if turned else 1]
    with pytest.raises(dl.DiglineError, match="comes first"):
        passes(layout, said, right)
    if layout != "classes":
        assert all(passes(layout, said, right, fields={"*": {"type": "date"}}))
        assert not passes(layout, said, right, fields={"*": {"month_first": True}})[1]


@pytest.mark.parametrize("layout", ["classes", "objects"])
def test_a_stray_answer_that_could_be_two_days_is_wrong(layout):
    said = ["05/03/2026"] + ["2026-03-05"] * 11
    assert passes(layout, said, [46086] * 12) == [False] + [True] * 11


def test_late_labels_may_be_serial_numbers(tmp_path):
    client = dl.Client.init(tmp_path, name="Acme")
    days = ["2026-01-01", "2026-03-05"]
    for suite, said in (("classes", days), ("items", [{"due": day} for day in days])):
        client.add(dl.load(pd.DataFrame({"case_id": ["a", "b"], "predicted": said})), suite)
        labels = pd.DataFrame({"case_id": ["a", "b"], "label": [46023, 46087]})
        client.label(labels.assign(field="due") if suite == "items" else labels, suite, by="Ann")
        assert client.run(suite).verdicts["status"].tolist() == ["pass", "fail"]


def test_classes_that_could_be_dates_with_a_short_year_stay_apart():
    assert passes("classes", ["13.1.10", "2.1.10"], ["1.13.10", "2.1.10"]) == [False, True]
