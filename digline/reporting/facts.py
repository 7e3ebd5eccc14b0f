"""What was tested, what changed, and who approved it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from digline.analysis.comparison import Comparison
from digline.reporting.words import Words, short
from digline.runs.header import Header
from digline.runs.run import Run

SHORT_DIGEST = 12

Rows = dict[str, list[str]]
"""A table by the heading of each row, with a cell for each side."""


def _rows(sides: Sequence[Sequence[Run]], cells: Mapping[str, Callable[..., object]]) -> Rows:
    """Rows that are empty on every side are left out."""
    rows = {name: [str(cell(runs) or "") for runs in sides] for name, cell in cells.items()}
    return {name[:1].upper() + name[1:]: row for name, row in rows.items() if any(row)}


def _each(fact: Callable[[Header], str | None]) -> Callable[[Sequence[Run]], str]:
    return lambda runs: ", ".join(dict.fromkeys(short(fact(run.header) or "") for run in runs))


def tested(comparison: Comparison, sides: Sequence[Sequence[Run]], words: Words) -> Rows:
    rows = _rows(
        sides,
        {
            words("system.name"): _each(lambda header: None if words.redacted else header.name),
            words("system.model"): _each(lambda header: header.model),
            words("system.cases"): lambda runs: words.count(max(len(run.cases) for run in runs)),
        },
    )
    names = ("before", "after")[: len(sides)]
    rounds = [comparison.checks[f"samples_{side}"].max() for side in names]
    rows[words("system.attempts")] = list(map(words.count, rounds))
    for what, row in comparison.spending.to_dict("index").items():
        cells = [_spent(str(what), row[side], words) for side in names]
        if any(cells):
            if not math.isnan(row["budget"]):
                limit = words("system.limit", value=_spent(str(what), row["budget"], words))
                cells[-1] += f" ({limit})"
            rows[words(f"system.{what}")] = cells
    return rows


def _spent(what: str, value: float, words: Words) -> str:
    if math.isnan(value):
        return ""
    # A call costs a fraction of a cent, which nobody can read.
    amount = words.number(value * 1000 if what == "cost" else value)
    return amount if what == "cost" else words("system.seconds", value=amount)


def changes(comparison: Comparison, words: Words) -> list[str]:
    """One sentence for each difference of the system or its rules."""
    said = dict.fromkeys(
        _change(row, comparison.checks.index, words)
        for row in comparison.changes.to_dict("records")
    )

    if said:
        return list(said)
    header = comparison.candidate.header
    return [words("system.nothing" if header.model or header.commit else "system.unrecorded")]


def _change(row: Mapping[Any, Any], checks: pd.Index, words: Words) -> str:
    before, after = (
        words("unknown") if pd.isna(row[side]) else _value(row[side], row["what"], words)
        for side in ("before", "after")
    )
    name = "" if pd.isna(row["name"]) else short(row["name"])
    if row["what"] != "rule":
        hidden = row["what"] == "setting" and words.redacted and not after[0].isdigit()
        key = "setting_hidden" if hidden else row["what"]
        return words(f"change.{key}", name=name, before=before, after=after)
    check, _, field = row["name"].rpartition(".")
    if check not in checks:
        return words("change.rule")
    known = field == "threshold" and not (pd.isna(row["before"]) or pd.isna(row["after"]))
    key = "threshold" if known else "judge" if field == "judge" else "check_rule"
    return words(f"change.{key}", check=words.check(check), before=before, after=after)


def _value(text: str, what: str, words: Words) -> str:
    is_number = what != "model" and text.lstrip("-").replace(".", "", 1).isdecimal()
    return text.replace(".", ",") if is_number and words.locale == "it" else short(text)


def record(sides: Sequence[Sequence[Run]], words: Words) -> Rows:
    def software(header: Header) -> str | None:
        commit = header.commit and header.commit[:SHORT_DIGEST]
        return words("record.dirty", commit=commit) if commit and header.dirty else commit

    def approver(header: Header) -> str | None:
        approval = header.approval
        signed = approval and approval.signed
        return approval and (words("record.signed", by=approval.by) if signed else approval.by)

    return _rows(
        sides,
        {
            words("record.release"): _each(lambda h: h.approval and str(h.approval.number)),
            words("record.tested"): _each(lambda h: words.day(h.time)),
            words("record.software"): _each(software),
            words("record.approved"): lambda runs: approver(runs[0].header),
            words("record.approved_on"): _each(lambda h: h.approval and words.day(h.approval.time)),
        },
    )


def digests(sides: Sequence[Sequence[Run]], words: Words) -> Iterator[tuple[str, str]]:
    """Of the approval and of each stored run, after what each is."""
    if approval := sides[0][0].header.approval:
        yield words("record.approval", number=approval.number), approval.digest
    for runs, key in zip(sides, ("record.reference_run", "record.run")[-len(sides) :], strict=True):
        for run in runs:
            if run.header.digest:
                yield words(key), run.header.digest
