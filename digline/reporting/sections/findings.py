"""The few sentences that a client needs after the answer."""

from itertools import permutations
from typing import Any

from digline.display.wording import find
from digline.reporting.content import Content
from digline.reporting.measures import Measure
from digline.reporting.recommendation import MOST_REMEDIES
from digline.reporting.sections.changes import describe_changes
from digline.reporting.words import distinct

MOST_GROUPS = 4
FEW_CHECKS = 4
"""Up to this many, a reader counts the red bars at a glance."""


def fill(report: Content) -> dict[str, Any]:
    """What got worse, where, what stands in the way of a clear answer, and what changed."""
    comparison, answers, words = report.worded, report.of_positive, report.words
    if report.losses is None:
        return {"said": [each.sentence for each in answers], "remedies": []}
    said = [] if comparison.paired else [words("findings.new_cases")]
    lost = sum(each.outcome == "worse" for each in report.of_checks)
    if lost and len(report.of_checks) > FEW_CHECKS:
        said.append(words("findings.checks", n=lost, checks=words.count(len(report.of_checks))))
    traded = _trade_off(answers)
    said += [traded] if traded else _by_subject([each for each in answers if each.is_lost])
    if comparison.outcome == "worse":
        many = report.losses.count(words) if report.losses.total else ""
        said.append(f"{many} {_where(report)}".strip())
    if comparison.outcome == "not_worse":
        said += _by_subject(answers)
        said.append(comparison.sensitivity(words.locale))
        if comparison.rules.margin and report.losses.broke:
            said.append(words("findings.within_margin", n=report.losses.broke))
    headline = comparison.headline(words.locale)
    said += [text for each in report.news if (text := each.text(words.locale)) != headline]
    system = comparison.changes[comparison.changes["what"].isin(["model", "prompt"])]
    said.append(" ".join(describe_changes(system, comparison.checks.index, words)))
    on_cover = MOST_REMEDIES if comparison.outcome == "inconclusive" else 0
    return {"said": distinct(said), "remedies": report.remedies[on_cover:]}


def _by_subject(answers: list[Measure]) -> list[str]:
    """Their sentences, with those on one class or field together."""
    subjects: dict[tuple[str, str, str | None], list[str]] = {}
    for each in answers:
        subjects.setdefault((each.check, each.answer, each.field), []).append(each.sentence)
    return [" ".join(sentences) for sentences in subjects.values()]


def _where(report: Content) -> str:
    groups, words = report.lost_groups["group"].unique(), report.words
    if not report.is_loss_local:
        return ""
    if len(groups) > MOST_GROUPS or any(map(words.is_code, groups)):
        return words("findings.where_unnamed", n=len(groups))
    names = [words("quoted", name=words.name(each)) for each in groups]
    return words("findings.where", n=len(names), groups=words.listed(names))


def _trade_off(answers: list[Measure]) -> str:
    """A warning where one metric rose at the cost of another, as precision does of recall."""
    for loss, gain in permutations(
        [at for at in answers if at.check == answers[0].check and not at.of_items], 2
    ):
        key = f"measure.traded.{loss.metric.name}.{gain.metric.name}"
        is_trade = loss.is_lost and loss.after < loss.before and gain.after > gain.before
        if is_trade and find(f"report.{key}", loss.locale):
            now, before = map(loss.words.per_hundred, (loss.after, loss.before))
            return loss.words(key, answer=loss.answer, now=now, before=before)
    return ""
