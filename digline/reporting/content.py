"""What the sections of a report are made from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from digline.analysis.commitments.check import check_commitments
from digline.analysis.commitments.naming import metric_in
from digline.analysis.gate import Comparison, Finding
from digline.analysis.gate.findings import WEIGHTS
from digline.analysis.gate.metric_rows import Row
from digline.analysis.metrics.answers import pick_classifier
from digline.analysis.trend import Trend
from digline.clients.comparing import StoredComparison
from digline.errors import DiglineError
from digline.reporting.additions import list_added
from digline.reporting.branding import Branding
from digline.reporting.losses import Losses, find_losses
from digline.reporting.measures import Measure, measures
from digline.reporting.names import PSEUDONYM, assign_letters
from digline.reporting.ordering import worth_telling
from digline.reporting.words import Words, distinct
from digline.runs.run import Run

MOST_LINES = 12
MOST_RETESTS = 6
"""Cases that a sentence names."""
# The commitments, the charts and the later sections already show these.
_SHOWN_ELSEWHERE = (
    *("breach", "not_measured", "cleared", "added_fail", "suspended", "over_time"),
    *("loss.metric", "loss.broke", "loss.fell", "loss.groups", "loss.whole.rate"),
    "repeated.release",
)


def find_check(commitment: Row, run: Run) -> str | None:
    """The check that a commitment is about, whether or not it names one. A call has none."""
    if isinstance(named := commitment["check"], str):
        return named
    with suppress(DiglineError):  # several could be meant
        return None if metric_in(commitment).of_calls else pick_classifier(run, None)
    return None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Content:
    comparison: Comparison
    """Unless the report is full, its runs hold no payload."""
    branding: Branding
    full: bool
    compared: bool
    """False for an acceptance, which shows one set of results."""

    @cached_property
    def words(self) -> Words:
        letters = (
            {}
            if self.full
            else assign_letters([*self.comparison.reference, self.comparison.candidate])
        )
        return Words(self.branding.locale, self.branding.labels, not self.full, letters)

    @cached_property
    def worded(self) -> Comparison:
        """The comparison, for its sentences, with the report's names for things."""
        checks, findings = self.comparison.checks, self.comparison.findings
        return replace(
            self.comparison,
            checks=checks.assign(title=checks.index.map(self.words.check)),
            findings=tuple(map(self.words.finding, findings)),
        )

    @cached_property
    def commitments(self) -> pd.DataFrame:
        """As `Comparison.commitments`, the deepest breach first."""
        table = self.comparison.commitments
        if not self.compared:
            table = check_commitments(self.comparison.reference, self.comparison.rules.commitments)
        return table.sort_values(["kept", "needed", "margin"], kind="stable")

    @property
    def recent_trend(self) -> Trend | None:
        """Of the stored runs since the reference, where there are several."""
        return self.comparison.trend if isinstance(self.comparison, StoredComparison) else None

    @cached_property
    def added(self) -> pd.DataFrame:
        return list_added(self.comparison)

    @cached_property
    def measures(self) -> list[Measure]:
        return measures(self.comparison, self.words, self.added, compared=self.compared)

    @property
    def of_checks(self) -> list[Measure]:
        return [each for each in self.measures if each.is_check]

    @property
    def of_answers(self) -> list[Measure]:
        return worth_telling([each for each in self.measures if not each.is_check])

    @property
    def of_positive(self) -> list[Measure]:
        """Those of the class that matters, where one is named, and of all items or lost fields."""
        positive = self.comparison.positive
        return [
            each
            for each in self.of_answers
            if (positive and each.answer)
            or (each.of_items and (each.field is None or each.tone == "bad"))
        ]

    @cached_property
    def losses(self) -> Losses | None:
        return find_losses(self.comparison, self.words) if self.compared else None

    @cached_property
    def lost_groups(self) -> pd.DataFrame:
        """The rows of `Comparison.groups` with a clear loss, the largest first."""
        table = self.comparison.groups
        lost = table[table["beyond_noise"] & self.compared]
        scale = lost[["before", "after"]].abs().max(axis=1).clip(lower=1)
        size = (lost["difference"].abs() / scale).round(9).to_numpy()
        return lost.iloc[(-size).argsort(kind="stable")]

    @cached_property
    def is_loss_local(self) -> bool:
        """Whether, in the check of the largest loss, other groups fell under half as far."""
        table = self.comparison.groups
        rows = table[table["check"].isin(self.lost_groups["check"].head(1)) & (table["cases"] > 0)]
        moved = (rows["difference"] * rows["cases"]).groupby(rows["beyond_noise"]).sum()
        mean = moved / rows["cases"].groupby(rows["beyond_noise"]).sum()
        return len(mean) == 2 and bool(mean[False] / mean[True] < 0.5)

    @property
    def _findings(self) -> list[Finding]:
        """Without the errors of a check whose unjudged cases already tell of them."""
        findings = self.worded.findings
        unjudged = {each.check for each in findings if each.code == "unjudged"}
        return [each for each in findings if not (each.code == "errors" and each.check in unjudged)]

    @cached_property
    def news(self) -> list[Finding]:
        """The findings that no chart or table shows, those of the gravest check first."""
        gravity = {each.check: each.gravity for each in self.of_checks}
        return sorted(
            (each for each in self._findings if not each.key.startswith(_SHOWN_ELSEWHERE)),
            key=lambda each: (WEIGHTS.index(each.outcome), gravity.get(each.check or "", ())),
        )

    @property
    def remedies(self) -> list[str]:
        """What would settle the open questions. Retests are asked for once, for all checks."""
        return distinct(
            self._retests if each.hint.startswith("--retests") else each.remedy(self.words.locale)
            for each in self._findings
            if each.outcome != "note"
        )

    @cached_property
    def _retests(self) -> str:
        ids, words = self.comparison.retest, self.words
        times = words.count(self.comparison.retest_samples)
        if not 0 < len(ids) <= MOST_RETESTS or any(map(PSEUDONYM.fullmatch, ids)):
            return words("advice.retest_unnamed", n=len(ids), times=times)
        names = list(map(words.name, ids))
        return words("advice.retest", n=len(ids), times=times, names=words.listed(names))

    @property
    def sides(self) -> list[Sequence[Run]]:
        reference = self.comparison.reference
        return [reference, [self.comparison.candidate]] if self.compared else [reference]
