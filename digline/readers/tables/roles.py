"""Giving every column of a table a role: as the user says, then by its name and its content."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from digline.readers.dates import AmbiguousDate, read_dates
from digline.readers.names import column_key
from digline.readers.options import ReadOptions
from digline.readers.tables import refusals
from digline.readers.tables import vocabulary as names
from digline.readers.tables.cells import DIRECTION_WORDS, BadCell
from digline.readers.tables.column import Column
from digline.readers.tables.faults import find_lists_of_faults, reports_fault
from digline.readers.tables.ids import find_cases, find_id_parts
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.structures import await_labels, find_items, find_structures
from digline.readers.tables.nested import flatten, inner_names
from digline.readers.tables.pairs import find_pairs, hold_pairs, judged_in, truths_of
from digline.readers.tables.result_columns import (
    find_results,
    has_results,
    only_calls_are_judged,
    scores_of_words,
)
from digline.readers.tables.systems import find_systems_and_checks, keep_systems_apart
from digline.readers.tables.table import Known, Table
from digline.readers.tables.unmatched import watch_unmatched
from digline.runs.direction import implied_direction
from digline.runs.header import UnreadRole

_MOST_SECONDS = 100
"""A latency with no unit whose median is above this could as well be in milliseconds."""
_LATENCY = re.compile(r"(total_)?(latency|latenza|(response|execution)_time)(_(ms|s|sec|seconds))?")


def recogniser(options: ReadOptions) -> Known:
    """Tells the names that mark a table's header."""
    named = {column_key(name) for name in options.names}
    typed = set(options.names)
    longest = max([60, *map(len, options.names)]) + 10

    @cache
    def is_known(name: str) -> bool:
        if options.key and named and named.intersection(options.keys_of(name)):
            return True
        if len(name) > longest or not any(map(str.isalpha, name)):
            return name in typed
        short = len(name.split()) <= 3 and not re.search(r"[,;\t|:]", name)
        known = column_key(name) in named or names.meaning_of(name)
        return bool(known or (short and (names.names_metric(name) or names.names_score(name))))

    return is_known


def assign_roles(table: Table, options: ReadOptions) -> Layout:
    """The layout of a table, in which no column is left without a role."""
    options = _without_pseudonyms(options, table)
    layout = Layout(flatten(table, options.names), options)
    find_pairs(layout)
    _apply_options(layout)
    hold_pairs(layout)
    _claim_by_name(layout)
    rival_ids = find_cases(layout)
    find_structures(layout)
    find_systems_and_checks(layout)
    find_id_parts(layout)
    find_results(layout)
    if not has_results(layout):
        find_items(layout, layout.claim("output"))
    if not has_results(layout) or only_calls_are_judged(layout):
        await_labels(layout)
    if not has_results(layout):
        find_lists_of_faults(layout)
    watch_unmatched(layout)
    for field in names.FIELDS:
        layout.claim(field, partial(_is_field, field=field))
    _give_remaining_roles(layout)
    refusals.refuse_split_decimals(layout)
    refusals.require_results(layout)
    if rival_ids:
        raise layout.ambiguity("case_id", rival_ids)
    refusals.require_cases(layout)
    refusals.refuse_ranked_rows(layout)
    keep_systems_apart(layout)
    return layout


def _without_pseudonyms(options: ReadOptions, table: Table) -> ReadOptions:
    """A pseudonym stands for a column or, failing that, for a key inside one."""
    return options.spelt_as(map(str, table.cells)).spelt_as(inner_names(table))


def _apply_options(layout: Layout) -> None:
    options = layout.options
    for role, given in options.columns.items():
        unit = names.LATENCY_UNITS.get(role)
        for name, column in layout.locate(given):
            column.role, column.named = "latency" if unit else role, True
            column.check = name if role == "score" else None
            column.unit = unit or _latency_unit(column) or 1.0
            layout.id_parts += [column] * (role == "case_id")
    for column in layout.all(None):
        if options.ignores(column.name) or options.columns.get(column.meaning or "") == ():
            column.role = "ignored"
        elif options.direction_of(column.name) and column.meaning not in ("score", "status"):
            column.role, column.named = "score", True
            column.check = names.check_name(column.name) if _is_usual(column) else column.name


def _is_usual(column: Column) -> bool:
    return names.names_metric(column.name) or names.names_score(column.name)


def _claim_by_name(layout: Layout) -> None:
    """The roles that describe a row. A column that only shares a word with one is passed over."""
    if "run" not in layout:
        for column in layout.named_as("run"):
            column.role = "run" if not column.sample.str.startswith("{").any() else None
    tests: dict[str, Callable[[Column], bool]] = {
        "check": lambda column: not column.holds_scores,
        "sample": lambda column: column.content == "numbers",
        "direction": lambda column: column.words <= DIRECTION_WORDS.keys(),
        **dict.fromkeys(("threshold", "group", "cluster", "cost", "judge_sample"), lambda _: True),
    }
    for role, fits in tests.items():
        found = [each for each in layout.named_as(role) if each.key == role or fits(each)]
        if role in ("check", "group"):
            found = [each for each in found if each.content != "verdicts"]
        layout.claim_first(role, found)
    if "judge_sample" in layout:
        layout.claim("confirmation")
    layout.claim("date", lambda column: _is_date(column, layout))
    if latency := layout.claim("latency", _is_latency):
        latency.unit = _latency_unit(latency) or 1.0


def _is_date(column: Column, layout: Layout) -> bool:
    """Unless the table is to be split by it, a column with anything but past dates is not one."""
    if column.meaning != "date" or layout.options.by_month:
        return column.meaning == "date"
    try:
        with suppress(AmbiguousDate):  # the other rows may show the order
            if read_dates(column.cells.dropna().head()).isna().all():
                return False
        return bool(column.dates.size)
    except AmbiguousDate:
        return True
    except BadCell:
        return False


def _latency_unit(column: Column) -> float | None:
    word = column_key(column.name).rpartition("_")[2]
    units = {"ms": 0.001, "millis": 0.001, "milliseconds": 0.001, "min": 60.0, "minutes": 60.0}
    return 1.0 if word in ("s", "sec", "secs", "seconds", "secondi") else units.get(word)


def _is_latency(column: Column) -> bool:
    if column.meaning != "latency" and not (
        _LATENCY.fullmatch(column.key) and column.content == "numbers"
    ):
        return False
    if _latency_unit(column) or column.cells.dtype.kind == "m":
        return True
    return not column.numbers.dropna().median() > _MOST_SECONDS


def _is_field(column: Column, field: str) -> bool:
    leaf = column.name.rpartition(".")[2]
    meaning = column.meaning or names.meaning_of(leaf)
    if column.name.startswith(("reference", "expected")) and meaning == "output":
        meaning = "expected"
    if field in ("reason", "error") and meaning == field:
        return not column.holds_scores
    return field == ("expected" if meaning == "label" else meaning)


def _kind_of_words(column: Column) -> UnreadRole | None:
    """What a column holds, if it is words that no direction would turn into scores."""
    if column.content != "words" or column.tells_faults or scores_of_words(column, levels=True):
        return None
    is_constant = column.distinct == 1 and not column.text.hasnans
    return "setting" if is_constant and not any(map(implied_direction, column.words)) else "words"


def _give_remaining_roles(layout: Layout) -> None:
    is_judged = judged_in(layout)
    for column in layout.all(None):
        if column is layout.columns[0] and re.fullmatch(r"(unnamed_0)?", column.key):
            column.role = "metadata"  # the index that pandas saves
        elif is_judged(column) and truths_of(column, layout.columns):
            column.role = "text"
        else:
            column.role = _remaining_role(column)
        column.could_be = _kind_of_words(column) if column.role == "unread" else None


def _remaining_role(column: Column) -> str:
    """Whatever could be a result is `unread`, so that the gate notices when it moves."""
    if column.meaning in ("case_id", "run", "input", "context", "expected", "output"):
        return "text"
    if column.tells_faults:
        # Where no cell is empty, one of the words may stand for "no fault".
        has_classes = column.content == "words" and reports_fault(column).all()
        return "unread" if has_classes else "text"
    if names.names_bad_items(column.name):
        return "unread"
    if names.names_metadata(column.name) and column.content not in ("verdicts", "booleans"):
        # A length from 0 to 1 is the score of a check of length.
        of_length = names.last_word(column.name) in ("length", "lunghezza")
        return "unread" if of_length and column.lies_within(0, 1) else "metadata"
    if names.names_setting(column.name) and not (
        column.holds_scores and column.lies_within(-1, 100)
    ):
        return "metadata"
    if column.is_bookkeeping or column.content == "identifiers" or column.cells.dtype.kind in "mM":
        return "metadata"
    is_text = column.content == "text" or (
        names.names_text(column.name) and not column.holds_scores
    )
    return "text" if is_text else "unread"
