"""A table's rows, with the cells of each role read as the values that the role takes."""

from functools import partial

import numpy as np
import pandas as pd

from digline.readers.names import class_names, commonest_spellings, content_id, respelt
from digline.readers.tables import cells as read
from digline.readers.tables.column import Column
from digline.readers.tables.ids import is_turn
from digline.readers.tables.layout import Layout, joined, option_to_ignore
from digline.readers.tables.matched.date_order import HABITUAL
from digline.readers.tables.matched.structures import PAYLOAD_FIELDS
from digline.readers.tables.vocabulary import ROLES
from digline.runs.items.equality import read_day
from digline.runs.tables import VERDICTS


def _has_decimal_comma(layout: Layout) -> bool:
    numeric = layout.all("score", "threshold", "cost", "latency")
    return any(each.has_decimal_comma for each in numeric)


def _numbers(column: Column, decimal_comma: bool) -> pd.Series:
    if column.plain_numbers is not None and not decimal_comma:
        return column.plain_numbers
    return read.numbers(column.cells, decimal_comma=decimal_comma)


def read_rows(layout: Layout) -> pd.DataFrame:
    """Each column that has a role, typed and spelt our way."""
    decimal_comma = _has_decimal_comma(layout)
    own = {
        role: layout.get(role)
        for role in ROLES
        if role not in ("run", "score", "threshold", "date", "field", *PAYLOAD_FIELDS)
    }
    rows = pd.DataFrame(
        {role: _typed(layout, column, decimal_comma) for role, column in own.items() if column},
        index=layout.table.cells.index,
        copy=False,
    )
    if "case_id" not in rows:
        rows["case_id"] = respelt(layout.all("input")[0].text, content_id)
    conversation = [each for each in layout.ids if not is_turn(each)]
    if 0 < len(conversation) < len(layout.ids) and layout.is_open("cluster"):
        rows["cluster"] = joined(conversation)
    if "predicted" in rows and "label" in rows:
        rows["predicted"] = _in_the_labels_words(rows["predicted"], rows["label"])
        rows["predicted"] = _in_the_labels_dates(rows, layout.all("predicted")[0])
    numeric = layout.all("score") + layout.all("threshold")
    numbers = {slot_of(column): _numbers(column, decimal_comma) for column in numeric}
    # All at once: pandas warns at each of more than a hundred columns that are added one by one.
    columns = {name: rows[name] for name in rows.columns} | numbers
    return pd.DataFrame(columns, index=rows.index, copy=False)


def _typed(layout: Layout, column: Column, decimal_comma: bool) -> pd.Series:
    cells = column.cells
    match column.role:
        case "cost" | "latency" if column.plain_numbers is not None and not decimal_comma:
            return column.plain_numbers / (1 / column.unit)
        case "latency" if cells.dtype.kind == "m":
            return pd.to_timedelta(cells).dt.total_seconds()
        case "cost" | "latency":
            return read.amounts(cells, column.role, decimal_comma=decimal_comma, unit=column.unit)
        case "sample" | "judge_sample":
            values = _numbers(column, decimal_comma).fillna(0)
            largest = np.iinfo(VERDICTS[column.role][0]).max
            wrong = (values % 1 != 0) | ~values.between(0, largest)
            read.refuse(cells, wrong, f"give a whole number from 0 to {largest:,}.")
            return values
        case "confirmation":
            return _numbers(column, decimal_comma) == 1
        case "status":
            words = read.STATUS_WORDS | dict.fromkeys(read.CALL_WORDS, "ok")
            return _among(cells, words, "pass, fail, error or scored")
        case "direction":
            return _among(cells, read.DIRECTION_WORDS, "higher or lower")
        case "predicted" | "label":
            return class_names(read.texts(cells))
        case "case_id":
            return joined(layout.ids)
        case "check" | "group":
            return commonest_spellings(column.text)
    return column.text


def slot_of(column: Column) -> str:
    """The name under which the rows hold a column of scores or thresholds."""
    return f"{column.role} {column.check}" if column.check is not None else str(column.role)


def _among(cells: pd.Series, words: dict[str, str], allowed: str) -> pd.Series:
    found = read.meanings(cells, words)
    unknown = found.isna() & cells.notna()
    if unknown.any():
        problem = (
            f"unknown word. Use {allowed}. If the column means something else, set it aside: "
            f"{option_to_ignore(str(cells.name))}."
        )
        read.refuse(
            cells, unknown & respelt(read.trimmed(cells), read.unless_blank).notna(), problem
        )
    return found


def _in_the_labels_words(predicted: pd.Series, labels: pd.Series) -> pd.Series:
    """`true` or `1` is the class `yes` beside `yes` and `no`, and `good` is the class `pass`."""
    classes = labels.dropna().unique()
    alike = [read.synonyms(word) for word in classes[:3]]
    words = {each: word for word, same in zip(classes, alike, strict=False) for each in same}
    if not all(alike) or len(set(words.values())) != len(classes):
        return predicted
    return respelt(predicted, lambda word: words.get(word, word))


def _in_the_labels_dates(rows: pd.DataFrame, column: Column) -> pd.Series:
    """A prediction is spelt as its label where both are one day, as 2026-01-01 and 46023 are."""
    predicted = rows["predicted"]
    orders = [partial(read_day, month_first=each) for each in (False, True)]
    if not any(map(orders[0], rows["label"].dropna().unique().tolist())):
        return predicted
    labels = rows.groupby("case_id", dropna=False)["label"].transform("first")
    day_first, month_first = (respelt(predicted, day) == respelt(labels, day) for day in orders)
    # Without a whole year on either side, 13.1.10 and 1.13.10 may be two codes.
    dated = predicted.str.contains(r"\d{4}") | labels.str.contains(r"\d{4}")
    doubtful = dated & (day_first != month_first)
    if doubtful.sum() > HABITUAL * labels.count():
        problem = (
            "whether it equals its label depends on whether the day or the month comes first. "
            "Write the dates of both columns as 2026-03-31."
        )
        read.refuse(column.cells, doubtful, problem)
    return predicted.mask(dated & day_first & month_first, labels)
