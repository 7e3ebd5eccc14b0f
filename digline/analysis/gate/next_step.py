"""What the developer should do about a comparison, with the commands for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from digline.analysis.gate.findings import UNCOVERED, Finding
from digline.display.shell import for_suite
from digline.display.view import MOST_ROWS
from digline.display.wording import capitalise, counted
from digline.runs.header import Header
from digline.runs.matched import awaits_verdicts
from digline.runs.run import Run

_RETESTS, _LABEL = "--retests", "digline label"
_WITHOUT_CHANCE = ("unexplained.failed", "unexplained.fell")
_ONLY_REPEATS_CLEAR = (
    " If it does not, run every case 5 times on the accepted version, to show that it varies too."
)
_SETTINGS = ("alpha", "margin", "strict")


@dataclass(frozen=True)
class Step:
    text: str
    how: Sequence[str] = ()


def list_steps(c: Any, ranked: Sequence[Finding]) -> list[Step]:
    """The steps that a `Comparison` calls for. The first is the one to take now."""
    if c.outcome == "not_worse":
        return [_go_on(c, ranked)]
    alike: dict[str, list[Finding]] = {}
    doubtful = len(c.retest)
    needed = max((each.values.get("needed", 0) for each in c.findings), default=0)
    for each in ranked:
        if each.outcome != "note" and (remedy := _remedy(c, each, doubtful, needed)):
            alike.setdefault(remedy, []).append(each)
    steps = [
        Step(remedy, list(dict.fromkeys(line for at in same for line in _how(c, at)))[:MOST_ROWS])
        for remedy, same in alike.items()
    ]
    steps = [x for x in steps if x.how or not any(_repeats(x, other) for other in steps)]
    return [_repair(c, ranked), *steps] if c.outcome == "worse" or not steps else steps


def _repeats(step: Step, other: Step) -> bool:
    return other.text.startswith(step.text.removesuffix(".") + ",")


def _go_on(c: Any, ranked: Sequence[Finding]) -> Step:
    keys = [each.key for each in ranked]
    if any(key.startswith("corrections_decide") for key in keys):
        return Step("Check those corrections before you rely on this.", _command(c, "log"))
    if {"over_time.falling", "accumulated"} & set(keys):
        return Step("This run passes, but find out when the loss began.", _command(c, "log"))
    if missing := next((each for each in ranked if each.key == "missing_runs"), None):
        return Step(missing.remedy(), _command(c, "withdraw RUN --by NAME --reason WHY"))
    if any(each.code in UNCOVERED for each in ranked):
        read = [f"To read them: {line}" for line in _full_report(c)]
        return Step("This passes, but read the cases that fail before you rely on it.", read)
    if "labels.awaited_earlier" in keys:
        text = "This run passes. Add the earlier runs' right answers when they come."
        return Step(text, _complete(c, c.trend.awaiting[0]))
    header = c.candidate.header
    if not (c.paired and _is_stored(c)) or header.id in [run.header.id for run in c.reference]:
        doubt = any(each.code in ("cleared", "never_judged") and each.remedy() for each in ranked)
        doubt |= not c.checks.query("measure == 'pass_rate' and before == after == 0").empty
        return Step("Nothing else needs to be done." if doubt else "Nothing needs to be done.")
    text, agreed = (
        "If you release this version, make it the reference.",
        c.reference[0].header.rules,
    )
    if all(getattr(c.rules, name) == getattr(agreed, name) for name in _SETTINGS):
        return Step(text, _promote(c))
    return Step(
        f"{text} A promotion uses the agreed settings, so record why you chose others.",
        [f"{line} --accept WHY" for line in _promote(c)],
    )


def _repair(c: Any, ranked: Sequence[Finding]) -> Step:
    """A breached commitment cannot be accepted, so that way is not offered."""
    losses = [each for each in ranked if each.outcome == "worse"]
    codes, read = {each.code for each in losses}, []
    if all(each.values.get("what") in ("cost", "latency") for each in losses):
        text = "Bring the cost or the time back within its limit"
    else:
        text = f"Read the cases that {'got worse' if c.paired else 'fail'}, fix the cause"
        read = [f"To read them: {line}" for line in _full_report(c)]
    text += ", and compare again."
    if codes & {"breach", "over_budget"}:
        return Step(f"{text} Or agree another limit with the client.", read)
    accept = [f"To accept the loss instead: {line} --accept WHY" for line in _promote(c)]
    return Step(text, [*read, *accept])


def _remedy(c: Any, finding: Finding, doubtful: int, needed: int) -> str:
    """Retests, labels and more cases are asked for once, however many findings want them."""
    if finding.hint.startswith(_RETESTS):
        return (
            f"Run the {counted(doubtful, 'doubtful case')} {c.retest_samples} more times. "
            "If the loss repeats, it is real."
            + _ONLY_REPEATS_CLEAR
            * any(each.key in _WITHOUT_CHANCE for each in c.findings)
        )
    if finding.hint.startswith(_LABEL) and awaits_verdicts(c.candidate):
        return "Fill in the verdicts that are still to come, and compare again."
    if finding.hint.startswith(_LABEL):
        return "Add the right answers that are still to come, and compare again."
    values = {**finding.values, "n": 2}
    if "needed" in values:
        values["needed"] = needed
    return replace(finding, values=values).remedy()


def _how(c: Any, finding: Finding) -> Iterator[str]:
    """A command that needs a client's folder is left out for loose files."""
    hint = finding.hint
    if hint.startswith(_RETESTS):
        yield "To list them: compare again with --retest-ids FILE"
        yield f"With the new results: compare again with {hint}"
    elif hint.startswith("--"):
        first, *others = hint.split("; ")
        yield from (f"Compare again with {first}", *map(capitalise, others))
        if finding.key in ("unread.moved", "unread.new"):
            yield "For a cost or a time, use --column cost=NAME or --column latency_s=NAME"
    elif hint.startswith("digline promote "):
        yield from (line + hint.removeprefix("digline promote") for line in _promote(c))
    elif hint.startswith(_LABEL):
        yield from _complete(c, c.candidate)
    elif hint.startswith("digline "):
        yield from _command(c, hint.removeprefix("digline "))


def is_unstored(header: Header) -> bool:
    """Of a run that is compared in a client's folder. The stored ones are numbered from 1."""
    return str(header.id).startswith("0000-")


def _is_stored(c: Any) -> bool:
    """Whether the candidate is one run in a client's folder."""
    header = c.candidate.header
    return bool(header.digest) and not header.pooled and not is_unstored(header)


def _command(c: Any, words: str) -> list[str]:
    header = c.candidate.header
    return [for_suite(words, header.suite)] if header.digest else []


def _complete(c: Any, run: Run) -> list[str]:
    """Labels are recorded, but a reviewer's verdicts come with their file."""
    if run.header.time and awaits_verdicts(run):
        return _command(c, f"import FILE --date {run.header.time:%Y-%m-%d}")
    return _command(c, "label FILE --by NAME")


def _promote(c: Any) -> list[str]:
    lines = _command(c, f"promote {c.candidate.header.id}") if _is_stored(c) else []
    return [f"{line} --by NAME" for line in lines]


def _full_report(c: Any) -> list[str]:
    if not _is_stored(c):
        same = "runs" if c.candidate.header.digest else "files"
        return [f"digline report --full -o FILE.html, with the same {same} and options"]
    (line,) = _command(c, "report")
    return [f"{line} --run {c.candidate.header.id} --full -o private/report.html"]
