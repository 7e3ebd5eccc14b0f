"""The words, two-word phrases and symbols of texts, found in Arrow without a Python loop."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from digline.stats.arrays import Bools, Floats, Ints, distinct
from digline.stats.slices import Sparse

LONGEST_TEXT = 20_000
LONGEST_PHRASE = 8
DIGIT = "0"
_CHARACTERS_AT_A_TIME = 2**22  # each takes some tens of bytes while its text is split
_BETWEEN_WORDS = r"[^\pL\pN\pM_]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"

Terms = tuple[Sparse, pd.Index]
"""Which text holds which term, and the terms."""


def indicator(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """Ones at these places, however often each is given."""
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return sparse.csr_array((np.ones(len(rows), bool), places), shape=shape).astype(np.float32)


def split_into_blocks(lengths: Floats | Ints) -> list[slice]:
    """Consecutive ranges of texts of these lengths, each small enough to be split at once."""
    block = np.cumsum(lengths) // _CHARACTERS_AT_A_TIME
    edges = [0, *(np.flatnonzero(np.diff(block)) + 1).tolist(), len(lengths)]
    return [slice(*each) for each in pairwise(edges)]


class Tokens:
    """The terms of one block of texts.

    A chunk is what stands between two spaces. Only the distinct chunks meet a regular expression,
    which is the slow step.
    """

    def __init__(self, texts: pd.Series | pd.Index) -> None:
        whole = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
        if (pc.max(pc.binary_length(whole)).as_py() or 0) > LONGEST_TEXT:
            whole = pc.utf8_slice_codeunits(whole, 0, LONGEST_TEXT)
        spaced = pc.ascii_split_whitespace(whole)
        self._chunks = spaced.flatten().dictionary_encode()
        self._chunk_offsets = spaced.offsets.to_numpy()

    def words(self) -> Terms:
        word, _, offsets, vocabulary = self._words
        return _from_lists(word, offsets, len(vocabulary)), pd.Index(vocabulary, dtype="str")

    def phrases(self) -> Terms:
        """Each two words that follow each other in a sentence."""
        word, ends, offsets, vocabulary = self._words
        base = np.int64(len(vocabulary))
        pair, pairs = pd.factorize(np.where(ends, -1, word * base + np.roll(word, -1)))
        first, second = map(vocabulary.take, np.divmod(pairs[pairs >= 0], base))
        spelt = pc.binary_join_element_wise(first, second, pa.scalar(" ", first.type))
        return _from_lists(pair, offsets, len(pairs))[:, pairs >= 0], pd.Index(spelt, dtype="str")

    def symbols(self) -> dict[str, Terms]:
        """Each `symbol`, which is a character that is no part of a word, and any `digit`."""
        rest = pc.replace_substring_regex(self._chunks.dictionary, r"[\pL\pM\pZ\pC]+", "")
        rest = pc.replace_substring_regex(rest, r"\pN+", DIGIT).dictionary_encode()
        spelt = pd.Series(rest.dictionary.to_pylist(), dtype=object).map(list).explode().dropna()
        symbol, symbols = pd.factorize(spelt.astype("str"))
        made_of = indicator(spelt.index.to_numpy(), symbol, (len(rest.dictionary), len(symbols)))
        chunk = self._chunks.indices.to_numpy()
        chunks = sparse.csr_array(
            (np.ones(len(chunk), np.float32), chunk, self._chunk_offsets),
            shape=(len(self._chunk_offsets) - 1, len(rest)),
        )
        holds = (chunks @ made_of[rest.indices.to_numpy()]).tocsc().sign()
        kinds = {"symbol": symbols != DIGIT, "digit": symbols == DIGIT}
        return {kind: (holds[:, kept], symbols[kept]) for kind, kept in kinds.items()}

    def sentences(self) -> pd.Series:
        """The words of each sentence, each between spaces, by the position of its text."""
        word, ends, offsets, vocabulary = self._words
        last = np.flatnonzero(ends)
        lists = pa.LargeListArray.from_arrays(np.r_[0, last + 1], vocabulary.take(word))
        joined = pc.binary_join(lists, pa.scalar(" ", vocabulary.type))
        text = np.searchsorted(offsets, last, side="right") - 1
        return " " + pd.Series(joined, text, dtype="str") + " "

    @cached_property
    def _words(self) -> tuple[Ints, Bools, Ints, Any]:
        """Each word's code and whether it ends a sentence, the texts' offsets, the vocabulary."""
        chunks = self._chunks.dictionary
        lowered = pc.replace_substring_regex(pc.utf8_lower(chunks), _UNSPACED, r" \1 ")
        split = pc.split_pattern_regex(lowered, _BETWEEN_WORDS)
        real = np.asarray(pc.not_equal(split.flatten(), ""))
        words = split.flatten().filter(real).dictionary_encode()
        edges = np.r_[0, np.cumsum(real)][split.offsets]
        stops = np.zeros(len(words), dtype=bool)
        with_stop = np.asarray(pc.match_substring_regex(chunks, "[.!?]$")) & (np.diff(edges) > 0)
        stops[edges[1:][with_stop] - 1] = True
        # From the words of the distinct chunks to those of the texts.
        places = pa.ListArray.from_arrays(edges, np.arange(len(words))).take(self._chunks.indices)
        place, offsets = places.flatten().to_numpy(), places.offsets.to_numpy()[self._chunk_offsets]
        ends = stops[place]
        ends[offsets[offsets > 0] - 1] = True
        return words.indices.to_numpy()[place], ends, offsets, words.dictionary


def _from_lists(codes: Ints, offsets: Ints, terms: int) -> Sparse:
    """Texts by terms, from the codes of each text in turn."""
    lists = (np.ones(len(codes), dtype=bool), codes.astype(np.int32, copy=False), offsets)
    # By columns, the repeats of a term in a text are neighbours, and merge without a sort.
    holds = sparse.csr_array(lists, shape=(len(offsets) - 1, terms)).tocsc()
    holds.sum_duplicates()
    return holds.astype(np.float32)


def term_pattern(term: str) -> re.Pattern[str]:
    """Finds a term as the text spells it."""
    words = r"\W*".join(map(re.escape, term.split()))
    return re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)


def extend_term(term: str, texts: pd.Series, case: Ints, share: float) -> tuple[str, Ints]:
    """The longest run of words around `term` that this share of the cases have, and those cases."""

    def holding(sentences: pd.Series, phrase: str) -> pd.Series:
        return sentences[sentences.str.contains(f" {phrase} ", regex=False)]

    def by_case(block: slice) -> pd.Series:
        found = holding(Tokens(texts.iloc[block]).sentences(), term)
        return found.set_axis(case[block][found.index])

    lines = pd.concat(map(by_case, split_into_blocks(texts.str.len().to_numpy())))
    needed = share * len(distinct(case))
    left, _, right = "".join(lines.mode()[:1]).partition(f" {term} ")
    for form, neighbours in (("{0} {1}", right.split()), ("{1} {0}", left.split()[::-1])):
        for neighbour in neighbours[: LONGEST_PHRASE - len(term.split())]:
            longer = form.format(term, neighbour)
            if (fewer := holding(lines, longer)).index.nunique() < needed:
                break
            term, lines = longer, fewer
    return term, lines.index.to_numpy()
