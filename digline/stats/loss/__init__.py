"""Is there a loss that noise does not explain? docs/method.md gives the reasoning."""

from digline.stats.loss.by_case import relabel_cases
from digline.stats.loss.by_pass import relabel_passes
from digline.stats.loss.question import Answer, Question


def look_for_loss(question: Question) -> Answer:
    """Relabel whole passes where there are enough of them, and cases otherwise."""
    enough = question.passes.suffice(question.alpha)
    return relabel_passes(question) if enough else relabel_cases(question)
