"""Commitments in a client's words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from digline.display import numbers
from digline.reporting.words import Words


@dataclass(frozen=True)
class Promise:
    kept: bool
    terms: str
    result: str
    unjudged: str


def promises(commitments: pd.DataFrame, words: Words) -> list[Promise]:
    """The rows of `Comparison.commitments`, breaches first."""
    rows = commitments.sort_values("kept", kind="stable").to_dict("records")
    return [
        Promise(
            row["kept"],
            _terms(row, words),
            _result(row, words),
            words("commitment.unjudged", n=row["unjudged"]) if row["unjudged"] else "",
        )
        for row in rows
    ]


def _terms(row: Mapping[Any, Any], words: Words) -> str:
    unnamed = row["metric"] == "pass_rate" and pd.isna(row["check"])
    terms = words(
        "commitment.passing" if unnamed else f"commitment.{row['metric']}",
        floor=words.exact_percent(row["floor"]),
        answer="" if pd.isna(row["positive"]) else words.name(row["positive"]),
        check="" if pd.isna(row["check"]) else words.check(row["check"]),
    )
    if pd.isna(row["group"]):
        return terms
    return words("commitment.group", group=words.name(row["group"]), promise=terms)


def _result(row: Mapping[Any, Any], words: Words) -> str:
    if math.isnan(row["value"]):
        return words("commitment.unmeasured")
    # A breach too small for one decimal must not read as the floor itself.
    decimals = 2 if 0 < abs(row["margin"]) < 0.001 else 1
    state = "kept" if row["kept"] else "breached"
    return words(
        f"commitment.{state}" if abs(row["margin"]) >= 0.0005 else f"commitment.just_{state}",
        value=words.percent(row["value"], decimals),
        counts="" if row["metric"] == "f1" else f" ({words.tally(row['count'], row['total'])})",
        margin=numbers.points(abs(row["margin"]), words.locale, signed=False),
    )
