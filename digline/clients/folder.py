"""Where things are in a client's folder, and the client's key. Nothing here needs pandas."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from digline.clients import config
from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.runs.pseudonyms import KEY_BYTES, Key
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Head
from digline.runs.storage.fields import RUN_ID
from digline.runs.storage.labels import LabelRecord
from digline.runs.storage.records import ApprovalRecord, RunRecord
from digline.runs.storage.withdrawals import WithdrawalRecord

CLIENT_FILE = "client.toml"
SUITE_FILE = "suite.toml"
COLUMNS_FILE = "columns.toml"
COPY_FILE = "handover.txt"
SIGNERS_FILE = "allowed_signers"
PRIVATE = "private"
KEY_VARIABLE = "DIGLINE_KEY"
LOCK_SECONDS = 600

_SUITE_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")
_RESERVED = re.compile(
    r"(?i)(private|con|prn|aux|nul|(com|lpt)[\d¹²³])( *\..*)?"  # all but one are Windows' devices
    r"|client\.toml|handover\.txt|allowed_signers"
)

Owned = TypeVar("Owned", RunRecord, ApprovalRecord, LabelRecord, WithdrawalRecord)


def holds_clients(path: Path) -> bool:
    """Whether there are clients' folders directly in this one."""
    return any(path.glob(f"*/{CLIENT_FILE}"))


def find_root(path: StrPath) -> Path | None:
    """The client's folder that `path` is, or lies in."""
    start = Path(path).resolve()
    return next((at for at in (start, *start.parents) if (at / CLIENT_FILE).is_file()), None)


def is_private(path: StrPath) -> bool:
    """Whether a path lies under the private/ of some client's folder."""
    # By the path as it is given too, as private/ may be a link to another disk.
    places = (*Path(path).absolute().parents, *Path(path).resolve().parents)
    roots = (place for place in places if (place / CLIENT_FILE).is_file())
    return any(Path(path).resolve().is_relative_to((root / PRIVATE).resolve()) for root in roots)


def refuse_exposed(path: StrPath) -> None:
    """Refuse to put payload in a client's folder anywhere but under private/."""
    if (root := find_root(path)) and not is_private(path):
        raise DiglineError(
            f"{path} would hold client data in the part of {root} that travels. "
            f"Choose a path under {root / PRIVATE}, or outside the client's folder."
        )


def run_number(run_id: str) -> int:
    return int(run_id.partition("-")[0])


class Folder:
    """A client's folder. With `keyless`, nothing under private/ is ever opened."""

    def __init__(self, path: StrPath, *, keyless: bool = False) -> None:
        path = typed_path(path)
        root = find_root(path) if path.exists() else None
        if root is None:
            raise DiglineError(
                f"{path} is not a client's folder: there is no {CLIENT_FILE} in it or above it. "
                "Name one with -C DIR, or make one with `digline init DIR`."
            )
        self.path = root
        self.private = root / PRIVATE
        self.config = config.read_client(root / CLIENT_FILE)
        self.inside = not (root / COPY_FILE).exists()
        self.keyless = keyless or not self.inside

    @cached_property
    def key(self) -> Key | None:
        """None where there is none. A wrong one is refused."""
        if self.keyless:
            return None
        file = self.private / "key"
        source, text = KEY_VARIABLE, os.environ.get(KEY_VARIABLE, "").strip()
        if not text:
            if not file.is_file():
                return None
            source, text = str(file), file.read_text("utf-8-sig", errors="replace").strip()
        well_formed = re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", text)
        if not well_formed or (key := Key(bytes.fromhex(text))).identity != self.config.id:
            raise DiglineError(
                f"{source} is the wrong key for the client {self.config.name!r}. Use the content "
                f"of the {PRIVATE}/key that `digline init` wrote for this client."
            )
        return key

    def need_key(self, act: str) -> Key:
        if not self.inside:
            raise DiglineError(
                f"{self.path} is the consultant's copy, which cannot {act}. Do that in the "
                f"client's own folder; changes made here go back as a change to {SUITE_FILE}."
            )
        if self.key is None:
            raise DiglineError(
                f"The client's key is needed to {act}, and it is missing. Restore "
                f"{self.private / 'key'} or, in CI, set {KEY_VARIABLE} to its content."
            )
        return self.key

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other writers out. The system frees it if the process dies."""
        import filelock

        try:
            self.private.mkdir(mode=0o700, exist_ok=True)
            held = filelock.FileLock(self.private / "lock").acquire(timeout=LOCK_SECONDS)
        except filelock.Timeout:
            raise DiglineError(f"Another digline is writing to {self.path}. Try again.") from None
        except OSError as error:
            raise DiglineError(
                f"Cannot write in {self.private}: {error.strerror}. Nothing was changed; "
                "check its permissions and the free space."
            ) from None
        with held:
            yield

    @property
    def suites(self) -> list[str]:
        return sorted(
            each.name
            for each in self.path.iterdir()
            if _is_suite_name(each.name) and _is_suite(each)
        )

    def suite_folder(self, suite: str) -> Path:
        if not isinstance(suite, str) or not _is_suite_name(suite):
            raise DiglineError(
                f"{suite!r} cannot be a suite's name. Use up to 64 letters, digits, spaces and "
                "`_.-`, with a letter or digit at each end, and neither `private` nor a device "
                "of Windows, such as `aux`."
            )
        return self.path / suite

    def pick_suite(self, suite: str | None) -> str:
        """Confirm that a suite exists; None stands for the only one."""
        suites = self.suites
        if suite is None and len(suites) == 1:
            return suites[0]
        if not suites:
            raise DiglineError(
                f"{self.path} has no suite yet. Make one with `digline import FILE --suite NAME` "
                "or `digline run --suite NAME --cases FILE --command CMD`."
            )
        if suite is None or suite not in suites:
            given = "none was named" if suite is None else f"got {suite!r}"
            raise DiglineError(f"The suite must be one of {', '.join(suites)}; {given}.")
        return suite

    def suite_file(self, suite: str) -> config.SuiteFile:
        return config.read_suite(self.suite_folder(suite) / SUITE_FILE)

    def run_path(self, suite: str, run_id: str) -> Path:
        return self.suite_folder(suite) / "runs" / f"{run_id}.run"

    def run_ids(self, suite: str) -> list[str]:
        """Oldest first."""
        stems = (each.stem for each in (self.suite_folder(suite) / "runs").glob("*.run"))
        found = filter(re.compile(RUN_ID).fullmatch, stems)
        return sorted(found, key=lambda each: (run_number(each), each))

    def reference_path(self, suite: str, number: int) -> Path:
        return self.suite_folder(suite) / "references" / f"{number:04}"

    def reference_numbers(self, suite: str) -> list[int]:
        names = (each.name for each in (self.suite_folder(suite) / "references").glob("*"))
        return sorted(map(int, filter(re.compile("[0-9]{4}|[1-9][0-9]{4,8}").fullmatch, names)))

    def private_folder(self, suite: str) -> Path:
        return self.private / "payload" / suite

    def private_path(self, suite: str, name: str) -> Path:
        return self.private_folder(suite) / f"{name}.jsonl"

    def notes_path(self, suite: str, digest: str) -> Path:
        """The private file of the approval with this digest."""
        return self.private_path(suite, f"approval-{digest[:16]}")

    def run_head(self, suite: str, path: Path) -> Head[RunRecord]:
        """A run's verified header, at the same cost whatever its size."""
        with path.open("rb") as file:
            return self.check_owned(suite, envelope.read_head(file, "run", RunRecord, path))

    def check_owned(self, suite: str, head: Head[Owned]) -> Head[Owned]:
        """Refuse a file that belongs elsewhere, or that was not written with this client's key."""
        record, path = head.record, head.path
        if record.client_id != self.config.id:
            raise DiglineError(
                f"{path} belongs to another client, not to {self.config.name!r}. Remove it from "
                "this folder: runs are never compared or promoted across clients."
            )
        if record.suite != suite or getattr(record, "id", path.stem) != path.stem:
            raise DiglineError(
                f"{path} was moved or renamed: it was stored under another name or in another "
                "suite. Put it back, or remove this copy."
            )
        head.envelope.check_seal(self.key)
        return head


def _is_suite_name(name: str) -> bool:
    return bool(_SUITE_NAME.fullmatch(name)) and not _RESERVED.fullmatch(name)


def _is_suite(folder: Path) -> bool:
    marks = (SUITE_FILE, "runs/*.run", "references/*/approval.txt")
    return folder.is_dir() and any(next(folder.glob(mark), None) for mark in marks)
