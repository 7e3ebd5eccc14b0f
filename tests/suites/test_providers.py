"""What providers and services do besides answering, against a real server on loopback."""

import asyncio
import json
import ssl
import sys

import httpx
import pytest
import truststore

import digline as dl
from digline.suites.endpoints import network

CASES = [{"input": "q", "expected": "hi"}]
MANY = [{"input": str(n), "expected": "hi"} for n in range(200)]
each_sdk = pytest.mark.parametrize("kind", ["openai", "anthropic"])


def completion(content="hi", reason="stop", **more):
    return {"choices": [{"message": {"content": content, **more}, "finish_reason": reason}]}


def message(text="hi", reason="end_turn"):
    return {"content": [{"type": "text", "text": text}], "stop_reason": reason}


ANSWERS = {"openai": completion, "anthropic": message}


def model(kind, server, **more):
    if kind == "url":
        return {"url": server.url, "output": "choices.0.message.content"}
    return {"provider": kind, "model": "m", "base_url": server.url, **more}


def statuses(run):
    return run.verdicts["status"].tolist()


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("anthropic", message(reason="pause_turn")),
        ("anthropic", message(reason="schema_enforcement_failed")),
        ("anthropic", message(reason="not_invented_yet")),
        ("anthropic", {"content": [], "stop_reason": "end_turn"}),
        ("openai", completion(reason="error")),
        ("openai", completion(reason=None)),
        ("openai", completion(None)),
        ("openai", completion(" ")),
        ("openai", {"choices": []}),
        ("openai", {"error": {"message": "overloaded"}}),
        ("url", completion(reason="length")),
    ],
)
def test_only_a_finished_generation_is_an_answer(kind, answer, serve):
    assert statuses(dl.Suite(CASES, model(kind, serve(answer))).run(retries=0)) == ["error"]


def test_content_in_parts_and_custom_tool_calls_are_read(serve):
    parts = [{"type": "thinking", "text": "hm"}, *({"type": "text", "text": each} for each in "hi")]
    calls = [{"type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}]
    server = serve(completion(parts, "tool_calls", tool_calls=calls))
    run = dl.Suite([CASES[0] | {"tools": "sql"}], model("openai", server)).run()
    assert statuses(run) == ["pass", "pass"]


@each_sdk
def test_the_judge_is_asked_for_structured_output_unless_its_server_refuses(kind, serve):
    def schemas(server):
        return ['"json_schema"' in json.dumps(each["body"]) for each in server.seen]

    cases = [{"input": each, "criteria": "Is polite"} for each in "ab"]
    verdict = ANSWERS[kind]('{"reason": "ok", "score": 1}')
    willing, unwilling = serve(verdict), serve(verdict, (400, {}))
    for server in (willing, unwilling):
        run = dl.Suite(cases, str, judge=model(kind, server)).run(concurrency=1)
        assert statuses(run) == ["pass", "pass"]
    assert (schemas(willing), schemas(unwilling)) == ([True, True], [True, False, False])


@each_sdk
def test_headers_in_the_environment_do_not_go_to_another_server(kind, serve, monkeypatch):
    monkeypatch.setenv(f"{kind.upper()}_CUSTOM_HEADERS", "X-Team: SECRET\nAuthorization: SECRET")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "SECRET")
    monkeypatch.setenv("SHOP_KEY", "shop-key")
    server = serve(ANSWERS[kind]())
    dl.Suite(CASES, model(kind, server)).run()
    dl.Suite(CASES, model(kind, server, api_key_env="SHOP_KEY", headers={"X-Own": "mine"})).run()
    without, named = (str(each["headers"]) for each in server.seen)
    assert "SECRET" not in without + named
    assert "shop-key" in named and "mine" in named


@pytest.mark.parametrize("kind", ["openai", "anthropic", "url", "command", "function"])
def test_a_flood_is_an_error(kind, serve, script, texts):
    if kind in ("command", "function"):
        flood = script("while True: print('x' * 999)")
        target = flood if kind == "command" else lambda _: "x" * 10**6
    else:
        target = model(kind, serve({}, "flood"))
    run = dl.Suite(CASES, target).run(max_reply_mb=0.5)
    assert texts(run, "error") == ["the reply is larger than max_reply_mb"]


@pytest.mark.parametrize("kind", ["openai", "anthropic", "url"])
@pytest.mark.parametrize(
    ("step", "cause", "most"),
    [
        ((401, {}), "refused the key", 4),
        ((429, {}, {"error": {"code": "insufficient_quota"}}), "quota is used up", 4),
        ((400, {}, {"error": {"message": "Your credit balance is too low"}}), "quota", 4),
        ((403, {}), "answered none", 9),
    ],
)
def test_a_bad_key_or_an_exhausted_quota_stops_the_run(kind, step, cause, most, serve):
    server = serve({}, *[step] * 200)
    with pytest.raises(dl.DiglineError, match=cause):
        dl.Suite(MANY, model(kind, server)).run()
    assert len(server.seen) <= most


def test_a_few_refused_cases_do_not_stop_the_run():
    class Forbidden(Exception):
        status_code = 403

    def target(text):
        if int(text) < 20:
            raise Forbidden
        return "hi"

    assert statuses(dl.Suite(MANY, target).run(concurrency=1)).count("error") == 20


def test_cache_tokens_are_costed(serve):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 1000}
    usage |= {"cache_creation_input_tokens": 300}
    usage |= {"cache_creation": {"ephemeral_1h_input_tokens": 100}}
    price = {"input": 2e6, "output": 10e6}
    run = dl.Suite(
        CASES, model("anthropic", serve(message() | {"usage": usage}), price=price)
    ).run()
    assert run.verdicts["cost"][0] == pytest.approx(200 + 100 + 200 + 200 * 2.5 + 100 * 4)
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    server = serve(
        completion() | {"usage": usage | {"prompt_tokens_details": {"cached_tokens": 60}}}
    )
    run = dl.Suite(CASES, model("openai", server, price=price | {"cache_read": 1e6})).run()
    assert run.verdicts["cost"][0] == pytest.approx(40 * 2 + 60 + 100)


def test_a_wait_in_milliseconds_comes_first():
    assert network.retry_after({"retry-after-ms": "1500", "retry-after": "2"}) == 1.5
    assert network.retry_after({"retry-after-ms": "soon", "retry-after": "2"}) == 2


def test_the_systems_certificates_are_trusted(monkeypatch, tmp_path):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    context = network._certificates()
    assert isinstance(context, truststore.SSLContext) and context.verify_mode == ssl.CERT_REQUIRED


WAITS_ON_WINDOWS = pytest.mark.xfail(
    sys.platform == "win32", reason="a write waits for the connection's own loop, which is busy"
)


@pytest.mark.parametrize("loop_is_open", [pytest.param(True, marks=WAITS_ON_WINDOWS), False])
def test_an_async_client_that_a_notebook_has_used_loses_no_call(loop_is_open, serve):
    server = serve("hi", keep_alive=True)
    shared = httpx.AsyncClient(trust_env=False)

    async def target(text):
        return (await shared.post(server.url, json=text)).json()

    async def notebook_cell():
        await asyncio.gather(*map(target, "abc"))
        return loop_is_open and dl.Suite(MANY[:5], target).run(timeout=5)

    run = asyncio.run(notebook_cell()) or dl.Suite(MANY[:5], target).run(timeout=5)
    assert statuses(run) == ["pass"] * 5


@each_sdk
def test_a_silent_update_of_the_model_shows_as_a_change(kind, serve):
    server = serve(ANSWERS[kind]() | {"model": "m-2026"})
    suite = dl.Suite(CASES, model(kind, server))
    reference = suite.run()
    assert suite.gate(reference).changes.empty
    server.answer["model"] = "m-2027"
    changes = suite.gate(reference).changes.to_string()
    assert all(each in changes for each in ("served_model", "m-2026", "m-2027"))


def test_a_plain_run_of_an_address_resumes_only_until_there_is_a_reference(serve, client):
    server = serve("hi")

    def calls_to_finish():
        def interrupt(output):
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            dl.Suite.load(
                client, "s", cases=CASES, target=server.url, checks={"a": interrupt}
            ).run()
        server.seen.clear()
        dl.Suite.load(client, "s", cases=[CASES[0] | {"expected": '"hi"'}], target=server.url).run()
        return len(server.seen)

    assert calls_to_finish() == 0
    client.promote("s", by="Demo approver")
    assert calls_to_finish() == 1


@pytest.mark.parametrize(
    ("version", "outcome", "calls"),
    [(None, "worse", 30), ("${RELEASE}", "worse", 30), ("unchanged", "not_worse", 0)],
)
def test_a_gate_resumes_only_a_version_that_it_can_see(version, outcome, calls, serve, monkeypatch):
    monkeypatch.setenv("RELEASE", "1")
    server, stop = serve("hi"), []

    def interrupting(output):
        if stop:
            raise stop.pop()
        return True

    target = {"url": server.url, "body": {"q": "{{input}}"}, "version": version}
    cases = [case | {"expected": '"hi"'} for case in MANY[:30]]
    suite = dl.Suite(cases, target, checks={"it": interrupting}, confirm=False)
    reference = suite.run()
    stop.append(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        suite.gate(reference)
    monkeypatch.setenv("RELEASE", "2")
    server.answer, server.seen = "broken", []
    assert (suite.gate(reference).outcome, len(server.seen)) == (outcome, calls)
