"""From a file, a folder or a DataFrame to runs."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from digline.display.progress import progress
from digline.errors import DiglineError
from digline.files import split_source
from digline.readers.contents import Contents, Loaded
from digline.readers.formats import read_file, read_object
from digline.readers.limits import NoResults
from digline.readers.log_safety import discreet, listed
from digline.readers.options import Columns, Fields, Names, Ranks, ReadOptions
from digline.readers.tables.layout import option_for, options_for
from digline.readers.tables.vocabulary import names_retrieval
from digline.runs.run import Run

_Builders = dict[str, Callable[[], Run]]

SUFFIXES = ".csv .tsv .gz .json .jsonl .ndjson .eval .xlsx .xlsm .xls .ods .parquet"
_MOST_LISTED = 30


def load(
    source: object,
    *,
    columns: Columns | None = None,
    higher: Names = None,
    lower: Names = None,
    ignore: Names = None,
    fields: Fields = None,
    k: Ranks = None,
) -> Run:
    """Read one run, in whichever format it is.

    Parameters
    ----------
    source
        A path, a DataFrame, or a live report of pydantic-evals. `"results.csv::NAME"` picks one
        of several runs, or a sheet. The file may be a table (CSV, TSV, xlsx, ods, Parquet, JSON,
        JSON Lines), or come from promptfoo, Inspect, DeepEval, pydantic-evals, MLflow,
        Azure AI Evaluation, promptflow, lm-evaluation-harness, OpenAI evals or PyPI's digline.
    columns
        For a table whose columns go by other names: ours, then yours. `score` takes a list, for
        a table with one column per check; None says that no column has that meaning.
    higher, lower
        The checks for which that is better. A column that is named here becomes a check.
    ignore
        Columns or checks to set aside.
    fields
        Where `predicted` and `label` hold lists or objects: by field, what counts as equal, as in
        `{"total": {"tolerance": 0.01}}`. See docs/extraction.md.
    k
        For a table with `retrieved` and `relevant` ids: the rank, or ranks, up to which results
        count. By default they all do.

    Returns
    -------
    Run

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = pd.DataFrame({"Ticket": ["007", "008"], "Tone": ["pass", "FAIL"]})
    >>> run = dl.load(table, columns={"case_id": "Ticket", "score": ["Tone"]})
    >>> run.verdicts[["case_id", "check", "status"]]
      case_id check status
    0     007  Tone   pass
    1     008  Tone   fail
    """
    return read_one(source, ReadOptions.of(columns, higher, lower, ignore).measuring(fields, k))


@progress("Reading")
def read_one(source: object, options: ReadOptions) -> Run:
    """`load`, with its options in one object."""
    runs, sources = _find(source, options)
    if len(runs) > 1:
        first = discreet(next(iter(runs)))
        if isinstance(source, str | os.PathLike):
            path = split_source(source)[0]
            what, remedy = path.name or path, f'Pick one, as in "{path}::{first}"'
        else:
            what, remedy = "The DataFrame", "Keep the rows of one"
        raise DiglineError(
            f"{what} holds {len(runs)} runs: {_list_runs(runs)}. {remedy}, "
            "or read them all with `load_all`."
        )
    return next(iter(_build(runs, sources, options).values()))


def load_all(
    source: object,
    *,
    columns: Columns | None = None,
    higher: Names = None,
    lower: Names = None,
    ignore: Names = None,
    fields: Fields = None,
    k: Ranks = None,
    by_month: bool = False,
) -> Loaded:
    """Read every run in a file, a folder or a DataFrame, as a dict by name.

    It takes what `load` takes. The dict's `describe()` says what was understood. With
    `by_month`, a table with a column of dates gives one run for each calendar month.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = pd.DataFrame({"run": ["v1", "v2"], "id": ["a", "a"], "score": [1, 0]})
    >>> list(dl.load_all(table))
    ['v1', 'v2']
    """
    options = ReadOptions.of(columns, higher, lower, ignore).measuring(fields, k)
    return read_all(source, replace(options, by_month=by_month))


@progress("Reading")
def read_all(source: object, options: ReadOptions) -> Loaded:
    """`load_all`, with its options in one object."""
    runs, sources = _find(source, options)
    tables = (each for each in sources if isinstance(each, Contents))
    if options.by_month and not all(any(c.role == "date" for c in t.columns) for t in tables):
        raise DiglineError(
            "Splitting by month needs a table with a column of dates. Call it `date`, or name "
            f"yours: {option_for('date')}."
        )
    built = _build(runs, sources, options)
    if options.by_month:
        built = dict(sorted(built.items(), key=lambda pair: str(pair[1].header.time)))
    return Loaded(built, sources)


def _build(
    builders: _Builders, sources: list[Contents | str], options: ReadOptions
) -> dict[str, Run]:
    runs = {name: build() for name, build in builders.items()}
    checks = list({check: None for run in runs.values() for check in run.header.rules.checks})
    columns = [each for found in sources if isinstance(found, Contents) for each in found.columns]
    results = [each.column for each in columns if each.role in ("score", "status")]
    for name in options.unmatched(checks + results):
        source = next(iter(runs.values())).header.source or "The run"
        if any(each.column == name and each.role == "unread" for each in columns):
            raise DiglineError(
                f"{source}: {name!r} is a list whose rows have no id, so it is not read. Give each "
                "row an `id`, or save the list as a file of its own, or --ignore it."
            )
        raise DiglineError(
            f"{source} has no check or column of scores called {name!r}. "
            f"Its checks are {listed(checks)}."
        )
    for run in runs.values():
        require_ranking(run, options)
    return {name: options.apply(run) for name, run in runs.items()}


def require_ranking(run: Run, options: ReadOptions) -> None:
    """Whoever gives `k` expects retrieval to be measured, so a table without it is refused."""
    checks = run.header.rules.checks
    if options.k and run.header.tool == "table" and not any(map(names_retrieval, checks)):
        naming = options_for({"retrieved": "NAME", "relevant": "NAME"})
        raise DiglineError(
            f"{run.header.source}: `k` asks for retrieval to be measured, and no two columns are "
            f"known to list the retrieved and the relevant ids. Name them: {naming}. If it has "
            "none, remove `k` from suite.toml or from the call."
        )


def _find(source: object, options: ReadOptions) -> tuple[_Builders, list[Contents | str]]:
    if not isinstance(source, str | os.PathLike):
        contents = read_object(source, options)
        return _name_runs(contents, "run"), [contents]
    path, picked = split_source(source)
    if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
        runs, sources = _in_folder(path, options)
    else:
        contents = read_file(path, options, picked)
        runs, sources = _name_runs(contents, path.stem, picked=picked is not None), [contents]
    if picked is None:
        return runs, sources
    for names in (
        [name for name in runs if name == picked],
        [name for name in runs if name.casefold() == picked.strip().casefold()],
        [name for name in runs if name.startswith((f"{picked}::", f"{picked} / "))],
    ):
        if names:
            return {name: runs[name] for name in names}, sources
    raise DiglineError(
        f"{path.name} has no run called {picked!r}. Its runs are {_list_runs(runs)}."
    )


def _name_runs(contents: Contents, only: str, *, picked: bool = False) -> _Builders:
    """A run's name is shown in reports, so it gets one only where there was a choice."""

    def naming(name: str, build: Callable[[], Run]) -> Callable[[], Run]:
        def named() -> Run:
            run = build()
            return replace(run, header=replace(run.header, name=name))

        return named if name and (picked or len(contents.runs) > 1) else build

    return {name or only: naming(name, build) for name, build in contents.runs.items()}


def _in_folder(folder: Path, options: ReadOptions) -> tuple[_Builders, list[Contents | str]]:
    found, passed_over = {}, []
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        hidden = any(part.startswith((".", "~$")) for part in inside.parts)
        if hidden or not path.is_file():
            continue
        if path.suffix.lower() in ("", *SUFFIXES.split()):
            try:
                found[inside] = read_file(path, options)
            except NoResults:
                passed_over.append(inside.as_posix())
    if not found:
        raise DiglineError(
            f"{folder}: no file in it holds results. Load one, to see what it lacks."
        )
    stems = Counter(path.with_suffix("") for path in found)
    runs: _Builders = {}
    for path, contents in found.items():
        stem = (path.with_suffix("") if stems[path.with_suffix("")] == 1 else path).as_posix()
        own = _name_runs(contents, stem)
        runs |= {f"{stem}::{name}" if len(own) > 1 else stem: run for name, run in own.items()}
    return runs, [*found.values(), *passed_over]


def _list_runs(runs: _Builders) -> str:
    more = len(runs) - _MOST_LISTED
    return listed(list(runs)[:_MOST_LISTED]) + f" and {more:,} more" * (more > 0)
