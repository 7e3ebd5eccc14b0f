"""A judge against people."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.calibration.agreement import tables
from digline.analysis.calibration.labels import Labelling
from digline.analysis.metrics.estimates import ByMetric
from digline.analysis.metrics.result import Metrics
from digline.display import numbers
from digline.display.left_out import basis_in_words
from digline.display.view import View
from digline.display.wording import say
from digline.errors import DiglineError
from digline.runs.rules import CheckRule, JudgeAgreement, Rules
from digline.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIRST_DISAGREEMENTS = 10
POOR_KAPPA = 0.4
"""Below this, Fleiss (1981) calls agreement poor."""
MEANINGS = {
    "kappa": "agreement beyond chance; 1 is perfect",
    "accuracy": "the judge and the label agree",
    "sensitivity": "of the cases labelled {0}, the judge says so too",
    "specificity": "of the others, the judge does not say {0}",
    "pass_rate": "of all judged cases, the judge says {0}",
    "corrected_pass_rate": "people would say {0}, if the labelled cases are a random part",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Agreement(ByMetric):
    """How far a judge can stand in for people. `MEANINGS` names its estimates."""

    check: str
    positive: str | None
    """The label that a pass stands for. Without one, only `kappa` and `accuracy` are defined."""
    metrics: Metrics
    """The judge's verdicts as predictions: the confusion matrix, and each class and group."""
    labelling: Labelling
    notes: Sequence[str]

    @property
    def poor(self) -> bool:
        """Whether kappa is below 0.4. Clauses and reports that rest on such a judge say so."""
        return not np.isnan(self.kappa.value) and self.record.kappa < POOR_KAPPA

    @property
    def record(self) -> JudgeAgreement:
        """What suite.toml holds: the figures, and the rule and the judge that they are about."""
        if np.isnan(self.kappa.value):
            raise DiglineError("Kappa is undefined, as every case is in one class. Label more.")
        rule = self.labelling.run.header.rules.check(self.check)
        return JudgeAgreement(
            kappa=round(self.kappa.value, 3),
            cases=round(self.kappa.total),
            threshold=rule.threshold,
            direction="lower" if rule.sign < 0 else None,
            judge=rule.judge,
        )

    def apply(self, run: Run) -> Run:
        """The run with this result in its rules, where a clause or a report will find it."""
        return run.under(Rules(checks={self.check: CheckRule(agreement=self.record)}))

    @property
    def left_out(self) -> Mapping[str, int]:
        """Counts of `unlabelled`, `unjudged` and `suspended` cases, and of `error_samples`."""
        return self.metrics.left_out

    @property
    def unmatched(self) -> pd.DataFrame:
        """The `row` and `case_id` of each joined label that names no case of the run."""
        return self.labelling.unmatched

    @cached_property
    def labellers(self) -> pd.DataFrame:
        """Each pair of labellers, on the cases that they share: `kappa`, `low`, `high`, `cases`."""
        return tables.compare_labellers(self.labelling)

    @cached_property
    def ceiling(self) -> float:
        """The kappa that a judge who is always right can expect, as the labellers err too.

        NaN where no case has two labellers.
        """
        return tables.estimate_ceiling(self.labelling)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        """The cases to read, the surest disagreements first, with their text where it is at hand.

        `against` is the share of the judge's samples that contradict the label, and `consensus`
        the share of the labellers who gave it.
        """
        return tables.add_text(self._disagreements, self.labelling.run, self.check)

    @cached_property
    def _disagreements(self) -> pd.DataFrame:
        return tables.list_disagreements(self.labelling, self.metrics.answers)

    def to_frame(self) -> pd.DataFrame:
        """The figures that are defined, one to a row."""
        return super().to_frame().rename_axis("measure").dropna(subset="total")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each rate with its interval and its counts."""
        from digline.display.charts.rates import plot_rates

        rates = self.to_frame().drop("kappa").rename(lambda name: name.replace("_", " "))
        counts = list(map(numbers.share_of, rates["count"], rates["total"]))
        xlabel = f"With 95% intervals. Kappa: {numbers.number(self.kappa.value)}"
        return plot_rates(rates.assign(note=counts), xlabel=xlabel, ax=ax)

    def _view(self) -> View:
        return _describe(self, self._disagreements)


class OutdatedAgreement(JudgeAgreement):
    """One that was measured under another threshold, direction or judge than the check has now."""


def warn_of_judge(check: str, found: JudgeAgreement, locale: str = "en") -> str:
    """What every reader of a check's numbers is told, where its agreement is poor or outdated."""
    if isinstance(found, OutdatedAgreement):
        return say("clause.outdated_judge", locale, check=check)
    kappa, cases = numbers.exact(found.kappa, locale), numbers.count(found.cases, locale)
    return say("clause.poor_judge", locale, check=check, kappa=kappa, cases=cases)


def _describe(result: Agreement, to_read: pd.DataFrame) -> View:
    """The figures, the labellers' ceiling, and the first disagreements."""
    figures = result.to_frame()
    if not result.left_out["unlabelled"]:
        figures = figures.drop("corrected_pass_rate", errors="ignore")
    overall = pd.DataFrame(
        {
            "measure": str(name).replace("_", " "),
            "value (95% interval)": (_kappa if name == "kappa" else numbers.rate)(*row[:3]),
            "cases": numbers.count(row[4])
            if name in ("kappa", "corrected_pass_rate")
            else numbers.share_of(*row[3:]),
            "meaning": MEANINGS[str(name)].format(result.positive),
        }
        for name, *row in figures.itertuples()
    )
    pairs = pd.DataFrame(
        {"labellers": f"{one}, {other}", "kappa": _kappa(*row[:3]), "cases": f"{row[3]:,}"}
        for one, other, *row in result.labellers.itertuples(index=False)
    )
    first = to_read.head(FIRST_DISAGREEMENTS)
    first = first[["case_id", "label", "judge"]].assign(
        **{"answers that disagree": first["against"].map(numbers.percent)},
        score=first["score"].map(numbers.number),
    )
    matrix = result.metrics.confusion.map(numbers.count)
    matrix.insert(0, "label / judge", matrix.index, allow_duplicates=True)
    lines = [warn_of_judge(result.check, result.record)] if result.poor else []
    if not np.isnan(kappa := result.kappa.value):
        lines.append(f"Its kappa is {kappa:z.2f}, where 0 is what chance gives and 1 is perfect.")
    lines.append(basis_in_words(result.accuracy.total, result.left_out))
    if len(pairs):
        lines.append(
            "The labellers err too, so a judge that is always right would reach a kappa of about "
            f"{numbers.number(result.ceiling)} against their majority."
        )
    return View(
        title=f"The judge of “{result.check}” agrees with people on "
        f"{numbers.percent(result.accuracy.value)} of the cases.",
        step="Read the disagreements, and correct the judge or the labels." * bool(len(to_read)),
        tone="bad" if result.poor else "neutral",
        lines=lines,
        tables={
            "": overall,
            "Confusion matrix": matrix,
            "Between labellers": pairs,
            f"Disagreements to read first, of {len(to_read):,}": first,
        },
        notes=result.notes,
    )


def _kappa(value: float, low: float, high: float) -> str:
    return "undefined" if np.isnan(value) else f"{value:z.3f} ({low:z.3f} to {high:z.3f})"
