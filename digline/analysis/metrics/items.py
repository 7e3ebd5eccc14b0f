"""What each case contributes where its answer has several fields or items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from digline.analysis.metrics.contributions import MOST_CLASSES, Contributions, Tallies
from digline.analysis.metrics.definition import Metric, Tally, metrics_from
from digline.analysis.replicates import Replicates
from digline.runs.items.counts import Entries, read_counts
from digline.runs.spelling import find_spelling
from digline.runs.tables import ERROR
from digline.stats.arrays import Bools, Floats, Ints, divide, one_where_known, sums


def metrics_of_items() -> list[Metric]:
    """The metrics of a class that need no true negatives, of which items have none."""
    unknown = Tally(n=np.full(1, np.nan), tp=np.ones(1), fp=np.ones(1), fn=np.ones(1))
    return [each for each in metrics_from("classes") if not np.isnan(each.value(unknown)).any()]


@dataclass(frozen=True)
class ItemCounts:
    """The counts of one check's answers. Each case weighs one, shared among its samples."""

    side: Replicates
    as_wrong: Bools | None = None
    """The rows in which every expected item counts as a wrong value, whatever was answered."""

    @cached_property
    def known(self) -> Bools:
        """The rows that enter the counts."""
        rows = self.side.rows
        has_counts = False if rows.counts is None else pd.notna(rows.counts)
        return np.asarray((rows.status != ERROR) & has_counts)

    @cached_property
    def counted(self) -> Bools:
        """The cases that have such a row."""
        return self.side.total(self.known) > 0

    @cached_property
    def entries(self) -> Entries:
        """Those of the `known` rows."""
        texts = self.side.rows.counts
        found = read_counts([] if texts is None else np.where(self.known, texts, np.array(None)))
        if self.as_wrong is None:
            return found
        tp, fp, fn = found.counts
        wrong = [0 * tp, np.maximum(fp, tp + fn), tp + fn]
        return found._replace(counts=np.where(self.as_wrong[found.row], wrong, found.counts))

    @cached_property
    def weight(self) -> Floats:
        """Of each entry: its row's share of its case."""
        return divide(1, self.side.total(self.known))[self.side.rows.case[self.entries.row]]

    def largest_fields(self, cases: Bools) -> list[str]:
        """The fields with most expected items in these cases, by name; none if it is just one."""
        row, field, (tp, _, fn), names = self.entries
        support = sums(field, (tp + fn) * cases[self.side.rows.case[row]], len(names))
        largest = np.argsort(-support, kind="stable")[:MOST_CLASSES]
        return sorted(names[at] for at in largest if support[at] and len(names) > 1)

    def _of_field(self, field: str | None) -> tuple[Ints, Floats]:
        row, code, counts, names = self.entries
        if field is None:
            return row, counts
        field = find_spelling(field, names)
        mine = np.flatnonzero(code == (names.index(field) if field in names else -1))
        return row[mine], counts[:, mine]

    def tally(self, field: str | None = None) -> Tallies:
        """The items of one field, or of all."""
        row, counts = self._of_field(field)
        by_row = [np.where(self.known, sums(row, each, len(self.known)), np.nan) for each in counts]
        if self.as_wrong is not None and self.known.any():
            # An answer that left no counts is held to those of the average one.
            usual, silent = np.nanmean(by_row[0] + by_row[2]), self.as_wrong & ~self.known
            by_row = [
                np.where(silent, n, each) for n, each in zip((0, usual, usual), by_row, strict=True)
            ]
        by_case, table = (
            _tally(*map(gather, by_row)) for gather in (self.side.case_means, self.side.table)
        )
        return Tallies(by_case, table, self.side.runs, field, of_items=True)

    def tally_right(self, field: str | None = None) -> Tallies:
        """For the source `labels`: an answer is correct when no item is wrong or missed."""
        row, (_, fp, fn) = self._of_field(field)
        right = sums(row, fp + fn, len(self.known)) == 0
        values = np.where(self.known, right, np.nan)
        values = values if self.as_wrong is None else np.where(self.as_wrong, 0, values)
        by_case, table = (
            Tally(n=one_where_known(each), correct=each)
            for each in (self.side.case_means(values), self.side.table(values))
        )
        return Tallies(by_case, table, self.side.runs)


def _tally(tp: Floats, fp: Floats, fn: Floats) -> Tally:
    return Tally(n=tp * np.nan, tp=tp, fp=fp, fn=fn)


def item_metrics(items: ItemCounts, fields: Sequence[str]) -> Iterator[Contributions]:
    """Every metric over all items, and then for each of these fields."""
    for field in (None, *fields):
        yield from map(items.tally(field).contributions, metrics_of_items())
