"""What was under test, and what changed."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from digline.analysis.commitments.naming import Terms, spell
from digline.analysis.gate import Comparison
from digline.reporting.content import Content
from digline.reporting.names import short
from digline.reporting.sides import Rows, of_headers, tabulate
from digline.reporting.words import Words, distinct
from digline.runs.run import Run

LONGEST_DIFF = 8000
_DIFF_HEADING = re.compile(r"^(--- .*\tbefore|\+\+\+ .*\tafter|@@ .*)\n", re.MULTILINE)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def fill(report: Content) -> dict[str, Any]:
    comparison, words = report.comparison, report.words
    # The diff's headings are meant for a program.
    diff = _DIFF_HEADING.sub("", comparison.prompt_diff())
    return {
        "rows": _tested(comparison, report.sides, words),
        "changes": _changes(comparison, words) if report.compared else [],
        "diff": words.cut(diff, LONGEST_DIFF),
    }


def _tested(comparison: Comparison, sides: Sequence[Sequence[Run]], words: Words) -> Rows:
    rows = tabulate(
        sides,
        {
            words("system.name"): of_headers(lambda header: header.name),
            words("system.model"): of_headers(lambda header: header.model),
            words("system.cases"): lambda runs: words.count(max(len(run.cases) for run in runs)),
        },
    )
    names = ("before", "after")[: len(sides)]
    rounds = [comparison.checks[f"samples_{side}"].max() for side in names]
    rows[words("system.attempts")] = list(map(words.count, rounds))
    spending, agreed = comparison.spending, comparison.commitments["currency"].dropna()
    if len(agreed):
        spending = spending.fillna({"currency": agreed.iloc[0]})
    for what, row in spending.to_dict("index").items():
        if all(math.isnan(row[side]) for side in names):
            continue
        mean, tail = (
            [_spent(what, row[prefix + side], row, words, each=bool(prefix)) for side in names]
            for prefix in ("", "p95_")
        )
        if not math.isnan(row["budget"]):
            of_share = not math.isnan(row["quantile"])
            value = _spent(what, row["budget"], row, words, each=of_share)
            share = words.exact_percent(row["quantile"]) if of_share else ""
            limit = words(
                "system.limit_share" if of_share else "system.limit", value=value, share=share
            )
            (tail if of_share else mean)[-1] += f" ({limit})"
        rows |= {words(f"system.{what}"): mean, words(f"system.{what}_p95"): tail}
    return rows


def _spent(what: object, value: float, row: Terms, words: Words, *, each: bool) -> str:
    if math.isnan(value):
        return ""
    # A call costs a fraction of a cent, which nobody can read.
    calls = 1000 if what == "cost" and not each else 1
    return spell(value * calls, {**row, "metric": what}, words.locale)


def _changes(comparison: Comparison, words: Words) -> list[str]:
    """One sentence for each difference of the system or its rules."""
    if said := describe_changes(comparison.changes, comparison.checks.index, words):
        return said
    header = comparison.candidate.header
    is_known = comparison.changes.empty and (header.model or header.commit)
    before, after = comparison.reference[0].header.name, header.name
    if is_known:
        return [words("system.nothing")]
    if before and after and before != after and not words.is_code(after):
        return [words("system.named", before=short(before), after=short(after))]
    return [words("system.not_shown" if words.redacted else "system.unrecorded")]


def describe_changes(rows: pd.DataFrame, checks: pd.Index, words: Words) -> list[str]:
    """The rows of `Comparison.changes` in words."""
    said = (_change(row, checks, words) for row in rows.fillna("").to_dict("records"))
    return distinct(said)


def _change(row: Mapping[Any, str], checks: pd.Index, words: Words) -> str:
    what, name, values = row["what"], row["name"], (row["before"], row["after"])
    are_numbers = what != "model" and all(map(_NUMBER.fullmatch, values))
    before, after = (words.decimal(each) if are_numbers else words.name(each) for each in values)
    check, _, field = name.rpartition(".")
    if what in ("model", "commit") and not all(values):
        return ""  # one side did not record it, which is no change
    if what == "model" and any(map(words.is_code, values)):
        what = "model_hidden"
    elif what == "setting" and not are_numbers and (words.redacted or not all(values)):
        what = "setting_hidden"
    elif what == "rule" and check in checks:
        moved = field == "threshold" and are_numbers
        what = field if moved or field == "judge" else "check_rule"
    names = {"name": words.name(name), "check": words.check(check) if check in checks else ""}
    return words(f"change.{what}", before=before, after=after, **names)
