"""Telling whoever stores a run which of its names travel."""

import json
from collections.abc import Iterator
from pathlib import Path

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
        free_text = (name for run in runs for name in run.checks if name not in named)
        example = json.dumps(next(free_text), ensure_ascii=False) if names else '"NAME"'
        yield f"To show a name that is not sensitive, add its table to {suite_file}:"
        yield f"  [checks.{example}]"
    for key, kind in (("classes", "class"), ("groups", "group"), ("fields", "field")):
        found, hidden = (list_names(side, kind) for side in (runs, twins))
        undeclared = sum(is_pseudonym(name, kind) for name in hidden)
        if not found:
            continue
        listed = json.dumps(list(found)[:_MOST_NAMES], ensure_ascii=False)
        yield f"{key.capitalize()} that travel as pseudonyms: {undeclared:,} of {len(found):,}."
        if undeclared:
            yield f"To show the names that are not sensitive, add at the top of {suite_file}:"
            yield f"  {key} = {listed if names else '[...]  # a terminal shows them'}"
