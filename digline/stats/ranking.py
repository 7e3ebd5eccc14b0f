"""Retrieval metrics, for many queries at once.

`gains` has one row per query and one column per rank: the relevance of the document at that rank.
`judged` has one row per query: the relevance of every document that was judged for it, retrieved
or not, in any order. Both are padded with zeros. Relevance may be binary or graded, and a document
is relevant when its grade is above zero. `k=None` takes the whole ranking.

References
----------
Manning, Raghavan and Schütze (2008), Introduction to Information Retrieval, chapter 8.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from digline.stats.arrays import Floats, divide

METRIC_NAME = re.compile(
    r"(recall(?=_at)|precision(?=_at)|hit_rate|reciprocal_rank|ndcg)(?:_at_(?:k|(\d+)))?"
)
"""How a check of one of these metrics is named. The groups are the metric and any `k`."""


def relevance_tables(
    rankings: Sequence[Sequence[str]], grades: Sequence[Mapping[str, float]]
) -> tuple[Floats, Floats]:
    """Build `gains` and `judged` from each query's ranked ids and its grades by id.

    A document that is retrieved again takes up its rank and gains nothing.

    Returns
    -------
    gains, judged : ndarray

    Examples
    --------
    >>> relevance_tables([["b", "a", "a"]], [{"a": 2, "c": 1}])
    (array([[0., 2., 0.]]), array([[2., 1.]]))
    """
    unused = map(dict, grades)
    gains = [
        [left.pop(id, 0) for id in ranking] for ranking, left in zip(rankings, unused, strict=True)
    ]
    return _pad(gains), _pad([list(each.values()) for each in grades])


def _pad(rows: Sequence[Sequence[float]]) -> Floats:
    lengths = np.array([len(row) for row in rows], dtype=int)
    table = np.zeros((len(rows), lengths.max(initial=0)))
    table[np.arange(table.shape[1]) < lengths[:, None]] = [each for row in rows for each in row]
    return table


def _hits(gains: Floats, k: int | None = None) -> Floats:
    return np.asarray((gains[:, :k] > 0).sum(axis=1), dtype=float)


def precision_at_k(gains: Floats, k: int | ArrayLike) -> Floats:
    """The share of the first `k` ranks that hold a relevant document. An empty rank is a miss.

    `k` may differ by query: the lengths of the rankings give the precision of all that was
    retrieved.

    Returns
    -------
    ndarray
        One value per query; NaN where `k` is 0.

    Examples
    --------
    >>> precision_at_k(np.array([[0, 2, 0]]), 4)
    array([0.25])
    """
    within = np.arange(gains.shape[1]) < np.reshape(k, (-1, 1))
    return divide(_hits(gains * within), k)


def recall_at_k(gains: Floats, judged: Floats, k: int | None = None) -> Floats:
    """The share of the relevant documents that are among the first `k`.

    Returns
    -------
    ndarray
        One value per query; NaN where no document is relevant.

    Examples
    --------
    >>> recall_at_k(np.array([[0, 2, 0]]), np.array([[2, 1]]), 2)
    array([0.5])
    """
    return divide(_hits(gains, k), _hits(judged))


def hit_rate(gains: Floats, k: int | None = None) -> Floats:
    """Whether a relevant document is among the first `k`.

    Returns
    -------
    ndarray
        1 or 0 for each query. The mean is the hit rate.

    Examples
    --------
    >>> hit_rate(np.array([[0, 2], [1, 0]]), 1)
    array([0., 1.])
    """
    return np.minimum(_hits(gains, k), 1)


def reciprocal_rank(gains: Floats, k: int | None = None) -> Floats:
    """One over the rank of the first relevant document, and 0 if none is among the first `k`.

    Returns
    -------
    ndarray
        One value per query. The mean is the MRR.

    Examples
    --------
    >>> reciprocal_rank(np.array([[0, 2], [0, 0]]))
    array([0.5, 0. ])
    """
    relevant = gains[:, :k] > 0
    return np.asarray((relevant / np.arange(1, relevant.shape[1] + 1)).max(axis=1, initial=0))


def ndcg(gains: Floats, judged: Floats, k: int | None = None) -> Floats:
    """Normalised discounted cumulative gain: grades over log2(rank + 1), against the best order.

    Returns
    -------
    ndarray
        One value per query; NaN where no document is relevant.

    References
    ----------
    Järvelin and Kekäläinen (2002), Cumulated gain-based evaluation of IR techniques. The gain is
    the grade itself and the discount is trec_eval's.

    Examples
    --------
    >>> ndcg(np.array([[0, 1]]), np.array([[1]])).round(3)
    array([0.631])
    """
    return divide(_dcg(gains[:, :k]), _dcg(-np.sort(-judged, axis=1)[:, :k]))


def _dcg(gains: Floats) -> Floats:
    return np.asarray(np.maximum(gains, 0) @ (1 / np.log2(np.arange(gains.shape[1]) + 2)))
