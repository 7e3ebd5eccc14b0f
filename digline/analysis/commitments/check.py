"""Whether a run keeps its commitments."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.commitments.counting import (
    count_strictly,
    find_skipped,
    find_worst,
    metric_of,
    read_calls,
)
from digline.analysis.metrics import Metric
from digline.analysis.metrics.answers import Answers, pick_classifier, pick_extractor
from digline.analysis.metrics.contributions import Contributions
from digline.analysis.metrics.positive import pick_class, predicting_checks
from digline.analysis.pooling import judges_differ, pool_runs
from digline.analysis.selective_labels import (
    find_unlabelled_failures,
    has_selective_failures,
    has_selective_labels,
)
from digline.errors import DiglineError
from digline.runs.rules import Commitment
from digline.runs.run import Run
from digline.runs.tables import encode, frame_of
from digline.stats.arrays import SLACK, Bools, Floats, Ints, divide

COLUMNS = {
    **dict.fromkeys(("metric", "check", "positive", "group", "field"), "str"),
    **dict.fromkeys(("floor", "value", "count", "total", "unjudged", "margin"), "float"),
    "kept": "bool",
    "risk": "float",
    "new_cases": "Int64",
    **dict.fromkeys(("ceiling", "quantile"), "float"),
    **dict.fromkeys(("currency", "state", "lacks"), "str"),
    "needed": "int64",
}


def check_commitments(
    run: Run | Sequence[Run],
    commitments: Iterable[Commitment],
    reference: Sequence[Run] = (),
    *,
    fresh: bool = False,
) -> pd.DataFrame:
    """One row per commitment: its terms, the measured value, the margin and its `state`.

    Each case weighs one, shared among all its samples. An unjudged answer counts as a wrong one,
    and so does a case of the reference that the run lacks without having suspended it; `unjudged`
    counts both. A commitment on the same cases ignores cases added since the reference. An
    undefined value keeps no floor above 0. For F1, `count` is 2 TP and `total` is 2 TP + FP + FN.

    The state is `kept`, `breached` or `not_measured`. In the last, the run `lacks` `cases`,
    `labels`, `random_labels`, `records` of cost or latency, the `same_cases`, the `same_judge`, the
    `check` or any case of the `group`, and `needed` says for how many cases. `fresh` says that the
    run is a new sample, whatever its ids.
    """
    rows = []
    if wanted := list(commitments):
        now = run if isinstance(run, Run) else pool_runs(run)
        before = pool_runs(reference) if reference else None
        rows = [_row(now, terms, before, fresh) for terms in wanted]
    return frame_of(rows, COLUMNS)


@dataclass(frozen=True, kw_only=True)
class _Side:
    """What one run's cases give towards a commitment."""

    run: Run
    contributions: Contributions | None = None
    unjudged: Floats
    counted: Bools
    """The cases that contribute, in any group."""
    members: Bools
    """Those of `counted` that the commitment covers."""

    def sum(self, cases: Bools) -> Floats:
        """The numerator, the denominator and the unjudged, over these cases."""
        if self.contributions is None:
            return np.zeros(3)
        return np.array(
            [part[cases].sum() for part in (*self.contributions.by_case, self.unjudged)]
        )


def _row(run: Run, terms: Commitment, reference: Run | None, fresh: bool) -> dict[str, Any]:
    metric = metric_of(terms)
    of_items = metric.needs_labels and any(
        _counts_items(each, terms) for each in (run, reference) if each
    )
    if not of_items:
        terms = terms.model_copy(update={"positive": _positive(run, metric, terms)})
    read = _read_items if of_items else _read
    answers, agreed = (read(each, metric, terms) if each else None for each in (run, reference))
    worst = find_worst(metric, terms.sign, *filter(None, (answers, agreed)))

    def count(of: Run, found: Answers | None, *, none_judged: bool) -> _Side:
        if found is None:
            none = np.zeros(len(of.cases), dtype=bool)
            return _Side(run=of, unjudged=none * 0.0, counted=none, members=none)
        parts, unjudged = count_strictly(found, metric, worst, none_judged=none_judged)
        members = parts.judged & found.in_group(terms.group, required=False)
        return _Side(
            run=of, contributions=parts, unjudged=unjudged, counted=parts.judged, members=members
        )

    now = count(run, answers, none_judged=False)
    missing: Floats = np.zeros(3)
    members, needed, lacks = now.members, 0, "cases"
    if reference is not None:
        owed = count(reference, agreed, none_judged=True)
        members, missing, needed, lacks = _hold_to(owed, now, metric, terms, fresh=fresh)
        if answers and judges_differ([reference, run], answers.check):
            members, missing = members & False, np.zeros(3)
            needed, lacks = len(run.cases), "same_judge"
        elif lacks == "cases" and terms.check not in (None, *run.checks):
            lacks = "check"
        elif answers and metric.per_class and terms.new_cases and not needed:
            skipped = find_skipped(answers) & answers.in_group(terms.group, required=False)
            needed, lacks = int(skipped.sum()), "labels"
    numerator, denominator, unjudged = now.sum(members) + missing
    hits, total = metric.counts((numerator, denominator))
    value = float(divide(hits, total))
    if metric.quantile and now.contributions:
        value = now.contributions[members].value
    return (
        terms.model_dump()
        | {"value": value, "count": hits, "total": total, "unjudged": unjudged, "needed": needed}
        | _judge(value, terms, metric, lacks if needed else None)
    )


def _hold_to(
    owed: _Side, now: _Side, metric: Metric, terms: Commitment, *, fresh: bool
) -> tuple[Bools, Floats, int, str]:
    """The cases that count, the sums for those that went missing, and how many lack what."""
    place = encode(owed.run.cases["case_id"], now.run.cases["case_id"])
    # A batch that is mostly new is another draw, which owes none of the reference's cases.
    fresh |= (place >= 0).sum() <= (len(now.members) / 2 if terms.new_cases else 0)
    if fresh and not terms.new_cases:
        return now.members & False, np.zeros(3), max(int(owed.members.sum()), 1), "same_cases"
    due = owed.counted & ~_at(now.run.cases["suspended"].to_numpy(), place) & (not fresh)
    waiting = _find_waiting(now.run, metric, terms) & ~now.counted
    if fresh and waiting.any() and not metric.of_calls and _is_selective(now.run):
        return now.members & False, np.zeros(3), int(waiting.sum()), "random_labels"
    # An accepted case stays in its group, whatever the run calls that group now.
    members, again = now.members.copy(), due & (place >= 0)
    members[place[again]] = owed.members[again] & now.counted[place[again]]
    missing = due & owed.members & ~_at(members, place)
    late = missing & (_at(waiting, place) | metric.of_calls)
    needed = int(late.sum())
    if terms.new_cases:
        # The accepted cases, run again, are held to the limit however few they are.
        least = terms.new_cases if fresh else min(terms.new_cases, int(due.sum()))
        needed = max(0, least - int(now.counted.sum()))
    elif (due & owed.members).any():
        members = members & np.isin(np.arange(len(members)), place[due & owed.members])
    if fresh and terms.group and not (needed or members.any()):
        return members, np.zeros(3), 1, "group"
    lacks = "cases" if waiting.sum() < needed else "records" if metric.of_calls else "labels"
    return members, owed.sum(missing & ~late & (not needed)), needed, lacks


def _is_selective(run: Run) -> bool:
    return has_selective_labels(run) or has_selective_failures(run)


def _judge(value: float, terms: Commitment, metric: Metric, lacks: str | None) -> dict[str, Any]:
    margin = np.nan if lacks else terms.sign * (value - terms.limit)
    margin = 0.0 if abs(margin) < SLACK * (1 if metric.is_rate else abs(terms.limit)) else margin
    kept = not lacks and (margin >= 0 or (metric.is_rate and terms.floor == 0))
    state = "not_measured" if lacks else "kept" if kept else "breached"
    return {"margin": margin, "kept": kept, "state": state, "lacks": lacks}


def _at(of_run: Bools, place: Ints) -> Bools:
    """For each case of the reference; False where the run lacks it."""
    return np.append(of_run, False)[place]


def _find_waiting(run: Run, metric: Metric, terms: Commitment) -> Bools:
    """The cases that the run has, though perhaps not yet with what the metric needs of them."""
    rows, cases = run.verdicts, run.cases
    if metric.of_calls:
        return ~cases["suspended"].to_numpy()
    late = (rows["status"] == "unlabelled") & ((rows["check"] == terms.check) | (not terms.check))
    waiting = encode(cases["case_id"], rows["case_id"][late].unique()) >= 0
    waiting |= find_unlabelled_failures(run, terms.check)
    if metric.needs_labels and not _counts_items(run, terms):
        waiting |= cases["label"].isna().to_numpy()
    return np.asarray(waiting & ~cases["suspended"].to_numpy())


def _counts_items(run: Run, terms: Commitment) -> bool:
    """Whether a metric of predictions is one of items, and not of classes."""
    if terms.field is not None or terms.positive:
        return not terms.positive
    return bool(
        (terms.check or run.cases["label"].isna().all()) and pick_extractor(run, terms.check)
    )


def _positive(run: Run, metric: Metric, terms: Commitment) -> str | None:
    positive = terms.positive or run.header.rules.positive
    if positive is None and metric.per_class:
        raise DiglineError(
            f"A commitment on {terms.metric} names no class. Give it `positive` in suite.toml."
        )
    if positive is None or metric.source == "verdicts" or not metric.is_rate:
        return None
    with suppress(DiglineError):  # a batch of new cases may have none of the class
        return pick_class(run.cases["label"].dropna().unique(), positive)
    return positive


def _read_items(run: Run, metric: Metric, terms: Commitment) -> Answers | None:
    check = pick_extractor(run, terms.check)
    return replace(Answers.read(run, check, None), field=terms.field) if check else None


def _read(run: Run, metric: Metric, terms: Commitment) -> Answers | None:
    if metric.of_calls:
        return read_calls(run, metric)
    if terms.check is not None and terms.check not in run.checks:
        return None
    if metric.source in ("verdicts", "scores"):
        return Answers.read(run, run.pick_check(terms.check), None)
    if run.cases["label"].isna().all() or not (terms.positive or predicting_checks(run)):
        return None
    answers = Answers.read(run, pick_classifier(run, terms.check), terms.positive)
    return answers if answers.classifies else None
