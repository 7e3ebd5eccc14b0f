"""What moved between two runs, down to the single case."""

from functools import partial

import ipywidgets
import numpy as np
import pandas as pd
import traitlets

from digline.analysis.gate import Comparison
from digline.clients.client import Client
from digline.clients.store.groups import saved_members
from digline.widgets.base import MOST_OPTIONS, Panel, checkbox, field, on_change, row, show
from digline.widgets.explorer.case_view import case_view
from digline.widgets.explorer.findings import Findings
from digline.widgets.explorer.groups import group_cells, group_figures
from digline.widgets.explorer.overview import overview
from digline.widgets.explorer.rows import CHANGE_TONES, TextSearch, case_cells
from digline.widgets.markup import tag
from digline.widgets.parts.cases import only_cases
from digline.widgets.parts.paging import PagedTable
from digline.widgets.parts.saving import suite_of
from digline.widgets.workspace import Workspace


class Explorer(Panel):
    """Filter a comparison's cases, and open one to read it.

    Parameters
    ----------
    source
        A comparison, or a workspace in which to choose the reference and the candidate.
    client
        The folder in which a finding is saved as a group. By default the workspace's.

    Attributes
    ----------
    comparison
        The comparison on show, or None where there is nothing to compare.
    cases
        The rows of `comparison.cases` that the filters leave.
    findings
        What the lost cases share. `findings.explanation` is the result of `digline.explain`, and
        `findings.pick(0)` filters by its first finding.
    groups
        The figures of each group, in `groups.frame`.

    Examples
    --------
    >>> import digline as dl
    >>> from digline.demo.screening import tables
    >>> explorer = Explorer(dl.compare(*map(dl.load, tables())))
    >>> explorer.check.value, explorer.change.value = "reasoning", "broke"
    >>> set(explorer.cases["change"]), explorer.value == explorer.cases["case_id"].iloc[0]
    ({'broke'}, True)
    """

    value = traitlets.Unicode(None, allow_none=True, help="The id of the open case.")

    def __init__(self, source: Comparison | Workspace, *, client: Client | None = None) -> None:
        super().__init__()
        self.comparison: Comparison | None = None
        self._saved: dict[str, pd.Series] = {}
        self._client = client or (source.client if isinstance(source, Workspace) else None)
        self.findings = Findings(self._client, saved=self._load_groups)
        self.groups = PagedTable(rows=5, empty="No group has this check.")
        self._by_group = ipywidgets.VBox([ipywidgets.HTML(tag("h4", "By group")), self.groups])
        self.check, self.group, self.change = (ipywidgets.Dropdown() for _ in range(3))
        self.search = ipywidgets.Text(placeholder="id, group or text")
        self.beyond_noise = checkbox("Only beyond noise")
        self.table = PagedTable(rows=8, empty="No case matches these filters.")
        self._overview, self._heading, self._case = (ipywidgets.HTML() for _ in range(3))
        filters = row(
            field("Check", self.check),
            field("Group", self.group),
            field("Change", self.change),
            field("Search", self.search),
            self.beyond_noise,
        )
        cases = (self._heading, filters, self.table, self._case)
        self._results = ipywidgets.VBox([self._overview, self.findings, self._by_group, *cases])
        self._results.add_class("dl-panel")
        on_change(self._filter, self.check, self.group, self.change, self.search, self.beyond_noise)
        on_change(self._follow_finding, self.findings)
        on_change(self._follow_group, self.groups)
        on_change(self._open_case, self.table)
        if isinstance(source, Workspace):
            self.lay_out(self._choosers(source), self.message, self._results)
        else:
            self.lay_out(self._results)
            self._load(source)

    @property
    def cases(self) -> pd.DataFrame:
        return self.table.frame

    def _choosers(self, work: Workspace) -> ipywidgets.HBox:
        self.reference = ipywidgets.Dropdown(options=work.references, value=work.reference_name)
        self.candidate = ipywidgets.Dropdown(options=work.runs, value=work.candidate_name)

        def compare() -> None:
            self.comparison = self.findings.explanation = None
            self.table.show(pd.DataFrame())
            with self.explaining(self._results):
                self._load(work.compare(self.reference.value, self.candidate.value))

        on_change(compare, self.reference, self.candidate)
        compare()
        return row(
            field("Reference", self.reference, "352px"), field("Candidate", self.candidate, "352px")
        )

    def _load(self, comparison: Comparison) -> None:
        cases = comparison.cases
        self.findings.load(comparison)
        kinds = set(cases["change"].unique())
        _offer(self.check, [("all", None)], list(cases["check"].unique()))
        _offer(
            self.change,
            [("any change", "changed"), ("changed or not", None)],
            [kind for kind in CHANGE_TONES if kind in kinds],
        )
        self.beyond_noise.disabled = not cases["beyond_noise"].any()
        self.beyond_noise.value &= not self.beyond_noise.disabled
        self.comparison, self._saved, self._texts = comparison, {}, TextSearch(comparison)
        self.table.cells = partial(case_cells, checks=comparison.checks)
        self.groups.cells = partial(group_cells, checks=comparison.checks)
        self._overview.value = overview(comparison)
        self._load_groups()

    def _load_groups(self) -> None:
        if self.comparison is None:
            return
        cases, candidate = self.comparison.cases, self.comparison.candidate
        broke = (cases["change"] == "broke").groupby(cases["group"]).sum()
        if self._client and candidate.header.client_id:
            store = self._client.store(suite_of([candidate], self._client))
            saved = saved_members(store, cases["case_id"].drop_duplicates())
            self._saved = {name: ids for name, ids in saved.items() if name not in broke.index}
        names = [
            *self._saved,
            *broke.sort_values(ascending=False, kind="stable").index[:MOST_OPTIONS],
        ]
        _offer(self.group, [("all", None)], names)
        self.group.disabled = not names
        self.groups.show(group_figures(self.comparison, self._saved))
        show(self._by_group, len(self.groups.frame) > 0)
        self._filter()

    def _follow_finding(self) -> None:
        if self.comparison is not None and (chosen := self.findings.value):
            self._narrow_to(chosen.check, None)
        self._filter()

    def _follow_group(self) -> None:
        if (picked := self.groups.value) is not None:
            self.findings.value = None
            self._narrow_to(picked["check"], picked["group"])

    def _narrow_to(self, check: str | None, group: str | None) -> None:
        """Show the cases behind a figure, which no earlier filter may hide."""
        listed = [name for _label, name in self.group.options[1:]]
        if group is not None and group not in listed:
            _offer(self.group, [("all", None)], [*listed, group])
        self.check.index, self.group.index = (
            [name for _label, name in control.options].index(wanted)
            for control, wanted in ((self.check, check), (self.group, group))
        )
        self.change.index, self.search.value, self.beyond_noise.value = 0, "", False

    def _filter(self) -> None:
        if self.comparison is None:
            return
        cases = self.comparison.cases
        keep = np.ones(len(cases), dtype=bool)
        if self.check.value is not None:
            keep &= (cases["check"] == self.check.value).to_numpy()
        if self.group.value in self._saved:
            keep &= cases["case_id"].isin(self._saved[self.group.value]).to_numpy()
        elif self.group.value is not None:
            keep &= (cases["group"] == self.group.value).to_numpy()
        if finding := self.findings.value:
            keep &= cases["case_id"].isin(finding.case_ids).to_numpy()
        self._heading.value = tag("h4", finding.subject() if finding else "Cases")
        if self.change.value == "changed":
            keep &= (cases["change"] != "same").to_numpy()
        elif self.change.value is not None:
            keep &= (cases["change"] == self.change.value).to_numpy()
        if self.beyond_noise.value:
            keep &= cases["beyond_noise"].to_numpy(dtype=bool, na_value=False)
        if text := self.search.value.strip():
            keep &= self._texts.rows_with(text)
        self.table.show(cases[keep], pick_first=True)

    def _open_case(self) -> None:
        picked = self.table.value
        self.value = None if picked is None else picked["case_id"]
        if picked is None or self.comparison is None:
            self._case.value = ""
        else:
            after = only_cases(self.comparison.candidate, picked["case_id"])
            # The table's verdicts are under the reference's rules, whatever suite.toml says today.
            if after.header.rules != self.comparison.rules:
                after = after.under(self.comparison.rules)
            sides = {"Before": self.comparison.reference, "After": (after,)}
            self._case.value = case_view(picked["case_id"], picked["check"], sides)


def _offer(
    control: ipywidgets.Dropdown, general: list[tuple[str, str | None]], names: list[str]
) -> None:
    """Replace a filter's options, keeping its choice where that is still among them."""
    chosen = control.value
    control.options = [*general, *((name, name) for name in names)]
    control.index = len(general) + names.index(chosen) if chosen in names else 0
