"""Columns that a table was expected to have: those remembered, and the other half of a pair."""

from collections.abc import Iterator

from digline.readers.contents import Missing
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.structures import EXPECTED, PREDICTED
from digline.readers.tables.pairs import find_lone_truths

_AS_ITEMS = {"predicted": PREDICTED, "label": EXPECTED}


def find_missing(layout: Layout) -> Iterator[Missing]:
    """A remembered column counts only if no other has taken its role."""
    for role, names in layout.options.columns.items():
        holders = layout.all(role.partition("_")[0], role, _AS_ITEMS.get(role, role))
        if role == "score" or all(each.content == "nothing" for each in holders):
            yield from (Missing(name, role) for name in names if not [*layout.locate([name])])
    for column, partner in find_lone_truths(layout).items():
        if column.role == "unread":
            yield Missing(partner, "predicted", column.name)
