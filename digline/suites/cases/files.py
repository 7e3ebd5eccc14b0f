"""The records in a file of cases, each with its place."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.readers.documents import json_lines, parse_json
from digline.readers.file_types import content_of, type_of
from digline.readers.names import column_key
from digline.readers.tables.files import read_table
from digline.readers.text import read_bytes, read_text
from digline.suites.cases.case import COLUMNS

CaseSource = StrPath | pd.DataFrame | Iterable[Mapping[str, Any]]
Records = Iterator[tuple[str, Any]]


def case_records(source: CaseSource) -> Records:
    """From a JSON, JSON Lines, YAML, CSV or spreadsheet file, a DataFrame, or a list of dicts."""
    if isinstance(source, pd.DataFrame):
        table = source.astype(object).where(source.notna(), None)
        return _listed(table.to_dict("records"), "The DataFrame")
    if not isinstance(source, str | os.PathLike):
        return _listed(source if isinstance(source, Mapping) else list(source), "The cases")
    path = typed_path(source)
    if path.suffix.lower() in (".yaml", ".yml"):
        from digline.suites.cases.yaml_file import read_yaml

        return _listed(read_yaml(read_text(path), path.name), path.name)
    content = content_of(read_bytes(path), path.name)
    if type_of(content) == "JSON Lines":
        lines = json_lines(content.splitlines(), path.name)
        return ((f"{path.name}, line {number}", record) for number, record in lines)
    if path.suffix.lower() == ".json" or type_of(content) == "JSON":
        return _listed(parse_json(content, path.name), path.name)
    return _rows(path)


def _listed(document: Any, source: str) -> Records:
    if isinstance(document, Mapping):
        keys = {column_key(str(key)): value for key, value in document.items()}
        lists = [value for value in keys.values() if isinstance(value, list)]
        around = lists[0] if len(lists) == 1 else None
        document = [document] if keys.keys() & {"input", "turns"} else keys.get("cases", around)
    if not isinstance(document, list) or not document:
        raise DiglineError(f"{source}: there are no cases. Give a list of objects with an `input`.")
    return ((f"{source}, case {number}", record) for number, record in enumerate(document, 1))


def _rows(path: Path) -> Records:
    table = read_table(path, COLUMNS)
    if not {"input", "turns"} & {*table}:
        raise DiglineError(f"{path.name}: there are no cases. Give it a column called `input`.")
    if table.empty:
        raise DiglineError(f"{path.name}: there are no cases. Give it a row for each.")
    names = list(table.columns)
    for number, *cells in table.astype(object).where(table.notna(), None).itertuples():
        yield f"{path.name}, row {number}", dict(zip(names, cells, strict=True))
