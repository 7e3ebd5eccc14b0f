"""One check's answers in one system, beside the labels of their cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from digline.analysis.metrics.contributions import (
    Contributions,
    Tallies,
    tally_predictions,
    tally_scores,
    tally_verdicts,
)
from digline.analysis.metrics.definition import Metric
from digline.analysis.metrics.items import ItemCounts
from digline.analysis.metrics.positive import (
    declared_to_flag,
    positive_class,
    predicting_checks,
    refuse_reversed,
    with_predictions,
)
from digline.analysis.pooling import find_runs, pool_runs
from digline.analysis.replicates import Replicates, Verdicts, verdicts_by_check
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.runs.spelling import find_spelling
from digline.runs.tables import ERROR, FAIL, cluster_codes, encode
from digline.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """The verdicts of one check that enter rates. Cases are positions in `run.cases`."""

    run: Run
    check: str
    rows: Verdicts
    classes: pd.Index
    positive: str | None
    names_classes: bool = False
    """The check has predictions of its own, where another would only pass or fail."""
    field: str | None = None
    """Where answers have items: the one field whose items count."""
    as_wrong: Bools | None = None
    """Where answers have items: the rows that `count_as_wrong` marked."""

    @classmethod
    def gather(
        cls, runs: Sequence[Run], check: str | None, given: object, field: str | None = None
    ) -> Self:
        """The predictions of these runs about the `given` class, or a refusal if there are none."""
        run = pool_runs(runs)
        classifies = run.cases["label"].notna().any()
        if (found := pick_extractor(run, check)) and (
            check
            or field is not None
            or not (classifies and (given is not None or predicting_checks(run)))
        ):
            if given is not None:
                raise DiglineError(
                    "These answers have items, and no classes. Use `field`, not `positive`."
                )
            return cls.read(run, found, None, runs).of_field(field)
        if field is not None:
            raise DiglineError(
                "`field` needs answers with items: lists or objects in `predicted` and `label`."
            )
        if classifies:
            check = pick_classifier(run, check)
            classes = list_classes(run, run.counted(check))
            positive = positive_class(given, run.header.rules, classes)
            if (answers := cls.read(run, check, positive, runs)).classifies:
                answers.refuse_reversed()
                return answers
        raise DiglineError(
            "This needs `label` and `predicted` columns, or else two labels, a check with a "
            "threshold and `positive`. Otherwise use the pass rate: run.summary() shows it, and a "
            "commitment can be on 'pass_rate'."
        )

    @classmethod
    def read(cls, run: Run, check: str, positive: str | None, pooled: Sequence[Run] = ()) -> Self:
        """Where a check has no predictions and there are two classes, a pass predicts `positive`.

        `pooled` holds the runs that `run` was made from.
        """
        verdicts = run.counted(check)
        names = {*list_classes(run, verdicts), *filter(None, [positive])}
        if names == {positive}:
            names.add(f"not {positive}")
        classes = pd.Index(sorted(names), dtype="str")
        case = encode(verdicts["case_id"], run.cases["case_id"])
        rows = next(verdicts_by_check(replace(run, verdicts=verdicts), 0, [check], case, classes))
        rows = replace(rows, run=find_runs(pooled, rows.sample))
        return cls(
            run=run,
            check=check,
            rows=with_predictions(rows, classes, positive),
            classes=classes,
            positive=positive,
            names_classes=rows.counts is not None or bool(verdicts["predicted"].notna().any()),
        )

    @property
    def has_items(self) -> bool:
        return self.rows.counts is not None

    @cached_property
    def items(self) -> ItemCounts:
        return ItemCounts(self.side, self.as_wrong)

    def of_field(self, field: str | None) -> Self:
        """The same answers, for the items of one field that they have."""
        fields = self.items.entries.fields if field is not None else []
        if field is not None and (field := find_spelling(field, fields)) not in fields:
            close = get_close_matches(field.lower(), fields, n=1)
            guess = f" Did you mean {close[0]!r}?" if close else ""
            raise DiglineError(
                f"The run has no field {field!r}.{guess} See digline.metrics(run).by_field. In a "
                "client's folder, declare the field in suite.toml."
            )
        return replace(self, field=field)

    @cached_property
    def side(self) -> Replicates:
        return Replicates(self.rows, len(self.run.cases))

    @cached_property
    def label(self) -> Ints:
        """Each case's position in `classes`; -1 where it has no label."""
        return encode(self.run.cases["label"], self.classes)

    @cached_property
    def clusters(self) -> Ints | None:
        """Where answers have items, a case is a cluster of them."""
        codes = cluster_codes(self.run.cases)
        return np.arange(len(self.run.cases)) if codes is None and self.has_items else codes

    @cached_property
    def labelled(self) -> Verdicts:
        """The judged answers of labelled cases."""
        return self.rows[(self.rows.status != ERROR) & (self.label[self.rows.case] >= 0)]

    @cached_property
    def weight(self) -> Floats:
        """Of each of `labelled`. A case weighs one."""
        return 1 / self.side.judged[self.labelled.case]

    @cached_property
    def classifies(self) -> bool:
        """Whether the answers can be held against the labels."""
        flags = self.run.header.rules.check(self.check).flags
        if flags is None:
            flags = not np.isnan(self.rows.threshold).all()
        predicts = (self.rows.predicted >= 0).any() and (flags or self.names_classes)
        return bool(predicts or not len(self.labelled.case))

    def refuse_reversed(self) -> None:
        """Refuse a score that would predict the positive class by being low, while it is high."""
        if self.positive is not None and not self.names_classes:
            actual = np.where(self.label < 0, -1, self.classes[self.label] == self.positive)
            refuse_reversed(self.check, self.run.header.rules.check(self.check), self.rows, actual)

    def in_group(self, group: str | None, *, required: bool = True) -> Bools:
        """Which cases are in a group; None stands for all of them."""
        members = (self.run.cases["group"] == group).to_numpy(dtype=bool) | (group is None)
        if required and not members.any():
            raise DiglineError("The run has no such group; see run.cases['group'].")
        return members

    def contributions(self, metric: Metric) -> Contributions:
        """What each case contributes to a metric; to one of a class, for `positive`."""
        if not metric.is_rate:
            return tally_scores(self.side).contributions(metric)
        if metric.source == "verdicts":
            return tally_verdicts(self.side).contributions(metric)
        if self.has_items:
            items = (
                self.items.tally(self.field)
                if metric.per_class
                else self.items.tally_right(self.field)
            )
            return items.contributions(metric)
        return self._tallies[0 if metric.per_class else -1].contributions(metric)

    @cached_property
    def _tallies(self) -> list[Tallies]:
        wanted = [] if self.positive is None else [self.positive]
        return list(tally_predictions(self.side, self.label, self.classes, wanted))

    def count_as_wrong(self, which: Bools) -> Self:
        """The same answers, where these rows fail and are wrong about the positive class."""
        if not which.any():
            return self
        rows, positive = self.rows, encode([self.positive], self.classes)[0]
        wrong = np.where(self.label[rows.case] == positive, -1, positive)
        status, said = np.where(which, FAIL, rows.status), np.where(which, wrong, rows.predicted)
        return replace(self, rows=replace(rows, status=status, predicted=said), as_wrong=which)


def list_classes(run: Run, verdicts: pd.DataFrame) -> list[str]:
    """The labels of a run and the predictions in these of its verdicts, sorted."""
    columns = run.cases["label"], verdicts["predicted"]
    return sorted({name for column in columns for name in column.dropna().unique().tolist()})


def pick_extractor(run: Run, check: str | None) -> str | None:
    """The check that counts items: this one, or the only one. None where there is none."""
    found = list(run.verdicts["check"][run.verdicts["counts"].notna()].unique())
    if check is None and len(found) > 1:
        raise DiglineError(
            f"Several checks count items: {', '.join(map(repr, found))}. Name one with `check`."
        )
    return next((name for name in found if check in (None, name)), None)


def pick_classifier(run: Run, check: str | None) -> str:
    """Confirm the name of a check; None stands for the one that predicts classes."""
    if check is not None:
        return run.pick_check(check)
    flagging = (name for name in run.checks if declared_to_flag(name, run.header.rules))
    found = predicting_checks(run) or list(flagging) or run.checks
    if len(found) > 1:
        raise DiglineError(
            f"Several checks could be meant: {', '.join(map(repr, found))}. Name one with `check`."
        )
    return found[0]
