"""A check or a judge that is loosened from outside its own lines is a change of rules."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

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
    "decorator": (
        "from functools import wraps\nMOST = {}\ndef at_most(n):\n"
        "    return lambda f: wraps(f)(lambda output: f(output) and len(output) < n)\n"
        "@at_most(MOST)\ndef check(output):\n    return True"
    ),
    "registry": (
        "RULES = []\ndef rule(f):\n    RULES.append(f)\n    return f\n"
        "@rule\ndef short(output):\n    return len(output) < {}\n"
        "def check(output):\n    return all(each(output) for each in RULES)"
    ),
    "object that counts": (
        "class Under:\n    def __init__(self, n):\n        self.limit, self.calls = n, 0\n"
        "    def __call__(self, output):\n        self.calls += 1\n"
        "        return len(output) < self.limit\ncheck = Under({})"
    ),
    "property": (
        "class Rules:\n    @property\n    def limit(self):\n        return {}\n"
        "    def fits(self, output):\n        return len(output) < self.limit\ncheck = Rules().fits"
    ),
    "nested model": (
        "from pydantic import BaseModel, Field\nclass Text(BaseModel):\n"
        "    text: str = Field(max_length={})\nclass Answer(BaseModel):\n    body: Text\n"
        "def check(output):\n    try:\n        return bool(Answer(body=dict(text=output)))\n"
        "    except ValueError:\n        return False"
    ),
    "default of the settings": (
        "from dataclasses import dataclass\n@dataclass\nclass Settings:\n    limit: int = {}\n"
        "settings = Settings()\ndef check(output):\n    return len(output) < settings.limit"
    ),
    "altered later": (
        "MOST = dict(n=1)\nMOST['n'] = {}\ndef check(output):\n    return len(output) < MOST['n']"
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


UNCHANGED = {
    "environment": "import os\nKEY = os.environ['WHERE']\ndef check(output):\n    return KEY",
    "random id": "import uuid\nRUN = uuid.uuid4().hex\ndef check(output):\n    return RUN",
    "argument from the environment": (
        "import os\ndef judge(api_key, url):\n    return lambda output: api_key and url\n"
        "check = judge(os.environ['WHERE'], 'https://' + os.environ['WHERE'])"
    ),
    "another key": "S = dict(model='{}', n=1)\ndef check(out):\n    return S['n'] + S.get('n')",
    "another key, set later": (
        "SET = dict(n=1)\nSET['model'] = '{}'\ndef check(output):\n    return SET['n']"
    ),
    "another setting": (
        "from pydantic import BaseModel\nclass Settings(BaseModel):\n    model: str = '{0}'\n"
        "    n: int = 1\nit = Settings(model='{0}')\ndef check(output):\n    return it.n"
    ),
    "the system's own members": (
        "PROMPT = '{0}'\nclass App:\n    def __init__(self, model):\n        self.model = model\n"
        "    def answer(self, question):\n        return PROMPT + self.model\n"
        "    def fits(self, output):\n        return True\ncheck = App('{0}').fits"
    ),
    "a helper's comment": "def n():\n    return 1  # {}\ndef check(output):\n    return n()",
    "a local of a global's name": "n = '{}'\ndef check(output):\n    n = 1\n    return n",
}


@pytest.mark.parametrize("source", UNCHANGED.values(), ids=UNCHANGED)
def test_another_machine_or_another_system_is_no_change_of_rules(source, monkeypatch):
    def on(where):
        monkeypatch.setenv("WHERE", where)
        return fingerprint(load(source.format(where)))

    assert on("here") == on("there")


def test_in_a_notebook_the_last_cell_to_define_a_name_counts():
    define = (
        "class Under:\n    n = {}\n    def fits(self, output):\n        return len(output) < self.n"
    )
    check = "def check(output):\n    return Under().fits(output)"
    take = (
        "from digline.suites.fingerprint import fingerprint\n"
        "print(fingerprint(check), fingerprint(Under().fits), fingerprint(Under), sep='|')"
    )
    cells = [
        define.format(10),
        check,
        take,
        define.format(99),
        take,
        define.format(10),
        check,
        take,
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook).execute()
    first, loosened, again = (
        "".join(each.text for each in cell.outputs).split("|")
        for cell in notebook.cells
        if cell.source == take
    )
    assert first == again
    assert [old != new for old, new in zip(first, loosened, strict=True)] == [True] * 3


def test_a_function_that_stands_alone_keeps_the_digest_of_its_source():
    source = "def check(output):\n    return bool(re.match(os.sep, json.dumps(output)))"
    assert fingerprint(load(f"import json, os, re\n{source}")) == source


def test_helpers_and_values_may_refer_to_themselves():
    source = "loop = [1]\nloop += [loop, loop]\ndef check(out):\n    return loop and check(out[1:])"
    assert fingerprint(load(source)) == fingerprint(load(source))
