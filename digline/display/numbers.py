"""Numbers and dates as people write them."""

import math
from datetime import date

_ITALIAN = str.maketrans(",.", ".,")
_UNDEFINED = {"en": "undefined", "it": "non definito"}
_OF = {"en": "of", "it": "su"}
_TO = {"en": "to", "it": "a"}
_POINTS = {"en": "points", "it": "punti"}
_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
    "dicembre",
}


def _spell(value: float, pattern: str, locale: str) -> str:
    if math.isnan(value):
        return _UNDEFINED[locale]
    text = format(value, pattern)
    return text.translate(_ITALIAN) if locale == "it" else text


def count(value: float, locale: str = "en") -> str:
    """A number of cases: whole, or to one decimal where samples share a case."""
    return _spell(value, ",.0f" if round(value, 1) % 1 == 0 else ",.1f", locale)


def share_of(part: float, whole: float, locale: str = "en") -> str:
    """As in "90 of 100"."""
    return f"{count(part, locale)} {_OF[locale]} {count(whole, locale)}"


def percent(value: float, locale: str = "en", *, decimals: int = 1) -> str:
    """A share as a percentage. Only all is 100%, and only none is 0%."""
    step = 10.0 ** -(decimals + 2)
    if 1e-12 < value < 1 - 1e-12:
        value = min(max(value, step), 1 - step)
    return _spell(value, f"z,.{decimals}%", locale)


def points(difference: float, locale: str = "en", *, signed: bool = True) -> str:
    """A difference of two shares, in percentage points."""
    if math.isnan(difference):
        return _UNDEFINED[locale]
    return f"{_spell(100 * difference, '+z.1f' if signed else 'z.1f', locale)} {_POINTS[locale]}"


def number(value: float, locale: str = "en", *, signed: bool = False) -> str:
    """A score on any scale, to three significant digits or a whole number."""
    sign = "+" if signed else ""
    if not math.isfinite(value) or not 1e-9 <= abs(value) < 1e15:
        return _spell(0.0 if abs(value) < 1e-12 else value, f"{sign}.3g", locale)
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    digits = f"{value:.{decimals}f}".partition(".")[2].rstrip("0")
    return _spell(value, f"{sign},.{len(digits)}f", locale)


def span(low: str, high: str, locale: str = "en") -> str:
    return f"{'da ' if locale == 'it' else ''}{low} {_TO[locale]} {high}"


def rate(value: float, low: float, high: float, locale: str = "en") -> str:
    """A rate and its interval, as in "88.9% (80.7% to 93.9%)"."""
    if math.isnan(value):
        return _UNDEFINED[locale]
    interval = span(percent(low, locale), percent(high, locale), locale)
    return f"{percent(value, locale)} ({interval})"


def day(when: date, locale: str = "en") -> str:
    """As in "2 January 2027"."""
    return f"{when.day} {_MONTHS[locale].split()[when.month - 1]} {when.year}"
