"""CSV and its relatives, whatever separates the cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from digline.errors import DiglineError
from digline.readers.limits import LARGEST_FILE, MB, check_shape
from digline.readers.tables.cells import text_column
from digline.readers.tables.table import HEADER_SEARCH, Known, Table, find_header, under_header
from digline.readers.text import shown

_SEPARATORS = ",;\t|"
_QUOTE = ord('"')
_IN_CACHE = MB // 4
Row = tuple[int, list[str]]

csv.field_size_limit(LARGEST_FILE - 1)


def read_delimited(raw: bytes, source: str, known: Known) -> Table:
    """The table in UTF-8 text."""
    start = raw[:MB].decode(errors="ignore")
    separator, above, header = find_layout(start, known)
    check_shape(0, len(header), source)
    body = _read_regular(raw, separator, above, len(header))
    if body is None:
        lines = io.TextIOWrapper(io.BytesIO(raw), encoding="utf-8", newline="")
        rows = dict(shown(rows_below(lines, separator, above, header, source)))
        check_shape(len(rows), len(header), source)
        columns = [text_column([cell or None for cell in each]) for each in zip(*rows.values())]  # noqa: B905
        body = pd.DataFrame(dict(enumerate(columns))).set_axis(pd.Index(list(rows), dtype=int))
    return replace(under_header(body, header, source), separator=separator)


def find_layout(start: str, known: Known) -> tuple[str, int, list[str]]:
    """The separator, the number of rows above the header, and the header."""
    trials = []
    for separator in _SEPARATORS:
        reader = _reader(io.StringIO(start, newline=""), separator)
        rows = list(islice(reader, HEADER_SEARCH)) or [[]]
        merit, above = find_header(rows, known)
        trials.append((merit, (separator, above, rows[above])))
    return max(trials, key=lambda trial: trial[0])[1]


def rows_below(
    lines: Iterable[str], separator: str, above: int, header: Sequence[str], source: str
) -> Iterator[Row]:
    """Each row that is not blank, as wide as the header, numbered as a spreadsheet would."""
    consumed: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    width = len(header)
    named = max((at + 1 for at, name in enumerate(header) if name.strip()), default=0)
    previous = above + 1
    for number, row in enumerate(_reader(noted(), separator), 1):
        if number > above + 1 and "".join(row).strip():
            problem = None
            if (len(consumed) > 1 or consumed[0].count('"') % 2) and _misquoted(
                consumed, separator
            ):
                problem = "a quotation mark is never closed. Close it, or export the file again."
            elif len(row) > width and "".join(row[named:]).strip():
                problem = (
                    f"{len(row)} cells under a header of {width}. Put quotes around any cell that "
                    "holds the separator, such as a number with a decimal comma."
                )
            elif len(row) < named and number == previous + 1 and consumed[-1][-1] not in "\r\n":
                problem = "the last row stops short, so the file is truncated. Export it again."
            if problem:
                raise DiglineError(f"{source}, row {number}: {problem}")
            previous = number
            yield number, row if len(row) == width else (row + [""] * width)[:width]
        consumed.clear()


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _misquoted(lines: list[str], separator: str) -> bool:
    """Whether a stray quotation mark has swallowed the rows after it."""
    after_quote = re.compile(f'" +(?=[{separator}\r\n]|$)')
    try:
        list(_reader((after_quote.sub('"', line) for line in lines), separator, strict=True))
    except csv.Error:
        return True
    return False


def _read_regular(raw: bytes, separator: str, above: int, width: int) -> pd.DataFrame | None:
    """The rows below the header, ten times faster; None if the file is in any way irregular."""
    titles = raw[:MB].splitlines(keepends=True)[:above] if above else []
    rest = memoryview(raw)[sum(map(len, titles)) :]
    if not width or any(line.count(b'"') % 2 for line in titles):
        return None
    if not rest or not _quotes_are_regular(rest, separator):
        return None
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(rest),
            pyarrow.csv.ReadOptions(column_names=names, block_size=4 * MB),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowException:
        return None
    body: pd.DataFrame = table.slice(1).to_pandas()
    return body.set_axis(pd.RangeIndex(len(body)) + above + 2)


def _quotes_are_regular(raw: memoryview, separator: str) -> bool:
    """Whether every quotation mark opens a cell, closes one, or is doubled inside one."""
    data, edges, inside = np.frombuffer(raw, np.uint8), f'{separator}"\r\n'.encode(), 0
    for start in range(0, len(data), _IN_CACHE):
        quotes = start + np.flatnonzero(data[start : start + _IN_CACHE] == _QUOTE)
        beside = np.concatenate([quotes[inside::2] - 1, quotes[1 - inside :: 2] + 1])
        if data.take(beside, mode="clip").tobytes().translate(None, edges):
            return False
        inside = (inside + len(quotes)) % 2
    return not inside
