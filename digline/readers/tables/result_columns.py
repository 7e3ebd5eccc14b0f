"""Which columns of a table are results: scores, verdicts, and predictions with their labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from digline.readers.names import column_key
from digline.readers.tables import vocabulary as names
from digline.readers.tables.cells import CALL_WORDS, STATUS_WORDS, VERDICT_WORDS, meanings
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.structures import has_lists
from digline.readers.tables.pairs import WORDS_OF_A_CLASS, claim_field_pairs, truths_of
from digline.runs.direction import SCORE_WORDS, implied_direction
from digline.runs.tables import STATUSES

_LONGEST_CLASS = 60
_VERDICTS = {"higher": "pass", "lower": "fail"}
_LEVELS = {"low": "0", "basso": "0", "medium": "0.5", "medio": "0.5", "high": "1", "alto": "1"}


def has_results(layout: Layout) -> bool:
    """Whether the roles given so far are enough to judge a case."""
    predicts = "predicted" in layout and "label" in layout
    return bool(layout.all("score")) or "status" in layout or predicts or has_lists(layout)


def find_results(layout: Layout) -> None:
    """Give their roles to the columns that are surely results."""
    _translate_judgements(layout)
    _find_score(layout)
    _find_classes(layout)
    status = (
        sorted(layout.named_as("status"), key=_is_vague)[:1] if layout.is_open("status") else []
    )
    for column in layout.free(lambda each: status and each not in status and _tells_of_calls(each)):
        column.role = "call status"
    is_check = _test_of_checks(layout)
    for column in layout.free(lambda each: each not in status and is_check(each)):
        column.role, column.check = "score", names.check_name(column.name)
    _drop_free_text(layout, judged=bool(status or layout.all("score")) or "status" in layout)
    for column in status:
        _settle_status(column, layout)
    for column in layout.free(lambda each: each.content == "verdicts" and _describes_call(each)):
        column.role = "call status"
    if "check" in layout:
        _settle_long_table(layout)
    if not claim_field_pairs(layout):
        _find_unnamed_classes(layout)
    _name_checks(layout)
    _attach_to_checks(layout)


def _find_unnamed_classes(layout: Layout) -> None:
    """Predictions and labels under other names, where no check judges the answers."""
    if not has_results(layout):
        _find_classes_by_words(layout)
    elif only_calls_are_judged(layout):
        _find_named_classes(layout)
    elif _only_scores_beside_classes(layout):
        _find_answers(layout)


def _translate_judgements(layout: Layout) -> None:
    """Under the name of a result, `factual` is a pass and `hallucinated` a failure."""
    for at, column in enumerate(layout.columns):
        named = column.role == "score"
        if not (named or (column.role is None and names.names_verdict(column.name))):
            continue
        if column.content == "words" and (words := scores_of_words(column, levels=named)):
            cells = meanings(column.cells, words).rename(column.name)
            layout.columns[at] = replace(column, cells=cells)


def scores_of_words(column: Column, *, levels: bool) -> dict[str, str]:
    """The verdict or, with `levels`, the score of each word. Empty unless every word has one."""
    if levels and column.words <= _LEVELS.keys():
        return dict(_LEVELS)
    words = {
        word: VERDICT_WORDS.get(word) or _VERDICTS.get(implied_direction(word) or "", "")
        for word in column.words
    }
    return words if all(words.values()) else {}


def _find_score(layout: Layout) -> None:
    if "score" in layout.options.columns and any(each.named for each in layout.all("score")):
        return
    found = layout.named_as("score")
    if len(found) > 1 and column_key(found[0].name) == column_key(found[1].name):
        raise layout.ambiguity("score", found[:2])
    # With a remark such as `(refusals)`, it is a check of that name.
    found = [column for column in found if implied_direction(column.name)]
    is_check = _test_of_checks(layout)
    others = any(column not in found and is_check(column) for column in layout.all(None))
    layout.claim(
        "score",
        lambda column: (
            column in found and (column.holds_scores or column.key == "score" or not others)
        ),
    )


def _is_vague(status: Column) -> bool:
    """Whether a status may be that of the call, so that a column such as `passed` comes first."""
    return status.key in ("status", "stato") and not status.words <= {*STATUSES}


def _test_of_checks(layout: Layout) -> Callable[[Column], bool]:
    named = bool(layout.options.columns.get("score"))
    return partial(_is_check, scores_named=named, has_score="score" in layout)


def _is_check(column: Column, *, scores_named: bool, has_score: bool) -> bool:
    """The surer a name is, the less is asked of the cells below it."""
    name = column.name
    if column.meaning in ("label", "expected", "input", "context", "case_id", "predicted"):
        return False
    if column.key == "score" and not scores_named:
        return True
    if column.content == "verdicts":
        of_the_case = names.TRUTHS.intersection(column.key.split("_")[:1]) - {"actual", "correct"}
        remark = names.names_text(name) and column.words <= CALL_WORDS
        return not (of_the_case or remark or _describes_call(column))
    if column.tells_faults:
        return False
    if column.content == "nothing":
        return names.names_metric(names.last_word(name, SCORE_WORDS)) or (
            names.names_metric(name) and not (names.names_text(name) or names.names_setting(name))
        )
    if not column.holds_scores or column.meaning in names.FIELDS:
        return False
    if names.names_metric(name):
        return True
    if scores_named:
        return False
    if names.names_score(name):
        return column.lies_within(-100, 100)
    if column.content == "booleans" and name.partition(".")[0] in ("checks", "assertions"):
        return True
    is_verdict = column.meaning == "status" and column.key != "success"
    plain = is_verdict or (not has_score and column.key != "success")
    quality = names.names_quality(name, anywhere=column.content == "booleans")
    return plain and quality and column.lies_within(0, 1)


def _describes_call(column: Column) -> bool:
    """Whether a status such as `success` says only that there was an answer."""
    if column.key == "success":
        return column.content != "verdicts"
    passing = {word for word in column.words if VERDICT_WORDS.get(word) not in ("fail", "error")}
    return names.names_state(column.name) and bool(passing) and passing <= CALL_WORDS - {"ok"}


def _settle_status(column: Column, layout: Layout) -> None:
    known = [word in STATUS_WORDS or word in CALL_WORDS for word in column.words]
    if column.content == "nothing" and column.key != "status":
        return
    if has_results(layout) and layout.options.direction_of(column.name):
        column.role, column.check, column.named = "score", column.name, True
    elif not has_results(layout):
        is_score = column.content == "numbers" and not all(known)
        column.role = "score" if is_score and layout.is_open("score") else "status"
    elif column.key == "success" and "threshold" in layout:
        column.role = "status"
    elif _describes_call(column) and (column.key == "success" or "score" not in layout):
        column.role = "call status"
    elif column.content == "numbers" and not all(known):
        if _test_of_checks(layout)(column):
            column.role, column.check = "score", column.key
    elif any(known) or not known:
        column.role = "status"


def _settle_long_table(layout: Layout) -> None:
    """Where rows name the checks, one column holds their scores and one their verdicts."""
    for role, verdicts in (("status", True), ("score", False)):
        found = [each for each in layout.checks if (each.content == "verdicts") == verdicts]
        found = [each for each in layout.checks if each.named and role == "score"] or found
        found = [each for each in found if not (each.named and verdicts)]
        if len(found) == 1 and role not in layout:
            found[0].role, found[0].check = role, None
    layout.claim("score", lambda column: column.key in ("value", "valore", "result", "risultato"))


def _find_classes(layout: Layout) -> None:
    layout.claim("predicted")
    layout.claim("label")
    # `actual` is the truth beside a prediction, and the prediction beside what was expected.
    lacking = [role for role in ("label", "predicted") if role not in layout]
    if len(lacking) == 1:
        layout.claim(lacking[0], lambda column: column.key in ("actual", "reale"))
    if "predicted" in layout:
        layout.claim_first("label", layout.named_as("expected"))


def _drop_free_text(layout: Layout, *, judged: bool) -> None:
    """A whole answer is no class: two of them differ even when both are right."""
    label, predicted = layout.get("label"), layout.get("predicted")
    if not label or label.named or (predicted and predicted.named):
        return
    if not predicted:
        if label.key != "label" and (label.text.str.len() > _LONGEST_CLASS).any():
            label.role = None
        return
    if label.sample.str.match(r"[\[{]").all() and label.distinct and not judged:
        return
    recurs = label.distinct > 0 and label.recurs
    longest = label.sample.str.count(r"\S+").max() if label.distinct else WORDS_OF_A_CLASS
    wordy = label.typical_words > (1 if judged else WORDS_OF_A_CLASS) and not recurs
    rambles = predicted.typical_words > longest + 1 and not (recurs and predicted.meaning)
    ours = (label.key, predicted.key) == ("label", "predicted")
    if (wordy or rambles) and not (ours and label.typical_words <= WORDS_OF_A_CLASS):
        label.role = "expected" if "expected" not in layout else "text"
        predicted.role = "output" if "output" not in layout else "text"


def only_calls_are_judged(layout: Layout) -> bool:
    """Whether the only result so far is a status of nothing but `ok` and `error`."""
    status = layout.get("status")
    return bool(status and not status.named and not layout.all("score") and _tells_of_calls(status))


def _tells_of_calls(status: Column) -> bool:
    """Whether a status holds nothing but such words as `ok` and `error`."""
    return _is_vague(status) and all(
        word in CALL_WORDS or VERDICT_WORDS.get(word) == "error" for word in status.words
    )


def _find_named_classes(layout: Layout) -> bool:
    """Claim a pair such as `predicted_intent` and `true_intent`, if there is one."""

    def truths(column: Column) -> list[Column]:
        return truths_of(column, layout.free())

    if "label" not in layout and (predicted := layout.claim("predicted", truths)):
        layout.claim_first("label", truths(predicted))
        _drop_free_text(layout, judged=False)
        return True
    return False


def _find_classes_by_words(layout: Layout) -> None:
    """A pair of columns with one subject, or else an answer and its label."""
    if not _find_named_classes(layout):
        layout.claim_first("label", layout.named_as("expected"))
        _find_answers(layout)
        _drop_free_text(layout, judged=False)


def _only_scores_beside_classes(layout: Layout) -> bool:
    """Whether the labels are classes, and no column says if an answer is of the right one."""
    label = layout.get("label")
    judged = "score" in layout or "status" in layout or "check" in layout
    judged = judged or any(each.content != "numbers" or each.named for each in layout.checks)
    return label is not None and not judged and 2 * label.distinct <= len(label.cells)


def _find_answers(layout: Layout) -> None:
    """An answer that is usually one of the labels is a prediction."""
    if label := layout.get("label"):
        layout.claim(
            "predicted",
            lambda each: (
                (each.meaning == "output" or names.PREDICTIONS & {*each.key.split("_")})
                and each.sample.str.lower().isin(label.text.str.lower()).mean() >= 0.5
            ),
        )


def _name_checks(layout: Layout) -> None:
    """Make the names of the checks distinct."""
    uses = Counter(column.check for column in layout.checks)
    uses.update(["score"] * ("score" in layout or "status" in layout))
    for column in layout.checks:
        if uses[column.check] > 1 and not column.named:
            column.check = column.name
    for check, count in Counter(column.check for column in layout.checks).items():
        if count > 1:
            raise layout.duplicate(str(check))


def _attach_to_checks(layout: Layout) -> None:
    """Give `tone_threshold` and `tone_reason` to the check `tone` or `tone_score`."""
    by_stem: dict[str, list[tuple[str, Column]]] = defaultdict(list)
    for column in layout.free():
        for mark in re.finditer("_", column.key):
            role = names.meaning_of(column.key[mark.end() :])
            if role in ("threshold", "reason"):
                by_stem[column.key[: mark.start()]].append((role, column))
    for scores in layout.checks:
        attached = set()
        for role, column in by_stem[re.sub("_(score|value)$", "", scores.key)]:
            if column.role is None and role not in attached:
                column.role, column.check = role, scores.check
                attached.add(role)
