"""A run with its real ids and its texts, and what those say of another run's cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from digline.clients.audit.period import month_of
from digline.clients.store.rematching import texts_of
from digline.clients.store.same_cases import MOST_EDITED, Agreement, Overlap, Sample, digest_texts
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.runs.matched import ITEMS, RANKINGS
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord
from digline.runs.storage.travelling import Stored


@dataclass(frozen=True)
class Known:
    store: SuiteStore
    stored: Stored
    given: Run | None = None
    """With its real ids and its texts, while it is not written yet."""

    @property
    def record(self) -> RunRecord:
        return self.stored.record

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.store.run(self.stored, travelling=True))

    @cached_property
    def real(self) -> Run:
        return self.given or self.store.run(self.stored, travelling=False)

    def __str__(self) -> str:
        name = "another run in this file" if self.given else f"run {self.record.id}"
        return f"{name} of {self.record.time:%Y-%m-%d}"


def share_a_month(old: Known, new: Known) -> bool:
    return month_of(old.record.time) == month_of(new.record.time)


def refuse_renumbered(overlaps: Sequence[tuple[Known, Overlap]], new: Known) -> None:
    """Row numbers shift as a log grows, and its cases would then count twice."""
    for old, found in overlaps:
        if (found.size and found.is_renumbered) or _have_texts_moved(old, new):
            raise DiglineError(
                f"The run of {new.record.time:%Y-%m-%d} has the rows of {old} under other ids, "
                "so those cases would count twice. Give each case an id that stays with it, "
                "import only the new rows, or `digline withdraw` that run first. If they are new "
                "cases, add --new-sample. Nothing was stored."
            )


def _have_texts_moved(old: Known, new: Known) -> bool:
    """Whether most of a run's inputs, or else of its extracted answers, are under other ids.

    Another month may well repeat many of them, but only a sheet that grew has them all and more.
    """
    is_elsewhere = not share_a_month(old, new)
    if is_elsewhere and new.record.cases <= old.record.cases:
        return False
    texts = ((name, texts_of(new.real, name)) for name in ("input", ITEMS.answer))
    for name, now in (each for each in texts if len(each[1])):
        before = texts_of(old.real, name)
        if is_elsewhere and (~before.isin(now)).mean() > MOST_EDITED:
            return False
        before = before.drop_duplicates(keep=False)
        moved = before.isin(now) & (now.reindex(before.index) != before)
        return bool(2 * moved.sum() > old.record.cases)
    return False


def compare_texts(old: Known, new: Known, found: Overlap) -> bool | None:
    """Whether the cases are the same by their private texts; None where those do not say."""
    if found.labels.varies and not found.labels.is_close:
        # One field that is filled in late changes the label of every document.
        said = _agreement_of(ITEMS.answer, old, new)
        return bool(said and said.is_clear and said.differing <= MOST_EDITED * len(said.old))
    for name in ("input", *(() if found.evidence else (ITEMS.answer, RANKINGS.answer))):
        if agreement := _agreement_of(name, old, new):
            return agreement.is_close  # one frequent question agrees in most rows by chance
    return None


def _agreement_of(field: str, old: Known, new: Known) -> Agreement | None:
    """Of one kind of text, if it varies and both runs have it for some case."""
    if (texts := texts_of(new.real, field)).nunique() < 2:
        return None
    both = pd.concat([texts, texts_of(old.real, field)], axis=1, join="inner")
    return Agreement(*(digest_texts(column) for _, column in both.items())) if len(both) else None
