"""From a file, a folder or a DataFrame to runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.runs.assembly import assemble
from digline.runs.header import Header
from digline.runs.run import Run
from digline.runs.tables import CASES, VERDICTS


def load(source: Any, *, columns: Mapping[str, str] | None = None) -> Run:
    """Read one run."""
    if isinstance(source, Run):
        return source
    name = None
    if isinstance(source, str) and "::" in source:
        source, name = source.split("::", 1)
    runs = load_all(source, columns=columns)
    if name is None and len(runs) == 1:
        return next(iter(runs.values()))
    if name not in runs:
        raise DiglineError(f"Pick one of the runs with ::NAME: {', '.join(runs)}.")
    return runs[name]


def load_all(source: Any, *, columns: Mapping[str, str] | None = None) -> dict[str, Run]:
    """Read every run."""
    if isinstance(source, Run):
        return {"run": source}
    if isinstance(source, pd.DataFrame):
        return _runs(source, None)
    path = Path(source)
    with path.open("rb") as file:
        start = file.read(4096)
    if not start.lower().count(b"case_id,") and not start.count(b",case_id"):
        from digline.runs.storage import is_stored_run, read_run

        if is_stored_run(start):
            return {path.stem: read_run(path)}
    return _runs(pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""]), path.name)


def _runs(table: pd.DataFrame, source: str | None) -> dict[str, Run]:
    if "run" not in table:
        return {"run": _run(table, Header(source=source, tool="table"))}
    return {
        str(name): _run(rows, Header(source=source, tool="table", name=str(name)))
        for name, rows in table.groupby("run", sort=False)
    }


def _run(table: pd.DataFrame, header: Header) -> Run:
    keys = [name for name in ("case_id", "check", "sample") if name in table]
    others = [name for name in table if name not in {*VERDICTS, *CASES, "run", "direction"}]
    return assemble(
        table,
        header,
        payload=lambda: table.melt(keys, others, "field", "text").dropna(subset="text"),
    )
