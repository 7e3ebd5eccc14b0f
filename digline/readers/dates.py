"""Dates as people and programs write them."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cache

import pandas as pd

from digline.display.catalogues import locales
from digline.errors import DiglineError
from digline.readers.tables.cells import BadCell, refuse, trimmed
from digline.runs.items.equality import SERIAL_EPOCH

_LOCAL = (
    r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)"
    r"(?:,? (\d\d?)(:\d\d(?::\d\d)?) ?([AaPp][Mm])?)?$"
)
_SPELT = re.compile(
    r"^(?:(\d\d?)(?:st|nd|rd|th)?[- ])?([a-z]{3,})\.?"
    r"(?: (\d\d?)(?:st|nd|rd|th)?)?,?[- ](\d{4}|\d\d)\b",
    re.IGNORECASE,
)
_ISO = r"\d{4}[-/]\d\d"
_EPOCH = r"1\d{9}(\.\d+)?|1\d{12}"
_SERIAL = re.compile(
    r"^[4-9]\d{4}(?:[.,]\d+)?$"
)  # from 2009 on: a smaller number is no measurement's
_AHEAD = timedelta(days=1)  # of UTC, in some time zone


class AmbiguousDate(BadCell):
    """A column of dates in which day and month could be swapped."""


def read_dates(cells: pd.Series) -> pd.Series:
    """Each cell as a time in UTC: ISO 8601, Unix time, a spreadsheet's serial, or a local date.

    Raises BadCell for any other cell, for the future, and where day and month could be swapped.
    """
    codes, distinct = pd.factorize(cells if cells.dtype.kind == "M" else trimmed(cells))
    if cells.dtype.kind == "M":
        found = pd.Series(pd.to_datetime(distinct, utc=True))
    else:
        found = _parse(pd.Series(distinct, dtype="str"), cells)
    times = pd.Series(found.array.take(codes, allow_fill=True), cells.index)
    refuse(cells, times.isna() & (codes >= 0), "not a date. Write it as 2026-03-31.")
    refuse(cells, times > datetime.now(UTC) + _AHEAD, "a date in the future. Correct it.")
    return times


def _parse(texts: pd.Series, cells: pd.Series) -> pd.Series:
    if texts.str.fullmatch(_EPOCH).all():
        seconds = texts.astype(float)
        return pd.to_datetime(seconds.mask(seconds > 1e11, seconds / 1000) // 1, unit="s", utc=True)
    if texts.str.match(_SERIAL.pattern).any():
        texts = texts.str.replace(_SERIAL, _from_serial, regex=True)
    if not texts.str.match(_ISO).any():
        texts = texts.str.replace(_SPELT, _in_figures, regex=True)
    return _parse_local(texts, cells) if texts.str.match(_LOCAL).all() else _parse_iso(texts)


def _parse_iso(texts: pd.Series) -> pd.Series:
    dated = texts.where(texts.str.match(_ISO))
    return pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce")


def _parse_local(texts: pd.Series, cells: pd.Series) -> pd.Series:
    first, separator, second, year, hour, rest, half = (
        each for _, each in texts.str.extract(_LOCAL).items()
    )
    hours = hour.fillna("0").astype(int)
    hours = hours.mask(half.notna(), hours % 12 + 12 * (half.str.lower() == "pm"))
    time = hours.astype("str").str.zfill(2) + rest.fillna(":00")
    # 26-03-13 could start with its year.
    year = year.where(year.str.len() == 4, ("20" + year).where(separator != "-"))
    day_first, month_first = (
        _parse_iso(year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + " " + time)
        for day, month in ((first, second), (second, first))
    )
    if (first.astype(int) > 12).any() or (separator == ".").all() or day_first.equals(month_first):
        return day_first
    if (second.astype(int) > 12).any():
        return month_first
    # The cells allow both orders, but nothing was measured in the future.
    now = datetime.now(UTC)
    past = [each for each in (day_first, month_first) if each.max() <= now + _AHEAD]
    likely = [each for each in past if each.max().date() == now.date()] or past
    if len(likely) > 1:
        problem = "day and month could be swapped. Write it as 2026-03-31."
        refuse(cells, cells.notna(), problem, AmbiguousDate)
    return likely[0] if likely else day_first


def _from_serial(serial: re.Match[str]) -> str:
    seconds = round(float(serial[0].replace(",", ".")) * timedelta(days=1).total_seconds())
    return (pd.Timestamp(SERIAL_EPOCH) + timedelta(seconds=seconds)).isoformat()


def _in_figures(spelt: re.Match[str]) -> str:
    """As in 3.3.2026, whose points say that the day comes first."""
    before, name, after, year = spelt.groups()
    month, day = _months().get(name.lower()), before or after
    return f"{day or 1}.{month}.{year}" if month and (day or len(year) == 4) else spelt[0]


@cache
def _months() -> dict[str, int]:
    """The number of each month, by its name in every language of the reports."""
    from babel.dates import get_month_names

    tables = [get_month_names("wide", locale=each) for each in locales()]
    tables += [get_month_names("abbreviated", locale=each) for each in locales()]
    return {name.lower(): number for table in tables for number, name in table.items()}


def as_time(when: object) -> datetime:
    """The time of a measurement that a user dated. Today stands for now."""
    try:
        time = datetime.fromisoformat(when.isoformat() if isinstance(when, date) else str(when))
    except ValueError:
        raise DiglineError(f"The date must be written as 2026-03-31; got {when!r}.") from None
    time, now = time if time.tzinfo else time.replace(tzinfo=UTC), datetime.now(UTC)
    if time > now + _AHEAD:
        raise DiglineError(f"{time:%Y-%m-%d} is in the future. Give the day of the measurement.")
    is_today = time == now.replace(hour=0, minute=0, second=0, microsecond=0)
    return now.replace(microsecond=0) if is_today else time.astimezone(UTC)
