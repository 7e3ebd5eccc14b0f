"""HTML fragments for widgets. Whatever is not already Markup is escaped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup, escape

from digline.display import numbers
from digline.display.view import TONES, Tone, framed, html_table

LONGEST_CELL = 300


@dataclass(frozen=True)
class Fragment:
    """A table cell of markup, which a DataFrame would otherwise turn into plain text."""

    html: Markup

    def __html__(self) -> Markup:
        return self.html


def badge(text: str, tone: Tone = "neutral") -> Fragment:
    """A table cell that stands out."""
    return Fragment(tag("span", text, css=f"dl-badge {tone}"))


def outcome_badge(outcome: str) -> Fragment:
    return badge(outcome.replace("_", " "), TONES.get(outcome, "neutral"))


def tag(name: str, *content: object, css: str = "") -> Markup:
    """An element. Its name and its classes are ours; its content is escaped."""
    start = f'{name} class="{css}"' if css else name
    return Markup(f"<{start}>{''.join(map(escape, content))}</{name}>")


def note(text: str, tone: Tone = "unsure") -> Markup:
    """A message that reads alike inside and outside a widget."""
    lines = (f'<p style="margin:.2em 0">{escape(line)}</p>' for line in text.splitlines())
    return Markup(framed("".join(lines), tone))


def faint(text: str) -> Markup:
    return tag("p", text, css="dl-faint")


def banner(headline: str, tone: Tone, lines: Iterable[str] = ()) -> Markup:
    return tag("div", *(tag("div", line) for line in (headline, *lines)), css=f"dl-banner {tone}")


def columns(*parts: Markup) -> Markup:
    return tag("div", *(tag("div", part) for part in parts), css="dl-columns")


def figure(label: str, value: str, *lines: str) -> Markup:
    """A number that matters, with its small print."""
    return tag("div", label, tag("b", value), *map(faint, lines), css="dl-figure")


def shortened(text: str, longest: int = LONGEST_CELL) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}... ({len(text) - longest:,} more characters)"


def table(frame: pd.DataFrame, picks: Sequence[int] = (), current: int | None = None) -> Markup:
    """Every row of `frame`. With `picks`, a click on a row reports its number there."""
    rows = [list(map(_cell, cells)) for cells in frame.itertuples(index=False)]
    marks = [
        f' tabindex="0" data-pick="{pick:d}" aria-current="{str(pick == current).lower()}"'
        for pick in picks[: len(rows)]
    ]
    return tag("div", Markup(html_table([list(frame.columns), *rows], marks)), css="dl-scroll")


def _cell(value: object) -> object:
    if hasattr(value, "__html__"):
        return value
    if pd.isna(value) is True:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return numbers.number(value) if isinstance(value, float) else shortened(str(value))
