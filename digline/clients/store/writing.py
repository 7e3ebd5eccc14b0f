"""Storing a run, or a record about runs, as a travelling and a private file."""

import io
import secrets
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from digline.clients import creation, git
from digline.clients.approvals import chain, signatures
from digline.clients.audit.breaches import examine_replaced
from digline.clients.audit.period import month_of
from digline.clients.folder import SIGNERS_FILE, Folder, run_number
from digline.clients.labels.matching import carry_classes, carry_labels
from digline.clients.sharing import disclosure
from digline.clients.store import catalogue, receipts
from digline.clients.store.admission import Admission, Admitted
from digline.clients.store.classes import describe_unknown_labels, with_known_classes
from digline.clients.store.groups import with_saved_groups
from digline.clients.store.journal import Journal
from digline.clients.store.latest import find_replaced
from digline.clients.store.old_rows import split_off
from digline.clients.store.rematching import rematch
from digline.clients.store.row_dates import check_row_dates
from digline.clients.store.suite import SuiteStore
from digline.display.progress import progress
from digline.display.shell import quote
from digline.errors import DiglineError
from digline.files import replace_surrogates, write_atomically
from digline.readers.options import ReadOptions
from digline.runs.awaiting import refuse_blank_verdicts
from digline.runs.header import Header
from digline.runs.pseudonyms import Key, Namer, is_pseudonym
from digline.runs.redaction import NAMED_COLUMNS, list_names
from digline.runs.run import Run
from digline.runs.storage import envelope, private, travelling
from digline.runs.storage.records import RunRecord, in_utc
from digline.runs.storage.travelling import Stored


@dataclass(frozen=True)
class Draft:
    """A run in its stored form, before anything is written."""

    content: bytes
    stored: Stored
    names: dict[str, str]
    run: Run
    """As it was scored, with the payload to keep."""


def check_owner(folder: Folder, run: Run) -> None:
    if not isinstance(run, Run):
        raise DiglineError("`run` must be a run. Read a file or a DataFrame with digline.load.")
    if run.header.client_id not in (None, folder.config.id):
        raise DiglineError(
            f"That run belongs to another client, not to {folder.config.name!r}. Runs are never "
            "stored, compared or promoted across clients."
        )


@dataclass(frozen=True)
class Kept:
    """What became of a run that was to be stored."""

    run: Run
    is_new: bool
    """False where these results were stored already, as this run."""
    cautions: Sequence[str]


def draft(store: SuiteStore, run: Run, key: Key, number: int, **placing: Any) -> Draft:
    folder = store.folder
    check_owner(folder, run)
    was_stored = run.header.digest is not None
    if run.redacted and not was_stored:
        raise DiglineError("A redacted run has lost its case ids. Use the run that it was made of.")
    run = rematch(run, ReadOptions(fields=store.file.fields, k=store.file.k))
    run = carry_labels(store, with_known_classes(store, run), key)
    run = with_saved_groups(store, run, key)
    header = replace(
        run.header if was_stored else _with_commit(folder, run.header, key),
        client=folder.config.name,
        client_id=folder.config.id,
        suite=store.suite,
        id=f"{number:04}-{secrets.token_hex(3)}",
    )
    # Where private/ does not say so, as in CI, suite.toml and the approvals still do.
    approved = {name for each in store.approvals for name in each.record.checks}
    checks = run.checks
    coded = {name for name in checks if key.pseudonym("check", name) in approved}
    header = replace(header, free_text_checks=header.free_text_checks | coded)
    ignored = tuple(each for each in store.file.ignore if is_pseudonym(each, "column"))
    namer = Namer(key, keep=was_stored)
    content = travelling.serialise(
        ReadOptions(ignore=ignored, key=key).apply(replace(run, header=header)),
        store.written.spelt_as(checks).rules,
        namer,
        stored=datetime.now(UTC),
        **placing,
        follows_reference=len(store.approvals),
        follows_labels=store.last_labels,
    )
    # Reading it back proves that it holds nothing but what may travel.
    path = folder.run_path(store.suite, str(header.id))
    return Draft(content, travelling.parse(io.BytesIO(content), path, key), namer.names, run)


def _with_commit(folder: Folder, header: Header, key: Key) -> Header:
    header = replace(header, code=header.code and key.pseudonym("code", header.code))
    try:
        here = git.checkout(folder.path)
    except DiglineError:
        if not header.commit:
            raise
        here = None  # the run has its commit all the same
    if here is None:
        return header
    # Results that name another commit, or are older than this one, were not made with it.
    if header.commit:
        made_here = here.commit.startswith(header.commit)
    else:
        made_here = in_utc(header.time) >= here.time
    if not made_here:
        return header
    dirty = here.dirty if header.dirty is None else header.dirty
    code = here.code and key.pseudonym("code", here.code)
    return replace(header, commit=here.commit, dirty=dirty, code=code)


@progress("Storing")
def store_runs(
    folder: Folder,
    suite: str,
    runs: Sequence[Run],
    *,
    new_sample: bool = False,
    date_given: bool = False,
) -> list[Kept]:
    """With `date_given`, a person vouches for their dates, so their order is in no doubt."""
    key = folder.need_key("store a run")
    for run in runs:
        check_owner(folder, run)
        _require_date(run.header)
    folder.suite_folder(suite)
    # Runs of different months follow one another, where others stand side by side.
    several = len(runs) > len({month_of(in_utc(run.header.time)) for run in runs})
    date_given = date_given or (len(runs) > 1 and not several)
    with folder.lock():
        creation.ensure_suite(folder, suite)
        store = SuiteStore(folder, suite)
        receipts.issue(folder, suite)
        taken = [*catalogue.run_files(folder, suite), *receipts.paths(folder, suite)]
        last = max(map(run_number, taken), default=0)
        admission = Admission(store, runs, new_sample=new_sample, several=several)
        placed = partial(draft, store, key=key, one_of_several=several, date_given=date_given)
        drafts = _draft_all(store, runs, placed, last + 1, admission)
        # A sample may be refused for what it repeats, and then no other is stored either.
        kept = [
            (found.copy_of or _write(store, new, key), found)
            for new, found in (list(drafts) if store.on_new_cases else drafts)
        ]
    said = _describe_standing(store, [stored.record for stored, found in kept if not found.copy_of])
    return [
        Kept(
            store.run(stored, travelling=False),
            not found.copy_of,
            [*found.cautions, *said.get(stored.record.id, ())],
        )
        for stored, found in kept
    ]


def _describe_standing(before: SuiteStore, new: Sequence[RunRecord]) -> dict[str, list[str]]:
    """By the id of a run that was just stored: what its date makes of it, or of an earlier one."""
    if not before.approvals:
        return {}
    store = SuiteStore(before.folder, before.suite)
    timeline = store.timeline
    early = [each for each in new if timeline.predates_acceptance(each)]
    which = f"{len(early):,} of these runs were" if early[1:] else "One run was"
    line = (
        f"{which if new[1:] else 'It was'} measured before the first accepted run, of "
        f"{timeline.first_day}. Such a run counts in no statement, trend or portfolio. If its date "
        "is a mistake, withdraw it and import it again with --date."
    )
    said = {each.id: [line] for each in early}
    replacing = {month_of(each.time) for each in new if find_replaced([each])}
    for each in examine_replaced(store, replacing):
        if each.had_breached:
            said.setdefault(each.successor.id, []).append(
                f"Run {each.record.id} had breached a commitment. This does not erase that: "
                "unless the month is breached anyway, the statement and the portfolio list it."
            )
    withdrawn = {x.time.date(): x for id, x in store.ever.items() if id in store.withdrawn}
    for run in new if store.on_new_cases else ():
        if run.date_given and (old := withdrawn.get(run.time.date())) and old.cases < run.cases:
            said.setdefault(run.id, []).insert(
                0,
                f"It has {run.cases:,} cases, and the withdrawn run of that day had {old.cases:,}. "
                "If the others are of a later month, withdraw it too and import only this "
                "month's rows, or the two months are measured as one.",
            )
    return said


def _draft_all(
    store: SuiteStore,
    runs: Sequence[Run],
    placed: Callable[..., Draft],
    number: int,
    admission: Admission,
) -> Iterator[tuple[Draft, Admitted]]:
    # Each with what to say of it; None until its old rows have been split off.
    waiting = deque[tuple[Run, Sequence[str] | None]]((run, None) for run in runs)
    while waiting:
        run, said = waiting.popleft()
        if store.on_new_cases:
            refuse_blank_verdicts(run)
        make = partial(placed, number=number)
        new, found = make(run), Admitted()
        if store.on_new_cases and run.header.kind == "suite" and run.header.finished:
            found = admission.admit(new.stored, new.run)
            if found.old_rows and said is None:
                split = split_off(run, found.old_rows)
                for at, part in enumerate(reversed(split.parts)):
                    waiting.appendleft((part, () if at else split.cautions))
                if not split.parts:
                    last = store.find(found.old_rows[-1].run.header.id)
                    yield new, Admitted(copy_of=last, cautions=split.cautions)
                continue
            labelled = [each for each in found.extended if each.header.labellings]
            if labelled and len(new.run.unlabelled):
                run = _with_recorded_labels(store, new.run, labelled)
                new = make(run)
                found = admission.admit(new.stored, new.run)
            if found.overlaps:
                new = make(_as_first_described(run, found.first), overlaps=found.overlaps)
            if not found.copy_of:
                admission.note(new.stored, new.run)
        number += not found.copy_of
        doubts = [] if found.copy_of else _find_doubts(store, new, found)
        yield new, replace(found, cautions=[*doubts, *(said or ()), *found.cautions])


def _find_doubts(store: SuiteStore, new: Draft, found: Admitted) -> list[str]:
    return [
        *check_row_dates(new.run, found.extended, date_given=new.stored.record.date_given),
        *describe_unknown_labels(store, new.run),
    ]


def _with_recorded_labels(store: SuiteStore, run: Run, earlier: Sequence[Run]) -> Run:
    """A month that comes again keeps the labels that were recorded for it in the meantime."""
    ids = [str(each.header.id) for each in earlier]
    key = store.folder.need_key("store a run")
    return carry_labels(store, carry_classes(run, earlier), key, ids)


def _as_first_described(run: Run, replaced: Run | None) -> Run:
    """A log that brings last month's labels is imported under this month's model and prompts."""
    if replaced is None:
        return run
    said = {name: getattr(replaced.header, name) for name in ("model", "prompts", "commit")}
    return replace(run, header=replace(run.header, **{k: v for k, v in said.items() if v}))


def _require_date(header: Header) -> None:
    """Dated today, the run would be out of order and perhaps in the wrong month."""
    if header.time is None and (column := header.ambiguous_date):
        raise DiglineError(
            f"{header.source}, column {column!r}: day and month could be swapped, so the run "
            "cannot be dated. Give the day of the measurement, as in --date 2026-03-31 (in Python, "
            "date= of `client.add`), or write the column that way. If it describes the cases and "
            f"not the measurement, set it aside: --ignore {quote(column)}."
        )


def _write(store: SuiteStore, new: Draft, key: Key) -> Stored:
    """Until the travelling file is there, the run does not exist, so its receipt follows it."""
    head, run = new.stored.head, new.run
    path = store.folder.private_path(store.suite, head.record.id)
    about = private.Private(
        belongs_to=head.digest,
        name=run.header.name,
        source=run.header.source and replace_surrogates(run.header.source),
        names=new.names,
    )
    private.write(path, about, key, run.payload)
    try:
        disclosure.refresh(store.folder, store.suite, store.policy, new.names)
        write_atomically(head.path, new.content)
        receipts.write(store.folder, head)
    except DiglineError:
        head.path.unlink(missing_ok=True)
        path.unlink()
        raise
    return new.stored


def need_signature(folder: Folder, sign: Path | None, what: str) -> None:
    if chain.signers(folder) and not sign:
        raise DiglineError(
            f"This client lists its signers in {SIGNERS_FILE}, so {what} must be signed. "
            "Add --sign KEY, with the SSH key of the person who agrees to it."
        )


def store_record(
    store: SuiteStore,
    journal: Journal[Any],
    id: str,
    content: bytes,
    namer: Namer,
    *,
    by: str,
    sign: Path | None,
    payload: pd.DataFrame | None = None,
) -> None:
    """The travelling file comes last: until it is there, the record does not exist."""
    folder, suite = store.folder, store.suite
    path = journal.path(folder, suite, id)
    if sign:
        with tempfile.TemporaryDirectory() as scratch:
            write_atomically(unsigned := Path(scratch, path.name), content)
            chain.sign_as(folder, unsigned, sign, by)
            signature = signatures.signature_path(unsigned).read_bytes()
        write_atomically(signatures.signature_path(path), signature)
    digest = envelope.digest_in(content)
    about = private.Private(belongs_to=digest, names=namer.names)
    private.write(journal.private_path(folder, suite, digest), about, namer.key, payload)
    disclosure.refresh(folder, suite, store.policy, namer.names)
    write_atomically(path, content)


def names_in(folder: Folder, run: Run) -> dict[str, str]:
    """The real names in a run that is not stored, by their pseudonyms."""
    namer = Namer(folder.need_key("match a run's cases"), keep=True)
    for kind in (*NAMED_COLUMNS, "field"):
        namer.many(kind, list_names([run], kind))
    namer.many("check", run.checks)
    namer.many("column", list(run.unread.columns))
    return namer.names
