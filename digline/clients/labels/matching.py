"""Labels that are lists or objects. They stay private, and what they score travels."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from digline.clients.store.journal import LABELS
from digline.clients.store.pooled import without_cases
from digline.clients.store.rematching import options_behind, texts_of, with_labels
from digline.clients.store.suite import SuiteStore
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.readers.documents import as_text
from digline.readers.names import folded
from digline.readers.options import ReadOptions
from digline.runs.items.equality import normalise, other_readings
from digline.runs.items.matching import Matcher, list_values, parse_structure
from digline.runs.labels import SCORED_AGAIN, VERDICT_KEYS, relabel
from digline.runs.matched import ITEMS, RANKINGS, Sides, matched_checks
from digline.runs.pseudonyms import Key
from digline.runs.run import Run
from digline.runs.storage import private
from digline.runs.tables import PAYLOAD, conform

_CONTEXT = 200
"""Further cases that are matched too, as the checks for misspelt ids and fields need many."""
_REPLACED = "replaced {}"


@dataclass(frozen=True)
class Rescored:
    verdicts: pd.DataFrame
    """Those that the labels change."""
    texts: pd.DataFrame
    """As payload: the new label of each of their cases, and the one that it replaces."""


def find_obstacle(store: SuiteStore, run: Run, sides: Sides, key: Key) -> str | None:
    """Why a run cannot be matched again, if it cannot."""
    if not (run.payload["field"] == sides.answer).any():
        return "its answers are not under private/ here. Restore its private file"
    if options_behind(run, sides, store.file.fields, key) is None:
        return "it was matched under other rules. Put those in the [fields] of suite.toml"
    return None


def score_labels(
    run: Run, sides: Sides, labels: pd.Series, options: ReadOptions, *, by_field: bool
) -> Rescored:
    """What these lists or objects, by case, change in a run that has its payload.

    With `by_field`, each sets only the fields that it names.
    """
    before = texts_of(run, sides.label)
    given = labels
    if by_field:
        old = before.reindex(labels.index).map(parse_structure)
        spell = _spelling_of_fields(pd.concat([texts_of(run, sides.answer), before]))
        given = labels.map(lambda each: {spell(name): v for name, v in each.items()})
        labels = pd.Series(list(map(_with_fields, old, given)), labels.index)
    if sides is ITEMS:
        _refuse_ambiguous(given, texts_of(run, sides.answer), Matcher(options.fields))
    texts = labels.map(as_text).astype("str")
    ids = run.cases["case_id"]
    part = without_cases(run, ids[~ids.isin(labels.index)].iloc[_CONTEXT:])
    new = with_labels(part, sides, texts, options).verdicts
    new = new[new["check"].isin(matched_checks(run, sides)) & new["case_id"].isin(labels.index)]
    if unfinished := new["case_id"][new["criteria"].isna()].nunique():
        raise DiglineError(
            f"In {counted(unfinished, 'case')}, a field of the label would still be a placeholder "
            "such as TBD. Give every such field its value, or leave those cases out."
        )
    was = new[VERDICT_KEYS].merge(part.verdicts, how="left", on=VERDICT_KEYS)["criteria"]
    changed = new[new["criteria"].to_numpy() != was.to_numpy()]
    rows = [
        pd.DataFrame({"case_id": each.index, "field": field, "text": each.array})
        for field, each in ((sides.label, texts), (_REPLACED.format(sides.label), before))
    ]
    payload = conform(pd.concat(rows), PAYLOAD)
    return Rescored(
        changed[[*VERDICT_KEYS, "status", *SCORED_AGAIN]],
        payload[payload["case_id"].isin(changed["case_id"])],
    )


def _refuse_ambiguous(labels: pd.Series, answers: pd.Series, matcher: Matcher) -> None:
    """A spreadsheet rewrites dates and numbers, and a right answer would then count as wrong."""

    def turns_on_reading(field: str, value: Any, answer: str) -> bool:
        rule = matcher.rule(field)
        if not isinstance(value, str) or not (readings := other_readings(value, rule)):
            return False
        values = list_values(parse_structure(answer))
        said = {normalise(each, rule) for name, each in values if name == field}
        return bool(readings & said) and normalise(value, rule) not in said

    doubtful = sum(
        any(turns_on_reading(field, value, answer) for field, value in list_values(label))
        for label, answer in zip(labels, answers.reindex(labels.index), strict=True)
    )
    if doubtful:
        raise DiglineError(
            f"In {counted(doubtful, 'case')}, the label has a date such as 02/04/2026 or a number "
            "such as 1.200, which can be read in two ways, and the answer is right under one of "
            "them. Write dates as 2026-04-02, and numbers as 1200 or 1.2."
        )


def _spelling_of_fields(texts: pd.Series) -> Callable[[str], str]:
    """Gives a field that was typed otherwise, such as `Total`, the name that the run has."""
    objects = (each for each in map(parse_structure, texts) if isinstance(each, dict))
    names = {str(name): None for each in objects for name in each}
    known = {folded(name): name for name in names}
    return lambda name: name if name in names else known.get(folded(name), name)


def _with_fields(label: Any, fields: dict[str, Any]) -> dict[str, Any]:
    label = label or {}
    if not isinstance(label, dict) or any(
        name.startswith(f"{key}.") and isinstance(value, dict | list)
        for name in fields
        for key, value in label.items()
        if name not in label
    ):
        raise DiglineError(
            "A field lies inside a list or an object of the label that it would correct. Give the "
            "whole label of each such case as JSON, in a table with no column `field`."
        )
    return label | fields


def carry_classes(run: Run, earlier: Iterable[Run]) -> Run:
    """A run whose empty labels are filled with those recorded for these runs of the same cases."""
    for old in earlier:
        labels = run.cases["case_id"].map(old.cases.set_index("case_id")["label"])
        run = relabel(run, labels.astype("str"), correct=False)[0]
    return run


def carry_labels(store: SuiteStore, run: Run, key: Key, same: Collection[str] = ()) -> Run:
    """A run that is not stored yet, under the lists and objects that were recorded for its cases.

    Those are the ones for all runs, and for the runs with the `same` cases. They fill an empty
    label, or replace the one that they corrected. Any other label stays.
    """
    paths = [
        LABELS.private_path(store.folder, store.suite, each.head.digest)
        for each in store.labels
        if each.head.record.matched and (not each.head.record.runs or any(map(each.covers, same)))
    ]
    recorded = [private.read_payload(path, key) for path in paths if path.is_file()]
    if not recorded or run.header.digest is not None:
        return run
    rows = pd.concat(recorded)
    rows = rows[rows["case_id"].isin(run.cases["case_id"])]
    for sides in (ITEMS, RANKINGS):
        if not (checks := matched_checks(run, sides)) or find_obstacle(store, run, sides, key):
            continue
        old = rows[rows["field"] == _REPLACED.format(sides.label)].groupby("case_id")["text"]
        replaced = {case: list(map(parse_structure, texts)) for case, texts in old}
        last = rows[rows["field"] == sides.label].groupby("case_id")["text"].last()
        own = texts_of(run, sides.label).reindex(last.index).map(parse_structure)
        known = run.verdicts[run.verdicts["check"].isin(checks) & run.verdicts["criteria"].notna()]
        labelled = set(known["case_id"])
        due = [
            case not in labelled or label in replaced.get(case, [])
            for case, label in zip(own.index, own, strict=True)
        ]
        if any(due) and (options := options_behind(run, sides, store.file.fields, key)) is not None:
            run = with_labels(run, sides, last[due], options)
    return run
