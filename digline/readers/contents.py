"""What a reader found in a source, and how that is told."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from digline.display.wording import counted
from digline.readers.log_safety import HIDDEN, discreet, for_a_log, listed
from digline.readers.names import column_key
from digline.readers.tables.layout import option_for, options_for
from digline.readers.tables.vocabulary import ROLES
from digline.runs.header import UnreadRole
from digline.runs.run import Run
from digline.runs.unread import columns_to_read


class ColumnRole(NamedTuple):
    """How one column of a table was read."""

    source: str
    column: str
    role: str
    check: str | None


class Missing(NamedTuple):
    """A column that a table lacks, though it was remembered or its `partner` is there."""

    column: str
    role: str
    partner: str | None = None


@dataclass(frozen=True)
class Contents:
    """The runs of one source, each built when it is called. An only run may be called ""."""

    format: str
    runs: Mapping[str, Callable[[], Run]]
    columns: Sequence[ColumnRole] = field(default=(), repr=False)
    private: Sequence[str] | None = field(default=None, repr=False)
    """The columns kept as payload, where the source has columns."""
    missing: Sequence[Missing] = field(default=(), repr=False)


class Loaded(dict[str, Run]):
    """Runs by name, with an account of how they were read."""

    def __init__(self, runs: Mapping[str, Run], sources: Sequence[Contents | str]) -> None:
        """`sources` has the contents of each file, or its name if it held no results."""
        super().__init__(runs)
        self._sources = [each for each in sources if isinstance(each, Contents)]
        self._roles = [column for source in self._sources for column in source.columns]
        self.missing = list({each: None for source in self._sources for each in source.missing})
        self._passed_over = [each for each in sources if isinstance(each, str)]

    @property
    def columns(self) -> pd.DataFrame:
        """One row per column of each table: its `source`, `column`, `role` and `check`."""
        return pd.DataFrame(self._roles, columns=list(ColumnRole._fields), dtype="str")

    def describe(self, *, names: bool = True, options: bool = True) -> str:
        """What was understood: format, runs, cases, checks, samples, and what is kept private.

        Without `names`, runs and files are only counted, which makes the text fit for a log.
        Without `options`, its advice speaks of a column's role and not of the command line.
        """
        private = [name for source in self._sources for name in source.private or ()]
        if any(source.private is None for source in self._sources):
            private += [name for run in self.values() for name in run.payload["field"].unique()]
        lines = [f"Format: {_join_distinct([source.format for source in self._sources])}"]
        with nullcontext() if names else for_a_log():
            lines += _about_columns(self._roles)
            kept_private = _about_private(private)
        lines += self.cautions(names=names, options=options)
        lines.append(f"Runs: {len(self)}")
        for at, (name, run) in enumerate(self.items(), 1):
            lines += _about(run, f"{name if names else at}: " if len(self) > 1 else "", names)
        return "\n".join([*lines, kept_private])

    def cautions(self, *, names: bool = True, options: bool = True) -> list[str]:
        """The lines of `describe` that tell what was not read."""
        with nullcontext() if names else for_a_log():
            looks = {at: x for run in self.values() for at, x in run.header.unread_roles.items()}
            lines = [_about_missing(each, options) for each in self.missing]
            lines += _about_unread(self._roles, looks, options)
        lines += _about_placeholders(list(self.values()))
        if self._passed_over:
            files = _join_distinct(self._passed_over) if names else len(self._passed_over)
            lines.append(f"Files passed over, with no results found: {files}")
        return lines


def _join_distinct(names: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _about_private(columns: Sequence[str]) -> str:
    shown = [discreet(name) for name in dict.fromkeys(columns)]
    named = [name for name in shown if name != HIDDEN]
    if hidden := len(shown) - len(named):
        named.append(f"other columns: {hidden:,} (a terminal shows their names)")
    return f"Kept private: {_join_distinct(named) or 'nothing but the ids'}"


def _about_columns(columns: Sequence[ColumnRole]) -> Iterator[str]:
    read_as = [
        f"{discreet(name)} as {'a check' if check and role == 'score' else role}"
        for _, name, role, check in columns
        if role in (*ROLES, "call status") and column_key(name) != role
    ]
    if read_as:
        yield f"Columns read: {_join_distinct(read_as)}"


def _about_missing(missing: Missing, options: bool) -> str:
    name, role, partner = missing
    if partner:
        return (
            f"The column {discreet(name)!r} is missing, so the labels in {discreet(partner)!r} "
            "have no answers to be matched with. Add it."
        )
    return (
        f"The column {discreet(name)!r}, which is remembered as `{role}`, is missing. If it was "
        "renamed, "
        + (f"name the new one: {option_for(role)}." if options else "give it that role.")
    )


def _about_placeholders(runs: Sequence[Run]) -> Iterator[str]:
    """The words are from our own list, so a log may hold them."""
    if words := [word for run in runs for word in run.header.placeholders.values()]:
        yield (
            f"Taken for a label that is still to come, in {counted(len(words), 'case')}: "
            f"{', '.join(map(repr, sorted(set(words))))}."
            + " If one is a class, list it under `classes` in suite.toml."
            * any(run.verdicts["predicted"].notna().any() for run in runs)
        )


def _about_unread(
    columns: Sequence[ColumnRole], looks: Mapping[str, UnreadRole], options: bool
) -> Iterator[str]:
    by_remedy: dict[str, list[str]] = {}
    for name in dict.fromkeys(each.column for each in columns if each.role == "unread"):
        remedy = _remedy(name, looks) if options else "it is given a role"
        by_remedy.setdefault(remedy, []).append(name)
    for remedy, unread in by_remedy.items():
        yield (
            f"Not read, and could hold results: {listed(unread)}. If one moves, a comparison "
            f"is inconclusive until {remedy}."
        )
    if any(each.role == "metadata" and column_key(each.column) == "latency" for each in columns):
        yield (
            "The latency was not read, because it could be in milliseconds. Give its unit"
            + ": --column latency_ms=latency, or --column latency_s=latency" * options
            + "."
        )


def _remedy(column: str, looks: Mapping[str, UnreadRole]) -> str:
    if sides := columns_to_read(column, looks):
        shown = {role: discreet(name).replace(HIDDEN, "NAME") for role, name in sides.items()}
        return f"--ignore names it, or it is read with {options_for(shown)}"
    if looks.get(column) == "field":
        return "--ignore names it, or it is paired as in `total_predicted` and `total_expected`"
    if looks.get(column) in ("setting", "words"):
        return "--ignore names it"
    return "--higher, --lower or --ignore names it"


def _about(run: Run, title: str, names: bool) -> list[str]:
    samples = run.by_case()["samples"]
    if samples.empty:
        samples = run.verdicts.groupby(["case_id", "check"]).size()
    fewest, most = (int(samples.min()), int(samples.max())) if len(samples) else (0, 0)
    lines = [
        f"  {title}{counted(len(run.cases), 'case')}, {counted(len(run.checks), 'check')}, "
        f"{f'{fewest} to ' * (fewest < most)}{counted(most, 'sample')} of each case"
        f"{', unfinished' * (not run.header.finished)}"
    ]
    if footer := run.header.footer_rows:
        lines.append(f"    Rows left out as totals or notes: {', '.join(map(str, footer))}")
    if waiting := len(run.unlabelled):
        lines.append(f"    Labels are still to come for {counted(waiting, 'case')}")
    errors = (run.verdicts["status"] == "error").groupby(run.verdicts["check"], sort=False).sum()
    for check, count in errors.items():
        rule = run.header.rules.check(str(check))
        facts = [f"{rule.direction} is better" if rule.direction else "direction unknown"]
        facts += [f"threshold {rule.threshold:g}"] if rule.threshold is not None else []
        facts += [f"{counted(count, 'verdict')} in error"] if count else []
        hidden = not names and check in run.header.free_text_checks
        lines.append(f"    {HIDDEN if hidden else check}: {', '.join(facts)}")
    return lines
