"""A contract under negotiation: what is approved, what is saved, and what is proposed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from digline.analysis.commitments.check import check_commitments
from digline.analysis.commitments.frozen import restate, write_clauses
from digline.analysis.commitments.proposal import Proposal
from digline.errors import DiglineError
from digline.runs.rules import Commitment
from digline.runs.run import Run
from digline.widgets.contract.release import Release


@dataclass(frozen=True, eq=False)
class Line:
    """One commitment."""

    terms: Commitment
    proposal: Proposal | None
    """None where the runs cannot measure it."""
    result: dict[Any, Any] | None = None
    """Its row of `check_commitments`, on the runs under test. None where it is only proposed."""

    @property
    def subject(self) -> object:
        return (self.proposal.terms if self.proposal else self.terms).subject


class Draft:
    """The saved commitments, less those that are `removed`, under those that are `proposed`."""

    def __init__(self, release: Release) -> None:
        self.release = release
        runs, reference = release.runs, release.reference

        def measure(terms: Commitment, evidence: list[Run], tested: list[Run]) -> Line:
            (result,) = check_commitments(tested, [terms], reference).to_dict("records")
            with suppress(DiglineError):
                return Line(terms, restate(evidence, terms), result)
            return Line(terms, None, result)

        agreed = reference[0].header.rules.commitments if reference else ()
        tested = reference if release.holds_runs else runs
        self.agreed = {terms: measure(terms, reference, tested) for terms in agreed}
        self.saved = [
            self.agreed.get(terms) or measure(terms, runs, runs)
            for terms in release.rules.commitments
        ]
        self._written = [*self.agreed.values(), *self.saved]
        self.proposed: list[Line] = []
        self.removed: set[object] = set()
        """Subjects."""

    @property
    def lines(self) -> list[Line]:
        """The whole contract, with what is proposed first."""
        gone = self.removed | {each.subject for each in self.proposed}
        return [*self.proposed, *(each for each in self.saved if each.subject not in gone)]

    @property
    def dropped(self) -> list[Line]:
        """What is saved or approved, and has nothing in its place."""
        present = {each.subject for each in self.lines}
        known = {each.subject: each for each in self._written}
        return [line for subject, line in known.items() if subject not in present]

    @property
    def overwritten(self) -> list[Line]:
        """The approved commitments that saving would change or remove."""
        unwanted = self.agreed.keys() - _terms_of(self.lines)
        return [each for each in self.saved if each.terms in unwanted]

    @property
    def is_saved(self) -> bool:
        return _terms_of(self.lines) == _terms_of(self.saved)

    @property
    def is_approved(self) -> bool:
        return bool(self.release.reference) and _terms_of(self.lines) == self.agreed.keys()

    def write_clauses(self, locale: str) -> list[str]:
        """One for each commitment, but for any that is not approved and cannot be measured."""
        if self.is_approved:
            return write_clauses(self.release.reference, locale)
        return [each.proposal.clause(locale) for each in self.lines if each.proposal]

    def propose(self, proposals: Sequence[Proposal]) -> None:
        known = {each.terms: each for each in self._written}
        self.proposed = [known.get(each.terms) or Line(each.terms, each) for each in proposals]

    def toggle(self, line: Line) -> None:
        """Take a commitment out, or put it back."""
        if line not in self.dropped:
            self.proposed = [each for each in self.proposed if each is not line]
            self.removed |= {line.subject} if line in self.saved else set()
        elif line in self.saved:
            self.removed.discard(line.subject)
        else:
            self.proposed.append(line)


def _terms_of(lines: Iterable[Line]) -> set[Commitment]:
    return {each.terms for each in lines}
