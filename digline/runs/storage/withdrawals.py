"""The travelling record of a run that was withdrawn."""

from digline.runs.rules import FileModel
from digline.runs.storage.fields import ClientId, Digest, Moment, Name, Note, RunId


class WithdrawalRecord(FileModel):
    """Who took a run out of the suite's results, when and why."""

    client: Name
    client_id: ClientId
    suite: Name
    id: RunId
    by: Name
    time: Moment
    signed: bool = False
    note: Note
    run: RunId
    run_digest: Digest
