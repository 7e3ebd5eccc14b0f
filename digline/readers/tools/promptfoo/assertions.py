"""The verdicts in one of promptfoo's results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from statistics import fmean
from typing import Any

from digline.readers.tables.vocabulary import meaning_of
from digline.readers.tools.trials import OVERALL, Verdict, number, status_of, unique_names
from digline.runs.credentials import without_credentials

Row = dict[str, Any]
_Graded = tuple[Row, Row]  # an assertion and its result

_SET = "assert-set"
_ERROR = 2
_BY_MODEL = re.compile(
    r"(not-)?(.*rubric|g-eval|factuality|model-graded|answer-relevance|context-|conversation-"
    r"|select-best|similar|classifier|moderation|pi$|promptfoo:)"
)
# Their thresholds are in money, time or distance, or are inverted, while their scores are not.
_OTHER_SCALE = re.compile(r"not-|cost|latency|levenshtein|perplexity$|similar:euclidean")
# Their authors choose what the score means. In every other type, 1 is the best.
_CODE = re.compile(r"(not-)?(javascript|python|ruby|webhook)$")
# Older versions have no mark for an assertion that gave no verdict, only these reasons.
_GRADER_ERROR = re.compile(
    r"API (call )?error|Could not (extract JSON|perform remote)|Error parsing output|No output$"
    r"|[\w -]{1,40} produced (a )?malformed response|Embedding not found|Unknown error fetching"
    r"|Invalid (select-best verdict|similarity score)|Moderation API error"
    r"|Search rubric evaluation failed|LLM-proposed evaluation result is not in JSON"
)
_CODE_ERROR = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error"
    r"|Error (running|executing) (Python|Ruby)|Invalid regex pattern"
    r"|(Python|Ruby) (assertion|script) (must|did not) return"
)
_CRITERIA = {"type", "value", "weight", "config", "transform", "contextTransform", "rubricPrompt"}
_USE_OF_VARIABLES = re.compile(r"\{[{%][^{}]*[%}]\}|\bvars\W{1,3}(?:get\W{2})?\w+")


def is_error(row: Row) -> bool:
    """Whether the provider gave no answer. `error` alone is also set on ordinary failures."""
    if row.get("failureReason"):
        return bool(row["failureReason"] == _ERROR)
    answered = (row.get("response") or {}).get("output")
    return not (row["success"] or row.get("gradingResult") or answered)


def verdicts_of(row: Row, variables: dict[str, str], stripped: bool) -> tuple[list[Verdict], Row]:
    """A verdict for each check and for the test as a whole, and the results that are neither."""
    test = row.get("testCase") or {}
    declared = list(_flatten(test.get("assert") or []))
    if is_error(row):
        kept = [each for each in declared if each.get("metric") or not stripped]
        names = dict.fromkeys(_names(kept))
        return [Verdict(name, "error") for name in (*names, OVERALL) if "assert" in test], {}
    grading = row.get("gradingResult") or {}
    sets = (each for each in declared if each.get("type") == _SET)
    graded = list(_components(grading.get("componentResults") or [], sets))
    by_name: dict[str, list[_Graded]] = defaultdict(list)
    for name, each in zip(_names([assertion for assertion, _ in graded]), graded, strict=True):
        by_name[name].append(each)
    answers = {name: text for name, text in variables.items() if _names_an_answer(name)}
    verdicts = [_verdict(name, parts, test, variables) for name, parts in by_name.items()]
    unread = {
        f"{name} components": [part.get("pass") for part in result["componentResults"]]
        for name, parts in by_name.items()
        for assertion, result in parts
        if assertion.get("type") != _SET and result.get("componentResults")
    }

    reason = grading.get("reason") or row.get("error") or ""
    crashed = not graded and not row["success"]
    crashed = crashed and bool(_GRADER_ERROR.match(reason) or _CODE_ERROR.match(reason))
    named = {
        name: score for name, score in (row.get("namedScores") or {}).items() if name not in by_name
    }
    metrics = [each.get("metric") or "" for each in (*declared, *(each for each, _ in graded))]
    if templates := [metric for metric in metrics if "{{" in metric]:
        # Promptfoo fills in such a name from the input, so no score may be called by it.
        filled = {_rendered(template, variables) for template in templates} if graded else ()
        if others := sorted(pair for pair in named.items() if pair[0] not in filled):
            unread["namedScores"] = others
    else:
        verdicts += [_named_score(*pair, declared, row, crashed) for pair in named.items()]
    unjudged = crashed or any(verdict.status == "error" for verdict in verdicts)
    overall = Verdict(
        OVERALL,
        "error" if unjudged else status_of(row["success"]),
        number(row.get("score")),
        number(test.get("threshold")),
        reason,
        criteria=answers or None,
        direction="higher",
    )
    return [*verdicts, overall], unread


def _named_score(name: str, score: Any, declared: list[Row], row: Row, crashed: bool) -> Verdict:
    """A metric that has a score and no result of its own, as in a CSV or a stripped file."""
    own = [each for each in declared if each.get("metric") == name]
    # Where the assertions are unknown, full marks in a test that passed show the direction.
    higher = _is_built_in(own) if own else "testCase" not in row and row["success"] and score == 1
    return Verdict(
        name,
        "error" if crashed and not score else None,
        number(score),
        _threshold(own[0]) if len(own) == 1 else None,
        direction="higher" if higher else None,
    )


@lru_cache(maxsize=1024)
def _is_by_model(kind: str) -> bool:
    return bool(_BY_MODEL.match(kind))


def _is_built_in(assertions: list[Row]) -> bool:
    return not any(_CODE.match(each.get("type", "")) for each in assertions)


@cache
def _names_an_answer(variable: str) -> bool:
    return meaning_of(variable) in ("expected", "label") or variable.lower().startswith("expected")


def _rendered(template: str, variables: dict[str, str]) -> str:
    return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda use: variables.get(use[1], use[0]), template)


def expectations(rows: list[Row]) -> list[list[str] | None]:
    """For each result, the values of those assertions that are its test's own."""
    values = [
        {
            f"{each.get('type')} {each['value']}"
            for each in _flatten((row.get("testCase") or {}).get("assert") or [])
            if "value" in each
        }
        for row in rows
    ]
    uses = Counter(value for each in values for value in each)
    return [sorted(value for value in each if uses[value] < len(rows)) or None for each in values]


def _flatten(assertions: list[Row]) -> Iterator[Row]:
    for assertion in assertions:
        yield assertion
        yield from _flatten(assertion.get("assert") or [])


def _components(results: list[Row], sets: Iterator[Row]) -> Iterator[_Graded]:
    """Each assertion once, although the parts of one are repeated after it."""
    repeats: list[Row] = []
    for result in results:
        if repeats and _outcome(repeats[0]) == _outcome(result):
            del repeats[0]
            continue
        parts = result.get("componentResults") or []
        repeats = list(parts)
        assertion = result.get("assertion") or {}
        about = (result.get("metadata") or {}).get("assertionSet")
        if about or assertion.get("type") == _SET or (parts and not assertion):
            yield {"type": _SET} | next(sets, {}) | assertion | (about or {}), result
            yield from _components(parts, sets)
        else:
            yield assertion, result


def _outcome(result: Row) -> list[Any]:
    return [result.get(key) for key in ("pass", "score", "reason")]


def _names(assertions: list[Row]) -> list[str]:
    """Assertions of one metric share its name; the others are numbered within their type."""
    types = iter(
        unique_names(each.get("type", "assertion") for each in assertions if not each.get("metric"))
    )
    return [each["metric"].strip() if each.get("metric") else next(types) for each in assertions]


def _threshold(assertion: Row) -> float | None:
    return (
        None
        if _OTHER_SCALE.match(assertion.get("type", ""))
        else number(assertion.get("threshold"))
    )


def _verdict(check: str, parts: list[_Graded], test: Row, variables: dict[str, str]) -> Verdict:
    """The weighted mean of a metric's assertions, which passes when they all do."""
    weights = [float(assertion.get("weight", 1)) for assertion, _ in parts]
    weights = weights if sum(weights) else [1.0] * len(parts)
    scores: list[Any] = [result.get("score", result["pass"]) for _, result in parts]
    unjudged = None in scores or any(_is_grader_error(*part) for part in parts)
    failed = [result for _, result in parts if not result["pass"]]
    first = parts[0][0]
    threshold = _threshold(first) if len(parts) == 1 else None
    return Verdict(
        check,
        "error" if unjudged else status_of(not failed),
        None if unjudged else fmean(scores, weights),
        threshold,
        "\n".join(str(result.get("reason") or "") for result in failed or [parts[0][1]]),
        judge=_grader_name(_grader(first, test)),
        rubric=[assertion.get("value") for assertion, _ in parts] if "value" in first else None,
        criteria=[_criteria(each, test, variables, threshold is None) for each, _ in parts],
        direction="higher" if _is_built_in([each for each, _ in parts]) else None,
    )


def _criteria(assertion: Row, test: Row, variables: dict[str, str], with_limit: bool) -> Row:
    """What decides an assertion's result: its settings, its grader's and the variables it uses."""
    criteria = {
        key: each for key, each in assertion.items() if key in _CRITERIA and each is not None
    }
    options = test.get("options") or {}
    if with_limit and assertion.get("threshold") is not None:
        criteria["threshold"] = assertion["threshold"]
    if options.get("transform"):
        criteria["test transform"] = options["transform"]
    if _is_by_model(assertion.get("type", "")):
        grader = _grader(assertion, test)
        config = grader.get("config") if isinstance(grader, dict) else None
        if config or options.get("rubricPrompt"):
            criteria["grader"] = [options.get("rubricPrompt"), without_credentials(config or {})]
    for name in _words_in_uses(str(criteria.get("value", ""))):
        if name in variables:
            criteria[f"vars.{name}"] = variables[name]
    return criteria


@lru_cache(maxsize=1024)
def _words_in_uses(value: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", " ".join(_USE_OF_VARIABLES.findall(value))))


def _grader(assertion: Row, test: Row) -> Any:
    if not _is_by_model(assertion.get("type", "")):
        return None
    return assertion.get("provider") or (test.get("options") or {}).get("provider")


def _grader_name(grader: Any) -> str | None:
    if isinstance(grader, dict):
        grader = grader.get("id") or grader.get("modelName") or _grader_name(grader.get("text"))
    return grader if isinstance(grader, str) else None


def _is_grader_error(assertion: Row, result: Row) -> bool:
    if (result.get("metadata") or {}).get("graderError"):
        return True
    if assertion.get("type") == _SET:
        parts = result.get("componentResults") or ()
        return any(_is_grader_error(part.get("assertion") or {}, part) for part in parts)
    if result["pass"]:
        return False
    reason, by_model = result.get("reason") or "", _is_by_model(assertion.get("type", ""))
    return bool(_CODE_ERROR.match(reason) or (by_model and _GRADER_ERROR.match(reason)))
