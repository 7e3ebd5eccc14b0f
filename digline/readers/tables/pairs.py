"""Pairs of columns that hold a prediction and its truth, as `total_pred` and `total_true` do."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from digline.readers.names import column_key
from digline.readers.tables import vocabulary as names
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.structures import EXPECTED, PREDICTED
from digline.runs.spelling import without_remark

WORDS_OF_A_CLASS = 4
_HELD = "held for a pair"
_WORD = re.compile(r"[^\W_]+")
_CORRECT = frozenset({"correct", "corretto", "corretta"})


class _Pair(NamedTuple):
    field: str
    predicted: Column
    truth: Column


def subject(column: Column, markers: frozenset[str]) -> set[str] | None:
    """The other words of a name that has one of the `markers`: `intent` of `predicted_intent`."""
    words = set(column.key.split("_"))
    return words - markers - {"ground"} if words & markers else None


def truths_of(column: Column, others: list[Column]) -> list[Column]:
    """The columns that hold the right values of a column such as `predicted_intent`."""
    if column.stem is not None:
        return [column.truth] if column.truth and column.truth in others else []
    # `actual` is the truth beside a prediction, and the prediction beside what was expected.
    of = subject(column, names.PREDICTIONS) or subject(column, frozenset({"actual"}))
    if not of:
        return []
    truths = names.TRUTHS - {*column.key.split("_")}
    return [
        each
        for each in others
        if each is not column and of in (subject(each, truths), {each.key})
        # `intent_correct` says whether the intent is right, unless that is a yes or a no itself.
        if "correct" not in each.key or each.holds_scores == column.holds_scores
    ]


def judged_in(layout: Layout) -> Callable[[Column], bool]:
    """Tells whether a check such as `date_ok` speaks for a prediction such as `date_pred`."""
    checked = {frozenset(of) for each in layout.checks if (of := subject(each, names.AGREEMENTS))}
    markers = names.PREDICTIONS | {"actual"}
    return lambda column: frozenset(subject(column, markers) or ()) in checked


def find_pairs(layout: Layout) -> None:
    """Mark the pairs before any role is given, so that `Status (extracted)` is no status."""
    columns = layout.columns
    if any(names.names_ranking(each.name) for each in columns):
        columns = [each for each in columns if not names.names_relevant(each.name)]
    bracketed = list(_pairs_by_remarks(columns))
    taken = {column for pair in bracketed for column in pair[1:]}
    worded = _pairs_by_words([each for each in columns if each not in taken and not each.meaning])
    pairs = [pair for pair in (*bracketed, *worded) if _is_field(pair)]
    if any(_says_correct(each.truth) and not _is_flag(each.truth) for each in pairs):
        pairs = [each for each in pairs if not _is_verdict(each.truth) or _is_flag(each.predicted)]
    else:
        pairs = [each for each in pairs if not _is_verdict(each.truth)]
    # A lone `predicted_score` is a score, whatever stands beside it.
    if all(map(_is_doubtful, pairs)) or (len(pairs) == 1 and not _side(pairs[0].predicted)):
        return
    for field, predicted, truth in pairs:
        predicted.truth = truth
        predicted.stem = truth.stem = field
    for column in columns:
        is_half = len(pairs) > 1 and _side(column) == "predicted"
        if column.stem is not None or (is_half and names.meaning_of(_stem(column)) != "predicted"):
            column.key, column.meaning, column.paired = column_key(column.name), None, True


def hold_pairs(layout: Layout) -> None:
    """Keep the columns of pairs from other roles, until `claim_field_pairs`."""
    for column in layout.free(lambda each: each.paired):
        column.role = _HELD


def claim_field_pairs(layout: Layout) -> bool:
    """Take several pairs as the fields of one answer. A single pair is left to be classes."""
    for column in layout.all(_HELD):
        column.role = None
    if not (layout.is_open("predicted") and layout.is_open("label")) or PREDICTED in layout:
        return False
    pairs: dict[str, _Pair] = {}
    is_judged = judged_in(layout)
    for pair in _pairs_among(layout.free()):
        if _is_field(pair) and not is_judged(pair.predicted):
            pairs.setdefault(pair.field, pair)
    if len(pairs) < 2:
        return False
    for field, predicted, truth in pairs.values():
        predicted.role, truth.role = PREDICTED, EXPECTED
        predicted.item_field = truth.item_field = field
    return True


def find_lone_truths(layout: Layout) -> dict[Column, str]:
    """The columns that are named like the fields' labels, with the name of the missing answer."""
    answers = {each.item_field: each.name for each in layout.all(PREDICTED)}
    markers = {}
    for truth in (each for each in layout.all(EXPECTED) if each.item_field):
        said, true = (set(_WORD.findall(x)) for x in (answers[truth.item_field], truth.name))
        if len(said - true) == len(true - said) == 1:
            markers[(true - said).pop()] = (said - true).pop()
    present = {column_key(each.name) for each in layout.columns}
    lone = {}
    for column in layout.all(None, "unread") if markers else ():
        partner = _WORD.sub(lambda word: markers.get(word[0], word[0]), column.name)
        if column_key(partner) not in present and not (column.meaning or _is_verdict(column)):
            lone[column] = partner
    return lone


def is_measurement(column: Column) -> bool:
    """Whether a column such as `actual_tokens` describes the call, and predicts nothing."""
    return "actual" in column.key and names.names_metadata(column.name)


def _pairs_among(columns: list[Column]) -> Iterator[_Pair]:
    for column in columns:
        for truth in truths_of(column, columns)[:1]:
            yield _Pair(column.stem or _field_of(column), column, truth)


def _pairs_by_words(columns: list[Column]) -> Iterator[_Pair]:
    """Those in which a word marks each side, as in `Predicted total` and `total_true`."""
    markers = names.PREDICTIONS | names.TRUTHS | {"ground"}
    alike = defaultdict(list)
    for column in columns:
        alike[frozenset(column.key.split("_")) - markers].append(column)
    for group in alike.values():
        yield from (pair for pair in _pairs_among(group) if subject(pair.truth, names.TRUTHS))


def _pairs_by_remarks(columns: list[Column]) -> Iterator[_Pair]:
    """Those whose names differ only in brackets, as `Rent (AI)` and `Rent (correct)` do."""
    stems: dict[str, dict[str | None, Column]] = {}
    for column in columns:
        stems.setdefault(_stem(column), {}).setdefault(_side(column), column)
    for stem, sides in stems.items():
        for predicted, truth in names.PAIRED_SIDES:
            if stem and predicted in sides and truth in sides:
                yield _Pair(stem, sides[predicted], sides[truth])
                break


def _side(column: Column) -> str | None:
    return names.side_in_remark(column.name)


def _stem(column: Column) -> str:
    return column_key(without_remark(column.name) if _side(column) else column.name)


def _is_field(pair: _Pair) -> bool:
    field, predicted, truth = pair
    # Two whole answers differ even when both are right.
    is_prose = names.names_text(field) and truth.typical_words > WORDS_OF_A_CLASS
    is_metric = not _says_predicted(predicted) and names.names_metric(field)
    return not (is_prose or is_measurement(predicted) or (is_metric and predicted.holds_scores))


def _is_doubtful(pair: _Pair) -> bool:
    """Whether one column has a role by its own name, as `Score` has beside `Score (expected)`."""
    field, predicted, truth = pair
    if not (names.meaning_of(field) or names.names_score(field) or names.names_metadata(field)):
        return False
    if field in (column_key(predicted.name), column_key(truth.name)):
        return True
    return not _says_predicted(predicted) and (predicted.holds_scores or names.names_text(field))


def _says_predicted(column: Column) -> bool:
    return not names.PREDICTIONS.isdisjoint(column_key(column.name).split("_"))


def _says_correct(column: Column) -> bool:
    return not _CORRECT.isdisjoint(column_key(column.name).split("_"))


def _is_flag(column: Column) -> bool:
    return column.content in ("verdicts", "booleans") or column.words <= {"0", "1"}


def _is_verdict(truth: Column) -> bool:
    """Whether a column such as `total_correct` may say if the value is right, not what is."""
    return _says_correct(truth) and truth.content != "nothing" and _is_flag(truth)


def _field_of(predicted: Column) -> str:
    """`total` of `total_pred`. After a dot, as in `predicted.lines.net`, it is spelt as it is."""
    markers = names.PREDICTIONS if subject(predicted, names.PREDICTIONS) else {"actual"}
    head, _, path = predicted.name.partition(".")
    if head.lower() in markers:
        return path
    return "_".join(word for word in predicted.key.split("_") if word not in markers)
