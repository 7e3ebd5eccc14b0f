"""What every kind of check takes and gives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeGuard

from pydantic import BaseModel, Field, model_validator

from digline.clients.suite_plan import CheckSpec
from digline.runs.items.schemas import is_schema, overlay_rules, rules_from_schema
from digline.runs.rules import FieldRules
from digline.suites.cases.case import Case
from digline.suites.reply import Reply
from digline.suites.values import MISSING, as_text, at_path, try_json


def is_model(value: object) -> TypeGuard[type[BaseModel]]:
    return isinstance(value, type) and issubclass(value, BaseModel)


class Check(CheckSpec):
    """A check together with its value: the text, pattern, schema, rubric or function it uses."""

    value: Any = None
    matching: FieldRules = Field(default_factory=dict)
    """For `fields`: what counts as equal."""

    @model_validator(mode="before")
    @classmethod
    def _read_description(cls, table: Any) -> Any:
        """A model or a schema gives `fields` its rules. The cases still say what is expected."""
        if not isinstance(table, dict) or table.get("type") != "fields":
            if isinstance(table, dict) and "matching" in table:
                raise ValueError("`matching` applies only to the type fields")
            return table
        value = table.get("value")
        schema = value.model_json_schema() if is_model(value) else try_json(value)
        if not is_schema(schema):
            return table
        own = cls(**{key: each for key, each in table.items() if key != "value"})
        rules = overlay_rules(rules_from_schema(schema), own.matching)
        return own.model_dump(exclude_unset=True) | {"matching": rules}


class Score(NamedTuple):
    value: float
    """NaN where the reply could not be judged; `reason` is then the error."""
    reason: str | None = None
    predicted: str | None = None
    directed: bool = True
    """False for a number of the user's own, which may be better high or low."""
    counts: str | None = None
    """Of the answer's items, as a verdict holds them."""


Scorer = Callable[[Case, Reply], Score]
PASSED = Score(1.0)


class Failed(Exception):
    """The reply fails the check, for this reason."""


class Unusable(Exception):
    """A check cannot be built. The message says what it needs, and quotes no value."""


def fail_if(fault: str | None) -> Score:
    return Score(0.0, fault) if fault else PASSED


def error_score(error: str) -> Score:
    return Score(math.nan, error)


def json_of(reply: Reply, field: str | None) -> Any:
    """The output as JSON, or one field of it."""
    if reply.json is MISSING:
        raise Failed("The output is not JSON.")
    if field is None:
        return reply.json
    if (part := at_path(reply.json, field)) is MISSING:
        raise Failed(f"The output has no field `{field}`.")
    return part


def text_of(reply: Reply, field: str | None) -> str:
    """The output, or one field of it as text."""
    return reply.output if field is None else as_text(json_of(reply, field))
