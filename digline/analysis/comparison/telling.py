"""A comparison in a sentence, and in a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.display import numbers
from digline.display.wording import say
from digline.stats.arrays import SLACK

if TYPE_CHECKING:
    from digline.analysis.comparison.result import Comparison


def overall(checks: pd.DataFrame) -> str:
    """Which way the checks went, taken together: `better`, `worse`, `mixed` or `level`."""
    checks = checks[checks["cases"] > 0]
    sign = np.where(checks["direction"] == "lower", -1, 1)
    shown_sign = np.where(checks["measure"] == "mean", sign, 1)
    gain = (checks["difference"] * shown_sign).round(9)
    drift = (checks["mean_after"] - checks["mean_before"]) * sign
    drifted = checks["graded"] & (drift.abs() > SLACK * checks["mean_before"].abs())
    gain = gain.where(gain != 0, drift.where(drifted, 0))
    clear = (checks["low"] > 0) | (checks["high"] < 0) | (gain.abs() > checks["noise"])
    if clear.any():
        gain = gain[clear | (checks["outcome"] == "worse")]
    up, down = bool((gain > 0).any()), bool((gain < 0).any())
    return [["level", "worse"], ["better", "mixed"]][up][down]


def headline(c: Comparison, locale: str) -> str:
    def sentence(key: str, **values: object) -> str:
        return say(f"gate.headline.{key}", locale, **values)

    way, codes = overall(c.checks), {finding.code for finding in c.findings}
    if c.outcome == "not_worse":
        clearly = (c.checks["low"] > 0) | (c.checks["high"] < 0)
        return sentence("improved" if way == "better" and clearly.any() else "not_worse")
    blocking = c.cases[c.cases["blocks"]]
    broke, fell, lost = (
        blocking.loc[blocking["change"].isin(kinds), "case_id"].nunique()
        for kinds in (["broke"], ["fell"], ["unjudged", "removed"])
    )
    breached = int((~c.commitments["kept"]).sum())
    if way == "better" and broke and not breached:
        return sentence("better_but_broke", n=broke)
    if c.outcome == "inconclusive":
        for key, count in (("unsure_broke", broke), ("unsure_fell", fell), ("unsure_lost", lost)):
            if count and "nothing_in_common" not in codes:
                return sentence(key, n=count)
        return c.findings[0].text(locale)
    if breached:
        return sentence("breached", n=breached)
    if (
        not (c.checks["outcome"] == "worse").any()
        and not (c.aggregates["outcome"] == "worse").any()
    ):
        return c.findings[0].text(locale)
    if way == "worse" and codes & {"rate_fell", "score_fell"}:
        return sentence("worse_and_broke", n=broke) if broke else sentence("worse")
    if broke:
        return sentence("broke", n=broke)
    return sentence("better_but_part" if way == "better" else "part")


def sensitivity(checks: pd.DataFrame, locale: str) -> str:
    """Speaks for the least sensitive check."""
    checks = checks[checks["cases"] > 0]
    rates, means = (checks[checks["measure"] == kind] for kind in ("pass_rate", "mean"))
    parts = []
    if rates["detectable_cases"].notna().any():
        parts.append(say("gate.seen.cases", locale, n=rates["detectable_cases"].max()))
    if len(rates) and rates["detectable"].notna().all():
        size = numbers.points(max(rates["detectable"].max(), 0.001), locale, signed=False)
        parts.append(say("gate.seen.rate", locale, size=size))
    for title, size, tolerance in means[["title", "detectable", "tolerance"]].head(3).to_numpy():
        if size > 0 or tolerance > 0:
            size = numbers.number(np.fmax(size, tolerance), locale)
            parts.append(say("gate.seen.score", locale, title=title, size=size))
        else:
            parts.append(say("gate.seen.any_score", locale, title=title))
    if not parts:
        return say("gate.seen.nothing", locale)
    return say("gate.seen.all", locale, parts=say("gate.seen.or", locale).join(parts))


def aggregate_name(metric: str, of_class: object) -> str:
    return f"{metric} of {of_class}" if isinstance(of_class, str) else metric


def shifts(c: Comparison) -> pd.DataFrame:
    """The checks and aggregates as rows for `plot_shifts`."""
    names = map(aggregate_name, c.aggregates["metric"], c.aggregates["class"])
    table = pd.concat(
        [
            c.checks.assign(name=c.checks["title"], is_rate=c.checks["measure"] == "pass_rate"),
            c.aggregates.assign(name=list(names), is_rate=True),
        ]
    )
    return table[
        ["name", "is_rate", "before", "after", "after_low", "after_high", "noise", "outcome"]
    ]
