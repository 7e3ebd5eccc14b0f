"""The consultant's copy of a client's folder: an allow-list of verified files."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from digline.clients import config, creation
from digline.clients.approvals import chain
from digline.clients.atomic import atomic_folder
from digline.clients.audit.verification import Audit
from digline.clients.folder import CLIENT_FILE, COPY_FILE, SIGNERS_FILE, SUITE_FILE, Folder
from digline.clients.sharing import disclosure, manifest
from digline.clients.sharing.manifest import HandoverRecord, file_digest
from digline.clients.store import receipts
from digline.clients.store.journal import LABELS, WITHDRAWALS
from digline.clients.store.suite import SuiteStore
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.display.wording import counted, listed
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.runs.pseudonyms import Key
from digline.runs.storage import disclosed, envelope

_IMAGES = (".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass(frozen=True, kw_only=True, repr=False)
class Handover(Shown):
    """What a handover did. Files are named by their path in the folder."""

    path: Path
    written: tuple[str, ...]
    kept: tuple[str, ...]
    """Edited in the copy, and so left as they are."""
    conflicts: tuple[str, ...]
    """Those of `kept` that the client changed too. Its version lies beside each, as `.incoming`."""

    disclosed: Mapping[str, int]
    """How many names of each kind the copy shows, because a suite.toml lets them out."""

    def _view(self) -> View:
        declared = listed([counted(n, f"real {kind} name") for kind, n in self.disclosed.items()])
        return View(
            title=f"The copy at {self.path} is ready. It holds no inputs, outputs or reasons.",
            tone="unsure" if self.kept else "good",
            lines=[
                *(
                    f"{name} changed on both sides. The copy's is kept; merge {name}.incoming "
                    "into it, and send it back to the client."
                    if name in self.conflicts
                    else f"{name} was edited in the copy and is kept. Send it back to the client."
                    for name in self.kept
                ),
                "It names the client, its suites, checks, models and commits, "
                "and who approved or labelled.",
                declared and f"As suite.toml declares, it also shows {declared}.",
                f"This handover wrote {counted(len(self.written), 'file')}.",
            ],
        )


@progress("Handing over")
def handover(folder: Folder, dest: Path) -> Handover:
    key = folder.need_key("make a handover")
    root = dest.resolve()
    handed = _earlier_handover(folder, root)
    with folder.lock():
        stored = _verified_files(folder)
        if handed is not None:
            _follow_merges(folder, root)
        fresh = [name for name in stored if _is_new(folder.path / name, root / name)]
        _check_no_fork(folder, root)
        if handed is None:
            creation.guard_from_git(root)
            # First, so that a copy cut short is still known for a copy, and can be completed.
            _write_record(root, folder, {}, key)
        base = dict(handed.files) if handed else {}
        written, kept, conflicts = _update(folder, root, base)
        _write_record(root, folder, base, key)
        _copy_stored(folder.path, root, fresh)
    lists = (disclosed.read(disclosure.list_path(folder, suite)) for suite in folder.suites)
    return Handover(
        disclosed=disclosure.count_names({k: v for each in lists for k, v in each.names.items()}),
        path=root,
        written=(*written, *fresh),
        kept=tuple(kept),
        conflicts=tuple(conflicts),
    )


def _earlier_handover(folder: Folder, root: Path) -> HandoverRecord | None:
    """Refuse any destination but an empty folder or this client's copy."""
    owners = []
    if (root / CLIENT_FILE).is_file():
        owners.append(config.read_client(root / CLIENT_FILE).id)
    record = manifest.read(root) if (root / COPY_FILE).is_file() else None
    if any(each != folder.config.id for each in [*owners, *([record.client_id] if record else [])]):
        raise DiglineError(
            f"{root} belongs to another client, not to {folder.config.name!r}. Give each client's "
            "copy a folder of its own."
        )
    if record:
        return record
    if owners:
        raise DiglineError(f"{root} is the client's own folder, not a copy. Choose another place.")
    creation.refuse_nesting(root)
    if root.is_file() or not creation.is_empty(root):
        raise DiglineError(f"{root} holds other files. Choose a new or an empty folder.")
    return None


def _verified_files(folder: Folder) -> list[str]:
    audit = Audit(folder, payload=False)
    for suite in folder.suites:
        receipts.issue(folder, suite)
        audit.suite(suite)
    if audit.problems:
        raise DiglineError(
            f"Nothing was handed over. {audit.problems[0]} `digline verify` lists every problem."
        )
    for suite in folder.suites:
        disclosure.refresh(folder, suite, SuiteStore(folder, suite).policy, {})
    return [path.relative_to(folder.path).as_posix() for path in audit.sound]


def _follow_merges(folder: Folder, root: Path) -> None:
    """Move aside, in the copy, the references that a merge moved aside at the client's."""
    for suite in folder.suites:
        for place in reversed(chain.aside_paths(folder, suite)):
            aside = root / place.relative_to(folder.path)
            numbered = aside.with_name(place.name.partition("-")[0])
            ours, theirs = (file_digest(each / chain.APPROVAL_FILE) for each in (place, numbered))
            if ours == theirs and not aside.exists():
                numbered.rename(aside)


def _is_new(source: Path, target: Path) -> bool:
    if target.exists() and file_digest(target) != file_digest(source):
        raise DiglineError(
            f"{target} differs from the client's file, and a handover overwrites no edit. "
            "Stored runs and references never change: delete it, then hand over again."
        )
    return not target.exists()


def _check_no_fork(folder: Folder, root: Path) -> None:
    journals = (f"*/{each.directory}/*.{each.kind}" for each in (LABELS, WITHDRAWALS))
    for there in (each for kind in ("*/references/[0-9]*", *journals) for each in root.glob(kind)):
        if not (folder.path / there.relative_to(root)).exists():
            raise DiglineError(
                f"The copy has {there}, which the client's folder lacks. Bring the client's "
                "folder up to date, or restore that file, then hand over again."
            )


def _changing_files(folder: Folder) -> list[str]:
    names = [CLIENT_FILE, SIGNERS_FILE]
    names += [f"{suite}/{name}" for suite in folder.suites for name in (SUITE_FILE, disclosed.FILE)]
    if logo := folder.config.report.logo:
        path = (folder.path / logo).resolve()
        travels = path.is_relative_to(folder.path) and not path.is_relative_to(folder.private)
        if travels and path.suffix.lower() in _IMAGES:
            names.append(path.relative_to(folder.path).as_posix())
    return names


def _update(
    folder: Folder, root: Path, base: dict[str, str]
) -> tuple[list[str], list[str], list[str]]:
    """A three-way update, file by file. `base` becomes what the client has now."""
    written, kept, conflicts = [], [], []
    for name in _changing_files(folder):
        source, target = folder.path / name, root / name
        ours, theirs, before = file_digest(source), file_digest(target), base.pop(name, None)
        incoming = target.with_name(f"{target.name}.incoming")
        if ours:
            base[name] = ours
        if ours == theirs:
            incoming.unlink(missing_ok=True)
        elif theirs not in (None, before):
            kept.append(name)
            if ours and (ours != before or incoming.exists()):
                write_atomically(incoming, source.read_bytes())
                conflicts.append(name)
        elif ours:
            write_atomically(target, source.read_bytes())
            written.append(name)
        else:
            target.unlink()
    return written, kept, conflicts


def _write_record(root: Path, folder: Folder, files: dict[str, str], key: Key) -> None:
    record = HandoverRecord(client_id=folder.config.id, files=dict(sorted(files.items())))
    write_atomically(root / COPY_FILE, envelope.sealed("handover", envelope.canonical(record), key))


def _copy_stored(source: Path, root: Path, names: list[str]) -> None:
    """References first and each one whole, so that the copy is valid at every moment."""
    by_folder: dict[Path, list[Path]] = {}
    for name in map(Path, sorted(names)):
        by_folder.setdefault(name.parent, []).append(name)
    for place, files in by_folder.items():
        whole = place.parent.name == "references" and not (root / place).exists()
        with atomic_folder(root / place) if whole else nullcontext(root / place) as target:
            for file in files:
                write_atomically(target / file.name, (source / file).read_bytes())
