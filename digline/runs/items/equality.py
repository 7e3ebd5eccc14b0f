"""When two values of a field count as equal."""

import re
import unicodedata
from datetime import date, timedelta
from decimal import Decimal

from digline.runs.rules import FieldRule
from digline.stats.arrays import SLACK

SERIAL_EPOCH = date(1899, 12, 30)
"""A spreadsheet's serial number for a date counts the days since this one."""

_SERIAL = re.compile(r"([1-9][0-9]{3,4})(?:\.0+)?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LOCAL_DATE = re.compile(r"\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
# By decimal mark. A leading zero makes a code, such as 007, and no number.
_NUMBERS = {
    mark: re.compile(rf"([+-]?)(0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:\{mark}(\d+))?")
    for mark, group in (".,", ",.")
}
# A unit may have a power, as in m2, which is how m² is normalised.
_AMOUNT = re.compile(r"(\D*)(\d(?:[\d.,' ]*\d)?)((?:\D|(?:(?<=m)|(?<=ft|in|yd|/s))[23](?!\d))*)")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?e[+-]\d\d?")  # with its sign, since 1E5 may be a code
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
)
_CURRENCY = re.compile(r"[$€£¥₹]|(?<![a-z])(?:usd|eur|gbp|chf|jpy|cad|aud|inr|euros?)(?![a-z])")
_BOUND = re.compile(r"[<>≤≥]=?")
_BOUND_SIGNS = str.maketrans({"≤": "<=", "≥": ">="})
_POWERS = {
    word: power
    for power, words in {
        3: "thousand mila",
        5: "lakh lakhs",
        6: "million millions mln mio milione milioni",
        7: "crore crores",
        9: "billion billions bn mld mrd miliardo miliardi",
    }.items()
    for word in words.split()
}
_SUFFIXES = {"k": 3}  # only right after the digits: 5 K is a temperature
_MIDNIGHT = re.compile(
    r"(?:t|,? )(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am) ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
# In milliseconds since 1970, as pandas writes dates to JSON. A shorter number may be an amount.
_EPOCH = re.compile(r"-?[1-9][0-9]{6,7}00000")
_MILLISECONDS_A_DAY = 86_400_000
_DATE_PARTS = re.compile(r"(\w+?)(?:st|nd|rd|th|o)??[-/. ]+(\w+?)(?:st|nd|rd|th)?[-/., ]+(\d+)")
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0+)?")
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|(?:lune|marte|mercole|giove|vener)d[iì]|sabato|domenica)\.?,? "
)
_TWO_WAYS = re.compile(r"\d[.,]\d{3}(?!\d)|(?<!\d)\d\d?[-/.]\d\d?[-/.]\d\d")
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}


def normalise(value: object, rule: FieldRule) -> str:
    """The one spelling that all equal values share; empty for a value that is not there.

    Examples
    --------
    >>> [normalise(each, FieldRule()) for each in (1200.5, "1.200,50", " ACME  Srl", "5 Mar 2026")]
    ['1200.5', '1200.5', 'acme srl', '2026-03-05']
    """
    text = _spell(value, rule)
    may_be_date = text.endswith("00000") and rule.type in ("auto", "date")
    return (may_be_date and not rule.has_tolerance and _read_epoch(text)) or text


def _spell(value: object, rule: FieldRule) -> str:
    if rule.type == "date" and (day := _read_figures(str(value).strip())):
        return day
    if isinstance(value, float):
        return "" if value != value else _spell_float(value)
    text = str(value)
    if rule.type == "exact":
        return text
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    text = text if text.isascii() else text.translate(_PLAIN_MARKS)
    if rule.type == "text" or not text or isinstance(value, int):
        return text
    if rule.type != "date" and _SCIENTIFIC.fullmatch(text):
        return _spell_float(float(text.replace(",", ".")))
    if rule.type == "number" or rule.has_tolerance:
        return _read_amount(text, rule) or text
    if not text[-1].isdigit() and not text.endswith(("z", "am", "utc", "gmt")):
        return text
    if rule.type != "date" and (number := _read_number(text, rule)):
        return number
    said_order = rule.type == "date" or rule.month_first
    return _read_date(text, month_first=rule.month_first if said_order else None) or text


def other_readings(text: str, rule: FieldRule) -> set[str]:
    """What a value would mean under a convention that the rule leaves open.

    Examples
    --------
    >>> [sorted(other_readings(each, FieldRule())) for each in ("2/4/2026", "12.000", "12.5")]
    [['2026-02-04', '2026-04-02'], ['12000'], []]
    """
    if not _TWO_WAYS.search(text):
        return set()
    changes: list[dict[str, object]] = [{"decimal_comma": True}]
    if rule.type == "auto" and not rule.month_first:
        changes += [{"type": "date"}, {"month_first": True}]
    readings = {normalise(text, rule.model_copy(update=each)) for each in changes}
    return readings - {normalise(text, rule), normalise(text, FieldRule(type="text"))}


def _spell_float(value: float) -> str:
    text = repr(float(value) + 0.0).removesuffix(".0")
    if len(text) > 16 and not value.is_integer():  # 0.1 + 0.2 is 0.3
        text = f"{value:.15g}"
    return format(Decimal(text), "f") if "e" in text else text


def _read_number(text: str, rule: FieldRule) -> str | None:
    """Only `1,200` and `1.200` can be read both ways, and there the rule's mark decides."""
    if not rule.decimal_comma and _PLAIN_NUMBER.fullmatch(text):
        return text
    for mark in ",." if rule.decimal_comma else ".,":
        if found := _NUMBERS[mark].fullmatch(text):
            whole, decimals = re.sub(r"\D", "", found[2]), (found[3] or "").rstrip("0")
            number = f"{whole}.{decimals}".removesuffix(".")
            return "-" * (found[1] == "-" and number != "0") + number
    return None


def _read_amount(text: str, rule: FieldRule) -> str | None:
    """A number with a currency or a unit beside it. Accountants put a negative one in brackets.

    A bound such as `<5` keeps its sign, and `1.2 million` is multiplied out.
    """
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    before, digits, after = found.groups()
    negative = "-" in before or after == "-" or before.startswith("(")
    is_fraction = before.endswith(".") and not before[-2:-1].isalpha()
    if not is_fraction:
        digits = re.sub(r"^0+(?=\d)", "", digits)
    if not (number := _read_number("-" * negative + "0." * is_fraction + digits, rule)):
        return None
    unit = re.split(r"\W", after.strip())[0]
    if power := _POWERS.get(unit) or (after.startswith(unit) and _SUFFIXES.get(unit)):
        number = format(Decimal(number).scaleb(power), "f")
    bound = _BOUND.search(before)
    return bound[0].translate(_BOUND_SIGNS) + number if bound else number


def _read_date(text: str, *, month_first: bool | None) -> str | None:
    """Unless it is said which comes first, a day and a month that could be swapped are no date."""
    text = _MIDNIGHT.sub("", _WEEKDAY.sub("", text))
    if len(text) > 32 or not (found := _DATE_PARTS.fullmatch(text)):
        return None
    first, second, last = found.groups()
    declared = month_first is not None
    if len(first) == 4 and first.isdecimal():
        year, orders = first, [(second, last)]
    elif len(last) == 4 or (len(last) == 2 and (declared or second in _MONTHS)):
        year = last if len(last) == 4 else str((int(last) + 31) % 100 + 1969)  # as POSIX has it
        orders = [(second, first), (first, second)][:: -1 if month_first else 1]
    else:
        return None
    days = []
    for month, day in orders:
        try:
            days.append(date(int(year), _MONTHS.get(month) or int(month), int(day)).isoformat())
        except (ValueError, OverflowError):
            continue
    return days[0] if days and (declared or len(set(days)) == 1) else None


def _read_figures(text: str) -> str | None:
    """A number that is known to be a date: a serial number, or one such as 20260305."""
    found = _COMPACT_DATE.fullmatch(text)
    return _read_date("-".join(found.groups()), month_first=None) if found else _read_serial(text)


def _read_serial(text: str) -> str | None:
    found = _SERIAL.fullmatch(text)
    return (SERIAL_EPOCH + timedelta(int(found[1]))).isoformat() if found else None


def _read_epoch(text: str) -> str | None:
    if not _EPOCH.fullmatch(text):
        return None
    days, rest = divmod(int(text), _MILLISECONDS_A_DAY)
    return None if rest else (date(1970, 1, 1) + timedelta(days)).isoformat()


def read_day(text: str, *, month_first: bool) -> str | None:
    """The ISO date that a text in lower case, or a number for a day, stands for."""
    return _read_serial(text) or _read_epoch(text) or _read_date(text, month_first=month_first)


def swap_serial(value: str) -> str | None:
    """The ISO date of a serial number, or the serial number of an ISO date.

    Examples
    --------
    >>> swap_serial("46023"), swap_serial("2026-01-01")
    ('2026-01-01', '46023')
    """
    if _ISO_DATE.fullmatch(value) and _read_date(value, month_first=None):
        serial = str((date.fromisoformat(value) - SERIAL_EPOCH).days)
        return serial if _SERIAL.fullmatch(serial) else None
    return _read_serial(value)


def may_be_serials(values: set[str], others: set[str]) -> bool:
    """Whether a date such as 02/04/2026 is, read one way, a serial number among the others."""
    readings = {
        _read_date(value, month_first=month_first)
        for value in filter(_LOCAL_DATE.fullmatch, values)
        for month_first in (False, True)
    } - {None}
    return bool(readings) and not readings.isdisjoint(map(_read_serial, others))


def other_form(value: str, rule: FieldRule) -> str:
    """What else a label may say for a normalised answer; the answer itself if there is nothing.

    A label may leave out the currency. A spreadsheet may have dropped the leading zeros of a
    label, or made a serial number of either side's date.
    """
    if rule.type in ("text", "exact"):
        return value
    if value.startswith("0") and value.isdecimal():
        return value.lstrip("0") or "0"
    return swap_serial(value) or _drop_currency(value, rule)


def _drop_currency(value: str, rule: FieldRule) -> str:
    if not (found := _CURRENCY.search(value)):
        return value
    before, after = value[: found.start()].strip(), value[found.end() :].strip()
    is_beside = before in ("", "-") or not after
    return (is_beside and _read_number(before + after, rule)) or value


def are_close(predicted: str, expected: str, rule: FieldRule) -> bool:
    """Whether two normalised values are equal, within the rule's tolerance or similar enough."""
    if expected in (predicted, other_form(predicted, rule)):
        return True
    if rule.has_tolerance and all(map(_PLAIN_NUMBER.fullmatch, (predicted, expected))):
        size = abs(float(expected))
        allowed = max(rule.tolerance, rule.relative_tolerance * size)
        return abs(float(predicted) - float(expected)) <= allowed + size * 1e-14
    if rule.similarity is None:
        return False
    # One digit makes another amount, day or house, however alike the two look.
    if rule.type not in ("text", "exact") and (
        _PLAIN_NUMBER.fullmatch(expected) or _digits(predicted) != _digits(expected)
    ):
        return False
    from rapidfuzz.distance.Levenshtein import normalized_similarity

    return normalized_similarity(predicted, expected) >= rule.similarity - SLACK


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
