import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.reporting.document import Report
from tests.reporting.pages import SECRET, text_of

N = np.arange(80)


def sides(broke=N % 4 == 0):
    asked = np.where(N % 4 == 0, f"<b>{SECRET}</b> now", "<b>something</b> now")
    before = pd.DataFrame({"case_id": N, "input": asked, "output": "Done.", "score": 1})
    after = before.assign(score=~broke, output=np.where(N % 4 == 0, f"No {SECRET}out.", "Done."))
    return dl.load(before), dl.load(after)


@pytest.mark.parametrize(
    ("locale", "words"),
    [
        ("en", (f"Inputs that mention '{SECRET}'", "20 of 20 no longer pass 0 of 60")),
        ("it", (f"Richieste che contengono «{SECRET}»", "20 su 20 non passano più 0 su 60")),
    ],
)
def test_the_full_report_says_what_the_lost_cases_share(locale, words):
    report = Report.of(dl.compare(*sides()), full=True, locale=locale)
    markup = report.patterns().markup
    assert all(each in text_of(markup, "patterns") for each in words)
    assert "<b>" not in markup
    assert report.redacted().patterns().markup == ""


def test_no_word_of_a_finding_reaches_a_redacted_report(page, tmp_path):
    before, after = sides()
    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.add(before, "desk")
    client.promote(by="Demo approver")
    client.add(after, "desk")
    client.save_group("desk", "payments", dl.explain(client.compare()).patterns[0].case_ids)
    client.add(after, "desk")
    redacted = page(client.compare())
    assert "payments" in text_of(redacted, "groups")
    assert SECRET not in redacted
    assert 'data-section="patterns"' not in redacted
    assert SECRET in text_of(page(dl.compare(before, after), full=True), "patterns")
    assert SECRET not in Report.of(dl.compare(before, after)).patterns().markup


def test_it_says_when_nothing_stands_out():
    markup = Report.of(dl.compare(*sides(N < 20)), full=True).patterns().markup
    assert "Nothing stands out" in markup


@pytest.mark.parametrize(("locale", "words"), [("en", "wrong answer"), ("it", "sbagliata")])
def test_predictions_that_went_wrong_have_their_words(locale, words):
    before = pd.DataFrame({"case_id": N, "label": "no", "predicted": "no", "score": 0.2})
    before = before.assign(threshold=0.5, group=np.where(N % 4 == 0, "x", "y"))
    after = before.copy()
    after.loc[N % 4 == 0, ["predicted", "score"]] = "yes", 0.9
    report = Report.of(dl.compare(dl.load(before), dl.load(after)), full=True, locale=locale)
    assert words in report.patterns().markup
