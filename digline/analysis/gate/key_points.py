"""Findings as a short list: those of one kind are merged, and the most important come first."""

import math
from collections.abc import Iterator, Mapping, Sequence

from digline.analysis.gate.findings import WEIGHTS, Finding
from digline.display.view import MOST_ROWS
from digline.display.wording import counted, listed

MOST_NAMED = 3
"""How many further findings a leading point names. The others get a point of their own."""

_REPEAT = "repeat"
_ORDER = (
    *("breach", "over_budget", "noise_free"),
    *("loss.whole", "loss.trend", "loss.spending", "loss.groups", "loss.metric", "loss.undefined"),
    *("loss.fields", "loss.broke", "loss", _REPEAT),
    *("corrections_decide", "over_time.falling", "accumulated", "over_time.fell", "over_time"),
    *("missing_runs", "labels.awaited_earlier"),
    *("lost_part", "added_fail", "retest_errors", "repeated", "mix", "provider"),
    *("flags.perhaps", "never_judged", "labels.awaited", "cleared"),
)
"""Within one outcome. Kinds that are not named here follow, in the order of the gate's rules."""


def rank(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The findings by kind, the most important kind first, and in each the largest first."""
    breached = {_subject(each) for each in findings if each.code == "breach"}
    kinds: dict[object, list[Finding]] = {}
    for each in findings:
        kinds.setdefault(_kind(each), []).append(each)

    def importance(kind: Sequence[Finding]) -> tuple[float, ...]:
        first = kind[0]
        derived = first.values.get("what") == "f1" or all(_subject(at) in breached for at in kind)
        key = _REPEAT if derived and first.key.startswith("loss.metric") else first.key
        places = ((at, -_size(first)) for at, start in enumerate(_ORDER) if key.startswith(start))
        return WEIGHTS.index(first.outcome), *next(places, (len(_ORDER), 0))

    return sorted((sorted(at, key=_size, reverse=True) for at in kinds.values()), key=importance)


def tell(
    kinds: Sequence[Sequence[Finding]], verdict: str, instead: Mapping[str, str] | None = None
) -> Iterator[str]:
    """A point for each kind, without what the `verdict` says already.

    `instead` holds the points of the kinds that the caller words itself, by key.
    """
    later = []
    for kind in kinds[:MOST_ROWS]:
        if instead and kind[0].key in instead:
            yield instead[kind[0].key]
            continue
        first, *others = sorted(kind, key=lambda each: each.text() not in verdict)
        if first.text() not in verdict:
            yield f"{_merge([first, *others], MOST_NAMED)} {_advice(first)}".strip()
        elif others:
            yield _likewise(others, MOST_NAMED)
        if others[MOST_NAMED + 1 :]:
            later.append(_merge(others[MOST_NAMED:]))
    yield from later
    if more := sum(map(len, kinds[MOST_ROWS:])):
        yield f"... and {counted(more, 'more finding')}, in `findings` and in --json."


def _merge(kind: Sequence[Finding], most: int = MOST_ROWS) -> str:
    """The sentence of the first finding, and the subjects and figures of the others."""
    return f"{kind[0].text()} {_likewise(kind[1:], most)}".strip()


def _advice(finding: Finding) -> str:
    """What a remark suggests. The remedy of a finding that blocks is a step, and is told apart."""
    remedy = finding.remedy() if finding.outcome == "note" else ""
    return f"{remedy} ({finding.hint})" if remedy and finding.hint else remedy


def _likewise(findings: Sequence[Finding], most: int) -> str:
    return f"The same goes for {listed(list(map(_brief, findings)), most)}." if findings else ""


def _kind(finding: Finding) -> object:
    """Findings are of one kind if they say the same of other checks, columns, classes or fields."""
    key, values = finding.key.removesuffix(".rate").removesuffix(".score"), finding.values
    same = key, values.get("since"), values.get("position")
    if finding.about_check or "column" in values:
        return same
    if finding.code == "loss" and _subject(finding)[2]:
        return same, finding.check, values["what"]
    return id(finding)


def _brief(finding: Finding) -> str:
    values = finding.values
    name = values.get("column") or _subject(finding)[2] or values["title"]
    moved = any(each.startswith("before") for each in values)
    form = "count" if "n" in values else "change" if moved else "plain"
    return Finding(f"brief.{form}", values={**values, "what": "name", "name": name}).text()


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
