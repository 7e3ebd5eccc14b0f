"""The table of aggregates that goes with an acceptance record."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.commitment_words import digests
from digline.analysis.tally import BY_CLASS

if TYPE_CHECKING:
    from digline.analysis.commitment import Proposal


def aggregates(proposal: Proposal) -> pd.DataFrame:
    """One row per metric and group (missing for all cases), counted as a commitment counts."""
    terms, digest = proposal.terms, " ".join(digests(proposal))
    names = [terms.metric]
    if terms.metric != "pass_rate":
        names = [*(BY_CLASS if terms.positive else ()), "accuracy"]
    promise = {
        "floor": terms.floor,
        "risk": terms.risk,
        "basis": proposal.basis,
        "new_cases": terms.new_cases,
    }
    rows = []
    for metric in names:
        evidence = proposal.evidence.about(metric)
        groups = evidence.run.cases["group"].iloc[evidence.cases.index]
        unjudged = evidence.cases["unjudged"].to_numpy()
        slices = {None: np.arange(len(groups)), **groups.groupby(groups).indices}
        for group, members in slices.items():
            rows.append(
                {
                    "check": terms.check,
                    "metric": metric,
                    "class": terms.positive if metric in BY_CLASS else None,
                    "group": group,
                    **vars(evidence.estimate(np.asarray(members))),
                    "cases": len(members),
                    "unjudged": unjudged[members].sum(),
                    **(promise if (metric, group) == (terms.metric, terms.group) else {}),
                }
            )
    types = {"class": "str", "group": "str", "risk": "float", "new_cases": "Int64"}
    return pd.DataFrame(rows).astype(types).round(9).assign(digest=digest)
