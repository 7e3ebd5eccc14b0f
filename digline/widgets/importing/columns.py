"""Seeing and changing the role of each column of a table."""

from collections.abc import Callable

import ipywidgets
import pandas as pd

from digline.readers.options import ReadOptions
from digline.widgets.base import MOST_OPTIONS, row
from digline.widgets.markup import faint, shortened, tag

_ROLES = {
    "case_id": "the case's id",
    "score": "a score",
    "higher": "a check: higher is better",
    "lower": "a check: lower is better",
    "status": "pass or fail",
    "check": "the check's name",
    "sample": "the sample's number",
    "run": "the run's name",
    "threshold": "the threshold",
    "predicted": "the predicted class",
    "label": "the true class",
    "field": "the field's name",
    "retrieved": "the retrieved ids",
    "relevant": "the relevant ids",
    "date": "the date",
    "group": "a group",
    "cluster": "a cluster",
    "cost": "the cost",
    "latency_s": "latency in seconds",
    "latency_ms": "latency in milliseconds",
    "input": "the input",
    "context": "the context",
    "expected": "the expected answer",
    "output": "the output",
    "reason": "the judge's reason",
    "error": "an error's text",
    "ignore": "ignored",
}
_FOUND = {"metadata": "other text, kept private", "unread": "not read; could hold results"}


class ColumnRoles(ipywidgets.VBox):  # type: ignore[misc]
    """One list for each column. Its first entry leaves the choice to the reader."""

    def __init__(self, on_choice: Callable[[], object]) -> None:
        super().__init__()
        self._on_choice = on_choice
        self.chosen: dict[str, str] = {}
        self.lists: dict[str, ipywidgets.Dropdown] = {}

    @property
    def options(self) -> ReadOptions:
        """The choices, as a reader takes them."""
        by_role: dict[str, list[str]] = {}
        for column, role in self.chosen.items():
            by_role.setdefault(role, []).append(column)
        higher, lower, ignore = (by_role.pop(role, None) for role in ("higher", "lower", "ignore"))
        return ReadOptions.of(by_role, higher, lower, ignore)

    def show(self, found: pd.DataFrame) -> None:
        """Lay out the `column`, `role` and `check` that a reader found. A role may be missing."""
        self.lists, parts = {}, []
        for each in found.drop_duplicates("column").head(MOST_OPTIONS).to_dict("records"):
            name, role = each["column"], each["role"]
            read_as = "?" if pd.isna(role) else (_ROLES | _FOUND).get(role, role)
            if role == "score" and pd.notna(each["check"]):
                read_as = "a check"
            first = "as the reader finds it" if name in self.chosen else read_as
            options = [(first, ""), *((words, key) for key, words in _ROLES.items())]
            menu = ipywidgets.Dropdown(options=options, value=self.chosen.get(name, ""))
            menu.observe(lambda change, name=name: self._choose(name, change["new"]), "value")
            self.lists[name] = menu
            title = ipywidgets.HTML(tag("b", shortened(name, 60)))
            box = ipywidgets.VBox([title, menu], layout={"width": "200px"})
            parts.append(box.add_class("dl-field"))
        heading = ipywidgets.HTML(tag("h4", "Columns") + faint("Change any that was misread."))
        self.children = [heading, row(*parts)] if parts else []

    def _choose(self, column: str, role: str) -> None:
        if role not in ("score", "run", "higher", "lower", "ignore"):  # the others take one column
            self.chosen = {name: held for name, held in self.chosen.items() if held != role}
        self.chosen.pop(column, None)
        self.chosen |= {column: role} if role else {}
        self._on_choice()
