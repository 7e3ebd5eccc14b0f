import json
from pathlib import Path

import pandas as pd
import pytest

import digline as dl
from digline.suites.production import capture
from digline.suites.production import log as reading
from digline.suites.production.log import Log
from digline.widgets.drafts import DraftReview

LOG = [
    {"id": "APP-1", "request": "Where is it?", "response": "It ships today."},
    {"id": "APP-2", "request": "Mail anna@example.com", "response": "Which one do you mean?"},
    {"id": "APP-3", "request": "mail  luca@example.com", "response": "Which one do you mean?"},
    {"id": "APP-4", "request": "Where is it?", "response": "It ships today."},
    {"id": "APP-5", "request": "My <b>card</b>?", "response": "It is 4111 1111 1111 1111."},
    {"id": "APP-6", "request": "Known case", "response": "I cannot help with that."},
    {"id": "APP-7", "request": "Lost", "response": None},
]


@pytest.fixture
def suite(client):
    client.suite_path("s").parent.mkdir()
    client.suite_path("s").write_text(
        '[checks.answered]\ntype = "no_question_or_refusal"\nuse_judge = false\n'
        '[checks.discreet]\ntype = "no_personal_data"\n[checks.close]\ntype = "similarity"\n'
    )
    Path("log.jsonl").write_text("\n".join(map(json.dumps, LOG)))
    pd.DataFrame(LOG).to_csv("log.csv", index=False)
    cases = [{"input": "Known case", "expected": "x"}]
    return dl.Suite.load(client, "s", cases=cases, target=str, judge=lambda _: "Ask bo@example.com")


@pytest.mark.parametrize("log", ["log.jsonl", "log.csv"])
def test_failures_become_rewritten_drafts_without_duplicates(suite, log, client, monkeypatch):
    monkeypatch.setattr(capture, "BATCH", 3)
    result = suite.capture(log)
    assert (result.records, result.failed, result.drafts) == (7, 4, 2)
    assert (result.run.header.kind, result.run.checks) == ("capture", ["answered", "discreet"])
    assert result.run.summary()["errors"].tolist() == [1, 1]
    assert suite.drafts.pending()[["input", "output", "failed"]].to_numpy().tolist() == [
        ["Mail [email]", "Which one do you mean?", "answered"],
        ["My <b>card</b>?", "It is [card].", "discreet"],
    ]
    assert suite.capture(log).drafts == 0
    for file in filter(Path.is_file, client.path.rglob("*")):
        assert b"APP-" not in file.read_bytes()
        assert b"anna" not in file.read_bytes() or client.private in file.parents


def test_only_an_accepted_draft_joins_the_suite(suite, cli, texts):
    suite.capture("log.jsonl")
    first, second = suite.drafts.pending().index
    assert suite.calls().cases == 1
    listing = cli("drafts", "--suite", "s")
    assert first in listing and "Mail" not in listing
    assert "nothing was changed" in cli(
        "drafts", "accept", first, "draft-x", "--suite", "s", code=2
    )
    cli("drafts", "accept", first, "--suite", "s", "--expected", "Sent")
    cli("drafts", "reject", second, "--suite", "s")
    run = suite.run()
    assert texts(run, "input") == ["Known case", "Mail [email]"]
    assert texts(run, "expected") == ["x", "Sent"]
    assert suite.capture("log.jsonl").drafts == 0


def test_a_paraphrase_is_rewritten_too(suite):
    suite.capture("log.jsonl", paraphrase=True)
    assert set(suite.drafts.pending()["input"]) == {"Ask [email]"}


def test_the_command_prints_no_payload(suite, cli):
    output = cli("capture", "log.csv", "--suite", "s")
    assert "of 7 records failed" in output and "anna" not in output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "SECRET"}', "row 2: a record needs"),
        ('{"input": "a", "output": "b", "cost": "SECRET"}', "row 2, column 'cost'"),
        ('{"input": "SECRET', "line 2"),
    ],
)
def test_a_bad_log_stores_nothing(suite, line, message, client):
    Path("bad.jsonl").write_text(f"{json.dumps(LOG[1])}\n{line}")
    with pytest.raises(dl.DiglineError, match=message) as caught:
        suite.capture("bad.jsonl")
    assert "SECRET" not in str(caught.value)
    assert suite.drafts.pending().empty and client.runs("s").empty


def test_the_widget_accepts_an_edited_draft_and_rejects_another(suite, client, texts):
    suite.capture("log.jsonl")
    review = DraftReview(client.path, "s")
    assert review.value == suite.drafts.pending().index[0]
    review.texts["input"].value = "Mail me"
    review.accept.click()
    assert review.texts["input"].value == "My <b>card</b>?"
    review.reject.click()
    assert review.value is None
    assert texts(suite.run(), "input") == ["Known case", "Mail me"]
    assert "no suite" in DraftReview(client.path, "other").message.value


def test_a_log_is_read_as_a_table_of_results_is(suite):
    Path("log.csv").write_text("input;output;cost\na;b;0,5\nc;d;1,200\ne;f;n/a\nTotal;;1,7\n")
    result = suite.capture("log.csv")
    assert result.records == 3
    assert result.run.verdicts["cost"].dropna().unique().tolist() == [0.5, 1.2]
    Path("log.csv").write_text("input;output;latency_ms\na;b;900\nc;d;1,200\n")
    with pytest.raises(dl.DiglineError, match=r"log\.csv, row 3.*decimals or thousands"):
        suite.capture("log.csv")


ASKED, SAID = "Where is my order?", "Which order do you mean?"
MESSAGES = [{"role": "system", "content": "Be kind"}, {"role": "user", "content": ASKED}]
CHOICES = [{"message": {"role": "assistant", "content": SAID}, "finish_reason": "stop"}]
BLOCKS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": SAID}]
ITEMS = [{"type": "message", "content": [{"type": "output_text", "text": SAID}]}]


@pytest.mark.parametrize("form", ["one line", "two lines", "list", "csv"])
@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"request": {"messages": MESSAGES}, "response": {"choices": CHOICES}}, {}),
        (
            {
                "request": {"messages": [{"role": "user", "content": [{"text": ASKED}]}]},
                "response": {"content": BLOCKS, "stop_reason": "end_turn"},
            },
            {},
        ),
        (
            {
                "request": {"body": {"model": "m", "input": ASKED}},
                "response": {
                    "body": {"object": "response", "status": "completed", "output": ITEMS}
                },
            },
            {},
        ),
        ({"messages": [*MESSAGES, CHOICES[0]["message"]]}, {}),
        ({"a": {"q": ASKED, "r": [{"t": SAID}]}, "b": 1}, {"input": "a.q", "output": "a.r.0.t"}),
    ],
)
def test_the_providers_shapes_and_nested_fields_are_read(suite, record, fields, form):
    count = 1 if form == "one line" else 2
    text = json.dumps([record] * 2) if form == "list" else f"{json.dumps(record)}\n" * count
    if form == "csv":
        text = pd.DataFrame([record] * 2).map(json.dumps).to_csv(index=False)
    Path("log").write_text(text)
    result = suite.capture("log", fields=fields)
    assert (result.records, result.failed) == (count, count)
    assert suite.drafts.pending()[["input", "output"]].to_numpy().tolist() == [[ASKED, SAID]]


@pytest.mark.parametrize(
    "response",
    [
        {"error": {"message": "overloaded"}},
        {"choices": []},
        {"choices": [{"message": {"content": "It ships"}, "finish_reason": "length"}]},
        {"choices": [{"delta": {"content": "It"}}]},
    ],
)
def test_a_response_that_was_not_read_does_not_pass(suite, cli, response):
    Path("log.jsonl").write_text(json.dumps({"request": ASKED, "response": response}))
    assert "Nothing could be judged" in cli("capture", "log.jsonl", code=2)


def test_a_log_whose_first_line_is_very_long(suite):
    record = {"input": "a", "output": SAID, "image": "A" * 2_000_000}
    Path("log.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    assert suite.capture("log.jsonl").failed == 2


def test_a_path_that_no_record_has_is_refused(suite, cli):
    assert "path given for `output`" in cli("capture", "log.jsonl", "--field", "output=a.b", code=2)


def test_one_record_shows_whether_the_day_comes_first(suite, monkeypatch):
    monkeypatch.setattr("digline.suites.production.log.BATCH", 1)
    pd.DataFrame(LOG[:2]).assign(date=["13/02/2026", "04/03/2026"]).to_csv("log.csv", index=False)
    assert f"{suite.capture('log.csv').run.header.time:%Y-%m-%d}" == "2026-03-04"
    pd.DataFrame(LOG[:2]).assign(date="04/03/2026").to_csv("log.csv", index=False)
    with pytest.raises(dl.DiglineError, match=r"swapped.*--date"):
        suite.capture("log.csv")
    assert f"{suite.capture('log.csv', date='2026-03-04').run.header.time:%Y-%m-%d}" == "2026-03-04"


@pytest.fixture
def judged(client):
    """A suite whose check uses the judge, and the prompts that the judge has had."""
    asked = []
    parts = {"cases": [{"input": "a"}], "judge": lambda prompt: asked.append(prompt) or "PASS"}
    return dl.Suite.load(client, "judged", checks={"grounded": "faithful"}, **parts), asked


@pytest.mark.parametrize(
    ("column", "message"),
    [({"date": "04/03/2026"}, "swapped"), ({"cost": [1] * 6 + ["free"]}, "row 8, column 'cost'")],
)
def test_a_fault_late_in_the_log_is_refused_before_the_judge_is_paid(
    judged, column, message, monkeypatch
):
    for module in (capture, reading):
        monkeypatch.setattr(module, "BATCH", 2)
    suite, asked = judged
    pd.DataFrame(LOG).assign(context="c", **column).to_csv("log.csv", index=False)
    with pytest.raises(dl.DiglineError, match=message):
        suite.capture("log.csv")
    assert not asked


def test_the_log_is_parsed_once(suite, judged, monkeypatch):
    parsed, parse = [], reading.stream_records
    monkeypatch.setattr(reading, "stream_records", lambda *a: parsed.append(a) or parse(*a))
    pd.DataFrame(LOG).assign(context="c", date="2026-03-04").to_csv("log.csv", index=False)
    for each in (suite, judged[0]):
        assert f"{each.capture('log.csv').run.header.time:%Y-%m-%d}" == "2026-03-04"
    assert len(parsed) == 2


def test_what_was_not_checked_or_not_read_is_told(judged):
    Path("log.csv").write_text("input,output,context,date\na,b,c,Monday\nd,e,,Monday\n")
    result = judged[0].capture("log.csv")
    assert (result.records, result.unchecked) == (1, 1)
    assert "1 other record" in repr(result) and "dated today" in repr(result)
    assert "dated today" not in repr(judged[0].capture("log.csv", date="2026-03-04"))


def test_thousands_beside_decimal_commas_are_not_read_as_decimals(suite):
    Path("log.csv").write_text("input;output;cost;latency_ms\na;b;0,5;900\nc;d;0,25;1.250\n")
    with pytest.raises(dl.DiglineError, match=r"row 3, column 'latency_ms'.*decimals or thousands"):
        suite.capture("log.csv")
    Path("log.csv").write_text("input;output;cost;latency\na;b;0,5;1,250\n")
    assert set(suite.capture("log.csv").run.verdicts["latency"]) == {1.25}


@pytest.mark.parametrize("text", ["", "input,output\n"])
def test_an_empty_log_is_called_empty(suite, text):
    Path("log.csv").write_text(text)
    with pytest.raises(dl.DiglineError, match="it has no records"):
        suite.capture("log.csv")


def test_a_log_may_be_fenced_and_give_its_amounts_with_units(tmp_path):
    line = '{"input": "q", "output": "a", "cost": "$0.012", "latency": "120 ms"}\n'
    (tmp_path / "log.jsonl").write_text(f"```jsonl\n{line}{line}```\n", encoding="utf-8")
    replies = [reply for _, reply in Log(tmp_path / "log.jsonl", {})]
    assert [(each.cost, each.latency) for each in replies] == [(0.012, 0.12)] * 2
