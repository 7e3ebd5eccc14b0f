"""Slices of the cases by a column's values, by ranges of a number and by the words of a text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from digline.analysis.explain.terms import Tokens, indicator, split_into_blocks
from digline.stats.arrays import Bools, Floats, Ints
from digline.stats.slices import MIN_CLUSTERS, Sparse

CUTS = 50
"""A number is cut at this many quantiles."""
MOST_LEVELS = 12
"""A column with more values than this may be a number or a text, rather than a category."""
EPOCH = pd.Timestamp("1970-01-01")
"""A range of dates is cut at a number of days since this one."""
_ISO_DAY = r"\d{4}-\d\d-\d\d"


@dataclass(frozen=True)
class Slices:
    """Slices of one kind, one for each value."""

    kind: str
    """The key of their words in the catalogue."""
    field: str
    members: Sparse
    """Cases by slices."""
    values: pd.Index
    handicap: float = 0.0
    """In units of log odds. Where two slices explain as much, the plainer one should win."""
    vague: bool = False
    """Many faults have this symptom, so it is reported only once nothing more telling is left."""

    def select(self, columns: Bools | Ints) -> "Slices":
        return replace(self, members=self.members[:, columns], values=self.values[columns])

    def without_empty(self) -> "Slices":
        return self.select(self.members.sum(axis=0) > 0)


def join_blocks(blocks: Iterable[Iterable[Slices]]) -> list[Slices]:
    """The slices of all cases, from the same kinds of slices for each block of cases in turn."""
    return [_join(parts) for parts in zip(*map(list, blocks), strict=True)]


def _join(parts: Sequence[Slices]) -> Slices:
    """Values that too few cases have to be tested are left out, which most phrases are."""
    code, values = pd.factorize(parts[0].values.append([each.values for each in parts[1:]]))
    sizes = np.concatenate([each.members.sum(axis=0) for each in parts])
    kept = np.bincount(code, sizes, len(values)) >= MIN_CLUSTERS
    place, blocks = np.cumsum(kept, dtype=np.int32) - 1, []
    for each in parts:
        own, code = np.split(code, [len(each.values)])
        used = each.members[:, kept[own]].tocsr()
        entries = np.ones(used.nnz, np.float32), place[own[kept[own]]][used.indices], used.indptr
        blocks.append(sparse.csr_array(entries, shape=(used.shape[0], kept.sum())))
    return replace(parts[0], members=sparse.vstack(blocks, format="csr"), values=values[kept])


def slice_by_value(kind: str, field: str, column: pd.Series) -> Slices:
    codes, values = pd.factorize(column)
    known = np.flatnonzero(codes >= 0)
    members = indicator(known, codes[known], (len(column), len(values)))
    return Slices(kind, field, members, values)


def slice_by_prefix(ids: pd.Series) -> Slices:
    """By the letters that an id starts with, which often name the case's kind or origin."""
    prefix = ids.str.replace(r"(?s)[-_./:#\s\d].*", "", regex=True)
    return replace(slice_by_value("prefix", "case_id", prefix.mask(prefix == "")), handicap=3)


def slice_by_range(
    kind: str, field: str, numbers: Floats, centre: float | None = None
) -> Iterator[Slices]:
    """The cases at or above, and at or below, each cut; with a `centre`, only away from it."""
    known = numbers[np.isfinite(numbers)]
    if not len(known):
        return
    tails = np.r_[0.5 ** np.arange(6, 12), np.arange(1, CUTS) / CUTS]
    for side, sign in (("above", 1), ("below", -1)):
        cuts = np.unique(np.quantile(sign * known, 1 - tails, method="higher"))
        cuts = cuts if centre is None else cuts[cuts > sign * centre]
        members = sparse.csr_array(sign * numbers[:, None] >= cuts, dtype=np.float32)
        yield Slices(f"{kind}_{side}", field, members, pd.Index(sign * cuts), 0.5)


def slice_by_text(kind: str, field: str, texts: pd.Series) -> Iterator[Slices]:
    """By length, by each word, phrase and symbol, and by the lack of a word that most have."""
    lengths = np.asarray(texts.str.len(), float)
    yield from slice_by_range(f"{kind}_length", field, lengths)
    blocks = (texts.iloc[each] for each in split_into_blocks(np.nan_to_num(lengths)))
    words, *others = join_blocks(_slice_by_terms(kind, field, each) for each in blocks)
    # Words that always come together tie and the first wins, so "refund" goes before "a".
    words = words.select(np.argsort(-words.values.str.len(), kind="stable"))
    yield from (words, *others)
    usual = words.select(words.members.sum(axis=0) > len(texts) / 2)
    lacking = (usual.members.toarray() == 0) & texts.notna().to_numpy()[:, None]
    members = sparse.csr_array(lacking, dtype=np.float32)
    yield Slices(f"{kind}_lacks", field, members, usual.values, 2)


def _slice_by_terms(kind: str, field: str, texts: pd.Series) -> Iterator[Slices]:
    text, distinct = pd.factorize(texts.fillna(""))
    tokens = Tokens(distinct)
    found = [("mentions", tokens.words(), 0.5), ("mentions", tokens.phrases(), 2)]
    found += [(name, terms, 4) for name, terms in tokens.symbols().items()]
    for name, (holds, values), handicap in found:
        yield Slices(f"{kind}_{name}", field, holds.tocsr()[text], values, handicap)


def slice_by_column(field: str, column: pd.Series, stable: bool) -> Iterator[Slices]:
    """By whatever the column holds. A number that is `stable` may also be a category's code."""
    if column.isna().any():
        yield slice_by_value("blank", field, pd.Series("", column.index).where(column.isna()))
    codes, values = pd.factorize(column)
    head = pd.Series(values[:200]).str.replace(",", ".")
    numeric = len(values) > 2 and pd.to_numeric(head, errors="coerce").notna().mean() > 0.9
    if stable or not numeric:
        yield slice_by_value("value", field, column)
    if numeric:
        numbers = pd.to_numeric(pd.Series(values).str.replace(",", "."), errors="coerce")
        yield from slice_by_range("number", field, np.r_[numbers, np.nan][codes])
    elif len(values) > 2 and head.str.match(_ISO_DAY).mean() > 0.9:
        days = pd.to_datetime(pd.Series(values).str[:10], format="%Y-%m-%d", errors="coerce")
        yield from slice_by_range("day", field, np.r_[(days - EPOCH).dt.days, np.nan][codes])
    elif len(values) > MOST_LEVELS and head.str.contains(" ").mean() > 0.5:
        yield from slice_by_text("text", field, column)
