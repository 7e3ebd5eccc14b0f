"""Several candidates against one reference: which qualify, and which of those is the cheapest."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.gate import key_points
from digline.analysis.gate.comparison import Comparison, compare
from digline.analysis.gate.findings import GRAVITY, UNCOVERED
from digline.analysis.gate.metric_rows import MetricRow, metric_rows
from digline.analysis.gate.settings import apply_settings
from digline.analysis.metrics import get_metric
from digline.analysis.pooling import as_runs
from digline.display import numbers
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.runs.rules import LEAST_ALPHA
from digline.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SPENDING = ["cost", "latency"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(Shown):
    """The result of `rank`."""

    comparisons: Mapping[str, Comparison]
    """By name, each at its share of alpha."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """By name, those that qualify first and the cheapest of them on top: `outcome`, each
        check and aggregate, `broke`, and the mean `cost` and `latency` of a call.
        """
        rows = {
            name: {"outcome": c.outcome}
            | {title: each.row["after"] for title, each in _figures(c).items()}
            | {"broke": c.case_table.notable.query("change == 'broke'")["case_id"].nunique()}
            | _spending(c)
            for name, c in self.comparisons.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")
        order = table.assign(outcome=table["outcome"].map(GRAVITY.index))
        return table.loc[order.sort_values(["outcome", *_SPENDING], kind="stable").index]

    @property
    def cheapest(self) -> str | None:
        """The qualifying candidate of lowest cost or, if none has a cost, of lowest latency.

        None where no candidate qualifies, or none that does recorded either.
        """
        best = self.table.iloc[0]
        known = best["outcome"] == "not_worse" and best[_SPENDING].notna().any()
        return str(best.name) if known else None

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each candidate's change in its weakest figure, beside its cost and latency."""
        from digline.display.charts.ranking import plot_ranking

        rows = []
        for name, row in self.table.iterrows():
            weakest = min(_figures(self.comparisons[str(name)]).values(), key=_lower_end)
            ends = sorted(weakest.sign * weakest.row[end] for end in ("low", "high"))
            change = weakest.sign * weakest.row["difference"]
            figure = {"figure": weakest.name, "change": change, "low": ends[0], "high": ends[1]}
            rows.append({"name": name, "outcome": row["outcome"], "note": _price(row), **figure})
        margin = next(iter(self.comparisons.values())).rules.margin
        return plot_ranking(pd.DataFrame(rows), margin=margin, ax=ax)

    def _view(self) -> View:
        table, first = self.table, next(iter(self.comparisons.values()))
        qualifying = table.index[table["outcome"] == "not_worse"]
        title = (
            f"These qualify: {', '.join(qualifying)}."
            if len(qualifying)
            else "No candidate qualifies."
        )
        if self.cheapest:
            best = "cheapest" if pd.notna(table["cost"].iloc[0]) else "fastest"
            title = f"The {best} that qualifies is {self.cheapest}."
            figure = "cost" if best == "cheapest" else "latency"
            if len(unknown := qualifying[table[figure][qualifying].isna()]):
                title += f" That leaves aside {', '.join(unknown)}, with no {figure} recorded."
        rows = [{"candidate": "(the reference)", "outcome": "", **_spell(first, "before")}]
        for name, row in table.iterrows():
            outcome = {"candidate": str(name), "outcome": row["outcome"].replace("_", " ")}
            spelt = _spell(self.comparisons[str(name)], "after")
            rows.append(outcome | spelt | {"cases that broke": numbers.count(row["broke"])})
        return View(
            title=title,
            tone="good" if len(qualifying) else "bad",
            tables={"": pd.DataFrame(rows)},
            lines=[
                line for name in table.index if (line := _explain(name, self.comparisons[name]))
            ],
            step=f"Read a comparison in full, as in .comparisons[{table.index[0]!r}]"
            if not len(qualifying)
            else f"Before you switch, read its comparison: .comparisons[{table.index[0]!r}]",
            notes=[
                f"Each was tested at an alpha of {first.rules.alpha:.2g}, to allow for the "
                f"{len(table)} tried. {first.sensitivity()}"
            ],
        )


def rank(
    reference: Run | Sequence[Run],
    candidates: Mapping[str, Run],
    *,
    alpha: float | None = None,
    **settings: Any,
) -> Ranking:
    """Compare several candidates with one reference, as when choosing a model.

    Parameters
    ----------
    candidates
        Runs by name.
    alpha
        It is shared among the candidates, so that trying many lets no poor one through by luck.
    **settings
        Those of `compare`. A change of model usually wants `margin`.

    Returns
    -------
    Ranking
        Its `table` has quality, cost and latency side by side, and `cheapest` names the choice.

    References
    ----------
    Dunn (1961), Multiple comparisons among means.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = pd.DataFrame({"case_id": range(400), "score": 1, "cost": 0.01})
    >>> small, tiny = table.assign(cost=0.002), table.assign(cost=0.001, score=table.index > 40)
    >>> tried = {"small": dl.load(small), "tiny": dl.load(tiny)}
    >>> dl.rank(dl.load(table), tried, margin=0.02).cheapest
    'small'
    """
    if not isinstance(candidates, Mapping) or not candidates:
        raise DiglineError('`candidates` must be runs by name, such as {"small": run}.')
    reference = as_runs(reference)
    whole = apply_settings(reference[0].header.rules, alpha=alpha, strict=None, margin=None).alpha
    if whole / len(candidates) < LEAST_ALPHA:
        raise DiglineError(
            f"At an alpha of {whole:g}, at most {int(whole / LEAST_ALPHA)} candidates can be "
            f"ranked; got {len(candidates)}. Leave some out."
        )
    return Ranking(
        comparisons={
            str(name): compare(reference, run, alpha=whole / len(candidates), **settings)
            for name, run in candidates.items()
        }
    )


def _explain(name: str, c: Comparison) -> str:
    """Why it does not qualify, or else any failures that its outcome does not cover."""
    told = [each for each in c.findings if each.outcome != "note" or each.code in UNCOVERED]
    if not told:
        return ""
    first = key_points.rank(told)[0][0]
    return f"“{name}” is {c.outcome.replace('_', ' ')}. {first.text()} {first.remedy()}".strip()


def _figures(c: Comparison) -> dict[str, MetricRow]:
    """Each check, and the aggregates of the whole or of the positive class, by name."""
    figures: dict[str, MetricRow] = {}
    for each in metric_rows(c.checks, c.aggregates):
        of_class = each.row.get("class")
        if each.field is None and (pd.isna(of_class) or of_class == c.positive):
            name = each.check if each.is_check else each.metric.name
            taken = name in (*figures, "outcome", "broke", *_SPENDING)
            figures[f"{each.metric.name} of {each.check}" if taken else name] = each
    return figures


def _spending(c: Comparison) -> dict[str, float]:
    """The mean of a call, where the candidate recorded it for most of them."""
    recorded = c.candidate.counted()[_SPENDING].notna().mean() > 0.5
    return {name: c.spending["after"][name] if recorded[name] else math.nan for name in _SPENDING}


def _lower_end(each: MetricRow) -> float:
    return float(min(each.sign * each.row["low"], each.sign * each.row["high"]))


def _spell(c: Comparison, side: str) -> dict[str, str]:
    spelt = {name: each.spell(each.row[side]) for name, each in _figures(c).items()}
    spent = c.spending[side][_SPENDING].dropna()
    return spelt | {
        str(name): numbers.amount(value, get_metric(name).unit) for name, value in spent.items()
    }


def _price(row: pd.Series) -> str:
    parts = (f"{name} {numbers.number(row[name])}" for name in _SPENDING if pd.notna(row[name]))
    return ", ".join(parts)
