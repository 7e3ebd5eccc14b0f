"""What runs show about one metric, and the forecast that follows from it on either basis."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from digline.analysis.calibration.agreement.caution import find_poor_agreement
from digline.analysis.commitments.counting import count_strictly, find_end, find_worst
from digline.analysis.commitments.naming import spell
from digline.analysis.commitments.tuning import find_optimism
from digline.analysis.metrics import Metric
from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.contributions import Contributions
from digline.errors import DiglineError
from digline.runs.rules import JudgeAgreement
from digline.runs.run import Run
from digline.stats.arrays import Bools, Floats, Ints
from digline.stats.forecast import Forecast, PercentileForecast
from digline.stats.forecast_mean import NewMean
from digline.stats.forecast_new import NewCases
from digline.stats.forecast_same import SameCases
from digline.stats.intervals import Estimate
from digline.stats.percentiles import distribution
from digline.stats.scales import scale_length

FEWEST_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """The answers behind a commitment, of every group: new cases are drawn from all of them."""

    runs: Sequence[Run]
    answers: Answers
    metric: Metric
    group: str | None
    tuned: bool | None = None
    currency: str | None = None
    stated_sign: int | None = None
    """Of a commitment that is written already."""

    @property
    def run(self) -> Run:
        """All the runs as one."""
        return self.answers.run

    @property
    def subject(self) -> str:
        """As in "precision of yes in group north"."""
        of = self.answers.positive if self.metric.per_class else self.answers.check
        if self.answers.has_items and self.metric.needs_labels:
            of = "all items" if self.answers.field is None else self.answers.field
        within = "" if self.group is None else f" in group {self.group}"
        of = "" if self.metric.of_calls else f" of {of}"
        return f"{self.metric.say('clause.metric')}{of}{within}"

    @property
    def sign(self) -> int:
        """1 where higher is better, so that the limit is a floor, and -1 for a ceiling."""
        if self.metric.source == "scores":
            return self.stated_sign or self.run.header.rules.check(self.answers.check).sign
        return -1 if self.metric.lower_is_better else 1

    @cached_property
    def worst(self) -> float:
        """What an unjudged answer counts as."""
        return find_worst(self.metric, self.sign, self.answers)

    @cached_property
    def scale(self) -> float:
        """The size of the figure: 1 for a rate."""
        if self.metric.of_calls:
            return self.measured.value or self.worst or 1.0
        return 1.0 if self.metric.is_rate else scale_length(self.answers.rows.score) or 1.0

    @cached_property
    def optimism(self) -> float:
        """By how much the measured value flatters a threshold that was chosen on these cases."""
        return find_optimism(self.answers, self.metric, self.tuned)

    def spell(self, value: float, locale: str = "en", *, exact: bool = False) -> str:
        """A figure in the metric's unit."""
        terms = {"metric": self.metric.name, "currency": self.currency}
        return spell(value, terms, locale, exact=exact)

    def about(self, metric: Metric) -> "Evidence":
        """The same answers, for another metric."""
        return self._others.setdefault(metric.name, replace(self, metric=metric))

    @cached_property
    def _others(self) -> dict[str, "Evidence"]:
        return {self.metric.name: self}

    @cached_property
    def counted(self) -> tuple[Contributions, Floats]:
        """What each case of the run contributes, and the share of its answers that are unjudged."""
        return count_strictly(self.answers, self.metric, self.worst)

    @cached_property
    def cases(self) -> Bools:
        """The cases that contribute, in any group."""
        return self.counted[0].judged

    @cached_property
    def members(self) -> Bools:
        """Those of `cases` that are in the group."""
        return self.cases & self.answers.in_group(self.group)

    @cached_property
    def measured(self) -> Estimate:
        return self.counted[0][self.members].estimate(self._clusters(self.members))

    @cached_property
    def unjudged(self) -> float:
        return float(self.counted[1][self.members].sum())

    @cached_property
    def poor_agreement(self) -> JudgeAgreement | None:
        """The check's agreement with people, where it is known to be poor."""
        return None if self.metric.of_calls else find_poor_agreement(self.run, self.answers.check)

    @cached_property
    def repeats(self) -> int:
        """The number of samples that a typical case has."""
        return int(np.median((~np.isnan(self.counted[0].table[1][self.members])).sum(axis=1)))

    @cached_property
    def cluster_share(self) -> float:
        """Of the rate's denominator, what the cluster of a typical case holds; 0 with none."""
        clusters = self._clusters(self.members)
        if clusters is None or not self.metric.is_rate:
            return 0.0
        parts = np.bincount(clusters, self.counted[0].by_case[1][self.members])
        return float(parts @ parts / parts.sum() ** 2)

    @cached_property
    def digests(self) -> list[str]:
        """The reference's digest; before approval those of the stored runs, or of the answers."""
        if approval := self.run.header.approval:
            return [approval.digest]
        stored = [run.header.digest for run in self.runs if run.header.digest]
        if len(stored) == len(self.runs):
            return stored
        table = np.nan_to_num(self.counted[0].table, nan=-1).astype("<f8")
        return [hashlib.sha256(table.tobytes()).hexdigest()]

    def forecast(self, new_cases: int | None) -> Forecast | PercentileForecast:
        """What the next measurement may give, with one sample of each case."""
        if new_cases is None and self._replicates is None and not self._is_still:
            raise DiglineError(
                f"A floor for the same cases needs their noise, which takes {FEWEST_REPEATS} "
                f"samples of each case; these have {self.repeats}. Give several runs as a list, "
                "run with `--samples 5`, or ask for a floor on new cases with `new_cases=N`."
            )
        new = replace(self._new_cases, new_cases=new_cases or self._new_cases.new_cases)
        if self.metric.quantile:
            return self._forecast_percentile(self.metric.quantile, new, on_new=bool(new_cases))
        same = self._same_cases
        if new_cases and self.optimism:
            left = max(0.0, self.measured.value - self.optimism)
            new = replace(new, share=float(self.metric.to_proportion(left)))
        if new_cases and same:
            same = same.resized(same.cases * new_cases / self.cases.sum())
        return Forecast(new=new, same=same, on_new_cases=bool(new_cases), unit=self._unit)

    def _forecast_percentile(
        self, quantile: float, new: NewCases | NewMean, *, on_new: bool
    ) -> PercentileForecast:
        mine = self.counted[0][self.members]

        def rate_within(limit: float, share: float) -> Forecast:
            same = None
            if self._replicates and not on_new:
                same = self._fit_same(self._replicates.within(limit), mine.within(limit).value)
            return Forecast(new=replace(new, share=share), same=same, on_new_cases=on_new)

        values, weights = distribution(mine.table[0])
        return PercentileForecast(
            quantile=quantile,
            values=values,
            weights=weights,
            samples=len(values) / float(weights.sum()),
            later=new.new_cases / new.cases,
            rate_within=rate_within,
        )

    def _clusters(self, cases: Bools) -> Ints | None:
        clusters = self.answers.clusters
        return None if clusters is None else pd.factorize(clusters[cases])[0]

    @property
    def _unit(self) -> float:
        return 1.0 if self.metric.quantile else self.sign * self.scale

    @cached_property
    def _new_cases(self) -> NewCases | NewMean:
        counted = self.counted[0]
        if self.metric.quantile:
            counted = counted.within(self.measured.value)
        elif not (self.metric.is_rate or (self._unit == 1 and not self.answers.side.graded)):
            values, clusters = counted.by_case[0][self.members], self._clusters(self.members)
            end = find_end(self.metric, self.sign, self.answers.rows.score) / self._unit
            return NewMean.fit(values / self._unit, clusters, int(self.cases.sum()), end)
        parts = [(part * self.members)[self.cases] for part in counted.by_case]
        return NewCases.fit(parts[0], parts[1], self._clusters(self.cases))

    @cached_property
    def _is_still(self) -> bool:
        """The check is declared free of noise, and showed none."""
        if self.metric.of_calls or not self.run.header.rules.check(self.answers.check).noise_free:
            return False
        table = np.array(self.counted[0][self.members].table)
        return not (np.fmax.reduce(table, axis=2) > np.fmin.reduce(table, axis=2)).any()

    @cached_property
    def _replicates(self) -> Contributions | None:
        """Those of the members, where they are enough to show the noise."""
        if self.repeats < FEWEST_REPEATS:
            return None
        if (folded := self.answers.side.find_folded()).any():  # their mean would hide their noise
            single = replace(self.answers, rows=self.answers.rows[~folded])
            return count_strictly(single, self.metric, self.worst)[0][self.members]
        return self.counted[0][self.members]

    @cached_property
    def _same_cases(self) -> SameCases | None:
        share = float(self.metric.to_proportion(self.measured.value)) / self._unit
        if self._is_still:
            return SameCases(share=share, cases=int(self.members.sum()))
        return self._fit_same(self._replicates, share) if self._replicates else None

    def _fit_same(self, mine: Contributions, share: float) -> SameCases:
        asked = ~np.isnan(mine.table[1]).all(axis=0)
        numerator, denominator = (part[:, asked] for part in mine.table)
        clusters = self._clusters(self.members)
        return SameCases.fit(numerator / self._unit, denominator, share, clusters, mine.runs[asked])
