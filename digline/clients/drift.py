"""Small losses that passed one by one, and have added up since the first reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from digline.runs.run import Run


def lost_checks(first: "Sequence[Run]", run: "Run") -> tuple[str, ...]:
    """The checks that are worse overall than in the first reference, beyond noise."""
    from digline.analysis.comparison import compare

    checks = compare(list(first), run).checks
    lower_is_better = (checks["measure"] == "mean") & checks["direction"].str.startswith("lower")
    fell = checks["difference"].mask(lower_is_better, -checks["difference"]) < 0
    return tuple(checks.index[(checks["outcome"] == "worse") & fell])


def warning(checks: Sequence[str]) -> str | None:
    if not checks:
        return None
    return (
        "Losses have added up to a real one since the first reference, in "
        f"{', '.join(map(repr, checks))}. See it with `digline compare --reference 1`."
    )
