"""A stored run under the labels that were recorded apart from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from digline.clients.labels.ledger import StoredLabels
from digline.runs.header import Labelling
from digline.runs.labels import Change, relabel, rescore
from digline.runs.run import Run
from digline.runs.storage import labels
from digline.runs.storage.rows import Rows
from digline.runs.storage.travelling import Stored
from digline.runs.tables import decode, encode


@dataclass(frozen=True)
class LabelSet:
    """One record, whose rows are read when a run first needs them."""

    head: StoredLabels

    @cached_property
    def _tables(self) -> tuple[dict[str, str], dict[str, Rows]]:
        return labels.read_rows(self.head)

    @cached_property
    def classes(self) -> pd.Series:
        """Labels by case, both as pseudonyms."""
        return pd.Series(self._tables[0], pd.Index(self._tables[0], dtype="str"), dtype="str")

    def verdicts(self, run_id: str) -> Rows | None:
        """Those that its lists and objects gave in one run."""
        return self._tables[1].get(run_id)

    def pseudonyms(self, run_id: str) -> list[str]:
        """Those that it can bring into one run."""
        rows = self.verdicts(run_id)
        return [*self.classes.unique(), *(rows.pseudonyms() if rows else ())]

    def covers(self, run_id: str) -> bool:
        return not self.head.record.runs or run_id in self.head.record.runs


def labels_for(stored: Stored, rows: pd.Series, names: Mapping[str, str]) -> pd.Series:
    """For each case of a run, its label in `rows` under the name that is shown."""
    codes, classes = pd.factorize(rows)
    place = encode(stored.rows.cases["case_id"].series(), rows.index)
    codes = codes[place]
    codes[place < 0] = -1
    return decode(codes, [names.get(each, each) for each in classes])


def apply_labels(
    run: Run, stored: Stored, sets: Sequence[LabelSet], names: Mapping[str, str], *, correct: bool
) -> Run:
    """The run with each record applied in turn. Unless `correct`, no label replaces another."""
    applied = []
    for each in (each for each in sets if each.covers(stored.record.id)):
        change = Change()
        if len(each.classes):
            run, change = relabel(run, labels_for(stored, each.classes, names), correct=correct)
        if rows := each.verdicts(stored.record.id):
            run, more = rescore(run, rows.frames(names)[1], correct=correct)
            change |= more
        if change:
            applied.append(
                Labelling(
                    digest=each.head.digest,
                    by=each.head.record.by,
                    time=each.head.record.time,
                    added=len(change.added),
                    corrected=len(change.corrected),
                )
            )
    return replace(run, header=replace(run.header, labellings=tuple(applied))) if applied else run
