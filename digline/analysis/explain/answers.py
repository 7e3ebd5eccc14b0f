"""Slices of the cases by what is new, or gone, in their outputs and in the judge's reasons."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import orjson
import pandas as pd
from scipy import sparse

from digline.analysis.explain.slices import Slices, join_blocks, slice_by_range
from digline.analysis.explain.terms import Terms, Tokens, indicator
from digline.analysis.explain.texts import Texts
from digline.stats.arrays import Floats, divide
from digline.stats.slices import Sparse

MOST_FIELDS = 50
LEAST_GROWTH = 1.2
"""A length that changed by a smaller factor is taken to be the same."""
MAJORITY = 0.501
"""Over half of a case's samples, whatever the rounding of their shares."""
_SHAPES = ("empty", "field", "field_empty", "field_json", "json")


def slice_by_change(field: str, texts: Texts) -> Iterator[Slices]:
    """A term is new in a case when most of its samples have it now, and most did not before."""
    if not texts.in_candidate(field):
        return
    if field != "output":
        yield from join_blocks(_Answers(field, *each).by_wording() for each in texts.blocks(field))
        return
    blocks, growth = [], []
    for rows, cases in texts.blocks(field):
        outputs = _Answers(field, _with_empty_outputs(rows), cases)
        blocks.append([*outputs.by_wording(), *outputs.by_form()])
        growth.append(outputs.growth())
    yield from join_blocks(blocks)
    for each in slice_by_range("growth", field, np.concatenate(growth), 1):
        yield replace(each, vague=True)


def _with_empty_outputs(rows: pd.DataFrame) -> pd.DataFrame:
    """An empty cell is no row of the payload."""
    absent = np.setdiff1d(rows["case"], rows["case"][rows["after"]])
    empty = pd.DataFrame({"case": absent, "check": -1, "after": True, "text": ""})
    return pd.concat([rows, empty], ignore_index=True)


class _Answers:
    """The outputs or the reasons of one block of cases, before and after."""

    def __init__(self, field: str, rows: pd.DataFrame, cases: int) -> None:
        text, self._texts = pd.factorize(rows["text"])
        self._field, self._tokens = field, Tokens(self._texts)
        case, after = rows["case"].to_numpy(np.int32), rows["after"].to_numpy()
        asked = pd.factorize((rows["check"].to_numpy(np.int64) * cases + case) * 2 + after)[0]
        share = 1 / np.bincount(asked)[asked]
        self._shares = [
            sparse.csc_array(
                (share[side].astype(np.float32), (case[side], text[side].astype(np.int32))),
                shape=(cases, len(self._texts)),
            )
            for side in (~after, after)
        ]
        """Cases by texts, for each side: the share of a case's samples that gave each."""

    def by_wording(self) -> Iterator[Slices]:
        new, gone = self._changes("says", "dropped", self._tokens.words())
        yield replace(new, handicap=1)
        if self._field == "output":
            yield replace(gone, handicap=3)
        new, _ = self._changes("says", "dropped", self._tokens.phrases())
        yield replace(new, handicap=2)

    def by_form(self) -> Iterator[Slices]:
        for kind, terms in self._tokens.symbols().items():
            for each in self._changes(kind, f"{kind}_gone", terms):
                yield replace(each, handicap=3, vague=True)
        for shape, terms in _find_shapes(self._texts).items():
            new, gone = self._changes(shape, f"{shape}_gone", terms)
            if shape == "field":
                yield from (replace(each, handicap=1) for each in (new, gone))
            elif shape == "json":
                yield from (new, replace(gone, kind="not_json", vague=False))
            else:
                yield new

    def growth(self) -> Floats:
        """For each case, the length of its texts now over their length before."""
        before, after = (side @ self._texts.str.len().to_numpy(float) for side in self._shares)
        ratio = divide(after, before).round(2)
        return np.where((ratio > 1 / LEAST_GROWTH) & (ratio < LEAST_GROWTH), 1, ratio)

    def _changes(self, new: str, gone: str, terms: Terms) -> tuple[Slices, Slices]:
        """By the terms that are new and by those that are gone, as slices of these kinds."""
        holds, values = terms
        before, after = (_find_majorities(side @ holds) for side in self._shares)
        return (
            Slices(new, self._field, after > before, values).without_empty(),
            Slices(gone, self._field, before > after, values, vague=True).without_empty(),
        )


def _find_majorities(shares: Sparse) -> Sparse:
    # `shares > MAJORITY` would first sort every column.
    shares.data = shares.data > MAJORITY
    shares.eliminate_zeros()
    return shares


def _find_shapes(texts: pd.Index) -> dict[str, Terms]:
    """For each fact about a text's form, which texts it is true of, and of which field."""
    stripped = texts.str.strip()
    found: dict[str, list[tuple[int, str]]] = {shape: [] for shape in _SHAPES}
    found["empty"] = [(int(at), "") for at in np.flatnonzero(stripped == "")]
    candidates = np.flatnonzero(stripped.str.startswith(("{", "[")))
    for at, text in zip(candidates.tolist(), stripped[candidates].tolist(), strict=True):
        with suppress(orjson.JSONDecodeError):
            for shape, name in (("json", ""), *_describe_fields(orjson.loads(text), "")):
                found[shape].append((at, name))
    return {shape: _as_terms(facts, len(texts)) for shape, facts in found.items()}


def _as_terms(facts: list[tuple[int, str]], texts: int) -> Terms:
    codes, names = pd.factorize(pd.Index([name for _, name in facts], dtype="str"))
    return indicator(np.array([at for at, _ in facts]), codes, (texts, len(names))), names


def _describe_fields(value: object, path: str) -> Iterator[tuple[str, str]]:
    for key, inner in list(value.items())[:MOST_FIELDS] if isinstance(value, dict) else ():
        yield "field", path + key
        if inner in (None, "", [], {}):
            yield "field_empty", path + key
        elif isinstance(inner, str) and '{"' in inner:
            yield "field_json", path + key
        elif not path:
            yield from _describe_fields(inner, f"{key}.")
