"""A sheet that grows holds earlier months too. Their rows go back to the runs that have them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from digline.clients.store.pooled import without_cases
from digline.clients.store.same_cases import Overlap
from digline.display.wording import counted
from digline.runs.run import Run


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

    def describe_changes(self) -> list[str]:
        """What the file says of them that their run does not, and how to record that."""
        found, then = self.found, self.run.header
        run = f"run {then.id} of {then.time:%Y-%m-%d}, which stands as it was stored"
        (late_labels, late_results), said = found.late, []
        if labels := found.labels.differing + late_labels:
            said.append(
                f"The file has late or changed labels for {counted(labels, 'case')} of {run}. "
                "To record them: `digline label FILE --by NAME`."
            )
        if found.edits or late_results:
            remedy = " To change it, `digline withdraw` it and import the file with its --date."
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
    for each, mine in zip(held, own, strict=True):
        if each.completes:
            part = without_cases(run, ids[~ids.isin(mine)])
            earlier.append(replace(part, header=replace(part.header, time=each.run.header.time)))
        else:
            cautions += each.describe_changes()
    old = pd.concat(own).drop_duplicates()
    runs = counted(len(held), "stored run")
    if len(old) == len(ids):
        return Split(earlier, [*cautions, f"The file has no new case, only the rows of {runs}."])
    said = f"Left out of this run, as the old rows of {runs}: {counted(len(old), 'case')}."
    return Split([*earlier, without_cases(run, old)], [*cautions, said])
