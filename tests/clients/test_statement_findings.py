"""A statement agrees with the comparisons of its runs, and says what they found."""

import pandas as pd
import pytest

import digline as dl
from digline.reporting.facts import list_verdicts
from digline.reporting.verification import report_matches
from tests.clients.folders import configure, digline
from tests.reporting.pages import text_of

SUITE = """new_cases = true
classes = ["plumbing", "heating", "pests"]
groups = ["web", "fax"]
{more}
[[commitments]]
metric = "accuracy"
floor = 0.7
new_cases = 200
"""


def month(wrong=14, *, cases=200, lose=None, share=1.0, **columns):
    """A tenth of the cases are about pests, and another tenth came by fax."""
    rows = pd.DataFrame({"label": (["plumbing"] * 5 + ["heating"] * 4 + ["pests"]) * (cases // 10)})
    rows["group"] = ["fax" if at % 100 >= 90 else "web" for at in range(cases)]
    lost = rows.index[rows.isin([lose]).any(axis=1)]
    fails = rows.index.isin([*range(wrong), *lost[: round(share * len(lost))]])
    other = rows["label"].map({"plumbing": "heating"}).fillna("plumbing")
    return rows.assign(predicted=rows["label"].where(~fails, other), **columns)


def audit(client, months, more="", **columns):
    """Accepted in June, and then measured from July on."""
    configure(client, SUITE.format(more=more))
    for number, rows in enumerate([month(36, cases=400, **columns), *months], 6):
        run = dl.load(rows.assign(case_id=[f"m{number}-{at}" for at in rows.index]))
        client.add(run, "s", date=f"2026-{number:02}-28")
        if number == 6:
            client.promote(by="Approver")


def cover(client, period, folder, **options):
    path = dl.statement(client, period, folder / "statement.html", **options)
    assert report_matches(path, client) == []
    page = path.read_text("utf-8")
    return list_verdicts(page)[0], text_of(page, "cover")


@pytest.mark.parametrize(("lose", "named"), [("pests", "“pests”"), ("fax", "group “fax”")])
def test_a_class_or_a_group_that_is_lost_whole_is_red_and_named(client, tmp_path, lose, named):
    audit(client, [month(0, lose=lose)] * 3)
    assert client.compare().outcome == "worse"
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone == "bad" and named in text and "to 0.0%" in text
    assert "no fall" not in text and "No action" not in text
    assert f"«{lose}»" in cover(client, "2026-Q3", tmp_path, locale="it")[1]


def test_a_lost_group_that_nobody_declared_is_not_named(client, tmp_path):
    audit(client, [month(0, lose="fax").replace("fax", "Dr Secret")], group="web")
    assert "Secret" not in dl.statement(client, "2026-07", tmp_path / "s.html").read_text("utf-8")


def test_a_broken_budget_is_red_until_it_is_kept_again(client, tmp_path):
    slow, quick = month(latency=3.0), month(latency=1.0)
    audit(client, [slow, quick, quick, quick], "[latency]\nbudget = 2", latency=1.0)
    tone, text = cover(client, "2026-07", tmp_path)
    assert tone == "bad" and "above the budget" in text
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone == "unsure" and "worse for a time" in text and "above the budget" in text
    assert cover(client, "2026-10", tmp_path)[0] == "good"


def test_an_earlier_month_that_was_not_compared_in_full_is_not_green(client, tmp_path):
    failing = month(0)
    failing.loc[:39, ["predicted", "error"]] = None, "timeout"
    audit(client, [failing, month(), month()])
    assert client.compare(run=2).outcome != "not_worse" == client.compare().outcome
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone != "good" and "more answers could not be judged" in text


def test_a_loss_that_chance_could_give_is_listed_and_waits_for_the_next_run(client, tmp_path):
    audit(client, [month(0, lose="fax", share=0.45), month(), month()])
    assert 0.001 < client.compare(run=2).p_value < 0.05
    tone, text = cover(client, "2026-07", tmp_path)
    assert tone == "unsure" and "may have got worse" in text
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone == "good" and "group “fax”" in text and "a later one no longer shows it" in text


def test_such_a_loss_is_red_once_it_has_come_back(client, tmp_path):
    audit(client, [month(0, lose="fax", share=0.45)] * 3)
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone == "bad" and "group “fax” went from 100.0% to 55.0%" in text


@pytest.mark.parametrize(("wrong", "third_quarter"), [(56, "unsure"), (180, "bad")])
def test_a_fall_that_has_ended_shows_in_its_own_period(client, tmp_path, wrong, third_quarter):
    audit(client, map(month, [wrong, 16, 18, 17, 19, 18]))
    assert dl.portfolio([client.path], overdue_after=10**5).table["trend"].item() == "recovered"
    for period in ("2026-Q4", "2026-12"):
        tone, text = cover(client, period, tmp_path)
        assert tone == "good" and "from 28 July 2026" in text and "has since recovered" in text
    assert cover(client, "2026-Q3", tmp_path)[0] == third_quarter
    assert cover(client, "2026-07", tmp_path)[0] == "bad"


def test_a_loss_that_the_trend_has_shown_is_not_called_unsettled(client, tmp_path):
    audit(client, map(month, [14, 14, 36]))
    assert 0.001 < client.compare().p_value < 0.05
    tone, text = cover(client, "2026-Q3", tmp_path)
    assert tone == "bad" and "Chance does not explain this" in text


def test_a_month_that_lacks_one_label_is_not_said_to_be_free_of_breaches(client, tmp_path):
    rows = month(90)
    rows.loc[199, "label"] = None
    audit(client, [rows])
    tone, text = cover(client, "2026-07", tmp_path)
    assert tone == "bad" and "None was breached" not in text
    assert "Not all could be measured" in text and "so far is 54.8% (109 of 199)" in text


def test_a_release_that_breaches_within_noise_is_not_tagged_green(client, tmp_path):
    terms = 'metric = "recall"\npositive = "pests"\nfloor = 0.88\nnew_cases = 200'
    configure(client, f'classes = ["pests"]\npositive = "pests"\n[[commitments]]\n{terms}')
    rows = month(20).rename_axis("case_id")
    rows.to_csv(tmp_path / "accepted.csv")
    rows.loc[[0, 1, 2, 3, 4, 29], "predicted"] = "plumbing"
    rows.to_csv(tmp_path / "release.csv")
    digline(client, "import", tmp_path / "accepted.csv", "--suite", "s")
    client.promote(by="Approver")
    said = digline(client, "import", tmp_path / "release.csv", "--suite", "s").output
    assert "test of a release" in said and "withdraw" not in said
    page = dl.report(client.compare(), tmp_path / "report.html").read_text("utf-8")
    assert "too small to prove a loss, but the figure breaches" in text_of(page, "cover")
    assert text_of(page, "cover").count("Breached") == 2 and "measured before" not in page
