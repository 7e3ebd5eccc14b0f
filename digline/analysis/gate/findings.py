"""The reasons for an outcome, in words that a client can read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from digline.analysis.metrics import METRICS
from digline.display import numbers
from digline.display.shell import quote
from digline.display.wording import capitalise, find, say
from digline.runs.tables import VERDICTS

Outcome = Literal["not_worse", "worse", "inconclusive"]
GRAVITY = ("not_worse", "inconclusive", "worse")
"""The outcomes, from the mildest to the gravest."""
Weight = Literal["worse", "inconclusive", "note"]
EXIT_CODES: Mapping[Outcome, int] = {"not_worse": 0, "worse": 1, "inconclusive": 3}
WEIGHTS = ("worse", "inconclusive", "note")

RULES: Mapping[str, int] = {
    **dict.fromkeys(("breach", "over_budget", "noise_free"), 1),
    "loss": 2,
    **dict.fromkeys(("unjudged", "removed", "absent", "errors", "not_recorded", "unfinished"), 3),
    **dict.fromkeys(("no_run", "nothing_in_common", "other_rules", "other_scale"), 3),
    **dict.fromkeys(("unread", "unknown_direction", "not_measured", "set_aside", "unlabelled"), 3),
    **dict.fromkeys(("mostly_unjudged", "unmatched_fields"), 3),
    **dict.fromkeys(("selective_labels", "reference_errors", "nothing_right", "absent_fields"), 3),
    **dict.fromkeys(("unexplained", "strict", "margin", "slow_tail"), 4),
}
"""The rule behind each code that blocks. Any other code is a note."""
UNCOVERED = ("lost_part", "added_fail")
"""The notes on failures that an outcome of `not_worse` does not cover."""

# The client's sentences name no command, and the developer needs one.
_ACCEPT = "digline promote --accept WHY"
_RENAME = "name it and its labels alike, as in total_predicted and total_expected"
_IMPORT_AGAIN = (
    "--ignore {{column}}; or, to read it, import the accepted file again {}; "
    "then promote that run with --accept WHY, and import the new file"
)
_HINTS = {
    **dict.fromkeys(
        ("other_rules", "strict", "set_aside", "slow_tail", "unexplained.seldom"), _ACCEPT
    ),
    **dict.fromkeys(("unjudged", "removed"), "digline promote --suspend CASE --reason WHY"),
    **dict.fromkeys(("unexplained.failed", "unexplained.fell"), "--retests FILE"),
    **dict.fromkeys(
        ("unexplained.plunge", "cleared.chance.retest", "cleared.chance.repeat"), "--retests FILE"
    ),
    **dict.fromkeys(
        ("unlabelled", "selective_labels", "not_measured.labels", "not_measured.random_labels"),
        "digline label FILE --by NAME",
    ),
    "not_measured.repeated": "digline withdraw RUN --by NAME --reason WHY",
    "not_measured.cases": "--run ID --run ID, to pool several runs",
    "unread": "--higher {column}, --lower {column} or --ignore {column}",
    **dict.fromkeys(("unread.fault", "unread.of_a_tool", "unread.setting"), "--ignore {column}"),
    **dict.fromkeys(("unread.ranking", "unread.answers"), "{options}; or with --ignore {column}"),
    "unread.words": "--ignore {column}; or, to read it, write its words as scores or verdicts",
    "unread.field": f"--ignore {{column}}; or, to read it, {_RENAME}",
    **dict.fromkeys(
        ("unread.moved.stored", "unread.new.stored"),
        _IMPORT_AGAIN.format("with --higher {column} or --lower {column}"),
    ),
    **dict.fromkeys(
        ("unread.ranking.stored", "unread.answers.stored"), _IMPORT_AGAIN.format("with {options}")
    ),
    "unread.field.stored": _IMPORT_AGAIN.format(f"after you {_RENAME}"),
    "nothing_in_common.new": "--new-cases, or `new_cases = true` in suite.toml",
    "unknown_direction": "--higher {check} or --lower {check}",
    "not_recorded": "--column cost=NAME, --column latency=NAME or --column latency_ms=NAME",
    "flags.perhaps": "`flags = true` in suite.toml",
}


@dataclass(frozen=True)
class Finding:
    """One reason for the outcome, or one remark on it. It never names a case."""

    key: str
    """The code and, after a dot, which of its sentences applies."""
    check: str | None = None
    values: Mapping[str, object] = field(default_factory=dict)
    """What its sentence needs. The key of a figure ends in its unit, as in `after_rate`."""

    @property
    def code(self) -> str:
        return self.key.partition(".")[0]

    @property
    def outcome(self) -> Weight:
        if self.code not in RULES:
            return "note"
        return "worse" if RULES[self.code] <= 2 else "inconclusive"

    @property
    def about_check(self) -> bool:
        """Whether it is about its check's own result, and not an aggregate or a commitment."""
        return self.values.get("what") in ("check", "result")

    @property
    def hint(self) -> str:
        """The remedy as an option or a command; empty where there is none."""
        names = {"check": self.check, "column": self.values.get("column")}
        hint = _HINTS.get(self.key) or _HINTS.get(self.code, "")
        quoted = {name: quote(str(value)) for name, value in names.items()}
        return hint.format(**quoted, options=self.values.get("options"))

    def text(self, locale: str = "en") -> str:
        """What was found, in a sentence or two."""
        return self._say("found", locale)

    def remedy(self, locale: str = "en") -> str:
        """What would settle it; empty where there is nothing to settle."""
        return self._say("remedy", locale)

    def _say(self, table: str, locale: str) -> str:
        """The most particular sentence that the table has for it; empty where it has none."""
        key = f"gate.{table}.{self.key}"
        while not (isinstance(entry := find(key, locale), str) or "other" in (entry or ())):
            if (key := key.rpartition(".")[0]) == f"gate.{table}":
                return ""
        words = dict(self.values)
        for name, value in self.values.items():
            if isinstance(value, float):
                words[name] = self._spell(name, value, locale)
                words.setdefault(name.partition("_")[0], words[name])
            elif isinstance(value, date):
                words[name] = numbers.day(value, locale)
            elif isinstance(value, tuple):
                words[name] = ", ".join(say("gate.what.name", locale, name=each) for each in value)
            elif isinstance(value, int) and name != "n":
                words[name] = numbers.count(value, locale)
        if (what := str(words.pop("what", ""))) in METRICS:
            table = f"gate.{words.get('words', 'what')}"
            words["what"] = METRICS[what].at(self._get("quantile")).say(table, locale, **words)
        elif what:
            words["what"] = say(f"gate.what.{what}", locale, **words)
        if what and isinstance(words.get("group"), str):
            words["what"] = say("gate.what.in_group", locale, **words)
        return capitalise(say(key, locale, **words))

    def _get(self, name: str) -> Any:
        return self.values.get(name)

    def _spell(self, name: str, value: float, locale: str) -> str:
        """With as many digits as it takes to tell it from the figure that it is set against."""
        unit = name.rpartition("_")[2]
        if name.startswith(("margin", "tolerance")):
            return numbers.amount(value, unit, locale, change=name == "margin_rate").lstrip("+")
        after = self.values.get(f"after_{unit}")
        others = (self.values.get(f"{side}_{unit}") for side in ("limit", "budget", "before"))
        against = next((each for each in others if each is not None), None)
        finer = (
            numbers.digits_to_tell(against, after, unit)
            if isinstance(against, float) and isinstance(after, float)
            else 0
        )
        return numbers.amount(value, unit, locale, finer=finer, currency=self._get("currency"))


Findings = Iterator[Finding | None]
"""None stands for something that was looked for and not found."""


def check_phrase(name: str, title: str | None) -> dict[str, object]:
    """The values by which a finding's sentence refers to a check."""
    unnamed = (title or name) == VERDICTS["check"][1]
    return {"what": "result" if unnamed else "check", "title": title or name}


def items_phrase(field: object) -> dict[str, object]:
    """The values by which a finding's metric is one of a field, or else of all items."""
    named = isinstance(field, str)
    return {"words": "what_field", "field": field} if named else {"words": "what_items"}


def outcome_of(findings: Iterable[Finding]) -> Outcome:
    weights = {finding.outcome for finding in findings}
    if "worse" in weights:
        return "worse"
    return "inconclusive" if "inconclusive" in weights else "not_worse"
