"""The travelling file of one act of labelling: its record, its classes, and the new verdicts."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import Field

from digline.runs.pseudonyms import Key, Namer, pattern
from digline.runs.rules import FileModel, Rules
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.fields import (
    CheckName,
    ClientId,
    Count,
    Digest,
    Moment,
    Name,
    Note,
    RunId,
)
from digline.runs.storage.records import CheckSummary

if TYPE_CHECKING:
    import pandas as pd

    from digline.runs.storage.rows import Rows

COLUMNS = {"case_id": pattern("case"), "label": pattern("class")}
_TITLE = b"\ncase_id\tlabel\n"
_ROWS = "(?:{}\t{}\n)*+".format(*(each[1:-1] for each in COLUMNS.values())).encode()
_START_OF_A_RUN = re.compile(rb"(?=\ncase_id\n)")


class LabelRecord(FileModel):
    """Who added or corrected labels, and when."""

    client: Name
    client_id: ClientId
    suite: Name
    id: RunId
    previous: Digest | None = None
    by: Name
    time: Moment
    signed: bool = False
    note: Note | None = None
    runs: tuple[RunId, ...] = ()
    """The runs that it applies to. With none, it is every run that has the case, now or later."""
    added: Count = 0
    corrected: Count = 0
    rescored: dict[RunId, dict[CheckName, CheckSummary]] = Field(default={})
    """The results of each run that it changed, so that a history needs no rows."""
    matched: tuple[RunId, ...] = ()
    """The runs whose lists and objects were matched again, in the order of their tables."""
    rows_digest: Digest


def write_verdicts(verdicts: "pd.DataFrame", namer: Namer) -> bytes:
    """One run's new verdicts, in the two tables of a run's own file."""
    from digline.runs.storage import rows
    from digline.runs.tables import CASES, VERDICTS, conform

    cases = conform(verdicts[["case_id"]].drop_duplicates(), CASES)
    status = verdicts["status"].where(verdicts["status"] == "error", "scored")
    return rows.write(cases, conform(verdicts.assign(status=status), VERDICTS), Rules(), namer)


def serialise(
    labels: Mapping[str, str], verdicts: Mapping[str, bytes], key: Key, **record: Any
) -> bytes:
    """The file for these classes by case, both as pseudonyms, and these verdicts by run."""
    rows = _TITLE + "".join(f"{case}\t{label}\n" for case, label in sorted(labels.items())).encode()
    rows += b"".join(verdicts.values())
    head = LabelRecord(**record, matched=tuple(verdicts), rows_digest=envelope.digest_of(rows))
    return envelope.sealed("labels", envelope.canonical(head), key) + rows


def read_rows(head: Head[LabelRecord]) -> tuple[dict[str, str], dict[str, "Rows"]]:
    """The class of each case, and the verdicts of each run. Anything else is refused."""
    from digline.runs.storage import rows

    record, path = head.record, head.path
    content = envelope.unix(path.read_bytes()).partition(b"\n}\n")[2]
    envelope.check_rows(content, record.rows_digest, path)
    classes, *tables = _START_OF_A_RUN.split(content)
    if not re.fullmatch(_TITLE + _ROWS, classes):
        raise damaged(path, "a row is not a case and its label")
    if len(tables) != len(record.matched):
        raise damaged(path, "its header miscounts its tables")
    cells = classes[len(_TITLE) :].decode().split()
    verdicts = {
        id: rows.read(table, list(record.rescored.get(id, ())), Rules(), path)
        for id, table in zip(record.matched, tables, strict=True)
    }
    return dict(zip(cells[::2], cells[1::2], strict=True)), verdicts
