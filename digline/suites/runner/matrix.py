"""One suite on several models: which groups qualify on which, and how the models rank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from digline.analysis.gate import compare
from digline.analysis.ranking import Ranking, rank
from digline.display import numbers
from digline.display.view import Shown, Tone, View
from digline.errors import DiglineError
from digline.runs.redaction import redact
from digline.runs.run import Run
from digline.runs.tables import cluster_codes
from digline.stats.arrays import SLACK
from digline.stats.intervals import rate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_GROUP = "(no group)"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Matrix(Shown):
    """The result of `Suite.matrix`.

    A sample passes when all its checks do, and each case weighs one. A group qualifies on a model
    when at least `required` of it passes, counting what could not be judged against it.
    """

    runs: Mapping[str, Run]
    required: float = 1.0
    reference: str | Sequence[Run]
    """What the models are ranked against: one of them by name, or accepted runs."""
    margin: float | None = None

    @cached_property
    def ranking(self) -> Ranking | None:
        """`digline.rank` of the models against the reference; None if there is no other."""
        others = dict(self.runs)
        reference = (
            others.pop(self.reference) if isinstance(self.reference, str) else self.reference
        )
        return rank(reference, others, margin=self.margin) if others else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """By `group` and `model`: counts, the pass rate with its interval, and `qualifies`."""
        rows = []
        for model, run in self.runs.items():
            failing = _failing(run)
            for group, cases in _outcomes(run).groupby("group", sort=False):
                passing = rate(cases["passed"], cases["judged"], cluster_codes(cases))
                checks = failing["check"][failing["case_id"].isin(cases["case_id"])]
                rows.append(
                    {
                        "group": group,
                        "model": model,
                        "cases": len(cases),
                        "passed": passing.count,
                        "unjudged": len(cases) - passing.total,
                        "pass_rate": passing.value,
                        "low": passing.low,
                        "high": passing.high,
                        "qualifies": passing.count / len(cases) >= self.required - SLACK,
                        "failing": ", ".join(checks.unique()),
                    }
                )
        table = pd.DataFrame(rows)
        return table.iloc[pd.factorize(table["group"])[0].argsort(kind="stable")].reset_index(
            drop=True
        )

    def broken_by(self, old: str, new: str) -> pd.DataFrame:
        """What a move from `old` to `new` would break: `case_id`, `group`, `check`, scores."""
        for name in (old, new):
            if name not in self.runs:
                raise DiglineError(f"The models are {', '.join(self.runs)}; got {name!r}.")
        cases = compare(self.runs[old], self.runs[new]).cases
        broken = cases[cases["change"] == "broke"].reset_index(drop=True)
        return broken[["case_id", "group", "check", "before", "after"]]

    def redacted(self) -> Matrix:
        """The same matrix, with the names that may travel."""
        accepted = [] if isinstance(self.reference, str) else self.reference
        runs = redact([*self.runs.values(), *accepted])
        return replace(
            self,
            runs=dict(zip(self.runs, runs, strict=False)),
            reference=runs[len(self.runs) :] or self.reference,
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw groups against models."""
        from digline.display.charts.model_matrix import plot_matrix

        return plot_matrix(self.table, title=self._rule(), ax=ax)

    def _rule(self) -> str:
        share = numbers.percent(self.required, decimals=0 if self.required == 1 else 1)
        return f"A group qualifies when {share} of it passes every check."

    def _view(self) -> View:
        table = self.table
        shown = pd.DataFrame(
            {
                "group": table["group"].mask(table["group"].duplicated(), ""),
                "model": table["model"],
                "qualifies": table["qualifies"].map({True: "yes", False: "NO"}),
                "passed": list(map(numbers.share_of, table["passed"], table["cases"])),
                "unjudged": table["unjudged"].map(numbers.count),
                "pass rate (95% interval)": list(
                    map(numbers.rate, table["pass_rate"], table["low"], table["high"])
                ),
                "failing checks": table["failing"],
            }
        )
        everywhere = table.groupby("model", sort=False)["qualifies"].all()
        names = ", ".join(everywhere.index[everywhere])
        title = f"Every group qualifies on: {names}." if names else "No model serves every group."
        tone: Tone = "good" if names else "bad"
        view = View(title=title, tone=tone, lines=[self._rule()], tables={"": shown})
        if self.ranking is None:
            return view
        ranked = self.ranking._view()
        against = self.reference if isinstance(self.reference, str) else "the reference"
        tables = {"": shown, f"Compared with {against}. {ranked.title}": ranked.tables[""]}
        return replace(view, tables=tables, lines=[*view.lines, *ranked.lines], notes=ranked.notes)


def _failing(run: Run) -> pd.DataFrame:
    cells = run.by_case()
    return cells[cells["pass_share"] < 1]


def _outcomes(run: Run) -> pd.DataFrame:
    """Each case, with the shares of its samples that were judged and that passed."""
    verdicts = run.counted()
    status = verdicts["status"]
    keys = ["case_id", "sample"]
    flags = verdicts[[*keys, "check"]].assign(fail=status == "fail", error=status == "error")
    votes = flags.groupby([*keys, "check"], sort=False).mean()
    # Repeats of the judge vote, and a tie fails.
    failed = (votes["fail"] > 0) & (2 * votes["fail"] >= 1 - votes["error"])
    samples = pd.DataFrame({"fail": failed, "error": votes["error"] == 1}).groupby(keys).any()
    shares = pd.DataFrame(
        {"passed": ~samples.any(axis=1), "judged": samples["fail"] | ~samples["error"]}
    )
    cases = run.cases.merge(shares.groupby("case_id").mean().reset_index())
    unnamed = _NO_GROUP if cases["group"].notna().any() else "all cases"
    return cases.assign(group=cases["group"].fillna(unnamed))
