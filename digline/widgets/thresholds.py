"""Choosing a threshold by hand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
import tomlkit
import traitlets
from markupsafe import Markup

from digline.analysis.calibration.sweep.measure import sweep
from digline.analysis.calibration.sweep.result import Sweep
from digline.analysis.pooling import as_runs, pool_runs
from digline.clients.client import Client
from digline.display import numbers
from digline.errors import DiglineError
from digline.files import StrPath
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.widgets.base import Panel, button, field, on_change, row, show
from digline.widgets.explorer.case_view import case_view
from digline.widgets.labelling.label_file import choose_labels, describe_labels
from digline.widgets.markup import note, tag
from digline.widgets.parts.cases import only_cases
from digline.widgets.parts.number import NumberSlider, Scale
from digline.widgets.parts.paging import PagedTable
from digline.widgets.parts.saving import confirm_saved, suite_of, to_paste
from digline.widgets.threshold_views import Curves, figures

WEAK_ROC_AREA = 0.6
_SIDES = {"before": "samples that passed", "after": "samples that would pass"}
_GOALS = {
    "the best F1": "f1",
    "the best recall, at a precision of": "precision",
    "the best precision, at a recall of": "recall",
    "the least cost, if a miss costs this many false alarms": "costs",
}
_PRICE = 3, Scale(1, 20, 1, whole=None, limits=(0, math.inf))
_SHARE = 0.9, Scale(0.5, 1, 0.01, share=True, limits=(0, math.nextafter(1, 2)))
_NO_GRADED_CHECK = (
    "There is no threshold to choose: no check of this run has graded scores, only passes and "
    "fails. Keep the judge's own rating, or the model's probability, in the `score` column."
)
_UNRELATED = (
    "Better scores do not go with the label that should pass, or hardly. Check the direction and "
    "`positive`. If the labels are about something else, choose by the pass rate alone."
)
_OWN_PREDICTIONS = (
    "This check also has a `predicted` column. The figures here are those of the threshold alone; "
    "precision and recall elsewhere count `predicted`, which no threshold changes. Once one is "
    "saved, a case counts as broken when its score stops passing, and not when its class is wrong."
)
_NO_LABELS = (
    "Without labels, only the share that passes can be shown. For precision and recall, label "
    "some cases above, or set `labels` to a table of `case_id` and `label`, and `positive` to the "
    "label that should pass."
)


class ThresholdSlider(Panel):
    """Move a threshold, see what it does, and save it to suite.toml.

    Parameters
    ----------
    run, check, positive, labels
        As for `digline.sweep`. By default the first graded check, and any labels that were given
        in a `Labeller`.
    client
        The folder that stores the run. Without one, saving shows the lines to paste.

    Examples
    --------
    >>> import digline as dl
    >>> from digline.demo.screening import tables
    >>> tuning = ThresholdSlider(dl.load(tables()[0]), "fit")
    >>> tuning.value
    0.6
    >>> tuning.slider.value = 0.7
    >>> tuning.run.header.rules.check("fit").threshold
    0.7
    """

    value = traitlets.Float(None, allow_none=True, help="The threshold; None with no graded check.")

    def __init__(
        self,
        run: Run | Sequence[Run],
        check: str | None = None,
        *,
        positive: object = None,
        labels: StrPath | pd.DataFrame | None = None,
        client: Client | None = None,
    ) -> None:
        super().__init__()
        self.loaded = pooled = pool_runs(as_runs(run))
        self.client = client
        self._positive, self._labels = positive, labels
        self.suite = suite_of(as_runs(run), client)
        self.sweep: Sweep | None = None
        scores = self.loaded.verdicts["score"]
        graded = list(self.loaded.verdicts["check"][scores.notna() & ~scores.isin([0, 1])].unique())
        if check is not None and (check := self.loaded.pick_check(check)) not in graded:
            graded.append(check)
        self.check = ipywidgets.Dropdown(options=graded, value=check or next(iter(graded), None))
        if not graded:
            self.message.value = note(_NO_GRADED_CHECK)
            return

        # Each threshold makes a new run, and all of them share one reading of the texts.
        self.loaded = replace(pooled, read_payload=lambda: pooled.payload)
        self.slider = NumberSlider()
        self.save = button("Save to suite.toml", self._save, main=True)
        self.goal, self.required = ipywidgets.Dropdown(options=_GOALS), NumberSlider()
        self.recommend = button("Recommend", self._recommend)
        self.changing = PagedTable(rows=6, cells=_cells)
        self._figures, self._advice, self._title, self._case = (ipywidgets.HTML() for _ in range(4))
        self._remarks, self._curves = ipywidgets.HTML(), Curves()
        self._required = field("Required", self.required, "240px")
        self._goals = row(field("Or aim for", self.goal, "360px"), self._required, self.recommend)
        self._results = ipywidgets.VBox(
            [self._figures, self._curves, self._goals, self._advice, self._title, self.changing]
        ).add_class("dl-panel")
        controls = row(
            field("Check", self.check), field("Threshold", self.slider, "460px"), self.save
        )
        self.lay_out(controls, self.message, self._remarks, self._results, self._case)
        on_change(self._load, self.check)
        on_change(self._moved, self.slider)
        on_change(lambda: setattr(self._advice, "value", ""), self.slider, self.goal, self.required)
        self.forget_message_on(self.slider)
        on_change(self._aim, self.goal)
        on_change(self._open_case, self.changing)
        self._aim()
        self._load()

    @property
    def run(self) -> Run:
        """The run, with the check decided by the threshold on show and not by any `predicted`."""
        if self.value is None:
            return self.loaded
        if not self._predicts:
            return self._judged(self.loaded)
        verdicts = self.loaded.verdicts
        predicted = verdicts["predicted"].mask(verdicts["check"] == self.check.value)
        return self._judged(replace(self.loaded, verdicts=verdicts.assign(predicted=predicted)))

    def labels_for(self, check: str) -> dict[str, Any]:
        """The `labels` and `positive` that a check is held to."""
        return choose_labels(self.loaded, check, self.client, self._labels, self._positive)

    def read_labels(self) -> None:
        """Take in any labels that were given since the figures were computed."""
        if self.sweep is None:
            return
        labels = self.labels_for(self.check.value)["labels"]
        if labels is not self._labels and not labels.equals(self._swept_labels):
            self._load(keep=True)

    @property
    def _predicts(self) -> bool:
        return bool(self.loaded.counted(self.check.value)["predicted"].notna().any())

    def _judged(self, run: Run) -> Run:
        return run.under(Rules(checks={self.check.value: CheckRule(threshold=self.value)}))

    def _load(self, *, keep: bool = False) -> None:
        kept = self.value if keep else None
        self.sweep = self.value = None
        self._advice.value = self._case.value = self._remarks.value = ""
        with self.explaining(self._results, self.slider, self.save):
            labels = self.labels_for(self.check.value)
            found = sweep(self.loaded, self.check.value, **labels)
            self._swept_labels = labels["labels"]
            scores = found.table["threshold"].to_numpy()
            start = found.current
            if start is None:
                start = float(np.quantile(scores, 0.5, method="higher"))
            self._start = start
            shown = start if kept is None else kept
            self.slider.rescale(shown, _span(np.r_[scores, shown], start))
            self._curves.draw(found)
            labelled = "tp" in found.table
            show(self._goals, labelled)
            remarks = [*found.notes]
            remarks += [] if labelled or self.loaded.cases["label"].count() else [_NO_LABELS]
            remarks += [_UNRELATED] if found.roc_area < WEAK_ROC_AREA else []
            if labels["labels"] is not self._labels:
                remarks.append(describe_labels(labels["labels"]))
            remarks += [_OWN_PREDICTIONS] if labelled and self._predicts else []
            if remarks:
                self._remarks.value = note("\n".join(remarks))
            self.sweep = found
            self._moved()

    def _moved(self) -> None:
        if self.sweep is None:
            return
        self.value = threshold = float(f"{self.slider.value:.12g}")
        here = self.sweep.at(threshold)
        self._figures.value = figures(self.sweep, here, self.sweep.at(self._start))
        self._curves.mark(here)
        moved = self.sweep.changing(self._start, threshold)
        self.changing.empty = "None. Move the slider, then click a case to read it."
        self.changing.show(moved)
        way = f" from {self._start:.12g} to {threshold:.12g}" * (threshold != self._start)
        count = f": {len(moved):,}" if len(moved) else ""
        self._title.value = tag("h4", f"Cases that change side{way}{count}")

    def _aim(self) -> None:
        self.required.rescale(*(_PRICE if self.goal.value == "costs" else _SHARE))
        show(self._required, self.goal.value != "f1")

    def _recommend(self) -> None:
        self.read_labels()
        if self.sweep is None:
            return
        wish: Any = (1, self.required.value) if self.goal.value == "costs" else self.required.value
        try:
            choice = self.sweep.recommend(**{self.goal.value: wish} if self.goal.index else {})
        except DiglineError as error:
            self._advice.value = note(str(error))
            return
        if choice.useful:
            self.slider.value = choice.threshold
        self._advice.value = Markup(choice._repr_html_())

    def _open_case(self) -> None:
        if (picked := self.changing.value) is None:
            self._case.value = ""
            return
        run = self._judged(only_cases(self.loaded, picked["case_id"]))
        self._case.value = case_view(
            picked["case_id"], self.check.value, {"At this threshold": [run]}
        )

    def _save(self) -> None:
        check, threshold = self.check.value, self.value
        if threshold is None:
            return
        with self.explaining():
            if self.client is None or self.suite is None:
                lines = tomlkit.dumps({"checks": {check: {"threshold": threshold}}})
                self.message.value = to_paste(lines)
                return
            self.client.save_threshold(self.suite, check, threshold)
            changed = threshold != (rule := self.loaded.header.rules.check(check)).threshold
            self.read_labels()
            self.loaded, advice = self._judged(self.loaded), self._advice.value
            self._load()
            self._advice.value = advice
            self.message.value = confirm_saved(
                f"Saved: the threshold of {check} is {threshold:.12g}. Runs are now read under it; "
                "the gate uses it from the next promotion."
                + " Record the judge's kappa again."
                * (changed and rule.agreement is not None),
                self.client.suite_path(self.suite),
            )


def _span(scores: np.ndarray, start: float) -> Scale:
    """Span the scores in about a hundred round steps, or in whole ratings."""
    low, high = min(scores.min(), start), max(scores.max(), start)
    step = 10.0 ** (round(math.log10(high - low or abs(high) or 1)) - 2)
    if not (scores % 1).any():
        step = max(step, 1)
    low, high = math.floor(round(low / step, 6)) * step, math.ceil(round(high / step, 6)) * step
    whole = 1 if high <= 1 else 100 if 10 < high <= 100 else None
    return Scale(low, max(high, low + step), step, whole=whole)


def _cells(page: pd.DataFrame) -> pd.DataFrame:
    shares = {side: page[side].map(lambda s: numbers.percent(s, decimals=0)) for side in _SIDES}
    names = {"case_id": "case", "score": "mean score"} | _SIDES
    return page.assign(**shares).rename(columns=names).dropna(axis=1, how="all")
