"""Tables from JSON records, Parquet and DataFrames."""

import io
from collections.abc import Mapping
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa

from digline.readers.documents import as_text, json_lines
from digline.readers.limits import (
    LARGEST_FILE,
    MB,
    NoResults,
    check_shape,
    damaged,
    largest_expansion,
    too_large,
)
from digline.readers.tables.cells import text_column
from digline.readers.tables.table import Known, Table, data_rows
from digline.readers.text import shown

_FLAT_TYPES = {str: pa.large_string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}
_LARGEST_EXACT = 2**53
_MOST_SUMMARIES = 9


def from_frame(frame: pd.DataFrame, source: str, known: Known) -> Table:
    """A DataFrame's columns, and those levels of its index that have a known name."""
    levels = [name for name in frame.index.names if name not in frame and known(str(name))]
    cells = frame.reset_index(levels) if levels else frame
    cells = cells.set_axis([(as_text(name) or "").strip() for name in cells.columns], axis=1)
    for at, dtype in enumerate(cells.dtypes):
        if str(dtype).lower() == "float32":  # widened as it is, 0.1 would be 0.10000000149
            shortest = pa.array(cells.iloc[:, at]).cast(pa.string())
            cells.isetitem(at, shortest.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return data_rows(cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), source)


def from_parquet(raw: bytes, source: str, known: Known) -> Table:
    """The table in a Parquet file."""
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns, source)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        if size > min(LARGEST_FILE, largest_expansion(len(raw))):
            raise too_large(source)
        table = file.read()
        table.validate(full=True)
        # Without pandas' own notes, a saved index is one more column.
        frame = table.replace_schema_metadata().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError, ValueError):
        raise damaged(source, "Parquet") from None
    return from_frame(frame.drop(columns="__index_level_0__", errors="ignore"), source, known)


def from_document(document: Any, source: str, known: Known) -> Table:
    """The table in a list of objects, an object around such a list, or what pandas writes."""
    if isinstance(document, dict):
        values = list(document.values())
        inner = [each for value in values if isinstance(value, dict) for each in value.values()]
        lists = [each for each in values + inner if _is_records(each)]
        tables = [each for each in lists if sum(map(known, each[0])) > 1]
        if {"columns", "data"} <= document.keys() and _all(document["data"], list):
            names = document["columns"] if _all(document["columns"], str) else []
            document = [dict(zip(names, row, strict=False)) for row in document["data"]]
        elif _all(values, dict) and not any(map(known, document)) and _are_cases(values, known):
            document = [{"case_id": key, **row} for key, row in document.items()]
        elif len(tables) == 1:
            document = tables[0]
        elif len(lists) == 1 and sum(map(known, lists[0][0])) >= sum(map(known, document)):
            document = lists[0]
        elif not any(map(known, document)):
            document = None
        elif _all(values, dict) or (_all(values, list) and len(set(map(len, values))) == 1):
            rows: dict[Any, dict[str, Any]] = {}
            for name, column in document.items():
                for row, cell in column.items() if isinstance(column, dict) else enumerate(column):
                    rows.setdefault(row, {})[name] = cell
            document = list(rows.values())
        else:
            document = [document]
    if not _is_records(document):
        raise NoResults(
            f"{source}: there are no results in it: this JSON is neither a list of rows nor a file "
            "of an evaluation tool that digline knows. Give one object per row."
        )
    return _from_records(dict(enumerate(document, 1)), source)


def from_json_lines(raw: bytes, source: str) -> Table:
    """The table with one object on each line."""
    flat = _read_flat(raw, source)
    if flat is not None:
        return data_rows(flat, source)
    return _from_records(dict(json_lines(shown(raw.splitlines()), source)), source)


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _is_records(value: Any) -> bool:
    return bool(value) and _all(value, dict)


def _are_cases(objects: list[dict[str, Any]], known: Known) -> bool:
    """Whether the values of an object are rows, with the ids for keys, and not summaries."""
    keys = {frozenset(each) for each in objects}
    has_text = all(any(isinstance(cell, str) for cell in each.values()) for each in objects)
    are_cases = len(objects) > (1 if has_text else _MOST_SUMMARIES)
    return are_cases and len(keys) == 1 and any(map(known, objects[0]))


def _from_records(records: Mapping[int, dict[str, Any]], source: str) -> Table:
    names = list({name: None for record in records.values() for name in record})
    check_shape(len(records), len(names), source)
    columns = [column_of([record.get(name) for record in records.values()]) for name in names]
    cells = pd.DataFrame(dict(enumerate(columns)), index=range(len(records)))
    cells = cells.set_axis(list(records)).set_axis([name.strip() for name in names], axis=1)
    return data_rows(cells, source)


def column_of(values: list[Any]) -> pd.Series:
    """JSON values as a column of text, of numbers or of objects."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        return text_column(values)
    exact = kinds <= {int, float} and all(
        abs(value) < _LARGEST_EXACT for value in values if type(value) is int
    )
    return pd.Series(values, dtype="float64" if exact else object)


def _read_flat(raw: bytes, source: str) -> pd.DataFrame | None:
    """Lines that all have the plain types of the first ones, five times faster; else None."""
    import pyarrow.json

    if len(raw) < MB or b"\n" not in raw[:MB]:
        return None
    first = [record for _, record in json_lines(islice(io.BytesIO(raw), 200), source)]
    types = {name: pa.large_string() for record in first for name in record}
    for record in first:
        types |= {
            key: _FLAT_TYPES.get(type(each)) for key, each in record.items() if each is not None
        }
    if None in types.values():
        return None
    options = pyarrow.json.ParseOptions(
        explicit_schema=pa.schema(types), unexpected_field_behavior="error"
    )
    try:
        table = pyarrow.json.read_json(pa.BufferReader(raw), parse_options=options)
    except pa.ArrowException:
        return None
    cells: pd.DataFrame = table.to_pandas()
    rounded = (cells.select_dtypes("float").abs() >= _LARGEST_EXACT).any(axis=None)
    if rounded or len(cells) != raw.count(b"\n") + (not raw.endswith(b"\n")):
        return None
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1)).rename(columns=str.strip)
