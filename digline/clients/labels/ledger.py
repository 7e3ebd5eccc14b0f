"""The chain of a suite's records of labels. Nothing here needs pandas."""

from collections.abc import Iterable, Sequence

from digline.clients.folder import Folder
from digline.clients.store.journal import LABELS
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.labels import LabelRecord
from digline.runs.storage.records import CheckSummary, RunRecord

StoredLabels = Head[LabelRecord]


def read_ledger(folder: Folder, suite: str) -> list[StoredLabels]:
    """Every record, first to last. Two branches may both follow the same one."""
    heads = LABELS.read(folder, suite)
    digests = {None, *(head.digest for head in heads)}
    for head in heads:
        if head.record.previous not in digests:
            raise damaged(head.path, "the record of labels that it follows is missing")
    return heads


def results_of(run: RunRecord, ledger: Iterable[StoredLabels]) -> dict[str, CheckSummary]:
    """Each check's result under the last labels, from headers alone."""
    rescored = [each.record.rescored[run.id] for each in ledger if run.id in each.record.rescored]
    return rescored[-1] if rescored else run.checks


def check_not_cut(folder: Folder, run: RunRecord, ledger: Sequence[StoredLabels]) -> None:
    """A run remembers the last record, so that its loss shows."""
    if run.follows_labels not in (None, *(head.digest for head in ledger)):
        raise damaged(
            folder.suite_folder(run.suite) / LABELS.directory,
            f"a record of labels is missing, though run {run.id} was stored after it",
        )
