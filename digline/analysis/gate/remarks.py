"""Notes on a comparison, which decide nothing."""

from collections.abc import Iterator
from operator import attrgetter

import pandas as pd

from digline.analysis.gate.facts import Facts
from digline.analysis.gate.findings import Finding, Findings
from digline.analysis.gate.reasons import describe_plunged_groups, of_cases, of_check, of_measure
from digline.runs.header import Header
from digline.runs.run import Run


def make_remarks(facts: Facts, changes: pd.DataFrame, *, worse: bool) -> Findings:
    for check in facts.checks:
        evidence = check.evidence
        if not check.is_worse:
            cleared = evidence.moved.broke & ~check.blocks
            key = "cleared.chance" if facts.rules.margin is None else "cleared.margin"
            if facts.rules.margin is None and (cleared & check.retest).any():
                key += ".retest" if check.retests_can_confirm else ".repeat"
            yield of_cases(key, check, cleared, times=check.retests_needed)
        if not check.hides_a_fall:
            yield of_cases("added_fail", check, evidence.moved.fails_unmatched)
        yield of_cases("never_judged", check, evidence.moved.never_judged)
        if facts.rules.margin is not None:
            yield from describe_plunged_groups("lost_part", check, facts.cases.groups)
            for each, outcome in check.outcomes():
                if outcome == "not_worse" and each.plunged:
                    yield of_measure("lost_part", check, each)
        if evidence.mix and (check.shifted or check.large_fall):
            yield of_check(f"mix.{evidence.mix}", check)
        if evidence.flags:
            yield of_check("flags.read", check)
        elif evidence.aggregates and evidence.predicts_by_passing and check.is_worse:
            yield of_check("flags.perhaps", check)
    verdicts = facts.candidate.verdicts
    if failed := int((verdicts["status"][verdicts["confirmation"]] == "error").sum()):
        yield Finding("retest_errors", values={"n": failed})
    rejudged = any(check.evidence.mismatch == "other_rules.judge" for check in facts.checks)
    if {"rule", "commitment"} & set(changes["what"]) and not rejudged:
        yield Finding("new_rules")
    if facts.cases.suspended.any():
        yield Finding("suspended", values={"n": int(facts.cases.suspended.sum())})
    waiting = len(facts.candidate.unlabelled)
    if waiting and not facts.selective_labels:
        yield Finding("labels.awaited", values={"n": waiting, "cases": len(facts.candidate.cases)})
    yield from _about_labels(facts.reference.header, facts.candidate)
    for side, run in (("reference", facts.reference), ("candidate", facts.candidate)):
        if rows := run.header.footer_rows:
            yield Finding(f"footer.{side}", values={"n": len(rows), "first": min(rows)})
    if worse and facts.cases.paired:
        yield _likely_cause(facts.reference.header, facts.candidate.header, changes)


def _about_labels(reference: Header, candidate: Run) -> Iterator[Finding]:
    records = (*reference.labellings, *candidate.header.labellings)
    for kind in ("corrected", "added"):
        # Of each record, the run in which it changed the most.
        most = {each.digest: each for each in sorted(records, key=attrgetter(kind))}
        for each in sorted(most.values(), key=attrgetter("time")):
            if n := getattr(each, kind):
                yield Finding(f"labels.{kind}", values={"n": n, "by": each.by, "on": each.time})


def _likely_cause(old: Header, new: Header, changes: pd.DataFrame) -> Finding | None:
    """Points at the provider only where our side was recorded, and is the same."""
    ours = set(changes["what"]) - ({"commit"} if old.code and old.code == new.code else set())
    if ours or old.dirty or new.dirty:
        return None
    if old.commit:
        return Finding("provider")
    whole = old.model and old.prompts and not old.settings.get("partial_prompts")
    return Finding("provider_perhaps") if whole else None
