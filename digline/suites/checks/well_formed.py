"""Checks that each name one way in which an output is malformed, whatever the question."""

import re
from typing import Any

from digline.suites.cases.case import Case
from digline.suites.checks.base import Check, Score, Scorer, Unusable, fail_if, json_of
from digline.suites.reply import Reply
from digline.suites.values import MISSING, at_path, try_json

_STRUCTURE = re.compile(
    r"""
      \{\s*\\*["'][^"'\n]{1,80}["']\s*:                 # a JSON object or a Python dict
    | \{\s*[A-Za-z_]\w{0,80}\s*:\s*\\*["'\[{\d]         # the same with bare keys
    | "\w{1,80}\\*"\s*:\s*(\\*["\[{]|(true|false|null|-?[\d.]+)\s*[,}])  # a piece of one
    | \[\s*\\*["'][^"'\n]{0,80}["']\s*[,\]]             # a list of texts
    | <(?P<tag>[\w:]{1,40})>\s*[\[{] | </\w{1,40}_\w{1,40}> | </?(parameter|invoke)\b  # markup
    | (?<![^\s(:])\w{1,40}=[^\s&]{1,80}&\w{1,40}=       # a query string outside an address
    | ```
    """,
    re.VERBOSE,
)
_NOT_PROSE = re.compile(r'[{\["<=`]')


def is_empty(value: Any) -> bool:
    """Missing, null, blank, `{}` or `[]`, also when spelt out in a text. Zero and false are not."""
    if isinstance(value, str):
        return value.strip() in ("", "{}", "[]", "null")
    return value is MISSING or value is None or value in ({}, [])


def required_fields(check: Check) -> Scorer:
    if not check.fields:
        raise Unusable("it needs `fields`")

    def score(case: Case, reply: Reply) -> Score:
        output = json_of(reply, check.field)
        empty = ", ".join(name for name in check.fields if is_empty(at_path(output, name)))
        return fail_if(empty and f"A required field is empty: {empty}.")

    return score


def no_leaked_structure(check: Check) -> Scorer:
    within = f"{check.field}." if check.field else ""
    fields = [within + name for name in check.fields] or ([check.field] if check.field else [])

    def score(case: Case, reply: Reply) -> Score:
        # A missing field is another check's fault, so it passes here.
        prose = {name: at_path(reply.json, name) for name in fields}
        if not fields or reply.json is MISSING:
            prose = {"the output": reply.output}
        leaked = ", ".join(name for name, value in prose.items() if _is_structured(value))
        return fail_if(leaked and f"Structured data leaked into {leaked}.")

    return score


def _is_structured(value: Any) -> bool:
    if isinstance(value, str):
        if not _NOT_PROSE.search(value):  # much the cheaper test
            return False
        value = [value] if _STRUCTURE.search(value) else try_json(value)
    return isinstance(value, dict | list) and bool(value)
