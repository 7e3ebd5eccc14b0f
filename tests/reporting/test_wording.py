"""The report uses the client's words, and says each thing once."""

import re

import pandas as pd
import pytest

import digline as dl
from digline.display.wording import catalogue
from digline.runs.rules import Commitment, Rules
from tests.reporting.pages import results, run, text_of


def sentences(entry):
    if isinstance(entry, dict):
        return [sentence for each in entry.values() for sentence in sentences(each)]
    return [entry]


@pytest.mark.parametrize(
    ("locale", "noun", "allowed"),
    [
        ("en", r"(?<!\{)\bcases?\b(?! ids)", "Case {number}"),
        ("it", r"\bcas[oi]\b", "Caso {number}"),
    ],
)
def test_no_sentence_has_its_own_word_for_a_case(locale, noun, allowed):
    said = sentences({topic: catalogue(topic, locale) for topic in ("gate", "report")})
    found = {each for each in said if " " in each and re.search(noun, each, re.IGNORECASE)}
    assert found == {allowed}


def test_no_italian_article_assumes_the_gender_of_the_item():
    said = " | ".join(sentences({topic: catalogue(topic, "it") for topic in ("gate", "report")}))
    assert not re.findall(r"(?i)\b(i|il|un|dei|sui|quei|altr[oi]|nessun|pochi) \{items?\}", said)


def test_the_gates_sentences_use_the_suites_word_only_in_its_report(page, new_client):
    new_client.promote(by="Demo approver")
    new_client.add(dl.load(results(broken=1).iloc[:-3]), "screening")
    comparison = new_client.compare()
    said = text_of(page(comparison))
    assert "Put the missing CVs back" in said
    assert not re.search(r"\bcases?\b(?!-)", said, re.IGNORECASE)
    assert "Put the missing cases back" in repr(comparison)


def test_errors_leave_no_aggregate_green_and_get_one_remedy(page):
    before = results()
    after = before.assign(predicted=before["predicted"].mask(before.index < 8))
    after["error"] = after["predicted"].isna().map({True: "timeout", False: None})
    made = page(dl.compare(dl.load(before), dl.load(after), positive="yes"))
    assert "Right when it says “yes”" in text_of(made, "cover")
    assert 'class="tag good"' not in made
    assert text_of(made).count("Fix the cause of the errors") == 1


def test_the_headline_is_not_repeated_below_it(page):
    comparison = dl.compare(run([1] * 40), run([0] + [1] * 39), strict=True)
    assert text_of(page(comparison)).count("under the agreed rules") == 1


def test_the_first_page_tells_of_a_margin_and_of_new_cases(page):
    within = dl.compare(run([1] * 900), run([0] * 4 + [1] * 896), margin=0.05)
    assert "4 cases stopped passing. The agreed margin" in text_of(page(within), "findings")
    fresh = dl.compare(run([1, 1, 0] * 40), run([1, 0, 1] * 40), new_cases=True)
    assert "You can accept these results." in text_of(page(fresh), "cover")
    assert "This test used new cases" in text_of(page(fresh), "findings")


def test_a_statement_says_what_to_do(client, tmp_path):
    client.add(dl.load(results(broken=16)), "screening", date="2026-07-31")
    path = dl.statement(client, "2026-07", tmp_path / "july.html")
    cover = text_of(path.read_text("utf-8"), "cover")
    assert "Our recommendation: Ask the supplier to explain the breach" in cover


def test_a_general_loss_is_not_laid_on_its_groups(page):
    def report(after):
        groups = ["north", "south"] * 100
        return page(dl.compare(run([1] * 200, group=groups), run(after, group=groups)))

    general, local = report([0] * 80 + [1] * 120), report([0, 1] * 40 + [1] * 120)
    assert "group" not in text_of(general, "findings")
    assert "not confined to particular groups" in text_of(general, "groups")
    assert "The loss is clear in one group" in text_of(local, "findings")
    assert "not confined" not in text_of(local, "groups")


def test_the_supplier_is_sent_to_the_field_that_lost_most(page):
    def invoices(wrong):
        right = [{"total": n, "payee": "Acme"} for n in range(60)]
        given = [each | {"payee": "?"} if each["total"] < wrong else each for each in right]
        return dl.load(pd.DataFrame({"case_id": range(60), "label": right, "predicted": given}))

    made = page(dl.compare(invoices(0), invoices(30)), full=True)
    assert "The place to start: “payee”." in text_of(made, "cover")


def test_few_cases_are_not_rounded_away_from_their_rate(page):
    def twice(failing):
        scores = [0] * failing + [1] * (22 - failing)
        table = {"case_id": [at // 2 for at in range(22)], "sample": [0, 1] * 11, "score": scores}
        return dl.load(pd.DataFrame(table))

    assert "7.5 of 11 now, 8.5 of 11 before" in text_of(page(dl.compare(twice(5), twice(7))))


def test_retests_are_asked_for_once_and_name_their_cases(page):
    def checks(first, second):
        rows = [(at, "a", at not in first) for at in range(40)]
        rows += [(at, "b", at not in second) for at in range(40)]
        return dl.load(pd.DataFrame(rows, columns=["case_id", "check", "score"]))

    said = text_of(page(dl.compare(checks([], []), checks([0], [1, 2]))), "cover")
    assert said.count("more times") == 1
    assert re.search(r"these 3 cases \d+ more times each: Case \d, Case \d and Case \d", said)


def test_an_accepted_version_is_signed_and_not_decided_again(page, new_client):
    new_client.promote(by="Demo approver")
    made = page(new_client.reference())
    assert "Sign this report" in text_of(made, "cover")
    assert "not accepted" not in text_of(made, "record")


def test_two_versions_are_named_only_in_a_full_report(page, tmp_path):
    path = tmp_path / "all.csv"
    models = {"case_id": [*range(40)] * 2, "model": ["grande"] * 40 + ["medio"] * 40}
    pd.DataFrame(models).assign(score=1).to_csv(path, index=False)
    comparison = dl.compare(dl.load(f"{path}::grande"), dl.load(f"{path}::medio"))
    assert "from “grande” to “medio”" in text_of(page(comparison, full=True), "changes")
    assert "This copy does not show" in text_of(page(comparison), "changes")


def test_retrieval_checks_are_explained_and_the_breach_is_where_to_start(page):
    def scores(lost):
        table = pd.DataFrame({"case_id": range(60), "group": ["Baler", "Sprayer"] * 30})
        hit = ~(lost & (table["group"] == "Sprayer") & (table.index < 40))
        slipped = lost * (table.index >= 50) * 0.01
        return dl.load(
            table.assign(hit_rate_at_3=hit * 1, ndcg_at_3=0.4 + 0.4 * hit - slipped)
        ).under(Rules(commitments=(Commitment(metric="mean", check="ndcg_at_3", floor=0.75),)))

    comparison = dl.compare(scores(False), scores(True))
    said = text_of(page(comparison, full=True))
    assert "start: “Puts the documents in the best order (top 3)”, in the group “Sprayer”" in said
    assert "0 if no result is right" in said
    assert "30 cases did worse" in said
    assert "30 cases scored worse" in said
    assert "ndcg" not in text_of(page(comparison, locale="it"), "cover").lower()


def test_a_full_report_shows_an_extraction_field_by_field(page):
    right = {"total": "12.50", "shop": "<b>Corner</b>", "city": "Leeds"}

    def extracted(answer):
        table = {"case_id": range(20), "label": [right] * 20, "predicted": [answer] * 20}
        return dl.load(pd.DataFrame(table))

    comparison = dl.compare(extracted(right), extracted({"total": "21.50", "city": "Leeds"}))
    said = text_of(page(comparison, full=True), "cases")
    assert "total Expected: 12.50 12.50 21.50 wrong" in said
    assert "<b>Corner</b> (nothing) missing" in said
    assert "One other field is right" in said
    assert "Leeds" not in said
    assert "Corner" not in page(comparison)
