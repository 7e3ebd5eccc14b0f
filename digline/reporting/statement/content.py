"""A statement in words: its answer, and each commitment in each month."""

import math
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.gate.metric_rows import Row, find_limit
from digline.clients.audit.blocked import Blocked
from digline.clients.audit.measuring import Measured
from digline.clients.audit.period import Period, month_of
from digline.clients.audit.statement import STATES, Statement, Term
from digline.display import numbers
from digline.display.view import TONES, records
from digline.display.wording import capitalise
from digline.reporting.sections.cover import describe_result, describe_terms, warn_of_judges
from digline.reporting.words import Words, distinct

MOST_COLUMNS = 3
"""Of commitments in one table of months."""
MOST_FINDINGS = 3
"""Of one month."""
_TONES = {"breached": "bad", "falling": "bad", "kept": "good"}
"""By the state of a statement. Any other is `unsure`."""
_TAGS = {
    "breached": ("breached", "bad"),
    "not_measured": ("unmeasured", "unsure"),
    "kept": ("kept", "good"),
}


def name_month(month: date, words: Words) -> str:
    return numbers.day(month, words.locale, form="whole_month")


def name_period(period: Period, words: Words) -> str:
    first, last = period.months[0], period.months[-1]
    if len(period.months) == 12:
        return str(first.year)
    if first == last:
        return name_month(first, words)
    return words("statement.span", first=name_month(first, words), last=name_month(last, words))


def describe_answer(statement: Statement, words: Words) -> dict[str, Any]:
    state = statement.state
    promised = any(term.reference[0].header.rules.commitments for term in statement.terms)
    question = "kept" if promised or state == "replaced" else "steady"
    # A commitment that was not measured is neither kept nor breached.
    is_partial = state == "falling" and promised and not statement.is_measured
    answer = "falling_unmeasured" if is_partial else state
    doubts = {"corrected": statement.without_corrections, "withdrawn": statement.withdrawn}
    advice = [each for each, applies in doubts.items() if applies and state == "kept"] or [state]
    if statement.missing:
        advice = ["uncleared" if state == "incomplete" else state, "missing"]
    return {
        "advice": " ".join(words(f"statement.advice.{each}") for each in advice),
        "tone": _TONES.get(state, "unsure"),
        "question": words(f"statement.question.{question}"),
        "answer": words(f"statement.answer.{question}.{answer}"),
        "reasons": list(dict.fromkeys(_reasons(statement, words))),
        "found": _name_cause(statement, words),
    }


def _name_cause(statement: Statement, words: Words) -> str:
    """The first finding behind the answer. It has names that may be edited, so it is no fact."""
    state = statement.state
    trends = (each for term in statement.terms for each in term.trends.values())
    found = [each.findings[0] for each in statement.blocked[::-1] if each.state == state]
    if state in ("falling", "recovered"):
        found += [each.findings[0] for each in trends if each and each.outcome == "worse"]
    return words.finding(found[0]).text(words.locale) if found and state != "kept" else ""


def describe_blocked(statement: Statement, words: Words) -> list[dict[str, Any]]:
    """For each month with a run that was not cleared, the gravest such run."""
    gravest: dict[date, Blocked] = {}
    for each in sorted(statement.blocked, key=lambda each: -STATES.index(each.state)):
        gravest[month_of(each.time)] = each
    rows = []
    for _, each in sorted(gravest.items()):
        said = distinct(words.finding(at).text(words.locale) for at in each.findings)
        if more := len(said[MOST_FINDINGS:]):
            said[MOST_FINDINGS:] = [words("statement.blocked.more", n=more)]
        key = "accepted" if each.is_accepted else each.state
        rows.append(
            {
                "tag": each.outcome,
                "tone": "neutral" if each.is_cleared else TONES[each.outcome],
                "day": words.day(each.time),
                "findings": said,
                "since": words(f"statement.blocked.{key}"),
            }
        )
    return rows


def _reasons(statement: Statement, words: Words) -> Iterator[str]:
    in_months = partial(_in_months, words=words)
    terms = statement.terms
    measured = [(at, each) for term in terms for at, each in term.months.items() if each.runs]
    for state in ("breached", "not_measured"):
        months = [at for at, each in measured if state in each.states]
        yield from in_months(state, months)
        if not months and any(term.pooled.runs and state in term.pooled.states for term in terms):
            yield words(f"statement.reason.pooled_{state}")
    left_out = {
        "missing": statement.missing,
        "withdrawn": statement.withdrawn,
        "replaced": [each.record for each in statement.replaced_breaches],
    }
    for key, runs in left_out.items():
        yield from in_months(key, [month_of(each.time) for each in runs], n=len(runs))
    yield from in_months("missed", statement.missed)
    yield from in_months("rejudged", statement.rejudged)
    awaited = [at for term in terms for at, each in term.months.items() if each.unlabelled]
    yield from in_months("unlabelled", awaited)
    for key in ("worse", "inconclusive", "cleared"):
        mine = (x for x in statement.blocked if ("cleared" if x.is_cleared else x.outcome) == key)
        yield from in_months(key, [month_of(each.time) for each in mine])
    trends = [each for term in terms if term.followed for each in term.trends.values()]
    # That a trend is steady would read as a denial of what was found elsewhere.
    troubled = [each for each in trends if not each or each.outcome == "worse"]
    for trend in troubled if troubled or statement.blocked else trends:
        yield trend.headline(words.locale) if trend else words("statement.reason.no_trend")
    if statement.period.months[-1] >= statement.made.replace(day=1):
        yield words("statement.reason.open")
    if without := statement.without_corrections:
        pairs = zip(_states(without), _states(statement), strict=True)
        hidden = any(old == "breached" != new for old, new in pairs)
        graver = STATES.index(without.state) < STATES.index(statement.state)
        yield words(f"statement.reason.{'decisive' if hidden or graver else 'corrected'}")


def _states(statement: Statement) -> Iterator[str]:
    for term in statement.terms:
        for measured in (*term.months.values(), term.pooled):
            for row in _rows(measured, term):
                yield row["state"] if row else "not_measured"


def _rows(measured: Measured, term: Term) -> list[Row | None]:
    if measured.commitments is None:
        return [None] * len(term.reference[0].header.rules.commitments)
    return list(records(measured.commitments))


def describe_term(term: Term, statement: Statement, words: Words) -> dict[str, Any]:
    """The commitments of one reference, with a cell for each month and for all of them."""
    parts = {capitalise(name_month(at, words)): each for at, each in term.months.items()}
    whole = words("statement.pooled")
    rows = {name: (_rows(m, term), m) for name, m in (parts | {whole: term.pooled}).items()}
    months: dict[date, Measured | None] = dict(term.months)
    for month in statement.missed:
        begun = [each for each in statement.terms if min(each.months) < month]
        if term is (begun[-1] if begun else statement.terms[0]):
            months[month] = None
    commitments = []
    for at, terms in enumerate(term.reference[0].header.rules.commitments):
        cells = {name: _cell(found[at], of, at, words) for name, (found, of) in rows.items()}
        tags = {cells[name]["tag"] for name, (_, of) in rows.items() if of.states}
        tags |= {"unmeasured" for each in months.values() if each is None}
        tag, tone = next((x for x in _TAGS.values() if x[0] in tags), _TAGS["not_measured"])
        kept = sum(cells[name]["tag"] == "kept" for name in parts)
        commitments.append(
            {
                "number": at + 1,
                "terms": describe_terms(terms.model_dump(), words),
                "tag": tag,
                "tone": tone,
                "kept": kept,
                "breaches": _name_breaches(term, at, words),
                "result": cells[whole]["result"],
                "cells": cells,
            }
        )
    shown = [(capitalise(name_month(at, words)), months[at]) for at in sorted(months)]
    shown += [(whole, term.pooled)] * (len(parts) > 1)
    record = term.approval.record
    return {
        "under": words(
            "statement.under", number=record.number, by=record.by, date=words.day(record.time)
        ),
        "commitments": commitments,
        "columns": math.ceil(len(commitments) / max(1, math.ceil(len(commitments) / MOST_COLUMNS))),
        "cautions": warn_of_judges(term.reference, words),
        "lines": [
            {"name": name, "size": _size(each, words), "is_whole": name == whole}
            for name, each in shown
        ],
    }


def _name_breaches(term: Term, at: int, words: Words) -> str:
    """The months in which one commitment was breached, as a sentence; empty with none."""
    rows = {month: _rows(each, term)[at] for month, each in term.months.items()}
    months = [month for month, row in rows.items() if row and row["state"] == "breached"]
    return " ".join(_in_months("breached", months, words))


def _in_months(key: str, months: list[date], words: Words, **values: object) -> list[str]:
    names = [name_month(each, words) for each in sorted(set(months))]
    if not names:
        return []
    return [words(f"statement.reason.{key}", months=words.listed(names), **values)]


def _size(measured: Measured | None, words: Words) -> str:
    if measured is None:
        return ""
    missing = [words("statement.missing", n=len(measured.missing))] * bool(measured.missing)
    if measured.commitments is None or not measured.cases:
        return words("statement.unpooled") if measured.runs else missing[0]
    parts = [
        words("statement.runs", n=len(measured.runs)),
        words("statement.cases", n=measured.cases),
    ]
    if measured.unlabelled:
        parts.append(words("statement.unlabelled", n=measured.unlabelled))
    if measured.repeated:
        parts.append(words("statement.repeated", n=measured.repeated))
    return ", ".join([*parts, *missing])


def _cell(row: Row | None, measured: Measured, at: int, words: Words) -> dict[str, str]:
    lacking = "statement.with_missing" if measured.missing else "statement.unpooled"
    if measured.missing and row and row["state"] == "kept":
        row = None  # the figure of the other runs would flatter
    tag, tone = _TAGS[row["state"] if row else "not_measured"]
    cell = {
        "tag": tag,
        "tone": tone,
        "value": "",
        "detail": "",
        "result": words(lacking),
    }
    if row is None:
        return cell
    cell["result"] = describe_result(row, words)
    if math.isnan(row["value"]):
        return cell | {"detail": cell["result"]}
    metric = metric_in(row)
    finer = numbers.digits_to_tell(row[find_limit(row)], row["value"], metric.unit)
    value = spell(row["value"], row, words.locale, finer=finer)
    details = [words.tally(row["count"], row["total"])] if metric.is_share else []
    if row["state"] == "not_measured":
        if not measured.states:
            cell |= {"tone": "neutral", "result": words("statement.remainder")}
        counts = "".join(f" ({each})" for each in details)
        said = f"{cell['result']} {words('statement.so_far', value=value, counts=counts)}"
        return cell | {"result": said, "detail": said}
    if run := measured.alone.get(at):
        details.append(words("statement.alone", date=words.day(run.header.time)))
    return cell | {"value": value, "detail": ", ".join(details)}
