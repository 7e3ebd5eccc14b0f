"""Taking a run that was a mistake out of a suite's results, on the record."""

from datetime import datetime
from pathlib import Path

from digline.clients.approvals.chain import approved_ids
from digline.clients.folder import Folder
from digline.clients.store import catalogue, receipts, writing
from digline.clients.store.journal import WITHDRAWALS
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.runs.pseudonyms import Namer
from digline.runs.storage import envelope
from digline.runs.storage.records import in_utc
from digline.runs.storage.withdrawals import WithdrawalRecord


def withdraw(
    folder: Folder,
    suite: str,
    run: str | int,
    *,
    by: str,
    reason: str | None,
    sign: Path | None,
    time: datetime | None,
) -> str:
    """See `Client.withdraw`."""
    namer = Namer(folder.need_key("withdraw a run"))
    if not (note := namer.optional("note", reason)):
        raise DiglineError('Withdrawing a run needs a written reason. Add --reason "...".')
    writing.need_signature(folder, sign, "a withdrawal")
    with folder.lock():
        store = SuiteStore(folder, suite)
        receipts.issue(folder, suite)
        files = receipts.paths(folder, suite) | catalogue.run_files(folder, suite)
        head = folder.run_head(suite, catalogue.find(folder, suite, run, files))
        id = head.record.id
        store.refuse_withdrawn(id)
        if id in approved_ids(store.approvals):
            raise DiglineError(
                f"Run {id} was approved as a reference, so it cannot be withdrawn. Promote the "
                "right run in its place."
            )
        record = WithdrawalRecord(
            client=folder.config.name,
            client_id=folder.config.id,
            suite=suite,
            id=WITHDRAWALS.next_id(folder, suite),
            by=by,
            time=in_utc(time),
            signed=sign is not None,
            note=note,
            run=id,
            run_digest=head.digest,
        )
        content = envelope.sealed(WITHDRAWALS.kind, envelope.canonical(record), namer.key)
        writing.store_record(store, WITHDRAWALS, record.id, content, namer, by=by, sign=sign)
    return id
