"""The findings of `explain`, as sentences, a table and a chart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from digline.analysis.explain.search import Condition
from digline.analysis.explain.slices import EPOCH
from digline.display import numbers
from digline.display.view import Shown, View
from digline.display.wording import find, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_VALUE = 80
_COLUMNS = ("description", "cases", "lost", "others", "others_lost", "p_value")
_DETAILS = ("source", "check", "change", "case_ids")


class Example(NamedTuple):
    case_id: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """One slice of the cases that could be lost, with more than its share of the losses."""

    source: str
    """`input` for what was known of a case beforehand, else `output` or `reason`."""
    conditions: tuple[Condition, ...]
    within: Condition | None = None
    """A wider slice. This one and its `others` then hold only cases of that."""
    check: str | None
    """None for a loss in any check."""
    change: str
    """`broke`, `misclassified`, `fell`, `unjudged` or, in a sample of new cases, `failed`."""
    by: float
    """A score fell by more than this."""
    case_ids: tuple[str, ...]
    """The cases that fit the description and could be lost."""
    matching: tuple[str, ...]
    """All that fit it."""
    lost: int
    others: int
    others_lost: int
    general: bool
    """Nearly all cases were lost, and this is true of most of them."""
    p_value: float
    """Adjusted for the whole search."""
    examples: tuple[Example, ...]

    @property
    def cases(self) -> int:
        return len(self.case_ids)

    @property
    def loss_key(self) -> str:
        """What happened to the lost cases, as the catalogues call it."""
        return "fell_by" if self.by else self.change

    def subject(self, locale: str = "en") -> str:
        """What the cases share, as in "Inputs that mention 'refund'"."""
        *first, last = (_describe(each, locale) for each in self.conditions)
        if self.within:
            wide = _describe(self.within, locale)
            return say("explain.within", locale, what=last, wide=wide[:1].lower() + wide[1:])
        if find(f"explain.that.{self.conditions[0].kind}", locale) is None:
            return last
        what = say("explain.and", locale, others=", ".join(first), last=last) if first else last
        return say(f"explain.subject.{self.source}", locale, what=what)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Explanation(Shown):
    """What the lost cases of a comparison share. It quotes their text, so it is payload."""

    patterns: tuple[Pattern, ...]
    """The strongest first."""
    lost: int
    """The cases that broke, or whose score clearly fell."""
    searched: bool
    """False where too few cases were lost, or all were and they share no change."""
    general: bool
    """Nearly every case that could be lost was."""
    unsearched: int
    """How many checks with smaller losses were not searched one by one."""
    paired: bool
    several_checks: bool
    within_noise: bool
    """The comparison found the candidate not worse."""

    @property
    def table(self) -> pd.DataFrame:
        """One row per finding, the strongest first. docs/explain.md describes every column."""
        rows = [
            [self.sentence(each), *(getattr(each, name) for name in (*_COLUMNS[1:], *_DETAILS))]
            for each in self.patterns
        ]
        table = pd.DataFrame(rows, columns=[*_COLUMNS, *_DETAILS])
        types = dict.fromkeys(_COLUMNS, "int64") | {"description": "str", "p_value": "float64"}
        return table.astype(types)

    def sentence(self, pattern: Pattern, locale: str = "en") -> str:
        """A finding with its counts."""
        loss = say(f"explain.loss.{pattern.loss_key}", locale, by=numbers.exact(pattern.by, locale))
        if self.several_checks:
            place = "in_any" if pattern.check is None else "in_check"
            loss = say(f"explain.loss.{place}", locale, what=loss, check=pattern.check)
        return say(
            "explain.general_finding" if pattern.general else "explain.finding",
            locale,
            subject=pattern.subject(locale),
            loss=loss,
            inside=numbers.share_of(pattern.lost, pattern.cases, locale),
            outside=numbers.share_of(pattern.others_lost, pattern.others, locale),
            share=numbers.share_of(pattern.lost, pattern.lost + pattern.others_lost, locale),
        )

    def headline(self, locale: str = "en") -> str:
        """What the search found, in one sentence."""
        key = "found" if self.patterns else "nothing" if self.searched else "no_contrast"
        return say(f"explain.headline.{key if self.lost else 'no_loss'}", locale, n=self.lost)

    def notes(self, locale: str = "en") -> list[str]:
        """What to keep in mind when reading the findings."""
        notes = [say("explain.within_noise", locale)] * bool(self.patterns and self.within_noise)
        if self.general and self.paired:
            notes.append(say("explain.general", locale))
        if not self.paired:
            notes.append(say("explain.unpaired", locale))
        if self.unsearched:
            notes.append(say("explain.unsearched", locale, n=self.unsearched))
        return notes

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the share of lost cases in each slice, beside that of the others."""
        from digline.display.charts.slices import plot_slices

        names = [each.subject() for each in self.patterns]
        return plot_slices(self.table.assign(name=names), empty=self.headline(), ax=ax)

    def _view(self) -> View:
        examples = pd.DataFrame(
            {"finding": place, "p-value": f"{each.p_value:.2g}"} | each.examples[0]._asdict()
            for place, each in enumerate(self.patterns, 1)
        )
        return View(
            title=self.headline(),
            lines=list(map(self.sentence, self.patterns)),
            step="Read the cases of the first finding: .patterns[0].case_ids" * bool(self.patterns),
            tables={"An example of each finding, in order": examples},
            notes=self.notes(),
        )


def _describe(condition: Condition, locale: str) -> str:
    kind, value = condition.kind, condition.value
    if isinstance(value, str):
        spelt = _shorten(value)
    elif kind.startswith("day"):
        spelt = numbers.day(EPOCH + pd.Timedelta(days=value), locale)
    elif kind.startswith("growth"):
        spelt = numbers.percent(value, locale, decimals=0)
    else:
        spelt = numbers.exact(float(value), locale)
    table = "that" if find(f"explain.that.{kind}", locale) else "cases"
    return say(f"explain.{table}.{kind}", locale, value=spelt, field=_shorten(condition.field))


def _shorten(text: str) -> str:
    return " ".join(text[:LONGEST_VALUE].split()) + "..." * (len(text) > LONGEST_VALUE)
