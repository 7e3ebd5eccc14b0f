"""What an incoming sample is to the stored ones. Only here are the real ids and texts at hand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from digline.analysis.gate.settings import settle_pairing
from digline.clients.approvals.chain import approved_ids
from digline.clients.audit.period import month_of
from digline.clients.audit.timeline import HORIZON
from digline.clients.store.known_runs import Known, compare_texts, refuse_renumbered, share_a_month
from digline.clients.store.old_rows import OldRows
from digline.clients.store.same_cases import Overlap
from digline.clients.store.suite import SuiteStore
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.runs.header import Relation
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord
from digline.runs.storage.travelling import Stored

_LOOKED_AT = 3 * HORIZON
"""How many of the latest runs a sample is set against, beside those of its own month."""
_FIRST_ROW = 2
"""A numbering starts at 0 or 1, or at the row under a sheet's heading."""
_SPARSE = 4
"""Two samples that use fewer than one in so many numbers do not share half of them by chance."""


@dataclass(frozen=True, kw_only=True)
class Admitted:
    overlaps: Mapping[str, Relation] = field(default_factory=dict)
    copy_of: Stored | None = None
    """The run that holds these very results already."""
    first: Run | None = None
    """The run that it replaces or, in a log, repeats. That one describes the month's system."""
    old_rows: Sequence[OldRows] = ()
    extended: Sequence[Run] = ()
    """The runs of its month that have its cases."""
    cautions: Sequence[str] = ()


class Admission:
    """The runs of one import into a suite on new cases, in turn."""

    def __init__(
        self, store: SuiteStore, runs: Sequence[Run], *, new_sample: bool, several: bool
    ) -> None:
        self.store = copy(store)
        self.store.disclosed = {}  # everything is matched by its pseudonym
        self.incoming, self.is_log = runs, len(runs) > 1
        self.new_sample, self.side_by_side = new_sample, several
        self.accepted = approved_ids(store.approvals[-1:])
        self.approved = approved_ids(store.approvals)
        self.opened: dict[str, Known] = {}
        self.added: list[Known] = []

    def admit(self, stored: Stored, run: Run) -> Admitted:
        """Refuses an imported sample that would count twice, or cannot be told from another.

        The model and the prompts that are given with a file are those of its new answers.
        """
        new = Known(self.store, stored, run)
        earlier = self._earlier(new.record)
        accepted = [each for each in earlier if each.record.id in self.accepted]
        is_import = bool(run.header.tool and not run.header.digest and not self.side_by_side)
        copies = [each for each in earlier if is_import and _is_copy(each.record, new.record)]
        if self.is_log and is_import and (known := self._find_in_log(earlier, copies, new)):
            return known
        # What the gate pairs with the reference is a developer's test, which is always stored.
        is_sample = is_import and self._is_fresh(accepted, new)
        if any(self._is_rerun(old, new) for old in accepted):
            so = f"they do not count as new. {_IF_OTHERS}" if is_sample else _A_RELEASE
            caution = f"These are the accepted cases, so {so}"
            return Admitted(
                overlaps=dict.fromkeys(sorted(self.accepted), "same"),
                cautions=[caution] * is_import,
            )
        # Results that come back after others on the same ids are news, as when a fix is undone.
        followed = {id for each in earlier for id in each.record.overlaps}
        kept = [
            each
            for each in copies
            if each.record.time.date() == new.record.time.date() and each.record.id not in followed
        ]
        if kept and is_sample and not self.new_sample:
            return _already(kept[0])
        shared = [(old, Overlap(old.sample, new.sample)) for old in earlier]
        if is_sample and not self.new_sample:
            refuse_renumbered(shared, new)
        shared = [(old, found) for old, found in shared if found.size]
        overlaps, cautions, replaced = {}, {}, self.store.replaced
        for old, found, is_same in self._settle(new, shared, refuse=is_sample):
            overlaps[old.record.id] = how = self._relate(old, new, found, is_same, is_sample)
            if how != "other" and old.record.id not in replaced:
                cautions[how] = self._describe(old, new, found, how, is_sample=is_sample)
        if (others := sum(overlaps[id] == "same" for id in overlaps.keys() - replaced) - 1) > 0:
            cautions["same"] += f" It also shares cases with {counted(others, 'other run')}."
        same = [(old, found) for old, found in shared if overlaps[old.record.id] != "other"]
        of_month = [(old, found) for old, found in same if share_a_month(old, new)]
        first = (
            old.real
            for old, found in of_month
            if overlaps[old.record.id] == "replaced" or (self.is_log and self._is_old(old, found))
        )
        return Admitted(
            overlaps=overlaps,
            first=next(first, None),
            old_rows=self._find_old_rows(new, same) if is_sample else (),
            extended=[old.real for old, _ in of_month],
            cautions=list(cautions.values()),
        )

    def _is_old(self, old: Known, found: Overlap) -> bool:
        return found.are_old_rows(accepted=old.record.id in self.approved)

    @cached_property
    def _has_each_case_once(self) -> bool:
        return bool(pd.concat([run.cases["case_id"] for run in self.incoming]).is_unique)

    def _may_hold_month(self, old: Known, new: Known) -> bool:
        """An acceptance may be dated after its rows, unless the log has a pilot on its cases."""
        is_later = old.record.id in self.approved and old.record.time > new.record.time
        return share_a_month(old, new) or (is_later and self._has_each_case_once)

    def _find_in_log(
        self, earlier: Sequence[Known], copies: Sequence[Known], new: Known
    ) -> Admitted | None:
        """A month that is stored already, though the log was sorted. An approved one stands."""
        holders = (each for each in earlier[::-1] if self._may_hold_month(each, new))
        month = [(old, Overlap(old.sample, new.sample)) for old in holders]
        # A month that was imported with --date is often dated later than its last row.
        covering = [(old, found) for old, found in month if new.record.time <= old.record.time]
        for old, found in covering:
            if any(old is each for each in copies) or found.is_identical:
                return _already(old)
        for old, found in month:
            is_part = found.size == new.record.cases and self._is_old(old, found)
            if old.record.id in self.approved and is_part and self._shown_same(old, new, found):
                rows = OldRows(run=old.real, found=found, is_accepted=True)
                return _already(old, *rows.describe_changes())
        for old, found in covering:
            is_redone = found.is_large and not self._is_old(old, found)
            if is_redone and self._shown_same(old, new, found):
                return self._find_asked_again(earlier, old, new)
        return None

    def _find_asked_again(
        self, earlier: Sequence[Known], old: Known, new: Known
    ) -> Admitted | None:
        """Answers that were written over a month's own are not of the day that their rows give."""
        for each in earlier[::-1]:
            found = Overlap(each.sample, new.sample)
            if not (found.is_large and self._is_old(each, found)):
                continue
            if share_a_month(each, new) and each.record.time < old.record.time:
                return None  # these are the first answers, and `old` is the test that came later
            if found.size == new.record.cases:
                return _already(each)
        or_withdraw = " If they are corrections, `digline withdraw` that run first."
        raise DiglineError(
            f"The file has other results for the cases of {old}, under the same dates. If they "
            "were asked again, import it once with the --date of that day in place of --by-month."
            f"{'' if old.record.id in self.approved else or_withdraw} Nothing was stored."
        )

    def _find_old_rows(self, new: Known, same: Sequence[tuple[Known, Overlap]]) -> list[OldRows]:
        """Those of an approved run, another system or, unless the rows are dated, another month."""
        approved, replaced = self.approved, self.store.replaced
        same = [(old, found) for old, found in same if old.record.id not in replaced]
        month = [old.record for old, _ in same if share_a_month(old, new)]
        same = [(old, found) for old, found in same if self._is_old(old, found)]
        has_new_answers = _count_shared(found for _, found in same) < new.record.cases
        is_described = has_new_answers and (new.record.model or new.record.prompts)
        system = new.record if is_described or not month else month[-1]

        def is_elsewhere(old: Known, found: Overlap) -> bool:
            if share_a_month(old, new):
                brings_nothing = not (self.is_log or has_new_answers or any(found.late))
                return brings_nothing or _is_other_system(old.record, system)
            # A later run may be the one that holds this month's rows as old ones.
            is_due = old.record.time < new.record.time or 2 * found.size >= old.record.cases
            return not self.is_log and is_due

        held = [
            OldRows(run=old.real, found=found, is_accepted=old.record.id in approved)
            for old, found in same
            if old.record.id in approved or is_elsewhere(old, found)
        ]
        # One run's cases, alone and as they were, may have been asked again with the same answers.
        is_repeat = all(
            found.size == new.record.cases and not (any(found.late) or found.labels.differing)
            for found in (each.found for each in held)
        )
        return [] if is_repeat else held

    def note(self, stored: Stored, run: Run) -> None:
        """Set the later runs of this import against this one too."""
        self.added.append(Known(self.store, stored, run))

    def _earlier(self, new: RunRecord) -> list[Known]:
        records = [each for each in self.store.records if each.kind == "suite" and each.finished]
        wanted = self.accepted | {each.id for each in records[-_LOOKED_AT:]}
        ids = [x.id for x in records if x.id in wanted or month_of(x.time) == month_of(new.time)]
        for id in (each for each in ids if each not in self.opened):
            self.opened[id] = Known(self.store, self.store.find(id))
        return [*(self.opened[id] for id in ids), *self.added]

    def _is_fresh(self, accepted: Sequence[Known], new: Known) -> bool:
        if not accepted:
            return False
        rules = self.store.approvals[-1].record.rules
        return settle_pairing(rules, [x.sample.run for x in accepted], new.sample.run, None)[1]

    def _is_rerun(self, old: Known, new: Known) -> bool:
        found = Overlap(old.sample, new.sample)
        if not found.size == old.record.cases == new.record.cases:
            return False
        shown = self._shown_same(old, new, found)
        return found.is_equal and found.varies if shown is None else shown

    def _shown_same(self, old: Known, new: Known, found: Overlap) -> bool | None:
        """By the results, the user's word or the texts; None where none of these says."""
        if found.is_clear:
            return True
        return False if self.new_sample else compare_texts(old, new, found)

    def _settle(
        self, new: Known, shared: Sequence[tuple[Known, Overlap]], *, refuse: bool
    ) -> Iterator[tuple[Known, Overlap, bool]]:
        """Whether each earlier run has the same cases under the ids that it shares.

        What the results, the user or the texts show comes first. Failing that, an id names one
        case unless the ids are a numbering, under which only a repeat of the results is in doubt.
        """
        if not shared:
            return
        ids = new.real.cases["case_id"]
        large = [(old, found) for old, found in shared if found.is_large]
        are_reused = any(found.evidence and not found.is_close for _, found in large)
        has_accepted = any(old.record.id in self.accepted for old, _ in large)
        are_numbers = bool(ids.str.fullmatch("[0-9]+").all())
        is_numbering = (are_numbers and ids.astype(float).min() <= _FIRST_ROW) or (
            (are_reused or has_accepted) and _count_up(ids)
        )
        for old, found in shared:
            if (shown := self._shown_same(old, new, found)) is not None:
                is_same = shown
            elif not found.is_large:  # numbers may be drawn from the rows of different tables
                is_same = found.is_equal and not (are_numbers or is_numbering)
            elif not is_numbering or _has_grown(old, new, found):
                is_same = True
            else:
                # Where ids are known to be reused, two faultless samples are only that.
                is_same = found.has_equal_column or (found.is_equal and not are_reused)
                if is_same and refuse:
                    raise DiglineError(
                        f"The run of {new.record.time:%Y-%m-%d} has the ids of {old}, with much "
                        "the same results. It may be that sample again, or a new one that is "
                        "numbered alike. If it is new, add --new-sample. If it is to take the "
                        "place of that run, `digline withdraw` that first. Nothing was stored."
                    )
            yield old, found, is_same

    def _relate(
        self, old: Known, new: Known, found: Overlap, is_same: bool, refuse: bool
    ) -> Relation:
        if not is_same:
            return "other"
        if self.side_by_side or not share_a_month(old, new):
            return "same"
        if refuse and found.labels.differing:
            raise DiglineError(
                f"The run of {new.record.time:%Y-%m-%d} has the cases of {old}, with another "
                f"label for {counted(found.labels.differing, 'case')}. Record the corrections with "
                "`digline label FILE --by NAME`, and then import whatever is new. If that run was "
                "a mistake, `digline withdraw` it first. Nothing was stored."
            )
        return "replaced" if found.only_adds and old.record.id not in self.approved else "same"

    def _describe(
        self, old: Known, new: Known, found: Overlap, how: Relation, *, is_sample: bool
    ) -> str:
        subject = f"The run of {new.record.time:%Y-%m-%d}"
        if how == "replaced":
            kept = " It keeps that run's model and prompts, and not those of this import."
            said = f"{subject} takes the place of {old}: it has all the results of that run."
            return said + kept * _is_other_system(old.record, new.record)
        shares = f"{subject} shares {counted(found.size, 'case')} with {old}"
        if self.accepted and not is_sample and found.is_clear:
            return f"{shares}, so {_A_RELEASE}"
        if old.record.id in self.accepted:
            return (
                f"{shares}, the accepted one, so they do not count as new. {_IF_OTHERS} If their "
                "verdicts were only corrected, withdraw it and import the file without them."
            )
        if share_a_month(old, new):
            return (
                f"{shares}. Each case counts once, and a breach in either run stays. "
                "If one is a mistake, `digline withdraw` it."
            )
        return (
            f"{shares}, so they count as new only in the earlier month. If a file or a date was a "
            "mistake, `digline withdraw` that run. Labels that came late go to `digline label`. "
            "If verdicts were corrected, withdraw both runs and import each month's rows alone."
        )


_A_RELEASE = "this is a test of a release, and not a new sample."
_IF_OTHERS = (
    "If they are other cases under the same ids, withdraw this run and import it with --new-sample."
)


def _is_other_system(old: RunRecord, new: RunRecord) -> bool:
    """By what both record. A commit moves with any change to the repository."""
    return any(a and b and a != b for a, b in ((old.model, new.model), (old.prompts, new.prompts)))


def _count_shared(overlaps: Iterable[Overlap]) -> int:
    return len(set[int]().union(*(each.in_new.tolist() for each in overlaps)))


def _has_grown(old: Known, new: Known, found: Overlap) -> bool:
    """Whether it is a month of a log again, with more rows."""
    return share_a_month(old, new) and new.record.cases > old.record.cases and found.only_adds


def _count_up(ids: pd.Series) -> bool:
    """Whether the ids end in numbers with few gaps, as `row-7` does and a ticket's need not."""
    numbers = ids.str.extract("([0-9]{1,15})[^0-9]*$", expand=False).astype(float)
    return bool(numbers.notna().all() and numbers.max() - numbers.min() < _SPARSE * len(ids))


def _already(kept: Known, *cautions: str) -> Admitted:
    said = cautions or [f"The results of {kept} were stored already."]
    return Admitted(copy_of=kept.stored, cautions=said)


def _is_copy(old: RunRecord, new: RunRecord) -> bool:
    """Whether the rows are the same, and are not said to be those of another system."""
    systems = [(each.model, each.prompts, each.settings, each.rules) for each in (old, new)]
    same_month = month_of(old.time) == month_of(new.time)
    return (
        old.rows_digest == new.rows_digest
        and same_month
        and (old.time == new.time or systems[0] == systems[1])
    )
