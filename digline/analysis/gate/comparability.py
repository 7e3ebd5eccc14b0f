"""The parts of rule 3: each way in which two sides cannot be compared in full."""

from collections.abc import Iterator, Sequence

import numpy as np

from digline.analysis.gate.evidence.measures import Measure
from digline.analysis.gate.evidence.spending import Spending
from digline.analysis.gate.evidence.transitions import ADDED, REMOVED, UNLABELLED, count_set_aside
from digline.analysis.gate.facts import Facts
from digline.analysis.gate.findings import Finding, Findings
from digline.analysis.gate.reasons import of_cases, of_check, of_measure, of_spending, of_unread
from digline.analysis.gate.tested import TestedCheck
from digline.analysis.metrics import PRECISION, RECALL
from digline.readers.tables.vocabulary import names_retrieval
from digline.runs.redaction import comparable_unread
from digline.runs.rules import Rules
from digline.runs.unread import marks_faults, moved_columns
from digline.stats.regression.unpaired import TwoSamples
from digline.stats.tuning import MIN_UNMATCHED, SIDE_TEST_SHARE


def find_unread_columns(facts: Facts) -> Findings:
    """Columns that could hold results, were not read, and may have moved."""
    paired = facts.cases.paired
    before, after = comparable_unread([facts.reference, facts.candidate])
    # On new cases, nothing shows that a column stayed as it was.
    watched = [name for name in before if not marks_faults(before, str(name))]
    for column in moved_columns(before, after) if paired else after.columns.union(watched):
        source = facts.reference if column in before else facts.candidate
        fault = marks_faults(after, column)
        yield of_unread(column, source.header, facts.candidate.header, fault=fault, paired=paired)


def find_gaps_in_cases(facts: Facts) -> Findings:
    """Cases that were redefined, left unlabelled, replaced, set aside or never reached."""
    candidate, cases = facts.candidate, facts.cases
    if redefined := int((cases.redefined & ~cases.suspended).sum()):
        yield Finding("other_rules.answers", values={"n": redefined})
    # A new sample may be labelled in part. A case that had a result owes one.
    moves = (check.evidence.moved for check in facts.checks)
    if facts.selective_labels:
        yield Finding("selective_labels", values={"n": len(candidate.unlabelled)})
    elif any((each.lost & (each.change == UNLABELLED)).any() for each in moves):
        yield Finding("unlabelled", values={"n": len(candidate.unlabelled)})
    elif not any(check.evidence.measures or check.evidence.mismatch for check in facts.checks):
        yield Finding("nothing_in_common.at_all")
    elif not (cases.paired or facts.rules.new_cases):
        yield Finding("nothing_in_common.new")
    elif _nothing_matches(facts.checks):
        yield Finding("nothing_right")
    if unjudged := _count_mostly_unjudged(facts):
        yield Finding("mostly_unjudged", values={"n": unjudged, "cases": len(candidate.cases)})
    if dropped := count_set_aside(facts.reference, candidate, paired=cases.paired):
        yield Finding("set_aside", values={"n": dropped})
    if not candidate.header.finished:
        yield Finding("unfinished")


def _count_mostly_unjudged(facts: Facts) -> int:
    """The cases that no check judged, now or before, if they outnumber those that one did."""
    judged, never = np.zeros((2, len(facts.cases.table)), dtype=bool)
    for evidence in (check.evidence for check in facts.checks):
        judged[evidence.case[evidence.case_columns["judged_after"] > 0]] = True
        never[evidence.case[evidence.moved.never_judged]] = True
    unjudged = int((never & ~judged).sum())
    return unjudged if unjudged > judged.sum() > 0 else 0


def _nothing_matches(checks: Sequence[TestedCheck]) -> bool:
    """Answers that never once match their labels were misread, and could hide any loss."""
    found = [check.evidence for check in checks]
    by_labels = any(each.aggregates or names_retrieval(each.name) for each in found)
    figures = (at for each in found for at in (*each.measures, *each.aggregates))
    earned = any(abs(side.value) > 0 for each in figures for side in (each.before, each.after))
    return by_labels and not earned and all(each.rule.sign > 0 for each in found)


def find_gaps_in_check(check: TestedCheck, facts: Facts) -> Findings:
    """Lost verdicts, more errors, another judge or scale, or a move of unknown direction."""
    evidence, lost, change = check.evidence, check.evidence.moved.lost, check.evidence.moved.change
    unjudged = lost & ~np.isin(change, (REMOVED, UNLABELLED))
    yield of_cases("unjudged" if facts.cases.paired else "absent", check, unjudged)
    yield of_cases("removed" if facts.cases.paired else "absent", check, lost & (change == REMOVED))
    if evidence.error_p_value * len(facts.checks) <= facts.rules.alpha * SIDE_TEST_SHARE:
        yield of_check("errors", check, n=evidence.error_samples)
    if fields := tuple(_find_absent_fields(evidence.aggregates, facts.rules.alpha)):
        yield of_check("absent_fields", check, n=len(fields), fields=fields)
    if fields := tuple(_find_unmatched_fields(evidence.aggregates)):
        yield of_check("unmatched_fields", check, n=len(fields), fields=fields)
    if check.hides_a_fall:
        unmatched = (evidence.case_columns["judged_before"] == 0) & (change == ADDED)
        yield of_cases("reference_errors", check, unmatched)
    if evidence.mismatch:
        yield of_check(evidence.mismatch, check)
    elif check.clearly_rose:
        yield of_measure("unknown_direction", check, evidence.measures[-1])


def _find_absent_fields(aggregates: Sequence[Measure], alpha: float) -> Iterator[str]:
    """The fields that no new case expects, though chance would hardly spare them all."""
    fields = [each for each in aggregates if each.of_items and each.metric is RECALL]
    for each in fields:
        if each.of_class and isinstance(samples := each.series, TwoSamples):
            expecting = samples.candidate[samples.denominator > 0]
            by_chance = (1 - samples.candidate.mean()) ** len(expecting)
            if not expecting.any() and by_chance * len(fields) <= alpha * SIDE_TEST_SHARE:
                yield each.of_class


def _find_unmatched_fields(aggregates: Sequence[Measure]) -> Iterator[str]:
    """The fields that are extracted often and never once equal their label, on either side."""
    for each in aggregates:
        if each.of_items and each.of_class and each.metric is PRECISION:
            sides = each.before, each.after
            if all(side.count == 0 and side.total >= MIN_UNMATCHED for side in sides):
                yield each.of_class


def find_gaps_in_spending(spent: Spending, new_rules: Rules) -> Findings:
    """A limit that could not be checked, another currency, or a new budget that is broken."""
    if spent.unrecorded:
        yield of_spending("not_recorded", spent)
    tighter = getattr(new_rules, spent.metric.name)
    if tighter and len({tighter.currency, spent.limits.currency} - {None}) > 1:
        yield Finding("other_rules.currency", values={"what": spent.metric.name})
    elif spent.exceeds(tighter) and not spent.exceeds(spent.limits):
        yield of_spending("other_rules.budget", spent, limits=tighter)
