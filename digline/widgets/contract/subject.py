"""Choosing what a commitment is about."""

from typing import Any

import ipywidgets
import traitlets

from digline.analysis.calibration.labels import passing_class
from digline.analysis.commitments.counting import metrics_with_limits
from digline.analysis.metrics import ACCURACY, METRICS, PASS_RATE, PRECISION
from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.positive import predicting_checks
from digline.runs.rules import Commitment
from digline.runs.run import Run
from digline.widgets.base import MOST_OPTIONS, field, on_change, show

_QUANTILES = {"mean": None, "median": 0.5, **{f"{n}th percentile": n / 100 for n in (90, 95, 99)}}


class Subject(ipywidgets.HBox):  # type: ignore[misc]
    """The lists that apply to the chosen metric. They start on a `saved` commitment, if given."""

    value = traitlets.Dict(help="Keywords of `digline.commitment`.")

    def __init__(self, run: Run, positive: object, saved: Commitment | None) -> None:
        classes, groups = (
            run.cases[name].value_counts().index[:MOST_OPTIONS].tolist()
            for name in ("label", "group")
        )
        itemised = run.verdicts["check"][run.verdicts["counts"].notna()].unique().tolist()
        fields = list(Answers.read(run, itemised[0], None).items.entries.fields) if itemised else []
        chosen, predicting = passing_class(run, positive), itemised or predicting_checks(run)
        usual = (
            PRECISION if chosen or itemised else ACCURACY if classes and predicting else PASS_RATE
        )
        metrics = [
            metric.name
            for metric in metrics_with_limits()
            if (run.verdicts[metric.name].notna().any() if metric.of_calls else True)
            and (classes or itemised or not metric.needs_labels)
        ]
        start = {"metric": usual.name, "check": [*predicting, *run.checks][0], "positive": chosen}
        start |= saved.model_dump(exclude_none=True) if saved else {}
        options: dict[str, dict[Any, Any]] = {
            "metric": {name.replace("_", " "): name for name in metrics},
            "check": {name: name for name in run.checks},
            "positive": {name: name for name in filter(None, [chosen, *classes])},
            "field": {"all": None} | {name: name for name in sorted(fields)[:MOST_OPTIONS] if name},
            "quantile": _QUANTILES,
            "group": {"(all)": None} | {name: name for name in groups},
        }
        self.lists: dict[str, ipywidgets.Dropdown] = {}
        for name, offered in options.items():
            if (first := start.get(name)) not in (None, *offered.values()):
                offered = offered | {str(first): first}
            values = list(offered.values())
            index = values.index(first) if first in values else None
            self.lists[name] = ipywidgets.Dropdown(options=offered, index=index)
        titles = ("Metric", "Check", "Class", "Field", "Statistic", "Group")
        self._fields = {
            name: field(title, menu, "150px")
            for title, (name, menu) in zip(titles, self.lists.items(), strict=True)
        }
        super().__init__(list(self._fields.values()))
        self.add_class("dl-row")
        on_change(self._update, *self.lists.values())
        self._update()

    def _update(self) -> None:
        metric = METRICS[self.lists["metric"].value]
        of_answers = metric.needs_labels
        applies = {
            "check": not metric.of_calls,
            "positive": of_answers and bool(self.lists["positive"].options),
            "field": of_answers and len(self.lists["field"].options) > 1,
            "quantile": metric.of_calls,
        }
        for name, shown in applies.items():
            show(self._fields[name], shown)
        self.value = {name: at.value for name, at in self.lists.items() if applies.get(name, True)}
