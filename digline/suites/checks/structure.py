"""Checks on the output as JSON."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from digline.suites.cases.case import Case
from digline.suites.checks.base import (
    PASSED,
    Check,
    Score,
    Scorer,
    Unusable,
    fail_if,
    is_model,
    json_of,
)
from digline.suites.reply import Reply
from digline.suites.values import MISSING, at_path, same_json, to_json, try_json


def is_json(check: Check) -> Scorer:
    def score(case: Case, reply: Reply) -> Score:
        json_of(reply, check.field)
        return PASSED

    return score


def json_schema(check: Check) -> Scorer:
    if is_model(check.value):
        return _model(check)
    import jsonschema
    from referencing import Registry

    schema = try_json(check.value)
    if not isinstance(schema, dict):
        raise Unusable("its value must be a JSON Schema or a pydantic model")
    kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError:
        raise Unusable("its value must be a valid JSON Schema") from None
    validator = kind(schema, registry=Registry())  # the default one would fetch a remote $ref

    def score(case: Case, reply: Reply) -> Score:
        error = jsonschema.exceptions.best_match(validator.iter_errors(json_of(reply, check.field)))
        return fail_if(f"{error.json_path}: {error.message}" if error else None)

    return score


def _model(check: Check) -> Scorer:
    def score(case: Case, reply: Reply) -> Score:
        try:
            check.value.model_validate_json(to_json(json_of(reply, check.field)))
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
            )
            return fail_if("; ".join(faults))
        return PASSED

    return score


def json_fields(check: Check) -> Scorer:
    given = try_json(check.value)
    if not isinstance(given, dict) or not given:
        raise Unusable("its value must be a JSON object of the expected fields")
    expected = {name: at_path(given, name) for name in check.fields} or given
    if any(value is MISSING for value in expected.values()):
        raise Unusable("its value must have each of `fields`")

    def score(case: Case, reply: Reply) -> Score:
        wrong = ", ".join(differing_fields(json_of(reply, check.field), expected))
        return fail_if(wrong and f"Fields that differ from the expected ones: {wrong}.")

    return score


def differing_fields(found: Any, expected: Mapping[str, Any]) -> list[str]:
    return [name for name, value in expected.items() if not same_json(at_path(found, name), value)]
