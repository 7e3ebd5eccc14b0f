"""Whether a loss as large as a margin is ruled out, and how many cases would tell."""

import math
from dataclasses import dataclass, replace

from digline.stats.quantiles import normal_quantile

_MOST_GROWTH = 1e6


@dataclass(frozen=True, kw_only=True)
class Loss:
    """An estimated loss, on the same cases or between two samples. A gain is negative."""

    value: float
    standard_error: float
    size: float
    """The effective number of cases."""
    step: float = 0.0
    """How far a case moves when it moves, as 1 for a verdict; 0 for a continuous score."""

    def rules_out(self, margin: float, alpha: float) -> bool:
        """The one-sided test of non-inferiority.

        Where cases move in steps, few may have moved by luck, so the variance is the one that a
        loss of exactly the margin would bring.

        References
        ----------
        Tango (1998), Equivalence test and confidence interval for the difference in proportions
        for the paired-sample design. A continuity correction is added.
        """
        if not self.size:
            return False
        gap, variance = margin - self.value, self.standard_error**2
        if margin < self.step:
            gap -= self.step / self.size / 2
            variance = self._null_variance(margin / self.step) * self.step**2
        return gap > normal_quantile(1 - alpha) * math.sqrt(variance)

    def growth_needed(self, margin: float, alpha: float, alpha_of_loss: float) -> float:
        """How many times the cases would settle it either way, if they showed the same."""
        z, growth = normal_quantile(1 - alpha_of_loss), 1.0
        while self.size and growth < _MOST_GROWTH:  # an undefined rate says nothing of that
            growth *= 1.1
            # A third is held back, as new cases never show quite the same.
            kept = growth / 1.5
            error = self.standard_error / math.sqrt(kept)
            larger = replace(self, standard_error=error, size=self.size * kept)
            shown = self.value - self.step / larger.size / 2 > z * error and growth > 1.5
            if shown or larger.rules_out(margin, alpha):
                break
        return growth

    def _null_variance(self, margin: float) -> float:
        loss = self.value / self.step
        moved = max(self.size * (self.standard_error / self.step) ** 2 + loss**2, abs(loss))
        gained, linear = (moved - loss) / 2, (2 - loss) * margin - moved
        null_gained = (math.sqrt(linear**2 + 8 * gained * margin * (1 - margin)) - linear) / 4
        return (2 * null_gained + margin * (1 - margin)) / self.size
