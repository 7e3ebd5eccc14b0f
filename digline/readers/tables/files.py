"""Tables in any format, as people save them."""

import io
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.files import StrPath
from digline.readers.documents import json_lines, parse_json
from digline.readers.file_types import BINARY, content_of, type_of
from digline.readers.limits import MB
from digline.readers.log_safety import discreet, listed
from digline.readers.names import column_key
from digline.readers.tables.cells import trimmed
from digline.readers.tables.parsers import delimited, records, workbooks
from digline.readers.tables.table import Known, Table
from digline.readers.text import encoding_of, opened, read_bytes

FRAME = "The DataFrame"

KeysOf = Callable[[str], list[str]]


def read_table(
    source: StrPath | pd.DataFrame, expected: Collection[str], keys_of: KeysOf | None = None
) -> pd.DataFrame:
    """The text of a table's cells, indexed by the number of each row in its file.

    Parameters
    ----------
    source
        A DataFrame, or a CSV, TSV, xlsx, xls, ods, Parquet, JSON or JSON Lines file.
    expected
        Names of columns. They find the header and the sheet, and a column that has one of them
        in another letter case or spacing takes this spelling.
    keys_of
        The keys by which a column is looked for among those, if there are others than its own.

    Examples
    --------
    >>> read_table(pd.DataFrame({"Case ID": [7], "Label ": [" yes"]}), ["case_id", "label"])
      case_id label
    1       7   yes
    """
    spelling = _Spelling(expected, keys_of)
    if isinstance(source, pd.DataFrame):
        table = records.from_frame(source, FRAME, spelling.knows)
    else:
        name = Path(source).name
        sheets = read_tables(content_of(read_bytes(source), name), name, spelling.knows)
        merits = {at: sum(map(spelling.knows, each.cells.columns)) for at, each in sheets.items()}
        best = [sheet for sheet, merit in merits.items() if merit == max(merits.values())]
        if len(best) != 1:
            raise DiglineError(
                f"{name}: the table could be on any of the sheets {listed(best)}. "
                "Save the right one as a file of its own."
            )
        table = sheets[best[0]]
    names = spelling.of(list(table.cells.columns), table.source)
    cells = {name: trimmed(table.cells.iloc[:, at]) for at, name in enumerate(names)}
    return pd.DataFrame(cells, index=table.cells.index)


def stream_records(
    path: StrPath, expected: Collection[str]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the values of each row, as `read_table` names them.

    JSON Lines and CSV are read a row at a time, at any size. JSON keeps its types.
    """
    source, spelling = Path(path).name, _Spelling(expected)
    with opened(path) as file:
        raw = file.read(MB)
        if raw[:4] not in BINARY:
            # The sample must not end inside a character.
            whole = len(raw) < MB or b"\0" in raw[:4]
            encoding = encoding_of(raw if whole else raw.rstrip(bytes(range(128, 256))), source)
            start = raw.decode(encoding, "ignore").removeprefix("\ufeff")
            file.seek(0)
            lines = io.TextIOWrapper(file, encoding.replace("utf_8", "utf_8_sig"), newline="")
            if type_of(start.encode()) != "JSON" and not start.lstrip().startswith("```"):
                try:
                    yield from _stream(lines, start, spelling, source)
                except UnicodeError:
                    raise DiglineError(f"{source} mixes encodings. Save it as UTF-8.") from None
                return
            content = content_of(read_bytes(path), source)
            if type_of(content) == "JSON Lines":  # in a fence, or with a very long first line
                for number, record in json_lines(content.splitlines(), source):
                    yield number, spelling.respell(record, source)
                return
            document: Any = parse_json(content, source) if type_of(content) == "JSON" else None
            found: list[Any] = document if isinstance(document, list) else [document]
            # A list of records, or a log of one line.
            if all(isinstance(each, dict) and any(map(spelling.knows, each)) for each in found):
                for number, record in enumerate(found, 1):
                    yield number, spelling.respell(record, source)
                return
    table = read_table(path, expected).astype(object)
    for number, *row in table.where(table.notna(), None).itertuples():
        yield number, dict(zip(table.columns, row, strict=True))


def _stream(
    lines: io.TextIOBase, start: str, spelling: "_Spelling", source: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    if type_of(start.encode()) == "JSON Lines":
        for number, record in json_lines(map(str.encode, lines), source):
            yield number, spelling.respell(record, source)
        return
    separator, above, header = delimited.find_layout(start, spelling.knows)
    names = spelling.of(header, source)
    for number, row in delimited.rows_below(lines, separator, above, header, source):
        yield number, {name: cell.strip() or None for name, cell in zip(names, row, strict=True)}


def read_tables(content: bytes, source: str, known: Known) -> dict[str, Table]:
    """The tables in a file's content, by sheet. A file without sheets has one, called ""."""
    match type_of(content):
        case "Parquet":
            table = records.from_parquet(content, source, known)
        case "JSON Lines":
            table = records.from_json_lines(content, source)
        case "JSON":
            table = records.from_document(parse_json(content, source), source, known)
        case "CSV":
            table = delimited.read_delimited(content, source, known)
        case _:
            return workbooks.read_sheets(content, source, known)
    return {"": table}


class _Spelling:
    """Gives columns the names that a caller expects."""

    def __init__(self, expected: Collection[str], keys_of: KeysOf | None = None) -> None:
        self._keys_of = keys_of or (lambda name: [column_key(name)])
        self._expected = {column_key(name): name for name in expected}
        self._last: tuple[list[str], list[str]] = ([], [])

    def knows(self, name: str) -> bool:
        return self._find(name) is not None

    def _find(self, name: str) -> str | None:
        return next((self._expected[x] for x in self._keys_of(name) if x in self._expected), None)

    def respell(self, record: dict[str, Any], source: str) -> dict[str, Any]:
        return dict(zip(self.of(list(record), source), record.values(), strict=True))

    def of(self, header: list[str], source: str) -> list[str]:
        if header == self._last[0]:
            return self._last[1]
        names: list[str] = []
        for at, written in enumerate(header, 1):
            name = self._find(written) or written.strip()
            if name in names and self.knows(name):
                raise DiglineError(
                    f"{source}: two columns are called {discreet(name)!r}. Rename one."
                )
            names.append(f"{name} {at}" if name in names else name or f"column {at}")
        self._last = header, names
        return names
