"""A proposed floor or ceiling, and what each party risks by it."""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from digline.analysis.arguments import finite_argument, share_argument, whole_argument
from digline.analysis.commitments.clause import write_clause
from digline.analysis.commitments.counting import find_end
from digline.analysis.commitments.evidence import Evidence
from digline.analysis.commitments.presenter import describe
from digline.analysis.commitments.table import tabulate
from digline.analysis.metrics import PRECISION, RECALL
from digline.display.spreadsheets import write_table
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.files import StrPath
from digline.runs.rules import Commitment
from digline.stats.arrays import SLACK, Floats
from digline.stats.forecast import Forecast, PercentileForecast
from digline.stats.forecast_new import MOST_CASES
from digline.stats.intervals import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_RISK = 0.05
FLOORS = np.arange(1001) / 1000  # a contract states a floor to a tenth of a point


@dataclass(frozen=True, repr=False, eq=False)
class Proposal(Shown):
    """A floor or a ceiling for a contract, and what each party risks by it."""

    evidence: Evidence
    risk: float
    """The highest chance that an unchanged system breaches any commitment at any measurement."""
    new_cases: int | None = None
    commitments: int = 1
    measurements: int = 1
    proposed: float | None = None
    """A limit that somebody chose, in place of the strictest that `risk` allows."""

    def __post_init__(self) -> None:
        whole_argument("commitments", self.commitments)
        whole_argument("measurements", self.measurements)
        if self.new_cases is not None:
            whole_argument("new_cases", self.new_cases)
        if self.proposed is None:
            share_argument("risk", self.risk, ends=False)
        self.evidence.forecast(self.new_cases)  # refuses unmeasured noise at once

    @cached_property
    def limit(self) -> float:
        """The number for the contract, rounded to the safe side. A value beyond it is a breach."""
        if self.proposed is not None:
            return self.proposed
        if self.evidence.metric.is_rate:
            return float(FLOORS[np.logical_and.accumulate(self.curve["risk"] <= self.risk)][-1])
        return self._search_limit()

    @property
    def floor(self) -> float:
        """The limit where higher is better; otherwise NaN."""
        return self.limit if self.kind == "floor" else math.nan

    @property
    def ceiling(self) -> float:
        """The limit where lower is better; otherwise NaN."""
        return self.limit if self.kind == "ceiling" else math.nan

    @property
    def kind(self) -> Literal["floor", "ceiling"]:
        """Which of the two the limit is."""
        return "floor" if self.evidence.sign > 0 else "ceiling"

    @property
    def basis(self) -> Literal["same_cases", "new_cases"]:
        """What later measurements are made on."""
        return "same_cases" if self.new_cases is None else "new_cases"

    @property
    def measured(self) -> Estimate:
        """The metric now, with unjudged answers counted as wrong ones."""
        return self.evidence.measured

    @property
    def terms(self) -> Commitment:
        """The commitment as suite.toml holds it. Its `risk` is one measurement's share."""
        each = float(f"{self.risk / self._chances:.3g}")
        metric, shared = self.evidence.metric, self._chances > 1 and self.risk > 0
        return Commitment(
            metric=metric.name,
            floor=self.limit if self.kind == "floor" else None,
            ceiling=self.limit if self.kind == "ceiling" else None,
            quantile=metric.quantile,
            currency=self.evidence.currency,
            check=None if metric.of_calls else self.evidence.answers.check,
            overall_risk=float(self.risk) if shared else None,
            commitments=int(self.commitments) if shared else None,
            measurements=int(self.measurements) if shared else None,
            tuned=self.evidence.tuned,
            positive=self.evidence.answers.positive,
            group=self.evidence.group,
            field=self.evidence.answers.field,
            risk=each if 0 < each < 1 else None,
            new_cases=None if self.new_cases is None else int(self.new_cases),
        )

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The `risk` of each `floor` of a rate from 0 to 1, or of each limit near this one."""
        limits = FLOORS
        if not self.evidence.metric.is_rate:
            reach = abs(self.limit - self.measured.value) or self.evidence.scale / 100
            limits = (self.limit + self.measured.value) / 2 + reach * np.linspace(-1.5, 1.5, 61)
        return pd.DataFrame({self.kind: limits, "risk": self._risks(self._forecast, limits)})

    @cached_property
    def recall(self) -> Proposal | None:
        """For a precision floor, the recall floor to go beside it: flagging little is precise."""
        if self.evidence.metric is not PRECISION:
            return None
        evidence = self.evidence.about(RECALL)
        if not evidence.measured.total:
            return None
        risk = self.risk if self.proposed is None else DEFAULT_RISK
        return replace(self, evidence=evidence, risk=risk, proposed=None)

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """Every metric of this check, overall and by group, with this floor in its row."""
        return tabulate(self.evidence, self.terms)

    def at(self, **changes: Any) -> Proposal:
        """The same evidence at another `risk`, `new_cases`, `commitments` or `measurements`."""
        return replace(self, **changes, proposed=None)

    def with_floor(self, floor: float) -> Proposal:
        """The same commitment at a floor of your choice. Its `risk` is that floor's."""
        return replace(self, risk=self.risk_of(floor), proposed=float(floor))

    def with_ceiling(self, ceiling: float) -> Proposal:
        """The same commitment at a ceiling of your choice. Its `risk` is that ceiling's."""
        return self.with_floor(ceiling)

    def risk_of(self, floor: float) -> float:
        """The supplier's side: the chance that an unchanged system breaches this limit.

        Like `risk`, it covers all the `measurements`, and as many `commitments` like this one.
        """
        return float(self._risks(self._forecast, self._as_limit(floor))[0])

    def chance_to_catch(self, loss: float) -> float:
        """The client's side: the chance that one measurement breaches the limit after a real loss.

        A `loss` of 0.1 is a fall of 10 points in a rate, a worsening of 0.1 in a mean score, and a
        rise of 10% in cost or latency.
        """
        metric, now = self.evidence.metric, self.measured.value
        if not metric.is_rate:
            size = finite_argument("loss", loss) * (now if metric.of_calls else 1)
            return self._forecast.power(self.limit, now - self.evidence.sign * size)
        left = max(0.0, now - share_argument("loss", loss))
        floor, share = metric.to_proportion([self.floor, left]).tolist()
        return self._forecast.power(floor, share) if floor else 0.0

    def cases_needed(self, floor: float) -> int:
        """How many labelled cases, now and at each measurement, give this limit at this risk.

        It assumes that they show the rates and the noise seen so far.
        """
        wanted = self._as_limit(floor)

        def enough(cases: int) -> bool:
            return bool(self._risks(self._forecast.resized(cases), wanted)[0] <= self.risk)

        most = next((2**power for power in range(21) if enough(2**power)), None)
        if most is None or self.evidence.sign * (floor - self.measured.value) > SLACK:
            raise DiglineError(
                f"No number of cases up to {MOST_CASES:,} supports a {self.kind} of "
                f"{self.evidence.spell(floor)}: the system measures "
                f"{self.evidence.spell(self.measured.value)}. Improve it, or ask for less."
            )
        return bisect.bisect(range(most), False, lo=most // 2 + 1, key=enough) if most > 1 else 1

    def clause(self, locale: str = "en") -> str:
        """The commitment in plain words, for the acceptance record, in "en" or "it"."""
        return write_clause(
            self.evidence, self.terms, self.risk, self.commitments, self.measurements, locale
        )

    def export(self, path: StrPath, *, locale: str = "en") -> None:
        """Write `aggregates` to a .csv or .xlsx file. An Italian CSV has decimal commas."""
        write_table(self.aggregates, path, locale=locale)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the risk of each floor, with the measured value and this floor marked."""
        from digline.display.charts.floor_risk import plot_floor_risk

        return plot_floor_risk(
            self.curve,
            floor=self.limit,
            risk=self.risk,
            measured=self.measured.value,
            xlabel=f"{self.kind.title()} on {self.evidence.subject}",
            spell=None if self.evidence.metric.is_rate else self.evidence.spell,
            ax=ax,
        )

    def _view(self) -> View:
        return describe(self)

    @property
    def _chances(self) -> int:
        return self.commitments * self.measurements

    @cached_property
    def _forecast(self) -> Forecast | PercentileForecast:
        return self.evidence.forecast(self.new_cases)

    def _as_limit(self, given: float) -> Floats:
        check = share_argument if self.evidence.metric.is_rate else finite_argument
        return np.array([check(self.kind, given)])

    def _risks(self, forecast: Forecast | PercentileForecast, limits: Floats) -> Floats:
        metric = self.evidence.metric
        each = forecast.risk(metric.to_proportion(limits), self.measurements)
        if not metric.of_calls:  # nothing lies beyond the end of a scale
            scores = self.evidence.answers.rows.score
            end = 0 if metric.is_rate else find_end(metric, self.evidence.sign, scores)
            each = np.where(self.evidence.sign * (limits - end) > 0, each, 0.0)
        return np.minimum(1.0, each * self.commitments)

    def _search_limit(self) -> float:
        """The nearest round number that is safe, with more digits where the figure is steady."""
        evidence, now = self.evidence, self.measured.value

        def nearest(decimals: int) -> float:
            step = evidence.sign * 10.0**-decimals
            start = math.floor(now / step + SLACK)

            def is_safe(steps: int) -> bool:
                return self.risk_of(round((start - steps) * step, decimals)) <= self.risk

            most = next((4**power for power in range(11) if is_safe(4**power)), None)
            if most is None:
                raise DiglineError(
                    f"These cases support no {self.kind} at this risk. Add cases or repeats."
                )
            return round((start - bisect.bisect(range(most), False, key=is_safe)) * step, decimals)

        decimals = 2 - math.floor(math.log10(abs(now) or evidence.scale))
        limit = nearest(decimals)
        return (nearest(decimals + 1) if abs(limit - now) < 20 * 10.0**-decimals else limit) + 0.0
