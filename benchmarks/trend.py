"""False alarms and power of `digline.trend` over a year.

python -m benchmarks.trend [--trials 1000] [--only PATTERN]

The reference has 400 cases at 90%, and each month 200 new ones, unless the row says otherwise.
"""

import math
from functools import partial

import numpy as np
import pandas as pd

import digline as dl
from benchmarks.gate_scenarios import run_of
from benchmarks.simulated import draw, pass_probabilities, table
from benchmarks.simulation import print_table, seeded


def new_cases(rng, rates, checks=1):
    def month(cases, rate):
        scores = (draw(rng, np.full(cases, rate), 1) for _ in range(checks))
        return run_of(pd.concat(table(each, f"accuracy {n}") for n, each in enumerate(scores)))

    return dl.trend(month(400, 0.9), [month(200, rate) for rate in rates], new_cases=True)


def classes(rng, count):
    """Each class is rarer than the last, and a tenth of the answers are drawn at random."""
    shares = 1 / np.arange(1, count + 1)

    def month(cases):
        label = rng.choice(count, cases, p=shares / shares.sum())
        predicted = np.where(rng.random(cases) < 0.9, label, rng.integers(count, size=cases))
        answers = pd.DataFrame({"label": label, "predicted": predicted}).map("class {}".format)
        return dl.load(answers.assign(case_id=range(cases)))

    return dl.trend(month(400), [month(200) for _ in range(12)], new_cases=True)


def same_cases(rng, samples):
    chances = pass_probabilities(rng, 200)
    reference, *months = (
        run_of(table(draw(rng, chances, n))) for n in [samples[0], *[samples[1]] * 12]
    )
    return dl.trend(reference, months)


YEAR = [0.9] * 12
# name: (a year, the months in which the first alarm counts, the least share, the most)
ROWS = {
    "unchanged": (partial(new_cases, rates=YEAR), range(12), 0, 0.05),
    "unchanged, 5 checks": (partial(new_cases, rates=YEAR, checks=5), range(12), 0, 0.05),
    "unchanged, 10 classes": (partial(classes, count=10), range(12), 0, 0.05),
    "unchanged, same cases, 1 v 1": (partial(same_cases, samples=(1, 1)), range(12), 0, 0.05),
    "unchanged, same cases, 5 v 1": (partial(same_cases, samples=(5, 1)), range(12), 0, 0.05),
    "10 points lower from month 4, found in it": (
        partial(new_cases, rates=[0.9] * 3 + [0.8]),
        [3],
        0.75,
        1,
    ),
    "5 points lower from month 4, found by month 9": (
        partial(new_cases, rates=[0.9] * 3 + [0.85] * 6),
        range(3, 9),
        0.75,
        1,
    ),
    "one point lower each month, found by month 9": (
        partial(new_cases, rates=0.9 - np.arange(1, 10) / 100),
        range(9),
        0.85,
        1,
    ),
}


def row(name, trials):
    year, months, least, most = ROWS[name]
    rng = seeded(name)
    trends = ((each.first_alarm, each.outcome) for each in (year(rng) for _ in range(trials)))
    alarms, outcomes = zip(*trends, strict=True)
    share, target = np.mean([each in months for each in alarms]), least or most
    error = 2 * math.sqrt(target * (1 - target) / trials)
    missed = " MISSED" * (not least - error <= share <= most + error)
    bound = f"at least {least:.0%}" if least else f"at most {most:.0%}"
    unsure = outcomes.count("inconclusive") / trials
    return f"| {name} | {bound} | {share:.1%}{missed} | {unsure:.1%} |"


if __name__ == "__main__":
    print_table(__doc__, ("scenario", "target", "alarm", "inconclusive"), ROWS, row)
