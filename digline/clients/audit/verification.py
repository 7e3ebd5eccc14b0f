"""Checking everything in a client's folder, and naming all that is wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digline.clients import git
from digline.clients.approvals import chain, signatures
from digline.clients.folder import CLIENT_FILE, PRIVATE, Folder, find_root
from digline.clients.labels import ledger
from digline.clients.sharing import disclosure, manifest
from digline.clients.store import catalogue, receipts
from digline.clients.store.columns import read_columns
from digline.clients.store.journal import LABELS, WITHDRAWALS, Journal, check_signer
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.runs.storage import disclosed, labels, private, travelling
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.records import RunRecord

_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep")


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(Shown):
    """What `verify` found. It is true when nothing is wrong."""

    client: str
    problems: tuple[str, ...]
    checked: str
    """What was looked at, in words."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def _view(self) -> View:
        verdict = "verified" if self.ok else f"not verified. Problems: {len(self.problems):,}"
        return View(
            title=f"{self.client}: {verdict}.",
            tone="good" if self.ok else "bad",
            lines=self.problems,
            notes=[self.checked],
        )


class Audit:
    """One pass over a folder. It also lists the stored files that it found sound."""

    def __init__(self, folder: Folder, *, payload: bool) -> None:
        self.folder, self.payload = folder, payload and not folder.keyless
        self.problems: list[str] = []
        self.sound: list[Path] = []
        self.counts: Counter[str] = Counter()
        self.digests: dict[tuple[str, str], str] = {}

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except DiglineError as error:
            self.problems.append(str(error))
        except OSError as error:
            self.problems.append(f"{error.filename}: {error.strerror}.")

    def suite(self, suite: str) -> None:
        folder = self.folder
        with self.noting():
            folder.suite_file(suite)
        with self.noting():
            listed = disclosed.read(disclosure.list_path(folder, suite)).names
            disclosure.check_names(folder, suite, listed)
        references = max(folder.reference_numbers(suite), default=0)
        run_ids = folder.run_ids(suite)
        expected = [folder.run_path(suite, each) for each in run_ids]
        labelled = self._labels(suite)
        with progress("Verifying", total=references + len(run_ids)) as bar:
            for path in list(expected):
                with self.noting():
                    record = self._run(suite, path).record
                    chain.check_not_cut(folder, record, references)
                    if labelled is not None:
                        ledger.check_not_cut(folder, record, labelled)
                    self.counts["runs"] += 1
                bar.update(1)
            approval = None
            for number in range(1, references + 1):
                previous, approval = approval, None
                with self.noting():
                    approval = chain.read_approval(folder, suite, number, previous)
                    self._reference(suite, approval, current=number == references)
                expected.append(folder.reference_path(suite, number))
                bar.update(1)
        for place in chain.aside_paths(folder, suite):
            with self.noting():
                self._reference(suite, chain.read_aside(folder, suite, place), current=False)
            expected.append(place)
        for part in ("runs", "references"):
            self._strays(folder.suite_folder(suite) / part, expected)
        self._receipts(suite, self._withdrawals(suite))

    def _labels(self, suite: str) -> list[ledger.StoredLabels] | None:
        """The records of labels; None if they cannot be read."""
        heads = None
        with self.noting():
            heads = ledger.read_ledger(self.folder, suite)
        for head in heads or ():
            with self.noting():
                labels.read_rows(head)
        self._journal(suite, LABELS, heads, "records of labels")
        return heads

    def _withdrawals(self, suite: str) -> set[str]:
        """The ids of the runs that were withdrawn."""
        heads = None
        with self.noting():
            heads = WITHDRAWALS.read(self.folder, suite)
        self._journal(suite, WITHDRAWALS, heads, "withdrawals")
        return {head.record.run for head in heads or ()}

    def _journal(
        self, suite: str, journal: Journal[Any], heads: Sequence[Head[Any]] | None, what: str
    ) -> None:
        for head in heads or ():
            with self.noting():
                check_signer(self.folder, head)
                self.sound += [signatures.signature_path(head.path)] * head.record.signed
                self.sound.append(head.path)
                self.counts.update({what: 1, "signatures": head.record.signed})
            self._private(journal.private_path(self.folder, suite, head.digest), head.digest)
        files = journal.paths(self.folder, suite)
        signed = [head.path for head in heads if head.record.signed] if heads else files
        expected = [*files, *map(signatures.signature_path, signed)]
        self._strays(self.folder.suite_folder(suite) / journal.directory, expected)

    def _receipts(self, suite: str, withdrawn: set[str]) -> None:
        """Old runs may be cleared out, so a missing one is counted and is no problem."""
        files, present = receipts.paths(self.folder, suite), catalogue.run_files(self.folder, suite)
        for id, path in files.items():
            with self.noting():
                digest = receipts.read(self.folder, suite, path).digest
                if self.digests.get((suite, id), digest) != digest:
                    raise damaged(present[id], "it is not the run that its receipt describes")
                self.sound.append(path)
                if id not in present:
                    self._private(self.folder.private_path(suite, id), digest)
        self.counts["missing"] += len(files.keys() - present.keys() - withdrawn)
        self._strays(self.folder.suite_folder(suite) / receipts.DIRECTORY, list(files.values()))

    def _run(self, suite: str, path: Path) -> Head[RunRecord]:
        head = self.folder.check_owned(suite, travelling.read(path).head)
        self.sound.append(path)
        self.digests[suite, path.stem] = head.digest
        if path.parent.name == "runs" or not self.folder.run_path(suite, path.stem).exists():
            self._private(self.folder.private_path(suite, path.stem), head.digest)
        return head

    def _reference(self, suite: str, approval: chain.StoredApproval, *, current: bool) -> None:
        files = [
            approval.path,
            *([signatures.signature_path(approval.path)] if approval.record.signed else []),
        ]
        self.sound += files
        with self.noting():
            chain.check_signature(self.folder, approval, current=current)
            self.counts["signatures"] += approval.record.signed
        self._private(self.folder.notes_path(suite, approval.digest), approval.digest)
        for path in chain.run_paths(approval):
            files.append(path)
            with self.noting():
                chain.check_approved(approval, self._run(suite, path))
        self._strays(approval.path.parent, files)
        self.counts["references"] += 1

    def _private(self, path: Path, digest: str) -> None:
        if self.payload and path.is_file():
            with self.noting():
                private.read(path, self.folder.key, belongs_to=digest)
                for _ in private.payload_blocks(path, self.folder.key):
                    pass
                self.counts["private files"] += 1

    def _strays(self, place: Path, expected: list[Path]) -> None:
        strays = [
            each
            for each in set(place.glob("*")).difference(expected)
            if each.name not in _CLUTTER and not each.match(".*.tmp")
        ]
        if strays:
            # Their names are not given: a file's name can be client text.
            self.problems.append(
                f"{place} travels, and holds files that digline did not put there "
                f"({len(strays):,}). Move them under {PRIVATE}/, or remove them."
            )

    def perimeter(self) -> None:
        root = self.folder.path
        nested = [*filter(None, [find_root(root.parent)]), *root.glob(f"*/{CLIENT_FILE}")]
        for other in (each for each in nested if each != root):
            self.problems.append(f"Client folders do not nest, and {other} is another's. Move it.")
        tracked = None
        with self.noting():
            tracked = git.run(root, "ls-files", "--", PRIVATE)
        if tracked:
            self.problems.append(
                f"git tracks files in {self.folder.private}. Run `git rm -r --cached {PRIVATE}`, "
                "and treat what was pushed as disclosed."
            )
        if not self.folder.inside:
            with self.noting():
                for path in manifest.altered(self.folder):
                    self.problems.append(str(damaged(path, "it is not as it was handed over")))


def verify(folder: Folder) -> Verification:
    keyed = folder.key is not None  # a wrong key is refused here, and not once for each file
    audit = Audit(folder, payload=True)
    audit.perimeter()
    for suite in folder.suites:
        audit.suite(suite)
        with audit.noting():
            read_columns(folder, suite)
    counts = [f"{what} {audit.counts[what]:,}" for what in ("runs", "references", "signatures")]
    rarer = (what for what in ("records of labels", "withdrawals") if audit.counts[what])
    counts += [f"{what} {audit.counts[what]:,}" for what in rarer]
    missing = audit.counts["missing"]
    gone = f" Runs that were stored and are missing: {missing:,}; `digline log` lists them."
    seals = (
        f"private files {audit.counts['private files']:,}."
        if keyed
        else "with no key here, so that only a signature shows who wrote a file."
    )
    return Verification(
        client=folder.config.name,
        problems=tuple(dict.fromkeys(audit.problems)),
        checked=f"Checked: {', '.join(counts)}, {seals}{gone * bool(missing)}",
    )
