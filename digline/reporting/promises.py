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
    terms = words(
        f"commitment.{row['metric']}",
        floor=f"{100 * row['floor']:g}".replace(".", "," if words.locale == "it" else "."),
        answer="" if pd.isna(row["positive"]) else words.name(row["positive"]),
        check=words.check("score" if pd.isna(row["check"]) else row["check"]),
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
        counts="" if row["metric"] == "f1" else f" ({words.share_of(row['count'], row['total'])})",
        margin=numbers.points(abs(row["margin"]), words.locale, signed=False),
    )
