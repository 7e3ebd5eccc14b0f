"""Checks and aggregates as a client reads them: a title, two figures and a few sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from digline.analysis.commitments.naming import metric_in
from digline.analysis.gate import Comparison
from digline.analysis.gate.metric_rows import SIDES, MetricRow, Row, metric_rows
from digline.display.view import TONES, Tone, records
from digline.display.wording import capitalise, find
from digline.reporting.names import short
from digline.reporting.words import Words

_LOST_RESULTS = ("unjudged", "removed", "absent")


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure(MetricRow):
    """A row in the words of one report."""

    words: Words
    names_check: bool
    """For an aggregate, where several checks have them."""
    compared: bool
    failing_anew: int
    """Of its check's cases that have no earlier verdict, those that fail."""
    lost_cases: bool
    """Whether cases that its check had judged are now missing or in error."""
    breaches: Sequence[Row]
    """The breached commitments of its comparison."""

    def is_subject_of(self, commitment: Row) -> bool:
        """Whether a commitment is on this metric of this check, class or field, in all groups."""
        names = _subject(self.row, "class"), _subject(commitment, "positive")
        return bool(
            self.metric == metric_in(commitment)
            and self.is_measured
            and pd.isna(commitment["group"])
            and (pd.isna(commitment["check"]) or self.check == commitment["check"])
            and (not self.metric.per_class or names[0] == names[1])
        )

    @property
    def only_breaches(self) -> bool:
        """Whether it is past its limit with no proven loss. Accuracy may be a check's pass rate."""
        return self.outcome == "not_worse" and any(
            self.is_subject_of(each)
            or (self.is_check and each["metric"] == "accuracy" and each["value"] == self.after)
            for each in self.breaches
        )

    @property
    def outcome(self) -> str:
        """An aggregate is not cleared while cases that it would count have lost their result."""
        outcome = super().outcome
        return "inconclusive" if outcome == "not_worse" and self.lost_cases else outcome

    @property
    def is_new(self) -> bool:
        """Whether the reference has nothing to compare its check with."""
        row = self.of_check
        return bool(self.compared and row["added"] == row["left_out"] > 0 and not row["cases"])

    @property
    def answer(self) -> str:
        return "" if pd.isna(name := self.row.get("class")) else self.words.name(name)

    @property
    def is_share(self) -> bool:
        """Whether it is a plain count of cases out of a total."""
        return self.metric.is_share

    @property
    def before(self) -> float:
        return float(self.row["before"])

    @property
    def after(self) -> float:
        return float(self.row["after"])

    @property
    def band(self) -> tuple[float, float]:
        """Where an unchanged system lands; NaN where that was not measured."""
        low, high = self.before - self.row["noise"], self.before + self.row["noise"]
        return (max(low, 0), min(high, 1)) if self.is_rate else (low, high)

    @property
    def has_band(self) -> bool:
        return not math.isnan(self.row["noise"])

    @property
    def is_lost(self) -> bool:
        return self.compared and self.row["outcome"] != "not_worse"

    @property
    def status(self) -> str:
        """The key of its tag."""
        outcome = self.outcome
        if outcome == "worse":
            return "in_part" if self.loss < 0 else outcome
        if self.only_breaches:
            return "breached"
        if not self.is_measured:
            return "new" if self.is_new else "unmeasured"
        return "better" if self.shift == "better" and outcome == "not_worse" else outcome

    @property
    def tone(self) -> Tone:
        if self.compared and self.outcome in TONES:
            return "bad" if self.only_breaches else TONES[self.outcome]
        return "unsure" if self.failing_anew else "neutral"

    @property
    def mark_tone(self) -> Tone:
        """Of its bar or dot, which is red only where the figure itself fell."""
        return self.tone if self.loss > 0 else "neutral"

    @property
    def loss(self) -> float:
        """How far it fell, as a share of its scale; negative for a gain, and 0 if unknown."""
        scale = 1 if self.is_rate else max(abs(self.before), abs(self.after), 1)
        loss = -self.sign * self.row["difference"] / scale
        return 0 if math.isnan(loss) else round(float(loss), 9)

    @property
    def gravity(self) -> tuple[float, ...]:
        """Sorts losses by size, then what was not measured, then the rest from fall to gain."""
        if not self.compared:
            is_ranked = self.is_rate and self.is_measured
            return self.is_measured, self.sign * self.before if is_ranked else 1
        return (not self.is_lost, self.is_lost or self.is_measured, -self.loss, -self.failing_anew)

    @property
    def has_news(self) -> bool:
        return self.is_lost or not self.is_measured or self.shift != "level" or not self.compared

    @property
    def title(self) -> str:
        check = self.words.check(self.check)
        if self.is_check:
            return check
        return f"{check}: {self._say('title')}" if self.names_check else self._say("title")

    @property
    def gloss(self) -> str:
        """A retrieval score is explained, unless a pass mark has made a pass rate of it."""
        if self.is_check and math.isnan(self.before) and math.isnan(self.after):
            return self.words("figures.no_figure")  # nor is it known which kind it would be
        is_score = self.is_check and not (self.is_rate and self.row["graded"])
        return (is_score and self.words.of_retrieval(self.check, "gloss")) or self._say("gloss")

    @property
    def description(self) -> str:
        return self.words.labels.descriptions.get(self.check, "") if self.is_check else ""

    @property
    def sentence(self) -> str:
        """The figure in words, as in "Of every 100 CVs, 84 passed, against 90 before." """
        is_worded = find(f"report.measure.sentence.{self.metric.name}", self.locale)
        spell = self.words.per_hundred if self.is_rate and is_worded else self.spell
        now = self.after if self.compared else self.before
        if self.is_new:
            return self.words("figures.new")
        if self.is_check and self.counts("before") and self.coverage and not self.compared:
            count, left_out = self.counts("before"), self.row["left_out"]
            return self.words("figures.of_judged", count=count, n=left_out)
        if not math.isnan(now):
            first = self._say("sentence", now=spell(now))
        elif self.of_check["cases"]:
            first = self._say("undefined")
        else:
            first = self.words("figures.undefined")
        if not self.compared or math.isnan(self.before):
            return first
        before = spell(self.before)
        key = "against"
        if math.isnan(now):  # no "of every 100" comes before it
            key, before = "was", self.spell(self.before)
        if before == spell(now):
            key = "about_as_before" if self.loss else "as_before"
        return self.words(f"figures.{key}", now=first.removesuffix("."), before=before)

    @property
    def variation(self) -> str:
        noise, move = self.row["noise"], abs(self.row["difference"])
        if not self.compared or math.isnan(noise + move) or self.status == "in_part":
            return ""
        if self.outcome == "inconclusive":
            doubt = "likely" if self.loss > 0 and move > noise else "unsettled"
            return self.words(f"figures.{'partial' if self.lost_cases else doubt}")
        if move > noise + 1e-12:
            excused = self.loss > 0 and not self.is_lost
            return self.words("figures.beyond_but" if excused else "figures.beyond")
        if self.row["outcome"] != "not_worse":
            return self.words("figures.within_but")
        return self.words("figures.within" if noise else "figures.steady")

    @property
    def movement(self) -> str:
        """How many cases went each way, and a slide of the scores that the pass rate hides."""
        if not (self.compared and self.is_check):
            return ""
        row, words, said = self.row, self.words, []
        down, up = ("broke", "fixed") if self.is_rate else ("fell", "rose")
        if row[down]:
            loss, gain = (words(f"figures.{way}", n=row[way]) for way in (down, up))
            said.append(words("figures.both", loss=loss, gain=gain) if row[up] else f"{loss}.")
        before, now = words.apart(row["mean_before"], row["mean_after"])
        if self.is_rate and row["graded"] and before != now:
            said.append(words("figures.mean", before=before, now=now))
        return " ".join(filter(None, [*said, self._failing]))

    @property
    def _failing(self) -> str:
        if not (self.failing_anew and self.is_check):
            return ""
        return self.words(
            "figures.failing", n=self.failing_anew, added=self.words.count(self.row["added"])
        )

    @property
    def caption(self) -> str:
        return ". ".join(filter(None, ("" if self.is_new else self.gloss, self.caveat)))

    @property
    def caveat(self) -> str:
        """What its figures hide: cases left out, new failures, or a loss behind a level rate."""
        if self.is_new:
            return f"{self.sentence} {self._failing}".strip()
        hidden = self.movement if self.is_lost and self.loss <= 0 else self._failing
        return ". ".join(filter(None, (self.coverage, hidden or self._breach)))

    @property
    def _breach(self) -> str:
        return self.words("figures.breached") if self.only_breaches else ""

    @property
    def coverage(self) -> str:
        """As in "Compared: 90 of 100 cases"; empty where nothing was left out."""
        cases, left_out = self.of_check["cases"], self.of_check["left_out"]
        count = self.words.share_of(cases, cases + left_out)
        key = "figures.compared" if self.compared else "figures.judged"
        return self.words(key, count=count) if left_out else ""

    @property
    def evidence(self) -> str:
        """The small print: what the figure is, and how far to trust its change."""
        if self.is_new:
            return ""
        if not self.is_share:
            basis = f"{self.gloss}."
        else:
            before, now = (self.counts(side) or self.words("figures.no_count") for side in SIDES)
            key = "figures.counts" if self.compared else "figures.count"
            basis = self.words(key, before=before, now=now) if self.of_check["cases"] else ""
        coverage = self.coverage and f"{self.coverage}."
        return " ".join(filter(None, (self._breach or self.variation, basis, coverage)))

    @property
    def technical(self) -> str:
        """What an analyst calls it."""
        row, words = self.row, self.words
        name = words.of_metric(self.metric, "name")
        parts = [name if words.is_code(self.check) else f"{short(self.check)}: {name}"]
        if self.is_check and not math.isnan(row["threshold"]):
            parts.append(words("method.threshold", value=words.number(row["threshold"])))
        if self.is_check and row["graded"]:
            assumed = row["direction_assumed"]
            parts.append(words("method.assumed" if assumed else f"method.{row['direction']}"))
        return ". ".join(filter(None, (", ".join(parts), self.coverage)))

    def counts(self, side: str) -> str:
        """In whole cases; empty for a figure that is no plain share."""
        if not self.is_share or math.isnan(self.row[side]):
            return ""
        return self.words.tally(self.row[f"{side}_count"], self.row[f"{side}_total"])

    def _say(self, part: str, **values: str) -> str:
        better = self.words("figures.higher" if self.sign > 0 else "figures.lower")
        values |= {"answer": self.answer, "better": better}
        if self.of_items:
            return capitalise(self.words.of_values(self.metric, part, self.field, **values))
        return capitalise(self.words.of_metric(self.metric, part, self.answer, **values))


def _subject(row: Row, of_class: str) -> list[str | None]:
    return [name if isinstance(name := row.get(key), str) else None for key in (of_class, "field")]


def measures(
    comparison: Comparison, words: Words, added: pd.DataFrame, *, compared: bool
) -> list[Measure]:
    """Every check, then every aggregate."""
    several = comparison.aggregates["check"].nunique() > 1
    failing = added["check"][added["fails"]].value_counts()
    lost = {each.check for each in comparison.findings if each.code in _LOST_RESULTS}
    breaches = [x for x in records(comparison.commitments) if compared and x["state"] == "breached"]
    make = partial(
        Measure, locale=words.locale, words=words, names_check=several, compared=compared
    )
    return [
        make(
            row=each.row,
            of_check=each.of_check,
            failing_anew=failing.get(each.check, 0),
            lost_cases=each.check in lost,
            breaches=breaches,
        )
        for each in metric_rows(comparison.checks, comparison.aggregates)
    ]
