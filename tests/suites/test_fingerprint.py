"""A check or a judge that is loosened from outside its own lines is a change of rules."""

from pathlib import Path

import pytest

import digline as dl
from digline.suites.fingerprint import fingerprint
from digline.suites.user_code import import_object

LOOSENED = {
    "constant": "LIMIT = {}\ndef check(output):\n    return len(output) < LIMIT",
    "in a generator": "LIMIT = {}\ndef check(out):\n    return all(len(x) < LIMIT for x in [out])",
    "helper": "def limit():\n    return {}\ndef check(output):\n    return len(output) < limit()",
    "cached helper's constant": (
        "from functools import cache\nN = {}\n@cache\ndef limit():\n    return N\n"
        "def check(output):\n    return len(output) < limit()"
    ),
    "closure": "def under(n):\n    return lambda output: len(output) < n\ncheck = under({})",
    "default": "N = {}\ndef check(output, *, limit=N):\n    return len(output) < limit",
    "pattern": (
        "import re\nLONG = re.compile('.' * {})\n"
        "def check(output):\n    return not LONG.match(output)"
    ),
    "set": "LENGTHS = set(range({}))\ndef check(output):\n    return len(output) in LENGTHS",
    "dict": "MOST = dict(n={})\ndef check(output):\n    return len(output) < MOST.get('n')",
    "text": "LONG = 'x' * {}\ndef check(output):\n    return len(output) < len(LONG.strip())",
    "attribute": (
        "from types import SimpleNamespace\nconfig = SimpleNamespace(limit={})\n"
        "def check(output):\n    return len(output) < config.limit"
    ),
    "object": (
        "from dataclasses import dataclass\n@dataclass(slots=True)\nclass Under:\n    n: int\n"
        "    def fits(self, output):\n        return len(output) < self.n\n"
        "    def __call__(self, output):\n        return self.fits(output)\ncheck = Under({})"
    ),
    "partial": (
        "from functools import partial\ndef among(output, *, sizes):\n"
        "    return len(output) in sizes\ncheck = partial(among, sizes=list(range({})))"
    ),
}


def load(source, name="check"):
    Path("checks.py").write_text(source, encoding="utf-8")
    return import_object(f"checks.py:{name}", Path.cwd(), "test")


@pytest.mark.parametrize("source", LOOSENED.values(), ids=LOOSENED)
def test_a_check_that_is_loosened_from_outside_is_not_green(source):
    def run(limit, output):
        checks = {"short": load(source.format(limit))}
        return dl.Suite([{"input": x} for x in "abcdefghij"], lambda _: output, checks=checks).run()

    reference = run(10, "brief")
    assert dl.compare(reference, run(10, "brief")).outcome == "not_worse"
    assert dl.compare(reference, run(10, "no longer brief")).outcome == "worse"
    loosened = dl.compare(reference, run(99, "no longer brief"))
    assert (loosened.outcome, loosened.findings[0].code) == ("inconclusive", "other_rules")


def test_so_is_a_judge_whose_prompt_is_a_constant():
    source = "RULE = {!r}\ndef judge(prompt):\n    return 'PASS' if RULE else 'FAIL'"

    def run(rule):
        cases = [{"input": "a", "criteria": "polite"}]
        return dl.Suite(cases, str, judge=load(source.format(rule), "judge")).run()

    assert dl.compare(run("Be strict."), run("Be strict.")).outcome == "not_worse"
    assert dl.compare(run("Be strict."), run("Be kind.")).outcome == "inconclusive"


STATEFUL = """
calls, cache, seen, traces = 0, {}, [], {}

class Counter:
    def __init__(self):
        self.n, self.outputs = 0, {}
    def __call__(self, output):
        self.n += 1
        self.outputs[output] = self.n
        return self.n > 0

def remembering():
    n = 0
    def count():
        nonlocal n
        n += 1
        return n
    return count

counter, count = Counter(), remembering()

def target(question):
    traces[question] = len(traces)
    return question

def check(output):
    global calls
    calls += 1
    cache[output] = calls
    seen.append(output)
    return bool(counter(output) and count() and output in traces and seen and cache)
"""


def test_state_is_no_rule():
    check = load(STATEFUL)
    suite = dl.Suite([{"input": "a"}], check.__globals__["target"], checks={"it": check})
    first = suite.run()
    assert first.verdicts["status"].tolist() == ["pass"]
    assert dl.compare(first, suite.run()).outcome == "not_worse"


@pytest.mark.parametrize(
    ("name", "here", "there"),
    [
        ("API_KEY", "one", "two"),
        ("SERVER", "http://localhost:1", "https://example.com"),
        ("FOLDER", str(Path.home() / "a"), str(Path.home() / "b")),
        ("SETTINGS", {"token": "one", "n": 1}, {"n": 1.0, "token": "two"}),
    ],
)
def test_what_differs_between_machines_is_no_rule(name, here, there):
    source = "{0} = {1!r}\ndef check(output):\n    return bool({0})"
    first, second = (fingerprint(load(source.format(name, each))) for each in (here, there))
    assert first == second


def test_a_function_that_stands_alone_keeps_the_digest_of_its_source():
    source = "def check(output):\n    return bool(re.match(os.sep, json.dumps(output)))"
    assert fingerprint(load(f"import json, os, re\n{source}")) == source


def test_helpers_and_values_may_refer_to_themselves():
    source = "loop = [1]\nloop += [loop, loop]\ndef check(out):\n    return loop and check(out[1:])"
    assert fingerprint(load(source)) == fingerprint(load(source))
