"""Recording labels that came late, or that correct earlier ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from digline.clients.folder import Folder
from digline.clients.labels.applying import labels_for
from digline.clients.store import writing
from digline.clients.store.journal import LABELS
from digline.clients.store.suite import SuiteStore
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.readers.tables.cells import TRUTH_WORDS
from digline.runs.labels import relabel
from digline.runs.pseudonyms import Namer
from digline.runs.run import Run
from digline.runs.storage import labels, travelling
from digline.runs.storage.records import in_utc
from digline.runs.storage.travelling import Stored


@dataclass(frozen=True, kw_only=True, repr=False)
class Labelled(Shown):
    """What `Client.label` recorded. The counts are of cases."""

    id: str | None
    """Of the record; None where there was nothing new to record."""
    added: int
    corrected: int
    unchanged: int
    unknown: int
    """In no run that the labels apply to, and so left out."""
    new_classes: int
    """Labels that no run had as a label or a prediction, which a slip of the keys would give."""
    runs: Mapping[str, int]
    """For each run that was scored again, how many of its cases still have no label."""

    def _view(self) -> View:
        counts = f"Added: {self.added:,}. Corrected: {self.corrected:,}."
        remarks = {
            f"Cases that no run has, which were left out: {self.unknown:,}.": self.unknown,
            f"New classes: {self.new_classes:,}. Check their spelling.": self.new_classes,
            "Comparisons, the log and reports show the corrections.": self.corrected,
        }
        return View(
            title=f"Recorded labels {self.id}." if self.id else "Nothing new to record.",
            tone="unsure" if self.unknown or self.new_classes else "neutral",
            lines=[
                f"{counts} As they were: {self.unchanged:,}.",
                *(
                    f"Run {run} is scored again." + f" Labels still to come: {left:,}." * (left > 0)
                    for run, left in self.runs.items()
                ),
                *(remark for remark, applies in remarks.items() if applies),
            ],
        )


@progress("Recording the labels")
def record_labels(
    folder: Folder,
    suite: str,
    given: pd.Series,
    *,
    by: str,
    runs: Sequence[str | int],
    note: str | None,
    sign: Path | None,
    time: datetime | None,
) -> Labelled:
    """See `Client.label`."""
    namer = Namer(folder.need_key("record labels"), keep=True)
    with folder.lock():
        store = SuiteStore(folder, suite)
        store.disclosed = {}  # everything is matched by its pseudonym
        ids = pd.Index(namer.many("case", given.index.tolist()), dtype="str")
        namer.names.clear()  # the runs' own private files have them
        holders = _holders(store, runs or [each.id for each in store.records], ids)
        scope = tuple(holders) if runs else _scope(store, holders, ids)
        holders = {id: holders[id] for id in scope or holders}
        rows, new_classes = _classes(given, [run for _, run in holders.values()], namer)
        rows = rows.set_axis(ids)
        known, added, corrected, rescored = set[str](), set[str](), set[str](), {}
        for id, (stored, run) in holders.items():
            case, old, new = run.cases["case_id"], run.cases["label"], labels_for(stored, rows, {})
            changed = new.notna() & (new != old)
            known.update(case[new.notna()].tolist())
            added.update(case[changed & old.isna()].tolist())
            corrected.update(case[changed & old.notna()].tolist())
            if changed.any():
                rescored[id] = relabel(run, new.fillna(old))
        result = Labelled(
            id=LABELS.next_id(folder, suite) if rescored else None,
            added=len(added - corrected),
            corrected=len(corrected),
            unchanged=len(known - added - corrected),
            unknown=len(ids) - len(known),
            new_classes=new_classes,
            runs={id: len(run.unlabelled) for id, run in rescored.items()},
        )
        if corrected:
            writing.need_signature(folder, sign, "a correction")
        if result.id:
            content = labels.serialise(
                rows[rows.index.isin(added | corrected)].to_dict(),  # type: ignore[arg-type]
                namer.key,
                client=folder.config.name,
                client_id=folder.config.id,
                suite=suite,
                id=result.id,
                previous=store.last_labels,
                by=by,
                time=in_utc(time),
                signed=sign is not None,
                note=namer.optional("note", note),
                runs=scope,
                added=result.added,
                corrected=result.corrected,
                rescored={id: travelling.summarise(run) for id, run in rescored.items()},
            )
            writing.store_record(store, LABELS, result.id, content, namer, by=by, sign=sign)
    return result


_Holders = dict[str, tuple[Stored, Run]]


def _holders(store: SuiteStore, wanted: Iterable[str | int], ids: pd.Index) -> _Holders:
    """The runs that have any of these cases."""
    found = {
        stored.record.id: (stored, store.run(stored, travelling=True))
        for stored in map(store.find, wanted)
        if stored.rows.cases["case_id"].series().isin(ids).any()
    }
    if not found:
        raise DiglineError(
            f"None of the {len(ids):,} cases is in those runs of {store.suite!r}. Import the "
            "predictions first, and give the labels the same case ids."
        )
    return found


def _scope(store: SuiteStore, holders: _Holders, ids: pd.Index) -> tuple[str, ...]:
    """The runs that the labels are for; none stands for all, as an id then always means one case.

    Samples of new cases may each number theirs from 1.
    """
    if not store.on_new_cases:
        return ()
    cases = pd.concat([run.cases for _, run in holders.values()])
    if cases["case_id"][cases["case_id"].isin(ids)].is_unique:
        return tuple(holders)
    waiting = tuple(id for id, (_, run) in holders.items() if run.unlabelled.isin(ids).any())
    if len(waiting) == 1:
        return waiting
    if not waiting and cases.drop_duplicates(["case_id", "label"])["case_id"].is_unique:
        return tuple(holders)
    raise DiglineError(
        f"Several runs use these case ids, perhaps for different cases: "
        f"{', '.join(waiting or holders)}. Say which the labels are for, with --run ID for each."
    )


def _classes(given: pd.Series, runs: Sequence[Run], namer: Namer) -> tuple[pd.Series, int]:
    """The labels as pseudonyms, with `true` as `yes` where the runs say so; how many are new."""
    columns = (each for run in runs for each in (run.cases["label"], run.verdicts["predicted"]))
    used = {name for column in columns for name in column.dropna().unique()}
    spelt = {}
    for name in given.unique():
        alike = (word for word, truth in TRUTH_WORDS.items() if truth == TRUTH_WORDS.get(name))
        known = (word for word in (name, *alike) if namer.key.pseudonym("class", word) in used)
        spelt[name] = namer.one("class", next(known, name))
    return given.map(spelt), len(set(spelt.values()) - used)
