"""What every tool's file comes down to: trials of cases, each with its verdicts."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

from digline.readers.documents import as_text
from digline.readers.limits import MISFITS, misfit
from digline.readers.names import content_id, digest
from digline.readers.text import shown
from digline.runs.direction import implied_direction
from digline.runs.header import Prompt
from digline.runs.rules import Direction
from digline.runs.run import Run
from digline.runs.storage.records import in_utc

Item = TypeVar("Item")
Result = TypeVar("Result")
Runs = dict[str, Callable[[], Run]]

OVERALL = "(overall)"
"""The check that stands for a trial as a whole."""
PARTIAL_PROMPTS = {"partial_prompts": True}
"""The setting of a run whose file shows only part of what the model was told."""
_USAGE = re.compile(r"(\b|_)(tokens|token_count)$|^(cost|requests)$")


class Verdict(NamedTuple):
    """With no status, the threshold or the score decides; with no score either, it is an error."""

    check: str
    status: str | None = None
    score: float | None = None
    threshold: float | None = None
    reason: Any = None
    judge: Any = None
    """Whatever the file says about who gave the score."""
    rubric: Any = None
    """Part of the judge, where all the check's cases share it."""
    criteria: Any = None
    """All that this check asks of this case, apart from `threshold`. None where it is unknown."""
    direction: Direction | None = None
    """Only where the tool defines the score to run that way, whatever it is called."""


@dataclass(slots=True, kw_only=True)
class Trial:
    """One answer to one case."""

    name: str | None
    """None where the tool names the case by its position."""
    key: Hashable = None
    """Shared by the trials of one case in this file. By default, its name and content."""
    repeat: int | None = None
    input: Any = None
    expected: Any = None
    expectation: Any = None
    """What the case expects, where that is more than `expected`."""
    details: Sequence[Any] = ()
    """These tell apart cases of the same content; each is used only if those before it fail."""
    output: Any = None
    error: Any = None
    """Why there is no answer to judge."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    unread: Mapping[str, Any] | None = None
    """Results that are not verdicts, by name."""
    cost: float | None = None
    latency: float | None = None
    verdicts: list[Verdict] = field(default_factory=list)


def read_each(
    items: Sequence[Item], read: Callable[[Item], Result], tool: str, place: str
) -> list[Result]:
    """Read a file's records, naming the first that the tool cannot have written."""
    results: list[Result] = []
    try:
        for item in shown(items, len(items)):
            results.append(read(item))
    except MISFITS:
        raise misfit(tool, f"{place} {len(results) + 1}") from None
    return results


def case_ids(trials: Sequence[Trial]) -> list[str]:
    """An id for each trial's case that does not depend on its position."""
    keys = [
        digest([trial.name, trial.input, trial.expected]) if trial.key is None else trial.key
        for trial in trials
    ]
    cases: dict[Hashable, Trial] = {}
    for key, trial in zip(keys, trials, strict=True):
        cases.setdefault(key, trial)
    ids = {key: case.name or content_id(case.input, case.expected) for key, case in cases.items()}
    for depth in range(1 + max(len(case.details) for case in cases.values())):
        uses = Counter(ids.values())
        for key, case in cases.items():
            if uses[ids[key]] > 1:
                rest = [case.input, case.expected, *case.details[:depth]]
                ids[key] = content_id(case.name, *rest) if case.name else content_id(*rest)
    unique = dict(zip(ids, unique_names(ids.values(), "{} ({})"), strict=True))
    return [unique[key] for key in keys]


def unique_names(names: Iterable[str], pattern: str = "{} {}") -> list[str]:
    """The names, with a number after the second and later uses of one."""
    uses: dict[str, int] = {}
    unique = []
    for name in names:
        uses[name] = use = uses.get(name, 0) + 1
        unique.append(name if use == 1 else pattern.format(name, use))
    return unique


def number_duplicates(verdicts: list[Verdict]) -> list[Verdict]:
    """The verdicts, numbered where they share a name."""
    names = unique_names(verdict.check for verdict in verdicts)
    return [
        each if each.check == name else each._replace(check=name)
        for each, name in zip(verdicts, names, strict=True)
    ]


def number(value: Any) -> float | None:
    """A field that is a number or absent."""
    return None if value is None else float(value)


def name_of(value: Any) -> str | None:
    """A field that is a name or absent."""
    return (as_text(value) or "").strip() or None


def status_of(passed: Any) -> str | None:
    """A field that is true, false or absent."""
    return {True: "pass", False: "fail", None: None}[passed]


def verdict_of(check: str, value: Any) -> Verdict:
    """A verdict from a bare number or truth value. True is a pass unless it names a fault."""
    if isinstance(value, bool) and implied_direction(check) != "lower":
        return Verdict(check, status_of(value), float(value), direction="higher")
    finite = value is not None and math.isfinite(value)
    return Verdict(check, None if finite else "error", float(value) if finite else None)


@cache
def is_usage(name: str) -> bool:
    """Whether a figure counts tokens or requests, and so is no score."""
    return bool(_USAGE.search(name))


def text_of(content: Any) -> str:
    """The words of a text, a message, a part of one, or a list of these. Message ids are random."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("message") or content.get("content") or content.get("text"))
    return as_text(content) or ""


def time_of(value: Any) -> datetime | None:
    """A field that is a time in ISO 8601, taken as UTC if it has no zone, or absent."""
    return None if value is None else in_utc(datetime.fromisoformat(value))


def prompt_of(value: Any) -> Prompt:
    """A field that is the text of a prompt."""
    return Prompt(digest=digest(value), text=as_text(value))
