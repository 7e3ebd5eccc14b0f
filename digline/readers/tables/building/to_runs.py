"""Runs from a table whose columns have their roles, each with its header and payload."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from digline.errors import DiglineError
from digline.readers.contents import ColumnRole, Contents
from digline.readers.dates import AmbiguousDate, as_time
from digline.readers.documents import collector_paused
from digline.readers.limits import MOST_RUNS
from digline.readers.log_safety import discreet
from digline.readers.names import commonest_spellings, respelt
from digline.readers.tables import cells as read
from digline.readers.tables.building.payload import table_payload
from digline.readers.tables.building.placeholders import clear_placeholders, find_blank_verdicts
from digline.readers.tables.building.rows import read_rows
from digline.readers.tables.building.scales import refuse_mixed_scales, stated_scale
from digline.readers.tables.building.verdicts import DEFAULT_CHECK, column_of_check, read_verdicts
from digline.readers.tables.column import Column
from digline.readers.tables.faults import with_faults
from digline.readers.tables.layout import Layout
from digline.readers.tables.matched.items import with_items
from digline.readers.tables.matched.structures import EXPECTED, PAYLOAD_FIELDS, PREDICTED
from digline.readers.tables.missing import find_missing
from digline.readers.tables.table import for_rows
from digline.readers.tables.vocabulary import FIELDS, ROLES, has_own_key, is_free_text
from digline.runs.assembly import assemble
from digline.runs.header import Header
from digline.runs.items.counts import CHECK, list_fields
from digline.runs.items.matching import Matcher
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.runs.tables import decode
from digline.runs.unread import digest_columns
from digline.stats.arrays import Ints


def read_runs(layout: Layout, kind: str) -> Contents:
    """The runs in a table. `kind` is the name of its format."""
    table = layout.table
    if table.cells.empty:
        raise DiglineError(f"{table.source}: there are no rows below the header. Add the results.")
    reader = _Reader(layout)
    aside = [name for name in table.aside if not layout.options.ignores(name)]
    try:
        rows, runs = read_rows(layout), reader.runs()
    except read.BadCell as error:
        raise DiglineError(f"{table.source}, {error}") from None
    return Contents(
        kind,
        {name: partial(reader.build, rows, positions) for name, positions in runs.items()},
        [ColumnRole(table.source, each.name, str(each.role), each.check) for each in layout.columns]
        + [ColumnRole(table.source, name, "unread", None) for name in aside],
        [column.name or field for column, field in reader.private.items()]
        + [each.name for each in layout.all(PREDICTED, EXPECTED) if each not in reader.private],
        list(find_missing(layout)),
    )


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.source = layout, layout.table.source
        self.placeholders, self.blank = clear_placeholders(layout), find_blank_verdicts(layout)

    @cached_property
    def private(self) -> dict[Column, str]:
        """The columns that are kept as payload, with the field of each."""
        columns = self.layout.columns
        matched = {
            each: PAYLOAD_FIELDS[each.role] for each in columns if each.role in PAYLOAD_FIELDS
        }
        others = {
            column: column.role if column.role in FIELDS else column.name or f"column {at}"
            for at, column in enumerate(columns, 1)
            if (column.role not in ROLES or column.role == "date") and column not in matched
        }
        taken = set(matched.values())
        others = {
            column: f"{name} (text)" if name in taken else name for column, name in others.items()
        }
        return others | {
            column: field
            for column, field in matched.items()
            if "field" not in self.layout and not column.item_field
        }

    @cached_property
    def dates(self) -> pd.Series | None:
        """None too where day and month could be swapped, which matters only once it is stored."""
        column = self.layout.get("date")
        try:
            return column.dates if column else None
        except AmbiguousDate:
            if self.layout.options.by_month:
                raise
            return None

    def runs(self) -> dict[str, Ints | None]:
        """The positions of each run's rows; None for all of them."""
        names = None
        for column in self.layout.all("run"):
            part = commonest_spellings(column.text)
            if part.notna().any():
                read.refuse(column.cells, part.isna(), "empty. Say which run the row belongs to.")
                names = part if names is None else names + " / " + part
        if self.dates is not None and self.layout.options.by_month:
            read.refuse(
                self.layout.all("date")[0].cells, self.dates.isna(), "empty. Give it a date."
            )
            month, months = pd.factorize(self.dates.dt.year * 100 + self.dates.dt.month)
            part = decode(month, [f"{at // 100}-{at % 100:02}" for at in months])
            part = part.set_axis(self.dates.index)
            names = part if names is None else names + " / " + part
        if names is None:
            return {"": None}
        codes, distinct = pd.factorize(names)
        if len(distinct) > MOST_RUNS:
            raise DiglineError(
                f"{self.source} names {len(distinct):,} runs; the limit is {MOST_RUNS:,}. "
                "If that column means something else: columns={'run': None}, or --column run=."
            )
        positions = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return dict(zip(distinct, positions if len(distinct) > 1 else [None], strict=True))

    def build(self, rows: pd.DataFrame, positions: Ints | None) -> Run:
        layout = self.layout
        if positions is not None:
            rows = rows.iloc[positions]
        if "case_id" not in layout and "sample" not in rows and "field" not in layout:
            same = [rows[name] for name in ("case_id", "check") if name in rows]
            rows = rows.assign(sample=rows.groupby(same, dropna=False).cumcount())
        try:
            with collector_paused():
                verdicts = read_verdicts(layout, rows)
        except read.BadCell as error:
            raise DiglineError(f"{self.source}, {error}") from None
        refuse_mixed_scales(verdicts, self.source)
        keys = rows[[name for name in ("case_id", "check", "sample") if name in rows]]
        place = {column: at for at, column in enumerate(layout.columns)}
        private = layout.table.cells.iloc[:, [place[column] for column in self.private]]
        fields = [(field, column.check) for column, field in self.private.items()]
        named = {column.check for column in layout.checks if column.named}
        checks = set(verdicts["check"].dropna().unique()) - named if "check" in verdicts else set()
        keyed = {each.check for each in layout.checks if has_own_key(each.check or "")}
        last = pd.NaT if self.dates is None else for_rows(self.dates, rows).max()
        date = layout.get("date")
        header = Header(
            time=None if pd.isna(last) else as_time(last.floor("s").to_pydatetime()),
            ambiguous_date=discreet(date.name) if date and self.dates is None else None,
            date_field=self.private[date] if date else None,
            source=self.source,
            tool="table",
            free_text_checks=frozenset(filter(is_free_text, checks)) | (checks & keyed),
            rules=Rules(checks=self.scales(verdicts)),
            footer_rows=layout.table.footer,
            placeholders=self.placeholders_by_case(rows, verdicts),
            unread_roles={self.private[x]: x.could_be for x in layout.all("unread") if x.could_be},
        )
        payload = partial(table_payload, keys, private, fields)
        if PREDICTED in layout:
            matcher = Matcher(layout.options.fields)
            rule = CheckRule(direction="higher", judge=matcher.digest)
            fields_found = list_fields(verdicts["counts"]) if matcher.rules else []
            declared = frozenset([*matcher.rules, *filter(matcher.own_rule, fields_found)])
            rules = header.rules.overlaid(Rules(checks={CHECK: rule}))
            header = replace(header, rules=rules, declared_fields=declared)
            payload = partial(with_items, payload, layout, keys)
        row_numbers = verdicts.index
        run = assemble(
            verdicts,
            header,
            payload=payload,
            unread=digest_columns(
                rows["case_id"],
                {name: for_rows(values, rows) for name, values in self.unread.items()},
            ),
            locate=lambda position: f"row {row_numbers[position]}",
        )
        if self.blank.any():
            unjudged = row_numbers[(run.verdicts["status"] == "error").to_numpy()]
            blank = tuple(self.blank.index[self.blank].intersection(unjudged).tolist())
            run = replace(run, header=replace(run.header, blank_rows=blank))
        return with_faults(run, layout, rows["case_id"], row_numbers)

    def placeholders_by_case(self, rows: pd.DataFrame, verdicts: pd.DataFrame) -> dict[str, str]:
        """The word that stands for a case's label, or for one of its fields."""
        taken = rows.index.isin(self.placeholders.index)
        found = dict(zip(rows["case_id"][taken], self.placeholders[rows.index[taken]], strict=True))
        if "placeholder" in verdicts:
            in_fields = verdicts[["case_id", "placeholder"]].dropna()
            found |= zip(in_fields["case_id"], in_fields["placeholder"], strict=True)
        return found

    def scales(self, verdicts: pd.DataFrame) -> dict[str, CheckRule]:
        """The scale of each check whose header states one."""
        scales = {each.check: stated_scale(each) for each in self.layout.all("score")}
        if not any(scales.values()):
            return {}
        names = verdicts["check"].dropna().unique() if "check" in verdicts else [DEFAULT_CHECK]
        found = {name: scales.get(column_of_check(self.layout, name)) for name in names}
        return {name: CheckRule(scale=scale) for name, scale in found.items() if scale}

    @cached_property
    def unread(self) -> dict[str, pd.Series]:
        """The values of each column that is not read, whichever way they are spelt."""
        table = self.layout.table
        found = {name: pd.Series(text, table.cells.index) for name, text in table.aside.items()}
        for column in self.layout.all("unread"):
            name = self.private[column]
            values = column.numbers
            if values.isna().any():
                words = respelt(column.text.where(values.isna()), read.unless_blank)
                values = read.texts(values).fillna(words)
            found[f"{name} ({len(found) + 1})" if name in found else name] = values
        return found
