"""One spelling for each column, class and case, whichever file it comes from."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from digline.readers.documents import as_text
from digline.runs.direction import words_of
from digline.runs.tables import decode, encode
from digline.stats.arrays import Ints

# Classes that people know by these spellings, and would not recognise in lower case.
_SPELT = {"na": "NA", "n/a": "N/A", "nan": "NaN", "none": "None", "si": "sì", "si'": "sì"}
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)")
_CONTENT_ID = re.compile(r"(?s).* #[0-9a-f]{12}(?: \(\d+\))?")
_EXCERPT = 48
_CANONICAL = json.JSONEncoder(sort_keys=True, default=str)


def folded(text: str) -> str:
    """A word without the differences that typing makes: case, width, spaces and a full stop."""
    word = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    return word.removesuffix(".") or word


def column_key(name: str) -> str:
    """A column's name in the form that it is looked up by.

    Examples
    --------
    >>> [column_key(name) for name in (" Case ID", "caseId", "Difficoltà", "Latency (ms)")]
    ['case_id', 'case_id', 'difficolta', 'latency_ms']
    """
    return "_".join(words_of(name))


def class_name(value: Any) -> str:
    """The one spelling of a class, so that runs loaded apart agree on it.

    Examples
    --------
    >>> [class_name(value) for value in ("YES ", 1.0, "1.0", True, "007", "NA", "None")]
    ['yes', '1', '1', 'true', '007', 'NA', 'None']
    """
    word = folded(as_text(value) or "")
    whole = _WHOLE_NUMBER.fullmatch(word)
    return whole[1] if whole else _SPELT.get(word, word)


def class_names(cells: pd.Series) -> pd.Series:
    """`class_name` of each cell; empty cells stay missing."""
    return respelt(cells, class_name)


def respelt(cells: pd.Series, spell: Callable[[str], str | None]) -> pd.Series:
    """`spell` applied to each cell, at the cost of one call for each distinct value."""
    codes, values = pd.factorize(cells)
    return decode(codes, [spell(value) or None for value in values.tolist()]).set_axis(cells.index)


def commonest_spellings(cells: pd.Series) -> pd.Series:
    """Names that differ only in how they were typed, each as it is most often written."""
    codes, values = pd.factorize(cells)
    names = values.tolist()
    uses = dict(zip(names, np.bincount(codes[codes >= 0]), strict=True))
    chosen: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (-uses[name], len(name.encode()), name.isupper())):
        chosen.setdefault(folded(name), name)
    return decode(codes, [chosen[folded(name)] for name in names]).set_axis(cells.index)


def digest(value: Any) -> str:
    """The SHA-256, in hex, of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_CANONICAL.encode(value).encode()).hexdigest()


def content_id(shown: Any, *rest: Any) -> str:
    """An id for a case that has none: the start of its input, then a digest of all its content.

    Examples
    --------
    >>> content_id("I was charged twice.")
    'I was charged twice. #...'
    """
    words = shown.values() if isinstance(shown, dict) else [shown]
    text = " ".join(" | ".join(as_text(word) or "" for word in words)[: 4 * _EXCERPT].split())
    excerpt = text if len(text) <= _EXCERPT else f"{text[:_EXCERPT].rstrip()}…"
    return f"{excerpt or 'case'} #{digest([shown, *rest])[:12]}"


def quotes_input(case_id: str) -> bool:
    """Whether an id was made by `content_id`, so that it may never travel or be logged."""
    return bool(_CONTENT_ID.fullmatch(case_id))


def match_ids(ids: pd.Series, known: pd.Series) -> Ints:
    """The case that each id names, even as a spreadsheet respelt it, if that leaves no doubt."""
    case = encode(ids, known).copy()
    if (case < 0).any():
        loose = respelt(known, _loose_id)
        case[case < 0] = encode(
            respelt(ids[case < 0], _loose_id), loose.mask(loose.duplicated(keep=False))
        )
    return case


def _loose_id(case_id: str) -> str:
    """Without letter case, and a number without its leading zeros."""
    word = folded(case_id)
    return word.lstrip("0") or "0" if word.isdigit() else word
