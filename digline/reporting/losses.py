"""The cases that really did worse, with their text where the report may show it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd
import pyarrow as pa

from digline.analysis.gate import Comparison
from digline.analysis.metrics import PASS_RATE
from digline.reporting.fields import FieldTable, compare_fields
from digline.reporting.words import LONGEST_TEXT, Words
from digline.runs.rules import Rules
from digline.runs.run import Run

LISTED = 10
"""Cases in the body of a redacted report."""
OPENED = 3
"""Cases in the body of a full report; the others go to its appendix."""
MOST_OPENED = 200
MOST_NAMED = 1000
MOST_CHECKS = 5
MOST_FIELDS = 12
LEAD_IN = 200
TEXT_BYTES = 450_000
NAME_BYTES = 50_000
TAG_BYTES = 100  # around each row of text

_FIRST = ("input", "context", "expected", "label")
_BY_FIELD = ("expected", "output")
_LAST = ("predicted", "output", "reason", "error", "suspension")

Fields = dict[str, str]
Row = Mapping[Any, Any]


@dataclass(frozen=True)
class Loss:
    """One case under one check."""

    check: str
    before: str
    now: str
    said: dict[str, tuple[str, str]]
    """Each text before and now, unless an earlier check has shown it."""
    fields: FieldTable | None
    """In place of the expected answer and the outputs, where they have fields."""


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    about: Fields
    """The text that is the same on both sides."""
    losses: list[Loss]
    more_checks: int
    """Those that it also lost, for which there is no room."""


@dataclass(frozen=True)
class Losses:
    total: int
    unstable: int
    """Cases that broke, but that chance could explain."""
    slipped: int
    """Others that count among those that scored worse on a check, and that chance could explain."""
    broke: int
    """All the cases that stopped passing."""
    coded: bool
    """Whether numbers or pseudonyms stand for the names."""
    cases: list[Case]
    names: list[str]
    """Of further cases, for which there is no more room."""

    @property
    def left_out(self) -> int:
        return self.total - len(self.cases) - len(self.names)

    def count(self, words: Words) -> str:
        """How many did worse, starting from the whole so that no check's count exceeds it."""
        doubtful = self.slipped + self.unstable
        n = self.total + doubtful
        only_broke = n == self.broke and not self.slipped
        whole = words("cases.broke" if only_broke else "cases.some", n=n)
        rest = words("cases.unstable", n=doubtful, left=words.count(self.total))
        return f"{whole} {rest}" if doubtful else whole


def find_losses(comparison: Comparison, words: Words) -> Losses:
    table = comparison.case_table.notable
    worse = table[table["change"].isin(["broke", "fell"])]
    is_real = worse["beyond_noise"] | worse["blocks"]
    if comparison.rules.margin:  # none blocks, and none was put down to chance
        is_real |= worse["change"] == "broke"
    real = worse[is_real]
    ids = real["case_id"].unique()
    broke = worse["case_id"][worse["change"] == "broke"]
    by_score = comparison.checks.index[comparison.checks["measure"] != PASS_RATE.name]
    fell = worse["case_id"][worse["check"].isin(by_score)]
    rows = real[real["case_id"].isin(ids[: LISTED if words.redacted else MOST_OPENED])]
    sides = None if words.redacted else _sides(comparison, rows["case_id"])
    by_case: dict[str, list[Row]] = {}
    for row in rows.to_dict("records"):
        by_case.setdefault(row["case_id"], []).append(row)
    cases = [_case(its, comparison.rules, sides, words) for its in by_case.values()]
    cases = _within(TEXT_BYTES, cases)
    names = (
        [] if words.redacted else list(map(words.name, ids[len(cases) : len(cases) + MOST_NAMED]))
    )
    return Losses(
        total=len(ids),
        unstable=broke[~broke.isin(ids)].nunique(),
        slipped=fell[~fell.isin(ids) & ~fell.isin(broke)].nunique(),
        broke=broke.nunique(),
        coded=any(map(words.is_code, by_case)),
        cases=cases,
        names=_within(NAME_BYTES, names),
    )


def _within(budget: int, things: list[Any]) -> list[Any]:
    for at, thing in enumerate(things):
        text = escape(repr(thing), quote=False)
        budget -= len(text.encode()) + TAG_BYTES * (text.count(": (") + text.count("Cell("))
        if budget < 0:
            return things[:at]
    return things


class Texts:
    """What one run says about a few cases."""

    def __init__(self, run: Run, case_ids: Sequence[str] | pd.Series) -> None:
        self.verdicts, self.payload, self.cases = (
            _by_case(table, case_ids) for table in (run.verdicts, run.payload, run.cases)
        )

    def of(self, case_id: str, check: str, *, sign: int = 0) -> Fields:
        """The text of the best sample (`sign` 1), the worst (-1), or one in error (0)."""
        chosen = self._choose(case_id, check, sign)
        found = {
            row["field"]: row["text"]
            for row in self.payload.get(case_id, ())
            if (pd.isna(row["check"]) or row["check"] == check)
            and (pd.isna(row["sample"]) or row["sample"] == chosen.get("sample"))
        }
        found["predicted"] = chosen.get("predicted")
        found["label"] = next((row["label"] for row in self.cases.get(case_id, ())), None)
        return {name: text for name, text in found.items() if isinstance(text, str) and text}

    def counts(self, case_id: str, check: str, *, sign: int) -> str | None:
        """The counts by field of the same sample."""
        return self._choose(case_id, check, sign).get("counts")

    def _choose(self, case_id: str, check: str, sign: int) -> Row:
        samples = [row for row in self.verdicts.get(case_id, ()) if row["check"] == check]
        wanted = [row for row in samples if (row["status"] == "error") == (sign == 0)]
        return max(wanted, key=lambda row: sign and sign * row["score"], default={})


def _by_case(table: pd.DataFrame, case_ids: Any) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    # A mask in pandas would first copy all of a large payload's text.
    wanted = table["case_id"].isin(case_ids).to_numpy()
    for row in pa.Table.from_pandas(table, preserve_index=False).filter(wanted).to_pylist():
        found.setdefault(row["case_id"], []).append(row)
    return found


def _sides(comparison: Comparison, case_ids: pd.Series) -> tuple[Texts, Texts]:
    return Texts(comparison.reference[0], case_ids), Texts(comparison.candidate, case_ids)


def _case(rows: list[Row], rules: Rules, sides: tuple[Texts, Texts] | None, words: Words) -> Case:
    case_id, group = rows[0]["case_id"], rows[0]["group"]
    about: Fields = {}
    told: dict[str, tuple[str, str]] = {}
    found = []
    for row in rows[:MOST_CHECKS]:
        said: dict[str, tuple[str, str]] = {}
        fields = None
        if sides:
            check, sign = row["check"], rules.check(row["check"]).sign
            picks = (sides[0], sign), (sides[1], -sign)
            whole = [side.of(case_id, check, sign=way) for side, way in picks]
            counts = [side.counts(case_id, check, sign=way) for side, way in picks]
            if fields := compare_fields(whole, counts, words):
                whole = [{k: v for k, v in each.items() if k not in _BY_FIELD} for each in whole]
            before, now = (titled(each, words) for each in whole)
            answers = {words(f"field.{name}") for name in _LAST}
            for name in now | before:
                pair = before.get(name, ""), now.get(name, "")
                texts = set(filter(None, (*pair, about.get(name))))
                if name not in answers and len(texts) == 1:
                    about[name] = texts.pop()
                elif told.get(name) != pair:
                    told[name], said[name] = pair, cut_pair(*pair, words)
        before_result, now_result = (_result(row, side, words) for side in ("before", "after"))
        found.append(Loss(words.check(row["check"]), before_result, now_result, said, fields))
    about = {name: words.cut(text) for name, text in about.items()}
    unnamed: bool = pd.isna(group) or words.is_code(group)
    return Case(
        words.name(case_id),
        "" if unnamed else words.name(group),
        about,
        found,
        len(rows) - len(found),
    )


def _result(row: Row, side: str, words: Words) -> str:
    passed, judged = row[f"passed_{side}"], row[f"judged_{side}"]
    if row["change"] == "fell":
        return words("cases.score", score=words.apart(row["before"], row["after"])[side == "after"])
    if judged > 1:
        return words("cases.attempts", count=words.share_of(passed, judged))
    return words("cases.passed" if passed else "cases.failed")


def titled(fields: Fields, words: Words) -> Fields:
    """The fields under titles that a client reads, in reading order."""
    known = {words(f"field.{name}"): fields[name] for name in _FIRST + _LAST if name in fields}
    others = [name for name in fields if name not in _FIRST + _LAST]
    shown = known | {words.name(name): fields[name] for name in others[:MOST_FIELDS]}
    if more := len(others[MOST_FIELDS:]):
        shown[words("field.others")] = words("findings.more", n=more)
    return shown


def cut_pair(before: str, now: str, words: Words) -> tuple[str, str]:
    """Both texts cut alike, from shortly before their first difference if that would be cut off."""
    same = len(os.path.commonprefix([before, now]))  # noqa: RUF071 (texts, not paths)
    is_hidden = before != now and same > LONGEST_TEXT - LEAD_IN
    start = same - LEAD_IN if is_hidden else 0
    opening = f"{words('cases.same_start', n=start)} …" if start else ""
    return opening + words.cut(before[start:]), opening + words.cut(now[start:])
