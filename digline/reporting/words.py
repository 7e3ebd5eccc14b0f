"""One report's vocabulary: its language, and the names that its suite gives to things."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from digline.analysis.gate import Finding
from digline.analysis.metrics import Metric
from digline.display import numbers
from digline.display.wording import capitalise, say
from digline.reporting.names import KINDS, NUMBERED, PSEUDONYM, kind_of_code, short
from digline.runs.items.counts import CHECK as ITEMS_CHECK
from digline.runs.spelling import spelling_key
from digline.stats.ranking import METRIC_NAME

LONGEST_TEXT = 1500
MOST_ROUNDING = 0.01
"""How far a rounded count may be from the rate beside it."""
_BUILT_IN_CHECKS = {"score": "unnamed", "(overall)": "overall", ITEMS_CHECK: "items"}
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


@dataclass(frozen=True, kw_only=True)
class Labels:
    """The text that configuration puts in a report."""

    client: str | None = None
    consultancy: str | None = None
    title: str | None = None
    description: str | None = None
    item: str | None = None
    items: str | None = None
    titles: dict[str, str]
    descriptions: dict[str, str]
    fields: dict[str, str] = field(default_factory=dict)
    """The declared fields as they were typed, by `spelling_key`."""


@dataclass(frozen=True)
class Words:
    locale: str
    labels: Labels
    redacted: bool
    letters: Mapping[str, str] = field(default_factory=dict)
    """By code."""
    _alike: dict[tuple[str, str], dict[str, int]] = field(default_factory=dict)

    def __call__(self, key: str, /, **values: object) -> str:
        """A sentence of the report."""
        return say(f"report.{key}", self.locale, **values)

    def of_metric(self, metric: Metric, part: str, *names: str, **values: object) -> str:
        """A metric's words from one table of the catalogue. `names` are its class or check."""
        scope = "".join(self("scope", name=name) for name in names if name)
        table = f"report.measure.{part}"
        return metric.say(table, self.locale, scope=scope, **values)

    def of_values(self, metric: Metric, part: str, field: str | None, **values: object) -> str:
        """The same for a metric of the items of one field, or of all."""
        name = field is not None and self.field_name(field)
        which = self("values.all") if name is False else self("values.field", field=name)
        return self.of_metric(metric, f"items.{part}", values=which, **values)

    def check(self, name: str) -> str:
        """A check's title, or else its name as a person would write it."""
        if name in self.labels.titles:
            shown = self.labels.titles[name]
        elif name in _BUILT_IN_CHECKS:
            shown = self(f"check.{_BUILT_IN_CHECKS[name]}")
        elif retrieval := self.of_retrieval(name, "title"):
            shown = retrieval
        elif self.is_code(name) or _IDENTIFIER.fullmatch(name):
            shown = capitalise(short(self.plain(name).replace("_", " ")))
        else:
            shown = short(name)
        return self._keep_apart("check", name, shown)

    def of_retrieval(self, check: str, part: str) -> str:
        """The `title` or `gloss` of a check that is a retrieval metric; empty for any other."""
        if not (found := METRIC_NAME.fullmatch(check)):
            return ""
        metric, k = found.groups()
        said = self(f"retrieval.{part}.{metric}")
        return self(f"retrieval.{part}.first", what=said, n=int(k)) if k else said

    def cut(self, text: str, longest: int = LONGEST_TEXT) -> str:
        more = len(text) - longest
        return text if more <= 0 else f"{text[:longest]}… {self('cases.cut', n=more)}"

    def name(self, name: str) -> str:
        """The name of a case, group, class or column."""
        return self._keep_apart("name", name, short(self.plain(name)))

    def field_name(self, name: str) -> str:
        """The name of a field, as it was declared."""
        declared = not self.is_code(name) and self.labels.fields.get(spelling_key(name))
        return self._keep_apart("name", name, short(declared)) if declared else self.name(name)

    def plain(self, text: str) -> str:
        """`text` with a neutral name for each code, apart from the pseudonym of a case."""
        if not self.redacted:
            return text
        if numbered := NUMBERED.fullmatch(text):
            return self._neutral(numbered, numbered[2])
        return PSEUDONYM.sub(lambda found: self._neutral(found, ""), text)

    def _neutral(self, code: re.Match[str], number: str) -> str:
        kind = code[1]
        if kind == "case":
            return self("numbered.case", number=number) if number else code[0]
        mark = self.letters.get(code[0], number)
        return self(f"numbered.{kind if kind in KINDS else 'other'}", number=mark).strip()

    def _keep_apart(self, kind: str, name: str, shown: str) -> str:
        """Names that would read alike are numbered from the second on."""
        alike = self._alike.setdefault((kind, shown), {})
        place = alike.setdefault(name, len(alike) + 1)
        return shown if place == 1 else f"{shown} ({place})"

    def is_code(self, name: str) -> bool:
        return self.redacted and kind_of_code(name) is not None

    def finding(self, finding: Finding) -> Finding:
        """The finding, calling checks, classes and groups as the rest of the report does."""
        values = {
            key: self.plain(value) if isinstance(value, str) else value
            for key, value in finding.values.items()
        }
        if finding.check and "title" in values:
            values["title"] = self.check(finding.check)
        if finding.about_check and finding.check in self.labels.titles:
            values["what"] = "check"
        for key in ("answer", "group", "field"):
            if isinstance(name := finding.values.get(key), str):
                values[key] = self.field_name(name) if key == "field" else self.name(name)
        if isinstance(fields := finding.values.get("fields"), tuple):
            values["fields"] = tuple(map(self.field_name, fields))
        return replace(finding, values=values)

    def count(self, value: float) -> str:
        return numbers.count(value, self.locale)

    def share_of(self, part: float, whole: float) -> str:
        return numbers.share_of(part, whole, self.locale)

    def tally(self, part: float, whole: float) -> str:
        """A count in whole cases, unless they are so few that rounding would change the rate."""
        exact, rounded = self.share_of(part, whole), self.share_of(round(part), round(whole))
        if (
            rounded == exact
            or abs(round(part) / max(round(whole), 1) - part / whole) > MOST_ROUNDING
        ):
            return exact
        return self("about", count=rounded)

    def listed(self, names: list[str]) -> str:
        *others, last = names
        return self("and", others=", ".join(others), last=last) if others else last

    def number(self, value: float) -> str:
        return numbers.number(value, self.locale)

    def apart(self, before: float, now: float) -> tuple[str, str]:
        """Two scores, with digits enough to tell them apart."""
        spell = partial(numbers.number, finer=numbers.digits_to_tell(before, now))
        return spell(before, self.locale), spell(now, self.locale)

    def percent(self, share: float, decimals: int = 1) -> str:
        return numbers.percent(share, self.locale, decimals=decimals)

    def exact_percent(self, share: float) -> str:
        return numbers.exact_percent(share, self.locale)

    def decimal(self, digits: str) -> str:
        return digits.translate(numbers.separators(self.locale))

    def per_hundred(self, share: float) -> str:
        return self.percent(share, 0).replace("%", "").strip()

    def day(self, time: datetime | None) -> str:
        return numbers.day(time, self.locale) if time else ""

    def month(self, time: datetime) -> str:
        return numbers.day(time, self.locale, form="month")


def distinct(sentences: Iterable[str]) -> list[str]:
    """Those that say something, once each."""
    return list(dict.fromkeys(filter(None, sentences)))
