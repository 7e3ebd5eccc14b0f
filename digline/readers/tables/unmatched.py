"""Columns that were not read and look like answers with their labels, or like a ranking.

Text is not watched as a rule. These columns are, and each is marked with the role it could have.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean, median
from typing import Any

from digline.readers.tables import vocabulary as names
from digline.readers.tables.cells import trimmed
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.id_lists import list_ids, split_ids
from digline.readers.tables.matched.structures import PREDICTED
from digline.readers.tables.pairs import (
    WORDS_OF_A_CLASS,
    find_lone_truths,
    is_measurement,
    judged_in,
    truths_of,
)
from digline.readers.tables.result_columns import has_results
from digline.runs.header import UnreadRole
from digline.runs.items.matching import parse_structure

Pair = tuple[Column, Column | None]
"""What the system gave, and the column of what is right, if one was found."""

_ROWS, _MOST_COLUMNS = 100, 40
_AGREEMENT = 0.1
"""Two columns belong together when this share of rows agree, beyond what chance gives."""
_WORDS_OF_AN_ID = 10
_NEITHER_SIDE = ("case_id", "run", "input", "output", "reason", "error", "date")
_SIDES = names.PREDICTIONS | names.TRUTHS


def watch_unmatched(layout: Layout) -> None:
    """Mark as `unread` the rankings and predictions that no check speaks for."""
    for ranking, relevant in _rankings(layout):
        _watch(ranking, "retrieved")
        _watch(relevant, "relevant")
    pairs = dict(_predictions(layout))
    several = len(pairs) > 1 or "predicted" in layout or PREDICTED in layout
    for predicted, label in pairs.items():
        _watch(predicted, "field" if several else "predicted")
        if not several:
            _watch(label, "label")
        elif label and _side(label) == _side(predicted):  # either could be the prediction
            _watch(label, "field")
    is_judged = judged_in(layout)
    for truth, partner in find_lone_truths(layout).items():
        if truth not in pairs.values() and not is_judged(Column(partner, truth.cells)):
            _watch(truth, "field")


def _watch(column: Column | None, role: UnreadRole) -> None:
    if column and column.role is None and column.meaning not in ("label", "expected"):
        column.role, column.could_be = "unread", role


def _candidates(layout: Layout) -> list[Column]:
    found = [
        column
        for column in layout.all(None, "label", "ignored")
        if column.meaning not in _NEITHER_SIDE
        and column.content not in ("nothing", "verdicts", "booleans")
        and not (column.tells_faults or is_measurement(column))
    ]
    return sorted(found, key=lambda column: column.plain_numbers is not None)[:_MOST_COLUMNS]


def _rows(column: Column) -> list[Any]:
    """The same few rows of every column."""
    cells = trimmed(column.cells.iloc[:: len(column.cells) // _ROWS + 1])
    return [cell if isinstance(cell, str) else None for cell in cells.tolist()]


def _agree(one: Sequence[set[str]], other: Sequence[set[str]]) -> bool:
    """Whether the rows share values more often than they do with the other rows."""
    rows = range(len(one))
    own = sum(bool(one[at] & other[at]) for at in rows)
    if own <= _AGREEMENT * len(one):
        return False
    chance = sum(bool(mine & theirs) for mine in one for theirs in other) / len(one)
    return own - chance > _AGREEMENT * len(one)


def _rankings(layout: Layout) -> Iterator[Pair]:
    """Lists of ids, beside a column that has some of those ids or is named as the relevant ones."""
    if "retrieved" in layout or any(names.names_retrieval(each.name) for each in layout.checks):
        return
    columns = [each for each in _candidates(layout) if not names.names_text(each.name)]
    if len(columns) < 2:
        return
    cells = {each: list(map(parse_structure, _rows(each))) for each in columns}
    named = [each for each in columns if names.names_relevant(each.name)]
    for column in columns:
        if column.role or column in named or not _lists_ids(cells[column]):
            continue
        others = (each for each in columns if each is not column)
        found = [each for each in others if _ranks(cells[column], cells[each])]
        has_ids = column.meaning != "context" and not column.recurs
        if found := found or named * has_ids:
            yield column, found[0]


def _lists_ids(cells: list[Any]) -> bool:
    lists = [ids for ids in map(list_ids, split_ids(cells)[0]) if ids]
    words = [len(id.split()) for ids in lists for id in ids]
    several = any(isinstance(cell, list) for cell in cells) or len(words) > 1.5 * len(lists)
    return bool(words) and several and median(words) <= _WORDS_OF_AN_ID


def _ranks(ranking: list[Any], relevant: list[Any]) -> bool:
    """Whether the first is the longer list, and often has an id of the second."""
    found, wanted = (
        [{*list_ids(cell)} - {""} for cell in each] for each in split_ids(ranking, relevant)
    )
    sizes = [fmean([len(ids) for ids in each if ids] or [0]) for each in (found, wanted)]
    return sizes[0] > 1.2 * sizes[1] and _agree(found, wanted)


def _predictions(layout: Layout) -> Iterator[Pair]:
    """Those that their names show, and then those that often equal another column."""
    has_fields = any(each.item_field for each in layout.columns)
    is_judged = judged_in(layout)
    free = [each for each in layout.all(None) if each.meaning not in (*_NEITHER_SIDE, "expected")]
    free = [each for each in free if not (is_measurement(each) or is_judged(each))]
    named: dict[Column, Column | None] = {}
    for column in (each for each in free if each.truth or not names.names_text(each.name)):
        truths = truths_of(column, layout.columns)
        if truths and (has_fields or column.typical_words <= WORDS_OF_A_CLASS):
            named[column] = truths[0]
        elif has_fields and _has_word(column, names.PREDICTIONS) and not _describes(column):
            named[column] = None
    taken = {*named, *named.values()}
    equal = {
        predicted: label
        for predicted, label in _equal_columns([x for x in _candidates(layout) if x not in taken])
        if predicted in free and (not has_results(layout) or _are_named_alike(predicted, label))
        if predicted.plain_numbers is None or has_fields or _are_values(predicted, label)
    }
    yield from named.items()
    # A lone answer beside a score or an accuracy is the one that it judges.
    judged = not has_fields and len(named) + len(equal) == 1 and _judges_answers(layout)
    for predicted, label in equal.items():
        if not judged or predicted.plain_numbers is not None:  # numbers are watched anyway
            yield predicted, label


def _equal_columns(columns: list[Column]) -> Iterator[tuple[Column, Column]]:
    """Each pair with its label last."""
    if len(columns) < 2:
        return
    values = {
        each: [{cell.casefold()} if cell else set() for cell in _rows(each)] for each in columns
    }
    for pair in combinations(columns, 2):
        if _agree(*(values[each] for each in pair)):
            predicted, label = sorted(pair, key=_side)
            yield predicted, label


def _are_values(predicted: Column, label: Column) -> bool:
    """Whether two columns of numbers are an answer and its label. They could be two scores."""
    return _side(label) > _side(predicted)


def _side(column: Column) -> int:
    is_label = column.meaning in ("label", "expected") or _has_word(column, names.HUMAN_TRUTHS)
    return is_label - _has_word(column, names.PREDICTIONS)


def _are_named_alike(predicted: Column, label: Column) -> bool:
    if names.names_text(predicted.name):
        return False
    if _has_word(predicted, _SIDES) or _has_word(label, _SIDES) or label.meaning == "label":
        return True
    return _has_word(predicted, frozenset(label.key.split("_"))) and not _describes(predicted)


def _has_word(column: Column, words: frozenset[str]) -> bool:
    return not words.isdisjoint(column.key.split("_"))


def _describes(column: Column) -> bool:
    name = column.name
    return names.names_metadata(name) or names.names_setting(name) or column.is_bookkeeping


def _judges_answers(layout: Layout) -> bool:
    judges = any(names.names_correctness(each.name) for each in layout.checks)
    return judges or any(role in layout for role in ("score", "status", "predicted", PREDICTED))
