"""Other names for the checks, classes and groups of rules and runs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from digline.runs.rules import Concession, Rules
from digline.runs.run import Run
from digline.runs.tables import decode


def rename_rules(rules: Rules, rename: Callable[[str, str], str]) -> Rules:
    """The rules with `rename(kind, name)` in place of each check, class, group and field named."""

    def changes(model: Any, **kinds: str) -> dict[str, Any]:
        named = {field: kind for field, kind in kinds.items() if getattr(model, field)}
        return {field: rename(kind, getattr(model, field)) for field, kind in named.items()}

    update = changes(rules, positive="class")
    if rules.checks:
        update["checks"] = {rename("check", name): rule for name, rule in rules.checks.items()}
    if rules.commitments:
        update["commitments"] = tuple(
            each.model_copy(
                update=changes(each, positive="class", group="group", check="check", field="field")
            )
            for each in rules.commitments
        )
    return rules.model_copy(update=update)


def rename_judges(rules: Rules, rename: Callable[[str], str]) -> Rules:
    """The rules with `rename(digest)` in place of each judge's digest."""

    def renamed(model: Any) -> Any:
        return model.model_copy(update={"judge": rename(model.judge)}) if model.judge else model

    checks = {name: renamed(rule) for name, rule in rules.checks.items()}
    for name, rule in checks.items():
        if rule.agreement:
            checks[name] = rule.model_copy(update={"agreement": renamed(rule.agreement)})
    return rules.model_copy(update={"checks": checks})


def rename_concession(concession: Concession, names: Mapping[str, str]) -> Concession:
    rules = rename_rules(
        Rules(commitments=(concession.terms,)), lambda _, name: names.get(name, name)
    )
    return concession.model_copy(update={"terms": rules.commitments[0]})


def rename_in_rules(rules: Rules, checks: Mapping[str, str]) -> Rules:
    """The rules with new names for these checks only."""
    return rename_rules(
        rules, lambda kind, name: checks.get(name, name) if kind == "check" else name
    )


def rename_checks(run: Run, checks: Mapping[str, str]) -> Run:
    """The run with new names for these checks in its verdicts and its header."""
    if not checks:
        return run
    codes, old = pd.factorize(run.verdicts["check"])
    new = decode(codes, [checks.get(name, name) for name in old])
    header = replace(
        run.header,
        rules=rename_in_rules(run.header.rules, checks),
        free_text_checks=frozenset(checks.get(name, name) for name in run.header.free_text_checks),
    )
    return replace(run, header=header, verdicts=run.verdicts.assign(check=new.array))
