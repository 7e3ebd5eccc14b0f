"""Checks on the tools that an agent called."""

from collections.abc import Mapping, Sequence
from typing import Any

from digline.suites.cases.case import Case
from digline.suites.checks.base import Check, Score, Scorer, Unusable, error_score, fail_if
from digline.suites.checks.structure import differing_fields
from digline.suites.reply import Reply
from digline.suites.values import as_items

Call = Mapping[str, Any]
UNLISTED = "the reply does not list its tool_calls (give an empty list for none)"


def tools(check: Check) -> Scorer:
    listed = as_items(check.value)
    listed = listed if isinstance(listed, list) else [listed]
    expected = [{"name": each} if isinstance(each, str) else each for each in listed]
    if not all(map(_is_expected_call, expected)):
        raise Unusable("its value must list tool names, or objects with `name` and `arguments`")
    if not expected and check.mode not in (None, "exact"):
        raise Unusable("this `mode` needs at least one tool in its value")
    fault_of = _MODES[check.mode or "exact"]

    def score(case: Case, reply: Reply) -> Score:
        fault = fault_of(reply.tool_calls, expected)
        if not fault and check.mode == "forbidden" and (doubt := _unread(reply, expected)):
            return error_score(doubt)
        names = ", ".join(call["name"] for call in reply.tool_calls) or "none"
        return fail_if(fault and f"{fault} The tools called were: {names}.")

    return score


def _is_expected_call(call: Any) -> bool:
    return (
        isinstance(call, dict)
        and call.keys() <= {"name", "arguments"}
        and isinstance(call.get("name"), str)
        and not call["name"].startswith("{")  # JSON with a mistake in it
        and isinstance(call.get("arguments", {}), dict)
    )


def _fits(call: Call, expected: Call) -> bool:
    wanted = expected.get("arguments", {})
    return call["name"] == expected["name"] and not differing_fields(call["arguments"], wanted)


def _subset(called: Sequence[Call], expected: Sequence[Call]) -> str | None:
    """Each expected call must be matched with an actual one of its own."""
    from scipy.optimize import linear_sum_assignment

    fits = [[_fits(call, each) for call in called] for each in expected]
    pairs = zip(*linear_sum_assignment(fits or [[]], maximize=True), strict=True)
    matched = {row for row, column in pairs if fits[row][column]}
    missing = ", ".join(each["name"] for at, each in enumerate(expected) if at not in matched)
    return missing and f"Not called, or called with other arguments: {missing}."


def _exact(called: Sequence[Call], expected: Sequence[Call]) -> str | None:
    extra = len(called) > len(expected)
    return _subset(called, expected) or ("There were more calls than expected." if extra else None)


def _ordered(called: Sequence[Call], expected: Sequence[Call]) -> str | None:
    """A tool that is called too early fails, even if it is called again in its turn."""
    names, done = [each["name"] for each in expected], 0
    for call in called:
        if done < len(expected) and _fits(call, expected[done]):
            done += 1
        elif call["name"] in names and names.index(call["name"]) > done:
            return f"{call['name']} was called before {names[done]}."
    return f"{names[done]} was not called in its turn." if done < len(expected) else None


def _forbidden(called: Sequence[Call], forbidden: Sequence[Call]) -> str | None:
    found = [each["name"] for each in forbidden if any(_fits(call, each) for call in called)]
    return f"Forbidden: {', '.join(found)}." if found else None


def _unread(reply: Reply, forbidden: Sequence[Call]) -> str | None:
    """Why a forbidden call may have been made, although none was seen."""
    if not all(each.reports_calls for each in reply.turns or [reply]):
        return UNLISTED
    by_arguments = {each["name"] for each in forbidden if each.get("arguments")}
    for call in reply.tool_calls:
        if not call["name"]:
            return "a tool call has no name"
        if call["name"] in by_arguments and not isinstance(call["arguments"], dict):
            return "a tool call's arguments are missing or unreadable"
    return None


_MODES = {"exact": _exact, "subset": _subset, "ordered": _ordered, "forbidden": _forbidden}
