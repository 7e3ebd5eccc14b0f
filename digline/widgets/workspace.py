"""From a notebook's parameters to the runs that it works on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from digline.analysis.gate import Comparison
from digline.clients.client import Client
from digline.clients.comparing import gravest_latest
from digline.clients.folder import find_root
from digline.clients.selection import Selection
from digline.demo.clients import is_scratch
from digline.demo.folder import open_demo_client
from digline.display import numbers
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.files import StrPath, split_source
from digline.readers.loading import load, load_all
from digline.readers.options import Columns, ReadOptions
from digline.reporting.document import Report
from digline.runs.run import Run
from digline.widgets.parts.saving import with_saved_tolerances
from digline.widgets.positive import PositiveClass, undeclared_classes
from digline.widgets.report_command import ExportCommand

Source = StrPath | pd.DataFrame | int
Choice = int | tuple[str, ...]
"""The number of an accepted release, or the names of runs."""
_COPY = "This is the consultant's copy: the same numbers, and no text."
_UNDECLARED = (
    "This is the consultant's copy, and the suite declares no positive class. The classes are "
    "pseudonyms here, so precision and recall may be missing where the client's folder shows them. "
    "Any notebook in that folder asks for the class; then hand over again."
)


class Workspace(Shown):
    """The runs that a notebook works on: your files, a client's folder, or the demo.

    With nothing named, it opens the client's folder that the notebook lies in. Where there is
    none, or it has no runs yet, it opens an invented client: the one in the folder that
    `digline lab --demo` made, or elsewhere a scratch copy.

    Parameters
    ----------
    client, suite
        A client's folder, and one of its suites. By default the first that has runs.
    reference
        A results file, as `digline.load` takes it, or a list of repeats. In a client's folder,
        the number of an accepted release (by default the current one) or ids of runs.
    candidate
        A results file. In a client's folder, a run's id or number; by default the latest.
    positive
        The class whose precision and recall matter.
    columns
        For files whose columns go by other names; see `digline.load`.
    demo
        The invented client to fall back on. The latest run of "acme" and of "borealis" is worse,
        and that of "cedar" is not. "delta" has a year of monthly audits.

    Examples
    --------
    >>> from digline.demo.screening import tables
    >>> before, after = tables()
    >>> Workspace(reference=before, candidate=after).compare().outcome
    'worse'
    """

    def __init__(
        self,
        client: StrPath | Client | None = None,
        *,
        suite: str | None = None,
        reference: Source | Sequence[Source] | None = None,
        candidate: Source | None = None,
        positive: object = None,
        columns: Columns | None = None,
        demo: str = "acme",
    ) -> None:
        self.positive, self._reading = positive, ReadOptions.of(columns)
        self.client: Client | None = None
        self.suite: str | None = None
        self.runs: dict[str, str] = {}
        """The name of each run that can be chosen, by its label."""
        self.references: dict[str, Choice] = {}
        self.reference_name: Choice | None = None
        self._loose: dict[str, Run] = {}
        self._notes: list[str] = []
        self._idle: tuple[int, str] | None = None  # the acceptance and its run, if none came since

        given: Any = reference if isinstance(reference, list | tuple) else [reference]
        repeats = [each for each in given if each is not None]
        around = find_root(Path.cwd())
        stored = bool(client or around)
        if any(_is_file(each, stored) for each in (*repeats, candidate)):
            if client:
                raise DiglineError(
                    "Name either a client's folder or results files. To work on a file in that "
                    "folder, import it at the top of notebook 1."
                )
            self._open_files(repeats, candidate, columns)
        else:
            self._open_client(self._find_client(client, around, demo), suite, repeats, candidate)

    @property
    def locale(self) -> str:
        """The client's language."""
        return self.client.config.locale if self.client else "en"

    @cached_property
    def candidate(self) -> Run:
        """The run under test."""
        return self._select().open(self.candidate_name)

    @cached_property
    def baseline(self) -> list[Run]:
        """The runs of the reference or, where there is none, the candidate."""
        return [self.candidate] if self.reference_name is None else self._select().open_reference()

    @property
    def repeats(self) -> list[Run]:
        """`baseline`, with the tolerances that are declared now, whether or not they bind yet."""
        return with_saved_tolerances(self.baseline, self.client)

    def compare(self, reference: Choice | None = None, candidate: str | None = None) -> Comparison:
        """Compare the chosen runs, or others among `references` and `runs`."""
        return self._select(reference, candidate).compare()

    def export_command(self, report: Report) -> Shown:
        """The command that exports these runs in the language and the form of this preview."""
        return ExportCommand(self._select(), report)

    def _select(self, reference: Choice | None = None, candidate: str | None = None) -> Selection:
        reference, candidate = reference or self.reference_name, candidate or self.candidate_name
        return Selection(
            client=self.client,
            suite=self.suite,
            reference=reference or (),
            candidate=None if (reference, candidate) == self._idle else candidate,
            settings={"positive": self.positive},
            reading=self._reading if self.client is None else ReadOptions(),
            loaded=self._loose,
        )

    def _find_client(
        self, given: StrPath | Client | None, around: Path | None, demo: str
    ) -> Client:
        if given:
            client = given if isinstance(given, Client) else Client(given)
            if around and Client(around).config.id != client.config.id:
                raise DiglineError(
                    f"This notebook lies in {around}, so saving it would put one client's data in "
                    "another's folder. Open the other client's notebooks with `digline lab -C DIR`."
                )
            return client
        if around:
            client = Client(around)
            if any(len(client.runs(suite)) for suite in client.suites):
                return client
            self._notes.append(f"{client.config.name} has no runs yet; notebook 1 imports one.")
        client = open_demo_client(demo)
        place = "a folder that goes with the kernel" if is_scratch(client.path) else client.path
        self._notes.append(
            f"This is the demo: invented data, in {place}. "
            "To work on your own, change the parameters and run all cells again."
        )
        return client

    def _open_client(
        self, client: Client, suite: str | None, repeats: list[Source], candidate: Source | None
    ) -> None:
        filled = (each for each in client.suites if len(client.runs(each)))
        self.client, self.suite = client, client.pick_suite(suite or next(filled, None))
        if others := [each for each in client.suites if each != self.suite]:
            self._notes.append(f"Set `suite` to open another: {', '.join(others)}.")
        stored = client.runs(self.suite)
        if stored.empty:
            raise DiglineError(
                f"The suite {self.suite!r} has no runs. Import a file at the top of notebook 1."
            )
        for name, run in stored[::-1].iterrows():
            facts = [f"run {name}", numbers.day(run["time"]), run["model"]]
            self.runs[", ".join(filter(pd.notna, facts))] = str(name)
        accepted = client.references(self.suite)
        self.references = {f"accepted release {number}": number for number in accepted[::-1]}

        store = client.store(self.suite)
        whole = stored["finished"] & (stored["kind"] == "suite")
        if candidate is not None:
            self.candidate_name = store.find(str(candidate)).record.id
        else:
            self.candidate_name = gravest_latest(store) if whole.any() else stored.index[-1]
            if accepted and not repeats and not store.has_run_since(store.approvals[-1]):
                self.candidate_name = store.approvals[-1].record.runs[-1].id
                self._idle = accepted[-1], self.candidate_name
                self._notes.append("No run since the acceptance: this is the accepted run itself.")
        earlier = list(stored.index[whole][: whole[: self.candidate_name].iloc[:-1].sum()])
        if len(repeats) == 1 and isinstance(repeats[0], int):
            store.approval(repeats[0])  # refuses a wrong number
            self._choose_reference(repeats[0])
        elif repeats:
            self._choose_reference(tuple(store.find(str(each)).record.id for each in repeats))
        else:
            self._choose_reference(accepted[-1] if accepted else tuple(earlier[-1:]))

    def _open_files(
        self, repeats: list[Source], candidate: Source | None, columns: Columns | None
    ) -> None:
        def read(source: Source, role: str) -> str:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else role
            path, picked = split_source(name)
            if picked is not None and name not in self._loose:
                # The other runs of the file, or of the sheet, can be chosen too.
                sheet = picked.rpartition("::")[0]
                whole = f"{path}::{sheet}" if sheet else path
                start = name.removesuffix(picked)
                with suppress(DiglineError):  # a workbook is read one sheet at a time
                    siblings = load_all(whole, columns=columns)
                    self._loose |= {start + each: run for each, run in siblings.items()}
            if name not in self._loose:
                self._loose[name] = load(source, columns=columns)
            return name

        names = tuple(read(each, f"reference {at}") for at, each in enumerate(repeats, 1))
        self.candidate_name = names[-1] if candidate is None else read(candidate, "candidate")
        labels = [
            path.name if picked is None else f"{path.name}::{picked}"
            for path, picked in map(split_source, self._loose)
        ]
        distinct = len(set(labels)) == len(labels)
        self.runs = dict(zip(labels if distinct else self._loose, self._loose, strict=True))
        if candidate is None and len(names) > 1:
            self._notes.append("No `candidate` is set, so the last of the repeats stands for it.")
        self._choose_reference(() if candidate is None and len(names) == 1 else names)

    def _choose_reference(self, choice: Choice) -> None:
        self.reference_name = choice or None
        self.references |= {label: (name,) for label, name in self.runs.items()}
        if isinstance(choice, tuple) and len(choice) > 1:
            self.references[f"{len(choice)} runs pooled"] = choice

    def _view(self) -> View:
        labels = {choice: label for label, choice in self.references.items()}
        lines = [f"Under test: {labels[(self.candidate_name,)]}."]
        if self.reference_name is not None:
            lines.append(f"Reference: {labels[self.reference_name]}.")
        title = f"{self.client.config.name}: {self.suite}" if self.client else "Your results"
        notes = list(self._notes)
        if self.client and not self.client.inside:
            notes.append(_UNDECLARED if undeclared_classes(self.candidate) else _COPY)
        return View(title=title, lines=lines, notes=notes)

    def _ipython_display_(self) -> None:
        shown = {"text/plain": repr(self), "text/html": self._repr_html_()}
        display(shown, raw=True)  # type: ignore[no-untyped-call]
        if self.client and self.client.inside and undeclared_classes(self.candidate):
            display(PositiveClass(self.candidate, self.client, self.positive))  # type: ignore[no-untyped-call]


def _is_file(source: Source | None, among_stored_runs: bool) -> bool:
    """In a client's folder, text names a stored run unless it is spelt like a file."""
    if isinstance(source, str) and among_stored_runs:
        return "::" in source or Path(source).suffix[1:].isalpha()
    return source is not None and not isinstance(source, int)
