"""A suite's approvals: numbered, chained by digest, and signed where the client asks for it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from digline.clients.approvals import signatures
from digline.clients.folder import SIGNERS_FILE, Folder
from digline.errors import DiglineError
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.records import ApprovalRecord, RunRecord

APPROVAL_FILE = "approval.txt"

StoredApproval = Head[ApprovalRecord]


def read_approval(
    folder: Folder, suite: str, number: int, previous: StoredApproval | None
) -> StoredApproval:
    """One approval, held to the one before it where that is given."""
    path = folder.reference_path(suite, number) / APPROVAL_FILE
    if not path.is_file():
        raise damaged(path, f"reference {number} is missing, so the chain is broken")
    approval = folder.check_owned(suite, envelope.read_record(path, "approval", ApprovalRecord))
    if approval.record.number != number:
        raise damaged(path, f"it approves reference {approval.record.number}, not {number}")
    if previous and approval.record.previous != previous.digest:
        raise damaged(
            path,
            f"the chain is broken: reference {number - 1} is not the one it follows "
            "(after a merge of two branches, run `digline merge`)",
        )
    return approval


def read_chain(folder: Folder, suite: str) -> list[StoredApproval]:
    """Every approval, first to last. Signatures are left to `check_signature`."""
    approvals: list[StoredApproval] = []
    for number in range(1, max(folder.reference_numbers(suite), default=0) + 1):
        approvals.append(read_approval(folder, suite, number, approvals[-1] if approvals else None))
    return approvals


def approved_ids(approvals: Iterable[StoredApproval]) -> set[str]:
    """The ids of the runs that these approve."""
    return {run.id for each in approvals for run in each.record.runs}


def aside_name(approval: StoredApproval) -> str:
    """The folder of a reference that gave up its number in a merge."""
    return f"{approval.record.number:04}-{approval.digest[:8]}"


def aside_paths(folder: Folder, suite: str) -> list[Path]:
    return sorted((folder.suite_folder(suite) / "references").glob("[0-9]*-" + "[0-9a-f]" * 8))


def read_aside(folder: Folder, suite: str, place: Path) -> StoredApproval:
    """An approval that was made on another branch, and that a merge moved aside."""
    path = place / APPROVAL_FILE
    if not path.is_file():
        raise damaged(path, "this approval is missing")
    approval = folder.check_owned(suite, envelope.read_record(path, "approval", ApprovalRecord))
    if aside_name(approval) != place.name:
        raise damaged(path, "it is not the approval that its folder is named after")
    return approval


def signers(folder: Folder) -> Path | None:
    path = folder.path / SIGNERS_FILE
    return path if path.is_file() else None


def check_signature(folder: Folder, approval: StoredApproval, *, current: bool) -> None:
    """The current approval must be by a listed signer. By the chain, it vouches for the rest."""
    record = approval.record
    listed = signers(folder) if current else None
    if listed and not record.signed:
        raise DiglineError(
            f"{approval.path}: reference {record.number} is not signed, and this client lists its "
            f"signers in {SIGNERS_FILE}. Promote again with --sign KEY."
        )
    if record.signed and not signatures.verify(approval.path, record.by, listed, record.time):
        if listed and signatures.verify(approval.path, record.by, None):
            raise not_listed(listed, record.by)
        raise damaged(approval.path, "its signature is missing or does not match")


def sign_as(folder: Folder, file: Path, key: Path, by: str) -> None:
    """Sign a file, and refuse a key that the client does not list for this person."""
    signatures.sign(file, key)
    listed = signers(folder)
    if listed and not signatures.verify(file, by, listed):
        raise not_listed(listed, by)


def not_listed(listed: Path, by: str) -> DiglineError:
    pattern = by.replace(",", "?")  # ssh-keygen reads a comma as the end of a name
    return DiglineError(
        f"The approval's signature is by a key that {listed} does not list for {by!r}. Promote "
        f'with a listed name and key, or add the line: "{pattern}" ssh-ed25519 PUBLIC-KEY'
    )


def pick_approval(
    folder: Folder, suite: str, approvals: list[StoredApproval], number: int | None
) -> StoredApproval:
    """A reference that may be relied on; None stands for the current one."""
    if not approvals:
        raise DiglineError(
            f"The suite {suite!r} has no reference yet. Approve a run with "
            f"`digline promote --suite {suite} --by NAME`."
        )
    if number is not None and number not in range(1, len(approvals) + 1):
        raise DiglineError(
            f"The reference must be a number from 1 to {len(approvals)}; got {number!r}."
        )
    approval = approvals[(number or 0) - 1]
    check_signature(folder, approvals[-1], current=True)
    if approval is not approvals[-1]:
        check_signature(folder, approval, current=False)
    return approval


def run_paths(approval: StoredApproval) -> Iterator[Path]:
    """The reference's own copies of its runs."""
    for run in approval.record.runs:
        path = approval.path.with_name(f"{run.id}.run")
        if not path.is_file():
            raise damaged(path, f"this run of reference {approval.record.number} is missing")
        yield path


def check_approved(approval: StoredApproval, head: Head[RunRecord]) -> Head[RunRecord]:
    if (head.record.id, head.digest) not in {(run.id, run.digest) for run in approval.record.runs}:
        raise damaged(
            head.path, f"it is not the run that reference {approval.record.number} approved"
        )
    return head


def check_not_cut(folder: Folder, record: RunRecord, references: int) -> None:
    """A run remembers how long the chain was, so the loss of its last link shows."""
    if record.follows_reference > references and not any(
        place.name.startswith(f"{record.follows_reference:04}-")
        for place in aside_paths(folder, record.suite)
    ):
        raise damaged(
            folder.reference_path(record.suite, record.follows_reference),
            f"this reference is missing, though run {record.id} was stored after it",
        )
