"""A run's pass rates and mean scores, with each case weighing one."""

import numpy as np
import pandas as pd

from digline.display import numbers
from digline.display.view import View
from digline.display.wording import counted
from digline.runs.rules import Rules
from digline.runs.tables import ERROR, FAIL, PASS, STATUSES, cluster_codes, decode, encode
from digline.stats.arrays import divide
from digline.stats.intervals import rate


def by_case(verdicts: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Collapse the samples of each case and check."""
    check, checks = pd.factorize(verdicts["check"])
    case = encode(verdicts["case_id"], cases["case_id"])
    cell, keys = pd.factorize(check * len(cases) + case, sort=True)
    status = encode(verdicts["status"], STATUSES)
    judged = np.bincount(cell, status != ERROR)
    passes = np.bincount(cell, status == PASS)
    return pd.DataFrame(
        {
            "case_id": decode(keys % len(cases), cases["case_id"]),
            "check": decode(keys // len(cases), checks),
            "samples": np.bincount(cell),
            "judged": judged.astype(int),
            "pass_share": divide(passes, passes + np.bincount(cell, status == FAIL)),
            "mean": divide(np.bincount(cell, np.nan_to_num(verdicts["score"])), judged),
        }
    )


def summarise(cells: pd.DataFrame, cases: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """One row per check, from the rows of `by_case`."""
    clusters = cluster_codes(cases)
    if clusters is not None:
        cells = cells.assign(cluster=clusters[encode(cells["case_id"], cases["case_id"])])
    rows = {}
    for check, mine in cells.groupby("check", sort=False):
        share = mine["pass_share"].to_numpy()
        passing = rate(
            np.nan_to_num(share),
            ~np.isnan(share),
            None if clusters is None else mine["cluster"].to_numpy(),
        )
        judged = int((mine["judged"] > 0).sum())
        rows[check] = (
            *(len(mine), judged, len(mine) - judged),
            *(passing.value, passing.low, passing.high, mine["mean"].mean(), passing.count),
            int((mine["samples"] - mine["judged"]).sum()),
            rules.check(str(check)).direction or "higher (assumed)",
        )
    columns = ["cases", "judged", "errors", "pass_rate", "low", "high", "mean", "passed"]
    return pd.DataFrame(
        list(rows.values()),
        index=pd.Index(list(rows), name="check", dtype="str"),
        columns=[*columns, "error_samples", "better"],
    )


def view(summary: pd.DataFrame, name: str, unlabelled: int, cases: int) -> View:
    """The summary in words, led by the check that passes least."""
    table = pd.DataFrame(
        {
            "check": check,
            "judged": numbers.share_of(row["judged"], row["cases"]),
            "passed": None if pd.isna(row["pass_rate"]) else numbers.count(row["passed"]),
            "pass rate (95% interval)": numbers.rate(row["pass_rate"], row["low"], row["high"]),
            "mean score": numbers.number(row["mean"]),
            "errors": numbers.count(row["error_samples"]) if row["error_samples"] else None,
            "better": row["better"],
        }
        for check, row in summary.iterrows()
    )
    title = f"{name} has {counted(cases, 'case')} and {counted(len(summary), 'check')}."
    if len(rates := summary["pass_rate"].dropna()):
        lowest = numbers.percent(rates.min())
        title += (
            f" The pass rate is {lowest}."
            if len(summary) == 1
            else f" The lowest pass rate is {lowest}, in “{rates.idxmin()}”."
        )
    errors = summary["error_samples"].sum()
    lines = [
        f"Errors left {counted(errors, 'answer')} without a verdict." * bool(errors),
        f"Labels are still to come for {numbers.share_of(unlabelled, cases)} cases."
        * bool(unlabelled),
    ]
    return View(title=title, lines=lines, tables={"": table.dropna(axis=1, how="all")})
