"""A commitment in words, as a clause for the acceptance record."""

import math

from digline.analysis.calibration.agreement.result import warn_of_judge
from digline.analysis.commitments.evidence import Evidence
from digline.display import numbers
from digline.display.wording import check_locale, say
from digline.runs.rules import Commitment
from digline.stats.ranking import METRIC_NAME

_MOST_RISK = 0.95


def write_clause(
    evidence: Evidence,
    terms: Commitment,
    risk: float | None,
    commitments: int,
    measurements: int,
    locale: str,
) -> str:
    """Five short paragraphs: promise, basis, measured value, unjudged answers, reference."""
    check_locale(locale)
    metric, measured = evidence.metric, evidence.measured

    def text(key: str, **values: object) -> str:
        return say(f"clause.{key}", locale, positive=terms.positive, **values)

    rule = evidence.run.header.rules.check(evidence.answers.check)
    scope = "" if metric.of_calls else text("scope", check=rule.title or evidence.answers.check)
    items = "_items" * (evidence.answers.has_items and metric.needs_labels)
    scope += text("scope_class") if metric.per_class and not items else ""
    scope += text("scope_field", field=terms.field) if terms.field is not None else ""
    scope += text("scope_group", group=terms.group) if terms.group is not None else ""
    kind, floor = (
        "floor" if terms.sign > 0 else "ceiling",
        evidence.spell(terms.limit, locale, exact=True),
    )
    promise = [
        text(
            f"promise.{kind}", metric=metric.say("clause.metric", locale), scope=scope, floor=floor
        ),
        metric.say(f"clause.definition{items}", locale, positive=terms.positive),
    ]
    promise += [text("items")] if items else []
    if retrieval := METRIC_NAME.fullmatch(terms.check or ""):
        name, k = retrieval.groups()
        promise.append(text(f"retrieval.{name}"))
        promise += [text("retrieval.first", n=int(k))] if k else []
    promise += [text("no_currency")] if metric.unit == "money" and not terms.currency else []
    by_score = metric.is_rate and (
        metric.source == "verdicts" or not evidence.answers.names_classes
    )
    if by_score and rule.threshold is not None:
        threshold = numbers.exact(rule.threshold, locale)
        promise.append(text(f"threshold.{rule.direction or 'higher'}", threshold=threshold))
        promise += [] if metric.source == "verdicts" else [text("threshold.marks")]

    basis = text(
        "basis.new_cases"
        if terms.new_cases
        else "basis.same_calls"
        if metric.of_calls
        else "basis.same_cases",
        n=terms.new_cases or int(evidence.members.sum()),
        cases=numbers.count(evidence.cases.sum(), locale),
    )
    chance = text(
        "risk_unbounded"
        if not is_bounded(risk or 0)
        else "risk"
        if commitments * measurements == 1
        else "risk_shared",
        risk=spell_risk(risk or 0, locale),
        limit=text(f"limit.{kind}"),
        commitments=text("commitments", n=commitments),
        measurements=text("measurements", n=measurements),
    )
    basis += " " + text("basis.fewer") if terms.new_cases else ""
    chances = [] if risk is None else [chance]
    if chances and terms.new_cases and evidence.optimism:
        chances.append(
            text("tuned", points=numbers.points(evidence.optimism, locale, signed=False))
        )
    counts = metric.describe_counts(measured, locale, f"clause.counts{items}")
    value = [text("measured", value=evidence.spell(measured.value, locale), counts=counts)]
    value += [text("shared", n=evidence.repeats)] if evidence.repeats > 1 else []
    if poor := evidence.poor_agreement:
        value.append(warn_of_judge(rule.title or str(terms.check), poor, locale))
    unjudged = text(
        "unjudged_some" if evidence.unjudged else "unjudged_none",
        unjudged=numbers.number(evidence.unjudged, locale),
    )
    counted = text(
        "unjudged" if metric.is_rate else "unjudged_call" if metric.of_calls else "unjudged_score",
        worst=evidence.spell(evidence.worst, locale),
    )
    approval = evidence.run.header.approval
    record = text(
        "reference" if approval else "draft",
        number=approval and approval.number,
        digest=", ".join(evidence.digests),
    )
    paragraphs = [promise, [basis, *chances], value, [counted, unjudged], [record]]
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def is_bounded(risk: float) -> bool:
    """Whether it says anything that a risk is at most this."""
    return risk <= _MOST_RISK


def spell_risk(risk: float, locale: str = "en") -> str:
    """Rounded up, as it follows the words "at most"."""
    return numbers.exact(math.ceil(round(risk * 1000, 6)) / 10, locale) + "%"
