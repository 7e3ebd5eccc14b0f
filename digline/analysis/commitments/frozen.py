"""The commitments that a reference froze, as proposals and as clauses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from digline.analysis.commitments.clause import write_clause
from digline.analysis.commitments.counting import metric_of
from digline.analysis.commitments.evidence import Evidence
from digline.analysis.commitments.proposal import DEFAULT_RISK, Proposal
from digline.analysis.commitments.propose import pick_currency, read_answers
from digline.errors import DiglineError
from digline.runs.rules import Commitment
from digline.runs.run import Run


def restate(runs: Sequence[Run], terms: Commitment) -> Proposal:
    """A written commitment on the evidence of these runs.

    Its risk is the agreed one, or the higher one that they show.
    """
    shared = terms.commitments or 1, terms.measurements or 1
    found = Proposal(_gather(runs, terms), DEFAULT_RISK, terms.new_cases, *shared)
    found = found.with_floor(terms.limit)
    return replace(found, risk=max(found.risk, terms.overall_risk or terms.risk or 0.0))


def write_clauses(reference: Sequence[Run], locale: str) -> list[str]:
    """One clause for each commitment in the reference's rules, in their order."""
    clauses = []
    for terms in reference[0].header.rules.commitments:
        clause = None
        with suppress(DiglineError):
            clause = restate(reference, terms).clause(locale)
        if clause is None:  # without repeats, nothing gives the risk on the same cases
            evidence = _gather(reference, terms)
            named = terms.model_copy(update={"positive": evidence.answers.positive})
            clause = write_clause(evidence, named, None, 1, 1, locale)
        clauses.append(clause)
    return clauses


def _gather(runs: Sequence[Run], terms: Commitment) -> Evidence:
    metric = metric_of(terms)
    answers = read_answers(runs, metric, terms.check, terms.positive, terms.field)
    currency = terms.currency or pick_currency(runs[0], metric)
    return Evidence(runs, answers, metric, terms.group, terms.tuned, currency, terms.sign)
