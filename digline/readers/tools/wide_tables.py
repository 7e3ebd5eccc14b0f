"""A tool's table with several columns for each check, handed to the reader of plain tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from digline.errors import DiglineError
from digline.readers.contents import ColumnRole, Contents
from digline.readers.names import digest
from digline.readers.options import ReadOptions
from digline.readers.tables.building.to_runs import read_runs
from digline.readers.tables.cells import meanings, numbers, texts, trimmed, uses_decimal
from digline.readers.tables.roles import assign_roles
from digline.readers.tables.table import Table
from digline.runs.direction import implied_direction
from digline.runs.rules import CheckRule, Direction, Rules
from digline.runs.run import Run

_VERDICTS = dict.fromkeys(["pass", "passed", "correct"], "pass")
_VERDICTS |= dict.fromkeys(["fail", "failed", "incorrect"], "fail")
_TRUTH = {"true": "pass", "yes": "pass", "false": "fail", "no": "fail"}
_UNJUDGED = ["(failed)", "not applicable", "not_applicable", "unknown", "error", "nan", "none"]
_OWN_ROLES = ("check", "score", "status", "threshold", "direction", "reason")


@dataclass
class CheckColumns:
    """The names of the columns of one check."""

    score: str | None = None
    verdict: str | None = None
    threshold: str | None = None
    reasons: list[str] = field(default_factory=list)
    judge: str | None = None
    direction: Direction | None = None
    graded: bool = False
    """Whether its scale has more steps than 0 and 1, so that a 1 is no pass."""

    @property
    def names(self) -> list[str]:
        """All its columns, starting with the one that holds its results."""
        given = (self.score, self.verdict, self.threshold, self.judge, *self.reasons)
        return [name for name in given if name]


@dataclass(kw_only=True)
class WideTable:
    """What a tool's conventions make of a table."""

    format: str
    tool: str
    checks: dict[str, CheckColumns]
    cells: pd.DataFrame
    """All columns but those that hold neither results nor texts worth keeping."""
    roles: dict[str, str]
    """The column that has each of our meanings, such as `input`."""


def in_snake_case(cells: pd.DataFrame) -> pd.DataFrame:
    """The columns spelt as these tools spell them, unless two would then share a name."""
    names = [re.sub(r"(?<=[a-z])(?=[A-Z])|\s+", "_", str(name)).lower() for name in cells]
    return cells.set_axis(names, axis=1) if len(set(names)) == len(names) else cells


def holds_results(cells: pd.Series) -> bool:
    """Whether a column is empty, or mostly holds numbers or verdicts."""
    text = trimmed(cells.dropna().head(1000)).dropna()
    text = text[~text.str.lower().isin(_UNJUDGED)]
    return text.empty or (_scores(text).notna() | meanings(text, _VERDICTS).notna()).mean() > 0.5


def has_plain_results(wide: WideTable, source: str) -> bool:
    """Whether the columns outside the tool's conventions are a table of results by themselves."""
    own = [name for name in wide.cells if not re.search(r"/|^(in|out)puts\.", str(name))]
    own = [name for name in own if name != wide.roles.get("output")]
    try:
        return bool(own and assign_roles(Table(wide.cells[own], source), ReadOptions()))
    except DiglineError:
        return False


def read_wide(wide: WideTable, table: Table, options: ReadOptions) -> Contents:
    """The runs in such a table. Columns of no check are left to the reader of plain tables."""
    cells = wide.cells
    options = options.spelt_as(map(str, cells))
    used = {name for each in wide.checks.values() for name in each.names}
    # Any other column is a check too if it holds verdicts, or the user gives its direction.
    others = [
        name
        for name in map(str, cells)
        if name not in used and name not in wide.roles.values()
        if options.direction_of(name) or _holds_verdicts(cells[name])
    ]
    used.update(others)
    checks = {
        check: replace(each, direction=options.direction_of(each.names[0]) or each.direction)
        for check, each in (wide.checks | {name: CheckColumns(name) for name in others}).items()
        if not options.ignores(each.names[0])
    }
    if not checks:
        raise DiglineError("`ignore` and --ignore leave no check. Keep at least one.")
    rest = cells[[name for name in cells if name not in used]]
    parts = [
        pd.concat([rest, _verdicts(check, each, cells).add_prefix("digline ")], axis=1)
        for check, each in checks.items()
    ]
    roles = {role: f"digline {role}" for role in _OWN_ROLES} | wide.roles
    named = {name for names in options.columns.values() for name in names}
    columns = {role: (name,) for role, name in roles.items() if name not in named}
    options = replace(options, columns=columns | dict(options.columns), higher=(), lower=())
    table = replace(table, cells=pd.concat(parts), separator=None)
    contents = read_runs(assign_roles(table, options), wide.format)
    return replace(
        contents,
        runs={name: partial(_with_header, build, wide) for name, build in contents.runs.items()},
        columns=[each for each in contents.columns if not each.column.startswith("digline ")]
        + [ColumnRole(table.source, each.names[0], "score", name) for name, each in checks.items()],
        private=None,
    )


def _holds_verdicts(cells: pd.Series) -> bool:
    first = cells.dropna().head(1000)
    return len(first) > 0 and bool(meanings(first, _VERDICTS).notna().mean() > 0.5)


def _scores(cells: pd.Series) -> pd.Series:
    return numbers(cells, decimal_comma=uses_decimal(cells, ","), lenient=True)


def _verdicts(check: str, columns: CheckColumns, cells: pd.DataFrame) -> pd.DataFrame:
    """One check in the long layout."""
    empty = pd.Series(None, index=cells.index, dtype="str")
    values = cells[columns.score] if columns.score else empty
    status, direction = meanings(values, _VERDICTS), columns.direction
    score = _scores(values).where(status.isna())
    if columns.verdict:
        stated = meanings(cells[columns.verdict], _VERDICTS | _TRUTH)
        # A judge that gave no score is reported as a failure, or as a pass.
        status = stated.where(score.notna() | status.notna()) if columns.score else stated
    elif not direction and meanings(values, _TRUTH).notna().any():
        direction = implied_direction(check) or "higher"
    elif columns.graded and not columns.threshold:
        status = status.mask(score.notna(), "scored")
    reason = empty
    for name in columns.reasons:
        reason = reason.fillna(texts(cells[name]))
    return pd.DataFrame(
        {
            "check": check,
            "score": score,
            "status": status,
            "threshold": _scores(cells[columns.threshold] if columns.threshold else empty),
            "direction": empty.fillna(direction) if direction else empty,
            "reason": reason,
        }
    )


def _with_header(build: Callable[[], Run], wide: WideTable) -> Run:
    run = build()
    judges = {
        check: CheckRule(judge=digest(sorted(models)))
        for check, each in wide.checks.items()
        if each.judge
        and check in run.checks
        and (models := trimmed(wide.cells[each.judge]).dropna().unique().tolist())
    }
    rules = run.header.rules.overlaid(Rules(checks=judges))
    return replace(run, header=replace(run.header, tool=wide.tool, rules=rules))
