"""The judge against people, at the threshold on show."""

from dataclasses import replace

import ipywidgets
import pandas as pd
import tomlkit
import traitlets
from markupsafe import Markup

from digline.analysis.calibration.agreement.measure import agreement
from digline.analysis.calibration.agreement.tables import add_text
from digline.analysis.metrics.positive import predicting_checks
from digline.errors import DiglineError
from digline.widgets.base import Panel, button, field, on_change, row, show
from digline.widgets.markup import faint, tag
from digline.widgets.parts.cases import only_cases
from digline.widgets.parts.paging import PagedTable
from digline.widgets.parts.saving import NO_CLIENT, confirm_saved, to_paste
from digline.widgets.thresholds import ThresholdSlider

MOST_LIVE_VERDICTS = 20_000


class AgreementPanel(Panel):
    """Shows `digline.agreement` for a slider's run, labels and threshold, and records it.

    Examples
    --------
    >>> import digline as dl
    >>> from digline.demo.screening import tables
    >>> AgreementPanel(ThresholdSlider(dl.load(tables()[0]), "fit")).value.poor
    False
    """

    value = traitlets.Any(None, help="The result of `digline.agreement` on show, or None.")

    def __init__(self, tuning: ThresholdSlider) -> None:
        super().__init__()
        self._tuning, run = tuning, tuning.loaded
        start = tuning.check.value or [*predicting_checks(run), *run.checks][0]
        self.check = ipywidgets.Dropdown(options=run.checks, value=start)
        self.measure = button("Measure again", self._measure)
        self.save = button("Record in suite.toml", self._save, main=True)
        self.disagreements = PagedTable(rows=4, empty="They never disagree.", cells=self._add_text)
        self._figures = ipywidgets.HTML()
        self._results = ipywidgets.VBox([self._figures, self.disagreements])
        controls = row(field("Judge", self.check), self.measure, self.save)
        self.lay_out(controls, self.message, self._results)
        on_change(self._measure, self.check)
        on_change(self._follow, tuning)
        self._measure()

    def _follow(self) -> None:
        if self._tuning.value is None:
            return
        if self.check.value != self._tuning.check.value:
            self.check.value = self._tuning.check.value
        elif len(self._tuning.loaded.verdicts) <= MOST_LIVE_VERDICTS:
            self._measure()
        else:
            self.value, self.message.value = None, ""
            show(self._results, False)
            show(self.save, False)

    def _measure(self) -> None:
        self._tuning.read_labels()  # so that the two confusion matrices agree
        tuning, check, self.value = self._tuning, self.check.value, None
        with self.explaining(self._results, self.save):
            run = tuning.run if check == tuning.check.value else tuning.loaded
            self.value = judge = agreement(run, check, **tuning.labels_for(check))
            view = judge._view()
            *tables, (disagreements, _) = view.tables.items()  # those are paged below
            figures = Markup(replace(view, tables=dict(tables)).html())
            self._figures.value = figures + tag("h4", disagreements)
            if saved := run.header.rules.check(check).current_agreement:
                self.message.value = faint(
                    f"suite.toml records a kappa of {saved.kappa} on {saved.cases:,} cases."
                )
            self.disagreements.show(judge._disagreements)

    def _add_text(self, page: pd.DataFrame) -> pd.DataFrame:
        run = only_cases(self._tuning.loaded, *page["case_id"])
        return add_text(page.reset_index(drop=True), run, self.check.value)

    def _save(self) -> None:
        client, suite, judge = self._tuning.client, self._tuning.suite, self.value
        with self.explaining():
            if client is None or suite is None:
                if judge.record.judge:  # only the client's key gives its name in suite.toml
                    raise DiglineError(f"Nothing was saved. {NO_CLIENT}")
                record = judge.record.model_dump(exclude_none=True)
                table = {"checks": {judge.check: {"agreement": record}}}
                self.message.value = to_paste(tomlkit.dumps(table))
                return
            client.save_agreement(suite, judge)
            self.message.value = confirm_saved(
                f"Saved: a kappa of {judge.record.kappa} on {judge.record.cases:,} cases."
                + " Clauses and reports now say that it is poor." * judge.poor,
                client.suite_path(suite),
            )
