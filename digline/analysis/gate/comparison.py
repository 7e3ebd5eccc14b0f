"""The one comparison that feeds the terminal, the notebook and the report."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from digline.analysis.alignment import all_cases
from digline.analysis.commitments.check import check_commitments
from digline.analysis.gate import headline, presenter, tables
from digline.analysis.gate.case_table import CaseTable
from digline.analysis.gate.changes import changes, prompt_diff
from digline.analysis.gate.evidence.check import gather_evidence
from digline.analysis.gate.evidence.drift import earlier_runs
from digline.analysis.gate.evidence.errors import find_unlabelled
from digline.analysis.gate.evidence.pairing import pair_checks
from digline.analysis.gate.evidence.spending import compare_spending
from digline.analysis.gate.facts import Facts
from digline.analysis.gate.findings import EXIT_CODES, Finding, Outcome, outcome_of
from digline.analysis.gate.metric_rows import metric_rows
from digline.analysis.gate.remarks import make_remarks
from digline.analysis.gate.rules import decide
from digline.analysis.gate.settings import apply_settings, refuse_whole_margin, settle_pairing
from digline.analysis.gate.significance import joint_test
from digline.analysis.gate.tested import AllChecks, TestedCheck
from digline.analysis.metrics.positive import compared_class
from digline.analysis.pooling import as_runs, with_retests
from digline.analysis.selective_labels import has_selective_labels, without_labels
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.runs.awaiting import refuse_blank_verdicts, share_classes
from digline.runs.redaction import redact
from digline.runs.rules import Commitment, Rules
from digline.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Shown):
    """A candidate against a reference. docs/compare.md describes every column."""

    reference: tuple[Run, ...]
    candidate: Run
    """With its retests, as confirmation samples."""
    rules: Rules
    """The reference's, under which both sides were judged."""
    positive: str | None
    findings: tuple[Finding, ...]
    """The reasons for the outcome, the gravest first, and then remarks."""
    p_value: float
    """For a loss in any check, group or aggregate, adjusted for all of them."""
    checks: pd.DataFrame
    """One row per check, on the cases that both sides judged."""
    case_table: CaseTable
    aggregates: pd.DataFrame
    """One row per metric and class, for labelled runs."""
    groups: pd.DataFrame
    """One row per check and group, the clearest losses first."""
    commitments: pd.DataFrame
    """One row per commitment of the reference: kept, breached or not measured."""
    spending: pd.DataFrame
    """The cost and latency of a call: the mean and the 95th percentile."""
    changes: pd.DataFrame
    """What differs in the system and its rules."""
    paired: bool
    """False where the sides were compared as two samples of different cases."""
    retest_samples: int
    """How many more times to ask each case of `retest`."""

    @property
    def cases(self) -> pd.DataFrame:
        """One row per case and check, real breakages first."""
        return self.case_table.table

    @property
    def outcome(self) -> Outcome:
        """One of `not_worse`, `worse` and `inconclusive`."""
        return outcome_of(self.findings)

    @property
    def exit_code(self) -> int:
        """0, 1 or 3, in that order."""
        return EXIT_CODES[self.outcome]

    @property
    def retest(self) -> list[str]:
        """The ids of the cases worth asking again, those that block first."""
        rows = self.case_table.notable
        return list(rows["case_id"][rows["retest"]].unique())

    def headline(self, locale: str = "en") -> str:
        """What happened, in one sentence."""
        rows = self.case_table.notable
        return headline.headline(self.findings, self.checks, rows, self.rules.margin, locale)

    def sensitivity(self, locale: str = "en") -> str:
        """How small a regression this comparison could have seen."""
        return headline.sensitivity(self.checks, self.rules.margin, locale)

    def prompt_diff(self) -> str:
        """A unified diff of the prompts; empty where they are equal or their text is not here."""
        return prompt_diff(self.reference[0].header, self.candidate.header)

    def redacted(self) -> Comparison:
        """The same comparison, made afresh from runs that hold no payload and no real names."""
        runs, rules = [*self.reference, self.candidate], self.rules
        if all(run.redacted for run in runs):
            return self
        bare = redact(runs, classes=[self.positive] if self.positive else [])
        positive = self.positive and _name_in(bare, runs, self.positive)
        return compare(
            bare[:-1],
            bare[-1],
            positive=positive,
            alpha=rules.alpha,
            strict=rules.strict,
            margin=rules.margin,
            new_cases=rules.new_cases,
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each check and aggregate, before and after."""
        return presenter.plot(metric_rows(self.checks, self.aggregates), ax)

    def _view(self) -> View:
        return presenter.view(self)


@progress("Comparing")
def compare(
    reference: Run | Sequence[Run],
    candidate: Run,
    *,
    positive: object = None,
    alpha: float | None = None,
    strict: bool | None = None,
    margin: float | None = None,
    new_cases: bool | None = None,
    retests: Run | None = None,
) -> Comparison:
    """Has the candidate got worse than the reference?

    Parameters
    ----------
    reference
        One run, or several runs of an unchanged system. The rules of the first judge both sides,
        and give the default of each setting below.
    candidate
        The run in question.
    positive
        The class whose precision, recall and F1 are compared; without one, each class.
    alpha
        The highest share of comparisons in which an unchanged system is called worse: 0.05.
    strict
        Any case that broke blocks, whether or not chance explains it.
    margin
        Ask whether the whole is no more than this much worse, as for a change of model. It is in
        each measure's own units, so 0.02 is two points of a pass rate. Broken cases do not block.
    new_cases
        The candidate is a fresh sample, as from production, so the sides are not paired.
    retests
        Further samples of the candidate, for the cases in `Comparison.retest`.

    Returns
    -------
    Comparison
        The outcome, its reasons and its tables.

    References
    ----------
    docs/method.md gives the tests, their sources and their measured error rates.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> before = pd.DataFrame({"case_id": range(125), "score": 1})
    >>> after = before.assign(score=before["case_id"] != 7)
    >>> c = dl.compare(dl.load(before), dl.load(after))
    >>> c.outcome, c.retest, c.retest_samples
    ('inconclusive', ['7'], 4)
    >>> again = dl.load(pd.DataFrame({"case_id": 7, "sample": range(4), "score": 0}))
    >>> dl.compare(dl.load(before), dl.load(after), retests=again).outcome
    'worse'
    """
    if not isinstance(candidate, Run) or not isinstance(retests, Run | None):
        name = "retests" if isinstance(candidate, Run) else "candidate"
        raise DiglineError(f"`{name}` must be one run. Read a file with digline.load.")
    reference = as_runs(reference)
    candidate = candidate if retests is None else with_retests(candidate, retests)
    rules = apply_settings(
        reference[0].header.rules, alpha=alpha, strict=strict, margin=margin, new_cases=new_cases
    )
    return apply_gate(reference, candidate, rules, rules.commitments, positive, new_cases)


def apply_gate(
    reference: Sequence[Run],
    candidate: Run,
    rules: Rules,
    commitments: Sequence[Commitment],
    positive: object = None,
    new_cases: bool | None = None,
) -> Comparison:
    """`compare` under these rules. A caller that measures the commitments itself gives none."""
    runs = share_classes(as_runs([*reference, candidate]))
    first, reference, candidate = runs[0], runs[:-1], runs[-1]
    rules, unpaired = settle_pairing(rules, reference, candidate, new_cases)
    if unpaired and rules.commitments:
        refuse_blank_verdicts(candidate)
    selective = unpaired and has_selective_labels(candidate)
    counted = without_labels(candidate) if selective else candidate
    cases = all_cases([*runs[:-1], counted], last_is_new=unpaired)
    chosen = compared_class(positive, first, cases)
    history = earlier_runs(first, candidate)
    unlabelled = find_unlabelled([*reference, counted], cases)
    evidence = [
        gather_evidence(pair, cases, rules, chosen, history, unlabelled)
        for pair in pair_checks(reference, counted, cases, rules, chosen)
    ]
    refuse_whole_margin(rules, evidence)
    spending = list(compare_spending(reference, candidate, cases, rules))
    rises = [each.rise for each in spending if each.rise]
    significance, p_values = joint_test(evidence, rises, cases, rules)
    together = AllChecks.of(evidence)
    checks = [
        TestedCheck(*each, together, rules, chosen)
        for each in zip(evidence, significance, strict=True)
    ]
    judged = candidate.under(rules) if commitments else candidate
    facts = Facts(
        reference=first,
        candidate=candidate,
        rules=rules,
        cases=cases,
        checks=checks,
        selective_labels=selective,
        commitments=check_commitments(judged, commitments, reference, fresh=unpaired),
        spending=[
            (each, p_values[rises.index(each.rise)] if each.rise else 1.0) for each in spending
        ],
    )
    findings, changed = decide(facts), changes(first, candidate, cases)
    findings += filter(None, make_remarks(facts, changed, worse=outcome_of(findings) == "worse"))
    every = [p for each in significance for p in (each.p_value, *each.aggregates)]
    return Comparison(
        reference=reference,
        candidate=candidate,
        rules=rules,
        positive=chosen,
        findings=tuple(findings),
        p_value=min([*every, *p_values], default=math.nan),
        checks=tables.check_table(checks, findings),
        case_table=CaseTable(checks, cases),
        aggregates=tables.aggregate_table(checks),
        groups=tables.group_table(checks, cases, rules.alpha),
        commitments=facts.commitments,
        spending=tables.spending_table(spending, findings),
        changes=changed,
        paired=not unpaired,
        retest_samples=max(
            (each.retests_needed for each in checks if each.retest.any()), default=0
        ),
    )


def _name_in(bare: list[Run], runs: list[Run], label: str) -> str:
    """What a class is called in the redacted runs, whose rows are in the same order."""
    for hidden, run in zip(bare, runs, strict=True):
        for table, column in (("cases", "label"), ("verdicts", "predicted")):
            same = (getattr(run, table)[column] == label).to_numpy()
            if same.any():
                return str(getattr(hidden, table)[column].iloc[same.argmax()])
    return label
