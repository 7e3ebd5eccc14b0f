"""The words, two-word phrases and symbols of texts, found in Arrow without a Python loop."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from digline.stats.arrays import Bools, Ints
from digline.stats.slices import Sparse

LONGEST_TEXT = 20_000
LONGEST_PHRASE = 8
DIGIT = "0"
_CHARACTERS_AT_A_TIME = 2**21  # each takes some tens of bytes while its text is split
_BETWEEN_WORDS = r"[^\pL\pN\pM_]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"

Terms = tuple[Sparse, pd.Index]
"""Which text holds which term, and the terms."""


def _count(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """How often each place is given."""
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    # Rows that come in order need no sorting within a column.
    return sparse.csc_array((np.ones(len(rows), np.float32), places), shape=shape).tocsr()


def indicator(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """Ones at these places, however often each is given."""
    matrix = _count(rows, columns, shape)
    matrix.data[:] = 1
    return matrix


def _split(texts: Any) -> tuple[Any, Any]:
    """Each text as a list of the chunks between its spaces, and all those chunks, encoded."""
    whole = pa.chunked_array(pa.array(texts, pa.large_string(), from_pandas=True)).combine_chunks()
    if (pc.max(pc.binary_length(whole)).as_py() or 0) > LONGEST_TEXT:
        whole = pc.utf8_slice_codeunits(whole, 0, LONGEST_TEXT)
    # Only the distinct chunks between spaces meet a regular expression, which is the slow step.
    spaced = pc.ascii_split_whitespace(whole)
    return spaced, spaced.flatten().dictionary_encode()


def _tokenize(spaced: Any, chunks: Any) -> tuple[Ints, Ints, Bools, Any]:
    """By word: its text, its code and whether it starts a sentence. Lastly the vocabulary."""
    lowered = pc.replace_substring_regex(pc.utf8_lower(chunks.dictionary), _UNSPACED, r" \1 ")
    split = pc.split_pattern_regex(lowered, _BETWEEN_WORDS)
    words = split.flatten().dictionary_encode()
    by_chunk = pa.ListArray.from_arrays(split.offsets, words.indices).take(chunks.indices)
    word = by_chunk.flatten().to_numpy()
    real = np.asarray(pc.not_equal(words.dictionary, ""))[word]
    chunk = by_chunk.value_parent_indices().to_numpy()[real]
    text = spaced.value_parent_indices().to_numpy().astype(np.int32)[chunk]
    stops = np.asarray(pc.match_substring_regex(chunks.dictionary, "[.!?]$"))[chunks.indices]
    starts = np.ones(len(chunk), dtype=bool)
    starts[1:] = (text[1:] != text[:-1]) | (stops[chunk[:-1]] & (chunk[1:] != chunk[:-1]))
    return text, word[real], starts, words.dictionary


def _find_symbols(spaced: Any, chunks: Any) -> Terms:
    """The characters that are no part of a word's spelling. Every digit counts as `DIGIT`."""
    rest = pc.replace_substring_regex(chunks.dictionary, r"[\pL\pM\pZ\pC]+", "")
    rest = pc.replace_substring_regex(rest, r"\pN+", DIGIT).dictionary_encode()
    spelt = pd.Series(rest.dictionary.to_pylist(), dtype=object).map(list).explode().dropna()
    symbol, symbols = pd.factorize(spelt)
    made_of = indicator(spelt.index.to_numpy(), symbol, (len(rest.dictionary), len(symbols)))
    used = np.flatnonzero(np.asarray(pc.not_equal(rest.dictionary_decode(), ""))[chunks.indices])
    text = np.searchsorted(spaced.offsets.to_numpy(), used, side="right") - 1
    codes = rest.indices.to_numpy()[chunks.indices.to_numpy()[used]]
    holds = indicator(text, codes, (len(spaced), len(rest.dictionary))) @ made_of
    return holds.sign(), pd.Index(symbols, dtype="str")


def _count_terms(texts: pd.Series) -> tuple[Terms, Terms, Terms]:
    """The words, the pairs of words and the symbols. A pair is a number in base `len(words)`."""
    split = _split(texts)
    text, word, starts, vocabulary = _tokenize(*split)
    joined = np.flatnonzero(~starts[1:])
    pair, pairs = pd.factorize(word[joined].astype(np.int64) * len(vocabulary) + word[joined + 1])
    return (
        (_count(text, word, (len(texts), len(vocabulary))), pd.Index(vocabulary, dtype="str")),
        (_count(text[joined], pair, (len(texts), len(pairs))), pd.Index(pairs)),
        _find_symbols(*split),
    )


def _join(blocks: Sequence[Terms], weights: Sequence[Ints], least: int) -> Terms:
    """The blocks one below another, with the terms that occur `least` times in all."""
    code, terms = blocks[0][1].append([names for _, names in blocks[1:]]).factorize()
    totals = [weight @ counts for weight, (counts, _) in zip(weights, blocks, strict=True)]
    kept = np.bincount(code, np.concatenate(totals), len(terms)) >= least
    place, parts = np.cumsum(kept, dtype=np.int32) - 1, []
    for counts, _ in blocks:
        own, code = np.split(code, [counts.shape[1]])
        used = counts[:, kept[own]]
        columns = place[own[kept[own]]][used.indices]
        parts.append(
            sparse.csr_array(
                (np.ones(used.nnz, np.float32), columns, used.indptr), (counts.shape[0], kept.sum())
            )
        )
    return sparse.vstack(parts, format="csr"), pd.Index(terms[kept])


def find_terms(texts: pd.Series, weights: Ints, least: int) -> dict[str, Terms]:
    """Each `word` and `phrase` that occurs `least` times, and each `symbol` and any `digit`.

    A text counts `weights` times.
    """
    block = np.cumsum(texts.str.len().fillna(0).to_numpy(int)) // _CHARACTERS_AT_A_TIME
    edges = [0, *np.flatnonzero(np.diff(block)) + 1, len(texts)]
    spans = [slice(*each) for each in pairwise(edges)]
    words, pairs, marks = zip(*(_count_terms(texts.iloc[each]) for each in spans), strict=True)
    by_block = [weights[each] for each in spans]
    vocabulary = words[0][1].append([names for _, names in words[1:]]).unique()

    def renumbered(pairs: Terms, words: Terms) -> Terms:
        code = vocabulary.get_indexer(words[1])
        first, second = np.divmod(pairs[1].to_numpy(), len(code) or 1)
        return pairs[0], pd.Index(code[first] * len(vocabulary) + code[second])

    phrases, frequent = _join(list(map(renumbered, pairs, words)), by_block, least)
    first, second = map(vocabulary.take, np.divmod(frequent.to_numpy(), len(vocabulary) or 1))
    marked, symbols = _join(marks, by_block, 0)
    return {
        "word": _join(words, by_block, least),
        "phrase": (phrases, first + " " + second),
        "symbol": (marked[:, symbols != DIGIT], symbols[symbols != DIGIT]),
        "digit": (marked[:, symbols == DIGIT], symbols[symbols == DIGIT]),
    }


def term_pattern(term: str) -> re.Pattern[str]:
    """Finds a term as the text spells it."""
    words = r"\W*".join(map(re.escape, term.split()))
    return re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)


def extend_term(term: str, texts: pd.Series, case: Ints, share: float) -> tuple[str, Ints]:
    """The longest run of words around `term` that this share of the cases have, and those cases."""
    text, word, starts, vocabulary = _tokenize(*_split(texts))
    words = np.array(vocabulary.to_pylist(), dtype=object)[word]
    pieces, owner = np.split(words, np.flatnonzero(starts))[1:], case[text[starts]]
    lines = pd.Series([f" {' '.join(each)} " for each in pieces], dtype="str")

    def holding(phrase: str) -> Bools:
        return lines.str.contains(f" {phrase} ", regex=False).to_numpy()

    left, _, right = "".join(lines[holding(term)].mode()[:1]).partition(f" {term} ")
    for form, neighbours in (("{0} {1}", right.split()), ("{1} {0}", left.split()[::-1])):
        for neighbour in neighbours[: LONGEST_PHRASE - len(term.split())]:
            longer = form.format(term, neighbour)
            if len(np.unique(owner[holding(longer)])) < share * len(np.unique(case)):
                break
            term = longer
    return term, owner[holding(term)]
