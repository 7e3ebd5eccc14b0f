"""A suite's cases, each judged by its checks, once or several times."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import pandas as pd

from digline.display import numbers
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.runs import summary
from digline.runs.header import Header
from digline.runs.items.counts import tabulate_counts
from digline.runs.judging import apply_rules
from digline.runs.rules import CheckRule, Rules
from digline.runs.spelling import find_spelling
from digline.runs.tables import encode, no_payload
from digline.runs.unread import no_unread

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Keying(Protocol):
    """Puts the digests of a loose run under the key of a stored one."""

    def unread(self, table: pd.DataFrame) -> pd.DataFrame: ...

    def header(self, header: Header) -> Header: ...


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Run(Shown):
    """One evaluation: a header and three tables. `digline.load` makes one.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> run = dl.load(pd.DataFrame({"case_id": ["a", "b"], "score": [1, 0]}))
    >>> run.verdicts["status"].tolist()
    ['pass', 'fail']
    """

    header: Header
    verdicts: pd.DataFrame
    """One row per case, check and sample."""
    cases: pd.DataFrame
    """One row per case."""
    unread: pd.DataFrame = field(default_factory=no_unread)
    """By `case_id`: a 64-bit digest of each column that could hold results and was not read."""
    keying: Keying | None = None
    """For a stored run, whose digests are keyed: does the same to those of another run."""
    read_payload: Callable[[], pd.DataFrame] = no_payload
    redacted: bool = False
    """True when it holds nothing but what may travel."""
    read_travelling: Callable[[], Run] | None = None
    """For a stored run that shows its real names: the same run as it travels."""

    @cached_property
    def payload(self) -> pd.DataFrame:
        """One row per piece of client text: `case_id`, `check`, `sample`, `field`, `text`."""
        return self.read_payload()

    @property
    def checks(self) -> list[str]:
        """The names of the checks, in order of appearance."""
        return list(self.verdicts["check"].unique())

    @property
    def unlabelled(self) -> pd.Index:
        """The ids of the cases with a prediction whose label is still to come."""
        waiting = self.verdicts["case_id"][self.verdicts["status"] == "unlabelled"]
        if waiting.empty:
            return pd.Index([], dtype="str")
        ids = self.cases["case_id"]
        found: pd.Index = pd.Index(ids[~self.cases["suspended"] & (encode(ids, waiting) >= 0)])
        return found

    def item_counts(self) -> pd.DataFrame:
        """One row per verdict and field of an answer with items: its `tp`, `fp` and `fn`."""
        return tabulate_counts(self.verdicts)

    def summary(self) -> pd.DataFrame:
        """One row per check: its counts, its pass rate with a 95% interval, and its mean score.

        Each case weighs one, shared among its judged samples. `judged` and `errors` count cases;
        `error_samples` counts the single verdicts that were left out.
        """
        return summary.summarise(self.by_case(), self.cases, self.header.rules)

    def by_case(self) -> pd.DataFrame:
        """One row per case and check: `samples`, `judged`, `pass_share` and `mean` score."""
        return summary.by_case(self.counted(), self.cases)

    def counted(self, check: str | None = None) -> pd.DataFrame:
        """The verdicts that enter rates: none that confirms, is suspended or awaits a label."""
        keep = ~self.verdicts["confirmation"] & (self.verdicts["status"] != "unlabelled")
        if check is not None:
            keep &= self.verdicts["check"] == self.pick_check(check)
        if self.cases["suspended"].any():
            keep &= ~self.verdicts["case_id"].isin(self.cases["case_id"][self.cases["suspended"]])
        return self.verdicts if keep.all() else self.verdicts[keep]

    def pick_check(self, check: str | None) -> str:
        """Confirm the name of a check; None stands for the only one."""
        checks = self.checks
        if check is None and len(checks) == 1:
            return checks[0]
        if check is None or (check := find_spelling(str(check), checks)) not in checks:
            given = "none was named" if check is None else f"got {check!r}"
            raise DiglineError(f"`check` must be one of {', '.join(map(repr, checks))}; {given}.")
        return check

    def under(self, rules: Rules) -> Run:
        """The same scores read with `rules` laid over the run's own. No model is called."""
        own = self.header.rules
        # A judge or a scale is no way of reading the scores, but where they came from.
        origins = {name: CheckRule(judge=x.judge, scale=x.scale) for name, x in own.checks.items()}
        merged = own.overlaid(rules).overlaid(Rules(checks=origins))
        return self._derive(
            lambda run: run.under(rules),
            header=replace(self.header, rules=merged),
            verdicts=apply_rules(self.verdicts, merged, previous=own),
        )

    def samples(self, numbers: Iterable[int]) -> Run:
        """The same run with these samples only."""
        wanted = list(numbers)
        kept = self.verdicts[self.verdicts["sample"].isin(wanted)].reset_index(drop=True)
        if kept.empty:
            raise DiglineError("The run has none of those samples; see run.verdicts['sample'].")
        return self._derive(lambda run: run.samples(wanted), header=self.header, verdicts=kept)

    def _derive(
        self, again: Callable[[Run], Run], *, header: Header, verdicts: pd.DataFrame
    ) -> Run:
        twin = self.read_travelling
        return replace(
            self,
            header=header,
            verdicts=verdicts,
            read_travelling=(lambda: again(twin())) if twin else None,
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each check's pass rate with its interval and its counts."""
        from digline.display.charts.rates import plot_rates

        table = self.summary()
        counts = [
            f"{numbers.share_of(judged, cases)} judged"
            for judged, cases in zip(table["judged"], table["cases"], strict=True)
        ]
        rates = table.assign(value=table["pass_rate"], note=counts)
        return plot_rates(rates, xlabel="Pass rate, with its 95% interval", ax=ax)

    def _view(self) -> View:
        name = self.header.id or self.header.name
        called = f"Run {name}" if name else "The run"
        return summary.view(self.summary(), called, len(self.unlabelled), len(self.cases))
