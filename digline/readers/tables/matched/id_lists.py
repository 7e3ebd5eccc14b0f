"""The ids of documents in a cell: in a list, in objects, or in text with separators."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from digline.readers.documents import as_text

_MARKS = "\n;|,"
"""From the surest separator to the one that is likeliest to be part of a title."""
_STRAY = 0.25
"""Up to this share of the cells that have a mark may mix it with another by mistake."""
_CODES = re.compile(r"(?:(?=\S*?(?:\d|\w[_./#]\w))\S++\s*)+")
"""Words such as `kb-12` and `faq.md`, of which no title is made."""
_BULLET = re.compile(r"^(?:[-*\u2013]\s+|[•·]\s*)")
_NUMBERING = re.compile(r"^(?:\d\d?[.)]\s+|-(?=\D)|(?:and|or)\s+)")
_JOINER = re.compile(r"(?i),? (?:and/or|and|or|e|o) | ?[/+&] ?")
_ID_KEYS = ("id", "doc_id", "document_id", "chunk_id", "passage_id", "doc_uri", "uri", "source")


def split_ids(*columns: Sequence[Any]) -> list[list[Any]]:
    r"""The columns with each text as a list, all split at the same marks.

    A mark that occurs between surer ones, or inside the ids of a real list, is part of the ids.

    Examples
    --------
    >>> split_ids(["Manual, p. 1; Manual, p. 2"], ["Manual, p. 2"])
    [[['Manual, p. 1', 'Manual, p. 2']], [['Manual, p. 2']]]
    >>> split_ids(["a; b"], ["b, c"])
    [[['a', 'b']], [['b', 'c']]]
    """
    cells = [cell for column in columns for cell in column]
    texts = [cell for cell in cells if isinstance(cell, str)]
    whole = ["".join(list_ids(cell)) for cell in cells if texts and not isinstance(cell, str)]
    marks = ""
    for mark in _MARKS:
        marked = [_split(text, marks) for text in texts if mark in text]
        inside = sum(len(ids) > 1 and mark in "".join(ids) for ids in marked)
        listed = sum(mark in ids for ids in whole)
        marks += mark * (inside + listed <= _STRAY * (len(marked) + listed))
    marks += " " * _are_spaced(texts, whole)
    return [
        [_split(cell, marks) if isinstance(cell, str) else cell for cell in column]
        for column in columns
    ]


def _are_spaced(texts: list[str], lists: list[str]) -> bool:
    """Whether only spaces separate codes: there are more than two, or one also stands alone."""
    spaced = [text.strip() for text in texts if " " in text.strip()]
    if not spaced or any(" " in ids for ids in lists) or any(map(set(_MARKS).intersection, texts)):
        return False
    codes, alone = [text.split() for text in spaced if _CODES.fullmatch(text)], set(texts)
    are_lists = any(len(words) > 2 or not alone.isdisjoint(words) for words in codes)
    return are_lists and len(codes) >= (1 - _STRAY) * len(spaced)


def _split(text: str, marks: str) -> list[str]:
    parts = re.split(f"[{marks}]", text) if marks else [text]
    ids = (part.strip().strip(_MARKS).strip() for part in parts)
    return [id for each in ids if (id := _BULLET.sub("", each))]


def is_made_of(id: str, known: Container[str]) -> bool:
    """Whether an id is known ones that were numbered, or joined by a word or a slash.

    Examples
    --------
    >>> [is_made_of(each, {"kb-1", "Terms"}) for each in ("kb-1 / kb-2", "Terms and Conditions")]
    [True, False]
    """
    parts = _JOINER.split(_NUMBERING.sub("", id))
    if parts != [id] and all(part in known for part in parts):
        return True
    codes = " ".join(parts).split()
    return len(codes) > 1 and all(map(_CODES.fullmatch, codes)) and any(x in known for x in codes)


def list_ids(value: Any) -> list[str]:
    """The ids in a cell that has been split, best first. A passage with no id gives ""."""
    return list(map(id_of, as_list(value)))


def as_list(value: Any) -> list[Any]:
    if isinstance(value, dict):  # ids with the retriever's scores
        return sorted(value, key=lambda id: -value[id]) if _has_scores(value) else [value]
    return value if isinstance(value, list) else [] if value is None else [value]


def _has_scores(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, int | float) for each in value.values())


def may_be_distances(cells: Sequence[Any]) -> list[bool]:
    """The objects whose numbers rise as they are written, provided that in none they fall."""
    steps = [list(pairwise(cell.values())) if _has_scores(cell) else [] for cell in cells]
    falls = any(a > b for pairs in steps for a, b in pairs)
    return [not falls and any(a < b for a, b in pairs) for pairs in steps]


def id_of(value: Any) -> str:
    if isinstance(value, str) and value.isascii():
        return value.strip()
    if isinstance(value, dict):
        found = (value[key] for key in (*_ID_KEYS, "metadata") if value.get(key) is not None)
        return id_of(next(found, None))
    if is_scored(value):
        value = value[0]
    text = as_text(value) or ""
    return (text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")).strip()


def is_scored(value: Any) -> bool:
    """Whether it is a pair of an id and its score or grade."""
    return isinstance(value, list | tuple) and len(value) == 2 and type(value[1]) in (int, float)
