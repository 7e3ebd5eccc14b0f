"""What a test for a loss is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from digline.stats.arrays import Floats, Ints
from digline.stats.loss.passes import Passes
from digline.stats.loss.series import Series

# The shares of alpha. They are fixed before any data is seen.
BROAD, OUTRIGHT, DETAIL = range(3)
SHARES = np.array([0.38, 0.47, 0.15])


@dataclass(frozen=True, kw_only=True)
class Question:
    checks: Sequence[Series]
    """Each is tested for a broad loss, for cases that broke outright, and within each group."""
    aggregates: Sequence[Series]
    """Each is tested for a broad loss."""
    passes: Passes
    group: Ints
    """Of each case, from 0; -1 for none."""
    cluster: Ints | None
    alpha: float

    @property
    def groups(self) -> int:
        return int(self.group.max(initial=-1)) + 1


@dataclass(frozen=True, kw_only=True)
class Answer:
    """P-values, each already adjusted for all the others."""

    broad: Floats
    outright: Floats
    groups: Floats
    """Check by group."""
    aggregates: Floats
    outright_needed: Floats
    """For each check, the evidence that would have been significant; NaN where unknown."""

    @classmethod
    def of(cls, question: Question, by_family: Sequence[Floats], needed: Floats) -> "Answer":
        """The details come as each check's groups, then the aggregates."""
        shape = (len(question.checks), question.groups)
        groups, aggregates = np.split(by_family[DETAIL], [shape[0] * shape[1]])
        return cls(
            broad=by_family[BROAD],
            outright=by_family[OUTRIGHT],
            groups=groups.reshape(shape),
            aggregates=aggregates,
            outright_needed=needed,
        )
