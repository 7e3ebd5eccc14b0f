"""Telling whoever stores a run which of its names travel."""

import json
from collections.abc import Iterator
from pathlib import Path

import tomlkit
from tomlkit.items import InlineTable

from digline.readers.text import read_text
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.redaction import list_names, redact
from digline.runs.run import Run

_MOST_NAMES = 20


def describe_travelling(runs: list[Run], suite_file: Path, *, names: bool) -> Iterator[str]:
    """Which names travel as they are, which as pseudonyms, and how to declare those."""
    yield "What travels goes into git and into the consultant's copy. The rest stays in private/."
    twins = redact(runs)
    checks = dict.fromkeys(name for run in twins for name in run.checks)
    named = [name for name in checks if not is_pseudonym(name, "check")]
    if named:
        more = f" and {len(named) - _MOST_NAMES:,} more" * (len(named) > _MOST_NAMES)
        yield f"Checks whose names travel as they are: {', '.join(named[:_MOST_NAMES])}{more}."
    if models := dict.fromkeys(filter(None, (run.header.model for run in twins))):
        yield f"The model's name travels as it is: {', '.join(models)}."
    if coded := len(checks) - len(named):
        yield f"Checks named by free text, which travel as pseudonyms: {coded:,}."
        free_text = next(name for run in runs for name in run.checks if name not in named)
        yield from _advise("checks", [free_text], suite_file, names=names)
    for key, kind in (("classes", "class"), ("groups", "group"), ("fields", "field")):
        found, shown = (list_names(side, kind) for side in (runs, twins))
        if not found:
            continue
        count = sum(is_pseudonym(name, kind) for name in shown)
        yield f"{key.capitalize()} that travel as pseudonyms: {count:,} of {len(found):,}."
        if count:
            out = {name for name in shown if not is_pseudonym(name, kind)}
            hidden = [name for name in found if name not in out]
            yield from _advise(key, hidden[:_MOST_NAMES], suite_file, names=names)


def _advise(key: str, hidden: list[str], suite_file: Path, *, names: bool) -> Iterator[str]:
    """How to declare names in the file as it stands. TOML takes each key once, in one form."""
    written = tomlkit.parse(read_text(suite_file) if suite_file.is_file() else "").get(key)
    which = "a name that is" if key == "checks" else "the names that are"
    start = f"To show {which} not sensitive, add"
    remark = "" if names else "  # a terminal shows them"
    if key != "checks" and not isinstance(written, dict):
        quoted = ", ".join(json.dumps(name, ensure_ascii=False) for name in hidden)
        if written is None:
            yield f"{start} at the top of {suite_file}:"
            yield f"  {key} = [{quoted if names else '...'}]{remark}"
        else:
            yield f"{start} them to the list `{key}` in {suite_file}:"
            yield f"  {quoted if names else '...'}{remark}"
        return
    # A field's own table takes the place of `*`, so it must repeat that rule.
    rule = tomlkit.inline_table()
    rule.update(written.unwrap().get("*", {}) if written and key == "fields" else {})
    keys = [json.dumps(name, ensure_ascii=False) for name in (hidden if names else ["NAME"])]
    if isinstance(written, InlineTable):
        yield f"{start} between the braces of `{key}` in {suite_file}:"
        yield f"  {', '.join(f'{name} = {rule.as_string()}' for name in keys)}{remark}"
        return
    yield f"{start} at the end of {suite_file}:"
    for name in keys:
        yield f"  [{key}.{name}]{remark}"
        yield from (f"  {line}" for line in tomlkit.dumps(rule.unwrap()).splitlines())
