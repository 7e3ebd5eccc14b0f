"""Runs with every string that came from data replaced, and no payload."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from digline.runs.header import Header, Prompt
from digline.runs.items.counts import list_fields, rename_fields
from digline.runs.renaming import rename_checks, rename_judges
from digline.runs.rules import Rules
from digline.runs.run import Keying, Run
from digline.runs.storage.fields import KNOWN_SETTINGS, is_plain_setting
from digline.runs.tables import decode, encode
from digline.runs.unread import FAULT, no_unread

# kind of name: the (table, column) pairs that hold it
NAMED_COLUMNS = {
    "case": (("cases", "case_id"), ("verdicts", "case_id")),
    "group": (("cases", "group"),),
    "cluster": (("cases", "cluster"),),
    "expectation": (("cases", "expectation"), ("verdicts", "criteria")),
    "class": (("cases", "label"), ("verdicts", "predicted")),
}

_NAMED_SETTINGS = (*KNOWN_SETTINGS, "stop", "response_format", "tools", "tool_choice")
_PLAIN_ID = re.compile(r"[\w.:/#-]{1,64}")

Rename = Callable[[str, list[str]], Sequence[str]]


def list_names(runs: Sequence[Run], kind: str) -> list[str]:
    """The distinct names of one kind in these runs, in order of appearance."""
    if kind == "field":
        found = [list_fields(run.verdicts["counts"]) for run in runs]
    else:
        columns = (getattr(run, table)[name] for table, name in NAMED_COLUMNS[kind] for run in runs)
        found = [each.dropna().unique().tolist() for each in columns]
    return list(dict.fromkeys(name for each in found for name in each))


def _replace_names(runs: Sequence[Run], rename: Rename) -> list[Run]:
    """The runs with their names replaced alike. Headers and payload stay as they are.

    `rename(kind, names)` gets the distinct names of one kind, in order of appearance.
    """
    tables = [
        {"cases": run.cases.copy(deep=False), "verdicts": run.verdicts.copy(deep=False)}
        for run in runs
    ]
    for kind, places in NAMED_COLUMNS.items():
        sources = places[:1] if kind == "case" else places
        seen = [each[table][column] for table, column in sources for each in tables]
        old = pd.concat(seen).dropna().unique()
        new = pd.array(rename(kind, old.tolist()), dtype="str")
        for each in tables:
            for table, column in places:
                each[table][column] = decode(encode(each[table][column], old), new).array
    fields = list_names(runs, "field")
    given = dict(zip(fields, rename("field", fields), strict=True))
    for verdicts in (each["verdicts"] for each in tables):
        verdicts["counts"] = rename_fields(verdicts["counts"], lambda old: [given[n] for n in old])
    return [
        replace(run, cases=each["cases"], verdicts=each["verdicts"])
        for run, each in zip(runs, tables, strict=True)
    ]


def declared_names(rules: Rules) -> dict[str, set[str]]:
    """The classes, groups and fields that the rules name. They are configuration, so travel."""
    classes = {rules.positive, *(each.positive for each in rules.commitments)}
    groups = {each.group for each in rules.commitments}
    named = {"class": classes, "group": groups, "field": {each.field for each in rules.commitments}}
    return {kind: set(filter(None, names)) for kind, names in named.items()}


def comparable_unread(runs: Sequence[Run]) -> list[pd.DataFrame]:
    """The `unread` table of each run. Beside a stored run, a loose one's is keyed alike."""
    keying = _find_keying(runs)
    return [keying.unread(x.unread) if keying and not x.header.digest else x.unread for x in runs]


def comparable_headers(runs: Sequence[Run]) -> tuple[Run, ...]:
    """The runs. Beside a stored one, a loose one's judges and prompts are keyed alike."""
    keying = _find_keying(runs)
    return tuple(
        replace(run, header=keying.header(run.header)) if keying and not run.header.digest else run
        for run in runs
    )


def _find_keying(runs: Sequence[Run]) -> Keying | None:
    return next((run.keying for run in runs if run.keying), None)


def redact(
    runs: Sequence[Run], *, classes: Collection[str] = (), keep: Collection[str] = ()
) -> list[Run]:
    """The runs as they may travel.

    Stored runs give their travelling files. Loose runs have no key, so their names are numbered,
    apart from `classes` and those that their rules name. `keep` is for a developer's log: with
    "case" it keeps ids that are plain codes, and with "column" the names of unread columns.
    """
    if all(run.redacted for run in runs):
        return list(runs)
    twins = [run.read_travelling for run in runs if run.read_travelling]
    if len(twins) == len(runs):
        return [read() for read in twins]

    kept: dict[str, set[str]] = {"class": set(classes), "group": set(), "field": set()}
    for run in runs:
        kept["field"] |= run.header.declared_fields
        for kind, names in declared_names(run.header.rules).items():
            kept[kind] |= names
    given: dict[str, dict[str, str]] = {}

    def number(kind: str, names: list[str]) -> list[str]:
        real = kept.get(kind, set())
        if kind in keep:
            real = set(filter(_PLAIN_ID.fullmatch, names) if kind == "case" else names)
        new = [name if name in real else f"{kind} {at}" for at, name in enumerate(names, 1)]
        given[kind] = dict(zip(names, new, strict=True))
        return new

    numbered = _replace_names(runs, number)
    free_text = {name for run in runs for name in run.header.free_text_checks}
    order = _checks_and_columns(runs)
    kept["check"] = set(order["check"]) - free_text
    for kind, found in order.items():
        number(kind, found)
    tables = comparable_unread(runs)
    seen: dict[str, int] = {}
    return [
        Run(
            header=_without_text(run.header, seen, given["column"]),
            verdicts=run.verdicts,
            cases=run.cases,
            unread=table,
            redacted=not keep,
        )
        for run, table in zip(
            (rename_checks(run, given["check"]) for run in numbered),
            _numbered_unread(tables, given["case"], given["column"]),
            strict=True,
        )
    ]


def _checks_and_columns(runs: Sequence[Run]) -> dict[str, list[str]]:
    checks = (name for run in runs for name in (*run.checks, *sorted(run.header.free_text_checks)))
    columns = (name for run in runs for name in run.unread.columns)
    return {"check": list(dict.fromkeys(checks)), "column": list(dict.fromkeys(columns))}


def numbered_names(runs: Sequence[Run]) -> dict[str, str]:
    """The check or unread column that `redact` means by each of "check 1", "column 1" and so on."""
    found = _checks_and_columns(runs).items()
    return {f"{kind} {at}": name for kind, names in found for at, name in enumerate(names, 1)}


def _numbered_unread(
    tables: Sequence[pd.DataFrame], cases: Mapping[str, str], columns: Mapping[str, str]
) -> list[pd.DataFrame]:
    """Each cell becomes the number of the first run that has the same value for that case.

    Whether a column moved is kept. An unkeyed digest would let a reader confirm a guess.
    """
    numbered = []
    for at, table in enumerate(tables):
        first = {name: np.full(len(table), at, np.uint64) for name in table}
        for earlier in reversed(range(at)):
            row = tables[earlier].index.get_indexer(table.index)
            for name in first.keys() & set(tables[earlier]) if (row >= 0).any() else ():
                same = tables[earlier][name].to_numpy()[row] == table[name].to_numpy()
                first[name][same & (row >= 0)] = earlier
        frame = pd.DataFrame(first, table.index).mask(table == FAULT, FAULT)
        frame = frame.rename(index=cases, columns=columns)
        numbered.append(frame if first else no_unread())
    return numbered


def _without_text(header: Header, seen: dict[str, int], columns: Mapping[str, str]) -> Header:
    def numbered(text: str) -> int:
        # An unkeyed digest would let a reader confirm a guess at the text.
        return seen.setdefault(text, len(seen) + 1)

    return replace(
        header,
        name=None,
        source=None,
        note=None,
        ambiguous_date=None,
        date_field=None,
        placeholders={},
        unread_roles={
            columns[at]: role for at, role in header.unread_roles.items() if at in columns
        },
        approval=header.approval and replace(header.approval, eased=(), acceptance=None),
        rules=rename_judges(header.rules, lambda judge: f"{numbered(judge):x}"),
        settings={
            name if name in _NAMED_SETTINGS else f"setting {numbered(name)}": (
                value if is_plain_setting(name, value) else f"value {numbered(repr(value))}"
            )
            for name, value in header.settings.items()
        },
        prompts={
            f"prompt {numbered(name)}": Prompt(digest=f"{numbered(prompt.digest):x}")
            for name, prompt in header.prompts.items()
        },
    )
