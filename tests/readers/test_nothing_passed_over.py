"""Errors beside scores, lists with no ids, and the remedies for what was not read."""

import re
import shlex

import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import digline, travelling_files

N = 24


def rows(**keys):
    return [{"id": f"c{at}", "accuracy": 1} | keys for at in range(N)]


def with_first(records, **keys):
    return [records[0] | keys, *records[1:]]


@pytest.fixture
def compare(write):
    def compared(before, after, **options):
        old, new = write(before, "before.json"), write(after, "after.json")
        return dl.compare(dl.load(old, **options), dl.load(new, **options))

    return compared


@pytest.fixture
def client(tmp_path):
    return dl.Client.init(tmp_path / "acme", name="Acme")


@pytest.mark.parametrize(
    ("name", "fine", "fault"),
    [
        ("error", None, "Timeout"),
        ("error", None, 500),
        ("error_message", "", "The model did not answer in time"),
        ("exception", "None", "KeyError: 'choices'"),
        ("failure_reason", "n/a", "It names a price that is not in the list"),
        ("judge", {"error": None}, {"error": "No JSON in the reply"}),
        ("citation_issues", [], ["The second claim has no source"]),
        ("missing_facts", None, "It does not say when the refund is paid"),
    ],
)
def test_a_fault_beside_an_unchanged_score_is_not_passed_over(compare, name, fine, fault):
    clean = rows(**{name: fine})
    faulty = with_first(clean, **{name: fault})
    assert compare(clean, faulty).outcome == "inconclusive"
    assert compare(rows(), with_first(rows(), **{name: fault})).outcome == "inconclusive"
    assert compare(faulty, faulty[::-1]).outcome == "not_worse"
    assert compare(faulty, rows(**{name: fault})).outcome == "inconclusive"


def test_only_a_new_fault_that_no_verdict_shows_counts(compare):
    faulty = with_first(rows(error=None), error="Timeout")
    assert compare(faulty, rows(error=None)).outcome == "not_worse"
    assert compare(faulty, with_first(faulty, error="Timed out again")).outcome == "not_worse"
    failing = compare(rows(error=None), rows(accuracy=0, error="Wrong total"))
    assert failing.outcome == "worse" and "unread" not in {each.code for each in failing.findings}
    (finding,) = compare(rows(error=None), faulty).findings
    assert finding.hint == "--ignore error" and "reports an error" in finding.text()
    assert compare(rows(error=None), faulty, ignore="error").outcome == "not_worse"


def test_a_check_that_always_fails_hides_no_fault(compare):
    assert compare(rows(tone_ok=False), rows(tone_ok=False, error="x")).outcome == "inconclusive"


def test_a_fault_is_seen_in_a_folder_in_its_copy_and_in_a_pool(client, tmp_path):
    client.add(dl.load(pd.DataFrame(rows())), "s")
    client.promote(by="Approver")
    client.add(dl.load(pd.DataFrame(rows())), "s")
    client.add(dl.load(pd.DataFrame(with_first(rows(), error="Rossi timed out"))), "s")
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    found = [client.compare(), copy.compare(), client.compare(run=[2, 3])]
    assert [each.outcome for each in found] == ["inconclusive"] * 3


def test_a_fault_is_seen_in_a_redacted_comparison(compare):
    assert compare(rows(), rows(error="Timeout")).redacted().outcome == "inconclusive"


def test_an_empty_list_of_failures_is_a_pass(compare):
    def listing(*found):
        return [{"id": at, "fails": list(found)} for at in range(N)]

    assert compare(listing(), listing("no citation")).outcome == "worse"


@pytest.mark.parametrize(
    ("good", "bad"), [({"passed": True}, {"passed": False}), ({"tone": 0.9}, {"tone": 0.1})]
)
def test_a_second_list_with_no_ids_is_watched(compare, good, bad):
    def document(result, seconds=1):
        probes = [{"probe": f"p{at}", "seconds": seconds} | result for at in range(3)]
        return {"results": rows(), "probes": probes}

    assert compare(document(good), document(good, seconds=2)).outcome == "not_worse"
    (finding,) = compare(document(good), document(bad)).findings
    assert finding.values["column"] == "probes"
    assert compare(document(good), document(bad), ignore="probes").outcome == "not_worse"
    with pytest.raises(dl.DiglineError, match="rows have no id"):
        compare(document(good), document(bad), higher="probes")


def test_totals_are_not_watched(compare):
    def document(rate):
        totals = [{"category": "sums", "accuracy": rate}]
        return {"results": rows(), "by_category": totals, "groups": [totals[0] | {"n": N}]}

    assert compare(document(0.5), document(1)).outcome == "not_worse"


def test_the_totals_of_each_system_are_not_taken_for_the_cases(write):
    systems = [{"mode": mode, "recall@1": 0.7, "mrr": 0.8} for mode in ("vector", "hybrid")]
    ranks = [{"q": f"What is {at}?", "ranks": {"vector": 2, "hybrid": 1}} for at in range(N)]
    path = write({"retrieval": systems, "per_question": ranks}, "r.json")
    with pytest.raises(dl.DiglineError, match=r"candidates are 'ranks\.vector'"):
        dl.load(path)
    assert len(dl.load(path, lower="ranks.hybrid").cases) == N


def test_the_sources_of_one_case_are_not_cases(write):
    sources = [{"doc": name, "score": 0.7} for name in "ab"]
    run = dl.load(write({"id": "c1", "accuracy": 1, "passed": True, "sources": sources}, "r.json"))
    assert run.cases["case_id"].tolist() == ["c1"]


def test_a_reciprocal_rank_is_a_check(compare):
    assert compare(rows(reciprocal_rank=1), rows(reciprocal_rank=0.2)).outcome == "worse"


def test_scores_in_a_list_beside_the_cases(compare):
    def document(score):
        case = {"actual_output": "We have six packs in the cold room", "expected_output": None}
        return {"scores": [score] * N, "cases": [{"input": f"q{at}"} | case for at in range(N)]}

    assert compare(document(1.0), document(0.0)).outcome == "worse"


def test_the_first_columns_name_the_cases_under_any_names(write):
    pairs = [{"vacancy": f"v{at // 2}", "cv": "ab"[at % 2], "passed": True} for at in range(N)]
    assert dl.load(write({"matching": {"rows": pairs}}, "r.json")).cases["case_id"][1] == "v0 / b"
    with pytest.raises(dl.DiglineError, match="no column names the cases"):
        dl.load(pd.DataFrame({"vacancy": "v", "drift": [0.1, 0.2], "passed": True}))


@pytest.mark.parametrize(("questions", "cases"), [(N - 1, N), (N // 2, N // 2)])
def test_an_id_parts_a_few_equal_inputs_and_no_repeats(questions, cases):
    table = pd.DataFrame({"probe_id": range(N), "input": [f"q{at % questions}" for at in range(N)]})
    assert len(dl.load(table.assign(passed=True)).cases) == cases


def test_what_describes_the_call_is_no_check():
    judged = [{"metric": "faithfulness", "score": 1.0, "error": None}]
    table = pd.DataFrame(rows(passed=True, status="ok", cache_hit=True, judged=judged))
    assert set(dl.load(table).checks) == {"score", "accuracy", "judged.faithfulness.score"}


def test_a_key_travels_only_if_it_is_a_stock_word_or_was_named(client):
    table = pd.DataFrame(rows(scores={"rossi": 0.5, "tone": 0.5}))
    client.add(dl.load(table), "s")
    text = "".join(path.read_text(encoding="utf-8") for path in travelling_files(client.path))
    assert "scores.tone" in text and "rossi" not in text
    assert not dl.load(table, higher="scores.rossi").header.free_text_checks


def test_the_steps_that_a_folder_suggests_settle_it(client, write):
    old, new = (write(rows(drift=drift), f"{drift}.json") for drift in (0.1, 0.8))
    digline(client, "import", old, "--suite", "s")
    client.promote(by="Approver")
    digline(client, "import", new, "--suite", "s")
    said = " ".join(digline(client, "compare").output.split())
    steps = re.search(r"accepted file again .* (--lower \S+) Then promote .* (--accept WHY)", said)
    assert digline(client, "import", old, "--suite", "s", *steps[1].split()).exit_code == 0
    assert digline(client, "promote", *shlex.split(steps[2]), "--by", "Approver").exit_code == 0
    digline(client, "import", new, "--suite", "s")
    assert digline(client, "compare").exit_code == 1


def test_for_a_tools_labels_only_ignore_is_suggested(compare):
    def samples(label):
        line = {"doc": {}, "resps": [["a"]], "filtered_resps": ["a"], "target": "a", "acc": 1}
        return [{"doc_id": at, "metrics": ["acc", "mood"], "mood": label} | line for at in range(N)]

    (finding,) = compare(samples("calm"), samples("rude")).findings
    assert finding.hint == "--ignore mood"
    assert compare(samples("calm"), samples("rude"), ignore="mood").outcome == "not_worse"


def test_a_table_in_a_tools_layout_accounts_for_what_is_outside_its_rows(write):
    text = "id,tone/score\na,2\nb,4\nc,3\nTotal,9\n"
    assert dl.load(write(text)).header.footer_rows == (5,)

    def saved(passed):
        cases = [{"id": name, "tone/score": 3} for name in "abc"]
        probes = [{"text": "x", "passed": passed}, {"text": "y", "passed": True}]
        return dl.load(write({"cases": cases, "probes": probes}, "results.json"))

    assert saved(True).header.tool == "mlflow"
    assert dl.compare(saved(True), saved(True)).outcome == "not_worse"
    assert dl.compare(saved(True), saved(False)).outcome == "inconclusive"
