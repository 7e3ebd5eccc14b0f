"""A suite's results over time, from headers alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.clients.approvals import accumulated, chain
from digline.clients.folder import Folder
from digline.clients.labels import ledger
from digline.clients.store import catalogue
from digline.clients.store.journal import WITHDRAWALS, withdrawn_runs
from digline.clients.store.latest import order_measured
from digline.display import numbers
from digline.display.view import Shown, View
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.runs.storage.records import CheckSummary, RunRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TIME = "datetime64[us, UTC]"
_SYSTEM = {"time": _TIME, "model": "str", "commit": "str"}
_RESULT = {"check": "str", "cases": "int64", "judged": "int64"} | dict.fromkeys(
    ("pass_rate", "low", "high", "mean"), "float64"
)
_RUN = {
    "time": _TIME,
    "stored": _TIME,
    "kind": "str",
    "finished": "bool",
    "model": "str",
    "commit": "str",
    "dirty": "boolean",
    "cases": "int64",
    "samples": "int64",
    "reference": "Int64",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class History(Shown):
    """Each check's results, under the rules of their time and any labels that came later."""

    suite: str
    references: pd.DataFrame
    """One row per reference and check."""
    runs: pd.DataFrame
    """One row per finished run of the suite and check. `reference` is the one that it became."""
    lost_since_first: tuple[str, ...]
    """The checks in which the current reference is really worse than the first."""

    @property
    def warning(self) -> str | None:
        """Set when accepted losses have added up to a real one."""
        return accumulated.warning(self.lost_since_first)

    def plot(self, ax: Axes | None = None, *, check: str | None = None) -> Axes:
        """Draw the pass rates of the runs over time, and mark the references and model changes.

        To see the mean score of a check that has no threshold, name it as `check`.
        """
        from digline.display.charts.history import plot_history

        checks = list(self.runs["check"].unique())
        if check is not None and check not in checks:
            raise DiglineError(f"`check` must be one of {', '.join(checks)}; got {check!r}.")
        return plot_history(self.runs[self.runs["check"].isin([check] if check else checks)], ax)

    def _view(self) -> View:
        table = pd.DataFrame(
            {
                "reference": row["reference"],
                "check": row["check"],
                "date": f"{row['time']:%Y-%m-%d}",
                "approved by": row["by"],
                "model": row["model"],
                "judged": numbers.share_of(row["judged"], row["cases"]),
                "pass rate (95% interval)": numbers.rate(row["pass_rate"], row["low"], row["high"]),
                "mean score": numbers.number(row["mean"]),
            }
            for row in self.references.sort_values(
                "reference", ascending=False, kind="stable"
            ).to_dict("records")
        )
        runs = counted(self.runs["run"].nunique(), "run")
        references = counted(self.references["reference"].nunique(), "reference")
        return View(
            title=f"The suite {self.suite} has {runs} and {references}.",
            tone="unsure" if self.warning else "neutral",
            lines=[self.warning or ""],
            tables={"": table},
        )


def _frame(rows: list[dict[str, Any]], columns: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _results(checks: Mapping[str, CheckSummary], about: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (about | vars(summary) | {"check": name} for name, summary in checks.items())


def _became(approvals: list[chain.StoredApproval]) -> dict[str, int]:
    return {
        run.id: approval.record.number for approval in approvals for run in approval.record.runs
    }


def _counted(folder: Folder, suite: str, approvals: list[chain.StoredApproval]) -> list[RunRecord]:
    withdrawn = withdrawn_runs(WITHDRAWALS.read(folder, suite), approvals)
    records = (head.record for head in catalogue.heads(folder, suite))
    return sorted((each for each in records if each.id not in withdrawn), key=order_measured)


def run_table(folder: Folder, suite: str) -> pd.DataFrame:
    approvals = chain.read_chain(folder, suite)
    became, records = _became(approvals), _counted(folder, suite, approvals)
    rows = [vars(each) | {"reference": became.get(each.id)} for each in records]
    return _frame(rows, {"id": "str"} | _RUN).set_index("id")


def history(folder: Folder, suite: str) -> History:
    approvals = chain.read_chain(folder, suite)
    became = _became(approvals)
    runs: list[dict[str, Any]] = []
    references: list[dict[str, Any]] = []
    labelled = ledger.read_ledger(folder, suite)
    for record in _counted(folder, suite, approvals):
        if record.id in became or (record.finished and record.kind == "suite"):
            about = vars(record) | {"run": record.id, "reference": became.get(record.id)}
            runs += _results(ledger.results_of(record, labelled), about)
    for approval in approvals:
        first = chain.check_approved(
            approval, folder.run_head(suite, next(chain.run_paths(approval)))
        )
        about = vars(first.record) | vars(approval.record) | {"reference": approval.record.number}
        references += _results(approval.record.checks, about)
    real = catalogue.check_names(folder, suite, (row["check"] for row in (*runs, *references)))
    for row in (*runs, *references):
        row["check"] = real.get(row["check"], row["check"])
    lost = approvals[-1].record.lost_since_first if approvals else ()
    return History(
        suite=suite,
        references=_frame(references, {"reference": "int64", **_SYSTEM, "by": "str", **_RESULT}),
        runs=_frame(runs, {"run": "str", **_SYSTEM, "reference": "Int64", **_RESULT}),
        lost_since_first=tuple(real.get(each, each) for each in lost),
    )
