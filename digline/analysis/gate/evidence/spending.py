"""Cost and latency: always shown, and gated only by a declared budget or tolerance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.measures import Measure, measure
from digline.analysis.gate.evidence.pairing import Pair
from digline.analysis.metrics import COST, LATENCY, Metric
from digline.analysis.metrics.contributions import Contributions, tally_scores
from digline.analysis.replicates import Replicates, call_values
from digline.runs.rules import Budget, CheckRule, Rules
from digline.runs.run import Run
from digline.stats.arrays import SLACK, Ints, mean_of_known
from digline.stats.intervals import unpaired_difference
from digline.stats.tuning import DEEP_FALL, LARGE_FALL, LOAD_RISE, MIN_CHANCE_CASES, PLUNGE_FACTOR

TAIL = 0.95
"""The percentile that is always shown beside the mean."""


@dataclass(frozen=True, kw_only=True)
class Spending:
    """The mean cost or latency of a call, over the cases that both sides recorded, if any."""

    metric: Metric
    limits: Budget
    before: float
    after: float
    calls: tuple[Contributions, Contributions]
    """Of all the cases of each side, which is what a budget limits."""
    clusters: Ints | None
    rise: Measure | None = None
    """Where there is a tolerance: the reference against the candidate, less that tolerance."""
    varies: bool = False
    """Whether enough cases show that it varies by chance."""

    def at(self, quantile: float | None) -> tuple[float, float]:
        """The mean, or this percentile, of all the reference's calls and of all the candidate's."""
        before, after = (replace(each, metric=self.metric.at(quantile)) for each in self.calls)
        return before.value, after.value

    def exceeds(self, limits: Budget | None) -> bool:
        return (
            limits is not None
            and limits.budget is not None
            and self.at(limits.quantile)[1] > limits.budget * (1 + SLACK)
        )

    @property
    def tail_rose(self) -> bool:
        """Under a budget on the mean latency, the slow calls have risen past it.

        They may have been over it at acceptance, or close to it, so it takes a rise in the share
        of calls over the budget (Newcombe, 1998), or a percentile several times as high.
        """
        budget = self.limits.budget
        if budget is None or self.limits.quantile or self.metric is not LATENCY:
            return False
        before, after = self.at(TAIL)
        if self.exceeds(self.limits) or not after > max(budget, before) * (1 + SLACK):
            return False
        if math.isnan(before) or after > PLUNGE_FACTOR * before:
            return True
        old, new = (each.within(budget).estimate(self.clusters) for each in self.calls)
        return unpaired_difference(old, new).high < 0

    @property
    def unrecorded(self) -> bool:
        """It has a limit that could not be checked."""
        compared = self.limits.tolerance is not None and not math.isnan(self.before)
        return (compared and self.rise is None) or (
            self.limits.budget is not None and not self.calls[1].judged.any()
        )

    @property
    def past_tolerance(self) -> bool:
        return self.rise is not None and self.rise.excess > SLACK * abs(self.before)

    def outcome(self, p_value: float, alpha: float) -> str:
        """Of its tolerance alone."""
        rise = self.rise
        if rise is None or not self.past_tolerance:
            return "not_worse"
        if p_value <= alpha:
            # A provider's load slows whole runs, and one sample a side cannot show by how much.
            unmeasured = self.metric is LATENCY and rise.design.paired and rise.design.total == 2
            may_be_load = unmeasured and rise.excess < LOAD_RISE * self.before
            return "inconclusive" if may_be_load else "worse"
        explained = rise.noise if rise.noise >= 0 else rise.sd
        large = rise.excess > LARGE_FALL * self.before and not rise.excess < explained
        return "inconclusive" if not self.varies or large or rise.depth > DEEP_FALL else "not_worse"


def compare_spending(
    reference: Sequence[Run], candidate: Run, cases: Cases, rules: Rules
) -> Iterator[Spending]:
    for metric in (COST, LATENCY):
        limits, size = getattr(rules, metric.name) or Budget(), len(cases.table)
        before = Replicates(call_values(reference, metric.name, cases.of_verdicts[:-1]), size)
        after = Replicates(call_values([candidate], metric.name, cases.of_verdicts[-1:]), size)
        old, new = (np.where(cases.suspended, np.nan, side.mean) for side in (before, after))
        had, has = ~np.isnan(old), ~np.isnan(new)
        both = had & has if cases.paired else (had | has) & had.any() & has.any()
        means = [mean_of_known(side[both] if both.any() else side) for side in (old, new)]
        calls = [
            tally_scores(side).contributions(metric)[~cases.suspended] for side in (before, after)
        ]
        found = Spending(
            metric=metric,
            limits=limits,
            before=means[0],
            after=means[1],
            calls=(calls[0], calls[1]),
            clusters=cases.cluster if cases.cluster is None else cases.cluster[~cases.suspended],
        )
        if limits.tolerance is not None and both.any():
            less = Replicates(
                replace(after.rows, score=after.rows.score / (1 + limits.tolerance)), size
            )
            pair = Pair(
                name=metric.name,
                rule=CheckRule(direction="lower"),
                case=np.arange(size),
                before=before,
                after=less,
                retests=less,
                set_aside=cases.suspended,
                paired=cases.paired,
            )
            was, now = (tally_scores(side).contributions(metric) for side in (before, less))
            moved = before.score_range > 0 if pair.design.before > 1 else less.mean < old
            rise = measure(pair, cases, was, now, both, sign=-1)
            found = replace(
                found,
                rise=rise,
                varies=(moved & both if cases.paired else both).sum() >= MIN_CHANCE_CASES,
            )
        yield found
