"""Verdicts from a table's rows: a row per verdict, or a column per check."""

from functools import partial

import pandas as pd

from digline.readers.tables import cells as read
from digline.readers.tables.building.rows import slot_of
from digline.readers.tables.building.scales import scaled
from digline.readers.tables.building.statuses import (
    with_awaited,
    with_plain_statuses,
    with_stated_verdicts,
)
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.items import merge_fields, with_answer_totals
from digline.readers.tables.matched.structures import PREDICTED, has_lists
from digline.readers.tables.matched.verdicts import match_lists, states_verdicts
from digline.readers.tables.table import for_rows
from digline.runs.direction import implied_direction
from digline.runs.tables import VERDICTS

DEFAULT_CHECK = VERDICTS["check"][1]


def read_verdicts(layout: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each row of the table and each column of results."""
    checks = layout.checks
    by_field = PREDICTED in layout and "field" in layout
    rows = with_answer_totals(rows) if by_field else rows
    own = rows[[name for name in rows if " " not in str(name)]]
    shared = own.drop(columns=["score", "status", "predicted"], errors="ignore")
    score = layout.get("score")
    thresholds = {each.check: each for each in layout.all("threshold")}
    judged = partial(_judged, layout=layout, failed=_failed_calls(layout))
    parts = []
    if not score and len(checks) == 1 and checks[0].check in _renamed(layout):
        shared = own
    elif (
        score
        or states_verdicts(layout, own)
        or ("predicted" in own and ("label" in own or not checks or _states_classes(layout)))
    ):
        part = own if "check" in own or not checks else own.assign(check=DEFAULT_CHECK)
        parts.append(judged(part, score))
        if score:
            shared = shared.drop(columns=["threshold", "direction"], errors="ignore")
    for column in checks:
        name = shared["check"] + f": {column.check}" if "check" in shared else column.check
        part = shared.assign(check=name, score=rows[slot_of(column)])
        if threshold := thresholds.get(column.check):
            part["threshold"] = rows[slot_of(threshold)]
        if "check" in shared:  # a column may belong to only some of the rows' checks
            filled = for_rows(column.text, rows).notna()
            part = part[part["check"].isin(part["check"][filled].unique())]
        parts.append(judged(part, column))
    if by_field:
        parts = list(map(merge_fields, parts))
    if has_lists(layout):
        matched = match_lists(layout, judged(own, None))
        parts = [p if "check" in p else p.assign(check=DEFAULT_CHECK) for p in parts] + matched
    return pd.concat(parts) if len(parts) > 1 else parts[0]


def column_of_check(layout: Layout, check: str) -> str | None:
    """The `check` of the column that a check's scores are in; None for the column `score`."""
    own = (each.check for each in layout.checks)
    return next((name for name in own if name == check or check.endswith(f": {name}")), None)


def _renamed(layout: Layout) -> set[str | None]:
    """The checks that stand for `score`, and so take its statuses and predictions."""
    named = layout.options.columns.get("score", ())
    return {*named, *(each.check for each in layout.checks if each.meaning == "score")}


def _failed_calls(layout: Layout) -> list[pd.Series]:
    """For each column that says how the calls went, the rows whose call gave no answer."""
    calls = layout.all("call status")
    return [read.meanings(each.cells, read.VERDICT_WORDS) == "error" for each in calls]


def _judged(
    rows: pd.DataFrame, scores: Column | None, *, layout: Layout, failed: list[pd.Series]
) -> pd.DataFrame:
    """One check's rows, with the verdicts, scale and direction that its column states."""
    if "status" in rows:
        rows = with_plain_statuses(rows)
    if scores:
        rows = scaled(with_stated_verdicts(rows, scores), scores)
        direction = layout.options.direction_of(scores.name)
        in_name = implied_direction(scores.name)
        if in_name != implied_direction(scores.check or DEFAULT_CHECK):
            direction = direction or in_name
        if direction and "direction" not in rows:
            rows = rows.assign(direction=direction)
    for column in filter(None, [scores, layout.get("status") if "status" in rows else None]):
        rows = with_awaited(rows, column)
    for calls in failed:
        status = rows.get("status", pd.Series(None, rows.index, dtype="str"))
        rows = rows.assign(status=status.mask(for_rows(calls, rows), "error"))
    return rows


def _states_classes(layout: Layout) -> bool:
    """Whether the predictions are plainly classes, which labels may score later."""
    column = layout.all("predicted")[0]
    return column.named or (column.key == "predicted" and column.recurs)
