"""One check's verdicts as arrays, and as a table of cases by replicates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from digline.runs.run import Run
from digline.runs.tables import ERROR, FAIL, PASS, SCORED, STATUSES, UNLABELLED, encode
from digline.stats.arrays import SLACK, Bools, Floats, Ints, by_replicate, distinct, divide


@dataclass(frozen=True, kw_only=True)
class Verdicts:
    """Verdicts, with positions in place of names."""

    case: Ints
    run: Ints
    sample: Ints
    status: Ints
    score: Floats
    threshold: Floats
    predicted: Ints
    stated: Bools
    confirmation: Bools
    counts: NDArray[np.object_] | None = None
    """Of each answer's items, as `Run.verdicts` holds them; None where no row has any."""

    def __getitem__(self, which: Bools | Ints) -> Self:
        if which.dtype == bool and which.all():
            return self
        return type(self)(**{k: v[which] for k, v in vars(self).items() if v is not None})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        if any(part.counts is not None for part in parts):
            parts = [
                replace(p, counts=np.full(len(p.case), None)) if p.counts is None else p
                for p in parts
            ]
        names = [name for name, values in vars(parts[0]).items() if values is not None]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


def verdicts_by_check(
    run: Run, number: int, checks: Sequence[str], case: Ints, classes: pd.Index
) -> Iterator[Verdicts]:
    """The rows of each of `checks` in turn, so that only one check is copied at a time.

    `case` is the position of each verdict's case.
    """
    verdicts = run.verdicts
    every = Verdicts(
        case=case,
        run=np.broadcast_to(np.int32(number), len(verdicts)),
        status=encode(verdicts["status"], STATUSES).astype(np.int8),
        predicted=encode(verdicts["predicted"], classes),
        **{
            name: verdicts[name].to_numpy()
            for name in ("sample", "score", "threshold", "stated", "confirmation")
        },
    )
    counted = verdicts["counts"].notna().to_numpy()
    check = encode(verdicts["check"], checks).astype(np.min_scalar_type(len(checks)))
    check[every.status == UNLABELLED] = len(checks)  # after them all, and left out
    order = np.argsort(check, kind="stable").astype(np.int32)
    for positions in np.split(order, np.cumsum(np.bincount(check, minlength=len(checks))))[
        : len(checks)
    ]:
        rows = every[positions]
        if counted[positions].any():
            counts = verdicts["counts"].take(positions).to_numpy(dtype=object)
            rows = replace(rows, counts=counts)
        yield rows


def call_values(runs: Sequence[Run], column: str, cases: Sequence[Ints]) -> Verdicts:
    """The `cost` or `latency` of each call that recorded it, in the place of a score.

    `cases` holds, for each run, the position of each verdict's case.
    """
    parts = []
    for number, run in enumerate(runs):
        rows, values = run.verdicts, run.verdicts[column].to_numpy()
        known = ~np.isnan(values) & ~rows["confirmation"].to_numpy()
        size = int(np.count_nonzero(known))
        which = slice(None) if size == len(known) else known  # a slice copies nothing
        constants = {"run": number, "status": SCORED, "threshold": np.nan, "predicted": -1}
        constants |= {"stated": False, "confirmation": False}
        parts.append(
            Verdicts(
                case=cases[number][which],
                sample=rows["sample"].to_numpy()[which],
                score=values[which],
                **{name: np.broadcast_to(value, size) for name, value in constants.items()},
            )
        )
    return Verdicts.join(parts)


@dataclass(frozen=True)
class Replicates:
    """The rows of one check, in one or more runs, summed up for each of `cases` cases."""

    rows: Verdicts
    cases: int

    def total(self, values: Floats | Bools | None = None) -> Floats:
        return np.bincount(self.rows.case, values, self.cases).astype(float, copy=False)

    @cached_property
    def asked(self) -> Floats:
        return self.total()

    @cached_property
    def judged(self) -> Floats:
        return self.total(self.rows.status != ERROR)

    @cached_property
    def passed(self) -> Floats:
        return self.total(self.rows.status == PASS)

    @cached_property
    def failed(self) -> Floats:
        return self.total(self.rows.status == FAIL)

    @cached_property
    def share(self) -> Floats:
        return divide(self.passed, self.passed + self.failed)

    @cached_property
    def mean(self) -> Floats:
        return self.case_means(self.rows.score)

    @cached_property
    def graded(self) -> bool:
        """Whether the scores say anything that pass and fail do not."""
        status, score = self.rows.status, self.rows.score
        return bool(((status == SCORED) | ((status != ERROR) & (score != 0) & (score != 1))).any())

    @cached_property
    def score_range(self) -> Floats:
        """How far each case's scores lie apart; 0 where they do not vary."""
        if not len(self.runs):
            return np.zeros(self.cases)
        columns = by_replicate(self.scores)
        width = np.fmax.reduce(columns) - np.fmin.reduce(columns)
        return np.where(width > SLACK * np.abs(self.mean), width, 0)

    @cached_property
    def unstable(self) -> Bools:
        """The cases that both passed and failed."""
        return (self.passed > 0) & (self.failed > 0)

    @cached_property
    def passing(self) -> Floats:
        """For each row: 1 for a pass, 0 for a fail, else NaN."""
        return np.array([1, 0, np.nan, np.nan])[self.rows.status]

    @cached_property
    def _columns(self) -> tuple[Ints, Ints]:
        column, runs = np.zeros(len(self.rows.case), dtype=np.int32), list[int]()
        for run in (numbers := pd.unique(self.rows.run)):
            mine = self.rows.run == run if len(numbers) > 1 else slice(None)
            within, width = _number_replicates(self.rows.case[mine], self.rows.sample[mine])
            column[mine] = len(runs) + within
            runs += [int(run)] * width
        return column, np.array(runs, dtype=int)

    @property
    def runs(self) -> Ints:
        """The run of each replicate."""
        return self._columns[1]

    def table(self, values: Floats) -> Floats:
        """One value per row, as cases by replicates; NaN where missing.

        Repeats of the judge on one output are one sample of the system, so they are averaged.
        """
        width, known = len(self.runs), ~np.isnan(values)
        place = (self.rows.case.astype(np.int64) * width + self._columns[0])[known]
        size = self.cases * width
        means = divide(np.bincount(place, values[known], size), np.bincount(place, minlength=size))
        return means.reshape(self.cases, width)

    def find_folded(self) -> Bools:
        """The rows of a case's extra samples, which `table` averages with its earlier ones."""
        place = self.rows.case.astype(np.int64) * len(self.runs) + self._columns[0]
        first = np.full(self.cases * len(self.runs), np.iinfo(np.int32).max, dtype=np.int32)
        np.minimum.at(first, place, self.rows.sample)
        return np.asarray(self.rows.sample > first[place])

    def case_means(self, values: Floats) -> Floats:
        """One value per row, averaged within each case; NaN where it has none."""
        known = ~np.isnan(values)
        return divide(self.total(np.where(known, values, 0)), self.total(known))

    @cached_property
    def scores(self) -> Floats:
        return self.table(self.rows.score)

    @cached_property
    def verdicts(self) -> Floats:
        return self.table(self.passing)

    @cached_property
    def repeats(self) -> Ints:
        """In how many replicates each case was judged."""
        return np.asarray(np.count_nonzero(~np.isnan(self.scores), axis=1))


def _number_replicates(case: Ints, sample: Ints) -> tuple[Ints, int]:
    """Each row's replicate, and their number: as many as the typical case has samples.

    Where sample numbers are not shared between cases, each case's are counted from 0, and the
    extra samples of a few cases are folded in.
    """
    if sample.min() == sample.max():
        return np.zeros(len(sample), dtype=np.int32), 1
    code, numbers = pd.factorize(sample, sort=True)
    pair = case.astype(np.int64) * len(numbers) + code
    pairs = distinct(pair)
    counts = np.bincount(pairs // len(numbers))
    width = int(np.quantile(counts[counts > 0], 0.5, method="higher"))
    if len(numbers) == width:
        return code, width
    rank = np.arange(len(pairs)) - (np.cumsum(counts) - counts)[pairs // len(numbers)]
    return rank[np.searchsorted(pairs, pair)] % width, width
