"""One suite's runs and references, opened with the names that the reader may see."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from datetime import date
from functools import cache, cached_property, partial
from pathlib import Path

import pandas as pd

from digline.clients.approvals import chain
from digline.clients.approvals.chain import StoredApproval
from digline.clients.audit.timeline import Timeline, on_new_cases
from digline.clients.config import SuiteFile
from digline.clients.folder import Folder, run_number
from digline.clients.labels import ledger
from digline.clients.labels.applying import LabelSet, apply_labels
from digline.clients.sharing import disclosure
from digline.clients.store import catalogue, receipts
from digline.clients.store.journal import LABELS, WITHDRAWALS, withdrawn_runs
from digline.clients.store.latest import (
    RESTORE_OR_WITHDRAW,
    Latest,
    find_latest,
    find_replaced,
    order_measured,
    passed_over,
    refuse_missing,
    runs_since,
)
from digline.clients.store.repeats import find_repeats
from digline.errors import DiglineError
from digline.readers.names import column_key
from digline.runs.header import Approval
from digline.runs.labels import overlay_texts
from digline.runs.matched import ITEMS, RANKINGS
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.renaming import rename_concession
from digline.runs.rules import DESCRIPTIVE, Rules
from digline.runs.run import Run
from digline.runs.storage import private, travelling
from digline.runs.storage.envelope import Head
from digline.runs.storage.keying import ClientKeying
from digline.runs.storage.records import RunRecord
from digline.runs.storage.travelling import Stored
from digline.runs.storage.withdrawals import WithdrawalRecord
from digline.runs.tables import CASES, PAYLOAD, conform, no_payload

Names = Mapping[str, str]


def suspend(run: Run, case_ids: Iterable[str]) -> Run:
    """The run with these cases suspended, whether it has them or not."""
    wanted = pd.Index(list(case_ids), dtype="str")
    if wanted.empty:
        return run
    absent = pd.DataFrame({"case_id": wanted[~wanted.isin(run.cases["case_id"])]})
    cases = pd.concat([run.cases, conform(absent, CASES)], ignore_index=True)
    cases["suspended"] |= cases["case_id"].isin(wanted)
    return replace(run, cases=cases)


class SuiteStore:
    """A suite as it stands at one moment."""

    def __init__(self, folder: Folder, suite: str) -> None:
        self.folder, self.suite = folder, suite
        self.written = folder.suite_file(suite)
        """suite.toml, with the names as they were typed."""
        self.approvals = chain.read_chain(folder, suite)
        self.policy = disclosure.Policy(self.written, self.approvals)
        self.ledger = ledger.read_ledger(folder, suite)
        self.labels = list(map(LabelSet, self.ledger))
        self.withdrawals = WITHDRAWALS.read(folder, suite)
        self.corrects = True

    @cached_property
    def file(self) -> SuiteFile:
        """suite.toml, with its checks named as the stored runs name them."""
        if not (self.written.checks or self.written.commitments):
            return self.written
        return self.written.spelt_as({name for each in self.ever.values() for name in each.checks})

    @property
    def last_labels(self) -> str | None:
        """The digest of the last record of labels."""
        return self.ledger[-1].digest if self.ledger else None

    @property
    def on_new_cases(self) -> bool:
        return on_new_cases(self.file.rules, *(each.record.rules for each in self.approvals[-1:]))

    @property
    def timeline(self) -> Timeline:
        """A missing run keeps its place in it, so that no result closes over the gap."""
        return Timeline([*self.records, *self.missing], self.approvals)

    def as_it_was(
        self,
        *,
        last_run: int | None,
        last_reference: int | None,
        labels: Collection[str],
        withdrawals: Collection[str],
        missing: Collection[str],
    ) -> "SuiteStore":
        """The suite up to a run and a reference, with these records and without these runs."""
        then = copy(self)
        then.approvals = self.approvals[:last_reference]
        then.labels = [each for each in self.labels if each.head.digest in labels]
        then.withdrawals = [each for each in self.withdrawals if each.digest in withdrawals]
        then.deleted = self.deleted | {id: each for id, each in self.ever.items() if id in missing}
        if last_run is not None:
            then.ever = {id: each for id, each in self.ever.items() if run_number(id) <= last_run}
        return then

    def up_to(self, day: date) -> "SuiteStore":
        """The suite without the runs and the withdrawals of later days."""
        then = copy(self)
        then.ever = {id: each for id, each in self.ever.items() if each.time.date() <= day}
        then.withdrawals = [each for each in self.withdrawals if each.record.time.date() <= day]
        return then

    def labelled_before(self, run: RunRecord) -> "SuiteStore":
        """The suite without the labels that were recorded after this run was stored."""
        digests = [None, *(each.digest for each in self.ledger)]
        ledger.check_not_cut(self.folder, run, self.ledger)
        known = digests[: digests.index(run.follows_labels) + 1]
        then = copy(self)
        then.labels = [each for each in self.labels if each.head.digest in known]
        return then

    def uncorrected(self) -> "SuiteStore":
        """The suite with each case under the first label that it had."""
        without = copy(self)
        without.corrects = False
        return without

    @cached_property
    def disclosed(self) -> dict[str, str]:
        return disclosure.travelling_names(self.folder, self.suite, self.policy)

    @cached_property
    def deleted(self) -> dict[str, RunRecord]:
        """By id, the header of each run of which only a receipt is left."""
        heads = receipts.of_deleted(self.folder, self.suite)
        return {head.record.id: head.record for head in heads}

    @cached_property
    def ever(self) -> dict[str, RunRecord]:
        """By id, the header of every run that was ever stored, oldest first."""
        present = (head.record for head in catalogue.heads(self.folder, self.suite))
        records = sorted([*present, *self.deleted.values()], key=order_measured)
        return {each.id: each for each in records}

    @property
    def withdrawn(self) -> dict[str, Head[WithdrawalRecord]]:
        return withdrawn_runs(self.withdrawals, self.approvals)

    @property
    def records(self) -> list[RunRecord]:
        """The headers of the runs that are here and count, oldest first."""
        left_out = self.withdrawn.keys() | self.deleted.keys()
        return [each for id, each in self.ever.items() if id not in left_out]

    @property
    def replaced(self) -> set[str]:
        """The ids of the runs whose place a later one took, with more labels or cases."""
        return find_replaced(self.records)

    @property
    def missing(self) -> list[RunRecord]:
        """The headers of the runs that should count and are gone, oldest first."""
        gone = self.deleted.keys() - self.withdrawn.keys()
        return [each for id, each in self.ever.items() if id in gone]

    def disclose(self) -> None:
        """Bring the travelling list of names in line with suite.toml, where the key is."""
        if self.folder.key:
            with self.folder.lock():
                disclosure.refresh(self.folder, self.suite, self.policy, {})

    def read(self, path: Path) -> Stored:
        stored = travelling.read(path)
        self.folder.check_owned(self.suite, stored.head)
        return stored

    def run(self, stored: Stored, *, travelling: bool, known: Names | None = None) -> Run:
        """A run under today's suite.toml. `known` adds to the real names."""
        chain.check_not_cut(self.folder, stored.record, len(self.approvals))
        ledger.check_not_cut(self.folder, stored.record, self.ledger)

        def build(names: Names) -> Run:
            run = stored.run(names, self.file.rules, ignored=self.file.ignore)
            return apply_labels(run, stored, self.labels, names, correct=self.corrects)

        return self._open(stored, build, travelling, known or {})

    def opener(self, *, travelling: bool) -> Callable[[str], Run]:
        """Opens runs by their ids, each only once."""
        return cache(lambda id: self.run(self.find(id), travelling=travelling))

    def reference(
        self, approval: StoredApproval, *, travelling: bool, known: Names | None = None
    ) -> list[Run]:
        """The runs of a reference, under its frozen rules."""
        record = approval.record
        about = Approval(
            number=record.number,
            by=record.by,
            time=record.time,
            digest=approval.digest,
            signed=record.signed,
            set_aside=record.set_aside,
        )
        rules = self._with_titles(record.rules)
        ignored = set(self.file.ignore) - self.gated_checks(approval)

        accepted = chain.approved_ids([approval])

        def build(stored: Stored, names: Names) -> Run:
            run = stored.run(names, rules, frozen=True, ignored=ignored)
            run = apply_labels(run, stored, self.labels, names, correct=self.corrects)
            history = tuple(find_repeats(stored.record, self.records, accepted, names))
            eased = tuple(rename_concession(each, names) for each in record.eased)
            named = replace(about, eased=eased, acceptance=names.get(record.acceptance or ""))
            run = replace(run, header=replace(run.header, approval=named, history=history))
            return suspend(run, (names.get(each, each) for each in record.suspended))

        written = self.folder.notes_path(self.suite, approval.digest)
        notes = {} if travelling else self._own_names(written, approval.digest)
        runs = []
        for path in chain.run_paths(approval):
            stored = self.read(path)
            chain.check_approved(approval, stored.head)
            run = self._open(stored, partial(build, stored), travelling, {**notes, **(known or {})})
            if reason := notes.get(record.suspension or ""):
                run = _with_reason(run, reason)
            runs.append(run)
        return runs

    def approval(self, number: int | None) -> StoredApproval:
        return chain.pick_approval(self.folder, self.suite, self.approvals, number)

    def find(self, wanted: str | int | None) -> Stored:
        """The run of this id, number or imported name, or else the latest, if that is certain."""
        if wanted is None:
            self.refuse_missing_latest()
            wanted = self.latest().certain().id
        present = catalogue.run_files(self.folder, self.suite)
        known = receipts.paths(self.folder, self.suite) | present
        id = catalogue.find(self.folder, self.suite, wanted, known).stem
        self.refuse_withdrawn(id)
        if id not in present:
            raise DiglineError(f"Run {id} was stored and is missing. {RESTORE_OR_WITHDRAW}")
        return self.read(present[id])

    def refuse_withdrawn(self, id: str) -> None:
        if head := self.withdrawn.get(id):
            raise DiglineError(
                f"Run {id} was withdrawn by {head.record.by} on {head.record.time:%Y-%m-%d}. "
                "If it should count after all, import its results again."
            )

    def latest(self, since: StoredApproval | None = None) -> Latest:
        """It is looked for first among the runs `since` an approval, by default the last."""
        approvals = self.approvals[: since.record.number] if since else self.approvals
        return find_latest(self.suite, self.records, approvals)

    def refuse_missing_latest(self, since: StoredApproval | None = None) -> None:
        """Where no run is named, an earlier one must not stand in for one that was deleted."""
        missing = {each.id for each in self.missing if each.finished and each.kind == "suite"}
        if missing:
            whole = copy(self)
            whole.deleted = {}
            refuse_missing(whole.latest(since), missing)

    def has_run_since(self, approval: StoredApproval) -> bool:
        """Whether a whole run came after this acceptance."""
        return bool(runs_since(self.records, self.approvals[: approval.record.number]))

    def passed_over(self, run_id: str) -> Iterator[str]:
        """Sentences on the runs that could be taken for later than this one."""
        (chosen,) = (each for each in self.records if each.id == run_id)
        return passed_over(self.records, self.missing, chosen)

    def stored_names(self, name: str) -> list[str]:
        """How stored runs call the checks and unread columns that go by `name`."""
        key = self.folder.key
        exact = {name, *(key.pseudonym(kind, name) for kind in ("check", "column") if key)}
        alike = column_key(name) or None
        return sorted(each for each, real in self._keys.items() if each in exact or real == alike)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The real name of each stored check and unread column, as it is looked up."""
        stored = {each for record in self.records for each in (*record.checks, *record.unread)}
        hidden = list(filter(is_pseudonym, stored))
        real = self.disclosed | catalogue.real_names(self.folder, self.suite, hidden)
        return {each: column_key(real.get(each, each)) for each in stored}

    def gated_checks(self, approval: StoredApproval) -> set[str]:
        """The checks that `ignore` cannot take from a reference, as they are stored.

        That is all of them, but for bare numbers that were read as scores on a guess.
        """
        record = approval.record
        promised = {each.check for each in record.rules.commitments}
        gated = {
            name
            for name, summary in record.checks.items()
            if summary.pass_rate is not None
            or record.rules.check(name).direction
            or name in promised
        }
        return gated | {each for each, name in self.disclosed.items() if name in gated}

    def _with_titles(self, frozen: Rules) -> Rules:
        """Titles and the like decide nothing, so they follow suite.toml with no new promotion."""
        checks = dict(frozen.checks)
        for name, spec in self.file.checks.items():
            if words := {key: value for key in DESCRIPTIVE if (value := getattr(spec, key))}:
                rule = frozen.check(name).model_copy(update=words)
                # A kappa under a later threshold or judge is not about this reference.
                kept = rule.current_agreement or frozen.check(name).current_agreement
                checks[name] = rule.model_copy(update={"agreement": kept}) if kept else rule
        return frozen.model_copy(update={"checks": checks})

    def _open(
        self, stored: Stored, build: Callable[[Names], Run], travelling: bool, known: Names
    ) -> Run:
        def named(names: Names) -> Run:
            run = build(names)
            return replace(run, header=replace(run.header, client=self.folder.config.name))

        if travelling or self.folder.keyless:
            return named(self.disclosed)
        path = self.folder.private_path(self.suite, stored.record.id)
        real = {**known, **self._own_names(path, stored.head.digest)}
        names = self.disclosed | real
        labelled = [each for each in self.labels if each.covers(stored.record.id)]
        for each in labelled if real else ():
            names |= self._own_names(self._labels_path(each), each.head.digest)
        # Where private/ lacks this run, as in CI, other runs know its names. Without this, one
        # side would show real names and the other pseudonyms, and every case would seem new.
        used = [
            *stored.pseudonyms(),
            *(n for x in labelled for n in x.pseudonyms(stored.record.id)),
        ]
        missing = [each for each in used if each not in names]
        if missing:
            missing += [each for each in stored.record.prompts.values() if each not in names]
            names |= catalogue.real_names(self.folder, self.suite, missing)
        redacted = not real and len(names) == len(self.disclosed)
        key = None if redacted else self.folder.key
        payload = partial(self._read_payload, path, stored.record.id)
        return replace(
            named(names),
            redacted=redacted,
            keying=ClientKeying(key, names) if key else None,
            read_payload=payload if path.is_file() else no_payload,
            read_travelling=lambda: named(self.disclosed),
        )

    def _labels_path(self, labels: LabelSet) -> Path:
        return LABELS.private_path(self.folder, self.suite, labels.head.digest)

    def _read_payload(self, path: Path, run_id: str) -> pd.DataFrame:
        """A run's texts, with the lists and objects that were recorded as its labels since."""
        payload = private.read_payload(path, self.folder.key)
        for each in self.labels:
            if run_id in each.head.record.matched and self._labels_path(each).is_file():
                texts = private.read_payload(self._labels_path(each), self.folder.key)
                is_label = texts["field"].isin([ITEMS.label, RANKINGS.label])
                own = texts[is_label & texts["case_id"].isin(payload["case_id"])]
                payload = overlay_texts(payload, own)
        return payload

    def _own_names(self, path: Path, digest: str) -> Names:
        if self.folder.keyless or not path.is_file():
            return {}
        return private.read(path, self.folder.key, belongs_to=digest).names


def _with_reason(run: Run, reason: str) -> Run:
    """The run, with this reason in its payload for each suspended case that has none."""

    def read() -> pd.DataFrame:
        payload, cases = run.payload, run.cases
        explained = cases["case_id"].isin(payload["case_id"][payload["field"] == "suspension"])
        reasons = cases[cases["suspended"] & ~explained].assign(field="suspension", text=reason)
        return pd.concat([payload, conform(reasons, PAYLOAD)], ignore_index=True)

    return replace(run, read_payload=read)
