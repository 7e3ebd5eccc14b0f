"""Dates that may equal a spreadsheet's serial number, if the day, or else the month, is first."""

from collections import Counter

from digline.display.wording import counted
from digline.errors import DiglineError
from digline.readers.log_safety import discreet
from digline.runs.items.counts import Counts
from digline.runs.items.equality import may_be_serials
from digline.runs.items.matching import Items, Matcher, values_of

HABITUAL = 0.1
"""Above this share of the answers, such dates are how the column is written, and no stray slip."""


class DateOrder:
    """Counts, for each field, the wrong answers that have such a date."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._answers: Counter[str] = Counter()
        self._doubtful: Counter[str] = Counter()

    def add(self, predicted: Items, expected: Items, counts: Counts) -> None:
        """Note one answer that was matched."""
        self._answers.update(counts.keys())
        for field, (_, wrong, missed) in counts.items():
            if wrong and missed and self._is_open(field):
                said, labels = (set(values_of(each, field)) for each in (predicted, expected))
                if may_be_serials(said, labels) or may_be_serials(labels, said):
                    self._doubtful[field] += 1

    def _is_open(self, field: str) -> bool:
        rule = self._matcher.rule(field)
        return rule.type == "auto" and not (rule.month_first or rule.has_tolerance)

    def refuse(self, source: str) -> None:
        """Ask for a rule for the first field in which they are habitual."""
        for field, doubtful in self._doubtful.items():
            if doubtful > HABITUAL * self._answers[field]:
                raise DiglineError(
                    f"{source}, field {discreet(field)!r}: in {counted(doubtful, 'answer')}, a "
                    "spreadsheet's serial number meets a date that can be read in two ways, such "
                    "as 02/04/2026. Write the dates as 2026-03-31, or give the field a rule in "
                    '`fields`: type = "date" if the day comes first, or else month_first = true.'
                )
