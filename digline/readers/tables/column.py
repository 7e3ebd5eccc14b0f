"""One column of a table: what its cells hold, and the role that it is given."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Literal

import pandas as pd

from digline.readers.dates import read_dates
from digline.readers.tables import cells as read
from digline.readers.tables.vocabulary import (
    bare_key,
    meaning_of,
    names_bad_items,
    names_faults,
    names_who_or_when,
)
from digline.runs.direction import implied_direction
from digline.runs.header import UnreadRole

Content = Literal["nothing", "verdicts", "booleans", "numbers", "identifiers", "words", "text"]

_SAMPLE, _SLICES = 200, 5
_FEW_VALUES, _MOST_VALUES = 12, 200
_LONGEST_WORDS = 40
_INITIALS = r"(?!OK|KO|NOK|NG|NO)(?:[A-Z]\.?){2,3}"
_NUMBER_LIST = re.compile(r"\[(?:[\d\s.,e-]|true|false|null|none|pass|fail|[\"'])*\]")
# Dates and times, digests, versions, the names of models, and addresses.
_IDENTIFIER = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d.*|\d\d?:\d\d.*|(?=.*\d)(?=.*[a-f])[\da-f-]{7,}|v\d[\w.]*"
    r"|[a-z][\w./:]*-[\w./:-]*\d[\w./:-]*|\w+://\S+|\S+@\S+"
)


@dataclass(eq=False)
class Column:
    name: str
    cells: pd.Series = field(repr=False)
    role: str | None = None
    """One of our column names, or `call status`, `metadata`, `text`, `unread` or `ignored`."""
    check: str | None = None
    """The check that a column of scores is, or that its threshold or reason belongs to."""
    item_field: str | None = None
    """Where each field of an answer has a pair of columns: the field that this one holds."""
    paired: bool = False
    """Whether its name makes it one side of a pair, so that it has no other meaning."""
    stem: str | None = None
    """Of either column of a complete pair: what the two are about."""
    truth: "Column | None" = field(default=None, repr=False)
    """Of the prediction in a complete pair: the other column."""
    could_be: UnreadRole | None = None
    """Of an unread column that holds no scores: what it looks like."""
    named: bool = False
    """Whether the user gave it its role."""
    unit: float = 1.0
    """Of a latency, in seconds."""
    awaited: pd.Series | None = field(default=None, repr=False)
    """Of a column of results: the rows whose verdict is still to come."""

    @cached_property
    def key(self) -> str:
        return bare_key(self.name)

    @cached_property
    def meaning(self) -> str | None:
        return meaning_of(self.name)

    @cached_property
    def text(self) -> pd.Series:
        return read.trimmed(self.cells)

    @cached_property
    def sample(self) -> pd.Series:
        """Filled cells from the whole length of the column."""
        found = _spread(self.cells)
        sparse = len(found) < _SAMPLE // 2 and len(self.cells) > _SAMPLE
        return _spread(self.cells.dropna()) if sparse else found

    @cached_property
    def distinct(self) -> int:
        return int(self.text.nunique()) if len(self.sample) else 0

    @property
    def recurs(self) -> bool:
        """Whether its values come back as classes do: on average, at least twice each."""
        return bool(2 * self.distinct <= self.text.count())

    def varies_within(self, cases: "Column") -> bool:
        """Whether the rows of some case differ in it."""
        return bool((self.text.groupby(cases.text).nunique() > 1).any())

    @cached_property
    def words(self) -> set[str]:
        """The distinct values as they are looked up; of a sample, where there are many."""
        values = self.sample.unique().tolist()
        if len(values) <= _FEW_VALUES < len(self.cells):
            values = read.texts(self.cells).dropna().unique()[:_MOST_VALUES].tolist()
        return {word for word in map(read.plain_word, values) if not read.is_blank(word)}

    @property
    def awaits_verdicts(self) -> bool:
        """Whether it has a word such as `TBD`. Beside `completed`, `pending` is said of a call."""
        has_words = self.plain_numbers is None and self.words & read.AWAITING_WORDS
        return bool(has_words) and self.words.isdisjoint(read.CALL_WORDS - {"ok"})

    @cached_property
    def numbers(self) -> pd.Series:
        """NaN for each cell that is no number."""
        if self.plain_numbers is not None:
            return self.plain_numbers
        return read.numbers(self.cells, decimal_comma=self.has_decimal_comma, lenient=True)

    @cached_property
    def plain_numbers(self) -> pd.Series | None:
        """The numbers, where every cell is one as a program writes it."""
        return read.plain_numbers(self.cells)

    @cached_property
    def has_decimal_comma(self) -> bool:
        return self.plain_numbers is None and read.uses_decimal(self.cells, ",")

    @cached_property
    def dates(self) -> pd.Series:
        """Each cell as a time in UTC. Raises BadCell as `read_dates` does."""
        return read_dates(self.cells)

    def lies_within(self, low: float, high: float) -> bool:
        return bool(self.numbers.dropna().between(low, high).all())

    @cached_property
    def content(self) -> Content:
        if self.cells.dtype.kind != "b" and self.plain_numbers is not None:
            return "numbers" if self.plain_numbers.notna().any() else "nothing"
        first = map(read.plain_word, self.sample.head(_FEW_VALUES).tolist())
        if len(self.sample) > _FEW_VALUES and all(len(word) > 2 * _LONGEST_WORDS for word in first):
            return "text"
        words = self.words
        judged = {word for word in words if read.VERDICT_WORDS.get(word) != "error"}
        judged -= read.AWAITING_WORDS if self.awaits_verdicts else set()
        if not judged:
            return "words" if words else "nothing"
        if judged <= read.VERDICT_WORDS.keys():
            return "verdicts"
        whole = {word for word in judged if read.VERDICT_WORDS.get(word) != "partial"}
        if whole <= read.TRUTH_WORDS.keys() - {"0", "1"}:
            return "booleans"
        numeric = [word for word in judged if read.is_number(word)]
        if len(numeric) > 0.3 * len(judged) and any(re.search(r"\d", word) for word in numeric):
            return "numbers"
        if all(map(_IDENTIFIER.fullmatch, judged)):
            return "identifiers"
        if all(map(_NUMBER_LIST.fullmatch, judged)):
            return "words"
        if self.sample.str.len().median() > _LONGEST_WORDS or self.typical_words > 3:
            return "text"
        few = max(_FEW_VALUES, min(_MOST_VALUES, self.text.count() // 4))
        return "words" if self.distinct <= few else "text"

    @cached_property
    def typical_words(self) -> float:
        """The median number of words in a cell."""
        return median([len(cell.split()) for cell in self.sample.tolist()] or [0])

    @cached_property
    def tells_faults(self) -> bool:
        """Whether it says in words what went wrong, and so is empty where nothing did."""
        in_sentences = names_bad_items(self.name) and self.typical_words > 3
        return (names_faults(self.name) or in_sentences) and not self.holds_scores

    @cached_property
    def is_bookkeeping(self) -> bool:
        """Whether it says who checked a row or when. `QA` does so only with initials."""
        if self.key == "qa" and self.content == "words":
            are_initials = self.text.dropna().str.fullmatch(_INITIALS).all()
            return bool(are_initials) and not any(map(implied_direction, self.words))
        return names_who_or_when(self.name) and self.content not in ("verdicts", "booleans")

    @property
    def holds_scores(self) -> bool:
        return self.content in ("verdicts", "booleans", "numbers")


def _spread(cells: pd.Series) -> pd.Series:
    # In slices, because picking single cells would first copy the whole column.
    if len(cells) > _SAMPLE:
        starts = range(0, len(cells), len(cells) // _SLICES + 1)
        cells = pd.concat([cells.iloc[at : at + _SAMPLE // _SLICES] for at in starts])
    return read.trimmed(cells).dropna()
