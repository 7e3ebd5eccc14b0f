"""Checks on the output as text."""

import math
import re
from collections.abc import Callable
from typing import Any

from digline.readers.names import class_name
from digline.suites.cases.case import Case
from digline.suites.checks.base import Check, Score, Scorer, Unusable, error_score, fail_if, text_of
from digline.suites.personal_data import find_personal_data
from digline.suites.reply import Reply
from digline.suites.values import (
    MISSING,
    as_text,
    at_path,
    normalize_text,
    same_json,
    try_json,
    unescaped,
)

_SPACES = str.maketrans("\xa0\u202f", "  ")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_LONGEST_CLASS = 40
_NO_CLASS = "(no class)"
_LEAD_IN = re.compile(r"(?i)^(label|class|classification|category|answer)\s*:\s*")
_BREAK = re.compile(r"(?i)\n|[,.:;!]\s|\s[-\u2013(]|\u2014|\s(?:because|since|perché)\s")


def _folding(check: Check) -> Callable[[str], str]:
    """Removes the differences that a check overlooks. A table's cells lose no-break spaces too."""
    alike = _SPACES | (_QUOTES if check.type in ("contains", "not_contains") else {})

    def fold(text: str) -> str:
        text = normalize_text(text)
        text = text if text.isascii() else text.translate(alike)
        return text.casefold() if check.ignore_case else text

    return fold


def _expected_part(check: Check) -> Any:
    """With `field`, a value that is the whole expected object stands for that part of it."""
    part = MISSING if check.field is None else at_path(try_json(check.value), check.field)
    return check.value if part is MISSING else part


def equals(check: Check) -> Scorer:
    fold, wanted = _folding(check), _expected_part(check)
    expected = fold(as_text(wanted).strip())

    def score(case: Case, reply: Reply) -> Score:
        output = text_of(reply, check.field)
        same = fold(output.strip()) == expected
        if not same and not isinstance(wanted, str):
            same = same_json(try_json(output), wanted)
        return fail_if(None if same else "The output differs from the expected one.")

    return score


def contains(check: Check) -> Scorer:
    """For both `contains` and `not_contains`."""
    fold, wanted = _folding(check), check.type == "contains"
    complaint = "The output lacks" if wanted else "The output contains"
    given = _expected_part(check)
    values = given if isinstance(given, list | tuple) else [given]
    needles = [fold(as_text(each)) for each in values]
    if not needles or not all(needles):
        raise Unusable("its value must be a text or a list of texts, none of them empty")

    def score(case: Case, reply: Reply) -> Score:
        output = fold(unescaped(text_of(reply, check.field)))
        wrong = [needle for needle in needles if (needle in output) != wanted]
        return fail_if(f"{complaint}: {', '.join(map(repr, wrong))}." if wrong else None)

    return score


def regex(check: Check) -> Scorer:
    try:
        pattern = re.compile(as_text(check.value), re.IGNORECASE if check.ignore_case else 0)
    except (re.error, OverflowError, RecursionError):
        raise Unusable("its value must be a valid regular expression") from None
    return lambda case, reply: fail_if(
        None if pattern.search(text_of(reply, check.field)) else "The pattern does not match."
    )


def length(check: Check) -> Scorer:
    low, high = check.min or 0, math.inf if check.max is None else check.max
    if (check.min is None and check.max is None) or low > high:
        raise Unusable("it needs `min`, `max` or both, in characters and in that order")

    def score(case: Case, reply: Reply) -> Score:
        size = len(text_of(reply, check.field).strip())
        return fail_if(None if low <= size <= high else f"The output has {size:,} characters.")

    return score


def similarity(check: Check) -> Scorer:
    from rapidfuzz.distance.Levenshtein import normalized_similarity

    fold = _folding(check)
    expected = fold(as_text(_expected_part(check)).strip())
    return lambda case, reply: Score(
        normalized_similarity(fold(text_of(reply, check.field).strip()), expected)
    )


def label(check: Check) -> Scorer:
    def score(case: Case, reply: Reply) -> Score:
        predicted = _class_in(text_of(reply, check.field), case.classes | {str(case.label)})
        return Score(float(predicted == case.label), predicted=predicted)

    return score


def _class_in(output: str, classes: frozenset[str]) -> str:
    """The class that an output names, alone or before an explanation."""
    if (said := class_name(output)) in classes or (said := _bare(said)) in classes:
        return said
    text = _LEAD_IN.sub("", output.replace("**", "").strip())
    breaks = list(_BREAK.finditer(text))
    # The longest class wins, as one may hold a comma itself.
    for end in reversed([*(each.start() for each in breaks[:4]), len(text)]):
        if (first := _bare(text[:end])) in classes:
            others = {_bare(piece) for piece in _BREAK.split(text[end:])} - {first}
            return first if others.isdisjoint(classes) else _NO_CLASS
    return said if 0 < len(said) <= _LONGEST_CLASS else _NO_CLASS


def _bare(text: str) -> str:
    return class_name(text.strip("\"'`*.!# \r\n"))


def no_personal_data(check: Check) -> Scorer:
    def score(case: Case, reply: Reply) -> Score:
        text = unescaped(text_of(reply, check.field))
        kinds = dict.fromkeys(found.kind for found in find_personal_data(text))
        return fail_if(f"The output holds personal data: {', '.join(kinds)}." if kinds else None)

    return score


def budget(check: Check) -> Scorer:
    """For both `cost` and `latency`."""
    most, what = check.max, str(check.type)
    if most is None:
        raise Unusable("it needs `max`")

    def score(case: Case, reply: Reply) -> Score:
        spent = getattr(reply, what)
        if spent is None:
            return error_score(f"the {what} of the call is not known")
        return fail_if(None if spent <= most else f"The {what} was {spent:.4g}, above {most:g}.")

    return score
