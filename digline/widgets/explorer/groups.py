"""The figures of each group, those that a person saved among them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from digline.analysis.gate import Comparison
from digline.analysis.gate.evidence.transitions import COMPARED
from digline.analysis.gate.metric_rows import SIDES, metric_rows
from digline.widgets.markup import Fragment, badge


def group_figures(comparison: Comparison, saved: Mapping[str, pd.Series]) -> pd.DataFrame:
    """`comparison.groups`, after the same figures for saved groups that the runs do not have."""
    table, rows = comparison.cases, []
    for name, members in saved.items():
        own = table[table["case_id"].isin(members) & table["change"].isin(COMPARED)]
        for check, cases in own.groupby("check", sort=False):
            is_rate = comparison.checks["measure"][str(check)] == "pass_rate"
            values = {
                side: cases[f"passed_{side}"] / cases[f"judged_{side}"] if is_rate else cases[side]
                for side in SIDES
            }
            row = {"check": check, "group": name, "cases": len(cases)}
            row |= {side: each.mean() for side, each in values.items()}
            rows.append(row | {"broke": (cases["change"] == "broke").sum()})
    return pd.concat([pd.DataFrame(rows), comparison.groups], ignore_index=True)


def group_cells(page: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    spell = {each.name: each.spell for each in metric_rows(checks.loc[page["check"].unique()])}
    return pd.DataFrame(
        {
            "group": row["group"],
            "check": row["check"],
            "cases": f"{row['cases']:,}",
            **{side: spell[row["check"]](row[side]) for side in SIDES},
            "broke": f"{row['broke']:,}",
            "loss": _loss(row["beyond_noise"]),
        }
        for row in page.to_dict("records")
    )


def _loss(beyond_noise: Any) -> Fragment | str:
    if beyond_noise is True:
        return badge("beyond noise", "bad")
    return "not tested" if pd.isna(beyond_noise) else ""
