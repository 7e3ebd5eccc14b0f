"""What changed in a period, and who approved it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import pairwise

import pandas as pd

from digline.analysis.gate.changes import system_changes
from digline.clients.approvals.chain import StoredApproval
from digline.clients.audit.log import read_notes
from digline.clients.audit.statement import Statement
from digline.clients.labels import ledger
from digline.clients.store.journal import LABELS, WITHDRAWALS
from digline.reporting.sections.changes import describe_changes
from digline.reporting.sections.cover import describe_terms
from digline.reporting.sections.record import describe_concessions, name_signer
from digline.reporting.words import Words
from digline.runs.header import Approval, Header
from digline.runs.storage.records import CheckSummary, RunRecord

MOST_RESULTS = 3
"""Of a run that is missing, withdrawn or replaced."""
Event = tuple[datetime, list[str], str]
"""When, what in sentences, and who."""


def list_events(statement: Statement, words: Words) -> list[dict[str, object]]:
    kinds = (_of_system, _of_approvals, _of_labels, _of_missing, _of_withdrawals, _of_replaced)
    found = (each(statement, words) for each in kinds)
    events = sorted((event for each in found for event in each), key=lambda event: event[0])
    return [{"day": words.day(time), "what": what, "who": who} for time, what, who in events]


def _of_system(statement: Statement, words: Words) -> Iterator[Event]:
    """Each run of the period against the one before it. A capture does not record the system."""
    runs = {run.header.id: run.header for run in statement.sources if run.header.kind == "suite"}
    store, inside = statement.store, {run.header.id for run in statement.runs}
    accepted = statement.terms[0].reference[-1].header
    later = [runs[each.id] for each in store.records if each.id in runs]
    later = [each for each in later if each.id in inside or not each.approval]
    for old, new in pairwise([accepted, *later]):
        rows = system_changes(old, new)
        if old.code and old.code == new.code:
            rows = rows[rows["what"] != "commit"]
        said = describe_changes(rows, pd.Index([]), words) if new.id in inside else []
        if said and new.time:
            yield new.time, said, _approver(statement, new, words)


def _approver(statement: Statement, header: Header, words: Words) -> str:
    """Whoever first accepted a run of this very system."""
    by_id = {each.id: each for each in statement.store.records}

    def system(id: str) -> tuple[object, ...]:
        record = by_id[id]
        return record.model, record.code or record.commit, record.prompts, record.settings

    for record in (each.record for each in statement.store.approvals):
        if system(record.runs[0].id) == system(str(header.id)):
            by = name_signer(record.by, record.signed, words)
            return words("statement.event.approved", by=by, date=words.day(record.time))
    return words("statement.event.unapproved")


def _of_approvals(statement: Statement, words: Words) -> Iterator[Event]:
    """Those made in the period, those of its runs, and those that took over during it."""
    store, inside = statement.store, {run.header.id for run in statement.runs}
    first, *others = (term.approval for term in statement.terms)
    # Where the past was imported afterwards, the first one too may have been approved later.
    is_late = first.record.number > 1 and first.record.time.date() >= statement.period.months[0]
    took_over = {each.digest for each in others + [first] * is_late}
    for before, approval in pairwise([None, *store.approvals]):
        assert approval is not None
        record = approval.record
        of_its_runs = any(run.id in inside for run in record.runs)
        if record.time in statement.period or of_its_runs or approval.digest in took_over:
            written = store.folder.notes_path(store.suite, approval.digest)
            notes = read_notes(store.folder, store.suite, written, not words.redacted)
            said = list(_about_approval(approval, before, notes, words))
            yield record.time, said, name_signer(record.by, record.signed, words)


def _about_approval(
    approval: StoredApproval, before: StoredApproval | None, notes: Mapping[str, str], words: Words
) -> Iterator[str]:
    record = approval.record
    yield words("statement.event.accepted", number=record.number)
    if record.gate in ("worse", "inconclusive"):
        yield words(f"statement.event.{record.gate}")
    if record.lost_since_first:
        yield words("statement.event.accumulated")
    if suspended := len(record.suspended) + record.set_aside:
        yield words("statement.event.suspended", n=suspended)
    about = record.model_dump(include={"number", "by", "time", "set_aside"})
    yield from describe_concessions(
        Approval(**about, digest=approval.digest, eased=record.eased), words
    )
    if before:
        old, new = (
            [describe_terms(terms.model_dump(), words) for terms in each.record.rules.commitments]
            for each in (before, approval)
        )
        if not record.eased:  # a limit was tightened, or the approval is of format version 1
            yield from (words("statement.event.dropped", terms=t) for t in old if t not in new)
        yield from (words("statement.event.added", terms=each) for each in new if each not in old)
    for note in filter(None, (record.acceptance, record.suspension, record.note)):
        yield _reason(notes.get(note), words)


def _reason(text: str | None, words: Words) -> str:
    return words("statement.event.reason", text=text) if text else words("statement.event.private")


def _of_labels(statement: Statement, words: Words) -> Iterator[Event]:
    """Those that changed any result that the statement rests on, whenever they were made."""
    store, applied = statement.store, statement.labellings
    for head in (each for each in store.ledger if each.digest in applied):
        record = head.record
        counts = {"labels_added": record.added, "labels_corrected": record.corrected}
        said = [words(f"statement.event.{key}", n=n) for key, n in counts.items() if n]
        if record.note:
            written = LABELS.private_path(store.folder, store.suite, head.digest)
            notes = read_notes(store.folder, store.suite, written, not words.redacted)
            said.append(_reason(notes.get(record.note), words))
        yield record.time, said, name_signer(record.by, record.signed, words)


def _of_missing(statement: Statement, words: Words) -> Iterator[Event]:
    for run in statement.missing:
        said = list(_about_run("missing", run, statement, words))
        yield run.time, said, words("statement.event.not_withdrawn")


def _of_withdrawals(statement: Statement, words: Words) -> Iterator[Event]:
    store = statement.store
    for run in statement.withdrawn:
        head = store.withdrawn[run.id]
        written = WITHDRAWALS.private_path(store.folder, store.suite, head.digest)
        notes = read_notes(store.folder, store.suite, written, not words.redacted)
        record = head.record
        said = [
            *_about_run("withdrawn", run, statement, words),
            _reason(notes.get(record.note), words),
        ]
        yield record.time, said, name_signer(record.by, record.signed, words)


def _of_replaced(statement: Statement, words: Words) -> Iterator[Event]:
    for each in statement.replaced_breaches:
        later, cases = each.successor, words("statement.cases", n=each.successor.cases)
        said = [
            *_about_run("replaced", each.record, statement, words),
            words("statement.event.successor", run=later.id, cases=cases),
        ]
        yield later.stored or later.time, said, words("statement.event.unapproved")


def _about_run(state: str, run: RunRecord, statement: Statement, words: Words) -> Iterator[str]:
    """With its lowest results, so that a reader can judge what was left out."""
    cases = words("statement.cases", n=run.cases)
    yield words(f"statement.event.{state}", run=run.id, date=words.day(run.time), cases=cases)
    results = ledger.results_of(run, (each.head for each in statement.store.labels))
    figures = []
    for name, each in sorted(results.items(), key=lambda pair: _lowest_first(pair[1])):
        check = words.check(name)
        if each.pass_rate is not None:
            value = words.percent(each.pass_rate)
            figures.append(words("statement.event.pass_rate", check=check, value=value))
        elif each.mean is not None:
            figures.append(
                words("statement.event.mean", check=check, value=words.number(each.mean))
            )
    if figures:
        yield words("statement.event.results", results="; ".join(figures[:MOST_RESULTS]))


def _lowest_first(result: CheckSummary) -> tuple[bool, float]:
    return result.pass_rate is None, result.pass_rate or 0
