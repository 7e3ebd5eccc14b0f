"""The rules of fields that follow from a JSON Schema."""

from collections.abc import Iterator, Mapping
from typing import Any

from digline.runs.rules import FieldRule
from digline.runs.spelling import find_spelling

_DEEPEST = 12  # a schema may refer to itself
_MOST_STEPS = 100_000


def is_schema(value: object) -> bool:
    """Whether a JSON value describes an answer, rather than being one."""
    if not isinstance(value, dict):
        return False
    inside = {"object": "properties", "array": "items"}.get(str(value.get("type")))
    return "$schema" in value or isinstance(value.get(inside), dict)


def rules_from_schema(schema: Mapping[str, Any]) -> dict[str, FieldRule]:
    """A rule for each field that is described as a number or a date.

    Examples
    --------
    >>> line = {"properties": {"price": {"type": ["number", "null"]}}}
    >>> rules = rules_from_schema({"properties": {"lines": {"items": line}}})
    >>> rules["lines.price"].type
    'number'
    """
    rules = {}
    for _, (path, part) in zip(range(_MOST_STEPS), _walk(schema, schema, "", 0), strict=False):
        types = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
        if part.get("format") == "date":
            rules[path] = FieldRule(type="date")
        elif "number" in types or "integer" in types:
            rules[path] = FieldRule(type="number")
    return rules


def overlay_rules(
    rules: Mapping[str, FieldRule], declared: Mapping[str, FieldRule]
) -> dict[str, FieldRule]:
    """The rules, with every setting that is `declared` laid over them."""
    declared = {find_spelling(name, rules): rule for name, rule in declared.items()}
    return dict(rules) | {
        name: rules.get(name, rule).model_copy(update=rule.model_dump(exclude_defaults=True))
        for name, rule in declared.items()
    }


def _walk(part: Any, root: Any, path: str, depth: int) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(part, dict) or depth > _DEEPEST:
        return
    yield path, part
    alike = [part.get("items"), _resolve(part.get("$ref"), root)]
    for key in ("anyOf", "oneOf", "allOf"):
        alike += part[key] if isinstance(part.get(key), list) else []
    for each in alike:
        yield from _walk(each, root, path, depth + 1)
    properties = part.get("properties")
    for name, each in properties.items() if isinstance(properties, dict) else ():
        yield from _walk(each, root, f"{path}.{name}" if path else name, depth + 1)


def _resolve(reference: object, root: Any) -> Any:
    """Only within the schema: nothing is fetched."""
    if not isinstance(reference, str) or not reference.startswith("#"):
        return None
    for step in reference.split("/")[1:]:
        root = root.get(step) if isinstance(root, dict) else None
    return root
