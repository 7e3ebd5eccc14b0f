"""The command that exports the report that a notebook previews."""

import os
from dataclasses import dataclass
from pathlib import Path

from digline.clients.selection import Selection
from digline.display import shell
from digline.display.view import Shown, View
from digline.files import split_source
from digline.reporting.document import Report
from digline.reporting.export import NOTEBOOK

_SAVE_FIRST = "Save this notebook first. The export runs it afresh."


@dataclass(frozen=True, repr=False)
class ExportCommand(Shown):
    """Every path is absolute, so the command works from any folder."""

    selection: Selection
    report: Report

    def _view(self) -> View:
        selection, locale, full = self.selection, self.report.words.locale, self.report.full
        notebook = Path(os.environ.get("JPY_SESSION_NAME", NOTEBOOK)).name
        notebook = str(Path(notebook if notebook.endswith(".ipynb") else NOTEBOOK).resolve())
        notes = [_SAVE_FIRST]
        if chosen := _choose(selection):
            output = Path("report-full.html" if full else "report.html").resolve()
            words = ["digline", "report", *chosen, "--locale", locale, *["--full"] * full]
            if (positive := selection.settings.get("positive")) is not None:
                words.append(f"--positive={positive}")
            words += ["--notebook", notebook, "-o", str(output)]
        else:
            words = ["jupyter", "nbconvert", "--to", "digline", notebook]
            notes += ["This choice of runs exports only the redacted report."] * full
        return View(title="To export what is shown here", code=shell.join(words), notes=notes)


def _choose(selection: Selection) -> list[str]:
    """The options that name these runs; none where only the notebook's parameters can."""
    reference, candidate = selection.reference, selection.candidate
    if selection.client:
        if reference and not isinstance(reference, int):
            return []
        words = ["-C", str(selection.client.path), f"--suite={selection.suite}"]
        words += ["--reference", str(reference)] if reference else []
        return [*words, "--run", candidate] if candidate else words
    if not isinstance(reference, tuple) or len(reference) != 1 or candidate is None:
        return []
    sources = [split_source(each) for each in (*reference, candidate)]
    if not all(path.exists() for path, _ in sources):
        return []
    files = ["::".join(filter(None, [str(path.resolve()), name])) for path, name in sources]
    columns = selection.reading.columns.items()
    return files + [f"--column={ours}={each}" for ours, names in columns for each in names or [""]]
