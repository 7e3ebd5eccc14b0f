"""`trend`: each run measured as the gate measures it, then scanned for a change of level."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from digline.analysis.alignment import all_cases
from digline.analysis.arguments import whole_argument
from digline.analysis.gate import compare
from digline.analysis.gate.evidence.measures import Measure, check_measures, label_measures
from digline.analysis.gate.evidence.pairing import pair_checks
from digline.analysis.gate.findings import RULES
from digline.analysis.gate.settings import apply_settings, settle_pairing
from digline.analysis.metrics import PRECISION, RECALL
from digline.analysis.metrics.positive import compared_class
from digline.analysis.pooling import as_runs
from digline.analysis.selective_labels import has_selective_labels, without_labels
from digline.analysis.trend.result import Trend
from digline.display.progress import progress
from digline.errors import DiglineError
from digline.runs.awaiting import share_classes
from digline.runs.rules import Rules
from digline.runs.run import Run
from digline.runs.spelling import find_spelling
from digline.stats.arrays import Floats, divide
from digline.stats.change_point import critical_value, has_recovered, scan
from digline.stats.intervals import Z
from digline.stats.tuning import TREND_AGGREGATE_SHARE, TREND_DETAIL_SHARE, TREND_SINGLE_RUN_SHARE

LONGEST_HORIZON = 400
Figure = tuple[str, str, str | None]
"""A check, a metric and, for a metric of one class, that class."""
Family = Literal["own", "aggregate", "detail"]
"""A check's own measure; a metric of the whole or of a named class or field; or of any other."""


@progress("Following the trend")
def trend(
    reference: Run | Sequence[Run],
    runs: Iterable[Run],
    *,
    positive: object = None,
    new_cases: bool | None = None,
    alpha: float | None = None,
    horizon: int = 12,
) -> Trend:
    """Has it got worse over these runs, and since when?

    Parameters
    ----------
    reference
        One run, or several runs of the accepted system. Its rules judge every run.
    runs
        The later runs, in order of time.
    positive, new_cases
        As for `compare`.
    alpha
        The highest chance that an unchanged system raises any alarm in a whole horizon.
    horizon
        The number of runs that this risk covers. Beyond it, the risk holds for each such stretch.

    Returns
    -------
    Trend
        Its `outcome`, and `first_alarm`: the position in `runs`, or None. Adding a run never
        changes what was said of the earlier ones.

    References
    ----------
    Siegmund and Venkatraman (1995), Using the generalized likelihood ratio statistic for
    sequential detection of a change-point.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> def month(passed):
    ...     scores = [1] * passed + [0] * (200 - passed)
    ...     return dl.load(pd.DataFrame({"case_id": range(200), "score": scores}))
    >>> t = dl.trend(month(180), map(month, [181, 178, 166, 163, 165]), new_cases=True)
    >>> t.outcome, t.first_alarm, t.since
    ('worse', 3, 2)
    """
    if not (given := [runs] if isinstance(runs, Run) else list(runs)):
        raise DiglineError("`runs` is empty. Give the runs that came after the reference.")
    reference, later = as_runs(reference), as_runs(given)
    every = as_runs([*reference, *later])
    reference, later = every[: len(reference)], every[len(reference) :]
    if whole_argument("horizon", horizon) > LONGEST_HORIZON:
        raise DiglineError(f"`horizon` may be at most {LONGEST_HORIZON} runs; got {horizon:,}.")
    frozen = reference[0].header.rules.model_copy(update={"strict": False, "margin": None})
    rules = apply_settings(frozen, alpha=alpha, strict=None, margin=None, new_cases=new_cases)
    rules, unpaired = settle_pairing(rules, reference, later[0], new_cases)
    figures: dict[Figure, dict[int, Measure]] = {}
    families: dict[Figure, Family] = {}
    for position, run in enumerate(later):
        for figure, measure, family in _measure_run(reference, run, rules, positive, unpaired):
            figures.setdefault(figure, {})[position] = measure
            families.setdefault(figure, family)
    tables, risks = [], _share_alpha(rules.alpha, Counter(families.values()))
    for figure, measures in figures.items():
        tolerance = _tolerance(figure, families[figure] == "own", figures, rules)
        table = _follow(measures, len(later), tolerance, horizon, risks[families[figure]])
        tables.append(table.assign(**dict(zip(("check", "metric", "class"), figure, strict=True))))
    last = compare(reference, later[-1], positive=positive, new_cases=rules.new_cases)
    return Trend(
        reference=reference,
        runs=later,
        rules=rules,
        horizon=horizon,
        table=_join(tables, later),
        obstacles=tuple(
            each
            for each in last.findings
            if RULES.get(each.code) == 3 and each.code != "not_measured"
        ),
    )


def _share_alpha(alpha: float, sizes: Counter[Family]) -> dict[Family, float]:
    """The risk for one figure of each family."""
    details = TREND_DETAIL_SHARE * ("detail" in sizes)
    rest = 1 - TREND_SINGLE_RUN_SHARE - details
    aggregates = rest * TREND_AGGREGATE_SHARE * ("aggregate" in sizes)
    shares = {"own": rest - aggregates, "aggregate": aggregates, "detail": details}
    return {family: alpha * shares[family] / size for family, size in sizes.items()}


def _measure_run(
    reference: Sequence[Run], run: Run, rules: Rules, positive: object, unpaired: bool
) -> Iterable[tuple[Figure, Measure, Family]]:
    """Each check's own measures, and its aggregates."""
    *reference, run = share_classes([*reference, run])
    if unpaired and has_selective_labels(run):
        run = without_labels(run)
    cases = all_cases([*reference, run], last_is_new=unpaired)
    chosen = compared_class(positive, reference[0], cases)
    for pair in pair_checks(reference, run, cases, rules, chosen):
        if pair.mismatch:
            continue
        own = check_measures(pair, cases, ())
        for each in (*own, *label_measures(pair, cases, chosen, rules)):
            # Accuracy is usually the check's own pass rate, which needs no second share of alpha.
            again = each not in own and any(each.before == mine.before for mine in own)
            family = "own" if each in own else _family_of(each, chosen, rules)
            if family and not again and not math.isnan(each.change.value):
                yield (pair.name, each.metric.name, each.of_class), each, family


def _family_of(aggregate: Measure, positive: str | None, rules: Rules) -> Family | None:
    """None for a detail that others imply: what one class takes wrongly, another one misses."""
    name = aggregate.of_class
    fields = (find_spelling(each.field or "", [str(name)]) for each in rules.commitments)
    if name in (None, *(fields if aggregate.of_items else [positive])):
        return "aggregate"
    followed = (RECALL, PRECISION) if aggregate.of_items else (RECALL,)
    return "detail" if aggregate.metric in followed else None


def _tolerance(figure: Figure, of_check: bool, figures: Iterable[Figure], rules: Rules) -> float:
    check, metric, _ = figure
    if not of_check:
        return rules.tolerances.get(metric, 0.0)
    on_its_scale = metric == "mean" or (check, "mean", None) not in figures
    return (rules.check(check).tolerance or 0.0) if on_its_scale else 0.0


def _follow(
    measures: dict[int, Measure], n_runs: int, tolerance: float, horizon: int, risk: float
) -> pd.DataFrame:
    """One row for each run that measured the figure."""
    at, seen = np.array(list(measures)), list(measures.values())
    first, level = seen[0], seen[0].before.value
    values, weights, squares = list[Floats](np.zeros((3, n_runs + 1)))
    values[0], weights[0] = level, first.weights[0]
    values[at + 1] = [level + each.change.value + each.sign * tolerance for each in seen]
    weights[at + 1] = [each.weights[1] for each in seen]
    if first.metric.is_rate and not first.design.paired:
        values, variances = first.metric.to_proportion(values.clip(0, 1)), None
        values = values if first.sign > 0 else 1 - values
    else:
        balance = np.array([sum(1 / weight for weight in each.weights) for each in seen])
        squares[at + 1] = np.square([each.chance_sd for each in seen]) / balance
        variances = divide(np.cumsum(squares)[1:], np.cumsum(weights[1:] > 0))
        values = first.sign * values
    statistic, since = scan(values, weights, variances, horizon)
    # Rounded, so that figures of like size share one simulation.
    ratio = 2.0 ** round(math.log2(first.weights[0] / first.weights[1]))
    limit = critical_value(ratio, horizon, risk)
    alarm = statistic > limit
    for run in np.flatnonzero(alarm):
        variance = None if variances is None else variances[run]
        so_far = values[: run + 2], weights[: run + 2]
        alarm[run] = not has_recovered(*so_far, variance, since[run], limit)
    band = Z * np.array([_unchanged_sd(each) for each in seen])
    top = 1 if first.metric.is_rate else math.inf
    return pd.DataFrame(
        {
            "position": at,
            "reference": level,
            **{
                name: [getattr(each.after, name) for each in seen]
                for name in ("value", "low", "high")
            },
            "cases": [each.n_cases for each in seen],
            "band_low": np.maximum(level - band, 0 if level >= 0 else -math.inf),
            "band_high": np.minimum(level + band, top),
            "is_low": np.array([each.loss.value for each in seen]) > band + tolerance,
            "statistic": statistic[at],
            "limit": limit,
            "alarm": alarm[at],
            "since": since[at],
        }
    )


def _unchanged_sd(measure: Measure) -> float:
    """Of one run's difference from the reference, if nothing had changed."""
    if measure.design.paired or not measure.metric.is_rate:
        return measure.sd
    level = measure.before.value
    return math.sqrt(level * (1 - level) * sum(1 / weight for weight in measure.weights))


def _join(tables: list[pd.DataFrame], runs: Sequence[Run]) -> pd.DataFrame:
    if not tables:
        raise DiglineError(
            "None of these runs can be compared with the reference. `digline.compare` says why."
        )
    table = pd.concat(tables, ignore_index=True).astype(
        dict.fromkeys(("check", "metric", "class"), "str")
    )
    about: dict[str, Any] = {
        "run": [runs[at].header.id for at in table["position"]],
        "time": pd.to_datetime([runs[at].header.time for at in table["position"]], utc=True),
    }
    first = ["position", "run", "time", "check", "metric", "class"]
    table = table.assign(**about)
    return table[[*first, *table.columns.difference(first, sort=False)]]
