"""Cases and checks that the reference lacks. They decide nothing, and must not go unsaid."""

import pandas as pd

from digline.analysis.gate import Comparison


def list_added(comparison: Comparison) -> pd.DataFrame:
    """The `added` rows of `Comparison.cases`, with whether each one `fails` in most samples."""
    table, verdicts = comparison.case_table.notable, comparison.candidate.verdicts
    added = table[(table["change"] == "added") & ~table["suspended"]]
    if not comparison.paired:  # new cases are the very thing that was compared
        added = added[added["check"].isin(comparison.checks.index[comparison.checks["cases"] == 0])]
    can_fail = verdicts["check"][verdicts["status"] == "fail"].unique() if len(added) else []
    mostly = 2 * added["passed_after"] < added["judged_after"]
    return added.assign(fails=mostly & added["check"].isin(can_fail))
