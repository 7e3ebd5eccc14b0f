"""Verdicts from a table's ranked ids and the relevant ones."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from digline.readers.tables.cells import refuse
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.id_lists import (
    as_list,
    id_of,
    is_made_of,
    is_scored,
    list_ids,
    may_be_distances,
    split_ids,
)
from digline.readers.tables.matched.items import read_structures
from digline.readers.tables.matched.misspelling import refuse_misspelt_ids
from digline.readers.tables.table import for_rows
from digline.runs.items.matching import digest_items
from digline.stats import ranking

NOT_GRADES = "give a list of the relevant ids, or an object with a numeric grade for each id."
_ID = r"""(?:'[^']*'|"[^"]*"|\d+)"""
_PRINTED_SET = re.compile(rf"\{{{_ID}(?:, {_ID})+\}}")
_GRADE_KEYS = ("grade", "relevance", "score")


def retrieval_verdicts(layout: Layout, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The rows of each retrieval metric, at each `k`. With nothing relevant there is no score."""
    retrieved, relevant = layout.all("retrieved")[0], layout.all("relevant")[0]
    written = for_rows(retrieved.cells, rows)
    refuse(
        written,
        np.array(list(map(_is_set, written.tolist()))),
        "this is a set, which has no order. Give the retrieved ids as a list, best first.",
    )
    cells = [read_structures(column, rows, strict=True) for column in (retrieved, relevant)]
    found, wanted = split_ids(*cells)
    ranked, graded = list(map(list_ids, found)), list(map(read_grades, wanted))
    refuse(
        written,
        np.array(["" in ids for ids in ranked]),
        "a retrieved passage has no id. Give a list of ids, or of objects with an `id`.",
    )
    refuse(
        written,
        np.array(may_be_distances(found)),
        "the numbers beside the ids rise in every row, so they may be distances or ranks, where "
        "the lowest is best. Give each cell as a list of the ids, best first.",
    )
    refuse(
        for_rows(relevant.cells, rows),
        np.array([each is None for each in graded]),
        NOT_GRADES,
    )
    case_ids = rows["case_id"].tolist()
    known = {case: each for case, each in zip(case_ids, graded, strict=True) if each}
    grades = [each or known.get(case, {}) for case, each in zip(case_ids, graded, strict=True)]
    refuse_misspelt_ids(layout.table.source, ranked, grades)
    refuse(
        for_rows(relevant.cells, rows),
        np.array(_find_joined(cells[1], ranked, graded)),
        "an id that is never retrieved is made of others that are, as in `a1 and a2` or `1. a1`. "
        "Give only the ids, with semicolons between them. If it is one id, write the cell as a "
        "JSON list.",
    )
    gains, judged = ranking.relevance_tables(ranked, grades)
    status = pd.Series(None, rows.index, dtype="str").mask(
        np.asarray(~judged.any(axis=1)), "unlabelled"
    )
    shared = rows.drop(columns="failed").assign(
        status=status.mask(rows["failed"], "error"),
        criteria=pd.Series([digest_items(each) if each else None for each in grades], rows.index),
        direction="higher",
    )
    for k in layout.options.k or (None,):
        scores = {
            "recall_at_k": ranking.recall_at_k(gains, judged, k),
            "precision_at_k": ranking.precision_at_k(gains, k or [len(ids) or 1 for ids in ranked]),
            "hit_rate": ranking.hit_rate(gains, k),
            "reciprocal_rank": ranking.reciprocal_rank(gains, k),
            "ndcg": ranking.ndcg(gains, judged, k),
        }
        for name, score in scores.items():
            check = f"{name.removesuffix('_at_k')}_at_{k}" if k else name
            yield shared.assign(check=check, score=score)


def _find_joined(
    cells: list[Any], ranked: list[list[str]], graded: list[dict[str, float] | None]
) -> list[bool]:
    """The cells of text in which several ids were not told apart, so that none could match."""
    typed = [
        ids if ids and isinstance(x, str) else {} for x, ids in zip(cells, graded, strict=True)
    ]
    retrieved = {id for ids in ranked for id in ids} if any(typed) else set()
    unmatched = {id for ids in typed for id in ids} - retrieved
    joined = {id for id in unmatched if is_made_of(id, retrieved)}
    return [not joined.isdisjoint(ids) for ids in typed]


def _is_set(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_PRINTED_SET.fullmatch(cell))
    return isinstance(cell, set | frozenset) and len(cell) > 1


def read_grades(value: Any) -> dict[str, float] | None:
    """The grade of each relevant id in a cell that has been split; None where one is no number."""
    if isinstance(value, dict):
        grades = {id_of(id): grade or 0 for id, grade in value.items()}
    else:
        grades = {id_of(each): _grade(each) for each in as_list(value)}
    if "" in grades or not all(
        isinstance(g, int | float) and abs(g) < 1e9 for g in grades.values()
    ):
        return None
    return {id: float(grade) for id, grade in grades.items() if grade > 0}


def _grade(value: Any) -> Any:
    if is_scored(value):
        return value[1]
    return (
        next((value[key] for key in _GRADE_KEYS if key in value), 1) if type(value) is dict else 1
    )
