"""A comparison in a sentence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from digline.analysis.gate.findings import Finding, outcome_of
from digline.analysis.gate.metric_rows import metric_rows
from digline.display import numbers
from digline.display.view import records
from digline.display.wording import say
from digline.stats.tuning import LARGE_FALL


def is_better_overall(checks: pd.DataFrame, findings: Sequence[Finding]) -> bool:
    """Whether some check gained beyond noise, while none lost and all could be compared."""
    shifts = {each.shift for each in metric_rows(checks) if not each.row["direction_assumed"]}
    doubts = (
        "loss.whole",
        "unexplained.large",
        "unexplained.few",
        "other_",
        "unread",
        "absent_fields",
        "mostly_unjudged",
        "unknown_direction",
    )
    in_doubt = any(each.key.startswith(doubts) for each in findings)
    return "better" in shifts and "worse" not in shifts and not in_doubt


def headline(
    findings: Sequence[Finding],
    checks: pd.DataFrame,
    cases: pd.DataFrame,
    margin: float | None,
    locale: str,
) -> str:
    def sentence(key: str, **values: object) -> str:
        return say(f"gate.headline.{key}", locale, **values)

    def count(*changes: str, blocking: bool = False) -> int:
        rows = cases["change"].isin(changes) & (cases["blocks"] | (not blocking))
        return int(cases["case_id"][rows].nunique())

    outcome, keys = outcome_of(findings), [each.key for each in findings]
    better, broke = is_better_overall(checks, findings), count("broke")
    if breached := sum(each.code == "breach" for each in findings):
        return sentence("breached", n=breached)
    if outcome == "not_worse":
        if better:
            return sentence("improved_but_broke", n=broke) if broke else sentence("improved")
        return sentence("not_worse" if margin is None else "within_margin")
    about_cases = keys[0].startswith(("loss", "noise_free", "unexplained", "strict"))
    if better and broke and about_cases:
        return sentence("better_but_broke", n=broke)
    if outcome == "inconclusive":
        if keys[0] in ("unjudged", "removed"):
            return sentence("unsure_lost", n=count("unjudged", "removed", blocking=True))
        if (
            keys[0] in ("unexplained.failed", "unexplained.plunge")
            and findings[0].about_check
            and broke
        ):
            return sentence("unsure_broke", n=broke)
        return findings[0].text(locale)
    if not any(each.check for each in findings if each.outcome == "worse"):
        return findings[0].text(locale)
    if any(key.startswith("loss.whole") for key in keys) and "better" not in {
        each.shift for each in metric_rows(checks)
    }:
        return sentence("worse_and_broke", n=broke) if broke else sentence("worse")
    certain = cases["case_id"][cases["beyond_noise"] & (cases["change"] == "broke")].nunique()
    if certain:
        key = "broke" if certain == broke else "broke_in_part"
        return sentence(key, n=broke, certain=numbers.count(certain, locale))
    return sentence("better_but_part" if better else "part")


def sensitivity(checks: pd.DataFrame, margin: float | None, locale: str) -> str:
    """Speaks for the least sensitive check."""
    if margin is not None:
        unit = "score" if (checks["measure"] == "mean").all() else "rate"
        size = numbers.amount(margin, unit, locale, change=True).lstrip("+")
        return say("gate.seen.margin", locale, size=size)
    rows = [row for row in records(checks) if row["cases"]]
    rates = [row for row in rows if row["measure"] == "pass_rate" and row["before"] > 0]
    parts = []
    if counts := [row["detectable_cases"] for row in rates if row["detectable_cases"] > 0]:
        parts.append(say("gate.seen.cases", locale, n=max(counts)))
    # A fall of over a tenth blocks anyway, so a far larger figure would be untrue.
    if rates and all(row["detectable"] <= 2 * LARGE_FALL for row in rates):
        fall = max(0.001, *(row["detectable"] for row in rates))
        parts.append(say("gate.seen.rate", locale, size=numbers.points(fall, locale, signed=False)))
    key = ""
    for row in [row for row in rows if row["measure"] == "mean"][:3]:
        size = np.fmax(row["detectable"], row["tolerance"])
        key = ("further_score" if key.endswith("score") else "score") if size > 0 else "any"
        shown = numbers.number(size, locale)
        parts.append(say(f"gate.seen.{key}", locale, title=row["title"], size=shown))
    if not parts:
        return say("gate.seen.nothing", locale)
    return say("gate.seen.all", locale, parts=say("gate.seen.or", locale).join(parts))
