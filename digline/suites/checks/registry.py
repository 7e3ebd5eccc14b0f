"""Every type of check, and what it needs."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from digline.clients.suite_plan import CheckType
from digline.suites.checks import (
    fields,
    function,
    judged,
    refusal,
    retrieval,
    structure,
    text,
    tools,
    well_formed,
)
from digline.suites.checks.base import Check, Scorer


class CheckKind(NamedTuple):
    build: Callable[[Check], Scorer | judged.Rubric]
    options: tuple[str, ...] = ("field",)
    needs_value: bool = False
    """Needs a value: its own, or else the case's `source`."""
    source: str | None = None
    """The part of a case without which it does not apply."""
    threshold: float | None = None
    """The default, for a graded check."""
    every_turn: bool = False
    """Holds for each reply of a conversation, and not only for its last."""

    @property
    def searches_text(self) -> bool:
        """It reads the output with no expected answer, so it finds no fault in an empty one."""
        return "field" in self.options and self.source != "expected"


_TEXT = ("field", "ignore_case")
_JSON = ("field", "fields")
_RETRIEVAL = CheckKind(retrieval.retrieval, ("k",), needs_value=True, source="relevant_ids")

KINDS: Mapping[CheckType, CheckKind] = {
    "equals": CheckKind(text.equals, _TEXT, needs_value=True, source="expected"),
    "contains": CheckKind(text.contains, _TEXT, needs_value=True, source="expected"),
    "not_contains": CheckKind(text.contains, _TEXT, needs_value=True, every_turn=True),
    "regex": CheckKind(text.regex, _TEXT, needs_value=True),
    "length": CheckKind(text.length, ("field", "min", "max"), every_turn=True),
    "similarity": CheckKind(
        text.similarity, _TEXT, needs_value=True, source="expected", threshold=0.8
    ),
    "label": CheckKind(text.label, source="label"),
    "no_personal_data": CheckKind(text.no_personal_data, every_turn=True),
    "cost": CheckKind(text.budget, ("max",)),
    "latency": CheckKind(text.budget, ("max",)),
    "json": CheckKind(structure.is_json, every_turn=True),
    "json_schema": CheckKind(structure.json_schema, needs_value=True),
    "json_fields": CheckKind(structure.json_fields, _JSON, needs_value=True, source="expected"),
    "fields": CheckKind(fields.fields, needs_value=True, source="expected", threshold=1),
    "tools": CheckKind(tools.tools, ("mode",), needs_value=True, source="tools"),
    "required_fields": CheckKind(well_formed.required_fields, _JSON),
    "no_leaked_structure": CheckKind(well_formed.no_leaked_structure, _JSON, every_turn=True),
    "no_question_or_refusal": CheckKind(refusal.no_question_or_refusal, ("field", "use_judge")),
    "rubric": CheckKind(judged.rubric, needs_value=True, source="criteria", threshold=0.7),
    "faithful": CheckKind(judged.faithful, source="context", threshold=0.7),
    "recall_at_k": _RETRIEVAL._replace(threshold=1),
    "precision_at_k": _RETRIEVAL._replace(threshold=0.5),
    "hit_rate": _RETRIEVAL,
    "reciprocal_rank": _RETRIEVAL._replace(threshold=0.5),
    "ndcg": _RETRIEVAL._replace(threshold=0.7),
    "python": CheckKind(function.python, needs_value=True),
}
OPTIONS = ("field", "fields", "min", "max", "ignore_case", "mode", "k", "turn", "use_judge")
