"""The clauses of the commitments that a reference froze."""

from collections.abc import Iterator

from digline.analysis.commitments.clause import is_bounded, spell_risk
from digline.analysis.commitments.frozen import restate, write_clauses
from digline.clients.approvals.concessions import name_limit
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError


def word_reference(
    store: SuiteStore, number: int | None, locale: str | None, *, travelling: bool
) -> str:
    """See `Client.clause`. It quotes what was measured at acceptance, before any correction."""
    approval = store.approval(number)
    runs = store.uncorrected().reference(approval, travelling=travelling)
    if clauses := write_clauses(runs, locale or store.folder.config.locale):
        return "\n\n\n".join(clauses)
    raise DiglineError(
        f"Reference {approval.record.number} has no commitments. Save some, and promote again."
    )


def describe_raised_risks(store: SuiteStore) -> Iterator[str]:
    """A sentence for each commitment that the current reference shows to be riskier than agreed."""
    runs = store.uncorrected().reference(store.approval(None), travelling=True)
    for terms in runs[0].header.rules.commitments:
        if (agreed := terms.overall_risk or terms.risk) is None:
            continue
        try:
            risk = restate(runs, terms).risk
        except DiglineError:  # without repeats, nothing gives the risk on the same cases
            continue
        if spell_risk(risk) != spell_risk(agreed):
            now = f"at most {spell_risk(risk)}" if is_bounded(risk) else "too high to bound"
            yield (
                f"The risk of a breach by chance has risen for {name_limit(terms)}: it was agreed "
                f"at {spell_risk(agreed)}, and on this reference it is {now}. The clause now says "
                "so. To lower it, promote a larger or a better sample, or agree another limit."
            )
