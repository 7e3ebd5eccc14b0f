"""What the rules of the gate look at."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.spending import Spending
from digline.analysis.gate.tested import TestedCheck
from digline.runs.rules import Rules
from digline.runs.run import Run


@dataclass(frozen=True, kw_only=True)
class Facts:
    reference: Run
    candidate: Run
    rules: Rules
    cases: Cases
    checks: Sequence[TestedCheck]
    selective_labels: bool
    """A fresh sample's labels are of no random part, so the checks were read without them."""
    commitments: pd.DataFrame
    spending: Sequence[tuple[Spending, float]]
    """With the p-value of a rise past its tolerance."""
