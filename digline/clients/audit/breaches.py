"""The months in which a commitment was breached, among the latest."""

from collections.abc import Collection
from datetime import date

from digline.clients.approvals.chain import StoredApproval
from digline.clients.audit.measuring import Measuring
from digline.clients.audit.period import month_of
from digline.clients.audit.timeline import HORIZON
from digline.clients.store.suite import SuiteStore


def find_breaches(
    store: SuiteStore, approval: StoredApproval, among: Collection[date] = ()
) -> list[date]:
    """As a statement gives them: `among` these months, or else those that the trend follows."""
    timeline = store.timeline
    months = {month_of(each.time) for each in timeline.series(approval, "suite")[-HORIZON:]}
    months = set(among) or months
    records = [each for each in timeline.measurements if month_of(each.time) in months]
    held = [(each, timeline.in_force(each)) for each in records]
    open_run = store.opener(travelling=True)
    found = set()
    for then in {each.digest: each for _, each in held if each}.values():
        if then.record.rules.commitments:
            mine = [record for record, under in held if under is then]
            measuring = Measuring.of(store, store.reference(then, travelling=True), mine, open_run)
            found |= {at for at, x in measuring.by_month(mine).items() if "breached" in x.states}
    return sorted(found)
