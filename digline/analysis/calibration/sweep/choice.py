"""The threshold that best serves a goal, and what to expect of it on other cases."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.calibration.agreement.result import POOR_KAPPA
from digline.analysis.calibration.sweep.goal import Goal, estimate_optimism, price_errors
from digline.analysis.calibration.sweep.table import Scores
from digline.analysis.metrics import metrics_from
from digline.analysis.metrics.estimates import ByMetric
from digline.display import numbers
from digline.display.view import Tone, View
from digline.errors import DiglineError
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.stats.arrays import SLACK, Floats, divide
from digline.stats.intervals import UNDEFINED, Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Choice(ByMetric):
    """A recommended threshold. Its figures are corrected for its being chosen on these cases."""

    scores: Scores
    goal: Goal
    threshold: float = math.nan
    """NaN where no threshold reaches the goal, as are all the figures."""
    cost: float = math.nan
    """The mean price of the errors, per case."""

    @property
    def reachable(self) -> bool:
        return not math.isnan(self.threshold)

    @property
    def useful(self) -> bool:
        """Whether it agrees with the labels beyond chance. If not, it is no recommendation."""
        return self.reachable and self.scores.beats_chance(self.threshold)

    def apply(self, run: Run) -> Run:
        """`run`, read again under this threshold. No model is called."""
        if not self.reachable:
            raise DiglineError(f"No threshold gives {self._wish}. Choose another goal.")
        return run.under(Rules(checks={self.scores.check: CheckRule(threshold=self.threshold)}))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the rates at each threshold, with this one marked."""
        return self.scores.plot_rates(self.threshold if self.reachable else None, ax)

    @property
    def _wish(self) -> str:
        wanted, constraint = self.goal.wanted, self.goal.constraint
        if constraint is None:
            return f"the best {wanted.title}" if wanted.is_rate else "the least cost"
        required = numbers.percent(self.goal.required)
        return f"the best {wanted.name} at a {constraint.name} of at least {required}"

    def _view(self) -> View:
        scores, goal = self.scores, self.goal
        if goal.constraint and not self.reachable:
            best = scores.rows.nlargest(1, name := goal.constraint.name).iloc[0]
            return View(
                title=f"No threshold on {scores.check} reaches a {name} of "
                f"{numbers.percent(goal.required)}.",
                tone="unsure",
                lines=[
                    f"The highest is {numbers.percent(best[name])}, at {best['threshold']:g}, "
                    f"with a {goal.wanted.name} of {numbers.percent(best[goal.wanted.name])}."
                ],
                step="Ask for less, or improve the score.",
            )
        table = pd.DataFrame(
            {
                "metric": name,
                "to expect (95% interval)": numbers.rate(rate.value, rate.low, rate.high),
                "on these cases": f"{numbers.percent(float(divide(rate.count, rate.total)))}, "
                + numbers.share_of(rate.count, rate.total),
            }
            for name, rate in self.estimates.items()
        )
        lines = [
            f"It gives {self._wish}. {scores.describe_rule(self.threshold)}",
            scores.describe_errors(self.threshold),
        ]
        notes = ["What to expect is corrected for the luck of choosing on these same cases."]
        if goal.constraint and self.estimates[goal.constraint.name].value < goal.required - SLACK:
            name = goal.constraint.name
            notes.append(f"On other cases the {name} may fall short: require more, for a margin.")
        if not goal.wanted.is_rate:
            lines.append(f"Expect errors to cost {numbers.number(self.cost)} per case.")
            costs = goal.wanted.value(scores.tally)
            if costs[-1] < costs[:-1].min() - SLACK:
                notes.append("At these prices, letting no case pass would cost less still.")
        title, step, tone = self._advise()
        return View(title=title, tone=tone, lines=lines, step=step, tables={"": table}, notes=notes)

    def _advise(self) -> tuple[str, str, Tone]:
        """The title, the next step and the tone."""
        subject = f"threshold of {self.threshold:.12g} for “{self.scores.check}”"
        if not self.useful:
            title = f"Do not use a {subject}: it sorts these cases no better than chance could."
            return title, "Improve the judge, label more cases, or choose another goal.", "bad"
        if (kappa := self.scores.agreement_at(self.threshold).value) < POOR_KAPPA:
            title = f"A {subject} meets the goal, but agrees poorly with the labels."
            step = f"Its kappa is {kappa:.2f}, so improve the judge before you sign for it."
            return title, step, "unsure"
        step = "Read a run under it with .apply(run), or put it in suite.toml."
        return f"Use a {subject}.", step, "neutral"


def choose(scores: Scores, goal: Goal) -> Choice:
    """Find the best threshold, and take the optimism off its figures."""
    rates, sign = list(metrics_from("classes", "labels")), scores.rule.sign
    step = int(goal.best(scores.tally, scores.weights[:2].sum(axis=0) > 0))
    if step < 0:
        return Choice(scores=scores, goal=goal, estimates={each.name: UNDEFINED for each in rates})
    cost = price_errors(1, 1) if goal.wanted.is_rate else goal.wanted
    optimism = estimate_optimism(goal, scores, [*rates, cost])
    seen = scores.estimate(scores.thresholds[step])
    return Choice(
        scores=scores,
        goal=goal,
        threshold=sign * _plainest(sign * scores.thresholds[max(step - 1, 0) : step + 1]) + 0.0,
        cost=max(0.0, float(cost.value(scores.tally)[step]) - optimism[cost]),
        estimates={each.name: _correct(seen[each], optimism[each]) for each in rates},
    )


def _correct(seen: Estimate, optimism: float) -> Estimate:
    value, low, high = np.clip(
        np.array([seen.value, seen.low, seen.high]) - optimism, 0, 1
    ).tolist()
    return replace(seen, value=value, low=min(low, seen.low), high=max(high, seen.high))


def _plainest(neighbours: Floats) -> float:
    """A short number that divides the scores as the last of `neighbours` does."""
    below, score = float(neighbours[0]), Decimal(repr(float(neighbours[-1])))
    for digits in range(3, 16):
        unit = Decimal(1).scaleb(score.adjusted() + 1 - digits)
        short = float(score.quantize(unit, ROUND_FLOOR))
        if len(neighbours) == 1 or short - SLACK * abs(short) > below:
            return short
    return float(score)
