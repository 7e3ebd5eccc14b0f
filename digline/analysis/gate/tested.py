"""A check after the joint test: which cases are beyond noise, uncleared or worth a retest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digline.analysis.gate.evidence.check import Evidence
from digline.analysis.gate.evidence.measures import Measure
from digline.analysis.gate.findings import Outcome
from digline.analysis.gate.significance import Significance, needs_no_retest, retest_share
from digline.runs.rules import Rules
from digline.stats.arrays import SLACK, Bools
from digline.stats.tuning import (
    CLEAR_GAIN,
    DEEP_FALL,
    LARGE_FALL,
    MIN_CHANCE_CASES,
    MIN_REPLICATES,
    MIN_RETESTS,
    SIDE_TEST_SHARE,
)

_OF_THE_ORDER = re.compile(r"(ndcg|reciprocal_rank)(_at_\w+)?")
_IN_STEPS = re.compile(r"(hit_rate|reciprocal_rank)(_at_\w+)?|(recall|precision)_at_\w+")


@dataclass(frozen=True)
class AllChecks:
    """What each check needs to know of all of them, found once since there may be thousands."""

    count: int
    retest_share: float
    noisy: tuple[bool, bool]
    """Whether any shows chance in its verdicts, and any in its scores."""
    varying_ranks: int
    """The cases that show chance in the order of what was retrieved."""

    @classmethod
    def of(cls, checks: Sequence[Evidence]) -> "AllChecks":
        verdicts = any(each.chance.varying_verdicts >= MIN_CHANCE_CASES for each in checks)
        scores = any(each.chance.varying_scores >= MIN_CHANCE_CASES for each in checks)
        ordered = (each for each in checks if _OF_THE_ORDER.fullmatch(each.name))
        ranks = max((each.chance.varying_scores for each in ordered), default=0)
        return cls(len(checks), retest_share(checks), (verdicts, scores), ranks)


@dataclass(frozen=True)
class TestedCheck:
    """The arrays run over the cases of the check."""

    evidence: Evidence
    p: Significance
    all_checks: AllChecks
    rules: Rules
    positive: str | None

    def outcomes(self) -> Iterator[tuple[Measure, Outcome]]:
        """What the test says of each measure, and then of each aggregate."""
        measures = [*self.evidence.measures, *self.evidence.aggregates]
        for each, p_value in zip(measures, [*self.p.mean_shift, *self.p.aggregates], strict=True):
            margin = self.margin_of(each)
            if margin is not None and each.loss.rules_out(margin, self.rules.alpha):
                yield each, "not_worse"
            elif p_value <= self.rules.alpha:
                yield each, "worse"
            else:
                # The scores behind a pass rate, and classes that nobody named, need no proof.
                detail = each in self.evidence.measures[1:] or each.of_class not in (
                    None,
                    self.positive,
                )
                unproved = margin is not None and not detail and not np.isnan(each.before.value)
                plunged = margin is None and each.plunged
                yield each, "inconclusive" if unproved or plunged else "not_worse"

    def margin_of(self, measure: Measure) -> float | None:
        """The margin in a measure's own units, or its tolerance where that is more."""
        check, margin = self.evidence, self.rules.margin
        if margin is None:
            return None
        if measure in check.measures[1:]:
            margin *= check.scale
        on_its_scale = measure is check.measures[-1] and check.rule.tolerance
        return max(margin, on_its_scale or self.rules.tolerances.get(measure.metric.name, 0))

    @cached_property
    def shifted(self) -> list[Measure]:
        """The check's own measures whose loss noise does not explain."""
        worse = (each for each, outcome in self.outcomes() if outcome == "worse")
        return [each for each in worse if each in self.evidence.results]

    @cached_property
    def is_worse(self) -> bool:
        if self.rules.margin is not None:
            return bool(self.shifted)
        return self.p.p_value <= self.rules.alpha or bool(self.shifted or self.confirmed.any())

    @cached_property
    def shows_chance(self) -> tuple[bool, bool]:
        """Of its verdicts and of its scores. A noisy check beside it makes up for one case."""
        chance, (verdicts, scores) = self.evidence.chance, self.all_checks.noisy
        if self._follows_varying_ranks:
            return True, True
        return (
            bool(chance.varying_verdicts + verdicts >= MIN_CHANCE_CASES),
            bool(chance.varying_scores + scores >= MIN_CHANCE_CASES),
        )

    @cached_property
    def _follows_varying_ranks(self) -> bool:
        """A small slip in a ranking can push a document past `k`, and so cost a whole hit.

        The finest measure of that ranking then shows its chance, if in as many cases as fell here.
        """
        if not _IN_STEPS.fullmatch(self.evidence.name):
            return False
        fell = int((self.evidence.moved.loss > 0).sum())
        return self.all_checks.varying_ranks >= max(MIN_CHANCE_CASES, fell)

    @cached_property
    def against_declaration(self) -> Bools:
        """The cases that got worse in a check that is declared free of noise."""
        chance = self.evidence.chance
        return (chance.failed_anew | chance.fell) & self.evidence.rule.noise_free

    @cached_property
    def without_chance(self) -> Bools:
        """The cases that got worse where too few others show that chance does that."""
        chance, (verdicts, scores) = self.evidence.chance, self.shows_chance
        return self._left_to_chance(
            chance.failed_anew & ~(verdicts | chance.crossed & scores) | chance.fell & (not scores)
        )

    @cached_property
    def plunged(self) -> Bools:
        """The cases that fell further than the noise which the others show can explain."""
        chance = self.evidence.chance
        amid_gains = any(each.depth < -CLEAR_GAIN for each in self.evidence.measures)
        collapsed = (chance.p_value <= self._retest_level) | chance.collapsed & amid_gains
        by_score = chance.plunged & (not self._follows_varying_ranks)
        return self._left_to_chance(
            (by_score | collapsed | self._lasting(1)) & ~self.without_chance
        )

    @cached_property
    def uncleared(self) -> Bools:
        """The cases whose fall cannot be put down to chance, which rule 4 blocks."""
        return self.without_chance | self.plunged

    @cached_property
    def confirmed(self) -> Bools:
        """By retests: beyond what the check's noise gives, or reproduced where it shows none."""
        reproduced = self.uncleared & self.evidence.chance.reproduced
        reproduced &= self.without_chance | ~self._lasting(1) | self.evidence.chance.plunged
        return (
            (self.p.retests <= self.rules.alpha)
            | reproduced
            | self._left_to_chance(self._lasting(SIDE_TEST_SHARE))
        )

    @cached_property
    def beyond_noise(self) -> Bools:
        """The cases whose own loss is taken as real."""
        check = self.evidence
        measured = self.uncleared & (check.design.before >= MIN_REPLICATES)
        clear = (
            check.stands_out | measured & (check.moved.broke | check.chance.plunged)
        ) & self.is_worse
        return clear | self.confirmed | self.against_declaration

    @cached_property
    def large_fall(self) -> Measure | None:
        """A measure that fell too far to be cleared, on the scale or against its own noise."""
        if self.rules.margin is not None:
            return None
        accuracy = [each for each in self.evidence.aggregates if each.of_class is None]
        for each in [*self.evidence.measures, *accuracy]:
            if each.excess > self._large(each) or each.depth > DEEP_FALL:
                return each
        return None

    @property
    def hides_a_fall(self) -> bool:
        """The cases that the reference could not judge would make a fall that is never cleared."""
        return any(
            self.evidence.hidden_fall > (self.margin_of(each) or self._large(each))
            for each in self.evidence.measures[:1]
        )

    @property
    def lost_in_a_block(self) -> bool:
        """Its loss would be clear, but that the cases behind it stand together in the file."""
        return self.p.if_independent <= self.rules.alpha / 2 and self.rules.margin is None

    @property
    def clearly_rose(self) -> bool:
        """For a check of unknown direction: it would be worse, if lower were better."""
        large = any(-each.excess > self._large(each) for each in self.evidence.measures)
        return not self.evidence.direction_known and (large or self.p.rise <= self.rules.alpha)

    @cached_property
    def blocks(self) -> Bools:
        """The cases that stand in the way of `not_worse`."""
        check = self.evidence
        # Where no case stands out, a loss of the whole rests on all that broke.
        whole = self.is_worse or self.lost_in_a_block or self.large_fall is not None
        broke = check.moved.broke & (self.rules.strict or (whole and not self.beyond_noise.any()))
        return self.beyond_noise | self.uncleared | check.moved.lost | broke

    @cached_property
    def retests_needed(self) -> int:
        """How often a steady case must fail again for that to be beyond noise."""
        enough = np.flatnonzero(self.evidence.chance.best_p_values <= self._retest_level)
        return (
            max(int(enough[0]), MIN_RETESTS)
            if len(enough) and self.shows_chance[0]
            else MIN_RETESTS
        )

    @property
    def retests_can_confirm(self) -> bool:
        return bool(self.evidence.chance.best_p_values[-1] <= self._retest_level)

    @cached_property
    def retest(self) -> Bools:
        """The cases that are worth asking again."""
        chance = self.evidence.chance
        too_few = chance.retests < np.where(chance.never_passes, self.retests_needed, 1)
        plain = needs_no_retest(self.p.p_value, self.rules.alpha)
        settled = self.confirmed | self.against_declaration | self.beyond_noise & plain
        doubtful = self.evidence.moved.broke | self.uncleared
        return doubtful & too_few & ~settled & (self.rules.margin is None)

    @property
    def _retest_level(self) -> float:
        return self.rules.alpha * self.all_checks.retest_share

    def _lasting(self, share: float) -> Bools:
        """The broken cases that failed every retest, if that is significant at a share of alpha."""
        chance = self.evidence.chance
        significant = chance.lasting_p_value * self.all_checks.count <= self.rules.alpha * share
        return self.evidence.moved.broke & chance.never_passes & (chance.retests > 0) & significant

    def _large(self, measure: Measure) -> float:
        return LARGE_FALL * self.evidence.scale_of(measure) * (1 + SLACK)

    def _left_to_chance(self, cases: Bools) -> Bools:
        """Those of `cases` that neither a margin nor `noise_free` has already decided."""
        return cases & ~self.against_declaration & (self.rules.margin is None)
