"""A trend as the report draws it: one chart for each figure, with dates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from digline.analysis.metrics import MEAN, PASS_RATE, get_metric
from digline.analysis.trend import Trend
from digline.display import numbers
from digline.display.view import TONES, records
from digline.display.wording import capitalise
from digline.reporting import scales
from digline.reporting.words import Words

MOST_CHARTS = 4
MOST_DATES = 12
_CLEARANCE = 21
"""How far a figure reaches from its dot, in pixels."""


@dataclass(frozen=True)
class Chart:
    title: str
    gloss: str
    scale: scales.Scale
    ticks: Mapping[float, str]
    level: float
    limit: float | None
    points: list[dict[str, Any]]


def describe_trend(trend: Trend, words: Words) -> dict[str, Any]:
    """Its outcome, its sentences and its charts, those with an alarm or a floor first."""
    by_figure = trend.table.groupby(["check", "metric", "class"], dropna=False, sort=False)
    figures = [(rows, trend.limit_of(records(rows.head(1))[0])) for _, rows in by_figure]
    figures.sort(key=lambda figure: (not figure[0]["alarm"].any(), figure[1] is None))
    # Each check is drawn, and any other figure that fell or that the contract names.
    drawn = [
        (rows, limit)
        for rows, limit in figures
        if rows["metric"].iloc[0] in (PASS_RATE.name, MEAN.name)
        or rows["alarm"].any()
        or limit is not None
    ][:MOST_CHARTS]
    has_recovered = trend.outcome == "worse" and not trend.is_falling
    return {
        "tone": "neutral" if has_recovered else TONES[trend.outcome],
        "outcome": "recovered" if has_recovered else trend.outcome,
        "headline": trend.headline(words.locale),
        "findings": [words.finding(each).text(words.locale) for each in trend.findings],
        "charts": [_chart(trend, rows, limit, words) for rows, limit in drawn],
        "undrawn": len(figures) - len(drawn),
        "risk": words(
            "audit.risk", alpha=words.exact_percent(trend.rules.alpha), runs=trend.horizon
        ),
    }


def _chart(trend: Trend, rows: pd.DataFrame, limit: float | None, words: Words) -> Chart:
    first = records(rows.head(1))[0]
    metric, check = get_metric(first["metric"]), words.check(first["check"])
    answer = "" if pd.isna(first["class"]) else words.name(first["class"])
    releases = trend.releases
    drawn = rows[["value", "band_low", "band_high"]].to_numpy().ravel().tolist()
    scale = scales.around(*drawn, first["reference"], *filter(None, [limit]), rate=metric.is_rate)
    times = [run.header.time for run in trend.runs]
    is_monthly = len({f"{time:%Y-%m}" for time in times}) == len(times)
    slots = trend.slots
    every, step = math.ceil((slots[-1] + 1) / MOST_DATES), 100 / (slots[-1] + 1)
    points: list[dict[str, Any]] = []
    for row in records(rows):
        slot, height = slots[row["position"]], scale.at(row["value"])
        is_named = (slots[-1] - slot) % every == 0
        day = numbers.day(row["time"], words.locale, form="month" if is_monthly else "short")
        has_dropped = bool(points) and scale.at(points[-1]["value"]) - height > 15
        # A figure stands on the side of its dot that the floor's line does not cross.
        to_limit = math.inf if limit is None else scale.at(limit) - height
        points.append(
            row
            | {
                "slot": slot,
                "x": round(step * (slot + 0.5), 2),
                "start": round(step * slot, 2),
                "width": round(step, 2),
                "text": numbers.amount(row["value"], metric.unit, words.locale) * is_named,
                "is_below": to_limit > 0 if abs(to_limit) < _CLEARANCE else has_dropped,
                "date": day * is_named,
                "release": row["position"] in releases,
            }
        )
    better = words(f"figures.{trend.rules.check(first['check']).direction or 'higher'}")
    own = metric in (PASS_RATE, MEAN)

    def say(part: str) -> str:
        if trend.is_of_items(first):
            return words.of_values(metric, part, first["class"] if answer else None, better=better)
        return words.of_metric(metric, part, answer, answer=answer, better=better)

    return Chart(
        title=check if own else capitalise(say("title")),
        gloss=say("gloss"),
        scale=scale,
        ticks={
            at: words.percent(at, 0) if metric.is_rate else words.number(at) for at in scale.ticks
        },
        level=first["reference"],
        limit=limit,
        points=points,
    )
