"""The third table of a travelling file: keyed digests of the columns that were not read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from digline.runs.pseudonyms import Key, Namer
from digline.runs.storage.envelope import damaged
from digline.runs.unread import FAULT

SIZE = 4  # bytes of a cell: a change to one case goes unseen once in four billion times

Digests = NDArray[np.uint32]
"""One row per case, one column per unread column."""


def digest_cells(key: Key, table: pd.DataFrame, cases: list[str], columns: list[str]) -> Digests:
    """Key each digest together with the pseudonyms of its case and its column.

    Equal values then give unrelated cells, and a guess at a value cannot be tested without the key.
    """
    messages = np.empty(len(cases), [("case", "S17"), ("value", ">u8")])
    messages["case"] = cases
    cells = np.empty((len(cases), len(columns)), np.uint32)
    for at, column in enumerate(columns):
        messages["value"] = table.iloc[:, at]
        each = messages.view(f"V{messages.itemsize}").tolist()
        cells[:, at] = np.frombuffer(key.digests("unread", column.encode(), each, SIZE), ">u4")
        cells[messages["value"] == FAULT, at] = FAULT
    return cells


def write(table: pd.DataFrame, case_ids: pd.Series, namer: Namer) -> tuple[list[str], bytes]:
    """The pseudonyms of the columns, and the table. With `namer.keep` it is keyed already."""
    if table.columns.empty:
        return [], b""
    table = table.reindex(case_ids, fill_value=0)
    columns = namer.many("column", list(table.columns))
    if namer.keep:
        return columns, _text(columns, table.to_numpy(np.uint32))
    cases = namer.key.pseudonyms("case", case_ids.tolist())
    return columns, _text(columns, digest_cells(namer.key, table, cases, columns))


def _text(columns: Sequence[str], cells: Digests) -> bytes:
    text = bytearray(cells.astype(">u4").tobytes().hex("\t", SIZE) + "\n", "ascii")
    np.frombuffer(text, np.uint8).reshape(len(cells), -1)[:, -1] = ord("\n")
    return ("\n" + "\t".join(columns) + "\n").encode() + text


def split(content: bytes, columns: Sequence[str], cases: int, path: Path) -> tuple[bytes, Digests]:
    """Take this table off the end of a file's rows, and refuse what `write` does not give."""
    if not columns:
        return content, np.empty((cases, 0), np.uint32)
    start = content.rfind(b"\n\n") + 1
    try:
        cells = np.frombuffer(bytes.fromhex(content[start:].split(b"\n", 2)[2].decode()), ">u4")
        found = cells.astype(np.uint32).reshape(cases, len(columns))
        if _text(columns, found) == content[start:] and len(set(columns)) == len(columns):
            return content[:start], found
    except (ValueError, IndexError):
        pass
    raise damaged(path, "the table of unread columns holds something other than digests")
