"""What is different about the system and its rules, as opposed to its results."""

import difflib
from collections.abc import Iterator, Mapping

import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.commitments.naming import metric_in
from digline.runs.header import Header
from digline.runs.rules import Commitment, Rules
from digline.runs.run import Run

Change = tuple[str, str | None, object, object]
_RULE_FIELDS = ("threshold", "direction", "tolerance", "noise_free", "flags", "judge")
SHORT_DIGEST = 12


def changes(reference: Run, candidate: Run, cases: Cases) -> pd.DataFrame:
    """One row per difference: `what`, `name`, `before` and `after`, as text."""
    old, new = reference.header, candidate.header
    # A loose file says nothing against a rule that it does not mention.
    stated = new.rules if new.digest else old.rules.overlaid(new.rules)
    rows: list[Change] = [
        *_of_system(old, new),
        *_differences("rule", _rules(old.rules), _rules(stated)),
    ]
    if "commitments" in new.rules.model_fields_set or new.rules.commitments:
        rows += _differences("commitment", _limits(old.rules), _limits(new.rules))
    # Saying that higher is better, which was assumed, changes no rule.
    rows = [row for row in rows if row[2] != row[3] and {*row[2:]} != {None, "higher"}]
    if cases.paired and not len(cases.table) == len(reference.cases) == len(candidate.cases):
        rows.append(("cases", None, len(reference.cases), len(candidate.cases)))
    if cases.redefined.any():
        rows.append(("labels", None, None, int(cases.redefined.sum())))
    return _table(rows)


def system_changes(old: Header, new: Header) -> pd.DataFrame:
    """Those rows of `changes` that are about the model, the code, the prompts or the settings."""
    return _table([row for row in _of_system(old, new) if row[2] != row[3]])


def _of_system(old: Header, new: Header) -> Iterator[Change]:
    yield "model", None, old.model, new.model
    yield "commit", None, _commit(old), _commit(new)
    yield from _differences("prompt", _prompts(old), _prompts(new))
    yield from _differences("setting", old.settings, new.settings)


def _table(rows: list[Change]) -> pd.DataFrame:
    text = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return pd.DataFrame(text, columns=["what", "name", "before", "after"], dtype="str")


def _differences(
    what: str, old: Mapping[str, object], new: Mapping[str, object]
) -> Iterator[Change]:
    return ((what, name, old.get(name), new.get(name)) for name in {**old, **new})


def _commit(header: Header) -> str | None:
    return header.commit and header.commit[:SHORT_DIGEST] + ("-dirty" if header.dirty else "")


def _prompts(header: Header) -> dict[str, str]:
    return {name: _short(prompt.digest) for name, prompt in header.prompts.items()}


def _short(digest: str) -> str:
    return digest[-SHORT_DIGEST:]


def _rules(rules: Rules) -> dict[str, object]:
    flat: dict[str, object] = {"alpha": rules.alpha, "positive": rules.positive}
    flat |= {"strict": rules.strict, "margin": rules.margin, "new_cases": rules.new_cases}
    for check, rule in rules.checks.items():
        for field, value in rule.model_dump(
            include=set(_RULE_FIELDS), exclude_defaults=True
        ).items():
            flat[f"{check}.{field}"] = _short(value) if field == "judge" else value
    flat |= {f"{metric}.tolerance": value for metric, value in rules.tolerances.items()}
    for what, limits in (("cost", rules.cost), ("latency", rules.latency)):
        flat |= {f"{what}.{field}": value for field, value in limits or ()}
    return flat


def _limits(rules: Rules) -> dict[str, float]:
    def name(each: Commitment) -> str:
        return " ".join(
            filter(
                None,
                (metric_in(dict(each)).label, each.check, each.positive, each.field, each.group),
            )
        )

    return {name(each): each.limit for each in rules.commitments}


def prompt_diff(old: Header, new: Header) -> str:
    """A unified diff of each prompt whose text is at hand on every side that has the prompt."""
    lines: list[str] = []
    for name in {**old.prompts, **new.prompts}:
        before, after = (
            header.prompts[name].text if name in header.prompts else "" for header in (old, new)
        )
        if before is not None and after is not None:
            lines += difflib.unified_diff(
                before.splitlines(), after.splitlines(), name, name, "before", "after", lineterm=""
            )
    return "\n".join(lines)
