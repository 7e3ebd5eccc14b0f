"""Whether an id that two samples share names one case. Each may number its cases from 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from digline.runs.labels import VERDICT_KEYS, identify_labels
from digline.runs.run import Run
from digline.runs.tables import FAIL, PASS, STATUSES, encode
from digline.stats.arrays import Ints

_SHIFTS = range(1, 25)
"""Rows this far apart show what a file's order explains, as when its labels are sorted or cycle."""
_ROWS_FOR_SHIFT = 2_000
_CLEAR = 3.5
"""Standard deviations of a sign test. Unrelated samples pass it about once in 10,000 pairs."""
MOST_EDITED = 0.05
"""Of a run's answers. Where more differ, a system has answered its cases again."""
_FEW_EDITS = 4
"""A sign test can show a loss from five changed answers on."""


def digest_texts(texts: pd.Series) -> Ints:
    """A number for each text, the same in every run; 0 where there is none."""
    codes, names = pd.factorize(texts)
    return np.append(pd.util.hash_array(names.to_numpy(object)).view(np.int64), 0)[codes]


@dataclass(frozen=True)
class Sample:
    """What a run knows of each of its cases, as numbers in which 0 stands for nothing."""

    run: Run

    @cached_property
    def labels(self) -> Ints:
        return digest_texts(identify_labels(self.run).fillna(self.run.cases["expectation"]))

    @cached_property
    def answers(self) -> dict[str, Ints]:
        """By check: the predictions, or else the scores, or else pass and fail."""
        rows, ids = self.run.verdicts, self.run.cases["case_id"]
        status = encode(rows["status"], STATUSES)
        score = rows["score"].to_numpy()
        score = np.where(np.isnan(score) & np.isin(status, (PASS, FAIL)), status == PASS, score)
        value = np.where(np.isnan(score), 0, pd.util.hash_array(score + np.pi).view(np.int64))
        value = np.where(rows["predicted"].notna(), digest_texts(rows["predicted"]), value)
        check, names = pd.factorize(rows["check"])
        sums = np.zeros((len(names), len(ids)), dtype=np.int64)
        np.add.at(sums, (check, encode(rows["case_id"], ids)), value * ~rows["confirmation"])
        return dict(zip(names, sums, strict=True))


@dataclass(frozen=True)
class Agreement:
    """One kind of value under the shared ids, where both samples have it."""

    old: Ints
    new: Ints

    @classmethod
    def of(cls, old: Ints, new: Ints) -> "Agreement":
        known = (old != 0) & (new != 0)
        return cls(old[known], new[known])

    @cached_property
    def differing(self) -> int:
        return int((self.old != self.new).sum())

    @property
    def varies(self) -> bool:
        return bool((self.old != self.old[:1]).any())

    @property
    def is_close(self) -> bool:
        """Nearer to full agreement than to chance: Cohen's kappa is at least one half."""
        old, new = (pd.Series(each).value_counts(normalize=True) for each in (self.old, self.new))
        return not self.differing or 2 * self.differing <= len(self.old) * (1 - (old * new).sum())

    @property
    def is_clear(self) -> bool:
        """Close in a way that neither chance nor the order of the rows explains."""
        equal = self.old == self.new
        old, new = self.old[:_ROWS_FOR_SHIFT], self.new[:_ROWS_FOR_SHIFT]
        shift = max(_SHIFTS, key=lambda by: (np.roll(old, by) == new).sum())
        shifted = np.roll(self.old, shift) == self.new
        gained, lost = int((equal & ~shifted).sum()), int((shifted & ~equal).sum())
        is_halved = 2 * self.differing <= (~shifted).sum()
        return bool(is_halved and gained - lost > _CLEAR * (gained + lost) ** 0.5)


def _find_offsets(old: Ints, new: Ints) -> set[int]:
    """By how many rows the first or the last half of `old` has moved, if `new` has it whole."""
    half, text = len(old) // 2, new.tobytes()
    found = {
        start: text.find(old[start : start + half].tobytes()) for start in (0, len(old) - half)
    }
    return {at // new.itemsize - start for start, at in found.items() if at >= 0}


class Overlap:
    """The cases that two samples have under the same ids."""

    def __init__(self, old: Sample, new: Sample) -> None:
        self.old, self.new = old, new
        place = encode(new.run.cases["case_id"], old.run.cases["case_id"])
        self.in_old, self.in_new = place[place >= 0], np.flatnonzero(place >= 0)

    @property
    def size(self) -> int:
        return len(self.in_new)

    @property
    def is_large(self) -> bool:
        return 2 * self.size >= min(len(self.old.run.cases), len(self.new.run.cases))

    @cached_property
    def labels(self) -> Agreement:
        return Agreement.of(self.old.labels[self.in_old], self.new.labels[self.in_new])

    @cached_property
    def answers(self) -> list[Agreement]:
        return [
            Agreement.of(self.old.answers[check][self.in_old], values[self.in_new])
            for check, values in self.new.answers.items()
            if check in self.old.answers
        ]

    @cached_property
    def evidence(self) -> list[Agreement]:
        """The labels and each check's answers, where there is anything to compare."""
        return [each for each in (self.labels, *self.answers) if len(each.old)]

    @cached_property
    def edits(self) -> int:
        """How many cases have another answer. A score that moved with its label is none."""
        relabelled, *answers = ((a != b) & (a != 0) & (b != 0) for a, b in self._columns)
        return int((np.any(answers, axis=0) & ~relabelled).sum())

    def are_old_rows(self, *, accepted: bool) -> bool:
        """Whether they are rows that came again, perhaps edited, and were not asked again.

        Only verdicts are corrected in any number, and then in an audit and not its reference.
        """
        if self.edits > _FEW_EDITS and (accepted or self.old.labels.any()):
            return False
        return self.edits <= MOST_EDITED * max((len(x.old) for x in self.answers), default=0)

    @property
    def _deciding(self) -> list[Agreement]:
        """A case keeps its label, though another version may answer it otherwise."""
        return [self.labels] if self.labels.varies else self.evidence

    @cached_property
    def is_clear(self) -> bool:
        return any(each.is_clear for each in self.evidence)

    @property
    def is_close(self) -> bool:
        return bool(self.evidence) and all(each.is_close for each in self._deciding)

    @property
    def is_equal(self) -> bool:
        return bool(self.evidence) and not any(each.differing for each in self._deciding)

    @property
    def has_equal_column(self) -> bool:
        """Whether the labels, or one check's answers, vary and are the same in every case."""
        return any(each.varies and not each.differing for each in self.evidence)

    @property
    def is_renumbered(self) -> bool:
        """Whether half of the old rows or more are here again, in their order, under other ids."""
        for a, b in self._whole_columns:
            for offset in _find_offsets(a, b) if a.any() else ():
                rows = np.arange(max(0, -offset), min(len(a), len(b) - offset))
                kept_ids = (self.in_new - self.in_old == offset).sum()
                if 2 * kept_ids < len(rows) and Agreement.of(a[rows], b[rows + offset]).is_clear:
                    return True
        return False

    @property
    def varies(self) -> bool:
        return any(each.varies for each in self.evidence)

    @property
    def only_adds(self) -> bool:
        """Whether the new sample has every case, label and answer of the old one."""
        old, new = self.old, self.new
        if self.size < len(old.run.cases) or old.answers.keys() - new.answers.keys():
            return False
        return all(((a == b) | (a == 0)).all() for a, b in self._columns)

    @property
    def late(self) -> tuple[int, int]:
        """How many cases have a label that the old sample lacks, and how many other results."""
        labels, *answers = ((a == 0) & (b != 0) for a, b in self._columns)
        return int(labels.sum()), int((np.any(answers, axis=0) & ~labels).sum())

    @cached_property
    def filled_in(self) -> Ints:
        """The positions, in the new sample, of the cases that gained a value and changed none."""
        gained = np.any([(a == 0) & (b != 0) for a, b in self._columns], axis=0)
        changed = np.any([(a != 0) & (a != b) for a, b in self._columns], axis=0)
        positions: Ints = self.in_new[gained & ~changed]
        return positions

    @property
    def _whole_columns(self) -> list[tuple[Ints, Ints]]:
        """The labels, and then each check's answers, of all the cases of either sample."""
        old, new = self.old, self.new
        checks = old.answers.keys() & new.answers.keys()
        return [(old.labels, new.labels), *((old.answers[c], new.answers[c]) for c in checks)]

    @property
    def _columns(self) -> list[tuple[Ints, Ints]]:
        """Those of the shared cases, row by row."""
        return [(a[self.in_old], b[self.in_new]) for a, b in self._whole_columns]

    @property
    def is_identical(self) -> bool:
        """Whether the two have the same rows, in whatever order."""
        runs = self.old.run, self.new.run
        if not self.size == len(runs[0].cases) == len(runs[1].cases):
            return False
        old, new = (
            [
                run.cases.set_index("case_id").sort_index(),
                run.verdicts.drop(columns="stated").set_index(VERDICT_KEYS).sort_index(),
                run.unread.sort_index(),
            ]
            for run in runs
        )
        return all(a.equals(b) for a, b in zip(old, new, strict=True))


def _are_same(old: Sample, new: Sample) -> bool:
    """As was settled when the later was stored, or else as their labels and answers show."""
    a, b = old.run.header, new.run.header
    if settled := b.overlaps.get(str(a.id)) or a.overlaps.get(str(b.id)):
        return settled != "other"
    if a.kind == b.kind == "capture":  # their ids are digests of the requests
        return True
    if any("other" not in (how, b.overlaps.get(id, "other")) for id, how in a.overlaps.items()):
        return True  # both have the cases of a third run, such as the accepted one
    found = Overlap(old, new)
    return found.is_clear or (found.is_equal and found.is_large and found.varies)


def trace_cases(runs: Sequence[Run]) -> list[Ints]:
    """For each case of each run, the position of the first of these runs that has that case."""
    sizes = [len(run.cases) for run in runs]
    case = pd.factorize(pd.concat([run.cases["case_id"] for run in runs], ignore_index=True))[0]
    owner = np.repeat(np.arange(len(runs)), sizes)
    recurs = np.bincount(case)[case] > 1
    case = pd.factorize(case[recurs])[0]
    first = np.full((len(runs), case.max(initial=-1) + 1), -1, dtype=np.int32)
    first[owner[recurs], case] = owner[recurs]
    samples = list(map(Sample, runs))
    for earlier, later in combinations(range(len(runs)), 2):
        shared = (first[earlier] >= 0) & (first[later] == later)
        if shared.any() and _are_same(samples[earlier], samples[later]):
            first[later, shared] = first[earlier, shared]
    owner[recurs] = first[owner[recurs], case]
    return np.split(owner, np.cumsum(sizes)[:-1])
