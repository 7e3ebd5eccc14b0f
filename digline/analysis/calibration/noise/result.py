"""What `noise` found, and what to do about it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.arguments import finite_argument
from digline.analysis.calibration.noise.tolerances import MetricNoise
from digline.display import numbers
from digline.display.view import Shown, View
from digline.display.wording import listed
from digline.errors import DiglineError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SAMPLES = 100
Row = Mapping[Hashable, Any]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Noise(Shown):
    """How much an unchanged system varies. docs/noise.md describes every column."""

    checks: pd.DataFrame
    """One row per check."""
    aggregates: pd.DataFrame
    """One row per metric and class, for labelled runs."""
    cases: pd.DataFrame
    """One row per repeated case and check, the least stable first."""
    figures: Mapping[str, MetricNoise]
    alpha: float

    @property
    def replicates(self) -> pd.DataFrame:
        """The value of each check and aggregate in each replicate: `name`, `run`, `value`."""
        return pd.concat(
            pd.DataFrame({"name": name, "run": figure.runs, "value": figure.by_replicate})
            for name, figure in self.figures.items()
        ).reset_index(drop=True)

    @property
    def advice(self) -> list[str]:
        """Whatever needs a decision, in sentences."""
        return [line for at in self._rows() for line in (*_advice(*at), *_split(*at))]

    def samples_needed(self, loss: float, check: str | None = None) -> int | None:
        """The samples a side at which the gate finds this loss about four times in five.

        `loss` is a fall of a pass rate, mean score or aggregate, spread over the cases. Without
        `check`, the answer holds for every repeated check. None if 100 samples would not do.
        """
        loss = finite_argument("loss", loss)
        figures = [self._figure(name) for name in ([check] if check else self.checks.index)]
        if check and math.isnan(figures[0].detectable(1, self.alpha)):
            raise DiglineError(
                f"No case of {check!r} was judged twice, so its noise is not known. Give runs "
                "with several samples of it."
            )
        for samples in range(1, MOST_SAMPLES + 1):
            if not any(figure.detectable(samples, self.alpha) > loss for figure in figures):
                return samples
        return None

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw how far each replicate lies from the mean, with the recommended tolerance."""
        from digline.display.charts.noise import plot_replicates

        rows = pd.DataFrame.from_dict(dict(self._rows()), orient="index")
        scales = [figure.scale for figure in map(self._figure, rows.index)]
        return plot_replicates(self.replicates, rows.assign(scale=scales), ax=ax)

    def plot_cases(self, check: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the least stable cases of a check; by default, of the least stable one."""
        from digline.display.charts.noise import plot_unstable

        check = check or str(self.cases["check"].iloc[0])
        self._figure(check)
        return plot_unstable(self.cases[self.cases["check"] == check], check, ax=ax)

    def plot_samples(self, check: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the smallest loss that can be seen, against the number of samples."""
        from digline.display.charts.noise import plot_detectable

        samples = range(1, 21)
        curves = {
            name: [self._figure(name).detectable(count, self.alpha) for count in samples]
            for name in ([check] if check else self.checks.index)
        }
        return plot_detectable(pd.DataFrame(curves, index=samples), ax=ax)

    def _figure(self, name: str) -> MetricNoise:
        if name not in self.figures:
            known = ", ".join(map(repr, self.checks.index))
            raise DiglineError(f"`check` must be one of {known}, or an aggregate; got {name!r}.")
        return self.figures[name]

    def _rows(self) -> Iterator[tuple[str, Row]]:
        for table in (self.checks, self.aggregates):
            yield from ((str(name), row) for name, row in table.to_dict("index").items())

    def _extremes(self) -> Iterator[str]:
        """The least sensitive check, by its share of its scale, and the one that flips most."""
        checks = self.checks
        seen = (
            checks["detectable"] / [self._figure(str(at)).scale for at in checks.index]
        ).dropna()
        if len(seen):
            row = checks.loc[[name := seen.idxmax()]].to_dict("records")[0]
            size = _size(row["detectable"], row)
            yield f"A comparison would catch a general loss of {size} in “{name}”."
        if checks["flip_share"].max() > 0:
            row = checks.loc[[name := checks["flip_share"].idxmax()]].to_dict("records")[0]
            share = numbers.share_of(row["flipping"], row["cases"])
            yield f"In “{name}”, {share} cases sometimes pass and sometimes fail."

    def _view(self) -> View:
        varied = self.cases[(self.cases["instability"] > 0) | (self.cases["sd"] > 0)].head(10)
        spelt = {name: varied[name].map(numbers.number) for name in ("mean", "lowest", "highest")}
        samples = "/".join(map(str, self.checks["compared_at"].unique()))
        noisy = [f"“{name}”" for name in self.checks.index[self.checks["too_noisy"]]]
        decisions = [line for name, row in self._rows() for line in _advice(name, row)]
        splits = [line for name, row in self._rows() for line in _split(name, row)]
        title, step = "The system is steady enough to gate on.", "Nothing needs to be changed."
        if noisy:
            title = f"The system varies too much to gate on {listed(noisy, 3)}."
            step = "Find the samples that you need with .samples_needed(loss)."
        elif decisions:
            step = "Set the tolerances in suite.toml as advised."
        return View(
            title=title,
            tone="unsure" if noisy else "neutral",
            lines=[*decisions, *self._extremes(), *splits],
            step=step,
            tables={
                "Within a case": pd.DataFrame(
                    map(_within, self.checks.reset_index().to_dict("records"))
                ),
                "Between runs": pd.DataFrame(_between(*item) for item in self._rows()),
                "Least stable cases": varied[["case_id", "check", "samples"]].assign(**spelt),
            },
            notes=[
                f"Tolerances and visible losses are for comparisons of {samples} samples a side. "
                "Where one run was given, the first sample of every case counts as one run, the "
                "second as another, and so on. The standard deviation is called sd."
            ],
        )


def _size(value: float, row: Row) -> str:
    if row.get("measure") == "mean":
        return numbers.number(value)
    return numbers.points(value, signed=False)


def _within(row: Row) -> dict[str, str]:
    has_verdicts = pd.notna(row["flip_share"])
    flips = (
        f"{numbers.percent(row['flip_share'])}, {numbers.share_of(row['flipping'], row['cases'])}"
    )
    return {
        "check": row["check"],
        "samples": numbers.count(row["samples"]),
        "mean sd": numbers.number(row["within_case"]),
        "cases that ever flip": flips if has_verdicts else "",
        "two samples agree": numbers.percent(row["agreement"]) if has_verdicts else "",
    }


def _between(name: str, row: Row) -> dict[str, str]:
    spell = numbers.number if row.get("measure") == "mean" else numbers.percent
    return {
        "figure": name,
        "value": spell(row["value"]),
        "sd": _size(row["between_runs"], row),
        "largest difference": _size(row["largest_difference"], row),
        "recommended tolerance": numbers.number(row["tolerance"]),
        "false alarms": numbers.percent(row["false_alarm"]),
        "smallest visible loss": _size(row["detectable"], row),
    }


def _advice(name: str, row: Row) -> Iterator[str]:
    declared = f"{name}: the declared tolerance of {numbers.number(row['declared'])}"
    instead = f"{numbers.number(row['tolerance'])} would cover the noise."
    instead = instead if row["tolerance"] else "None is needed against noise."
    if row["declared_verdict"] == "too tight":
        share = numbers.percent(row["declared_false_alarm"], decimals=0)
        yield f"{declared} is too tight: chance fails {share} of comparisons. {instead}"
    if row["declared_verdict"] == "too wide":
        yield f"{declared} is too wide: it can hide a loss of {_size(row['hides'], row)}. {instead}"
    if row["tolerance"] > 0 and pd.isna(row["declared"]):
        yield (
            f"{name} varies more between runs than the gate can see in one. Pool runs of several "
            f"days in the reference, or declare a tolerance of {numbers.number(row['tolerance'])}."
        )
    if row["too_noisy"] and "measure" in row:
        yield (
            f"{name} is too noisy to gate on: a loss of {_size(row['detectable'], row)} could go "
            "unseen. Add samples or cases, or steady the system or its judge."
        )


def _split(name: str, row: Row) -> Iterator[str]:
    if row.get("judge_sd", 0) > 0 or row.get("system_sd", 0) > 0:
        yield (
            f"{name}: within a case, the system's sd is {numbers.number(row['system_sd'])} and the "
            f"judge's is {numbers.number(row['judge_sd'])}."
        )
