import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import digline as dl
from benchmarks import explain as trials
from digline.analysis.explain.answers import slice_by_change
from digline.analysis.explain.slices import slice_by_text
from digline.analysis.explain.terms import Tokens
from digline.analysis.explain.texts import Texts
from digline.display.charts.canvas import svg
from digline.display.wording import catalogue

N = np.arange(120)
MARKED = N % 4 == 0


def explain(before, after, **options):
    """From the columns of the reference, and those that differ in the candidate."""
    table = pd.DataFrame({"case_id": N, "score": 1} | before)
    return dl.explain(dl.compare(dl.load(table), dl.load(table.assign(**after)), **options))


def either(marked, other):
    return np.where(MARKED, marked, other)


@pytest.mark.parametrize(
    ("cause", "words"),
    [("word", "'refund'"), ("length", "Long inputs"), ("column", "'fax'"), ("score", "'refund'")],
)
def test_a_planted_cause_comes_first(cause, words):
    assert all(words in trials.first_finding(trials.planted(seed, cause)) for seed in range(2))


def test_chance_is_not_explained():
    found = [dl.explain(trials.planted(seed, None)) for seed in range(6)]
    assert all(each.table.empty and "Nothing stands out" in repr(each) for each in found)
    assert {"description", "cases", "p_value"} <= set(found[0].table)


def test_clusters_that_break_together_are_one_event():
    for seed in range(3):
        assert trials.first_finding(trials.clustered(seed, declared=False))
        assert not trials.first_finding(trials.clustered(seed))


def test_a_cause_is_found_within_and_across_clusters():
    for cluster in (N // 4, N % 20):
        found = explain({"cluster": cluster, "input": either("a b", "a c")}, {"score": ~MARKED})
        assert found.table["description"][0].startswith("Inputs that mention 'b': 30 of 30 broke")


def test_only_cases_that_could_break_are_compared():
    assert not trials.first_finding(trials.already_failing(0))
    passed = N < 100
    found = explain({"score": passed, "label": either("x", "y")}, {"score": passed & ~MARKED})
    row = found.table.iloc[0]
    assert row[["cases", "lost", "others", "others_lost"]].tolist() == [25, 25, 75, 0]
    assert row["case_ids"] == tuple(map(str, range(0, 100, 4)))


def test_scores_fall_in_their_own_direction_and_not_from_the_bottom():
    before = {"check": "toxicity", "score": np.where(N < 20, 0.9, 0.2), "team": either("a", "b")}
    found = explain(before, {"score": np.where(MARKED | (N < 20), 0.9, 0.2)})
    assert found.table["description"].tolist() == [
        "Cases whose 'team' is 'a': 25 of 25 fell, against 0 of 75 others."
    ]


def test_findings_do_not_repeat_each_other():
    texts = np.select(
        [MARKED, N % 4 == 1], ["pay me a refund", "cancel this today"], "how to do it"
    )
    found = explain({"input": texts}, {"score": N % 4 > 1}).table
    assert sorted(ids[0] for ids in found["case_ids"]) in (["0"], ["0", "1"])
    assert found["lost"].sum() == 60
    assert found["p_value"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({"amount": N + 0.5}, {"score": N < 96}, "'amount' is 96.5 or more"),
        ({"ref": either(None, "x")}, {}, "Cases with no 'ref'"),
        ({"input": either("我要退款了", "我要订货了")}, {}, "Inputs that mention '"),
        (
            {"output": "yes [source]"},
            {"output": either("yes sir ok!!", "yes [source]")},
            "yes sir ok",
        ),
        ({"output": "fine"}, {"output": either(None, "fine")}, "are now empty"),
        ({"output": "a b c d"}, {"output": either("a b c", "a b c d")}, "Outputs that"),
        ({"reason": "good"}, {"reason": either("It is rude.", "good")}, "say 'it is rude'"),
        ({"stop": "end"}, {"stop": either("cut", "end")}, "'stop' is 'cut'"),
        ({"kind": either("a", "b")}, {"score": either(None, 1)}, "30 of 30 lost their verdict"),
    ],
)
def test_each_kind_of_slice(before, after, words):
    assert words in explain(before, {"score": ~MARKED} | after).table["description"].sum()


def test_the_incident_is_named_from_the_outputs_alone():
    first, second = dl.explain(trials.incident()).table["description"]
    assert "leave 'post_body' empty" in first
    assert "JSON inside the text of 'description'" in first
    assert "no longer JSON and newly say 'which period do you mean'" in second


@pytest.mark.skipif(not trials.PRIMES.exists(), reason="needs ../shared/data/llmdrift")
def test_gpt_4_lost_the_primes():
    assert "is 'yes': 476 of 488 broke, against 0 of 352" in trials.first_finding(trials.primes())


def test_one_check_can_be_chosen():
    table = pd.concat(
        pd.DataFrame({"case_id": N, "check": name, "score": 1, "group": N % 4}) for name in "ab"
    )
    after = table.assign(score=table["group"] != table["check"].map({"a": 0, "b": 1}))
    comparison = dl.compare(dl.load(table), dl.load(after))
    assert set(dl.explain(comparison).table["check"]) == {"a", "b"}
    assert dl.explain(comparison, check="b").table["description"].tolist() == [
        "Cases in the group '1': 30 of 30 broke in 'b', against 0 of 90 others."
    ]
    with pytest.raises(dl.DiglineError, match="must be one of"):
        dl.explain(comparison, check="c")
    with pytest.raises(dl.DiglineError, match="got a Run"):
        dl.explain(comparison.candidate)


def test_new_cases_are_explained_by_their_failures():
    after = {"case_id": N + 500, "score": ~MARKED}
    found = explain({"input": either("a b", "a c")}, after, new_cases=True)
    assert "'b': 30 of 30 failed" in repr(found)
    assert "may have failed before" in repr(found)


@pytest.mark.parametrize(
    ("score", "words"), [(1, "No case was lost"), (N > 0, "too few"), (0, "some that were not")]
)
def test_with_no_contrast_it_says_why(score, words):
    assert words in repr(explain({"input": "a"}, {"score": score}))


@pytest.mark.parametrize(
    ("kept", "output", "words"),
    [
        (0, "", "Outputs that are now empty: 120 of 120 cases that broke."),
        (0, "Quota exceeded", "'quota exceeded': 120 of 120 cases that broke."),
        (2, "Quota exceeded", "'quota exceeded': 118 of 118 cases that broke."),
    ],
)
def test_where_nearly_all_break_it_says_what_changed_in_them(kept, output, words, tmp_path):
    before = pd.DataFrame({"case_id": N, "score": 1, "output": "Your order ships today"})
    c = dl.compare(dl.load(before), dl.load(before.assign(score=kept > N, output=output)))
    found = dl.explain(c)
    assert words in found.table["description"].item()
    assert "a cause that they all share" in repr(found) and found.plot()
    dl.report(c, tmp_path / "full.html", full=True)
    assert "changed in the same way" in (tmp_path / "full.html").read_text(encoding="utf-8")


def test_where_all_break_wording_that_varies_is_no_finding():
    rng = np.random.default_rng(0)
    for _ in range(5):
        old, new = ([" ".join(rng.choice(["yes", "sure", "fine"], 2)) for _ in N] for _ in "ab")
        assert explain({"output": old}, {"output": new, "score": 0}).table.empty


def test_users_text_stays_text():
    found = explain({"<i>": either("<b>$5_$ {x}", "b")}, {"score": ~MARKED})
    assert "&lt;b&gt;$5_$ {x}" in found._repr_html_()
    assert "&lt;b&gt;$5_$" in svg(found.plot().figure)


def test_terms_are_those_of_scikit_learn():
    texts = [*trials.write_texts(np.random.default_rng(0), np.full(50, 20), words=40), ""]
    texts += ["Perché,  no\nRe-fund: 5€"] * 3
    found = Tokens(pd.Series(texts))
    assert sorted(found.symbols()["symbol"][1]) == [",", "-", ":", "€"]
    for size, (holds, terms) in enumerate((found.words(), found.phrases()), 1):
        theirs = CountVectorizer(binary=True, token_pattern=r"\w+", ngram_range=(size, size))
        expected = theirs.fit_transform(texts).toarray()
        assert sorted(terms) == list(theirs.get_feature_names_out())
        assert (holds.toarray()[:, terms.argsort()] == expected).all()


def test_slices_do_not_depend_on_how_many_texts_are_split_at_a_time(monkeypatch):
    rng = np.random.default_rng(0)
    pool = [*trials.write_texts(rng, np.full(9, 20), words=40), None, "5€ back", "$", '{"a": ""}']

    def run():
        table = pd.DataFrame({"case_id": np.tile(N, 3), "sample": np.repeat(range(3), 120)})
        drawn = {name: np.tile(rng.choice(pool, 120), 3) for name in ("input", "output", "reason")}
        drawn["reason"][:150] = rng.choice(pool, 150)
        return dl.load(table.assign(score=1, **drawn))

    texts = Texts([run(), run()], pd.Series(N).astype("str"))

    def members():
        found = [*slice_by_change("output", texts), *slice_by_change("reason", texts)]
        return {
            (each.kind, each.field, value): cases.tolist()
            for each in [*found, *slice_by_text("input", "input", texts.columns["input"][0])]
            for value, cases in zip(each.values, each.members.toarray().T, strict=True)
        }

    whole = members()
    assert {"says", "empty", "field_empty", "symbol", "input_digit"} < {key[0] for key in whole}
    monkeypatch.setattr("digline.analysis.explain.terms._CHARACTERS_AT_A_TIME", 3000)
    assert members() == whole


def test_a_phrase_ends_with_its_sentence():
    phrases = Tokens(pd.Series(["No way. Ask v1.2 again"])).phrases()[1]
    assert list(phrases) == ["no way", "ask v1", "v1 2", "2 again"]


def test_both_languages_have_every_sentence():
    english, italian = (pd.json_normalize(catalogue("explain", each)) for each in ("en", "it"))
    assert set(english) == set(italian)


@pytest.mark.parametrize(
    ("before", "after", "subject"),
    [
        ({"input": either("pay €", "pay  ")}, {}, "Inputs that contain the character '€'"),
        ({"input": either([f"{n:03}" for n in N], "...")}, {}, "Inputs that contain a digit"),
        ({"input": either("x is a refund", "x yyyyyyyyyyy")}, {}, "mention 'refund'"),
        ({"case_id": [f"{'faq' if n % 4 else 'tax'}-{n}" for n in N]}, {}, "the prefix 'tax'"),
        (
            {"opened": [f"2026-{9 if n % 4 else 3:02}-{n % 28 + 1:02} 10:00" for n in N]},
            {},
            "whose 'opened' is 25 March 2026 or earlier",
        ),
        (
            {"output": "one long enough answer"},
            {"output": either("`one long enough answer`", "one long enough answer")},
            "Outputs that newly contain the character '`'",
        ),
    ],
)
def test_causes_that_are_not_one_word(before, after, subject):
    found = explain(before, after | {"score": ~MARKED})
    assert f"{subject}: 30 of 30 broke, against 0 of 90" in found.table["description"][0]


def test_a_threshold_does_not_hide_predictions_that_went_wrong():
    before = {"label": "no", "predicted": "no", "score": 0.2, "threshold": 0.5}
    after = {"predicted": either("yes", "no"), "score": either(0.9, 0.2)}
    row = explain(before | {"group": either("x", "y")}, after).table.iloc[0]
    assert row[["change", "cases", "lost", "others_lost"]].tolist() == ["misclassified", 30, 30, 0]


def test_a_wide_slice_does_not_hide_the_cause_within_it():
    parts = np.array(["boiler", "lift", "window", "tap", "drain"])[N % 5]
    label = np.array(["landlord", "tenant", "insurer"])[N % 3]
    before = {"input": [f"the {each} is broken" for each in parts], "label": label}
    lost = (label == "landlord") & np.isin(parts, ["boiler", "lift"])
    found = explain(before, {"score": ~lost * 1})
    assert found.patterns[0].subject() == "Cases whose right answer is 'landlord'"
    said = " ".join(found.table["description"])
    for word in ("boiler", "lift"):
        assert f"'{word}', among cases whose right answer is 'landlord': 8 of 8 broke" in said
    assert len(found.patterns[1].matching) == 8


def test_an_output_that_was_empty_has_not_stopped_being_json():
    after = {"output": either("Sorry", '{"a": 1}'), "score": ~MARKED}
    said = explain({"output": either(None, '{"a": 1}')}, after).table["description"].sum()
    assert "'sorry'" in said and "JSON" not in said


def test_new_cases_whose_ids_recur_are_described_by_their_own_columns():
    after = {"group": either("x", "y"), "score": ~MARKED}
    found = explain({"group": np.where(N % 4 == 0, "y", "x")}, after, new_cases=True)
    assert found.table["description"][0].startswith("Cases in the group 'x': 30 of 30 failed")


def test_a_check_that_new_cases_lack_is_no_loss_of_theirs():
    before = pd.concat(pd.DataFrame({"case_id": N, "check": name, "score": 1}) for name in "ab")
    after = pd.DataFrame({"case_id": N + 500, "check": "a", "score": ~MARKED})
    assert dl.explain(dl.compare(dl.load(before), dl.load(after), new_cases=True)).lost == 30
