"""What `trend` found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.gate import key_points
from digline.analysis.gate.findings import EXIT_CODES, Finding, Outcome, check_phrase, items_phrase
from digline.analysis.gate.metric_rows import name_metric
from digline.analysis.metrics import get_metric
from digline.analysis.metrics.answers import pick_extractor
from digline.analysis.metrics.positive import predicting_checks
from digline.display import numbers
from digline.display.view import TONES, Shown, View, records
from digline.display.wording import say
from digline.errors import DiglineError
from digline.runs.rules import Rules
from digline.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURE = ["check", "metric", "class"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Trend(Shown):
    """A reference and the runs after it. docs/compare.md describes every column."""

    reference: tuple[Run, ...]
    runs: tuple[Run, ...]
    rules: Rules
    horizon: int
    table: pd.DataFrame
    """One row per figure and run."""
    obstacles: tuple[Finding, ...]
    """Why the latest run cannot be compared in full."""

    @property
    def outcome(self) -> Outcome:
        """`worse` after any alarm, or else `inconclusive` where the latest run has obstacles."""
        if self.first_alarm is not None:
            return "worse"
        return "inconclusive" if self.obstacles else "not_worse"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.outcome]

    @property
    def first_alarm(self) -> int | None:
        """The position in `runs` of the first run at which a fall was beyond chance."""
        return int(self._alarms["position"].iloc[0]) if len(self._alarms) else None

    @property
    def since(self) -> int | None:
        """The position of the run in which that fall most likely began."""
        return int(self._alarms["since"].iloc[0]) if len(self._alarms) else None

    @property
    def is_falling(self) -> bool:
        """Whether any figure's alarm still stands at the last run that measured it."""
        return bool(self.table.drop_duplicates(_FIGURE, keep="last")["alarm"].any())

    @property
    def judged(self) -> int:
        """How many of the runs have a figure."""
        return int(self.table["position"].nunique())

    @property
    def awaiting(self) -> list[Run]:
        """The runs that lack labels, and so have no figure for a check that others have."""
        checks = self.table.groupby("position")["check"].nunique()
        whole = set(checks.index[checks == self.table["check"].nunique()])
        return [run for at, run in enumerate(self.runs) if at not in whole and len(run.unlabelled)]

    @property
    def low_runs(self) -> list[Run]:
        """Those in which a fall began or went on. An alarm can outlast them."""
        alarms = self._alarms
        positions = {*alarms["since"], *alarms["position"][alarms["is_low"]]}
        return [self.runs[at] for at in sorted(positions)]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """One for each figure that raised an alarm, the earliest first; then the obstacles.

        Each gives the figure's level from the start of the fall to its end, or to the latest run.
        """
        found = []
        for row in records(self._alarms.drop_duplicates(_FIGURE)):
            mine = self._of_figure(row)
            first, last = row["since"], self._end_of_fall(row)
            lower = mine[mine["position"].between(first, last)]
            unit = "rate" if get_metric(row["metric"]).is_rate else "score"
            values = check_phrase(row["check"], self.rules.check(row["check"]).title)
            if row["metric"] not in ("pass_rate", "mean"):
                values |= {"what": row["metric"], "answer": row["class"]}
                values |= items_phrase(row["class"]) if self.is_of_items(row) else {}
            level = float((lower["value"] * lower["cases"]).sum() / lower["cases"].sum())
            values |= {f"before_{unit}": float(row["reference"]), f"after_{unit}": level}
            values |= {"since": self._when(first), "position": self._when(last)}
            span = "one_" if first == last else "day_" * (values["since"] == values["position"])
            found.append(Finding(f"loss.trend.{span}{unit}", row["check"], values))
        return (*found, *self.obstacles)

    def headline(self, locale: str = "en") -> str:
        """What happened over these runs, in a sentence or two."""
        if self.since is None:
            return say(f"gate.trend.{self.outcome}", locale, n=self.judged)
        since, key = self._when(self._latest_since), "worse" if self.is_falling else "recovered"
        first = self._when(min(self.since, self._latest_since))
        key += "_again" * (first != since)
        if isinstance(since, date) and isinstance(first, date):
            days = {"first": numbers.day(first, locale), "since": numbers.day(since, locale)}
            said = say(f"gate.trend.{key}", locale, **days)
        else:
            runs = {"first": first, "since": since, "n": len(self.runs)}
            said = say(f"gate.trend.{key}_undated", locale, **runs)
        return f"{said} {say('gate.trend.eased', locale)}" if self._has_eased else said

    def plot(
        self,
        ax: Axes | None = None,
        *,
        check: str | None = None,
        metric: str | None = None,
        of: str | None = None,
    ) -> Axes:
        """Draw one figure over time, with the band of normal variation, its floor and releases.

        By default it is the one with the strongest evidence of a fall. `of` names a class or a
        field.
        """
        from digline.display.charts.trend import plot_trend

        table = self.table
        for column, wanted in (("check", check), ("metric", metric), ("class", of)):
            if wanted is not None and not (table := table[table[column] == wanted]).size:
                known = ", ".join(map(repr, self.table[column].dropna().unique()))
                option = "of" if column == "class" else column
                raise DiglineError(f"`{option}` must be one of {known}; got {wanted!r}.")
        row = max(records(table), key=lambda each: each["statistic"] - each["limit"])
        name = name_metric(row["metric"].replace("_", " "), row["class"])
        return plot_trend(
            self._of_figure(row),
            slots=self.slots,
            title=f"{self.rules.check(row['check']).title or row['check']}: {name}",
            is_rate=get_metric(row["metric"]).is_rate,
            floor=self.limit_of(row),
            releases=self.releases,
            ax=ax,
        )

    def is_of_items(self, row: Mapping[Any, Any]) -> bool:
        """Whether a row of `table` counts items, so that its `class` is a field, if any."""
        counts = pick_extractor(self.reference[0], row["check"]) is not None
        return counts and get_metric(row["metric"]).per_class

    def limit_of(self, row: Mapping[Any, Any]) -> float | None:
        """The agreed floor of the figure that a row of `table` is about."""
        # Accuracy has no rows of its own where it is the check's pass rate.
        has_own = (self.table["metric"][self.table["check"] == row["check"]] == "accuracy").any()
        predicts = row["check"] in predicting_checks(self.reference[0])
        metrics = [row["metric"]]
        if row["metric"] == "pass_rate" and predicts and not has_own:
            metrics.append("accuracy")
        field = row["class"] if self.is_of_items(row) and pd.notna(row["class"]) else None
        floors = [
            each.floor
            for each in self.rules.commitments
            if each.metric in metrics
            and each.check in (None, row["check"])
            and not each.group
            and each.field == field
            and (each.positive is None or pd.isna(row["class"]) or each.positive == row["class"])
        ]
        return max(filter(None, floors), default=None)

    @property
    def _alarms(self) -> pd.DataFrame:
        alarms = self.table[self.table["alarm"]]
        return alarms.sort_values(["position", "statistic"], ascending=[True, False])

    @property
    def _latest_since(self) -> int:
        """Where the last unbroken stretch of alarms most likely began. There must be one."""
        alarms = self._alarms
        quiet = set(self.table["position"]) - set(alarms["position"])
        before = max((at for at in quiet if at < alarms["position"].max()), default=-1)
        return int(alarms["since"][alarms["position"] > before].iloc[0])

    @property
    def _has_eased(self) -> bool:
        """Whether the latest run made up two thirds of every fall whose alarm still stands."""
        latest = self.table.drop_duplicates(_FIGURE, keep="last")
        standing = records(latest[latest["alarm"]])
        return bool(standing) and all(self._end_of_fall(x) < x["position"] for x in standing)

    def _end_of_fall(self, row: dict[Any, Any]) -> int:
        """The figure's latest alarm, or before it the last run that had not made up two thirds."""
        mine = self._of_figure(row).set_index("position")
        mine = mine.loc[row["since"] : mine.index[mine["alarm"]].max()]
        fall = mine["reference"] - mine["value"]
        before = fall.expanding().mean().shift()
        has_eased = ~mine["is_low"] & (3 * fall * before < before**2)
        return int(mine.index[~has_eased].max())

    def _of_figure(self, row: dict[Any, Any]) -> pd.DataFrame:
        same = (self.table["check"] == row["check"]) & (self.table["metric"] == row["metric"])
        classes = self.table["class"]
        same &= classes.isna() if pd.isna(row["class"]) else classes == row["class"]
        rows: pd.DataFrame = self.table[same]
        return rows

    def _when(self, position: int) -> date | str:
        """A run by its date or, where the dates tell no runs apart, by its number."""
        days = [run.header.time and run.header.time.date() for run in self.runs]
        day = days[position]
        return day if day and (len(set(days)) > 1 or len(days) == 1) else f"#{position + 1}"

    @property
    def slots(self) -> list[int]:
        """Each run's place on a chart. Among monthly runs, a month without one leaves a gap."""
        times = [run.header.time for run in self.runs]
        months = [12 * time.year + time.month for time in times if time]
        if len(months) == len(times) and all(old < new for old, new in pairwise(months)):
            return [month - months[0] for month in months]
        return list(range(len(times)))

    @property
    def releases(self) -> list[int]:
        """The runs in which the model, the code or the prompts changed."""
        headers = [run.header for run in (self.reference[0], *self.runs)]
        systems = [(each.model, each.code or each.commit, each.prompts) for each in headers]
        return [at for at, (old, new) in enumerate(pairwise(systems)) if old != new]

    def _steps(self) -> Iterator[str]:
        if self.since is not None:
            began = f"just before the fall began ({self._when(self._latest_since)})"
            then = "undo it or accept a new reference" if self.is_falling else "guard against it"
            yield f"Find what changed {began}, and {then}."
        yield from dict.fromkeys(filter(None, (each.remedy() for each in self.obstacles)))

    def _view(self) -> View:
        rows = [
            {
                "run": str(self._when(row["position"])),
                "figure": f"{row['check']}: "
                + name_metric(row["metric"].replace("_", " "), row["class"]),
                **{
                    title: numbers.amount(row[column], get_metric(row["metric"]).unit)
                    for title, column in (("reference", "reference"), ("now", "value"))
                },
                "cases": numbers.count(row["cases"]),
                "alarm": "yes" if row["alarm"] else "",
            }
            for row in records(self.table.sort_values("position", ascending=False, kind="stable"))
        ]
        step, *remedies = [*self._steps()] or ["Nothing needs to be done." * (not self.obstacles)]
        return View(
            title=f"{self.outcome.replace('_', ' ').upper()}. {self.headline()}",
            tone=TONES[self.outcome],
            lines=list(key_points.tell(key_points.rank(self.findings), "")),
            step=step,
            tables={"The latest run first": pd.DataFrame(rows)},
            notes=[
                *(f"If it is still blocked: {each}" for each in remedies),
                f"Over {self.horizon} runs, the chance that an unchanged system raises an alarm "
                f"is at most {numbers.percent(self.rules.alpha)}. "
                "Groups, commitments, cost and latency are not followed here: `compare` judges "
                "them.",
            ],
        )
