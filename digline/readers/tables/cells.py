"""Numbers, verdicts and text, as people write them in cells."""

import re
import unicodedata
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from digline.errors import DiglineError
from digline.files import replace_surrogates
from digline.readers.documents import as_text
from digline.readers.log_safety import discreet
from digline.readers.names import folded, respelt


def _words(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


VERDICT_WORDS = _words(
    **{
        "pass": "pass passed ok success correct superato passato corretto promosso ✓ ✔ ✅ "
        "correcto correto aprobado aprovado passou réussi richtig bestanden",
        "fail": "fail failed failure ko incorrect wrong fallito errato sbagliato bocciato ✗ ✘ ❌ "
        "incorrecto incorreto fallo falló fallido reprovado falhou falha échec échoué falsch",
        "error": "error errored errore timeout skipped",
        "partial": "partial partially partly parziale parcial",
    }
) | {"non superato": "fail", "not passed": "fail", "partially correct": "partial"}
CALL_WORDS = frozenset(
    {"ok", "success", "succeeded", "completed", "complete", "done", "completato"}
)
"""Said of a call that went well, whatever its answer was worth."""
TRUTH_WORDS = _words(true="true yes y vero sì si sí si' 1", false="false no n falso 0")
QUALITY_WORDS = _words(
    **{
        "pass": "good right buono buona giusto giusta corretta",
        "fail": "bad cattivo cattiva errata sbagliata",
    }
) | {word: meaning for word, meaning in VERDICT_WORDS.items() if meaning in ("pass", "fail")}
"""Verdicts where a column is known to hold them. Elsewhere `good` may describe anything."""
AWAITING_WORDS = frozenset(
    {"?", "??", "???", "tbc", "tbd", "todo", "to do", "pending", "in attesa", "da etichettare"}
    | {f"{state} {work}" for state in ("awaiting", "pending") for work in ("review", "label")}
    | {
        form.format(done)
        for form in ("un{}", "not {}", "not yet {}", "not {} yet", "to be {}")
        for done in ("reviewed", "labelled", "labeled")
    }
)
"""They say that nobody has judged the row yet."""
NO_VALUE = frozenset({"N/A", "-", "--", *"\u2013\u2014"})
"""In one field of a label, they say that the document has no such value."""
PLACEHOLDERS = AWAITING_WORDS | NO_VALUE | {"#n/a", "#n/d", "#ref!", "#value!"}
"""What stands in place of a label, as `class_name` spells it. `NA` and `None` are classes."""
STATUS_WORDS = (
    {word: "pass" if truth == "true" else "fail" for word, truth in TRUTH_WORDS.items()}
    | {"1.0": "pass", "0.0": "fail", "scored": "scored", "n/a": "error"}
    | QUALITY_WORDS
    | VERDICT_WORDS
)
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # correct, partial, incorrect, no answer
DIRECTION_WORDS = _words(
    higher="higher high up max maximize maximise alto higher_is_better",
    lower="lower low down min minimize minimise basso lower_is_better",
)
_CURRENCIES = dict.fromkeys(["$", "€", "£", "usd", "eur", "gbp"], 1.0)
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 0.001, "min": 60.0}

_NO_NUMBER = re.compile(r"|n[/.]?[ad]|nan|<na>|null|none|[-\u2013\u2014]+|#[\w/]+[!?]?")
_NUMBER = re.compile(r"([-+]?[\d.,]*\d(?:e[-+]?\d+)?)")
_FRACTION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?/ ?([1-9]\d{0,5})")
_SHARES = {
    "%": "a number above 1 among percentages. Write them all with % or all without.",
    r"\d ?/ ?\d": "a number above 1 among fractions. Write them all as in 4/5, or all as in 4.",
}
_DECORATED = re.compile(
    r"(?!\W*(?:\w+\W*)?\?)"  # `pass?` is no verdict
    r"(?:[^\w<(-]*([a-z]+)\W*"
    r"|\W*((?:pass|fail)(?:ed)?|(?:in|partially )?correct|wrong|partial|good|bad)"
    r"(?: ?[:(,.]| [-\u2013\u2014]).*)"
)
_GROUPING_SPACE = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:\{0}\d{{3}})+"
_THOUSANDS = {mark: re.compile(_GROUPED.format(mark)) for mark in ",."}
_SURE_DECIMAL = (
    r"(?:^|[^\d.,])(?:(?:0?|\d{{4,}})\{0}\d+|[\d\{1}]+\{0}(?:\d\d?|\d{{4,}}))(?:[^\d.,]|$)"
)


class BadCell(DiglineError):
    """A cell that cannot be read. Whoever knows the file adds its name."""


def texts(cells: pd.Series) -> pd.Series:
    """Cells of any type as text, in which 3.0 is 3. Missing cells stay missing."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.astype("str")
    if cells.dtype.kind in "iubf":
        return respelt(cells, as_text)
    values = cells.astype(object).where(cells.notna(), None).tolist()
    return text_column([as_text(value) for value in values]).set_axis(cells.index)


def text_column(values: list[str | None]) -> pd.Series:
    """A column of these texts."""
    try:
        return pd.Series(pa.array(values, pa.large_string()), dtype="str")
    except UnicodeEncodeError:
        return text_column([value and replace_surrogates(value) for value in values])


def trimmed(cells: pd.Series) -> pd.Series:
    """Cells as text, without stray spaces and with accents composed. Blank cells are missing."""
    text = pc.utf8_trim_whitespace(pa.array(texts(cells)))
    plain = pd.Series(pc.if_else(pc.equal(text, ""), None, text), dtype="str").set_axis(cells.index)
    return plain if plain.dropna().str.isascii().all() else respelt(plain, _composed)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").strip("\u200b\ufeff"))


def plain_word(cell: str) -> str:
    """A cell as it is looked up: `✅ PASS` and `Pass: cites the policy` are `pass`."""
    word = folded(cell[:200]).replace("\ufe0f", "")
    found = _DECORATED.fullmatch(word)
    bare = found and (found[1] or found[2])
    return bare if bare and bare in STATUS_WORDS else word


def is_blank(word: str) -> bool:
    """Whether a `plain_word` stands for no value, as `n/a` and `#div/0!` do."""
    return bool(_NO_NUMBER.fullmatch(word))


def unless_blank(cell: str) -> str | None:
    """The cell as a plain word, or None where it stands for no value."""
    word = plain_word(cell)
    return None if is_blank(word) else word


def synonyms(word: str) -> list[str]:
    """The words for the same verdict or truth, as `good` is for `pass` and `yes` for `true`.

    The two kinds stay apart, since a yes may answer "is it wrong?" as well as "is it right?".
    """
    words = QUALITY_WORDS if word in QUALITY_WORDS else TRUTH_WORDS
    return [each for each, meaning in words.items() if meaning == words.get(word)]


def meanings(cells: pd.Series, words: Mapping[str, str]) -> pd.Series:
    """What each cell means among `words`; missing where it is none of them."""
    return respelt(texts(cells), lambda cell: words.get(plain_word(cell)))


def refuse(
    cells: pd.Series, wrong: "pd.Series | np.ndarray", problem: str, error: type[BadCell] = BadCell
) -> None:
    """Name the first of the `wrong` cells, if there is one. The index holds the row numbers."""
    if wrong.any():
        row = cells.index[int(np.argmax(wrong))]
        raise error(f"row {row}, column {discreet(str(cells.name))!r}: {problem}")


def uses_decimal(cells: pd.Series, mark: str) -> bool:
    """Whether some cell has `mark` where it can only be the decimal mark."""
    if cells.dtype.kind in "iubf":
        return False
    text = texts(cells)
    text = text[text.str.contains(mark, regex=False)]
    return len(text) > 0 and bool(
        text.str.contains(_SURE_DECIMAL.format(mark, ",."[mark == ","])).any()
    )


def numbers(
    cells: pd.Series,
    *,
    decimal_comma: bool = False,
    units: Mapping[str, float] = {},
    lenient: bool = False,
) -> pd.Series:
    """Read a column of numbers, percentages, or words such as pass and no.

    Parameters
    ----------
    cells
        Indexed by row number. Empty cells, `n/a` and spreadsheet errors give NaN.
    decimal_comma
        Whether other columns of the table have decimal commas, which settles `1,234`.
    units
        The factor for each unit that may stand beside a number.
    lenient
        Gives NaN for a cell that cannot be read, in place of an error.

    Examples
    --------
    >>> numbers(pd.Series(["0,5", "85%", "sì", "FAIL", "n/a"])).tolist()
    [0.5, 0.85, 1.0, 0.0, nan]
    """
    if cells.dtype.kind in "iubf":
        return _widened(cells)
    text = texts(cells)
    if not decimal_comma and (plain := plain_numbers(text)) is not None:
        return plain
    comma = uses_decimal(text, ",")
    point = uses_decimal(text, ".")
    mark = "." if point and not comma else "," if comma or decimal_comma else None
    dotted = text.str.contains(".", regex=False).any()
    if mark == "," and not dotted and (plain := _cast(text.str.replace(",", "."))) is not None:
        return plain

    codes, distinct = pd.factorize(text)
    if len(distinct) <= len(_LETTERS) and set(distinct) <= _LETTERS.keys():
        return text.map(_LETTERS).astype(float)
    read = partial(_number, mark=mark, units={"%": 0.01, **units})
    found = [*map(read, distinct.tolist()), np.nan]
    problems = np.array([isinstance(each, str) for each in found])
    values = np.array([np.nan if isinstance(each, str) else each for each in found])[codes]
    if not lenient:
        refuse(cells, problems[codes], str(found[int(np.argmax(problems))]))
        for pattern, problem in _SHARES.items():
            shares = text.str.contains(pattern).to_numpy()
            refuse(cells, shares.any() & ~shares & (np.abs(values) > 1), problem)
    return pd.Series(values, index=cells.index)


def amounts(cells: pd.Series, kind: str, *, decimal_comma: bool, unit: float = 1.0) -> pd.Series:
    """A column of `cost`, with any currency, or of `latency` in seconds. `unit` is a bare 1."""
    if kind == "cost":
        return numbers(cells, decimal_comma=decimal_comma, units=_CURRENCIES)
    per_second = 1 / unit
    units = {name: seconds * per_second for name, seconds in _SECONDS.items()}
    # Nobody gives milliseconds to three decimals: other columns do not settle 1,200.
    comma = decimal_comma and not (per_second > 1 and texts(cells).str.contains(",").any())
    return numbers(cells, decimal_comma=comma, units=units) / per_second


def plain_numbers(cells: pd.Series) -> pd.Series | None:
    """The numbers of a column that has nothing else, with points for decimals; else None."""
    if cells.dtype.kind in "iubf":
        return _widened(cells)
    return None if _cast(texts(cells.head(20))) is None else _cast(texts(cells))


def is_number(word: str) -> bool:
    """Whether `numbers` could read a cell, under one decimal mark or the other."""
    return any(isinstance(_number(word, mark, {"%": 0.01}), float) for mark in ",.")


def _widened(cells: pd.Series) -> pd.Series:
    # Through text, or a float32 0.7 would fall below a threshold of 0.7.
    narrow = cells.dtype.kind == "f" and cells.dtype.itemsize < 8  # type: ignore[union-attr]
    return (cells.astype("str") if narrow else cells).astype("float64")


def _cast(text: pd.Series) -> pd.Series | None:
    try:
        values = pc.cast(pa.array(text), pa.float64())
    except pa.ArrowInvalid:
        return None
    return pd.Series(values.to_numpy(zero_copy_only=False), index=text.index)


def _number(cell: str, mark: str | None, units: Mapping[str, float]) -> float | str:
    """The number in a cell, or what is wrong with it."""
    word = _GROUPING_SPACE.sub("", plain_word(cell).replace("\u2212", "-"))
    meaning = VERDICT_WORDS.get(word) or TRUTH_WORDS.get(word)
    if meaning == "error" or is_blank(word):
        return np.nan
    meaning = meaning or ("pass" if word in CALL_WORDS else None)
    if meaning:
        return 0.5 if meaning == "partial" else float(meaning in ("pass", "true"))
    if (fraction := _FRACTION.fullmatch(word)) and float(fraction[1]) <= float(fraction[2]):
        return float(fraction[1]) / float(fraction[2])
    if word.lstrip("+-") in ("inf", "infinity"):
        return float(word)
    not_a_number = (
        "not a number. Write a number (or, for a score, pass or fail), or leave it empty."
    )
    parts = _NUMBER.split(word[:64])
    unit = (parts[0] + parts[-1]).strip()
    if len(parts) != 3 or len(word) > 64 or (unit and unit not in units):
        return not_a_number
    digits: str = parts[1]
    used = {each for each in ",." if each in digits}
    if len(used) == 2:
        decimal = max(used, key=digits.rfind)
        whole, _, decimals = digits.rpartition(decimal)
        (grouping,) = used - {decimal}
        if not _THOUSANDS[grouping].fullmatch(whole):
            return not_a_number
        digits = f"{whole.replace(grouping, '')}.{decimals}"
    elif used and _THOUSANDS[(only := used.pop())].fullmatch(digits):
        if digits.count(only) > 1 or (only, mark) == (",", "."):
            digits = digits.replace(only, "")
        elif only != (mark or "."):
            return (
                f"the {'comma' if only == ',' else 'point'} could mark decimals or thousands. "
                "Write the column without thousands separators, and with one decimal mark."
            )
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        return not_a_number
    # Rounded, so that 57% is the very number that 0.57 is.
    return float(f"{value * units[unit]:.15g}") if unit else value


def plain_ids(ids: pd.Series) -> pd.Series:
    """Ids as whole numbers again, if they went through a column of floats."""
    floats = all(each.str.fullmatch(r"\d+\.0").all() for each in (ids.head(), ids))
    return ids.str.removesuffix(".0") if floats else ids
