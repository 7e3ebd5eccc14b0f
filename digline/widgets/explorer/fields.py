"""One case field by field: what was expected, and what each side answered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from digline.analysis.case_fields import count_kinds, order_fields, read_counts, values_by_field
from digline.widgets import markup
from digline.widgets.markup import badge, faint, tag

MOST_FIELDS, MOST_VALUES = 100, 20


class Answer(NamedTuple):
    output: str | None
    counts: str | None
    """As its verdict holds them."""


def field_table(expected: str | None, answers: Mapping[str, Answer]) -> Markup:
    """The fields that got worse come first. Without the texts, it shows the counts alone."""
    counts = {side: read_counts(each.counts) for side, each in answers.items()}
    values = {side: values_by_field(each.output) for side, each in answers.items()}
    wanted = values_by_field(expected)
    fields = order_fields(wanted, list(counts.values()))
    rows = [
        {
            "field": field,
            "expected": _cell(wanted.get(field, [])) if expected else None,
            **{
                side.lower(): _cell(values[side].get(field, []), counts[side].get(field))
                for side in answers
            },
        }
        for field in fields[:MOST_FIELDS]
    ]
    more = len(fields) - len(rows)
    return (
        tag("h4", "Field by field")
        + markup.table(pd.DataFrame(rows).dropna(axis=1, how="all"))
        + (faint(f"... and {more:,} more, in run.item_counts()") if more else "")
    )


def _cell(values: list[str], counts: Sequence[int] | None = None) -> markup.Fragment:
    lines = [tag("div", markup.shortened(value)) for value in values[:MOST_VALUES]]
    if len(values) > MOST_VALUES:
        lines.append(faint(f"... and {len(values) - MOST_VALUES:,} more"))
    if counts:
        kinds = count_kinds(counts)
        single = sum(kinds.values()) == 1
        said = ", ".join(kind if single else f"{n:,} {kind}" for kind, n in kinds.items())
        lines.append(badge(said, "bad" if any(counts[1:]) else "good").html)
    return markup.Fragment(Markup().join(lines))
