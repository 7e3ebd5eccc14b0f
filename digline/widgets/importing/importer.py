"""Choosing or uploading a file, and storing its runs in a client's folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import ipywidgets
import pandas as pd
import traitlets

from digline.clients.client import Client
from digline.clients.folder import Folder, find_root, refuse_exposed
from digline.clients.sharing.declaring import describe_travelling
from digline.clients.store.columns import recall, remember
from digline.clients.store.suite import SuiteStore
from digline.clients.store.writing import store_runs
from digline.errors import DiglineError
from digline.files import StrPath, split_source, typed_path, write_atomically
from digline.readers.contents import Loaded
from digline.readers.dates import as_time
from digline.readers.file_types import content_of
from digline.readers.loading import SUFFIXES, read_all
from digline.readers.options import ReadOptions
from digline.readers.tables.files import read_tables
from digline.readers.tables.roles import recogniser
from digline.readers.text import read_bytes
from digline.runs.run import Run
from digline.widgets.base import MOST_OPTIONS, Panel, button, field, on_change, row, show
from digline.widgets.importing.columns import ColumnRoles
from digline.widgets.markup import faint, note, tag
from digline.widgets.parts.saving import confirm_saved

UPLOADS = "uploads"
_SUFFIXES = SUFFIXES.split()


class Importer(Panel):
    """Choose or upload a file of results, check how it is read, and import it.

    Parameters
    ----------
    client
        The folder to import into. By default the one that the notebook lies in; where there is
        none, the widget asks for a folder and makes it.
    suite
        The suite to offer first.

    Examples
    --------
    >>> import contextlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     _ = Path("march.csv").write_text("Ticket,Tone\\na,pass\\nb,fail\\n")
    ...     importer = Importer(Client.init("acme"), "support")
    ...     importer.file.value = "march.csv"
    ...     importer.columns.lists["Ticket"].value = "case_id"
    ...     importer.columns.lists["Tone"].value = "higher"
    ...     importer.store.click()
    >>> importer.value[0].checks
    ['Tone']
    """

    value = traitlets.Any((), help="The runs that were imported last, as they are stored.")

    def __init__(self, client: StrPath | Client | None = None, suite: str | None = None) -> None:
        super().__init__()
        self._around = find_root(Path.cwd())
        home = client.path if isinstance(client, Client) else client or self._around
        self.loaded: Loaded | None = None
        self._opening = False
        self.file = ipywidgets.Combobox(
            options=_list_files(), placeholder="choose, or type a path", continuous_update=False
        )
        self.upload = ipywidgets.FileUpload(description="Or upload one", layout={"width": "auto"})
        self.sheet, self.run = ipywidgets.Dropdown(), ipywidgets.Dropdown()
        self.folder = ipywidgets.Text(
            str(home or ""), placeholder="clients/acme", continuous_update=False
        )
        suites = Client(home).suites if home and find_root(typed_path(home)) else []
        first = suite or next(iter(suites), "")
        self.suite = ipywidgets.Combobox(first, options=suites, continuous_update=False)
        self.model = ipywidgets.Text(placeholder="if the file does not say")
        self.date = ipywidgets.DatePicker()
        self.store = button("Import", self._import, main=True)
        self.columns, self._understood = ColumnRoles(self._read), ipywidgets.HTML()
        self._sheet, self._run = field("Sheet", self.sheet), field("Run", self.run)
        folder = field("Client's folder (a new one is made)", self.folder, "260px")
        self._target = row(
            folder,
            field("Suite", self.suite),
            field("Model", self.model),
            field("Measured on (if not today)", self.date),
            self.store,
        )
        source = row(field("Results file", self.file, "300px"), self.upload, self._sheet, self._run)
        self.lay_out(source, self.columns, self._understood, self._target, self.message)
        for part in (self._sheet, self._run, self._target):
            show(part, False)
        show(folder, not home)
        on_change(self._open, self.file)
        on_change(self._receive, self.upload)
        on_change(self._read, self.sheet, self.suite, self.folder)
        on_change(self._allow, self.run, self.model, self.date)
        self._headers: dict[str, list[str]] | None = None

    def _receive(self) -> None:
        if not self.upload.value:
            return
        sent, self.upload.value = self.upload.value[0], ()  # or the notebook would save the file
        name, content = Path(Path(sent.name).name), bytes(sent.content)
        with self.explaining():
            folder = (Client(self._around).private if self._around else Path.cwd()) / UPLOADS
            paths = (
                folder / (f"{name.stem}-{n}{name.suffix}" if n > 1 else name) for n in count(1)
            )
            path = next(at for at in paths if not at.exists() or at.read_bytes() == content)
            refuse_exposed(path)
            write_atomically(path, content, private=True)
            self.file.options = _list_files()
            self.file.value = os.path.relpath(path)

    def _open(self) -> None:
        self.columns.chosen, self._headers, self._opening = {}, None, True
        sheets = self._read_headers() if self._is_workbook else {}
        self.sheet.options = [name for name, header in sheets.items() if header]
        self.sheet.index = 0 if len(self.sheet.options) > 1 else None
        show(self._sheet, self.sheet.index is not None)
        self._opening = False
        self._read()

    @property
    def _is_workbook(self) -> bool:
        return Path(self.file.value).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")

    def _read_headers(self) -> dict[str, list[str]]:
        """The columns of each sheet, which can be had even where no result is recognised."""
        if self._headers is None:
            self._headers = {}
            with suppress(DiglineError):  # reading the runs says what is wrong
                path = split_source(self.file.value)[0]
                content = content_of(read_bytes(path), path.name)
                tables = read_tables(content, path.name, recogniser(ReadOptions()))
                self._headers = {at: list(map(str, each.cells)) for at, each in tables.items()}
        return self._headers

    def _read(self) -> None:
        if self._opening:
            return
        self.loaded, self._understood.value = None, ""
        with self.explaining():
            if source := self.file.value.strip():
                source += f"::{self.sheet.value}" if self.sheet.value else ""
                self.loaded = read_all(source, self._recall().overlaid(self.columns.options))
                understood = self.loaded.describe(options=False)
                self._understood.value = tag("div", understood, css="dl-text")
        if self.loaded is None:
            headers = self._read_headers() if self.file.value.strip() else {}
            names = headers.get(self.sheet.value) or next(filter(None, headers.values()), [])
            self.columns.show(pd.DataFrame({"column": names, "role": None, "check": None}))
            if names:
                self.message.value += faint("To name a column here, choose its role above.")
        else:
            self.columns.show(self.loaded.columns)
        runs = list(self.loaded or ())
        self.run.options = [("all", None), *((name, name) for name in runs)]
        self.run.index = 0
        show(self._run, len(runs) > 1)
        show(self._target, bool(self.file.value.strip()))
        self._allow()

    def _allow(self) -> None:
        self.store.disabled = self.loaded is None
        if self.loaded:
            self.message.value = ""

    def _recall(self) -> ReadOptions:
        folder, suite = self.folder.value.strip(), self.suite.value.strip()
        if not (folder and suite and find_root(typed_path(folder))):
            return ReadOptions()
        return recall(SuiteStore(Folder(folder), suite))

    def _import(self) -> None:
        folder, suite = self.folder.value.strip(), self.suite.value.strip()
        with self.explaining():
            if not (self.loaded and folder and suite):
                raise DiglineError("Choose a file, and name the client's folder and a suite.")
            client = Client(folder) if find_root(typed_path(folder)) else Client.init(folder)
            if self._around not in (None, client.path):
                raise DiglineError("This notebook lies in another client's folder. Use its own.")
            runs = [run for name, run in self.loaded.items() if self.run.value in (None, name)]
            day = self.date.value
            about = {"model": self.model.value.strip(), "time": day and as_time(day)}
            given = {name: value for name, value in about.items() if value}
            runs = [replace(run, header=replace(run.header, **given)) for run in runs]
            kept = store_runs(Folder(client.path), suite, runs, date_given=bool(day))
            self.value = stored = [each.run for each in kept]
            self.store.disabled = True  # a second click would store the same results again
            said = list(self._describe(client, suite, stored))
            said[1:1] = dict.fromkeys(line for each in kept for line in each.cautions)
            if typed := self.columns.options:
                said += remember(client.store(suite), typed, importing=True)
            self.message.value = confirm_saved(said[0], client.path / suite) + note(
                "\n".join(said[1:]), "neutral"
            )

    def _describe(self, client: Client, suite: str, stored: list[Run]) -> Iterator[str]:
        yield f"Imported as run {', '.join(str(run.header.id) for run in stored)}."
        lacking = [] if self._around else [f"client = {self.folder.value.strip()!r}"]
        lacking += [f"suite = {suite!r}"] * (len(client.suites) > 1)
        first = f"Set {' and '.join(lacking)} in the first cell, and run" if lacking else "Run"
        yield f"{first} all cells again to see it."
        yield from describe_travelling(stored, client.suite_path(suite), names=True)


def _list_files() -> list[str]:
    """The results that lie beside the notebook or were uploaded, the newest first."""
    beside = (*Path().glob("[!.~]*"), *Path(UPLOADS).glob("[!.~]*"))
    files = [each for each in beside if each.suffix.lower() in _SUFFIXES and each.is_file()]
    return list(map(str, sorted(files, key=lambda each: -each.stat().st_mtime)[:MOST_OPTIONS]))
