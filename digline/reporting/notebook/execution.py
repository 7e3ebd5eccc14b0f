"""Running an edited report notebook afresh, in a kernel."""

import io
import os
import pickle
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from digline.clients.folder import KEY_VARIABLE
from digline.display.progress import progress
from digline.errors import DiglineError
from digline.reporting.document import Report
from digline.reporting.notebook.opening import OPENING, adapt_opening
from digline.runs.run import Run

LONGEST_SOCKET_FOLDER = 90


def _code_cells(notebook: NotebookNode) -> list[tuple[int, NotebookNode, set[str]]]:
    return [
        (index, cell, set(cell.metadata.get("tags", ())))
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "code"
    ]


def report_named_in(notebook: NotebookNode, folder: Path) -> Report | None:
    """The report that the notebook's parameters choose, with paths taken from `folder`."""
    names: dict[str, Any] = {}
    with chdir(folder):
        for index, cell, tags in _code_cells(notebook):
            if tags & OPENING:
                try:
                    exec(cell.source, names)
                except Exception as error:
                    raise _failure(index, type(error).__name__, str(error)) from None
    found = names.get("report")
    return found if isinstance(found, Report) else None


def run_in_kernel(notebook: NotebookNode, report: Report | None) -> None:
    """Run any notebook in a new kernel of this interpreter, in an empty folder.

    Unless `report` is a full one, the kernel cannot open its sources or a client's private files.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        manager = _ThisInterpreter(connection_file=str(Path(folder, ".kernel.json")))
        if os.name == "posix" and len(os.fsencode(folder)) <= LONGEST_SOCKET_FOLDER:
            # Any user of the machine may listen to a kernel's TCP ports.
            manager.transport, manager.ip = "ipc", str(Path(folder, ".kernel"))
        client = NotebookClient(
            notebook, km=manager, shutdown_kernel="immediate", force_raise_errors=True
        )
        cells = _code_cells(notebook)
        with progress("Running the notebook", total=len(cells), unit="cell") as bar:
            _start(client, report, folder)
            with client.setup_kernel(cleanup_kc=True):
                for index, cell, tags in cells:
                    if tags & OPENING:
                        cell.source = adapt_opening(cell.source, tags)
                    _execute(client, cell, index)
                    bar.update(1)


def _start(client: NotebookClient, report: Report | None, folder: str) -> None:
    _Packer(packed := io.BytesIO()).dump(report)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        client.start_new_kernel(cwd=folder, env=_environment(folder), **streams)
        with client.km.provisioner.process.stdin as pipe:  # type: ignore[union-attr]
            pipe.write(packed.getbuffer())
        client.start_new_kernel_client()
    except (OSError, RuntimeError):
        raise DiglineError(
            "No Jupyter kernel could be started to run the notebook. Check that "
            f"`{sys.executable} -m ipykernel --version` works."
        ) from None


def _execute(client: NotebookClient, cell: NotebookNode, index: int) -> None:
    try:
        client.execute_cell(cell, index)
    except CellExecutionError as error:
        raise _failure(index, error.ename, error.evalue) from None
    except DeadKernelError:
        raise _failure(index, "a stopped kernel", "") from None


def _failure(index: int, kind: str, message: str) -> DiglineError:
    # Only our own messages are known to quote no client text.
    reason = f": {message}" if kind == DiglineError.__name__ else f" with {kind}."
    if kind == "NameError" and re.fullmatch(r"name '\w+' is not defined", message):
        reason = f": the {message} by any cell above it."
    return DiglineError(
        f"Cell {index + 1} of the notebook failed{reason} No report was written. Run the notebook "
        "to see why; in an export it starts in an empty folder, with `report` already defined."
    )


def _environment(folder: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    return inherited | {
        "IPYTHONDIR": str(Path(folder, ".ipython")),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }


class _ThisInterpreter(AsyncKernelManager):
    """Ignores the user's kernelspecs, which may name an interpreter without digline."""

    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [
            sys.executable,
            "-m",
            "digline.reporting.notebook.kernel",
            "-f",
            "{connection_file}",
        ]
        return KernelSpec(argv=argv, language="python")


class _Packer(pickle.Pickler):
    """Sends each run with the payload that it has, and without its means of reading files."""

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Run):
            return NotImplemented
        sent = replace(
            obj,
            read_payload=partial(pd.DataFrame.copy, obj.payload),
            read_travelling=None,
            keying=None,
        )
        return partial(Run, **vars(sent)), ()
