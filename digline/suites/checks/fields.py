"""The check that counts right, wrong and missed fields, and the counts that a function returns."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from digline.files import replace_surrogates
from digline.readers.tables.matched.unreviewed import FieldPlaceholders
from digline.runs.items.counts import (
    KINDS,
    LARGEST_COUNT,
    UNNAMED,
    Counts,
    score_counts,
    write_counts,
)
from digline.runs.items.matching import Matcher, parse_structure
from digline.suites.cases.case import Case
from digline.suites.checks.base import Check, Score, Scorer, Unusable, error_score
from digline.suites.reply import Reply
from digline.suites.values import MISSING, at_path


def fields(check: Check) -> Scorer:
    """Matches the output's items with the expected ones. Its score is their F1."""
    matcher, given = Matcher(check.matching), parse_structure(check.value)
    if check.field is not None:
        part = at_path(given, check.field)
        if part is MISSING:  # an object without the field expects nothing there
            part = None if isinstance(given, dict) else given
        given = {check.field: part}
    if not isinstance(given, dict | list):
        raise Unusable("its value must be a JSON object or a list of what is expected")
    expected = matcher.read(given)
    placeholders = FieldPlaceholders(matcher, answers=())

    def count(answer: object) -> Counts:
        return matcher.count(*placeholders.without_absent(matcher.read(answer), expected))

    def score(case: Case, reply: Reply) -> Score:
        if reply.error:  # a contract counts all that was expected as missed
            return Score(math.nan, counts=write_counts(count(None)))
        answer = parse_structure(reply.output)
        if check.field is not None:
            part = at_path(answer, check.field)
            answer = {check.field: None if part is MISSING else part}
        return _score(count(answer))

    return score


def _score(counts: Counts, reason: str | None = None) -> Score:
    wrong = ", ".join(field for field, (_, fp, fn) in counts.items() if fp or fn)
    reason = reason or (f"Fields with a wrong or missing value: {wrong}." if wrong else None)
    return Score(score_counts(counts), reason, counts=write_counts(counts))


def score_returned(given: Mapping[Any, Any], reason: str | None) -> Score:
    """From `{"tp": 2, "fp": 0, "fn": 1}`, or from such counts or triples by field."""
    flat = given and not any(isinstance(each, Mapping | tuple | list) for each in given.values())
    counts = {}
    for field, own in ({UNNAMED: given} if flat else given).items():
        named = isinstance(own, Mapping) and own.keys() <= set(KINDS)
        triple = [own.get(kind, 0) for kind in KINDS] if named else own
        if not (
            isinstance(triple, tuple | list)
            and len(triple) == len(KINDS)
            and all(isinstance(n, Integral) and 0 <= int(n) <= LARGEST_COUNT for n in triple)
        ):
            return error_score("the function's counts are not tp, fp and fn as whole numbers")
        tp, fp, fn = map(int, triple)
        if tp or fp or fn:
            counts[replace_surrogates(str(field))] = tp, fp, fn
    return _score(counts, reason)
