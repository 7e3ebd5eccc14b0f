"""A copy of each run's header, kept outside runs/ so that the loss of the run shows.

It has the same bytes wherever it is written, so two branches never conflict over it.
"""

from pathlib import Path

from digline.clients.folder import Folder
from digline.clients.store import catalogue
from digline.clients.store.journal import numbered_files
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Head
from digline.runs.storage.records import RunRecord

DIRECTORY = "receipts"


def paths(folder: Folder, suite: str) -> dict[str, Path]:
    """By the id of the run."""
    found = numbered_files(folder.suite_folder(suite) / DIRECTORY, "receipt")
    return {each.stem: each for each in found}


def read(folder: Folder, suite: str, path: Path) -> Head[RunRecord]:
    return folder.check_owned(suite, envelope.read_record(path, "run", RunRecord))


def of_deleted(folder: Folder, suite: str) -> list[Head[RunRecord]]:
    """The headers of the runs that are neither in runs/ nor in a reference."""
    present = catalogue.run_files(folder, suite)
    return [read(folder, suite, at) for id, at in paths(folder, suite).items() if id not in present]


def write(folder: Folder, head: Head[RunRecord]) -> None:
    record, first = head.record, head.envelope
    opening = envelope.opening("run", first.version, digest=first.digest, seal=first.seal)
    path = folder.suite_folder(record.suite) / DIRECTORY / f"{record.id}.receipt"
    write_atomically(path, opening + envelope.canonical(record, as_read=True))


def issue(folder: Folder, suite: str) -> None:
    """Write a receipt for each run that has none, such as one from CI. Hold the client's lock."""
    issued = paths(folder, suite)
    for id in (each for each in folder.run_ids(suite) if each not in issued):
        try:
            head = folder.run_head(suite, folder.run_path(suite, id))
        except DiglineError:
            continue  # a damaged run is for `verify` to report
        write(folder, head)
