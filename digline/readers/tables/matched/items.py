"""Verdicts and payload from a table's predicted and expected items, in cells or by the row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from digline.readers.documents import as_text
from digline.readers.tables.cells import refuse, text_column
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.date_order import DateOrder
from digline.readers.tables.matched.misspelling import refuse_misspelt_rules
from digline.readers.tables.matched.structures import EXPECTED, PREDICTED, has_scattered_items
from digline.readers.tables.matched.unreviewed import FieldPlaceholders
from digline.readers.tables.table import for_rows
from digline.runs.items.counts import CHECK, score_counts, write_counts
from digline.runs.items.literals import is_unreadable_print
from digline.runs.items.matching import Items, Matcher, digest_items, is_broken, parse_structure
from digline.runs.tables import PAYLOAD, conform

_SEVERITY = ["error", "fail", "pass", "scored"]
_TEXTS = ("counts", "criteria", "placeholder")


def call_keys(rows: pd.DataFrame) -> list[str]:
    """The columns that tell one answer from another."""
    return [name for name in ("case_id", "sample") if name in rows]


def read_structures(column: Column, rows: pd.DataFrame, *, strict: bool = False) -> list[Any]:
    """The value of each cell of these rows. With `strict`, JSON that is broken is refused."""
    cells = for_rows(column.cells, rows)
    values = [parse_structure(cell) for cell in cells.tolist()]
    refuse(
        cells,
        np.array([is_unreadable_print(each) for each in values]),
        "a list as Python prints it, with `...` in place of its middle or with objects that cannot "
        "be read back. Call `tolist()` on each array and turn other objects into text before you "
        "save the table, or save it as Parquet.",
    )
    if strict:
        broken = np.array([is_broken(each) for each in values])
        refuse(cells, broken, "a list or an object that is not valid JSON. Correct it.")
    return values


def _read_side(columns: list[Column], rows: pd.DataFrame, *, strict: bool = False) -> list[Any]:
    """Each row's value. A column for each field makes an object, or None where all are empty."""
    if not columns[0].item_field:
        return read_structures(columns[0], rows, strict=strict)
    return [
        {each.item_field: v for each, v in zip(columns, values, strict=True) if _is_filled(v)}
        or None
        for values in zip(*(read_structures(column, rows) for column in columns), strict=True)
    ]


def _by_answer(layout: Layout, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Any], list[Any]]:
    """One row for each answer, with what it predicts and what was expected."""
    field = layout.get("field")
    predicted = _read_side(layout.all(PREDICTED), rows)
    expected = _read_side(layout.all(EXPECTED), rows, strict=field is None)
    if field is None:
        return rows, predicted, expected
    answer = rows.groupby(call_keys(rows), sort=False, dropna=False).ngroup().to_numpy()
    firsts = np.unique(answer, return_index=True)[1]
    names = for_rows(field.text, rows).fillna("").tolist()
    refuse(
        for_rows(field.cells, rows),
        np.array(
            [
                not name and any(map(_is_filled, values))
                for name, *values in zip(names, predicted, expected, strict=True)
            ]
        ),
        "empty. Say which field the values of this row belong to.",
    )
    sides: list[list[dict[str, list[Any]]]] = [[{} for _ in firsts] for _ in range(2)]
    for objects, values in zip(sides, (predicted, expected), strict=True):
        for at, name, value in zip(answer.tolist(), names, values, strict=True):
            if _is_filled(value):
                objects[at].setdefault(name, []).extend(value if type(value) is list else [value])
    merged = rows.groupby(answer).agg(
        {name: "max" if name == "failed" else "first" for name in rows}
    )
    # Labels may stand beside only one sample of a case. A table with none has them still to come.
    case_ids = merged["case_id"].tolist()
    known = {case: label for case, label in zip(case_ids, sides[1], strict=True) if label}
    labels = [
        (label or known.get(case, label)) if known else None
        for case, label in zip(case_ids, sides[1], strict=True)
    ]
    return merged.set_axis(rows.index[firsts]), sides[0], labels


def _is_filled(value: Any) -> bool:
    return value is not None and value != ""


def with_answer_totals(rows: pd.DataFrame) -> pd.DataFrame:
    """A cost or latency that differs between an answer's rows is one field's, so they add up."""
    for name in (name for name in ("cost", "latency") if name in rows):
        parts = rows.groupby(call_keys(rows), sort=False, dropna=False)[name]
        if (parts.nunique() > 1).any():
            rows = rows.assign(**{name: parts.transform("sum", min_count=1)})
    return rows


def item_verdicts(layout: Layout, rows: pd.DataFrame, matcher: Matcher) -> pd.DataFrame:
    """A verdict with counts for each answer. `rows` says in `failed` which calls gave none.

    The counts of a failed call are those of an empty answer, for a contract to hold against it.
    `placeholder` has the word for which a label is taken to be unfinished.
    """
    rows, predicted, expected = _by_answer(layout, rows)
    case_ids, failed = rows["case_id"].tolist(), rows["failed"].tolist()
    labels: dict[str, tuple[Any, Items, str]] = {}
    own = []
    for case, value in zip(case_ids, expected, strict=True):
        label = None
        if _is_filled(value):
            label = labels.get(case)
            if label is None or label[0] != value:
                items = matcher.read(value)
                label = labels[case] = value, items, digest_items(items)
        own.append(label)
    labelled, date_order = list(matcher.seen), DateOrder(matcher)
    placeholders = FieldPlaceholders(matcher, predicted)
    found: list[tuple[str | None, float, str | None, str | None, str | None]] = []
    for case, value, label, lost in zip(case_ids, predicted, own, failed, strict=True):
        label = label or labels.get(case)
        word = placeholders.awaited(label[1]) if label else None
        if word or not label:
            found.append(("error" if lost else "unlabelled", np.nan, None, None, word))
            continue
        sides = placeholders.without_absent(matcher.read(None if lost else value), label[1])
        counts = matcher.count(*sides)
        date_order.add(*sides, counts)
        found.append(
            ("error" if lost else None, score_counts(counts), write_counts(counts), label[2], None)
        )
    refuse_misspelt_rules(layout.table.source, matcher.rules, matcher.seen, labelled)
    date_order.refuse(layout.table.source)
    columns = pd.DataFrame(found, rows.index, ["status", "score", *_TEXTS])
    columns = columns.astype(dict.fromkeys(["status", *_TEXTS], "str"))
    return pd.concat([rows.drop(columns="failed"), columns], axis=1).assign(
        check=CHECK, threshold=1.0
    )


def merge_fields(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Other results that stand on each field's row: their mean, and the worst of their statuses."""
    keys = [*call_keys(verdicts), *["check"] * ("check" in verdicts)]
    how = {name: "mean" if name == "score" else "first" for name in verdicts if name not in keys}
    table = verdicts.assign(row=verdicts.index)
    if "status" in table:
        table["status"], how["status"] = pd.Categorical(table["status"], _SEVERITY, True), "min"
    merged = table.groupby(keys, sort=False, dropna=False).agg(how | {"row": "first"})
    return (
        merged.reset_index().set_index("row").astype({"status": "str"} if "status" in how else {})
    )


def with_items(
    read: Callable[[], pd.DataFrame], layout: Layout, rows: pd.DataFrame
) -> pd.DataFrame:
    """The payload, where the fields of an answer are one object for `output` and for `expected`."""
    if not has_scattered_items(layout):
        return read()
    answers, *sides = _by_answer(layout, rows[call_keys(rows)].assign(failed=False))
    keys = answers[call_keys(rows)].reset_index(drop=True)
    output, expected = (text_column([as_text(each) for each in side]) for side in sides)
    labels = keys[["case_id"]].assign(field="expected", text=expected)
    labels = labels.groupby("case_id", sort=False, as_index=False).first()
    outputs = keys.assign(sample=keys.get("sample", 0), field="output", text=output)
    return pd.concat(
        [read(), conform(labels, PAYLOAD), conform(outputs, PAYLOAD)], ignore_index=True
    )
