"""The view across clients: in memory only, and from travelling files only."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from digline.analysis.arguments import whole_argument
from digline.clients.audit.attention import REASONS, assess
from digline.clients.client import Client
from digline.clients.folder import CLIENT_FILE, Folder, find_root
from digline.clients.store.suite import SuiteStore
from digline.display import numbers
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.display.wording import counted, listed
from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.runs.storage.records import in_utc

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OVERDUE_AFTER = 62
"""Days. By then a whole monthly audit has been missed."""
_NO_CLIENT = "{} is not a client's folder and holds none. Check the path."
_TRENDS = {
    "worse": "worse",
    "recovered": "recovered",
    "not_worse": "steady",
    "inconclusive": "unclear",
}
_COLUMNS = {
    **dict.fromkeys(("client", "suite", "attention", "outcome", "trend", "headline", "run"), "str"),
    **dict.fromkeys(("commitments", "breached", "not_measured"), "Int64"),
    "margin": "float64",
    **dict.fromkeys(("model", "reference_model"), "str"),
    **dict.fromkeys(("reference", "reference_age"), "Int64"),
    "last_run": "datetime64[us, UTC]",
    **dict.fromkeys(("path", "problem"), "str"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Portfolio(Shown):
    """Several clients at a glance. It has no place in any client's report."""

    table: pd.DataFrame
    """One row per client and suite, those that most need a call first. docs/audits.md gives the
    values of `attention`. `outcome` is the latest comparison's, but is `not_worse` only where
    nothing needs attention. `margin` is that of the rate nearest to its floor, `reference_age` is
    in days, and `problem` says why a row has no outcome."""
    alerts: tuple[str, ...]
    """Model changes after which several clients got worse together."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each suite's outcome, and its margin over its nearest floor."""
        from digline.display.charts.portfolio import plot_margins

        table = self.table
        rows = table.assign(
            name=table["client"] + ", " + table["suite"].fillna(""),
            tone=[REASONS[each][1] for each in table["attention"]],
            note=[REASONS[each][0] for each in table["attention"]],
        )
        return plot_margins(rows, ax)

    def _view(self) -> View:
        rows = self.table.to_dict("records")
        urgent = [row for row in rows if REASONS[row["attention"]][1] in ("bad", "unsure")]
        needs = f"{len(urgent):,} of {counted(len(rows), 'suite')} need{'s' * (len(urgent) == 1)}"
        by_reason: dict[str, list[str]] = {}
        for row in urgent:
            by_reason.setdefault(REASONS[row["attention"]][0], []).append(row["client"])
        return View(
            title=f"{needs} attention." if urgent else "No client needs attention.",
            tone=REASONS[urgent[0]["attention"]][1] if urgent else "neutral",
            lines=[
                *self.alerts,
                *(
                    f"{reason.capitalize()}: {listed(list(dict.fromkeys(clients)), 3)}."
                    for reason, clients in by_reason.items()
                ),
            ],
            step=f"Start with {urgent[0]['client']}." if urgent else "",
            tables={"": pd.DataFrame(map(describe_row, rows)).dropna(axis=1, how="all")},
            notes=[f"{r['client']}: {r['problem']}" for r in rows if pd.notna(r["problem"])],
        )


def describe_row(row: Mapping[Any, Any]) -> dict[str, str | None]:
    """A row of `Portfolio.table` in words."""
    cells = {"client": row["client"], "suite": row["suite"], "status": REASONS[row["attention"]][0]}
    if pd.isna(row["outcome"]):
        return cells
    promised, breached, unmeasured = row["commitments"], row["breached"], row["not_measured"]
    is_accepted_run = pd.isna(row["run"])
    unmeasured = promised if is_accepted_run else unmeasured
    count, state = (unmeasured, "not measured") if unmeasured else (promised, "kept")
    count, state = (breached, "breached") if breached else (count, state)
    state += ", after a breach" * (row["attention"] == "breached" and not breached)
    return cells | {
        "trend": _TRENDS.get(row["trend"]),
        "commitments": f"{numbers.share_of(count, promised)} {state}" if promised else "none",
        "nearest floor": None
        if is_accepted_run or pd.isna(row["margin"])
        else numbers.points(row["margin"]),
        "model": row["model"],
        "last run": numbers.day(row["last_run"]),
        "reference": f"no. {row['reference']}, {row['reference_age']:,} days old",
    }


def portfolio(
    paths: StrPath | Iterable[StrPath | Client],
    *,
    overdue_after: int = OVERDUE_AFTER,
    now: datetime | None = None,
) -> Portfolio:
    """Rank the suites of several clients by which needs a call.

    Nothing is written, and nothing under private/ is read.

    Parameters
    ----------
    paths
        Clients' folders or consultant's copies, or one folder that holds them.
    overdue_after
        The days after which a suite that has not been measured is overdue.
    now
        The time from which those are counted.

    Returns
    -------
    Portfolio
        One row per client and suite, and alerts on changes of model.

    Examples
    --------
    >>> import digline as dl, pandas as pd, tempfile
    >>> client = dl.Client.init(tempfile.mkdtemp(), name="Acme")
    >>> run = client.add(dl.load(pd.DataFrame({"case_id": ["a"], "score": [1]})), "screening")
    >>> reference = client.promote(by="Demo approver")
    >>> run = client.add(run, "screening")
    >>> dl.portfolio([client.path]).table[["client", "suite", "outcome"]].values.tolist()
    [['Acme', 'screening', 'not_worse']]
    """
    given = [paths] if isinstance(paths, str | os.PathLike | Client) else paths
    roots = list(dict.fromkeys(root for each in given for root in _roots(each)))
    if not roots:
        raise DiglineError("`paths` is empty. Give clients' folders, or a folder that holds them.")
    if not any(map(_is_client, roots)):
        raise DiglineError(_NO_CLIENT.format(roots[0]))
    judge = partial(
        assess, now=in_utc(now), overdue_after=whole_argument("overdue_after", overdue_after)
    )
    rows: list[dict[str, Any]] = []
    with progress("Comparing", total=len(roots), unit="client") as bar:
        for root in roots:
            rows += _client_rows(root, judge)
            bar.update(1)
    rows.sort(key=lambda row: list(REASONS).index(row["attention"]))
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    return Portfolio(table=table, alerts=_alerts(rows))


def _roots(given: StrPath | Client) -> list[Path]:
    path = given.path if isinstance(given, Client) else typed_path(given)
    if path.exists() and (root := find_root(path)):
        return [root]
    if held := sorted(each.parent.resolve() for each in path.glob(f"*/{CLIENT_FILE}")):
        return held
    return [path]


def _is_client(root: Path) -> bool:
    return (root / CLIENT_FILE).is_file()


def _client_rows(root: Path, judge: Callable[[SuiteStore], dict[str, Any]]) -> list[dict[str, Any]]:
    try:
        if not _is_client(root):
            raise DiglineError(_NO_CLIENT.format(root))
        folder = Folder(root, keyless=True)
    except DiglineError as error:
        return [
            {"client": root.name, "path": str(root), "attention": "damaged", "problem": str(error)}
        ]
    rows = []
    suites: list[str | None] = [*folder.suites]
    for suite in suites or [None]:
        row = {"client": folder.config.name, "id": folder.config.id, "path": str(root)}
        try:
            rows.append(
                row | {"suite": suite} | judge(SuiteStore(folder, folder.pick_suite(suite)))
            )
        except DiglineError as error:  # one client's damaged file must not hide the others
            is_new = suite is None or not folder.reference_numbers(suite)
            attention = "not_compared" if is_new else "damaged"
            rows.append(row | {"suite": suite, "attention": attention, "problem": str(error)})
    return rows


def _alerts(rows: list[dict[str, Any]]) -> tuple[str, ...]:
    alerts = []
    for model in dict.fromkeys(row["hurt_by"] for row in rows if row.get("hurt_by")):
        hurt = {row["id"]: row["client"] for row in rows if row.get("hurt_by") == model}
        using = {row["id"] for row in rows if row.get("model") == model}
        if len(hurt) > 1:
            alerts.append(
                f"After the change to the model {model}, {len(hurt)} of the {len(using)} clients "
                f"that use it got worse: {', '.join(hurt.values())}."
            )
    return tuple(alerts)
