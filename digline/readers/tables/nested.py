"""Objects inside cells, as columns of their own: `data.correct`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from digline.readers.limits import check_shape
from digline.readers.names import column_key
from digline.readers.tables.cells import VERDICT_WORDS, plain_word
from digline.readers.tables.parsers.records import column_of
from digline.readers.tables.table import Table
from digline.readers.tables.vocabulary import FIELDS, meaning_of, names_ranking, names_relevant
from digline.runs.items.matching import parse_structure

_DEEPEST, _MOST_KEYS, _SAMPLE = 4, 200, 20
_WHOLE = {*FIELDS, "predicted", "label", "run"}
_ITEMS = ("extracted", "estratto")
_PASSED = ("ok", "pass", "passed", "correct")
_NAMING_KEYS = ("name", "key", "metric", "metric_name", "evaluator", "criterion")


def flatten(table: Table, named: list[str]) -> Table:
    """A column for each key of a column of objects. Inputs, answers and labels stay whole.

    Those too give up the keys that are `named`.
    """
    keys = [column_key(name) for name in named]
    headers = list(map(str, table.cells))
    if any(map(names_ranking, headers)):
        keys += [column_key(n) for n in headers if names_ranking(n) or names_relevant(n)]
    columns = [
        found
        for name, cells in table.cells.items()
        for found in _expand(str(name), cells, keys, table.source, _DEEPEST)
    ]
    if [name for name, _ in columns] == list(table.cells.columns):
        return table
    check_shape(len(table.cells), len(columns), table.source)
    cells = pd.concat([cells for _, cells in columns], axis=1)
    return replace(table, cells=cells.set_axis([name for name, _ in columns], axis=1))


def inner_names(table: Table) -> Iterator[str]:
    """The name of each column that `flatten` could make out of another."""
    for name, cells in table.cells.items():
        yield from _paths(str(name), cells, _DEEPEST)


def _paths(name: str, cells: pd.Series, depth: int) -> Iterator[str]:
    objects = _objects(cells) if depth else []
    if not (keys := _keys_in(objects)):
        yield from (path for path, _ in _all_passed(name, cells))
    for inner in keys:
        yield (path := f"{name}.{inner}")
        values = column_of([each.get(inner) if each else None for each in objects])
        yield from _paths(path, values, depth - 1)


def _keys_in(objects: list[dict[Any, Any] | None]) -> list[Any]:
    """Empty where there are too many to be the names of columns."""
    keys = list({inner: None for each in objects if each for inner in each})
    return keys if len(keys) <= _MOST_KEYS else []


def _expand(
    name: str, cells: pd.Series, named: list[str], source: str, depth: int
) -> Iterator[tuple[str, pd.Series]]:
    key = column_key(name)
    wanted = [each for each in named if each.startswith(f"{key}_")]
    whole = key in named or (meaning_of(name) in _WHOLE and key != "outputs") or key in _ITEMS
    objects = _objects(cells) if depth and (wanted or not whole) else []
    if not (keys := _keys_in(objects)):
        yield name, cells
        if not whole:
            yield from _all_passed(name, cells)
        return
    check_shape(len(cells), len(keys), source)
    rest = cells if whole else cells.where(np.array([each is None for each in objects]))
    if rest.notna().any():
        yield name, rest
    for inner in keys:
        path = f"{name}.{inner}"
        if not whole or any(each.startswith(column_key(path)) for each in wanted):
            values = column_of([each.get(inner) if each else None for each in objects])
            yield from _expand(path, values.set_axis(cells.index), named, source, depth - 1)


def _all_passed(name: str, cells: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    """Of lists of assertions that make no columns of their own: whether all in each list passed."""
    if cells.dtype.kind != "O" or not any(map(_assertions, cells.dropna().head(_SAMPLE))):
        return
    found = [_assertions(cell) for cell in cells.tolist()]
    passed = column_of([None if each is None else all(each) for each in found])
    yield f"{name}.passed", passed.set_axis(cells.index)


def _assertions(cell: Any) -> list[bool] | None:
    items = _parsed(cell)
    if not isinstance(items, list):
        return None
    values = (item.get(key) for item in items if isinstance(item, dict) for key in _PASSED)
    return [value for value in values if isinstance(value, bool)]


def _objects(cells: pd.Series) -> list[dict[Any, Any] | None]:
    """The object in each cell; none at all if the first cells show that parsing is not worth it."""
    if cells.dtype.kind != "O":
        return []
    first = cells.head(_SAMPLE).dropna()
    first = first if len(first) else cells.dropna().head(_SAMPLE)
    if not any(
        (found := _object(cell)) and (found is cell or _has_result(found)) for cell in first
    ):
        return []
    return [_object(cell) for cell in cells.tolist()]


def _parsed(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        return parse_structure(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _object(cell: Any) -> dict[Any, Any] | None:
    """An object, its JSON or Python text, or a list of named objects such as a list of metrics."""
    items = _parsed(cell)
    if isinstance(items, list) and items and all(isinstance(item, dict) for item in items):
        for key in _NAMING_KEYS:
            names = [item.get(key) for item in items]
            if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
                return {item[key]: {k: item[k] for k in item if k != key} for item in items}
    return items if isinstance(items, dict) else None


def _has_result(value: Any, depth: int = _DEEPEST) -> bool:
    if isinstance(value, dict):
        return depth > 0 and any(_has_result(each, depth - 1) for each in value.values())
    return isinstance(value, int | float) or plain_word(str(value)) in VERDICT_WORDS
