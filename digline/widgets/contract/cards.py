"""How a contract's commitments are shown."""

import pandas as pd
from markupsafe import Markup

from digline.analysis.calibration.agreement.result import warn_of_judge
from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.commitments.presenter import list_losses
from digline.analysis.commitments.proposal import Proposal
from digline.display import numbers
from digline.display.view import Tone
from digline.widgets import markup
from digline.widgets.contract.draft import Draft, Line
from digline.widgets.markup import Fragment, badge, faint, tag

_STATES: dict[str, Tone] = {"kept": "good", "breached": "bad", "not_measured": "unsure"}


def describe(line: Line) -> str:
    """As in "recall of yes at least 81.2%"."""
    terms = line.terms.model_dump()
    subject = line.proposal.evidence.subject if line.proposal else metric_in(terms).label
    bound = "at least" if line.terms.sign > 0 else "at most"
    return f"{subject} {bound} {spell(line.terms.limit, terms, exact=True)}"


def tabulate(draft: Draft) -> Markup:
    """Every commitment, with its standing. A pick is a position in `lines` and `dropped`."""
    rows = []
    for at, line in enumerate([*draft.lines, *draft.dropped]):
        dropped = at >= len(draft.lines)
        action = Markup('<a role="button" tabindex="0" data-pick="{}">{}</a>').format(
            at, "put back" if dropped else "remove" if line in draft.saved else "discard"
        )
        rows.append(
            {
                "commitment": Fragment(tag("del" if dropped else "span", describe(line))),
                "standing": _standing(line, draft, dropped=dropped),
                "in this run": _result(line),
                "": Fragment(action),
            }
        )
    body = markup.table(pd.DataFrame(rows)) if rows else faint("It has no commitments.")
    return tag("h4", "The contract") + body


def _standing(line: Line, draft: Draft, *, dropped: bool) -> Fragment:
    if dropped:
        return badge(
            "removed, " + ("not saved" if line in draft.saved else "not approved"), "unsure"
        )
    if line.terms in draft.agreed and line in draft.saved:
        return badge(f"approved in release {draft.release.number}", "good")
    standing = badge("saved, not approved" if line in draft.saved else "not saved", "unsure").html
    for old in draft.agreed.values():
        if old.subject == line.subject and old is not line:
            standing += faint(f"Approved: {describe(old)}")
            is_breached = old.result and old.result["state"] == "breached"
            standing += _result(old).html if is_breached else ""
    return Fragment(standing)


def _result(line: Line) -> Fragment:
    terms, result = line.terms.model_dump(), line.result
    if not result:
        assert line.proposal
        return Fragment(tag("span", spell(line.proposal.measured.value, terms)))
    state = badge(result["state"].replace("_", " "), _STATES[result["state"]]).html
    return Fragment(
        state + ("" if pd.isna(result["value"]) else f" {spell(result['value'], terms)}")
    )


def show_risks(proposal: Proposal) -> Markup:
    """One limit, and what each party risks by it."""
    now, evidence, kind = proposal.measured, proposal.evidence, proposal.kind
    catches = [
        tag(
            "div",
            tag("span", name),
            Markup('<progress value="{:.3f}"></progress>').format(chance),
            tag("span", numbers.percent(chance, decimals=0)),
            css="dl-meter",
        )
        for loss, name in list(list_losses(evidence).items())[1:4]
        for chance in [proposal.chance_to_catch(loss)]
    ]
    interval = numbers.span(evidence.spell(now.low), evidence.spell(now.high))
    counts = f", {numbers.share_of(now.count, now.total)}" * evidence.metric.is_rate
    lines = [f"Measured: {evidence.spell(now.value)} ({interval}){counts}"]
    lines += ["These cases support no floor. Add cases, or take more risk."] * (proposal.floor == 0)
    risk, several = proposal.risk_of(proposal.limit), proposal.commitments
    in_all = [f"and {numbers.percent(risk)} that it breaches any of {several} like it"]
    cards = tag(
        "div",
        markup.figure(
            f"{kind.title()} on {evidence.subject}",
            evidence.spell(proposal.limit, exact=True),
            *lines,
        ),
        markup.figure(
            "The supplier's risk",
            numbers.percent(risk / several),
            f"that an unchanged system breaches this {kind}",
            *in_all * (several > 1),
        ),
        tag(
            "div",
            "The client's side",
            faint("A real loss is caught this often:"),
            *catches,
            css="dl-figure",
        ),
        css="dl-figures",
    )
    poor = evidence.poor_agreement
    return cards + (markup.note(warn_of_judge(evidence.answers.check, poor), "bad") if poor else "")
