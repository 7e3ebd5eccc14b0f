"""A proposal for a terminal or a notebook."""

from typing import Any

import pandas as pd

from digline.analysis.calibration.agreement.result import warn_of_judge
from digline.analysis.commitments.clause import spell_risk
from digline.display import numbers
from digline.display.view import View
from digline.stats.arrays import SLACK

LOSSES = (0.02, 0.05, 0.1, 0.2, 0.3)
RISES = (0.1, 0.25, 0.5, 1.0)


def describe(proposal: Any) -> View:
    """The view of a `Proposal`, which is not named here because its module imports this one."""
    evidence, measured = proposal.evidence, proposal.measured
    basis = f"{proposal.new_cases or 0:,} new cases drawn like these {evidence.cases.sum():,}"
    if proposal.new_cases is None:
        basis = (
            f"the same {evidence.members.sum():,} cases run again, from {evidence.repeats} repeats"
        )
    over = ", ".join(
        f"{count:,} {name}"
        for name, count in vars(proposal).items()
        if name in ("commitments", "measurements") and count > 1
    )
    catches = pd.DataFrame(
        {
            "a real loss of": name,
            f"breaches the {proposal.kind}": numbers.percent(
                proposal.chance_to_catch(loss), decimals=0
            )
            + " of the time",
        }
        for loss, name in list_losses(evidence).items()
    )
    interval = numbers.span(evidence.spell(measured.low), evidence.spell(measured.high))
    counts, lost = f"{numbers.count(measured.total)} cases", evidence.spell(evidence.worst)
    if evidence.metric.is_rate:
        counts, lost = numbers.share_of(measured.count, measured.total), "wrong"
    return View(
        title=f"{proposal.kind.title()} on {evidence.subject}: "
        + evidence.spell(proposal.limit, exact=True),
        tone="neutral" if proposal.floor else "unsure",
        lines=[
            f"Measured: {evidence.spell(measured.value)} ({interval}), {counts}. "
            f"Unjudged, and counted as {lost}: {numbers.count(evidence.unjudged)}.",
            f"Basis: {basis}; one sample of each is enough.",
            f"An unchanged system breaches it with a risk of at most {spell_risk(proposal.risk)}"
            + (f", over {over}." if over else "."),
        ],
        tables={"The client's side": catches},
        notes=_notes(proposal),
    )


def list_losses(evidence: Any) -> dict[float, str]:
    """Losses for `chance_to_catch`, from small to large, with their names."""
    if evidence.metric.of_calls:
        return {rise: f"{rise:+.0%}" for rise in RISES}
    if evidence.metric.is_rate:
        return {
            each: f"{100 * each:.0f} points" for each in LOSSES if each <= evidence.measured.value
        }
    return {each * evidence.scale: numbers.number(each * evidence.scale) for each in LOSSES}


def _notes(proposal: Any) -> list[str]:
    notes = []
    if poor := proposal.evidence.poor_agreement:
        notes.append(warn_of_judge(proposal.evidence.answers.check, poor))
    if proposal.floor == 0 and proposal.proposed is None:
        notes.append(
            "These cases support no floor above 0 at this risk. Add cases or repeats; "
            "`cases_needed(floor)` says how many."
        )
    if proposal.new_cases and (optimism := proposal.evidence.optimism):
        notes.append(
            f"The floor allows {numbers.points(optimism, signed=False)} for the luck of a "
            "threshold that is the best one on these very cases. If it was chosen on others, "
            "pass `tuned=False`."
        )
    room = proposal.measured.value - proposal.floor + SLACK
    if not proposal.new_cases and proposal.evidence.cluster_share * proposal.measured.value > room:
        notes.append(
            "The floor leaves no room for a whole cluster to fail, as when one request is lost. "
            "If that can happen, agree that lost requests are asked again, or lower the floor."
        )
    if recall := proposal.recall:
        notes.append(
            "Precision alone is kept by a system that flags almost nothing. Commit to a recall of "
            f"at least {numbers.percent(recall.floor)} beside it: see `.recall`."
            + (" With `commitments=2` the risk covers both." if proposal.commitments == 1 else "")
        )
    return notes
