"""The highest floor that an unchanged system keeps, at a stated risk."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from digline.analysis.arguments import share_argument
from digline.analysis.commitments.counting import choose_metric, read_calls
from digline.analysis.commitments.evidence import Evidence
from digline.analysis.commitments.proposal import DEFAULT_RISK, Proposal
from digline.analysis.metrics import Metric
from digline.analysis.metrics.answers import Answers
from digline.analysis.pooling import as_runs, pool_runs
from digline.display.progress import progress
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.runs.tables import SCORED


@progress("Finding the floor")
def commitment(
    run: Run | Sequence[Run],
    metric: str,
    *,
    positive: object = None,
    field: str | None = None,
    check: str | None = None,
    group: str | None = None,
    quantile: float | None = None,
    currency: str | None = None,
    risk: float = DEFAULT_RISK,
    new_cases: int | None = None,
    commitments: int = 1,
    measurements: int = 1,
    tuned: bool | None = None,
) -> Proposal:
    """Find the highest floor that an unchanged system breaches with at most this risk.

    Where lower is better, as for latency and cost, it is the lowest ceiling. The limit is set
    for a later measurement with one sample of each case, the noisiest kind.

    Parameters
    ----------
    run
        A run, or several runs of one system, such as a reference.
    metric
        A rate, such as "precision", "recall", "f1", "accuracy" or "pass_rate"; the "mean" score of
        a check; or the "latency" or "cost" of a call.
    positive
        The class that precision, recall and F1 are about. By default the one in the run's rules.
    field
        Where answers have several items: count those of this field alone.
    check
        The check to measure, where several could be meant.
    group
        Measure this group alone.
    quantile
        For latency or cost, a percentile in place of the mean: 0.95 is the 95th.
    currency
        That in which costs are recorded, such as "EUR". By default the one in the run's rules.
    risk
        The highest acceptable chance of a breach by an unchanged system.
    new_cases
        The floor is for this many new cases, drawn like these and counted over all classes and
        groups. With None it is for the same cases run again, which takes 3 samples of each.
    commitments, measurements
        How many floors the contract has, and how often they are measured in its life. `risk`
        covers them all.
    tuned
        Whether the check's threshold was chosen on these cases, which a floor on new cases allows
        for. By default it was, if it is exactly their best one for a usual goal of `sweep`.

    Returns
    -------
    Proposal
        The `floor` or `ceiling`, the `measured` value, each party's risk, and the `clause`.

    References
    ----------
    Aitchison and Dunsmore (1975) for the beta-binomial prediction on new cases, and Satterthwaite
    (1946) for the degrees of freedom of the prediction on the same cases. docs/contract.md
    gives the methods for means and percentiles.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> labels = ["yes"] * 12 + ["no"] * 4
    >>> run = dl.load(pd.DataFrame({"case_id": range(16), "label": labels, "predicted": "yes"}))
    >>> proposal = dl.commitment(run, "precision", positive="yes", new_cases=16)
    >>> proposal.measured.value, proposal.floor
    (0.75, 0.437)
    """
    check, group = (None if each is None else str(each) for each in (check, group))
    runs, chosen = as_runs(run), choose_metric(metric)
    if quantile is not None:
        chosen = chosen.at(share_argument("quantile", quantile, ends=False))
    answers = read_answers(runs, chosen, check, positive, field)
    evidence = Evidence(
        runs, answers, chosen, group, tuned, pick_currency(runs[0], chosen, currency)
    )
    if not evidence.measured.total or evidence.unjudged == evidence.members.sum():
        raise DiglineError(
            f"{chosen.name} is undefined on these cases: no judged case enters its denominator. "
            "Add such cases, or choose another metric, class or group."
        )
    return Proposal(evidence, risk, new_cases, commitments, measurements)


def pick_currency(run: Run, metric: Metric, given: str | None = None) -> str | None:
    """The currency of a commitment on cost: the given one, or else that of the run's rules."""
    declared = run.header.rules.cost.currency if run.header.rules.cost else None
    if given is None:
        return declared if metric.unit == "money" else None
    if metric.unit != "money" or not re.fullmatch("[A-Z]{3}", code := str(given).upper()):
        raise DiglineError(
            f'`currency` goes with cost, and is a code such as "EUR"; got {given!r}.'
        )
    if declared not in (None, code):
        raise DiglineError(
            f"Costs are recorded in {declared}, and are not converted. Leave `currency` out."
        )
    return code


def read_answers(
    runs: Sequence[Run], metric: Metric, check: str | None, given: object, field: str | None
) -> Answers:
    """The answers that a commitment on this metric counts, or a refusal if there are none."""
    if field is not None and not metric.needs_labels:
        raise DiglineError(
            f"`field` goes with precision, recall, f1 or accuracy; got {metric.name}."
        )
    if metric.quantile and not metric.of_calls:
        raise DiglineError("A `quantile` goes with latency or cost. Leave it out.")
    if metric.of_calls:
        answers = read_calls(pool_runs(runs), metric, tuple(runs))
        if np.isnan(answers.rows.score).all():
            raise DiglineError(
                f"These runs do not record {metric.name}. Name its column when reading them, as in "
                f"columns={{'{metric.name}': NAME}}."
            )
        return answers
    if metric.source in ("verdicts", "scores"):
        run = pool_runs(runs)
        answers = Answers.read(run, run.pick_check(check), None, runs)
        if metric.is_rate and (answers.rows.status == SCORED).any():
            raise DiglineError(
                f"The check {answers.check!r} has no threshold, so it has no pass rate. "
                "Choose one with digline.sweep, or set it in suite.toml."
            )
        return answers
    answers = Answers.gather(runs, check, given, field)
    if answers.positive is None and metric.per_class and not answers.has_items:
        raise DiglineError(
            f"A contract must say which class its {metric.name} is about. Name it with "
            "`positive`; the classes are in run.cases['label']."
        )
    needs_class = metric.per_class or not answers.names_classes
    return answers if needs_class else replace(answers, positive=None)
