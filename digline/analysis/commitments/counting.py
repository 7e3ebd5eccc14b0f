"""How a contract counts: an answer that could not be judged never improves the result."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from digline.analysis.metrics import METRICS, Metric, get_metric
from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.contributions import Contributions
from digline.analysis.pooling import find_runs
from digline.analysis.replicates import call_values
from digline.analysis.selective_labels import find_unlabelled_failures
from digline.errors import DiglineError
from digline.runs.rules import Commitment
from digline.runs.run import Run
from digline.runs.tables import ERROR, SCORED, encode
from digline.stats.arrays import Bools, Floats
from digline.stats.scales import scale_bounds


def metrics_with_limits() -> list[Metric]:
    """The metrics that a contract can hold."""
    return [each for each in METRICS.values() if not (each.is_rate and each.lower_is_better)]


def choose_metric(name: object) -> Metric:
    """The metric of this name, or a refusal where a contract cannot hold it."""
    allowed = metrics_with_limits()
    with suppress(DiglineError):
        if (metric := get_metric(name)) in allowed:
            return metric
    names = ", ".join(each.name for each in allowed)
    raise DiglineError(f"The `metric` of a commitment must be one of {names}; got {name!r}.")


def describe_misfit(terms: Commitment) -> str | None:
    """What in a commitment does not suit its metric."""
    metric = choose_metric(terms.metric)
    if metric.is_rate and not (terms.floor is not None and 0 <= terms.floor <= 1):
        return f"{metric.name} needs a `floor` from 0 to 1"
    if metric.lower_is_better and (terms.ceiling is None or terms.ceiling < 0):
        return f"{metric.name} needs a `ceiling` of 0 or more"
    if terms.quantile and not metric.of_calls:
        return "a `quantile` goes with latency or cost"
    if metric.of_calls and terms.check:
        return f"{metric.name} belongs to a call, and takes no `check`"
    return "a `currency` goes with cost" if terms.currency and metric.unit != "money" else None


def metric_of(terms: Commitment) -> Metric:
    if fault := describe_misfit(terms):
        raise DiglineError(f"A commitment is not valid: {fault}. Correct it.")
    return get_metric(terms.metric).at(terms.quantile)


def read_calls(run: Run, metric: Metric, pooled: tuple[Run, ...] = ()) -> Answers:
    """The cost or latency of each call as its score. A call that failed with none is an error.

    `pooled` holds the runs that `run` was made from.
    """
    status = run.verdicts["status"]  # a call has its cost whether or not its case has a label
    every = run.verdicts.assign(status=status.mask(status == "unlabelled", "scored"))
    rows = replace(run, verdicts=every).counted()
    recorded = rows[metric.source].notna().to_numpy()
    case = encode(rows["case_id"], run.cases["case_id"])
    call = (case.astype(np.int64) << 32) + rows["sample"].to_numpy()
    failed = (rows["status"] == "error").to_numpy() & ~pd.Index(call).isin(call[recorded])
    marked = rows.assign(**{metric.source: rows[metric.source].mask(failed, np.inf)})
    calls = call_values([replace(run, verdicts=marked)], metric.source, [case])
    lost = np.isinf(calls.score)
    calls = replace(
        calls,
        score=np.where(lost, np.nan, calls.score),
        status=np.where(lost, ERROR, SCORED),
        run=find_runs(pooled, calls.sample),
    )
    return Answers(
        run=run, check=metric.name, rows=calls, classes=pd.Index([], dtype="str"), positive=None
    )


def find_end(metric: Metric, sign: int, scores: Floats) -> float:
    """The bad end of the scale of these scores; infinite where it has none, as with cost."""
    return np.inf if metric.of_calls else scale_bounds(scores)[sign < 0]


def find_worst(metric: Metric, sign: int, *sides: Answers) -> float:
    """What an unjudged answer counts as: the bad end of the scale, or else the worst value seen."""
    if metric.is_rate:
        return 0.0
    scores = np.concatenate([[np.nan], *(each.rows.score for each in sides)])
    if np.isnan(scores).all():
        return np.nan
    end = find_end(metric, sign, scores)
    return float(end if np.isfinite(end) else sign * np.nanmin(sign * scores))


def find_skipped(answers: Answers) -> Bools:
    """The failed calls that the labellers passed over, where every answer has its label."""
    unlabelled, side = answers.label < 0, answers.side
    in_part = (unlabelled & (side.judged > 0)).any() or len(answers.run.unlabelled)
    return np.asarray(unlabelled & (side.asked > 0) & (not (in_part or answers.has_items)))


def count_strictly(
    answers: Answers, metric: Metric, worst: float = 0.0, *, none_judged: bool = False
) -> tuple[Contributions, Floats]:
    """The contributions where an unjudged answer is wrong, and each case's share of those.

    Where the metric is no rate, such an answer has the value `worst`.
    """
    rows = answers.rows
    lost = np.isin(rows.status, (ERROR, SCORED) if metric.source == "verdicts" else ERROR)
    # A failed call waits for its label as the answers do, or it would outweigh a labelled part.
    lost &= ~find_unlabelled_failures(answers.run, answers.check)[rows.case]
    lost |= none_judged
    if metric.source == "labels" and len(answers.classes) and find_skipped(answers).any():
        cases = answers.run.cases  # a failed call is wrong under any label
        labels = cases["label"].mask(find_skipped(answers), answers.classes[0])
        answers = replace(answers, run=replace(answers.run, cases=cases.assign(label=labels)))
    if metric.is_rate:
        strict = answers.count_as_wrong(lost)
    else:
        strict = replace(answers, rows=replace(rows, score=np.where(lost, worst, rows.score)))
    return strict.contributions(metric), answers.side.case_means(lost * 1.0)
