"""The checks to which a case brings something: its own, and those that its answers imply."""

from collections.abc import Mapping
from typing import Any

from digline.clients.config import validated
from digline.errors import DiglineError
from digline.suites.cases.case import Case
from digline.suites.checks.base import Check
from digline.suites.checks.function import may_read
from digline.suites.checks.registry import KINDS, OPTIONS, CheckKind

# What a case that gives only this key is checked by, unless a check of the suite reads the key.
_IMPLIED = {
    "expected": "equals",
    "criteria": "rubric",
    "tools": "tools",
    "relevant_ids": "recall_at_k",
}
_SCORING = {"type", *OPTIONS}
_OWN_KEYS = {"name", "value", "threshold", *_SCORING}


class CaseChecks:
    """Their names come from the suite or from their types, never from a case."""

    def __init__(self, declared: Mapping[str, Check]) -> None:
        self.declared = dict(declared)
        self.typed = {name: check for name, check in declared.items() if check.type}
        for name, check in declared.items():
            _refuse_stray_options(check, f"Check {name!r}")
        self.shared = {
            name: check
            for name, check in self.typed.items()
            if check.value is not None or not kind_of(check).needs_value
        }
        """Those that need no value from a case."""
        self.read = {kind_of(check).source for check in self.typed.values() if check.value is None}
        functions = [
            x.value for x in self.typed.values() if x.type == "python" and callable(x.value)
        ]
        self.reads_expected = any(may_read(each, "expected") for each in functions)
        self.reads_vars = any(may_read(each, "vars", "fields") for each in functions)

    def of(self, case: Case, *, is_turn: bool = False) -> dict[str, Check]:
        """The checks to which this case brings something."""
        own: dict[str, Check] = {}
        for name, check in self.typed.items():
            source = kind_of(check).source
            value = getattr(case, source) if source and name not in self.shared else None
            if value is not None and (check.turn is None or case.has_turn(check.turn)):
                own[name] = check.model_copy(update={"value": value})
        listed = list(case.checks)
        # The suite's Python checks see the whole conversation, so they do not read a turn's answer.
        read = self.read | ({"expected"} if self.reads_expected and not is_turn else set())
        if is_turn and case.label is not None and not any(c.get("type") == "label" for c in listed):
            listed.append({"type": "label"})
        for key, kind in _IMPLIED.items():
            if getattr(case, key) is not None and key not in read:
                takers = [each for each in listed if _reads(each, key, getattr(case, key))]
                listed += [] if takers else [{"type": kind}]
        for table in listed:
            name, check = self._listed(case, table, own)
            own[name] = check
        return own

    def _listed(
        self, case: Case, table: Mapping[str, Any], own: Mapping[str, Check]
    ) -> tuple[str, Check]:
        if not table.keys() <= _OWN_KEYS:
            case.refuse(f"a check of its own has only these keys: {', '.join(sorted(_OWN_KEYS))}.")
        given = {key: value for key, value in table.items() if key != "name"}
        if "name" in table:
            name = table["name"]
            if not isinstance(name, str) or name not in self.declared:
                case.refuse(
                    "a check's `name` must be one that the suite declares, since names travel. "
                    "Declare it, or leave it out."
                )
            given = self.declared[name].model_dump(exclude_unset=True) | given
        check = validated(Check, given, f"{case.place}, checks")
        if check.type is None:
            case.refuse("a check of its own needs a `type`.")
        asked: str = check.type
        _refuse_stray_options(check, f"{case.place}, check {asked!r}")
        kind = kind_of(check)
        from_case = getattr(case, kind.source) if kind.source else None
        if kind.needs_value and check.value is None:
            if from_case is None:
                case.refuse(f"its check {asked!r} needs a `value`.")
            check = check.model_copy(update={"value": from_case})
        if not applies_to(check, case, retrieved=True):
            lacking = f"`{kind.source}`" if check.turn is None else "a turn of that number"
            case.refuse(f"its check {asked!r} needs {lacking}.")
        if "name" in table:
            return table["name"], check
        # `[checks.equals] type = "equals"` stands for the check that the case asks for.
        same = own.get(asked) if given.keys() <= {"type", "value"} else None
        if same and (same.type, same.value) == (asked, check.value):
            return asked, same
        return self.free_name(asked, own), check

    def free_name(self, kind: str, own: Mapping[str, Check]) -> str:
        name, number = kind, 1
        while name in own or name in self.typed:
            number += 1
            name = f"{kind}-{number}"
        return name


def kind_of(check: Check) -> CheckKind:
    assert check.type is not None
    return KINDS[check.type]


def _reads(table: Mapping[str, Any], key: str, value: Any) -> bool:
    kind = KINDS.get(str(table.get("type")))  # type: ignore[call-overload]
    return bool(kind and kind.source == key and table.get("value", value) == value)


def _refuse_stray_options(check: Check, place: str) -> None:
    kind = KINDS[check.type] if check.type else None
    allowed = (*kind.options, "turn", "value" if kind.needs_value else "") if kind else ()
    for option in (*OPTIONS, "value"):
        if option in check.model_fields_set and option not in allowed:
            what = f"the type {check.type}" if kind else "a check with no `type`"
            raise DiglineError(f"{place}: `{option}` does not apply to {what}. Remove it.")


def applies_to(check: Check, case: Case, *, retrieved: bool) -> bool:
    """Whether the case has what the check needs. `retrieved` passages stand for a context."""
    kind = kind_of(check)
    if check.turn is not None and not case.has_turn(check.turn):
        return False
    if kind.needs_value or kind.source is None:
        return True
    return bool(getattr(case, kind.source)) or (retrieved and kind.source == "context")
