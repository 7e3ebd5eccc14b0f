"""A sheet that grows holds earlier months too. Their rows go back to the runs that have them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from digline.clients.store.pooled import join_parts, without_cases
from digline.clients.store.same_cases import Overlap
from digline.display.wording import counted
from digline.runs.run import Run
from digline.runs.tables import encode


@dataclass(frozen=True, kw_only=True)
class OldRows:
    """The cases of an incoming run that a stored one has, with the same answers."""

    run: Run
    """The stored one."""
    found: Overlap
    is_accepted: bool

    @property
    def completes(self) -> bool:
        """Whether they bring labels or verdicts that it lacks, and change nothing."""
        return not self.is_accepted and self.found.only_adds and any(self.found.late)

    @property
    def completes_in_part(self) -> bool:
        """Whether such verdicts come beside edits or deleted rows. Labels have their own record."""
        found = self.found
        can_merge = not (self.is_accepted or self.run.redacted or self.completes)
        return can_merge and not found.late[0] and bool(len(found.filled_in))

    def completed(self, run: Run) -> Run:
        """The stored run with what `run` adds to it, and with none of its changes."""
        ids = run.cases["case_id"]
        taken = ids.iloc[self.found.in_new if self.completes else self.found.filled_in]
        part = without_cases(run, ids[encode(ids, taken) < 0])
        if not self.completes:
            part = join_parts([part, without_cases(self.run, taken)])
            # The stored digests are keyed already, so they cannot stand beside the file's.
            is_kept = encode(run.unread.index, part.cases["case_id"]) >= 0
            part = replace(part, unread=run.unread[is_kept])
        return replace(part, header=replace(part.header, time=self.run.header.time))

    def describe_changes(self) -> list[str]:
        """What the file says of them that their run does not, and how to record that."""
        found, then = self.found, self.run.header
        kept = (
            "takes only the late verdicts" if self.completes_in_part else "stands as it was stored"
        )
        run = f"run {then.id} of {then.time:%Y-%m-%d}, which {kept}"
        (late_labels, late_results), said = found.late, []
        if labels := found.labels.differing + late_labels:
            said.append(
                f"The file has late or changed labels for {counted(labels, 'case')} of {run}. "
                "To record them: `digline label FILE --by NAME`."
            )
        if found.edits or (late_results and not self.completes_in_part):
            which = "the run that now has that date" if self.completes_in_part else "it"
            remedy = (
                f" To change it, `digline withdraw` {which} and import the file with its --date."
            )
            said.append(
                f"The file has other results for some cases of {run}."
                + ("" if self.is_accepted else remedy)
            )
        return said


@dataclass(frozen=True)
class Split:
    parts: Sequence[Run]
    """The earlier runs that the file completes, each dated as it was, and then any new cases."""
    cautions: Sequence[str]


def split_off(run: Run, held: Sequence[OldRows]) -> Split:
    """Old rows would dilute the month's figures, and the baseline if it became the reference."""
    ids, earlier, cautions = run.cases["case_id"], [], []
    own = [ids.iloc[each.found.in_new] for each in held]
    for each in held:
        if each.completes or each.completes_in_part:
            earlier.append(each.completed(run))
        if not each.completes:
            cautions += each.describe_changes()
    old = pd.concat(own).drop_duplicates()
    runs = counted(len(held), "stored run")
    if len(old) == len(ids):
        return Split(earlier, [*cautions, f"The file has no new case, only the rows of {runs}."])
    said = f"Left out of this run, as the old rows of {runs}: {counted(len(old), 'case')}."
    return Split([*earlier, without_cases(run, old)], [*cautions, said])
