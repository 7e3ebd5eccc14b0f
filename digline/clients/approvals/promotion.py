"""Making one run, or several repeats of one system, the next reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from digline.analysis.gate import compare
from digline.analysis.gate.findings import GRAVITY
from digline.analysis.pooling import pool_runs
from digline.clients.approvals import chain, concessions, eligibility
from digline.clients.approvals.accumulated import lost_checks
from digline.clients.atomic import atomic_folder
from digline.clients.comparing import counting_once
from digline.clients.folder import SUITE_FILE, Folder
from digline.clients.sharing import disclosure
from digline.clients.store import writing
from digline.clients.store.suite import SuiteStore, suspend
from digline.display.progress import progress
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.runs.pseudonyms import Key, Namer
from digline.runs.rules import Concession, Rules
from digline.runs.run import Run
from digline.runs.storage import envelope, private, travelling
from digline.runs.storage.records import ApprovalRecord, ApprovedRun, in_utc
from digline.runs.storage.travelling import Stored


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the approver asks for. See `Client.promote`."""

    by: str
    runs: Sequence[Run | str | int | None]
    accept: str | None
    suspend: Sequence[str]
    suspend_unjudged: bool
    reason: str | None
    note: str | None
    sign: Path | None
    time: datetime | None


def promote(folder: Folder, suite: str, request: Request) -> int:
    """Write the next reference, and give its number."""
    key = folder.need_key("promote")
    writing.need_signature(folder, request.sign, "an approval")
    if (request.suspend or request.suspend_unjudged) and not request.reason:
        raise DiglineError('Suspending a case needs a written reason. Add --reason "...".')
    with folder.lock():
        store = SuiteStore(folder, suite)
        namer = Namer(key, keep=True)
        with progress("Checking the run"):  # and not the signing, which may ask for a passphrase
            stored = [_stored(store, wanted) for wanted in request.runs]
            eligibility.check_one_system(stored)
            record = _approval(store, stored, request, namer)
        _write(store, record, stored, namer, request.sign)
    return record.number


def _stored(store: SuiteStore, wanted: Run | str | int | None) -> Stored:
    if not isinstance(wanted, Run):
        return store.find(wanted)
    writing.check_owner(store.folder, wanted)
    if wanted.header.digest and wanted.header.suite == store.suite:
        stored = _stored(store, wanted.header.id)
        if len(stored.rows.verdicts["score"]) == len(wanted.verdicts):
            return stored
    raise DiglineError(
        f"That run is not stored in the suite {store.suite!r} as it is. Store it with "
        "client.add(run, suite), and promote what that returns."
    )


def _approval(
    store: SuiteStore, stored: Sequence[Stored], request: Request, namer: Namer
) -> ApprovalRecord:
    # Cases stay pseudonyms here, as the approval lists those that it suspends.
    store.disclosed = {
        each: name for each, name in store.disclosed.items() if not each.startswith("case-")
    }
    runs = [store.run(each, travelling=True) for each in stored]
    eligibility.check_same_rules(runs)
    eligibility.check_rules_apply(store, runs[0])
    current = store.reference(store.approvals[-1], travelling=True) if store.approvals else []
    suspended = _suspensions(runs, current, request, namer)
    runs = [suspend(run, suspended) for run in runs]
    for run in runs:
        eligibility.check_judged(run)
        eligibility.check_limits_kept(run)
    pooled = pool_runs(runs)
    # Cases that this approval suspends have their reason, and need no acceptance besides.
    current = [suspend(run, suspended) for run in current]
    rules = concessions.keep_strictest(pooled.header.rules)
    eased = _concessions(current[0].header.rules, rules, request.accept) if current else ()
    gate = _gate(store, current, runs, request.accept) if current else None
    first = (
        store.reference(store.approvals[0], travelling=True) if len(store.approvals) > 1 else None
    )
    return ApprovalRecord(
        client=store.folder.config.name,
        client_id=store.folder.config.id,
        suite=store.suite,
        number=len(store.approvals) + 1,
        previous=store.approvals[-1].digest if store.approvals else None,
        by=request.by,
        time=in_utc(request.time),
        signed=request.sign is not None,
        runs=tuple(ApprovedRun(id=each.record.id, digest=each.head.digest) for each in stored),
        gate=gate,  # type: ignore[arg-type]
        acceptance=namer.optional("note", request.accept),
        note=namer.optional("note", request.note),
        lost_since_first=lost_checks(first, pooled) if first else (),
        suspended=tuple(suspended),
        suspension=namer.optional("note", request.reason) if suspended else None,
        set_aside=_count_set_aside(current, pooled, suspended),
        eased=eased,
        rules=rules,
        checks=travelling.summarise(pooled),
    )


def _suspensions(
    runs: Sequence[Run], current: Sequence[Run], request: Request, namer: Namer
) -> list[str]:
    named = namer.many("case", list(request.suspend))
    known = set().union(*(run.cases["case_id"].tolist() for run in (*runs, *current) if named))
    for place, case in enumerate(named, 1):
        if case not in known:
            raise DiglineError(
                f"Case {place} of those to suspend is in neither the run nor the current "
                "reference. Give its id, or its pseudonym, as `digline compare` shows it."
            )
    return sorted(
        set(named).union(*map(eligibility.unjudged_cases, runs if request.suspend_unjudged else ()))
    )


def _concessions(agreed: Rules, new: Rules, acceptance: str | None) -> tuple[Concession, ...]:
    eased = tuple(concessions.find_concessions(agreed, new))
    if eased and not acceptance:
        listed = "; ".join(map(concessions.describe_concession, eased))
        raise DiglineError(
            f"This would ask less than was agreed: {listed}. "
            f'Restore that in {SUITE_FILE}, or say why with --accept "...".'
        )
    return eased


def _count_set_aside(current: Sequence[Run], run: Run, suspended: Sequence[str]) -> int:
    """The cases that the run suspends by itself, and that no earlier approval left out."""
    ids = set(run.cases["case_id"][run.cases["suspended"]]) - set(suspended)
    return len(ids.difference(*(old.cases["case_id"][old.cases["suspended"]] for old in current)))


def _gate(
    store: SuiteStore, current: Sequence[Run], runs: Sequence[Run], acceptance: str | None
) -> str:
    """The worst outcome among the runs, as `compare` gives it under the new suspensions."""
    own, open_other = {run.header.id: run for run in runs}, store.opener(travelling=True)

    def open_run(id: str) -> Run:
        return own.get(id) or open_other(id)

    comparisons = (
        counting_once(store, store.approvals[-1], compare(list(current), run), open_run, {})
        for run in runs
    )
    worst = max(comparisons, key=lambda c: GRAVITY.index(c.outcome))
    if worst.outcome != "not_worse" and not acceptance:
        raise DiglineError(
            f"The gate blocks run {worst.candidate.header.id} ({worst.outcome}). "
            f"{worst.headline()} `digline compare` says what would settle it. "
            'To promote it all the same, say why with --accept "...".'
        )
    return str(worst.outcome)


def _write(
    store: SuiteStore,
    record: ApprovalRecord,
    stored: Sequence[Stored],
    namer: Namer,
    sign: Path | None,
) -> None:
    content = envelope.canonical(record)
    with atomic_folder(store.folder.reference_path(store.suite, record.number)) as draft:
        approval = draft / chain.APPROVAL_FILE
        write_atomically(approval, envelope.sealed("approval", content, namer.key))
        if sign:
            chain.sign_as(store.folder, approval, sign, record.by)
        for path in (each.head.path for each in stored):
            write_atomically(draft / path.name, envelope.unix(path.read_bytes()))
        _keep_notes(store, envelope.digest_of(content), namer.names, namer.key)


def _keep_notes(store: SuiteStore, digest: str, names: dict[str, str], key: Key) -> None:
    if names:
        path = store.folder.notes_path(store.suite, digest)
        private.write(path, private.Private(belongs_to=digest, names=names), key)
    disclosure.refresh(store.folder, store.suite, store.policy, names)
