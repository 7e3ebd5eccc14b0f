"""The gate: pair the cases, examine each check, test them jointly, and rule on each."""

from digline.analysis.comparison.comparing import compare
from digline.analysis.comparison.confirmation import confirmation_plan
from digline.analysis.comparison.findings import Finding
from digline.analysis.comparison.result import Comparison

__all__ = ["Comparison", "Finding", "compare", "confirmation_plan"]
