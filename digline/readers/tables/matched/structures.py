"""Which columns hold lists or objects to be matched: extracted items, and retrieved ids."""

from collections.abc import Callable
from typing import Any

from digline.readers.names import class_name
from digline.readers.tables.cells import PLACEHOLDERS
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.vocabulary import meaning_of, names_ranking, names_relevant
from digline.runs.items.literals import is_unreadable_print
from digline.runs.items.matching import parse_structure

PREDICTED, EXPECTED = "predicted items", "expected items"
PAYLOAD_FIELDS = {
    PREDICTED: "output",
    EXPECTED: "expected",
    "retrieved": "retrieved",
    "relevant": "relevant_ids",
}
_ANSWERS = ("actual", "extracted", "extracted_value", "predicted_value", "predictions", "estratto")
TRUTHS = ("expected_value", "true_value", "gold_value", "labels", "true_labels")
_FEW_CLASSES = 3
_POINT = r"\(-?\d"
"""A label such as `(3, 4)` is one answer, whose order matters."""
_LONGEST_IDS = 60
"""In words. A longer cell holds the passages themselves."""
_DOCUMENTS = ("document", "doc", "invoice", "file", "documento", "fattura")


def has_lists(layout: Layout) -> bool:
    """Whether the table has items with their labels, or a ranking with its relevant ids."""
    return PREDICTED in layout or ("retrieved" in layout and "relevant" in layout)


def has_scattered_items(layout: Layout) -> bool:
    """Whether an answer is spread over rows or columns, one for each field."""
    return "field" in layout or any(column.item_field for column in layout.columns)


def is_one_question(document: dict[str, Any]) -> bool:
    """Whether an object is a single row, in which the lists hold passages and no cases."""
    lists = {meaning_of(key) for key, value in document.items() if isinstance(value, list)}
    single = {meaning_of(key) for key, value in document.items() if isinstance(value, str | int)}
    return "retrieved" in lists and not single.isdisjoint(("case_id", "input"))


def find_structures(layout: Layout) -> None:
    """Give their roles to a ranking with its relevant ids, and to items with their labels."""
    retrieved = _meant(layout, "retrieved") or _listing(layout, "retrieved", names_ranking)
    relevant = _meant(layout, "relevant") or _listing(layout, "relevant", names_relevant)
    if retrieved and relevant:
        lists_ids = (
            retrieved.key.endswith("ids")
            or not retrieved.holds_scores
            or retrieved.sample.str.contains("[,;|]").any()
        )
        is_verdict = relevant.content in ("verdicts", "booleans")
        if retrieved.named or relevant.named or (lists_ids and not is_verdict):
            retrieved.role, relevant.role = "retrieved", "relevant"
    find_items(layout, _meant(layout, "predicted", (*_ANSWERS, "predicted_labels")))


def find_items(layout: Layout, predicted: Column | None) -> None:
    """Take a column as the predicted items, if the labels are items too."""
    label = _meant(layout, "label", TRUTHS) or _meant(layout, "expected")
    if not (predicted and label):
        return
    field = _meant(layout, "field")
    if field and not field.named:
        if not any(each.meaning == "case_id" for each in layout.columns):
            layout.claim("case_id", lambda column: column.key in _DOCUMENTS)
        field = field if _names_fields(field, label, layout) else None
    if field or _hold_items(
        predicted, label, said_so=predicted.named or bool(layout.options.fields)
    ):
        predicted.role, label.role = PREDICTED, EXPECTED
    if field:
        field.role = "field"


def await_labels(layout: Layout) -> None:
    """Read lists or objects that have no column of labels as if that column were empty."""
    for role, lacking in (("predicted", "label"), ("retrieved", "relevant")):
        column = _meant(layout, role)
        alone = column and layout.is_open(lacking) and not _meant(layout, lacking)
        if column and alone and _are_structures(_types_in(column)):
            layout.add_empty(lacking)
            find_structures(layout)


def _meant(layout: Layout, role: str, keys: tuple[str, ...] = ()) -> Column | None:
    found = layout.free(lambda column: column.meaning == role or column.key in keys)
    return layout.get(role) or (found[0] if found and layout.is_open(role) else None)


def _listing(layout: Layout, role: str, is_named: Callable[[str], bool]) -> Column | None:
    """The only column with a name such as `gold_pages`, unless it holds text and no ids."""
    found = layout.free(lambda each: is_named(each.name) and each.typical_words <= _LONGEST_IDS)
    return found[0] if len(found) == 1 and layout.is_open(role) else None


def _hold_items(predicted: Column, label: Column, *, said_so: bool) -> bool:
    """A class may be spelt `[spam]`, and lists beside plain answers are acceptable answers."""
    said, wanted = _types_in(predicted), _types_in(label)
    if not wanted:  # the labels are still to come
        return _are_structures(said)
    if not _are_structures(wanted) or label.sample.str.match(_POINT).all():
        return False
    is_printed = any(map(is_unreadable_print, map(parse_structure, predicted.sample.tolist())))
    return dict in wanted or said_so or not said or list in said or dict in said or is_printed


def _types_in(column: Column) -> list[type]:
    found = map(parse_structure, column.sample.tolist())
    values = (x for x in found if not isinstance(x, str) or class_name(x) not in PLACEHOLDERS)
    # A tool call such as `[math.sqrt(4)]` is unreadable too, and may be a class.
    return [list if is_unreadable_print(x) and "..." in x else type(x) for x in values]


def _are_structures(types: list[type]) -> bool:
    return 2 * (types.count(list) + types.count(dict)) >= len(types) > 0


def _names_fields(field: Column, label: Column, layout: Layout) -> bool:
    """Whether it is no mere topic of cases that each have one class."""
    if field.text.str.lower().isin([name.lower() for name in layout.options.fields]).any():
        return True
    if field.distinct == 1:  # values seldom repeat, where classes do
        return label.distinct > max(_FEW_CLASSES, label.text.count() / 2)
    cases = layout.cases
    return bool(cases and field.varies_within(cases))
