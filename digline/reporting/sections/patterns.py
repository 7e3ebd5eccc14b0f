"""What the lost cases have in common. It quotes their text, so only a full report has it."""

from typing import Any

from digline.reporting.content import Content


def fill(report: Content) -> dict[str, Any]:
    if not (report.full and report.compared) or report.comparison.outcome == "not_worse":
        return {"explanation": None}
    from digline.analysis.explain.measure import explain  # SciPy is slow to import

    explanation = explain(report.comparison)
    title = report.words.check if explanation.several_checks else None
    return {"explanation": explanation if explanation.searched else None, "title": title}
