"""The fields in which a case's answer has a mistake, before and now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from digline.analysis.case_fields import count_kinds, order_fields, read_counts, values_by_field
from digline.reporting.words import Words
from digline.runs.items.matching import parse_structure

MOST_ROWS, LONGEST_VALUES = 12, 300


@dataclass(frozen=True)
class Cell:
    values: str
    mistakes: str
    """Empty where the field is right."""


@dataclass(frozen=True)
class FieldRow:
    name: str
    expected: str
    before: Cell
    now: Cell


@dataclass(frozen=True)
class FieldTable:
    rows: list[FieldRow]
    more: int
    """Further fields with a mistake."""
    right: int
    """Fields that are right on both sides."""


def compare_fields(
    sides: Sequence[Mapping[str, str]], stored: Sequence[str | None], words: Words
) -> FieldTable | None:
    """From each side's texts and stored counts. None unless both outputs have items."""
    outputs = (parse_structure(each.get("output")) for each in sides)
    if not (all(stored) and all(isinstance(each, dict | list) for each in outputs)):
        return None
    counts = list(map(read_counts, stored))
    values = [values_by_field(each["output"]) for each in sides]
    expected = values_by_field(sides[0].get("expected") or sides[1].get("expected"))
    fields = order_fields((), counts)
    faulty = [name for name in fields if any(any(each.get(name, ())[1:]) for each in counts)]
    if not (faulty and expected):
        return None

    def spell(found: Mapping[str, list[str]], field: str) -> str:
        return words.cut("; ".join(found.get(field, ())), LONGEST_VALUES) or words("values.none")

    def cell(side: int, field: str) -> Cell:
        return Cell(spell(values[side], field), _name_mistakes(counts[side].get(field), words))

    rows = [
        FieldRow(words.field_name(field), spell(expected, field), cell(0, field), cell(1, field))
        for field in faulty[:MOST_ROWS]
    ]
    return FieldTable(rows, len(faulty) - len(rows), len(fields) - len(faulty))


def _name_mistakes(counts: Sequence[int] | None, words: Words) -> str:
    kinds = count_kinds(counts) if counts else {}
    return ", ".join(words(f"values.{kind}", n=n) for kind, n in kinds.items() if kind != "right")
