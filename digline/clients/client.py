"""One client's folder: its runs, its approved references and its perimeter."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from digline.clients import creation
from digline.clients.config import ClientFile, SuiteFile
from digline.clients.folder import SUITE_FILE, Folder
from digline.clients.store import catalogue
from digline.clients.store.suite import SuiteStore
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.readers.options import Names, ReadOptions
from digline.runs.run import Run

if TYPE_CHECKING:
    import pandas as pd

    from digline.analysis.calibration.agreement.result import Agreement
    from digline.analysis.commitments.proposal import Proposal
    from digline.analysis.gate import Comparison
    from digline.analysis.trend import Trend
    from digline.clients.audit.history import History
    from digline.clients.audit.verification import Verification
    from digline.clients.labels.recording import Labelled
    from digline.clients.sharing.handover import Handover
    from digline.readers.labels import LabelSource
    from digline.runs.rules import Commitment

RunName = str | int


class Client(Shown):
    """A client's folder, opened from its path or from any path inside it.

    Wherever a method takes `suite`, None stands for the only one. With `travelling=True` it reads
    only what may leave the perimeter, which is all that the consultant's copy has.

    Examples
    --------
    >>> import digline as dl, pandas as pd, tempfile
    >>> client = dl.Client.init(tempfile.mkdtemp(), name="Acme")
    >>> run = dl.load(pd.DataFrame({"case_id": ["a", "b"], "score": [1, 1]}))
    >>> stored = client.add(run, "screening")
    >>> reference = client.promote("screening", by="Demo approver")
    >>> stored = client.add(run, "screening")
    >>> client.compare("screening").outcome
    'not_worse'
    """

    def __init__(self, path: StrPath = ".") -> None:
        folder = Folder(path)
        self.path: Path = folder.path
        self.private: Path = folder.private
        """The part that git ignores and a handover leaves behind."""
        self.inside: bool = folder.inside
        """False in the consultant's copy."""

    @classmethod
    def init(
        cls, path: StrPath, name: str | None = None, *, locale: str = "en", own_data: bool = False
    ) -> Client:
        """Make a client's folder with a new key. With `own_data`, suites disclose case ids.

        Returns
        -------
        Client
            The new folder, opened.
        """
        return cls(creation.init(typed_path(path), name, locale, own_data))

    @property
    def _folder(self) -> Folder:
        # Read afresh for each call, so that a notebook sees edits to client.toml.
        return Folder(self.path)

    def store(self, suite: str | None = None) -> SuiteStore:
        """One suite as it stands now, for digline's own use."""
        folder = self._folder
        return SuiteStore(folder, folder.pick_suite(suite))

    @property
    def config(self) -> ClientFile:
        """client.toml."""
        return self._folder.config

    @property
    def suites(self) -> list[str]:
        """The names of the suites."""
        return self._folder.suites

    def pick_suite(self, suite: str | None = None) -> str:
        """Confirm the name of a suite."""
        return self._folder.pick_suite(suite)

    def suite_path(self, suite: str) -> Path:
        """The path of a suite's suite.toml, which need not exist yet."""
        return self._folder.suite_folder(suite) / SUITE_FILE

    def suite_file(self, suite: str) -> SuiteFile:
        """A suite's suite.toml, validated."""
        return self._folder.suite_file(suite)

    def add(
        self, run: Run, suite: str, *, date: date | str | None = None, new_sample: bool = False
    ) -> Run:
        """Store a run as its travelling and its private file. A new suite is created.

        `date` is the day on which it was measured, where that is neither today nor in its file.
        `new_sample` says that ids which earlier runs have too name other cases here. On new cases,
        results that are stored already for that day are not stored again.

        Returns
        -------
        Run
            The run as it is stored, with its id and digest.
        """
        from digline.clients.store.writing import store_runs
        from digline.readers.dates import as_time

        if date is not None and isinstance(run, Run):
            run = replace(run, header=replace(run.header, time=as_time(date)))
        *_, kept = store_runs(
            self._folder, suite, [run], new_sample=new_sample, date_given=date is not None
        )
        return kept.run

    def add_all(self, runs: Iterable[Run], suite: str, *, new_sample: bool = False) -> list[Run]:
        """Store runs that came together. None of several from one month counts as the latest.

        Returns
        -------
        list of Run
            The runs as they are stored.
        """
        from digline.clients.store.writing import store_runs

        kept = store_runs(self._folder, suite, list(runs), new_sample=new_sample)
        return [each.run for each in kept]

    def label(
        self,
        source: LabelSource,
        suite: str | None = None,
        *,
        by: str,
        runs: RunName | Iterable[RunName] | None = None,
        columns: Mapping[str, str] | None = None,
        note: str | None = None,
        sign: StrPath | None = None,
        time: datetime | None = None,
    ) -> Labelled:
        """Add labels that came late, or correct earlier ones. No stored run is rewritten.

        Parameters
        ----------
        source
            A file or a DataFrame with `case_id` and `label`, or a dict of labels by case. A label
            is a class, a list or an object, as the predictions are. Relevant ids go in `relevant`.
        by
            The person who answers for them.
        runs
            The runs that they are for. The default is every run that has the case.
        columns
            Other names of the columns, as in `{"case_id": "Ticket"}`. Those that the folder
            remembers from an import need not be given.
        note, sign, time
            As for `promote`.

        Returns
        -------
        Labelled
            How many were `added`, `corrected` and `unchanged`.
        """
        from digline.clients.labels.recording import record_labels
        from digline.clients.store.columns import recall
        from digline.readers.labels import read_labels

        return record_labels(
            self._folder,
            self.pick_suite(suite),
            read_labels(source, columns or {}, recall(self.store(suite))),
            by=creation.checked_name(by, "The labeller"),
            runs=[runs] if isinstance(runs, RunName) else list(runs or ()),
            note=_written(note),
            sign=typed_path(sign) if sign else None,
            time=time,
        )

    def withdraw(
        self,
        run: RunName,
        suite: str | None = None,
        *,
        by: str,
        reason: str,
        sign: StrPath | None = None,
        time: datetime | None = None,
    ) -> str:
        """Stop counting a run that was a mistake. The log and its statement show who did that.

        Parameters
        ----------
        run
            Its id, number or imported name. Its file may have been deleted.
        by, reason, sign, time
            As for `promote`.

        Returns
        -------
        str
            The id of the run.
        """
        from digline.clients.store.withdrawing import withdraw

        return withdraw(
            self._folder,
            self.pick_suite(suite),
            run,
            by=creation.checked_name(by, "The person who withdraws it"),
            reason=_written(reason),
            sign=typed_path(sign) if sign else None,
            time=time,
        )

    def runs(self, suite: str | None = None) -> pd.DataFrame:
        """List the stored runs, less those that were withdrawn.

        Returns
        -------
        DataFrame
            One row per run, oldest first, indexed by id.
        """
        from digline.clients.audit.history import run_table

        return run_table(self._folder, self.pick_suite(suite))

    @progress("Opening the run")
    def run(
        self, suite: str | None = None, id: RunName | None = None, *, travelling: bool = False
    ) -> Run:
        """Open the run that `compare` takes, or the one of this id, number or imported name.

        Returns
        -------
        Run
            Judged under today's suite.toml.
        """
        from digline.clients.comparing import pick_latest

        store = self.store(suite)
        stored = store.find(pick_latest(store) if id is None else id)
        return store.run(stored, travelling=travelling)

    def references(self, suite: str | None = None) -> list[int]:
        """List the suite's references.

        Returns
        -------
        list of int
            Their numbers. The last is the current one.
        """
        folder = self._folder
        return folder.reference_numbers(folder.pick_suite(None) if suite is None else suite)

    @progress("Opening the reference")
    def reference(
        self,
        suite: str | None = None,
        number: int | None = None,
        *,
        travelling: bool = False,
        like: Run | None = None,
    ) -> list[Run]:
        """Open the current reference, or an earlier one.

        Where private/ lacks them, as in CI, their cases take their names from `like`, a run that
        is not stored yet.

        Returns
        -------
        list of Run
            Its runs, under its frozen rules.
        """
        store, known = self.store(suite), None
        if like is not None:
            from digline.clients.store.writing import names_in

            known = names_in(store.folder, like)
        return store.reference(store.approval(number), travelling=travelling, known=known)

    def promote(
        self,
        suite: str | None = None,
        *,
        by: str,
        runs: Run | RunName | Iterable[Run | RunName] | None = None,
        accept: str | None = None,
        suspend: str | Iterable[str] = (),
        suspend_unjudged: bool = False,
        reason: str | None = None,
        note: str | None = None,
        sign: StrPath | None = None,
        time: datetime | None = None,
    ) -> list[Run]:
        """Approve the next reference, and freeze today's rules into it.

        Parameters
        ----------
        by
            The person who approves.
        runs
            One stored run, or several repeats of one system. The default is the latest.
        accept
            Why a run that the gate blocks is accepted all the same, or why an agreed commitment
            is eased or removed.
        suspend, suspend_unjudged, reason
            Cases to leave out of comparisons with this reference, and why.
        note
            Anything else for the record. Notes and reasons are payload.
        sign
            The approver's SSH key.
        time
            Of the approval, where it is not now.

        Returns
        -------
        list of Run
            The runs of the new reference.
        """
        from digline.clients.approvals import promotion

        several = isinstance(runs, Iterable) and not isinstance(runs, str)
        request = promotion.Request(
            by=creation.checked_name(by, "The approver"),
            runs=(list(runs) if several else [runs]) or [None],  # type: ignore[arg-type, list-item]
            accept=_written(accept),
            suspend=[suspend] if isinstance(suspend, str) else list(map(str, suspend)),
            suspend_unjudged=suspend_unjudged,
            reason=_written(reason),
            note=_written(note),
            sign=typed_path(sign) if sign else None,
            time=time,
        )
        suite = self.pick_suite(suite)
        return self.reference(suite, promotion.promote(self._folder, suite, request))

    @progress("Comparing")
    def compare(
        self,
        suite: str | None = None,
        run: Run | RunName | Sequence[RunName] | None = None,
        reference: int | None = None,
        *,
        travelling: bool = False,
        **settings: Any,
    ) -> Comparison:
        """Compare the latest run, or another, with the current reference or an earlier one.

        Several runs in a list are pooled. `settings` are the keywords of `digline.compare`.

        Returns
        -------
        Comparison
            With no run since the acceptance it is `inconclusive`, and its one finding is `no_run`.
        """
        from digline.clients.comparing import compare_stored

        return compare_stored(self.store(suite), run, reference, travelling, settings)

    def trend(
        self, suite: str | None = None, *, captures: bool = False, travelling: bool = False
    ) -> Trend | None:
        """Follow the last 12 runs since the current reference, or its production captures.

        Returns
        -------
        Trend or None
            As from `digline.trend`. None where there is no such run to compare.
        """
        from digline.clients.audit.trend import latest_trend

        store, kind = self.store(suite), "capture" if captures else "suite"
        return latest_trend(store, store.approval(None), kind, travelling=travelling)

    def history(self, suite: str | None = None, *, travelling: bool = False) -> History:
        """Read the suite's results over time.

        Returns
        -------
        History
            Each check's result in every reference and run.
        """
        from digline.clients.audit.history import history

        return history(Folder(self.path, keyless=travelling), self.pick_suite(suite))

    def clause(
        self,
        suite: str | None = None,
        reference: int | None = None,
        *,
        locale: str | None = None,
        travelling: bool = False,
    ) -> str:
        """Word the commitments of the current reference, or an earlier one, as it froze them.

        Returns
        -------
        str
            One clause for each, in `locale` or else in the client's language.
        """
        from digline.clients.approvals.clauses import word_reference

        return word_reference(self.store(suite), reference, locale, travelling=travelling)

    def save_threshold(self, suite: str, check: str, threshold: float) -> None:
        """Write a check's threshold to suite.toml. A reference keeps its own until the next."""
        from digline.clients.suite_edits import save_threshold

        save_threshold(self.store(suite), check, threshold)

    def save_group(self, suite: str, name: str, case_ids: Iterable[str]) -> str:
        """Write a group of cases to suite.toml. Runs stored from now on put those cases in it.

        Returns
        -------
        str
            What follows from it, and what travels: the name, and the pseudonyms of the cases.
        """
        from digline.clients.store.groups import save_group

        return save_group(self.store(suite), name, case_ids)

    def save_tolerance(
        self, suite: str, name: str, tolerance: float | None, *, metric: bool = False
    ) -> None:
        """Write the tolerance of a check, or of a `metric`, to suite.toml. None removes it."""
        from digline.clients.suite_edits import save_tolerance

        save_tolerance(self.store(suite), name, tolerance, metric=metric)

    def save_agreement(self, suite: str, judge: Agreement) -> None:
        """Write a result of `digline.agreement` to suite.toml: a kappa, for this very judge."""
        from digline.clients.suite_edits import save_agreement

        save_agreement(self.store(suite), judge)

    def save_commitments(
        self,
        suite: str,
        commitments: Iterable[Commitment | Proposal],
        *,
        remove: Iterable[Commitment] = (),
    ) -> str | None:
        """Write results of `digline.commitment` to suite.toml. The next promotion freezes them.

        Any that is saved on the subject of one in `remove` is taken out.

        Returns
        -------
        str or None
            A sentence on the classes and groups whose names travel from now on, if there are any.
        """
        from digline.clients.suite_edits import save_commitments

        return save_commitments(self.store(suite), commitments, remove)

    def remember(
        self,
        suite: str | None = None,
        *,
        higher: Names = None,
        lower: Names = None,
        ignore: Names = None,
    ) -> str:
        """Give stored checks a direction, or set columns aside, now and for later imports.

        Returns
        -------
        str
            What follows from it, in sentences.
        """
        from digline.clients.store.columns import remember

        typed = ReadOptions.of(higher=higher, lower=lower, ignore=ignore)
        return " ".join(remember(self.store(suite), typed))

    def disclose(self, suite: str | None = None) -> None:
        """Update the travelling list of names after a change to suite.toml.

        Storing a run, promoting and handing over all do this. It does nothing without the key.
        """
        self.store(suite).disclose()

    def verify(self) -> Verification:
        """Check formats, digests, the chain, signatures and ownership.

        Returns
        -------
        Verification
            True when nothing is wrong; otherwise its `problems` say what is.
        """
        from digline.clients.audit.verification import verify

        return verify(self._folder)

    def handover(self, dest: StrPath) -> Handover:
        """Make or update the consultant's copy, with travelling files only.

        Returns
        -------
        Handover
            The files that were written, and those that were kept because the copy edited them.
        """
        from digline.clients.sharing.handover import handover

        return handover(self._folder, typed_path(dest))

    def _view(self) -> View:
        folder = self._folder
        lines = [
            f"{suite}: {len(catalogue.run_files(folder, suite))} stored, "
            f"{len(folder.reference_numbers(suite))} approved"
            for suite in folder.suites
        ]
        copy = "" if self.inside else " (the consultant's copy)"
        return View(title=f"{folder.config.name}{copy}", lines=lines or ["No suite yet."])


def _written(text: str | None) -> str | None:
    if text is not None and not isinstance(text, str):
        raise DiglineError("`accept`, `reason` and `note` are written for the record. Give text.")
    return (text or "").strip() or None
