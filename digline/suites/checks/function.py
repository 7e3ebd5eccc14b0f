"""Any Python function as a check."""

import dis
import inspect
import math
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from digline.files import replace_surrogates
from digline.runs.assembly import LARGEST_NUMBER
from digline.suites.cases.case import Case
from digline.suites.checks.base import Check, Failed, Score, Scorer, Unusable, error_score, text_of
from digline.suites.checks.fields import score_returned
from digline.suites.reply import Reply, failure
from digline.suites.user_code import call, parameters_of


def arguments_of(function: Any) -> list[tuple[str | None, str]]:
    """For each argument, its keyword (None if positional) and `output`, `case` or `reply`."""
    arguments: list[tuple[str | None, str]] = []
    for at, each in enumerate(parameters_of(function)):
        annotated = str(getattr(each.annotation, "__name__", each.annotation)).endswith("Reply")
        if annotated or (at and each.name == "reply"):
            part = "reply"
        elif not at:
            part = "output"
        elif each.name == "case" or (at == 1 and each.default is each.empty):
            part = "case"
        else:
            continue
        in_line = at == len(arguments) and each.kind < each.KEYWORD_ONLY
        if each.kind != each.VAR_KEYWORD:
            arguments.append((None if in_line else each.name, part))
    return arguments or [(None, "output")]


def may_read(function: Any, *attributes: str) -> bool:
    """Whether it takes the case, unless its code shows that it only reads other attributes."""
    if all(part != "case" for _, part in arguments_of(function)):
        return False
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return True
    names = [each.name for each in parameters_of(function)]
    name = "case" if "case" in names else names[1]
    if name in function.__code__.co_cellvars:  # an inner function has it
        return True
    for step, following in pairwise(dis.get_instructions(function)):
        # Since Python 3.13, one instruction may load two variables.
        loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "LOAD_FAST" in step.opname and name in loaded:
            attribute = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval
            if name in loaded[:-1] or attribute in (False, "turns", *attributes):
                return True
    return False


def python(check: Check) -> Scorer:
    """Calls the function for true or false, a number or counts, alone or with a reason."""
    if not callable(check.value):
        raise Unusable("it needs a function, named by `python` in the setup file")
    arguments = arguments_of(check.value)

    def score(case: Case, reply: Reply) -> Score:
        try:
            parts = {"output": text_of(reply, check.field), "case": case, "reply": reply}
            positional = [parts[part] for name, part in arguments if name is None]
            named = {name: parts[part] for name, part in arguments if name}
            result = call(partial(check.value, *positional, **named))
        except (AssertionError, Failed) as error:
            if check.direction == "lower":  # where 0 would be the best score
                return error_score(failure("the function gave no score", error))
            result = False, str(error)
        value, reason = result if isinstance(result, tuple) else (result, None)
        reason = reason and replace_surrogates(str(reason))
        if isinstance(value, Mapping):
            return score_returned(value, reason)
        if not isinstance(value, Real | np.bool_) or not math.fabs(value) <= LARGEST_NUMBER:
            return error_score("the function returned neither true, false nor a finite number")
        return Score(float(value), reason, directed=isinstance(value, bool | np.bool_))

    return score
