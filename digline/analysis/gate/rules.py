"""The five rules of the gate. They decide, and `reasons` says why.

Every finding of every rule is kept, in this order, so the first one gives the outcome. With none,
rule 5 applies: the candidate is not worse.
"""

from digline.analysis.gate import comparability, reasons
from digline.analysis.gate.facts import Facts
from digline.analysis.gate.findings import Finding, Findings


def decide(facts: Facts) -> list[Finding]:
    rules = (broken_limits, loss_beyond_noise, not_comparable, unexplained_fall)
    return [finding for rule in rules for finding in rule(facts) if finding]


def broken_limits(facts: Facts) -> Findings:
    """Rule 1, worse: a commitment, a budget, or a check that is declared free of noise."""
    yield from reasons.describe_commitments(facts.commitments, "breached", facts.rules)
    for spent, _ in facts.spending:
        if spent.exceeds(spent.limits):
            yield reasons.of_spending("over_budget", spent, limits=spent.limits)
    for check in facts.checks:
        yield reasons.of_cases("noise_free", check, check.against_declaration)


def loss_beyond_noise(facts: Facts) -> Findings:
    """Rule 2, worse: an unchanged system gets this in at most `alpha` of comparisons."""
    for check in facts.checks:
        if check.is_worse:
            yield from reasons.describe_loss(check)
        for measure, outcome in check.outcomes():
            if outcome == "worse" and measure in check.evidence.aggregates:
                yield reasons.of_aggregate(check, measure)
        if any(outcome == "worse" and each.of_class is None for each, outcome in check.outcomes()):
            yield reasons.of_fields(check)
    for spent, p_value in facts.spending:
        if spent.outcome(p_value, facts.rules.alpha) == "worse":
            yield reasons.of_spending("loss.spending", spent)


def not_comparable(facts: Facts) -> Findings:
    """Rule 3, inconclusive: lost verdicts, more errors, other rules or scales, unread results."""
    yield from reasons.describe_commitments(facts.commitments, "not_measured", facts.rules)
    yield from comparability.find_unread_columns(facts)
    yield from comparability.find_gaps_in_cases(facts)
    for check in facts.checks:
        yield from comparability.find_gaps_in_check(check, facts)
    for spent, _ in facts.spending:
        yield from comparability.find_gaps_in_spending(spent, facts.candidate.header.rules)


def unexplained_fall(facts: Facts) -> Findings:
    """Rule 4, inconclusive: something fell, and the data do not show that chance does that.

    Under `strict` no broken case is put down to chance. Under `margin`, cases do not matter, and
    what blocks is a loss of that size that is not ruled out.
    """
    too_far = "unexplained.large" if facts.cases.paired else "unexplained.few"
    for check in facts.checks:
        for measure, outcome in check.outcomes():
            if outcome == "inconclusive" and facts.rules.margin is not None:
                yield reasons.of_margin(check, measure)
            elif outcome == "inconclusive":
                yield reasons.of_measure(too_far, check, measure)
        if facts.rules.margin is None:
            yield from reasons.describe_plunged_groups(too_far, check, facts.cases.groups)
        if check.is_worse:
            continue
        yield from reasons.describe_uncleared(check)
        if facts.rules.strict:
            yield reasons.of_cases("strict", check, check.evidence.moved.broke)
        if check.lost_in_a_block:
            yield reasons.of_check("unexplained.block", check)
        if check.large_fall:
            yield reasons.of_measure(too_far, check, check.large_fall)
    for spent, p_value in facts.spending:
        if spent.outcome(p_value, facts.rules.alpha) == "inconclusive":
            yield reasons.of_spending("unexplained.spending", spent)
        if spent.tail_rose:
            yield reasons.of_slow_tail(spent)
