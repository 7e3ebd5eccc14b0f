"""Cells such as `TBD` and `#N/A`, which stand for a label or a verdict that is still to come."""

from dataclasses import replace

import pandas as pd

from digline.readers.names import class_name, class_names, respelt
from digline.readers.tables import cells as read
from digline.readers.tables.column import Column
from digline.readers.tables.faults import reports_fault
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.id_lists import list_ids, split_ids
from digline.readers.tables.matched.structures import EXPECTED, PREDICTED, has_lists
from digline.runs.items.matching import parse_structure

_LONGEST = 20
_NO_IDS = frozenset({"None", "NA", "null", "nessuno"})


def clear_placeholders(layout: Layout) -> pd.Series:
    """Empty those cells in the layout's columns. Gives the rows' labels that were among them."""
    for column in layout.all("status", "score"):
        if column.awaits_verdicts:
            awaited = _find(column, read.AWAITING_WORDS).notna()
            _clear(layout, column, awaited).awaited = awaited
    _withdraw_drafts(layout)
    found = pd.Series(None, layout.table.cells.index, dtype="str")
    for columns, find in (
        (layout.all("label"), _among_classes),
        (layout.all("relevant"), _among_ids),
        (layout.all(EXPECTED) * ("field" not in layout), _among_items),
    ):
        if columns and (words := find(layout, columns)).notna().any():
            found = found.fillna(words)
            for column in columns:
                _clear(layout, column, words.notna())
    return found.dropna()


def find_blank_verdicts(layout: Layout) -> pd.Series:
    """The rows with an empty cell among passes and fails, and nothing to say why."""
    judged_otherwise = "score" in layout or "predicted" in layout or has_lists(layout)
    columns = layout.all("status") * (not judged_otherwise)
    if "check" not in layout:  # there a column may belong to only some of the rows
        columns += [x for x in layout.all("score") if x.content in ("verdicts", "booleans")]
    blank = pd.Series(False, layout.table.cells.index)
    for column in columns:
        empty = respelt(column.text, read.unless_blank).isna()
        blank |= empty if column.awaited is None else empty & ~column.awaited
    for column in layout.all("error", "call status") if blank.any() else ():
        blank &= ~reports_fault(column)
    for column in layout.all("call status", "status") if blank.any() else ():
        blank &= read.meanings(column.cells, read.VERDICT_WORDS) != "error"
    return blank


def _withdraw_drafts(layout: Layout) -> None:
    """What a row with the status `pending` gives as the right answer is only a draft."""
    status = layout.get("status")
    if not status or status.awaited is None:
        return
    drafts = layout.all("label") * ("predicted" in layout)
    if "check" not in layout:  # there a status speaks for only one check
        drafts += layout.all("relevant", EXPECTED)
    # The payload must lose them too, or matching it again would score them.
    cells = layout.table.cells.copy()
    for column in drafts:
        at = layout.columns.index(column)
        # In a row for one field, an empty label would say that nothing is expected.
        word = "unreviewed" if column.role == EXPECTED and "field" in layout else None
        kept = column.cells.astype(object).mask(status.awaited, word)
        layout.columns[at] = replace(column, cells=kept)
        cells.isetitem(at, kept.to_numpy())
    layout.table = replace(layout.table, cells=cells)


def _find(column: Column, words: frozenset[str]) -> pd.Series:
    """Each cell that is one of these words, as `class_name` spells it."""
    if column.plain_numbers is not None:
        return pd.Series(None, column.cells.index, dtype="str")
    short = class_names(column.text.where(column.text.str.len() <= _LONGEST))
    return short.where(short.isin(words))


def _clear(layout: Layout, column: Column, rows: pd.Series) -> Column:
    cleared = replace(column, cells=column.cells.mask(rows))
    layout.columns[layout.columns.index(column)] = cleared
    return cleared


def _among_classes(layout: Layout, labels: list[Column]) -> pd.Series:
    """A word that is predicted is a class. So is one that has only one other beside it."""
    found = _find(labels[0], read.PLACEHOLDERS)
    if found.isna().all():
        return found
    predicted = {class_name(x) for each in layout.all("predicted") for x in each.text.unique()}
    others = set(map(class_name, labels[0].text[found.isna()].dropna().unique()))
    classes = (predicted | others) - {""}
    kept = predicted | ({"-"} if "+" in classes else set())
    return found.mask(found.isin(kept) | (len(classes) == len(others) == 1))


def _among_ids(layout: Layout, relevant: list[Column]) -> pd.Series:
    """A word is an id if it was retrieved among others."""
    found = _find(relevant[0], read.PLACEHOLDERS | _NO_IDS)
    if found.isna().all():
        return found
    cells = [parse_structure(x) for each in layout.all("retrieved") for x in each.cells.tolist()]
    ids = {id for ids in map(list_ids, split_ids(cells)[0]) if len(ids) > 1 for id in ids}
    return found.mask(found.isin(set(map(class_name, ids))))


def _among_items(layout: Layout, labels: list[Column]) -> pd.Series:
    """A row awaits its label where no field has any other value, and none is predicted so."""
    found = pd.Series(None, layout.table.cells.index, dtype="str")
    filled = pd.Series(False, found.index)
    answers = {each.item_field: each for each in layout.all(PREDICTED)}
    each_field = [(column, _find(column, read.PLACEHOLDERS)) for column in labels]
    for column, words in each_field * any(words.notna().any() for _, words in each_field):
        said = _find(answers[column.item_field], read.PLACEHOLDERS).dropna().unique()
        own = words.mask(words.isin(said))
        found, filled = found.fillna(own), filled | (column.text.notna() & own.isna())
    return found.mask(filled)
