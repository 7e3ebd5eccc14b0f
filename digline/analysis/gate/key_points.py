"""Findings as a short list: those of one kind are merged, and the most important come first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from digline.analysis.gate.findings import WEIGHTS, Finding
from digline.display.view import MOST_ROWS
from digline.display.wording import listed

MOST_NAMED = 3
"""How many further findings a leading point names. The others get a point of their own."""

_REPEAT = "repeat"
_ORDER = (
    *("breach", "over_budget", "noise_free"),
    *("loss.whole", "loss.trend", "loss.spending", "loss.groups", "loss.metric", "loss.undefined"),
    *("loss.fields", "loss.broke", "loss", _REPEAT),
    *("corrections_decide", "over_time.falling", "accumulated", "over_time", "mix", "provider"),
    *("flags.perhaps", "labels.awaited", "cleared"),
)
"""Within one outcome. Kinds that are not named here follow, in the order of the gate's rules."""


def rank(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The findings by kind, the most important kind first, and in each the largest first."""
    breached = {_subject(each) for each in findings if each.code == "breach"}
    kinds: dict[tuple[str, int], list[Finding]] = {}
    for place, each in enumerate(findings):
        derived = each.values.get("what") == "f1" or _subject(each) in breached
        kind = f"{_REPEAT}.{each.key}" if derived and "loss.metric" in each.key else each.key
        # Only a finding with a subject can be named after another one's sentence.
        alone = not {"what", "column"} & each.values.keys()
        kinds.setdefault((kind, place * alone), []).append(each)

    def importance(kind: tuple[str, int]) -> tuple[int, int]:
        places = (at for at, start in enumerate(_ORDER) if kind[0].startswith(start))
        return WEIGHTS.index(kinds[kind][0].outcome), next(places, len(_ORDER))

    return [sorted(kinds[kind], key=_size, reverse=True) for kind in sorted(kinds, key=importance)]


def tell(
    kinds: Sequence[Sequence[Finding]], verdict: str, instead: Mapping[str, str] | None = None
) -> Iterator[str]:
    """A point for each kind, without what the `verdict` says already.

    `instead` holds the points of the kinds that the caller words itself, by key.
    """
    later = []
    for kind in kinds:
        if instead and kind[0].key in instead:
            yield instead[kind[0].key]
            continue
        first, *others = sorted(kind, key=lambda each: each.text() not in verdict)
        if first.text() not in verdict:
            yield f"{merge([first, *others], MOST_NAMED)} {_advice(first)}".strip()
        elif others:
            yield _likewise(others, MOST_NAMED)
        if others[MOST_NAMED:]:
            later.append(merge(others[MOST_NAMED:]))
    yield from later


def merge(kind: Sequence[Finding], most: int = MOST_ROWS) -> str:
    """The sentence of the first finding, and the subjects and figures of the others."""
    return f"{kind[0].text()} {_likewise(kind[1:], most)}".strip()


def _advice(finding: Finding) -> str:
    """What a remark suggests. The remedy of a finding that blocks is a step, and is told apart."""
    remedy = finding.remedy() if finding.outcome == "note" else ""
    return f"{remedy.removesuffix('.')} ({finding.hint})." if remedy and finding.hint else remedy


def _likewise(findings: Sequence[Finding], most: int) -> str:
    return f"The same goes for {listed(list(map(_brief, findings)), most)}." if findings else ""


def _brief(finding: Finding) -> str:
    has = {name.partition("_")[0] for name in finding.values}
    forms = {"column": "column", "limit": "limit", "n": "count", "before": "change"}
    form = next((form for value, form in forms.items() if value in has), "plain")
    short = {"what": "name", "name": finding.values["title"]} if finding.about_check else {}
    text = replace(finding, key=f"brief.{form}", values={**finding.values, **short}).text()
    return text[:1].lower() + text[1:]


def _subject(finding: Finding) -> tuple[object, ...]:
    names = (finding.values.get(name) for name in ("what", "answer", "field", "group"))
    what, answer, field, group = (name if isinstance(name, str) else None for name in names)
    return finding.check, what, field or answer, group


def _size(finding: Finding) -> float:
    """The change of a rate, the relative change of any other figure, or else the cases."""
    figures = {
        name.partition("_")[0]: value
        for name, value in finding.values.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }
    old, new = figures.get("limit", figures.get("before")), figures.get("after")
    if old is None or new is None:
        return figures.get("n", 0)
    return abs(new - old) / (1 if "after_rate" in finding.values else max(abs(old), abs(new)) or 1)
