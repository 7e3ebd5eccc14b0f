"""One description of a result, rendered for a terminal, a notebook and a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal

from digline.display.text_layout import table_lines, wrap

if TYPE_CHECKING:
    import pandas as pd

LEADING_LINES = 3
MOST_ROWS = 25
MOST_COLUMNS = 16
NEXT, FURTHER = "Next:", "Further points"

Tone = Literal["neutral", "good", "bad", "unsure"]
COLOURS: Mapping[Tone, str] = {
    "neutral": "#33557a",
    "good": "#1c7a4a",
    "bad": "#b3261e",
    "unsure": "#a66300",
}
TONES: Mapping[str, Tone] = {"worse": "bad", "inconclusive": "unsure", "not_worse": "good"}
"""By outcome, the gravest first."""

FEW_COLUMNS = 4
NARROW_TABLES = (
    "@media (max-width: 900px) {"
    ".dl-wide thead, .dl-wide td:empty {display: none}"
    ".dl-wide tbody tr {display: flex; flex-wrap: wrap; border-bottom: 1px solid #8884}"
    ".dl-table.dl-wide tbody td {border: 0; overflow-wrap: anywhere}"
    ".dl-wide td::before {content: attr(data-label); display: block; font-size: .8em; opacity: .7}"
    "}"
)
"""In a narrow window a row of more than `FEW_COLUMNS` wraps, and each cell names its column."""


@dataclass(frozen=True, kw_only=True)
class View:
    """The verdict, what matters most and the next step come first, and the rest after the tables.

    It is plain text throughout: rendering escapes it.
    """

    title: str
    """The verdict."""
    tone: Tone = "neutral"
    lines: Sequence[str] = ()
    """The most important first. Those beyond `LEADING_LINES` follow the tables."""
    step: str = ""
    """The one thing to do next."""
    how: Sequence[str] = ()
    """The commands or options for that step. They are never wrapped, so that they can be pasted."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By caption. Cells are already formatted, the index is not shown, empty tables are skipped."""
    code: str = ""
    """Lines whose spacing matters."""
    notes: Sequence[str] = ()
    """How to read the result. An indented line is not wrapped."""

    def text(self, width: int | None = None) -> str:
        """Sentences wrap only at a given `width`, so that a log can be searched for them."""

        def paragraphs(texts: Iterable[str], mark: str = "", indent: str = "") -> list[str]:
            marked = (mark + printable(text) for text in texts if text)
            return [at for text in marked for at in wrap(text, width, indent or " " * len(mark))]

        top = paragraphs([self.title]) + paragraphs(self._leading, "- ")
        top += paragraphs([self.step], f"{NEXT} ") + [f"  {printable(at)}" for at in self.how]
        blocks = [top]
        for caption, table in self._tables:
            cells, left_out = _cells(table)
            grid = table_lines([list(map(printable, row)) for row in cells], width)
            blocks.append([*paragraphs([caption]), *grid, *(f"  {line}" for line in left_out)])
        blocks.append([f"  | {printable(line)}" for line in self.code.splitlines()])
        blocks.append([FURTHER, *paragraphs(self._further, "- ")] if self._further else [])
        blocks.append(paragraphs(self.notes, indent="  "))
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def html(self) -> str:
        parts = [f'<p style="font-size:1.15em;margin:0 0 .4em"><b>{escape(self.title)}</b></p>']
        parts.append(_bullets(self._leading))
        if self.step:
            parts.append(f'<p style="margin:.4em 0"><b>{NEXT}</b> {escape(self.step)}</p>')
        parts += [f'<p style="margin:.2em 1.5em">{escape(line)}</p>' for line in self.how]
        parts += [_captioned(table, caption) for caption, table in self._tables]
        parts += [f"<pre>{escape(self.code)}</pre>"] * bool(self.code)
        parts += [_caption(FURTHER), _bullets(self._further)] * bool(self._further)
        parts += [f'<p style="margin:.4em 0;opacity:.75">{escape(n)}</p>' for n in self.notes if n]
        if any(len(table.columns) > FEW_COLUMNS for table in self.tables.values()):
            parts.append(f"<style>{NARROW_TABLES}</style>")
        return framed("".join(parts), self.tone)

    def markdown(self) -> str:
        def bullets(lines: Sequence[str]) -> str:
            return "\n".join(f"- {_escaped(line)}" for line in lines)

        blocks = [f"## {_escaped(self.title)}", bullets(self._leading)]
        blocks += [self.step and f"**{NEXT}** {_escaped(self.step)}", bullets(self.how)]
        for caption, table in self._tables:
            cells, left_out = _cells(table)
            rows = [list(map(_escaped, row)) for row in cells]
            rows.insert(1, ["---"] * len(rows[0]))
            grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
            blocks += [caption and f"### {_escaped(caption)}", grid, *left_out]
        blocks.append("\n".join(f"    {printable(line)}" for line in self.code.splitlines()))
        blocks += [f"### {FURTHER}", bullets(self._further)] * bool(self._further)
        return "\n\n".join(filter(None, [*blocks, *map(_escaped, self.notes)])) + "\n"

    @property
    def _leading(self) -> list[str]:
        return list(filter(None, self.lines))[:LEADING_LINES]

    @property
    def _further(self) -> list[str]:
        return list(filter(None, self.lines))[LEADING_LINES:]

    @property
    def _tables(self) -> list[tuple[str, pd.DataFrame]]:
        return [(caption, table) for caption, table in self.tables.items() if len(table)]


class Shown:
    """Gives a result its text and HTML forms. Dataclasses need `repr=False` to keep them."""

    def _view(self) -> View:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._view().text()

    def _repr_html_(self) -> str:
        return self._view().html()


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """As `to_dict("records")`, which takes ten times as long on a short, wide table."""
    return [dict(zip(table.columns.tolist(), row, strict=True)) for row in table.to_numpy(object)]


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that it cannot steer a terminal or a CI log."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def html_table(rows: Sequence[Sequence[Any]], attributes: Sequence[str] = ()) -> str:
    """A table under the heading `rows[0]`. A cell is escaped unless it has `__html__`.

    `attributes` are markup of our own for each later row.
    """

    wide = len(rows[0]) > FEW_COLUMNS
    labels = [f' data-label="{escape(str(name))}"' * wide for name in rows[0]]

    def row(cells: Sequence[Any], tag: str, more: str = "") -> str:
        start = f'<{tag} style="text-align:left;padding:.25em .7em"'
        inner = (at.__html__() if hasattr(at, "__html__") else escape(str(at)) for at in cells)
        named = (f"{start}{label}>{at}</{tag}>" for label, at in zip(labels, inner, strict=True))
        return f"<tr{more}>{''.join(named)}</tr>"

    body = (row(cells, "td", more or "") for cells, more in zip_longest(rows[1:], attributes))
    return (
        f'<table class="dl-table{" dl-wide" * wide}" style="margin:.4em 0;table-layout:auto">'
        f"<thead>{row(rows[0], 'th')}</thead><tbody>{''.join(body)}</tbody></table>"
    )


def framed(markup: str, tone: Tone) -> str:
    """`markup` beside a bar in the colour of `tone`."""
    # The two ignore classes stop MathJax from reading dollar signs as mathematics.
    return (
        '<div class="digline tex2jax_ignore mathjax_ignore" style="padding:.3em .9em;'
        f'border-left:4px solid {COLOURS[tone]}">{markup}</div>'
    )


def _bullets(lines: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return items and f'<ul style="margin:.2em 0;padding-left:1.5em">{items}</ul>'


def _caption(text: str) -> str:
    return text and f'<p style="margin:.8em 0 0"><b>{escape(text)}</b></p>'


def _captioned(table: pd.DataFrame, caption: str) -> str:
    cells, left_out = _cells(table)
    return _caption(caption) + html_table(cells) + "".join(f"<p>{line}</p>" for line in left_out)


def _escaped(text: str) -> str:
    plain = printable(text).strip().replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_\[\]|~$@#>]|:(?=//)|^[-+=](?=[-+= ]|$)", r"\\\g<0>", plain)


def _cells(table: pd.DataFrame) -> tuple[list[list[str]], list[str]]:
    shown = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    rows = [list(shown.columns), *shown.astype(object).where(shown.notna(), "").to_numpy()]
    hidden = {"rows": len(table) - len(shown), "columns": table.shape[1] - shown.shape[1]}
    return (
        [list(map(str, row)) for row in rows],
        [f"... and {more:,} more {what}" for what, more in hidden.items() if more],
    )
