"""Each check over the accepted releases, and now."""

import math
from dataclasses import dataclass

import pandas as pd

from digline.display.view import Tone
from digline.reporting.measures import Measure

MOST_RELEASES = 5


@dataclass(frozen=True)
class Point:
    name: str
    date: str
    value: float
    text: str
    accepted: bool


@dataclass(frozen=True)
class Line:
    title: str
    gloss: str
    is_rate: bool
    tone: Tone
    points: list[Point]


def trend(checks: list[Measure], releases: pd.DataFrame) -> tuple[list[Line], int]:
    """A line for each check that has a history to show, and how many releases were left out."""
    numbers = sorted(set(releases["reference"])) if len(releases) else []
    if len(numbers) < 2:
        return [], 0
    # The first release stays, since small accepted losses add up from there.
    kept = releases[releases["reference"].isin([numbers[0], *numbers[1 - MOST_RELEASES :]])]
    lines = [_line(check, kept[kept["check"] == check.check]) for check in checks]
    return [line for line in lines if len(line.points) > 1], max(len(numbers) - MOST_RELEASES, 0)


def _line(check: Measure, releases: pd.DataFrame) -> Line:
    words = check.words
    values = releases["pass_rate" if check.is_rate else "mean"]
    points = [
        Point(words("trend.release", number=n), words.month(time), value, check.spell(value), True)
        for n, time, value in zip(releases["reference"], releases["time"], values, strict=True)
    ]
    if check.compared:
        points.append(Point(words("now"), "", check.after, check.spell(check.after), False))
    known = [point for point in points if not math.isnan(point.value)]
    gloss = ". ".join(filter(None, (check.gloss, check.coverage)))
    return Line(check.title, gloss, check.is_rate, check.tone, known)
