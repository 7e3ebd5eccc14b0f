"""One case's answers field by field, for a person to read."""

from collections.abc import Iterable, Mapping, Sequence

import orjson

from digline.readers.documents import as_text
from digline.runs.items.matching import list_values, parse_structure

Counts = Mapping[str, Sequence[int]]
"""The tp, fp and fn of each field of one answer."""


def read_counts(stored: str | None) -> Counts:
    """From the `counts` of a verdict."""
    counts: Counts = orjson.loads(stored or "{}")
    return counts


def values_by_field(text: str | None) -> dict[str, list[str]]:
    """As they were written."""
    found: dict[str, list[str]] = {}
    for field, value in list_values(parse_structure(text)):
        found.setdefault(field, []).append(as_text(value) or "")
    return found


def order_fields(expected: Iterable[str], sides: Sequence[Counts]) -> list[str]:
    """Every field, with those that got worse from the first side to the last one first."""

    def gravity(field: str) -> tuple[int, int]:
        mistakes = [sum(each.get(field, ())[1:]) for each in sides]
        return mistakes[0] - mistakes[-1], -mistakes[-1]

    return sorted({name: None for each in (expected, *sides) for name in each}, key=gravity)


def count_kinds(counts: Sequence[int]) -> dict[str, int]:
    """How many of a field's values are `right`, `wrong`, `invented` and `missed`, if any."""
    tp, fp, fn = counts
    wrong = min(fp, fn)
    kinds = {"right": tp, "wrong": wrong, "invented": fp - wrong, "missed": fn - wrong}
    return {kind: n for kind, n in kinds.items() if n}
