"""The two tab-separated tables of a travelling file. Every cell is held to an allow-list."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from digline.runs.assembly import LARGEST_NUMBER, repeated_verdicts
from digline.runs.items.counts import TRAVELLING, list_fields, rename_fields
from digline.runs.pseudonyms import Namer, pattern
from digline.runs.rules import Rules
from digline.runs.storage.envelope import VERSION, damaged
from digline.runs.tables import (
    CASES,
    ERROR,
    STATUSES,
    UNLABELLED,
    VERDICTS,
    conform,
    decode,
    encode,
    shared,
)
from digline.stats.arrays import Ints

_NUMBER = r"^-?(0|[1-9][0-9]{0,9})(\.[0-9]{0,22}[1-9])?(e[+-][1-9][0-9]{0,2})?$"
_WHOLE = r"^(0|[1-9][0-9]{0,9})$"
_FLAG = "^[01]$"
_LARGEST = {"float64": LARGEST_NUMBER, "int32": 2**31 - 1, "int16": 2**15 - 1, "bool": 1}
_BLOCK = 2**16  # rows written at a time
_BY_BLOCK = pa.dictionary(pa.int32(), pa.string())  # each distinct value of a block is checked once


@dataclass(frozen=True)
class Column:
    pattern: str
    kind: str | None = None
    """Of the pseudonyms that it holds."""
    required: bool = False
    empty: bool = True
    """Whether a cell may be empty."""


def _named(kind: str, *, required: bool = False) -> Column:
    return Column(pattern(kind), kind, required=required, empty=not required)


CASE_COLUMNS = {
    "case_id": _named("case", required=True),
    "label": _named("class"),
    "group": _named("group"),
    "cluster": _named("cluster"),
    "expectation": _named("expectation"),
    "suspended": Column(_FLAG, empty=False),
}
VERDICT_COLUMNS = {
    "case_id": _named("case", required=True),
    "check": Column("^.+$", required=True, empty=False),
    "sample": Column(_WHOLE, empty=False),
    "status": Column(f"^({'|'.join(STATUSES)})$", required=True, empty=False),
    "score": Column(_NUMBER, required=True),
    "predicted": _named("class"),
    "cost": Column(_NUMBER),
    "latency": Column(_NUMBER),
    "threshold": Column(_NUMBER),
    "stated": Column(_FLAG, empty=False),
    "judge_sample": Column(_WHOLE, empty=False),
    "confirmation": Column(_FLAG, empty=False),
    "criteria": _named("expectation"),
    "counts": Column(TRAVELLING, "field"),
}
_COLUMNS_OF_VERSION_1 = {
    *("case_id", "label", "group", "cluster", "expectation", "suspended", "check", "sample"),
    *("status", "score", "predicted", "cost", "latency", "threshold", "stated", "judge_sample"),
    "confirmation",
}


@dataclass(frozen=True)
class Coded:
    """A column of text as positions among its distinct values; -1 where it is empty."""

    codes: Ints
    values: Any

    def series(self, shown: Any = None) -> pd.Series:
        return decode(self.codes, self.values if shown is None else shown)


Table = dict[str, Any]  # column: Coded, or an array of numbers


@dataclass(frozen=True)
class Rows:
    cases: Table
    verdicts: Table

    def pseudonyms(self) -> list[str]:
        named = [*map(self.verdicts.get, ("predicted", "criteria")), *self.cases.values()]
        columns = [each.values for each in named if isinstance(each, Coded)]
        fields = list_fields(self.verdicts["counts"].series()) if "counts" in self.verdicts else []
        return [*(name for values in columns for name in values.to_pylist()), *fields]

    def frames(self, names: Mapping[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The cases and the verdicts, with `names` in place of the pseudonyms that it knows."""
        known = pa.array(list(names), pa.large_string())
        real = pa.array(list(names.values()), pa.large_string())

        def shown(column: Coded) -> Any:
            return pc.coalesce(real.take(pc.index_in(column.values, known)), column.values)

        ids = shown(self.cases["case_id"])

        def text(name: str, column: Coded, kind: str | None) -> pd.Series:
            if name == "counts":
                return rename_fields(
                    column.series(), lambda fields: [names.get(each, each) for each in fields]
                )
            return column.series(ids if name == "case_id" else shown(column) if kind else None)

        def frame(title: str, table: Table, spec: Mapping[str, Column]) -> pd.DataFrame:
            columns = {
                name: shared(f"{title}.{name}", text(name, column, spec[name].kind))
                if isinstance(column, Coded)
                else pd.Series(column, copy=False)
                for name, column in table.items()
            }
            return pd.DataFrame(columns, copy=False)

        return (
            conform(frame("cases", self.cases, CASE_COLUMNS), CASES),
            conform(frame("verdicts", self.verdicts, VERDICT_COLUMNS), VERDICTS),
        )


def _escaped(check: str) -> str:
    return json.dumps(check, ensure_ascii=False)[1:-1]


def _declared_thresholds(check: Ints, checks: list[str], rules: Rules) -> Any:
    return np.array([rules.check(name).threshold for name in checks], dtype=float)[check]


def write(cases: pd.DataFrame, verdicts: pd.DataFrame, rules: Rules, namer: Namer) -> bytes:
    """Both tables, each after an empty line. A column that says nothing is left out."""
    ids = namer.many("case", cases["case_id"].tolist())
    check, found = pd.factorize(verdicts["check"])
    checks = found.tolist()
    threshold = _declared_thresholds(check, checks, rules)
    out = io.BytesIO()
    for frame, spec in ((cases, CASE_COLUMNS), (verdicts, VERDICT_COLUMNS)):
        columns = {}
        for name, column in spec.items():
            values = frame[name]
            if name == "case_id":
                values = decode(encode(values, cases["case_id"]), ids)
            elif name == "check":
                values = decode(check, [_escaped(each) for each in checks])
            elif name == "threshold":
                if np.array_equal(values, threshold, equal_nan=True):
                    continue
            elif not column.required and not (values.notna() if column.empty else values).any():
                continue
            elif column.pattern == _FLAG:
                values = values.astype("int8")
            elif name == "counts":
                values = rename_fields(values, partial(namer.many, "field"))
            elif column.kind:
                codes, names = pd.factorize(values)
                values = decode(codes, namer.many(column.kind, names.tolist()))
            columns[name] = pa.array(values, from_pandas=True)
        _write_table(pa.table(columns), out)
    return out.getvalue()


def _write_table(table: Any, out: io.BytesIO) -> None:
    out.write(("\n" + "\t".join(table.column_names) + "\n").encode())
    for batch in filter(len, table.to_batches(_BLOCK)):
        cells = [column.cast(pa.string()).fill_null("") for column in batch.columns]
        lines = pc.binary_join_element_wise(*cells, "\t")
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        out.write(whole[0].as_buffer())
        out.write(b"\n")


def read(
    content: bytes, checks: list[str], rules: Rules, path: Path, version: int = VERSION
) -> Rows:
    """Parse what `write` gives, and refuse anything else."""
    gap = content.find(b"\n\n")
    if gap < 0 or content[:1] != b"\n" or content[-1:] != b"\n" or b"\r" in content:
        raise damaged(path, "it does not hold a table of cases and a table of verdicts")
    whole = pa.py_buffer(content)
    reader = _Reader(path, "cases", whole[1 : gap + 1], CASE_COLUMNS)
    cases = {name: reader.column(name, CASES[name][0]) for name in reader.names}
    ids = cases["case_id"]
    reader.refuse(ids.codes != np.arange(len(ids.codes)), "case_id", "a case is listed twice")

    reader = _Reader(path, "verdicts", whole[gap + 2 :], VERDICT_COLUMNS)
    verdicts: Table = {
        "case_id": reader.case_ids(ids.values),
        "check": reader.among("check", [_escaped(each) for each in checks], checks),
        "status": reader.among("status", STATUSES, STATUSES),
    }
    for name in reader.names:
        if name not in verdicts:
            verdicts[name] = reader.column(name, VERDICTS[name][0])
    if "threshold" not in verdicts:
        verdicts["threshold"] = _declared_thresholds(verdicts["check"].codes, checks, rules)
    unjudged = np.isin(verdicts["status"].codes, (ERROR, UNLABELLED))
    reader.refuse(unjudged != np.isnan(verdicts["score"]), "score", "it contradicts the status")
    cell = np.int64(len(checks)) * verdicts["case_id"].codes + verdicts["check"].codes
    samples = (verdicts[name] for name in ("sample", "judge_sample") if name in verdicts)
    reader.refuse(repeated_verdicts(cell, *samples)[0], "case_id", "a verdict is listed twice")
    if version == 1 and {*cases, *verdicts} - _COLUMNS_OF_VERSION_1:
        raise damaged(path, "it has a column that format version 1 does not")
    return Rows(cases, verdicts)


class _Reader:
    """One table as text, which gives up each column once it is checked."""

    def __init__(self, path: Path, title: str, content: Any, spec: Mapping[str, Column]) -> None:
        self.path, self.title, self.spec = path, title, spec
        first = content[:256].to_pybytes().partition(b"\n")[0]
        self.names = first.decode(errors="replace").split("\t")
        if self.names != [name for name in spec if spec[name].required or name in self.names]:
            raise damaged(path, f"the table of {title} has an unknown, repeated or missing column")
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter="\t", quote_char=False, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={
                        n: pa.large_string() if spec[n].kind else _BY_BLOCK for n in self.names
                    },
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            raise damaged(path, f"a row of {title} does not have the table's cells") from None
        if not table.num_rows:
            raise damaged(path, f"the table of {title} is empty")
        self.texts = dict(zip(self.names, table.columns, strict=True))

    def refuse(self, wrong: Any, column: str, problem: str = "a value is not allowed") -> None:
        if wrong.any():
            row = int(np.argmax(wrong)) + 1
            raise damaged(self.path, f"in row {row} of {self.title}, column {column}, {problem}")

    def case_ids(self, ids: Any) -> Coded:
        codes = encode(self.texts.pop("case_id"), ids)
        self.refuse(codes < 0, "case_id")
        return Coded(codes, ids)

    def among(self, name: str, spelt: Sequence[str], values: Sequence[str]) -> Coded:
        known = pa.array(spelt, pa.string())
        codes = self._map(name, lambda texts: pc.index_in(texts, known).fill_null(-1), -1)
        self.refuse(codes < 0, name)
        del self.texts[name]
        return Coded(codes.astype(np.min_scalar_type(-len(values))), values)

    def column(self, name: str, dtype: str) -> Any:
        spec = self.spec[name]
        if spec.kind:
            self.texts[name] = pa.chunked_array(
                [self.texts[name].dictionary_encode().combine_chunks()]
            )
        allowed = self._map(name, lambda t: pc.match_substring_regex(t, spec.pattern), spec.empty)
        self.refuse(~allowed, name)
        if spec.kind:
            coded = self.texts.pop(name).chunk(0)
            return Coded(np.asarray(coded.indices.fill_null(-1)), coded.dictionary)
        numbers = self._map(name, lambda texts: texts.cast(pa.float64()), np.nan)
        del self.texts[name]
        self.refuse(np.abs(numbers) > _LARGEST[dtype], name)
        return numbers.astype(dtype, copy=False)

    def _map(self, name: str, convert: Callable[[Any], Any], empty: Any) -> Any:
        """`convert` applied to the distinct texts of each block, and spread over the rows."""
        return np.concatenate(
            [
                np.append(convert(block.dictionary), [empty])[block.indices.fill_null(-1)]
                for block in self.texts[name].chunks
                if len(block)
            ]
        )
