"""Telling what a source is from its content, and handing it to its reader."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.readers import archives
from digline.readers.contents import Contents
from digline.readers.documents import (
    collector_paused,
    first_line,
    json_lines,
    parse_json,
)
from digline.readers.file_types import content_of, type_of
from digline.readers.limits import MISFITS, NoResults, misfit
from digline.readers.log_safety import discreet, listed
from digline.readers.options import ReadOptions
from digline.readers.tables import files
from digline.readers.tables.building.to_runs import read_runs
from digline.readers.tables.matched.structures import is_one_question
from digline.readers.tables.parsers import records
from digline.readers.tables.parsers.case_lists import gather_cases
from digline.readers.tables.roles import assign_roles, recogniser
from digline.readers.tables.table import Known, Table
from digline.readers.text import opened, read_bytes, shown
from digline.readers.tools import (
    azure,
    deepeval,
    inspect_log,
    lm_eval,
    mlflow,
    openai_evals,
    pydantic_evals,
    pypi_digline,
)
from digline.readers.tools.promptfoo import csv_export
from digline.readers.tools.promptfoo import results as promptfoo
from digline.readers.tools.trials import Runs
from digline.readers.tools.wide_tables import has_plain_results, read_wide
from digline.runs.run import Run
from digline.runs.storage.travelling import is_stored_run, read_run

_TOOLS = (inspect_log, promptfoo, deepeval, pypi_digline, pydantic_evals, lm_eval)


def read_object(source: object, options: ReadOptions) -> Contents:
    """The runs in a DataFrame, a run, or a live report of pydantic-evals."""
    if isinstance(source, Run):
        return Contents("digline run", {"": lambda: source})
    if isinstance(source, pd.DataFrame):
        table = records.from_frame(source, files.FRAME, _recogniser(options))
        return _reader_of(table, options, "DataFrame")()
    if pydantic_evals.is_live_report(source):
        return _from_tool(pydantic_evals.TOOL, "The report", pydantic_evals.read_live, source)
    raise DiglineError(
        "`source` must be a path, a pandas DataFrame or a pydantic-evals report; "
        f"got an object of type {type(source).__name__}."
    )


def read_file(path: Path, options: ReadOptions, picked: str | None = None) -> Contents:
    """The runs in a file. What follows its name, `picked`, may start with the name of a sheet."""
    if os.path.isfile(path):  # noqa: PTH113 (a pipe can be read only once)
        with opened(path) as file:
            if is_stored_run(file.read(4096)):
                return Contents("digline run", {"": partial(read_run, path)})
    source = path.name
    content = content_of(read_bytes(path), source)
    kind = type_of(content)
    with collector_paused():
        if kind == "zip":
            archive = archives.Archive(content, source)
            if inspect_log.is_log(archive):
                return _from_tool(inspect_log.TOOL, source, inspect_log.read_archive, archive)
        elif kind == "JSON Lines":
            first = next(json_lines([first_line(content)], source))[1]
            if _tool_of_lines(first, options) or gather_cases([first], _recogniser(options))[0]:
                rows = [row for _, row in json_lines(shown(content.splitlines()), source)]
                return _from_document(rows, source, options)
        elif kind == "JSON":
            document = parse_json(content, source)
            del content
            return _from_document(document, source, options)
        elif kind == "CSV":
            contents = _from_tool(f"{promptfoo.TOOL} CSV", source, csv_export.read, content)
            if contents.runs:
                return contents
        sheets = files.read_tables(content, source, _recogniser(options))
    shown_as = "spreadsheet" if kind in ("zip", "xls") else kind
    sheet = (picked or "").partition("::")[0]
    if not sheet or sheet not in sheets:
        return _from_sheets(sheets, source, options, shown_as)
    contents = _from_sheets({sheet: sheets[sheet]}, source, options, shown_as)
    runs = {f"{sheet}::{name}" if name else sheet: run for name, run in contents.runs.items()}
    return replace(contents, runs=runs)


def _from_document(document: Any, source: str, options: ReadOptions) -> Contents:
    if isinstance(document, dict):
        for tool in _TOOLS:
            if tool.recognises(document):
                return _from_tool(tool.TOOL, source, tool.read, document)
        document = [document] if is_one_question(document) else azure.rows_of(document)
    rows = document if isinstance(document, list) else [document]
    if rows and (writer := _tool_of_lines(rows[0], options)):
        return _from_tool(writer.TOOL, source, writer.read_lines, rows)
    known = _recogniser(options)
    cases, aside = gather_cases(document, known)
    table = records.from_document(cases or document, source, known)
    return _reader_of(replace(table, aside=aside), options, "JSON")()


def _recogniser(options: ReadOptions) -> Known:
    plain = recogniser(options)
    return lambda name: plain(name) or mlflow.knows(name) or azure.knows(name)


def _names_results(options: ReadOptions) -> bool:
    """Whether the user said which columns hold the results, so that a table is read as told."""
    named = options.columns.items()
    return any(
        role in ("score", "status", "check", "predicted") and set(names) - options.optional
        for role, names in named
    )


def _tool_of_lines(first: Any, options: ReadOptions) -> ModuleType | None:
    tools = (promptfoo,) if _names_results(options) else (promptfoo, lm_eval, openai_evals)
    return next((tool for tool in tools if tool.is_row(first)), None)


def _reader_of(table: Table, options: ReadOptions, kind: str) -> Callable[[], Contents]:
    """Reads a table by a tool's conventions, or as a plain one. NoResults is raised at once."""
    if table.cells.columns.is_unique and len(table.cells) and not _names_results(options):
        for tool in (mlflow, azure):
            wide = tool.interpret(table.cells)
            if wide and not has_plain_results(wide, table.source):
                return partial(read_wide, wide, table, options)
    return partial(read_runs, assign_roles(table, options), kind)


def _from_sheets(
    sheets: dict[str, Table], source: str, options: ReadOptions, kind: str
) -> Contents:
    found, refusals = {}, []
    for name, table in sheets.items():
        try:
            found[name] = _reader_of(table, options, kind)
        except NoResults as refusal:
            refusals.append((table.cells.size, str(refusal)))
    if not found:
        raise NoResults(max(refusals, default=(0, f"{source} has no sheets. Save it again."))[1])
    name, *others = [name for name in found if len(sheets[name].cells)] or list(found)[:1]
    if others:
        raise DiglineError(
            f"{source} has results on several sheets: {listed([name, *others])}. "
            f'Say which, as in "{source}::{discreet(name)}".'
        )
    return found[name]()


def _from_tool(tool: str, source: str, read: Callable[[Any, str], Runs], content: Any) -> Contents:
    def guarded(step: Callable[[], Any]) -> Any:
        try:
            with collector_paused():
                return step()
        except MISFITS:
            raise misfit(tool, source) from None

    runs = guarded(partial(read, content, source))
    return Contents(tool, {name: partial(guarded, build) for name, build in runs.items()})
