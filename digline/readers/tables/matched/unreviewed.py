"""Words that a reviewer writes in place of one field's value, such as `TBD` and `-`."""

from collections.abc import Collection, Iterable

from digline.readers.names import class_name
from digline.readers.tables.cells import NO_VALUE, PLACEHOLDERS
from digline.readers.tables.vocabulary import names_state
from digline.runs.items.counts import UNNAMED
from digline.runs.items.matching import Item, Items, Matcher, all_values

_STATES = frozenset({"pending", "todo", "in attesa"})
"""In a field such as `payment_status`, these are ordinary values."""
_LONGEST = max(map(len, PLACEHOLDERS)) + 1


class FieldPlaceholders:
    """The placeholders among the labels that a matcher has read, before it reads any answer.

    A word such as `TBD` is a value after all in a field for which one of the `answers` gives it.
    """

    def __init__(self, matcher: Matcher, answers: Iterable[object]) -> None:
        labels = matcher.values_read()
        words = _find_words(labels)
        self._absent = {
            (field, value)
            for (field, value), word in words.items()
            if word in NO_VALUE
            and matcher.rule(field).type != "exact"
            and not (word == "-" and (field, "+") in labels)
        }
        self._awaited = {
            (field, value): word
            for (field, value), word in words.items()
            if word not in NO_VALUE and not (word in _STATES and names_state(field))
        }
        if self._awaited:
            given = _find_words({x for each in answers for x in all_values(matcher.read(each))})
            said = {(field, word) for (field, _), word in given.items()}
            self._awaited = {
                item: word for item, word in self._awaited.items() if (item[0], word) not in said
            }

    def awaited(self, label: Items) -> str | None:
        """The word by which a label says that one of its fields is still to be reviewed."""
        if not self._awaited:
            return None
        return next(filter(None, map(self._awaited.get, all_values(label))), None)

    def without_absent(self, answer: Items, label: Items) -> tuple[Items, Items]:
        """Both without `-` and `n/a`, in the fields for which the label says so."""
        if not self._absent or not (absent := self._absent.intersection(all_values(label))):
            return answer, label
        fields = {field for field, _ in absent}
        said = _find_words(all_values(answer)).items()
        absent |= {item for item, word in said if word in NO_VALUE and item[0] in fields}
        return _without(answer, absent), _without(label, absent)


def _find_words(items: Iterable[Item]) -> dict[Item, str]:
    """The placeholders among the values of named fields, as `class_name` spells them."""
    short = (item for item in items if len(item[1]) <= _LONGEST and not item[1][-1].isdigit())
    words = {item: class_name(item[1]) for item in short if item[0] != UNNAMED}
    return {item: word for item, word in words.items() if word in PLACEHOLDERS}


def _without(items: Items, dropped: Collection[Item]) -> Items:
    values, objects = items
    return (
        tuple(item for item in values if item not in dropped),
        tuple(
            (path, tuple(sorted(_without(each, dropped) for each in inner)))
            for path, inner in objects
        ),
    )
