import asyncio
import gc
import itertools
import random
import threading
import time
from pathlib import Path

import pytest

import digline as dl
from digline.suites.reply import Reply
from digline.suites.runner import journal


def cases(count):
    return [{"input": str(n), "expected": str(n)} for n in range(count)]


class Counting:
    def __init__(self, answer=str):
        self.answer, self.asked = answer, []

    def __call__(self, text):
        self.asked.append(text)
        return self.answer(text)


def test_concurrency_is_reached_and_never_passed():
    together, inside, most = threading.Barrier(5, timeout=10), set(), []

    def target(text):
        inside.add(text)
        together.wait()
        most.append(len(inside))
        time.sleep(0.01)
        inside.remove(text)
        return text

    assert set(dl.Suite(cases(20), target, concurrency=5).run().verdicts["status"]) == {"pass"}
    assert max(most) == 5


def test_an_async_target_runs_inside_a_running_loop_and_keeps_one_loop():
    loops = set()

    async def target(text):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return text

    async def notebook_cell():
        return dl.Suite(cases(3), target).run()

    for _ in range(2):
        assert set(asyncio.run(notebook_cell()).verdicts["status"]) == {"pass"}
    assert len(loops) == 1


def test_a_target_that_raises_gives_error_verdicts(texts):
    run = dl.Suite(cases(3), lambda text: str(int(text) ** 2 // int(text))).run()
    assert run.verdicts["status"].tolist() == ["error", "pass", "pass"]
    assert texts(run, "error")[0].startswith("raised ZeroDivisionError")


@pytest.mark.parametrize("kind", ["sync", "async", "command"])
def test_a_call_that_hangs_times_out_and_the_rest_go_on(kind, script, texts):
    release = threading.Event()

    async def waits(text):
        await asyncio.sleep(60 * (text == "0"))
        return text

    target = {
        "sync": lambda text: release.wait(60) if text == "0" else text,
        "async": waits,
        "command": script("import time; t = input(); time.sleep(60 * (t == '0')); print(t)"),
    }[kind]
    run = dl.Suite(cases(2), target, timeout=2 if kind == "command" else 0.3).run(concurrency=1)
    release.set()
    assert run.verdicts["status"].tolist() == ["error", "pass"]
    assert texts(run, "error") == ["timed out"]


def test_a_command_gets_context_blank_line_input_and_no_shell(script, texts):
    command = script("import sys; print(sys.argv[1:], ascii(sys.stdin.read()))")
    case = {"input": "$(touch b) è", "context": "Context", "expected": "x"}
    run = dl.Suite([case], f"{command} 'two words' $HOME > a").run()
    assert texts(run, "output") == [
        r"['two words', '$HOME', '>', 'a'] 'Context\n\n$(touch b) \xe8'"
    ]
    assert not Path("a").exists()


def test_a_run_records_no_key_from_a_command_line(script):
    command = f"{script('print(0)')} --api-key SECRET --token=SECRET --seed 3"
    recorded = dl.Suite(cases(1), command).run().header.settings["command"]
    assert recorded.endswith("app.py --api-key ... ... --seed 3")


def test_a_failing_command_keeps_its_stderr(script, texts):
    run = dl.Suite(cases(1), script("raise SystemExit('no model')")).run()
    assert texts(run, "error") == ["exit code 1: no model"]


def test_a_function_may_take_the_context_apart(texts):
    case = [{"input": "q", "context": "c", "expected": "x"}]
    assert texts(dl.Suite(case, lambda text: text).run(), "output") == ["c\n\nq"]
    assert texts(dl.Suite(case, lambda q, context: f"{q}|{context}").run(), "output") == ["q|c"]


def test_a_prompt_file_is_filled_and_recorded(texts):
    Path("prompt.md").write_text('In {{ Language }}, as {"a": {"b": 1}}: {{input}}')
    suite = dl.Suite(
        [{"input": "hi", "language": "Italian", "expected": "x"}],
        {
            "function": str,
            "prompt": "prompt.md",
            "model": "m",
            "settings": {"top_k": 1, "api_key": "k"},
        },
    )
    run = suite.run()
    assert texts(run, "output") == ['In Italian, as {"a": {"b": 1}}: hi']
    assert run.header.prompts["target"].text.endswith("{{input}}")
    assert (run.header.model, run.header.settings) == ("m", {"function": "str", "top_k": 1})
    Path("prompt.md").write_text("{{expected}}")
    with pytest.raises(dl.DiglineError, match="placeholder"):
        suite.run()


def test_no_cache_stands_in_for_a_sample():
    suite = dl.Suite(cases(2), target := Counting(), samples=3)
    assert suite.calls() == (2, 6, 0)
    suite.run()
    suite.run()
    assert len(target.asked) == 12


def test_a_plan_past_max_calls_makes_no_call():
    with pytest.raises(dl.DiglineError, match="Calls: 5 to the target"):
        dl.Suite(cases(5), target := Counting()).run(max_calls=4)
    assert not target.asked


def test_the_cost_cap_holds_under_concurrency_and_the_run_resumes():
    target = Counting(lambda text: time.sleep(0.01) or Reply(text, cost=0.1))
    suite = dl.Suite(cases(30), target, concurrency=8)
    for _ in range(2):
        with pytest.raises(dl.DiglineError, match="cap of 1"):
            suite.run(max_cost=1)
        assert len(target.asked) == 10
    assert suite.run(max_cost=3).verdicts["cost"].sum() == pytest.approx(3)
    assert len(target.asked) == 30


def test_a_cost_cap_with_no_price_stops_at_once():
    with pytest.raises(dl.DiglineError, match="does not say what a call costs"):
        dl.Suite(cases(9), target := Counting()).run(max_cost=1)
    assert len(target.asked) == 1


@pytest.mark.parametrize(("how", "calls"), [("resume", 7), ("fresh", 10), ("next week", 10)])
def test_an_interrupted_run_resumes(how, calls, monkeypatch):
    count = itertools.count()

    def answer(text):
        if next(count) == 3:
            raise KeyboardInterrupt
        return text

    suite = dl.Suite(cases(6), target := Counting(answer), concurrency=1)
    with pytest.raises(KeyboardInterrupt):
        suite.run()
    if how == "next week":
        monkeypatch.setattr(journal, "MAX_AGE", -1)
    assert suite.run(fresh=how == "fresh").verdicts["status"].tolist() == ["pass"] * 6
    assert len(target.asked) == calls


def test_stored_outputs_are_judged_again_without_the_target():
    def answer(text):
        return Reply(f"n{1 // int(text)}", [{"name": "find"}], cost=0.5)

    old = dl.Suite(cases(3), answer).run(samples=2)
    checks = {"one": {"type": "contains", "value": "1"}, "tool": {"type": "tools", "value": "find"}}
    new = dl.Suite(cases(3), target := Counting(), checks=checks).rejudge(old)
    assert not target.asked
    assert new.counted("one")["status"].tolist() == ["error", "pass", "fail"] * 2
    assert new.counted("tool")["status"].tolist() == ["error", "pass", "pass"] * 2
    assert (new.header.time, new.verdicts["cost"].max()) == (old.header.time, 0.5)
    with pytest.raises(dl.DiglineError, match="holds no output"):
        dl.Suite([{"input": "other", "expected": "x"}]).rejudge(old)


@pytest.mark.parametrize(("failures", "outcome"), [(1, "inconclusive"), (99, "worse")])
def test_a_doubted_case_is_retested_in_full_and_outside_the_rates(failures, outcome):
    reference = dl.Suite(cases(30), str).run()
    target = Counting(lambda t: "?" if t == "2" and target.asked.count("2") <= failures else t)
    comparison = dl.Suite(cases(30), target).gate(reference)
    assert (target.asked.count("0"), target.asked.count("2")) == (1, 5)
    assert comparison.outcome == outcome
    assert comparison.candidate.summary()["passed"].item() == 29


def test_a_system_that_now_fails_half_the_time_is_blocked():
    rng = random.Random(0)
    reference = dl.Suite(cases(5), str).run(samples=5)
    suite = dl.Suite(cases(5), lambda text: rng.choice([text, "?"]), concurrency=1)
    assert sum(suite.gate(reference).outcome != "not_worse" for _ in range(20)) >= 18


def test_the_assertion_fails_with_no_payload():
    secret = [
        {"input": f"SECRET {n}", "expected": f"SECRET {n}", "group": "SECRET"} for n in range(9)
    ]
    reference = dl.Suite(secret, str).run(samples=5)
    dl.Suite(secret, str).assert_not_worse(reference)
    with pytest.raises(AssertionError, match=r"(?i)worse") as caught:
        dl.Suite(secret, str.lower).assert_not_worse(reference)
    assert "secret" not in str(caught.value).lower()


def test_the_matrix_says_which_groups_qualify_where():
    grouped = [case | {"group": "low" if n < 2 else "high"} for n, case in enumerate(cases(4))]
    models = {"old": lambda t: min(t, "2"), "new": lambda t: t if 1 / int(t) else ""}
    matrix = dl.Suite(grouped).matrix(models)
    assert matrix.table[
        ["group", "model", "passed", "unjudged", "qualifies"]
    ].to_numpy().tolist() == [
        ["low", "old", 2, 0, True],
        ["low", "new", 1, 1, False],
        ["high", "old", 1, 0, False],
        ["high", "new", 2, 0, True],
    ]
    assert matrix.broken_by("new", "old")["case_id"].str[0].tolist() == ["3"]
    assert [text.get_text() for text in matrix.plot().texts].count("does not qualify") == 2
    assert " low " not in repr(matrix.redacted())
    assert dl.Suite(grouped).matrix(models, required=0.5).table["qualifies"].all()


def test_two_models_with_one_target_are_each_sampled():
    dl.Suite(cases(2)).matrix(dict.fromkeys("ab", target := Counting()))
    assert len(target.asked) == 4


def test_the_matrix_ranks_the_models_as_rank_does():
    def model(cost, wrong):
        return lambda text: Reply("?" if int(text) < wrong else text, cost=cost)

    models = {"large": model(9, 0), "small": model(2, 1), "tiny": model(1, 60)}
    matrix = dl.Suite(cases(300)).matrix(models, margin=0.05)
    others = {name: matrix.runs[name] for name in ("small", "tiny")}
    assert matrix.ranking.table.equals(dl.rank(matrix.runs["large"], others, margin=0.05).table)
    assert "Compared with large. The cheapest that qualifies is small." in repr(matrix.redacted())
    assert len(matrix.broken_by("large", "tiny")) == matrix.ranking.table["broke"]["tiny"] == 60
    with pytest.raises(dl.DiglineError, match="must be one of large"):
        dl.Suite(cases(1)).matrix(models, reference="huge")


def test_a_run_leaves_the_collector_on_and_as_it_found_it():
    before = gc.get_threshold()
    run = dl.Suite([{"input": "on?", "expected": "true"}], lambda _: gc.isenabled()).run()
    assert (run.verdicts["status"].tolist(), gc.get_threshold()) == (["pass"], before)


def test_a_run_that_is_not_stored_has_the_judges_and_prompts_of_its_stored_twin(client):
    Path("prompt.md").write_text("{{input}}", encoding="utf-8")

    def run(most=9):
        checks = {"short": {"type": "length", "max": most}}
        cases = [{"input": word} for word in ("one", "two", "three")]
        return dl.Suite(cases, {"function": str, "prompt": "prompt.md"}, checks=checks).run()

    stored = client.add(run(), suite="s")
    assert stored.header.prompts
    for result in dl.compare(stored, run()), dl.compare(run(), stored):
        assert result.outcome == "not_worse" and result.changes.empty
    assert dl.trend(stored, [run(), run()]).outcome == "not_worse"
    assert dl.compare(stored, run(most=99)).outcome == "inconclusive"
    with pytest.raises(dl.DiglineError, match="judged in another way"):
        dl.compare(stored, stored, retests=run(most=99))


def test_the_report_of_a_changed_check_says_that_it_was_not_compared(tmp_path):
    def run(most):
        checks = {"short": {"type": "length", "max": most}, "discreet": "no_personal_data"}
        return dl.Suite([{"input": word} for word in ("one", "two")], str, checks=checks).run()

    page = dl.report(dl.compare(run(9), run(99)), tmp_path / "report.html").read_text("utf-8")
    assert "not judged in the same way on both sides" in page
    assert "Nothing was left out" not in page and "Average score" not in page


def test_a_setup_file_that_is_named_and_missing_is_refused(client):
    client.add(dl.Suite([{"input": "a", "expected": "a"}], str).run(), suite="s")
    client.promote(by="Approver")
    client.suite_path("s").write_text('[run]\nsetup = "gone.toml"\n', encoding="utf-8")
    with pytest.raises(dl.DiglineError, match="no file at the path in `setup`"):
        dl.Suite.load(client, "s")
