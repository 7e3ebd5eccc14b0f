"""Recording labels that came late, or that correct earlier ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import pandas as pd

from digline.clients.folder import Folder
from digline.clients.labels.applying import labels_for
from digline.clients.labels.matching import find_obstacle, score_labels
from digline.clients.store import writing
from digline.clients.store.classes import class_test
from digline.clients.store.journal import LABELS
from digline.clients.store.rematching import options_behind
from digline.clients.store.same_cases import trace_cases
from digline.clients.store.suite import SuiteStore
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.readers.labels import Labels
from digline.readers.names import content_id, match_ids, respelt
from digline.readers.tables.cells import plain_word, synonyms
from digline.runs.items.equality import swap_serial
from digline.runs.labels import Change, relabel, rescore
from digline.runs.matched import ITEMS, RANKINGS, Sides, awaits_verdicts, matched_checks
from digline.runs.pseudonyms import Key, Namer
from digline.runs.rules import Rules
from digline.runs.run import Run
from digline.runs.storage import labels, rows, travelling
from digline.runs.storage.records import in_utc
from digline.runs.storage.travelling import Stored
from digline.runs.tables import decode, encode, no_payload

_LONGEST_CODE = 15
"""In digits, of a class whose leading zeros a spreadsheet may have dropped."""
_Holders = dict[str, tuple[Stored, Run]]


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
    placeholders: int = 0
    """With a word such as `TBD` in place of the label, and so left out."""
    new_classes: int
    """Labels that the suite does not know as classes, which a slip of the keys would give."""
    runs: Mapping[str, int]
    """For each run that was scored again, how many of its cases still have no label."""
    skipped: Mapping[str, str]
    """For each run whose lists or objects could not be matched again, why."""

    def _view(self) -> View:
        done = f"{counted(self.added, 'label')} added and {self.corrected:,} corrected"
        remarks = {
            f"It left out {counted(self.unknown, 'case')} that no run has.": self.unknown,
            f"It left out {counted(self.placeholders, 'case')} with a placeholder such as TBD. If "
            "one is a class, list it under `classes` in suite.toml.": self.placeholders,
            f"It brings {counted(self.new_classes, 'new class', 'new classes')}. "
            "Check the spelling.": self.new_classes,
            **{
                f"Run {run} is scored again."
                + f" It still lacks {counted(left, 'label')}." * (left > 0): 1
                for run, left in self.runs.items()
            },
            "Comparisons, the log and reports show the corrections.": self.corrected,
            f"It leaves {counted(self.unchanged, 'label')} unchanged.": self.unchanged,
        }
        return View(
            title=f"Recorded labels {self.id}: {done}." if self.id else "Nothing new to record.",
            tone="unsure" if self.unknown or self.new_classes or self.skipped else "neutral",
            lines=[
                *(_describe_skipped(*each) for each in self.skipped.items()),
                *(remark for remark, applies in remarks.items() if applies),
            ],
        )


def _describe_skipped(run: str, why: str) -> str:
    return f"Run {run} cannot be scored again: {why}, and record the labels again."


@dataclass
class _Draft:
    """What one table of labels does to the runs, with every name as its pseudonym."""

    store: SuiteStore
    namer: Namer
    holders: _Holders
    ids: pd.Series
    """The pseudonym of each case, by the id that the table gives it."""
    is_class: Callable[[str], bool]
    """Whether the suite knows a class of this name."""
    change: Change = field(default_factory=Change)
    rescored: dict[str, Run] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    new_classes: int = 0
    verdicts: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    texts: list[pd.DataFrame] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def add_classes(self, given: pd.Series) -> None:
        runs = [run for _, run in self.holders.values()]
        classes, self.new_classes = _classes(given, runs, self.namer, self.is_class)
        classes = classes.set_axis(pd.Index(self.ids[given.index]))
        for id, (stored, run) in self.holders.items():
            self._note(id, *relabel(run, labels_for(stored, classes, {})))
        changed = classes.index.isin(self.change.added | self.change.corrected)
        self.classes = classes[changed].to_dict()  # type: ignore[assignment]

    def add_lists(self, sides: Sides, given: pd.Series, *, by_field: bool = False) -> None:
        store, key = self.store, self.namer.key
        for id, (stored, bare) in self.holders.items():
            place = encode(bare.cases["case_id"], self.ids[given.index])
            if not (matched_checks(bare, sides) and (place >= 0).any()):
                continue
            run = store.run(stored, travelling=False)
            if obstacle := find_obstacle(store, run, sides, key):
                self.skipped[id] = obstacle
                continue
            own = given.iloc[place[place >= 0]].set_axis(pd.Index(run.cases["case_id"][place >= 0]))
            options = options_behind(run, sides, store.file.fields, key)
            assert options is not None
            found = score_labels(run, sides, own, options, by_field=by_field)
            if len(found.verdicts):
                self.verdicts.setdefault(id, []).append(found.verdicts)
                self.texts.append(found.texts)

    def write_verdicts(self) -> dict[str, bytes]:
        """By run. Reading them back proves that they hold nothing but what may travel."""
        tables = {}
        for id, parts in self.verdicts.items():
            stored, run = self.holders[id]
            tables[id] = labels.write_verdicts(pd.concat(parts), self.namer)
            back = rows.read(tables[id], run.checks, Rules(), stored.head.path)
            self._note(id, *rescore(self.rescored.get(id, run), back.frames({})[1]))
        return tables

    def list_labels(self, run: Run) -> set[tuple[str, str]]:
        """A run's labels for these cases, of the kinds that the table has: classes or digests."""
        tables = [run.cases[["case_id", "label"]]] if self.classes else []
        matched = {check for parts in self.verdicts.values() for x in parts for check in x["check"]}
        tables.append(
            run.verdicts.loc[run.verdicts["check"].isin(matched), ["case_id", "criteria"]]
        )
        known = (table[encode(table["case_id"], self.ids) >= 0].dropna() for table in tables)
        return {(case, label) for table in known for case, label in table.to_numpy().tolist()}

    def _note(self, id: str, run: Run, change: Change) -> None:
        if change:
            self.rescored[id] = run
            self.change |= change


@progress("Recording the labels")
def record_labels(
    folder: Folder,
    suite: str,
    given: Labels,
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
        standing = [each.id for each in store.records if each.id not in store.replaced]
        found = list(map(store.find, runs or standing))
        written = _with_stored_ids(given, store, found, namer.key)
        is_class = class_test(store, found)
        given = written.without_placeholders(is_class)
        if given.rows.empty:
            raise DiglineError(f"{given.source} has only placeholders, such as TBD. Add labels.")
        ids = pd.Index(namer.many("case", given.ids.tolist()), dtype="str")
        namer.names.clear()  # the runs' own private files have them
        holders = _holders(store, found, ids)
        scope = tuple(holders) if runs else _scope(store, holders, ids)
        others = {id: each for id, each in holders.items() if scope and id not in scope}
        holders = {id: holders[id] for id in scope or holders}
        draft = _Draft(store, namer, holders, pd.Series(ids, given.ids), is_class)
        _apply(given, draft)
        verdicts, change = draft.write_verdicts(), draft.change
        _refuse_given_before(draft, others)
        if draft.skipped.keys() == holders.keys():
            raise DiglineError(_describe_skipped(*draft.skipped.popitem()))
        held = pd.concat(run.cases["case_id"] for _, run in holders.values())
        known = int((encode(ids, held) >= 0).sum())
        result = Labelled(
            id=LABELS.next_id(folder, suite) if change else None,
            added=len(change.added),
            corrected=len(change.corrected),
            unchanged=known - len(change.added) - len(change.corrected),
            unknown=len(ids) - known,
            placeholders=len(written.ids) - len(ids),
            new_classes=draft.new_classes,
            runs={id: len(run.unlabelled) for id, run in draft.rescored.items()},
            skipped=draft.skipped,
        )
        if change.corrected:
            writing.need_signature(folder, sign, "a correction")
        if result.id:
            content = labels.serialise(
                draft.classes,
                verdicts,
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
                rescored={id: travelling.summarise(run) for id, run in draft.rescored.items()},
            )
            texts = pd.concat([no_payload(), *draft.texts]).drop_duplicates()
            writing.store_record(
                store, LABELS, result.id, content, namer, by=by, sign=sign, payload=texts
            )
    return result


def _with_stored_ids(given: Labels, store: SuiteStore, runs: Sequence[Stored], key: Key) -> Labels:
    """The labels under the runs' own ids, where 0007 became 7 or an id was made from an input."""
    pseudonyms = pd.Series([key.pseudonym("case", id) for id in given.ids.tolist()], dtype="str")
    stored = [each.rows.cases["case_id"].series() for each in runs]
    if not runs or (encode(pseudonyms, pd.concat(stored)) >= 0).all():
        return given
    real = pd.concat(store.run(each, travelling=False).cases["case_id"] for each in runs)
    known, ids = real.drop_duplicates(ignore_index=True), given.rows["case_id"]
    matched = decode(match_ids(ids, known), known).set_axis(ids.index)
    as_inputs = respelt(ids, content_id)
    matched = matched.fillna(as_inputs.where(as_inputs.isin(known)))
    return replace(given, rows=given.rows.assign(case_id=matched.fillna(ids)))


def _refuse_given_before(draft: _Draft, others: _Holders) -> None:
    """Under reused ids, last month's labels would fit the run that awaits its own."""
    labelled = {id for each in draft.store.ledger for id in each.record.rescored} & others.keys()
    given = set().union(*map(draft.list_labels, draft.rescored.values() if labelled else ()))
    for id in sorted(labelled):
        if given and given <= draft.list_labels(others[id][1]):
            raise DiglineError(
                f"Run {id} has these very labels already. If they are also those of "
                f"{', '.join(draft.holders)}, say so with --run ID."
            )


def _apply(given: Labels, draft: _Draft) -> None:
    """The column `label` holds whatever the runs predict: items, classes, or else a ranking."""
    runs = [run for _, run in draft.holders.values()]
    items, ranks = (any(matched_checks(run, each) for run in runs) for each in (ITEMS, RANKINGS))
    predicts = items or any(run.verdicts["predicted"].notna().any() for run in runs)
    if not (predicts or ranks) and any(map(awaits_verdicts, runs)):
        raise DiglineError(
            "These runs await verdicts, and have no predictions for labels to score. Write the "
            "verdicts in place of `pending`, and import that file again, dated as its newest rows."
        )
    of_ranking = ranks and (given.has("relevant") or not predicts)
    if of_ranking:
        draft.add_lists(RANKINGS, given.relevant())
    if not given.has("label"):
        if not ranks:
            raise DiglineError(
                f"{given.source} gives relevant ids, and these runs were not imported from a table "
                "with the columns `retrieved` and `relevant`. Import them so; `relevant` may be "
                "empty."
            )
    elif items:
        draft.add_lists(ITEMS, given.items(), by_field=given.has("field"))
    elif predicts or not of_ranking:
        draft.add_classes(given.classes())


def _holders(store: SuiteStore, wanted: Iterable[Stored], ids: pd.Index) -> _Holders:
    """The runs that have any of these cases."""
    found = {
        stored.record.id: (stored, store.run(stored, travelling=True))
        for stored in wanted
        if (encode(stored.rows.cases["case_id"].series(), ids) >= 0).any()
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
    runs = [run for _, run in holders.values()]
    origins = dict(zip(holders, trace_cases(runs), strict=True))

    def are_one_sample(wanted: Iterable[str]) -> bool:
        cases = pd.concat(holders[id][1].cases[["case_id"]].assign(of=origins[id]) for id in wanted)
        return cases[encode(cases["case_id"], ids) >= 0].drop_duplicates()["case_id"].is_unique

    if are_one_sample(holders):
        return tuple(holders)
    replaced = store.replaced
    waiting = tuple(
        id
        for id, (_, run) in holders.items()
        if id not in replaced and (encode(run.unlabelled, ids) >= 0).any()
    )
    if waiting and are_one_sample(waiting):
        return waiting
    raise DiglineError(
        f"Several runs use these case ids, perhaps for different cases: "
        f"{', '.join(waiting or holders)}. Say which the labels are for, with --run ID for each."
    )


def _classes(
    given: pd.Series, runs: Sequence[Run], namer: Namer, is_class: Callable[[str], bool]
) -> tuple[pd.Series, int]:
    """The labels as pseudonyms, with `pass` as `good` where the runs say so; how many are new."""
    columns = (each for run in runs for each in (run.cases["label"], run.verdicts["predicted"]))
    used = {name for column in columns for name in column.dropna().unique()}
    spelt = {}
    for name in given.unique():
        padded = map(name.zfill, range(_LONGEST_CODE + 1) if name.isdecimal() else ())
        known = (
            word
            for word in (name, *synonyms(plain_word(name)), swap_serial(name) or name, *padded)
            if namer.key.pseudonym("class", word) in used
        )
        spelt[name] = namer.one("class", next(known, name))
    new = {each for name, each in spelt.items() if each not in used and not is_class(name)}
    return given.map(spelt), len(new)
