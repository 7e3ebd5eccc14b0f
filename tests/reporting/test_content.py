import re
import string
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.display.wording import catalogue
from digline.reporting import scales
from digline.reporting.words import Labels, Words
from digline.runs.header import Prompt
from tests.builders import HOSTILE, run_of
from tests.reporting.pages import SECRET, results, run, text_of

ITEMS = ("item", "items", "Items")
OUTCOMES = {
    "worse": ([0] * 20 + [1] * 20, "Yes, it has got worse.", "Sì, è peggiorato."),
    "not_worse": ([1] * 40, "No, it has not got worse.", "No, non è peggiorato."),
    "inconclusive": ([0] + [1] * 39, "We cannot tell yet.", "Non si può ancora dire."),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_first_page_gives_one_answer_in_each_language(page, outcome):
    comparison = dl.compare(run([1] * 40), run(OUTCOMES[outcome][0]))
    assert comparison.outcome == outcome
    for at, locale in enumerate(("en", "it"), 1):
        made = page(comparison, locale=locale)
        cover = text_of(made, "cover")
        assert [name for name, each in OUTCOMES.items() if each[at] in cover] == [outcome]
        assert comparison.headline(locale) in cover
        assert f'<html lang="{locale}">' in made


def test_it_answers_in_order_and_keeps_jargon_for_the_closing_note(page, client):
    made = page(client.compare())
    order = "cover findings checks answers groups trend cases unjudged changes record method"
    assert re.findall(r'data-section="(\w+)"', made) == order.split()
    assert "20 CVs 100.0% 20.0%" in text_of(made, "groups")  # all 16 losses are in one group
    body, _, note = text_of(made).partition("Note on method")
    for jargon in (r"\bp [<=]", "precision", "recall", "decision", "[0-9a-f]{64}"):
        assert re.search(jargon, note)
        assert not re.search(jargon, body)
    assert not re.search(r"\d\.\d{4}|\bnan\b|None", body + note)
    assert len(made.encode()) < 150_000


def test_a_clients_report_has_its_titles_commitments_trend_and_approver(page, client):
    made = page(client.compare())
    cover = text_of(made, "cover")
    assert "CV screening Reads each CV." in cover
    assert "Quality report for Acme" in cover
    breach = "Breached At least 81% of the CVs that really are “yes” must be found."
    assert f"{breach} Measured: 60.0% (12 of 20), which is 21.0 points short. Kept" in cover
    assert "Shortlisting Worse Agrees with the recruiter." in text_of(made, "checks")
    assert "Of every 100 CVs flagged as “yes”, 60 were right" in text_of(made, "answers")
    assert re.findall(r"[\d.]+%", text_of(made, "trend")) == ["97.5%", "100.0%", "60.0%"]
    assert "Approved by Demo approver" in text_of(made, "record")
    assert client.run().header.digest in text_of(made, "method")


def test_italian_has_its_own_numbers_and_dates(page, client):
    said = text_of(page(client.compare(), locale="it"))
    assert "almeno l\u201981% delle volte" in said
    assert "60,0% (12 su 20)" in said
    assert re.search(r"Data di approvazione \d+ [a-z]+ 20\d\d", said)
    assert not re.search(r"\d\.\d%| of | the ", said.replace("Agrees with the recruiter", ""))


@pytest.mark.parametrize(
    ("share", "said"),
    [(0.7, "il 70%"), (0.085, "l'8,5%"), (0.11, "l'11%"), (0.18, "il 18%"), (0.005, "lo 0,5%")],
)
def test_an_italian_percentage_takes_the_article_of_its_sound(share, said):
    words = Words("it", Labels(titles={}, descriptions={}), redacted=True)
    assert words.exact_percent(share) == said.replace("'", "\u2019")


def test_both_languages_have_the_same_sentences_and_blanks():
    def blanks(entry):
        if isinstance(entry, dict):
            return {key: blanks(value) for key, value in entry.items()}
        return {name for _, name, *_ in string.Formatter().parse(entry)} - {None, *ITEMS}

    assert blanks(catalogue("report", "en")) == blanks(catalogue("report", "it"))


def test_a_first_acceptance_before_and_after_its_approval(page, new_client):
    assert "First acceptance Ready for your decision." in text_of(page(new_client.run()), "cover")
    reference = new_client.promote(by="Demo approver")
    made = page(reference)
    assert "First acceptance Accepted on" in text_of(made, "cover")
    assert "Demo approver" in text_of(made, "cover")
    assert "worse" not in text_of(made)
    assert made == page(new_client.compare())


def test_a_first_run_that_breaches_is_not_offered_for_acceptance(page, new_client):
    stored = new_client.add(dl.load(results(broken=16)), "screening")
    assert "Not ready to be accepted." in text_of(page(stored), "cover")


def test_a_rate_never_appears_without_what_was_left_out(page):
    made = page(dl.compare(run([1] * 100), run([1] * 80 + [0] * 10 + [None] * 10)))
    for section in re.findall(r'data-section="(\w+)"', made):
        said = text_of(made, section)
        assert "88.9%" not in said or "90 of 100" in said
    assert "88.9%" in text_of(made, "cover")
    assert "90 of 100 cases were judged; 10 could not be" in text_of(made, "unjudged")


def test_an_undefined_rate_is_not_shown_as_zero(page):
    table = pd.DataFrame({"case_id": range(3), "label": ["yes", "no", "yes"]})
    before, after = (dl.load(table.assign(predicted=each)) for each in (table["label"], "no"))
    made = page(dl.compare(before, after, positive="yes"))
    assert "No case was flagged as “yes”, so this cannot be measured." in text_of(made, "answers")
    assert "Before 100.0% Now undefined" in text_of(made, "cover")


@pytest.mark.parametrize("locale", ["en", "it"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"scores": [1]}, {"scores": [0]}),
        ({"scores": [1, 0]}, {"scores": [None, None], "status": "error"}),
        ({"scores": [1, 0], "check": "a"}, {"scores": [1, 0], "check": "b"}),
        ({"scores": [-3.5, -2e9]}, {"scores": [-4.5, 7e20]}),
        ({"scores": [0.0, 0.0], "status": "scored"}, {"scores": [0.0, 0.0], "status": "scored"}),
        ({"scores": [2.5, 3], "direction": "lower"}, {"scores": [9, 9], "direction": "lower"}),
        ({"scores": [0.9, 0.8], "threshold": 0.7}, {"scores": [0.6, 0.5], "threshold": 0.4}),
    ],
)
def test_odd_results_give_a_sound_page(page, before, after, locale):
    for full in (False, True):
        made = page(dl.compare(run(**before), run(**after)), locale=locale, full=full)
        assert not re.search(r"\b(nan|inf|None)\b|[{}]", made.partition("<body>")[2])
        places = re.findall(r' (?:c?x\d?|width)="([^"]*)%"', made)
        assert all(0 <= float(place) <= 100 for place in places)


def test_text_from_the_data_stays_text(page):
    def side(score):
        columns = dict.fromkeys(("case_id", "check", "group", "reason"), HOSTILE)
        return dl.load(pd.DataFrame({**columns, "score": [score]}))

    made = page(dl.compare(side(1), side(0)), full=True)
    assert text_of(made, "cases").count(HOSTILE) == 5
    assert HOSTILE in text_of(made, "cover")
    assert "<b>x" not in made


def test_the_full_report_quotes_a_sample_that_failed(page):
    def side(scores):
        reasons = [f"scored {score}" for score in scores]
        table = {"case_id": "a", "sample": range(3), "score": scores, "reason": reasons}
        return dl.load(pd.DataFrame(table))

    before = side([1, 1, 1]).samples([0])
    said = text_of(page(dl.compare(before, side([1, 0, 0])), full=True), "cases")
    assert "Now: passed 1 of 3 times The judge\u2019s reason scored 1 scored 0" in said


def test_only_the_full_report_holds_client_text(page, client):
    loose = dl.compare(dl.load(results()), dl.load(results(broken=16)))
    for comparison in (loose, client.compare()):
        redacted, full = page(comparison), page(comparison, full=True)
        assert SECRET not in redacted
        assert str(client.path.parent) not in redacted + full
        assert text_of(full).startswith("Confidential.")
        assert "Confidential." not in redacted
        assert all(f"{SECRET} reason 16 {at}<" in full for at in range(16))
        assert f"{SECRET} output" in full
        assert f"{SECRET} input" in full


@pytest.mark.parametrize("full", [False, True])
def test_a_large_loss_stays_small_and_says_what_it_left_out(page, full):
    at = pd.Series(np.arange(100_000))
    text = pd.Series("<&> é " * 400, index=at[:400])
    before = pd.DataFrame({"case_id": at, "score": 1, "group": at % 500, "input": text})
    after = before.assign(score=(at >= 20_000).astype(int), output=text, reason=text)
    made = page(dl.compare(dl.load(before), dl.load(after)), full=full)
    assert len(made.encode()) < 1_000_000
    said = text_of(made, "cases")
    assert "20,000 cases stopped passing" in said
    counts = re.findall(r"([\d,]+) more are", said)
    assert sum(int(each.replace(",", "")) for each in counts) == 20_000 - (3 if full else 10)


def test_a_loss_among_many_checks_reaches_the_first_page(page):
    table = pd.DataFrame({"case_id": range(30)}).merge(
        pd.DataFrame({"check": [f"Check {at}" for at in range(50)]}), how="cross"
    )
    after = table.assign(score=(table["check"] != "Check 47").astype(int))
    made = page(dl.compare(dl.load(table.assign(score=1)), dl.load(after)))
    assert "Check 47" in text_of(made, "cover")
    assert "20 more checks are left out" in text_of(made, "checks")


def test_a_scale_holds_its_values_between_round_ends():
    rng = np.random.default_rng(0)
    for values in rng.random((200, 2)) ** rng.integers(1, 9, (200, 1)):
        for rate, each in ((True, values), (False, (values - 0.5) * 1e4)):
            scale = scales.around(*each, rate=rate)
            assert all(0 <= scale.at(value) <= 100 for value in each)
            assert 2 <= len(scale.ticks) <= 6
            assert not rate or 0 <= scale.low < scale.high <= 1 + 1e-9


def test_primes_precision_rose_while_recall_collapsed(page, shared):
    runs = dl.load_all(shared / "data/llmdrift/primes.csv")
    made = page(dl.compare(runs["gpt-4-0314"], runs["gpt-4-0613"], positive="yes"))
    shown = re.findall(r"[\d.]+%", text_of(made, "cover"))
    assert shown == ["97.6%", "2.4%", "84.0%", "51.1%", "76.9%", "92.3%"]
    assert "of every 100 it finds 2, where it used to find 98" in text_of(made, "findings")
    assert "gpt-4" not in made  # the names of runs come from the data
    assert "unnamed group B Quality check 500 cases 97.6% 2.4%" in text_of(made, "groups")
    assert "476 cases stopped passing and 147 began to pass" in text_of(made, "checks")
    older = dl.compare(runs["gpt-3.5-turbo-0301"], runs["gpt-3.5-turbo-0613"])
    cover = text_of(page(older), "cover")
    assert "Yes, part of it has got worse. It is better overall, but 153 cases broke" in cover


def test_pandalm_text_is_in_the_full_report_alone(page, shared):
    path = shared / "data/pandalm/with_text.csv"
    table, runs = pd.read_csv(path, dtype=str).fillna(""), dl.load_all(path)
    comparison = dl.compare(runs["gpt-3.5-turbo"], runs["pandalm-7b"])
    redacted, full = text_of(page(comparison)), text_of(page(comparison, full=True))
    texts = table[["input", "output_1", "output_2", "reason"]].stack()
    for text in (*texts[texts.str.len() > 8], *table["case_id"], *table["group"]):
        assert " ".join(text.split()) not in redacted
    broke = comparison.cases.query("change == 'broke'")["case_id"]
    assert len(broke) == 10
    for reason in table[table["case_id"].isin(broke)]["reason"]:
        assert " ".join(reason.split()) in full


def test_a_loss_behind_a_level_pass_rate_is_explained_on_the_first_page(page):
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 30, 5))
    before, after = (run_of(each, threshold=0.7) for each in (0.91 + noise[0], 0.78 + noise[1]))
    cover = text_of(page(dl.compare(before, after)), "cover")
    assert "Yes, it has got worse." in cover
    assert re.search(r"The average score went from 0\.91\d? to 0\.7[78]", cover)


def test_what_changed_is_said_in_words(page):
    def side(threshold, prompt, **header):
        made = run([0.9, 0.8], threshold=threshold, cost=0.002, latency=1.25)
        prompts = {"system": Prompt(digest=prompt.encode().hex(), text=prompt)}
        return replace(made, header=replace(made.header, prompts=prompts, **header))

    comparison = dl.compare(
        side(0.7, "Be kind.", model="m-1", settings={"temperature": 0.2, "stop": "a"}),
        side(
            0.5, SECRET, model="m-2", commit="f" * 40, settings={"temperature": 1, "stop": SECRET}
        ),
    )
    said = text_of(page(comparison), "changes")
    for sentence in (
        "Cost of 1,000 calls 2 2 95 of every 100 calls cost at most 0.002 0.002",
        "Average time to answer 1.25 s",
        "The model changed from m-1 to m-2.",
        "The instructions given to the model changed.",
        "“temperature” changed from 0.2 to 1.",
        "“stop” changed.",
        "was moved from 0.7 to 0.5.",
    ):
        assert sentence in said
    assert "software changed" not in said
    assert SECRET not in page(comparison)
    assert "da 0,7 a 0,5" in text_of(page(comparison, locale="it"), "changes")
    assert f"were added. -Be kind. +{SECRET}" in text_of(page(comparison, full=True), "changes")


def test_errors_and_suspensions_are_explained_in_the_full_report(page, new_client):
    new_client.promote(by="Demo approver", suspend=f"{SECRET}-id-3", reason="Under dispute")
    table = results(broken=1)
    table.loc[5, ["predicted", "status", "error"]] = None, "error", "Timed out"
    new_client.add(dl.load(table), "screening")
    said = text_of(page(new_client.compare(), full=True), "unjudged")
    assert "One CV was set aside" in said
    assert f"{SECRET}-id-5 Timed out" in said
    assert f"{SECRET}-id-3 Under dispute" in said
    assert not re.search(f"{SECRET}|Timed out|dispute", page(new_client.compare()))
