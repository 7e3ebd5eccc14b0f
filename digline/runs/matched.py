"""The checks that come from matching a table's lists or objects with their labels."""

from dataclasses import dataclass

from digline.runs.items.counts import CHECK
from digline.runs.run import Run
from digline.stats.ranking import METRIC_NAME


@dataclass(frozen=True)
class Sides:
    """The two things that are matched: their columns in a table, and their fields in a payload."""

    columns: tuple[str, str]
    answer: str
    label: str


ITEMS = Sides(("predicted", "label"), "output", "expected")
RANKINGS = Sides(("retrieved", "relevant"), "retrieved", "relevant_ids")


def matched_checks(run: Run, sides: Sides) -> list[str]:
    """The checks that were computed from a table's lists, whether it had their labels or not."""
    if run.header.tool != "table":
        return []
    if sides is ITEMS:
        return [CHECK] if run.header.rules.check(CHECK).judge and CHECK in run.checks else []
    # Scores that the table itself gave have no digest of the relevant ids, and await none.
    ours = run.verdicts["criteria"].notna() | (run.verdicts["status"] == "unlabelled")
    checks = run.verdicts["check"][ours].drop_duplicates()
    return list(filter(METRIC_NAME.fullmatch, checks))


def awaits_verdicts(run: Run) -> bool:
    """Whether some rows await a reviewer's verdict, which no label can give them."""
    rows = run.verdicts
    waiting = rows["check"][(rows["status"] == "unlabelled") & rows["predicted"].isna()]
    return not waiting.isin([*matched_checks(run, ITEMS), *matched_checks(run, RANKINGS)]).all()
