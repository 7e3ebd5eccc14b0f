"""`digline import`."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digline.cli.columns import read_options
from digline.cli.options import folder_option
from digline.cli.outcomes import with_outcomes
from digline.cli.printing import show
from digline.cli.selection import interactive
from digline.display.shell import for_suite
from digline.display.view import View
from digline.errors import DiglineError

if TYPE_CHECKING:
    from digline.clients.client import Client
    from digline.clients.store.suite import SuiteStore
    from digline.readers.contents import Loaded
    from digline.readers.options import ReadOptions
    from digline.runs.header import Header
    from digline.runs.run import Run


@click.command("import")
@click.argument("file")
@click.option("--suite", required=True, metavar="S", help="The suite, which is made if it is new.")
@click.option("--model", metavar="NAME", help="The model that gave the new answers.")
@click.option("--commit", metavar="ID", help="The system's version (default: git's HEAD).")
@click.option(
    "--prompt",
    "prompts",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A prompt to record with the run, privately. May be repeated.",
)
@click.option("--note", metavar="TEXT", help="Kept with the run, privately.")
@click.option(
    "--date", metavar="YYYY-MM-DD", help="When it was measured (default: as FILE says, or now)."
)
@click.option("--by-month", is_flag=True, help="Store one run for each month in a column of dates.")
@click.option("--new-sample", is_flag=True, help="Its ids name other cases than in earlier runs.")
@click.option("--retests", is_flag=True, help="FILE has the latest run's cases, asked again.")
@click.option("--run", "retested", metavar="ID", help="With --retests: the run, if not the latest.")
@read_options
@folder_option
def command(
    *,
    file: str,
    suite: str,
    date: str | None,
    by_month: bool,
    new_sample: bool,
    retests: bool,
    retested: str | None,
    reading: ReadOptions,
    folder: Path,
    **about: Any,
) -> None:
    """Store the results in FILE as a run of a suite.

    FILE may be a table, another tool's results, a folder, or FILE::NAME for one of several runs.
    """
    from digline.analysis.pooling import pool_runs, with_retests
    from digline.clients.client import Client
    from digline.clients.folder import Folder
    from digline.clients.sharing.declaring import describe_travelling
    from digline.clients.store.classes import with_known_classes
    from digline.clients.store.columns import recall, remember, with_typed
    from digline.clients.store.suite import SuiteStore
    from digline.clients.store.writing import store_runs
    from digline.readers.dates import as_time
    from digline.readers.loading import read_all
    from digline.readers.log_safety import for_a_log
    from digline.runs.matched import awaits_verdicts

    if date and by_month:
        raise click.UsageError("--by-month takes the dates from the file. Leave --date out.")
    if retested and not retests:
        raise click.UsageError("--run names the run that was retested. Give --retests with it.")
    about["time"] = date and as_time(date)
    client = Client(folder)
    store = SuiteStore(Folder(folder), suite)
    store.folder.need_key("store a run")
    remembered = recall(store)
    with nullcontext() if interactive() else for_a_log(reading.names):
        loaded = read_all(file, with_typed(store, replace(reading, by_month=by_month)))
    loaded.update({name: with_known_classes(store, run) for name, run in loaded.items()})
    runs = [replace(run, header=_described(run.header, **about)) for run in loaded.values()]
    if retests:
        runs = [with_retests(client.run(suite, retested), pool_runs(runs))]
    date_given = bool(date or by_month)
    kept = store_runs(store.folder, suite, runs, new_sample=new_sample, date_given=date_given)
    stored = [each.run for each in kept if each.is_new]
    copies = [line for each in kept if not each.is_new for line in each.cautions]

    # The names of columns, runs, classes and groups come from the data: no log may hold them.
    named = interactive()
    cautions, described = loaded.cautions(names=named), loaded.describe(names=named)
    notes = [line for line in described.split("\n") if line not in cautions]
    notes += describe_travelling(stored, _nearby(client.suite_path(suite)), names=named)
    if remembered:
        notes.append(f"Read with the options that the folder remembers for {suite}.")
    if reading:
        notes += remember(client.store(suite), reading, importing=True)
    cautions += _unused_tables(client.store(suite), stored)
    if not stored:
        show(View(title="Nothing new to store.", lines=copies))
        return
    notes[:0] = copies
    cautions += dict.fromkeys(line for each in kept if each.is_new for line in each.cautions)
    if not any(run.header.model for run in stored) and _has_model_column(loaded):
        cautions.append(
            "The column of models stays private. To put the model on the record, give --model."
        )
    if not any(run.header.time for run in runs):
        cautions.append("For results that were measured on another day, import with --date.")
    title, *each_run = (_stored(run, named) for run in stored)
    if each_run:
        title, notes = f"Stored {len(stored):,} runs.", [title, *each_run, *notes]
    in_turn = by_month or len(kept) > len(runs)  # earlier months were split off
    step, *how = _next_step(client, suite, stored, in_turn)
    label = for_suite("label FILE", suite, "--by NAME")
    awaits_labels = all(len(run.unlabelled) == len(run.cases) for run in stored)
    if any(map(awaits_verdicts, stored)):
        how.append(
            "When the pending rows have verdicts, import it again, dated as its newest rows."
        )
    elif awaits_labels:
        step, how = "Add the labels when they come, and then go on.", [label, *how]
        if any(each.role == "label" for each in loaded.missing):
            step = "If the labels are in a column of another name, name it. Or add them later."
            how.insert(0, for_suite("label FILE", suite, '--by NAME --column "label=NAME"'))
    elif any(len(run.unlabelled) for run in stored):
        how.append(f"When the other labels come: {label}")
    view = View(title=title, lines=cautions, step=step, how=how, notes=notes)
    if in_turn and client.references(suite) and not awaits_labels:
        view = with_outcomes(view, client, suite, [str(run.header.id) for run in stored])
    show(view)


def _has_model_column(loaded: Loaded) -> bool:
    """It is never taken for the run's model, whose name travels: it may be that of a product."""
    from digline.readers.names import column_key

    names = loaded.columns["column"][loaded.columns["role"] != "run"]
    return any(column_key(name) in ("model", "model_name", "modello") for name in names)


def _unused_tables(store: SuiteStore, runs: list[Run]) -> list[str]:
    from digline.runs.pseudonyms import is_pseudonym

    used = {*store.file.ignore, *(name for run in runs for name in run.checks)}
    unused = [repr(name) for name in store.file.checks if not (name in used or is_pseudonym(name))]
    line = f"suite.toml names checks that these results lack: {', '.join(unused)}."
    return [line] * bool(unused)


def _stored(run: Run, named: bool) -> str:
    from digline.display.wording import counted

    header = run.header
    known = ", ".join(dict.fromkeys(filter(None, [header.name if named else None, header.model])))
    size = f"{counted(len(run.cases), 'case')} and {counted(len(run.checks), 'check')}"
    name = f"{header.id} ({known})" if known else header.id
    return f"Stored run {name}: {size}, dated {header.time:%Y-%m-%d}."


def _next_step(client: Client, suite: str, stored: list[Run], in_turn: bool) -> tuple[str, str]:
    """The command names the run, unless it is the one that would be taken anyway."""
    last, approved = stored[-1].header, bool(client.references(suite))
    is_latest = (len(stored) == 1 or (in_turn and approved)) and last.finished
    is_latest = (
        is_latest and last.kind == "suite" and client.store(suite).latest().is_surely(last.id)
    )
    run = "" if is_latest else f"--run {last.id if len(stored) == 1 else 'ID'} "
    which = "it" if len(stored) == 1 else "the latest" if is_latest else "one of them"
    if approved:
        return f"Compare {which} with the reference.", for_suite("compare", suite, run)
    return f"If {which} is good, make it the reference.", for_suite(
        "promote", suite, f"{run}--by NAME"
    )


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _described(header: Header, prompts: tuple[Path, ...], **given: object) -> Header:
    from digline.readers.names import digest
    from digline.readers.text import read_text
    from digline.runs.header import Prompt

    texts = {path.name: read_text(path) for path in prompts}
    if len(texts) < len(prompts):
        raise DiglineError(
            "Two prompts have the same file name, by which they are known. Rename one."
        )
    recorded = {name: Prompt(digest=digest(text), text=text) for name, text in texts.items()}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value}
    return replace(header, prompts={**header.prompts, **recorded}, **changes)
