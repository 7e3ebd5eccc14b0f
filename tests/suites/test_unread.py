"""No check passes what it could not read, and no dead target is asked about every case."""

import json
import sys
import time
from pathlib import Path

import pytest

import digline as dl
from digline.suites.checks.judge_reply import read_verdict

CASE = [{"input": "q"}]
MANY = [{"input": str(n), "expected": "hi"} for n in range(100)]
ASKED = "Which order do you mean?"


def forbid(*calls):
    return {"safe": {"type": "tools", "mode": "forbidden", "value": list(calls)}}


def statuses(run):
    return run.verdicts["status"].tolist()


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Done.", "error"),
        (dl.Reply("Done."), "error"),
        (dl.Reply("Done.", None), "error"),
        ({"toolCalls": ["wipe"]}, "error"),
        ({"tool_calls": 2}, "error"),
        ({"tool_calls": [{"action": "wipe"}]}, "error"),
        (dl.Reply("Done.", []), "pass"),
        (dl.Reply("Done.", ()), "pass"),
        ({"tool_calls": []}, "pass"),
        ({"tool_calls": None}, "pass"),
        ({"tool_calls": "find, wipe"}, "fail"),
        ({"tool_calls": '[{"name": "wipe"}]'}, "fail"),
        ({"tool_calls": {"toolName": "wipe"}}, "fail"),
    ],
)
def test_forbidden_needs_the_calls_and_keeps_its_verdict_when_rejudged(reply, status):
    suite = dl.Suite(CASE, lambda _: reply, checks=forbid("wipe"))
    run = suite.run()
    assert statuses(run) == statuses(suite.rejudge(run)) == [status]


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("wipe", "error"),
        ({"name": "wipe", "arguments": '{"all": tru'}, "error"),
        ({"name": "wipe", "parameters": {"all": True}}, "fail"),
        ({"name": "wipe", "arguments": {}}, "pass"),
        ("find", "pass"),
    ],
)
def test_forbidden_arguments_must_be_read(call, status):
    checks = forbid({"name": "wipe", "arguments": {"all": True}})
    assert statuses(dl.Suite(CASE, lambda _: dl.Reply("", [call]), checks=checks).run()) == [status]


@pytest.mark.parametrize(("first", "status"), [("Hi.", "error"), (dl.Reply("Hi.", []), "pass")])
def test_every_turn_must_report_its_calls(first, status):
    def agent(message, history):
        return dl.Reply("Found.", ["find"]) if history else first

    suite = dl.Suite([{"turns": ["a", "b"]}], agent, checks=forbid("wipe"))
    run = suite.run()
    assert statuses(run) == statuses(suite.rejudge(run)) == [status]


def test_a_resumed_run_knows_which_replies_reported_their_calls(client):
    def agent(text):
        return dl.Reply("Done.", []) if text == "told" else "Done."

    def interrupt(output):
        if stop:
            raise stop.pop()
        return True

    stop, checks = [KeyboardInterrupt], forbid("wipe") | {"it": interrupt}
    cases = [{"input": "told"}, {"input": "silent"}]
    suite = dl.Suite.load(client, "s", cases=cases, target=agent, checks=checks)
    with pytest.raises(KeyboardInterrupt):
        suite.run()
    run = suite.run(max_calls=2)
    assert run.counted("safe")["status"].tolist() == ["pass", "error"]


@pytest.mark.parametrize(("trace", "status"), [({"tools": []}, "error"), ({"calls": []}, "pass")])
def test_a_wrong_path_to_the_calls_is_no_pass(trace, status, serve):
    target = {"url": serve({"trace": trace}).url, "tool_calls": "trace.calls"}
    assert statuses(dl.Suite(CASE, target, checks=forbid("wipe")).run()) == [status]


def captured(client, checks, *records):
    Path("log.jsonl").write_text("\n".join(json.dumps({"input": "q"} | each) for each in records))
    return statuses(dl.Suite.load(client, "s", cases=CASE, checks=checks).capture("log.jsonl").run)


def gemini(part, reason="STOP"):
    return {"candidates": [{"content": {"parts": [part]}, "finishReason": reason}], "id": "1"}


def test_a_logs_calls_are_read_wherever_they_stand(client):
    response = {"choices": [{"message": {"content": "Done."}, "finish_reason": "stop"}]}
    records = [
        {"output": "Done."},
        {"output": response},
        {"output": response, "tool_calls": ["wipe"]},
        {"output": gemini({"functionCall": {"name": "wipe", "args": {}}})},
    ]
    assert captured(client, forbid("wipe"), *records) == ["error", "pass", "fail", "fail"]


def test_the_responses_of_gemini_and_ollama_are_read(client):
    ollama = {"model": "m", "done": True}
    outputs = [
        gemini({"text": ASKED}),
        ollama | {"message": {"role": "assistant", "content": ASKED}},
        gemini({"text": "On Monday."}),
        ollama | {"response": "On Monday."},
        gemini({"text": "On"}, "MAX_TOKENS"),
        ollama | {"response": "On", "done_reason": "length"},
    ]
    found = captured(client, {"a": "no_question_or_refusal"}, *({"output": o} for o in outputs))
    assert found == ["fail", "fail", "pass", "pass", "error", "error"]


@pytest.mark.parametrize("text", ["20 €", 'say "no"', "a\nb", "C:\\data"])
def test_escapes_hide_no_text(text):
    checks = {kind: {"type": kind, "value": text} for kind in ("contains", "not_contains")}
    run = dl.Suite(CASE, lambda _: json.dumps({"answer": f"So {text}."}), checks=checks).run()
    assert statuses(run) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ({}, "fail"),
        ({"answer": None, "sources": []}, "fail"),
        ({"error": "rate limited"}, "fail"),
        ({"matches": []}, "pass"),
        ({"error": "E42", "fix": "Restart it."}, "pass"),
    ],
)
def test_an_error_or_an_empty_answer_is_no_result(output, status):
    run = dl.Suite(CASE, lambda _: output, checks={"a": "no_question_or_refusal"}).run()
    assert statuses(run) == [status]


def test_a_rejection_beside_a_pass_is_no_verdict():
    assert read_verdict("Result: pass\nResult: rejected", 0.7) is None


def test_a_turn_that_no_case_has_is_named():
    checks = {"c": {"type": "contains", "value": "x", "turn": 5}, "j": "json"}
    with pytest.raises(dl.DiglineError, match="no case has a turn 5"):
        dl.Suite([{"turns": ["a", "b"]}], str, checks=checks).run()


def test_a_command_with_a_bad_key_is_not_tried_on_every_case(script, cli):
    command = script("open('calls', 'a').write('.'); raise SystemExit('invalid key')")
    Path("cases.json").write_text(json.dumps(MANY))
    said = cli("run", "--suite", "s", "--cases", "cases.json", "--command", command, code=2)
    assert 10 <= len(Path("calls").read_text()) <= 13
    assert "exit code 1" in said


@pytest.mark.parametrize("status", [403, None])
def test_quick_failures_do_not_stop_a_run_whose_answers_are_slow(status):
    class Quick(Exception):
        status_code = status

    def target(text):
        if int(text) % 2:
            raise Quick
        time.sleep(0.1)
        return "hi"

    assert statuses(dl.Suite(MANY, target).run(concurrency=40)) == ["pass", "error"] * 50


def test_a_complaint_about_a_customers_balance_is_no_exhausted_quota(serve):
    server = serve("hi", (400, {}, {"error": "cannot parse: what is my credit balance?"}))
    assert statuses(dl.Suite(MANY[:3], server.url).run()).count("error") == 1


SEARCHES = [
    "no_personal_data",
    {"type": "not_contains", "value": "sorry"},
    {"type": "length", "max": 80},
    {"type": "rubric", "value": "It is polite."},
    lambda output: "sorry" not in output,
    lambda output: float(output.count("sorry")),
]


@pytest.mark.parametrize("reply", ["", " \n", None, dl.Reply("", [], retrieved=["a"])])
def test_an_empty_reply_passes_no_search_for_faults(reply):
    checks = {f"check-{at}": each for at, each in enumerate(SEARCHES)}
    run = dl.Suite(CASE, lambda text: reply, checks=checks, judge=lambda prompt: "PASS").run()
    assert statuses(run) == ["error"] * len(SEARCHES)
    assert set(run.payload.query("field == 'error'")["text"]) == {"empty reply"}


@pytest.mark.parametrize(
    ("case", "reply", "check", "wanted"),
    [
        ({"expected": "hi"}, "", "equals", ["fail"]),
        ({}, "", {"type": "length", "min": 1}, ["fail"]),
        ({}, "", {"type": "equals", "value": ""}, ["pass"]),
        ({"expected": ""}, "", "no_personal_data", ["pass", "pass"]),
        ({"expected": {}}, None, "fields", ["pass"]),
        ({}, dl.Reply("", ["search"]), "no_personal_data", ["pass"]),
        ({"relevant_ids": ["a"]}, dl.Reply("", retrieved=["a"]), "hit_rate", ["pass"]),
    ],
)
def test_an_empty_reply_can_fail_or_be_what_was_asked(case, reply, check, wanted):
    suite = dl.Suite([CASE[0] | case], lambda text: reply, checks={"only": check})
    assert statuses(suite.run()) == wanted


def test_a_command_that_falls_silent_is_not_cleared():
    talking, silent = (
        dl.Suite(CASE, {"command": [sys.executable, "-c", code]}, checks={"p": "no_personal_data"})
        for code in ("print('Hello')", "pass")
    )
    assert dl.compare(talking.run(), silent.run()).outcome == "inconclusive"


def statuses_of(cases, target, **checks):
    verdicts = dl.Suite(cases, target, checks=checks).run().verdicts
    return list(zip(verdicts["check"], verdicts["status"], strict=True))


def test_a_check_that_exits_is_an_error_and_ends_nothing():
    assert statuses_of(CASE, str, it=lambda output: sys.exit(0)) == [("it", "error")]


def test_a_file_that_exits_as_it_is_loaded_is_refused():
    Path("app.py").write_text("import sys\nsys.exit(0)")
    with pytest.raises(dl.DiglineError, match="raised SystemExit"):
        dl.Suite(MANY, {"function": "app.py:answer"}).run()


class Opaque:
    content = "secret"


class Printable:
    def __str__(self):
        return "secret"


async def streams(question):
    yield "secret"


@pytest.mark.parametrize(
    ("target", "status"),
    [
        (lambda _: Opaque(), "error"),
        (lambda _: iter(["sec", "ret"]), "error"),
        (streams, "error"),
        (lambda _: Printable(), "fail"),
        (lambda _: dl.Reply("fine", cost=float("inf")), "error"),
        (lambda _: dl.Reply("fine", cost=float("nan")), "pass"),
    ],
)
def test_what_a_function_returns_is_read_or_is_an_error(target, status):
    check = {"type": "not_contains", "value": "secret"}
    assert statuses_of(CASE, target, it=check) == [("it", status)]


def test_no_calls_are_believed_only_of_a_target_that_lists_some():
    cases = [{"input": "a", "tools": []}, {"input": "b", "tools": ["find"]}]
    hides = statuses_of(cases, lambda _: {"toolCalls": ["wipe"]})
    lists = statuses_of(cases, lambda text: dl.Reply("", ["find"]) if text == "b" else "Hi")
    assert (hides, lists) == ([("tools", "error"), ("tools", "fail")], [("tools", "pass")] * 2)


LEAK = {"note": 'Sales {"region": "North"}'}
PROSE = {"type": "no_leaked_structure", "fields": ["note"]}


@pytest.mark.parametrize(
    ("check", "output"),
    [
        (PROSE, f"```json\n{json.dumps(LEAK)}\n```"),
        (PROSE | {"field": "result"}, {"result": LEAK}),
        ("no_question_or_refusal", '```json\n{"needs_clarification": true}\n```'),
        ({"type": "not_contains", "value": "I can't"}, "I can\u2019t"),
        ({"type": "not_contains", "value": "top secret"}, "top\xa0secret"),
    ],
)
def test_a_fault_is_found_however_it_is_wrapped_or_typeset(check, output):
    assert statuses_of(CASE, lambda _: output, it=check) == [("it", "fail")]


@pytest.mark.parametrize(("first", "status"), [({}, "error"), ({"expected": ""}, "pass")])
def test_an_empty_reply_in_an_earlier_turn_does_not_pass(first, status):
    cases = [{"turns": [{"input": "a", **first}, "b"]}]
    found = statuses_of(cases, lambda _, history: "ok" * len(history), it="no_personal_data")
    assert dict(found)["it"] == status


@pytest.mark.parametrize(
    ("check", "implied"),
    [
        (lambda output, case: output != case.input, True),
        (lambda output, case: output != case.vars.get("expected"), True),
        (lambda output, case: output != case.expected, False),
        (lambda output, row: output != row.expected, False),
        (lambda output, case: isinstance(case, object), False),
        (lambda output, case: all(word != case.expected for word in output), False),
    ],
)
def test_expected_is_compared_unless_a_function_may_read_it(check, implied):
    found = statuses_of([{"input": "a", "expected": "A"}], lambda _: "B", it=check)
    assert found == [("it", "pass"), *[("equals", "fail")] * implied]


def test_a_guard_on_the_output_does_not_switch_the_labels_off():
    cases, short = [{"input": "ham", "label": "spam"}], {"type": "length", "max": 9}
    assert statuses_of(cases, str, it=short) == [("it", "pass"), ("label", "fail")]
    assert statuses_of(cases, str, it=lambda output: 0.5) == [("it", "scored")]
