"""Pairs of columns that hold a prediction and its truth, as `total_pred` and `total_true` do."""

from digline.readers.tables import vocabulary as names
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.structures import EXPECTED, PREDICTED

WORDS_OF_A_CLASS = 4


def subject(column: Column, markers: frozenset[str]) -> set[str] | None:
    """The other words of a name that has one of the `markers`: `intent` of `predicted_intent`."""
    words = set(column.key.split("_"))
    return words - markers - {"ground"} if words & markers else None


def truths_of(column: Column, others: list[Column]) -> list[Column]:
    """The columns that hold the right values of a column such as `predicted_intent`."""
    # `actual` is the truth beside a prediction, and the prediction beside what was expected.
    of = subject(column, names.PREDICTIONS) or subject(column, frozenset({"actual"}))
    truths = names.TRUTHS - {*column.key.split("_")}
    return [
        each
        for each in others
        if of and each is not column and of in (subject(each, truths), {each.key})
        # `intent_correct` says whether the intent is right, unless that is a yes or a no itself.
        if "correct" not in each.key or each.holds_scores == column.holds_scores
    ]


def is_judged(column: Column, layout: Layout) -> bool:
    """Whether a check such as `date_ok` speaks for a prediction such as `date_pred`."""
    of = subject(column, names.PREDICTIONS | {"actual"})
    return bool(of) and any(subject(each, names.AGREEMENTS) == of for each in layout.checks)


def claim_field_pairs(layout: Layout) -> bool:
    """Take several pairs as the fields of one answer. A single pair is left to be classes."""
    if not (layout.is_open("predicted") and layout.is_open("label")) or PREDICTED in layout:
        return False
    free = layout.free()
    pairs: dict[str, tuple[Column, Column]] = {}
    for column in free:
        for truth in truths_of(column, free)[:1]:
            field = _field_of(column)
            # Two whole answers differ even when both are right.
            is_prose = names.names_text(field) and truth.typical_words > WORDS_OF_A_CLASS
            if not (is_prose or is_measurement(column) or is_judged(column, layout)):
                pairs.setdefault(field, (column, truth))
    if len(pairs) < 2:
        return False
    for field, (predicted, truth) in pairs.items():
        predicted.role, truth.role = PREDICTED, EXPECTED
        predicted.item_field = truth.item_field = field
    return True


def is_measurement(column: Column) -> bool:
    """Whether a column such as `actual_tokens` describes the call, and predicts nothing."""
    return "actual" in column.key and names.names_metadata(column.name)


def _field_of(predicted: Column) -> str:
    """`total` of `total_pred`. After a dot, as in `predicted.lines.net`, it is spelt as it is."""
    markers = names.PREDICTIONS if subject(predicted, names.PREDICTIONS) else {"actual"}
    head, _, path = predicted.name.partition(".")
    if head.lower() in markers:
        return path
    return "_".join(word for word in predicted.key.split("_") if word not in markers)
