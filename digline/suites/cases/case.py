"""Cases: what the system is asked, and what is expected of it."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

import pandas as pd

from digline.errors import DiglineError
from digline.readers.names import class_name, column_key, commonest_spellings, content_id, digest
from digline.suites.messages import Message
from digline.suites.reply import Reply
from digline.suites.values import as_items, as_text, normalize_text, try_json

_TYPES = {"deterministic": ("equals", "expected"), "llm_judge": ("rubric", "criteria")}
_NAMES = ("label", "group", "cluster")
COLUMNS = (
    *("input", "context", "type", "expected", "criteria", "tools", "checks", "suspended"),
    *("turns", "relevant_ids", "id", "case_id", *_NAMES),
)


@dataclass(slots=True, kw_only=True, repr=False)
class Case:
    """One case. A Python check that has a second parameter is given this."""

    id: str
    input: Any
    context: str = ""
    expected: Any = None
    criteria: Any = None
    tools: Any = None
    relevant_ids: Any = None
    label: str | None = None
    group: str | None = None
    cluster: str | None = None
    suspended: str | None = None
    """The reason."""
    vars: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """Its other keys, in snake_case."""
    checks: tuple[Mapping[str, Any], ...] = ()
    turns: tuple["Case", ...] = ()
    """Of a conversation, whose `input` lists their inputs."""
    history: Sequence[Message] = ()
    """For a turn, the messages before it."""
    classes: frozenset[str] = frozenset()
    """The labels of all the suite's cases."""
    place: str = ""
    has_own_id: bool = False

    def fields(self) -> dict[str, Any]:
        """What a prompt may use. Expected answers are not among it."""
        return {**self.vars, "input": self.input, "context": self.context}

    def exchange(self, answer: str) -> list[Message]:
        """The input and an answer to it, as chat messages."""
        asked = as_text(self.input)
        return [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]

    def turn_after(self, replies: Sequence[Reply]) -> "Case":
        """The turn that follows these replies, with its history."""
        history: list[Message] = []
        for turn, reply in zip(self.turns, replies, strict=False):
            history += turn.exchange(reply.output or as_text(reply.tool_calls or "(nothing)"))
        return dataclasses.replace(self.turns[len(replies)], history=history)

    def has_turn(self, number: int) -> bool:
        return 0 < abs(number) <= max(len(self.turns), 1)

    def at_turn(self, number: int, reply: Reply) -> tuple["Case", Reply]:
        """One turn, from 1 or from the end, with its reply; or the whole, if that failed before."""
        at = number - 1 if number > 0 else len(self.turns) + number
        if not 0 <= at < len(reply.turns):
            return self, reply
        return self.turn_after(reply.turns[:at]), reply.turns[at]

    def refuse(self, problem: str) -> NoReturn:
        raise DiglineError(f"{self.place}: {problem}")


def generated_id(input: Any, context: str) -> str:
    """The same for the same question, wherever it stands and whichever format holds it."""
    question = input if isinstance(input, dict | list) else _trim(as_text(input))
    return content_id(question, _trim(context))


def _trim(text: str) -> str:
    return normalize_text(text).strip()


def context_text(context: Any) -> str:
    """A list of passages becomes one text."""
    return "\n\n".join(map(as_text, context)) if isinstance(context, list) else as_text(context)


def build_cases(records: Iterable[tuple[str, Any]]) -> list[Case]:
    """Cases from `(place, record)` pairs. Records that ask the same thing become one case."""
    found = [_case(record, place) for place, record in records]
    variants: dict[str, set[str]] = {}
    for case in found:
        if case.vars:
            variants.setdefault(case.id, set()).add(digest(case.vars))
    groups = commonest_spellings(pd.Series([case.group for case in found], dtype="str"))
    classes = frozenset(each.label for c in found for each in (c, *c.turns) if each.label)
    for case, group in zip(found, groups.tolist(), strict=True):
        for each in (case, *case.turns):
            each.classes = classes
        case.group = case.group and group
    cases: dict[str, Case] = {}
    for case in found:
        if not case.has_own_id and len(variants.get(case.id, ())) > 1:
            case.id = content_id(case.input, case.context, case.vars)  # a prompt may use these
        first = cases.setdefault(case.id, case)
        if first is not case:
            if case.has_own_id:
                case.refuse(f"its id is that of {first.place}. Give each case its own.")
            _merge(first, case)
    return list(cases.values())


def _case(record: Any, place: str) -> Case:
    if not isinstance(record, Mapping):
        raise DiglineError(f"{place}: a case must be an object with an `input`.")
    filled = [(key, value) for key, value in record.items() if not _is_missing(value)]
    given = {_key(key): value for key, value in filled}
    if len(given) < len(filled):
        raise DiglineError(f"{place}: two keys differ only in letter case. Remove one.")
    turns = () if "input" in given else _turns(given, place)
    if turns:
        given["input"] = [turn.input for turn in turns]
    elif isinstance(given.get("turns"), list):
        raise DiglineError(f"{place}: it has both `input` and `turns`. Make the input a turn.")
    if "input" not in given:
        raise DiglineError(f"{place}: `input` is missing. Give the case what the system is asked.")
    input, context = given.pop("input"), context_text(given.pop("context", None))
    own_id = _name(given.pop("id", None)) or _name(given.pop("case_id", None))
    label, group, cluster = (_name(given.pop(key, None)) for key in _NAMES)
    case = Case(
        id=own_id or generated_id(input, context),
        input=input,
        context=context,
        expected=given.pop("expected", None),
        criteria=given.pop("criteria", None),
        tools=given.pop("tools", None),
        relevant_ids=_ids(given.pop("relevant_ids", None)),
        turns=turns,
        label=label and class_name(label),
        group=group,
        cluster=cluster,
        place=place,
        has_own_id=bool(own_id),
    )
    if given:
        case.suspended = _suspension(case, given.pop("suspended", None))
        case.checks = (
            *_checks_of_type(case, given.pop("type", None)),
            *_own_checks(case, given.pop("checks", ())),
        )
        case.vars = given
    for turn in turns:
        turn.id, turn.context, turn.vars = case.id, turn.context or context, {**given, **turn.vars}
    return case


def _is_missing(value: Any) -> bool:
    """None, or the NaN that pandas gives for an empty cell."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _turns(given: dict[str, Any], place: str) -> tuple[Case, ...]:
    if "turns" not in given:
        return ()
    listed = try_json(given.pop("turns"))
    if not isinstance(listed, list | tuple) or not listed:
        raise DiglineError(
            f"{place}: `turns` must be a list of texts, or of objects with an `input`."
        )
    records = (each if isinstance(each, Mapping) else {"input": each} for each in listed)
    turns = tuple(_case(each, f"{place}, turn {n}") for n, each in enumerate(records, 1))
    for turn in turns:
        if turn.turns or turn.suspended:
            turn.refuse("`turns` and `suspended` belong to the whole case. Move them there.")
    return turns


def _ids(given: Any) -> Any:
    """The same whichever format holds them, and None where there is none."""
    ids = None if given is None else as_items(given)
    return (sorted(map(as_text, ids)) if isinstance(ids, list) else ids) or None


@lru_cache(1024)
def _key(key: object) -> str:
    return column_key(str(key))


def _name(value: Any) -> str | None:
    return None if value is None else as_text(value).strip() or None


def _suspension(case: Case, value: Any) -> str | None:
    reason = _name(value)
    if reason is None or reason.lower() in ("false", "no", "0", "falso"):
        return None
    if reason.lower() in ("true", "yes", "1", "x", "vero", "sì", "si"):
        case.refuse("a suspension needs its reason. Write the reason as the value of `suspended`.")
    return reason


def _checks_of_type(case: Case, given: Any) -> list[dict[str, Any]]:
    if (name := _name(given)) is None:
        return []
    known = _TYPES.get(_key(name))
    if known is None:
        case.refuse("`type` must be deterministic or llm-judge. Other checks go in `checks`.")
    kind, key = known
    if getattr(case, key) is None:
        case.refuse(f"this `type` needs `{key}`. Fill it in.")
    return [{"type": kind, "value": getattr(case, key)}]


def _own_checks(case: Case, given: Any) -> list[Mapping[str, Any]]:
    listed = try_json(given) if given != "" else []
    listed = [listed] if isinstance(listed, Mapping) else listed
    if not isinstance(listed, list | tuple) or not all(isinstance(c, Mapping) for c in listed):
        case.refuse('`checks` must be a list of objects, such as [{"type": "json"}].')
    return list(listed)


def _merge(first: Case, other: Case) -> None:
    if first.turns or other.turns:
        other.refuse(f"it has the turns of {first.place}. Remove one, or give each an `id`.")
    for key in (*_NAMES, "suspended", "expected", "criteria", "tools", "relevant_ids"):
        mine, theirs = getattr(first, key), getattr(other, key)
        if mine is None:
            setattr(first, key, theirs)
        elif theirs not in (None, mine):
            if key != "criteria" or not (first.checks and other.checks):
                other.refuse(
                    f"it has the input and context of {first.place}, and another `{key}`. "
                    "Remove one, or give each an `id`."
                )
            first.criteria = min(mine, theirs, key=as_text)
    # Sorted, so that which check is `rubric` and which `rubric-2` survives reordering.
    distinct = {digest(each): each for each in (*first.checks, *other.checks)}
    first.checks = tuple(distinct[key] for key in sorted(distinct))
    first.vars = first.vars or other.vars
