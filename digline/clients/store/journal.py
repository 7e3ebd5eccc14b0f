"""A suite's sealed records of what people did to its runs. Nothing here needs pandas."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from digline.clients.approvals import chain, signatures
from digline.clients.folder import Folder, run_number
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.fields import RUN_ID
from digline.runs.storage.labels import LabelRecord
from digline.runs.storage.withdrawals import WithdrawalRecord

Record = TypeVar("Record", LabelRecord, WithdrawalRecord)


@dataclass(frozen=True)
class Journal(Generic[Record]):
    """One kind of record, with a file for each so that branches merge without a conflict."""

    kind: str
    directory: str
    model: type[Record]

    def path(self, folder: Folder, suite: str, id: str) -> Path:
        return folder.suite_folder(suite) / self.directory / f"{id}.{self.kind}"

    def private_path(self, folder: Folder, suite: str, digest: str) -> Path:
        return folder.private_path(suite, f"{self.kind}-{digest[:16]}")

    def paths(self, folder: Folder, suite: str) -> list[Path]:
        return numbered_files(folder.suite_folder(suite) / self.directory, self.kind)

    def next_id(self, folder: Folder, suite: str) -> str:
        last = max((run_number(each.stem) for each in self.paths(folder, suite)), default=0)
        return f"{last + 1:04}-{secrets.token_hex(3)}"

    def read(self, folder: Folder, suite: str) -> list[Head[Record]]:
        """Every record, first to last."""
        heads = [folder.check_owned(suite, self._read(path)) for path in self.paths(folder, suite)]
        for head in heads:
            if head.record.signed and not signatures.verify(head.path, head.record.by, None):
                raise damaged(head.path, "its signature is missing or does not match")
        return sorted(heads, key=lambda head: (run_number(head.record.id), head.record.time))

    def _read(self, path: Path) -> Head[Record]:
        if "rows_digest" not in self.model.model_fields:
            return envelope.read_record(path, self.kind, self.model)
        with path.open("rb") as file:
            return envelope.read_head(file, self.kind, self.model, path)


LABELS = Journal("labels", "labels", LabelRecord)
WITHDRAWALS = Journal("withdrawal", "withdrawals", WithdrawalRecord)


def numbered_files(place: Path, suffix: str) -> list[Path]:
    """The files of one kind that are named by an id."""
    return sorted(each for each in place.glob(f"*.{suffix}") if re.fullmatch(RUN_ID, each.stem))


def withdrawn_runs(
    withdrawals: Sequence[Head[WithdrawalRecord]], approvals: Sequence[chain.StoredApproval]
) -> dict[str, Head[WithdrawalRecord]]:
    """The first withdrawal of each run. One that a merged branch approved still counts."""
    approved = chain.approved_ids(approvals)
    first = {each.record.run: each for each in reversed(withdrawals)}
    return {id: each for id, each in first.items() if id not in approved}


def check_signer(folder: Folder, head: Head[Record]) -> None:
    """Where the client lists its signers, a signature must be by one of them."""
    record, listed = head.record, chain.signers(folder)
    if (
        listed
        and record.signed
        and not signatures.verify(head.path, record.by, listed, record.time)
    ):
        raise damaged(head.path, f"it is signed by a key that {listed.name} does not list")
