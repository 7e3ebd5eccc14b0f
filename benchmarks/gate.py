"""False alarms and power of the gate, beside the flip rule and the paired t-test.

python -m benchmarks.gate [--trials 1000] [--only TEXT]

Every trial goes through `digline.compare`. The rows on real repeats need ../shared.
"""

import argparse
import math
import warnings
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

import digline as dl
from benchmarks.simulated import draw, pass_probabilities, table
from digline.runs.assembly import assemble
from digline.runs.header import Header

CARS = Path(__file__).parents[2] / "shared/data/cars50-repeats/runs.csv.gz"


def setting(where, value):
    def change(probabilities):
        changed = probabilities.copy()
        changed[where] = value
        return changed

    return change


def unchanged(probabilities):
    return probabilities


def one_check(rng, change=unchanged, samples=(5, 5)):
    chances = pass_probabilities(rng)
    return table(draw(rng, chances, samples[0])), table(draw(rng, change(chances), samples[1]))


def graded(rng, loss):
    means = rng.uniform(0.5, 0.9, (100, 1))
    return tuple(table(rng.normal(means - fall, 0.05, (100, 5))) for fall in (0, loss))


def five_checks(rng, change=unchanged, cases=100, samples=(5, 5), labelled=False):
    chances = [rng.permutation(pass_probabilities(rng, cases)) for _ in range(4)]
    first = pass_probabilities(rng, cases)
    group, is_yes = rng.integers(8, size=cases), rng.random(cases) < 0.4

    def side(first, samples):
        scores = draw(rng, first, samples)
        said = {"predicted": np.where((scores == 1) == is_yes[:, None], "yes", "no")}
        label = {"label": np.where(is_yes, "yes", "no")} if labelled else {}
        parts = [table(scores, "check 0", group=group, **label, **(said if labelled else {}))]
        for number, each in enumerate(chances, 1):
            parts.append(table(draw(rng, each, samples), f"check {number}", group=group))
        return pd.concat(parts)

    return side(first, samples[0]), side(change(first), samples[1])


@cache
def real_repeats(temperature, check):
    rows = pd.read_csv(CARS, dtype=str).query("run == @temperature")
    suffix = "_step" if check == "step" else ""
    right = rows[f"predicted{suffix}"] == rows[f"label{suffix}"]
    return rows.assign(right=right).pivot(index="case_id", columns="sample", values="right")


def real(rng, temperature, check, samples, broken=0):
    repeats = real_repeats(temperature, check).to_numpy(float)
    order = rng.permutation(repeats.shape[1])
    before, after = repeats[:, order[:samples]], repeats[:, order[samples : 2 * samples]]
    after[rng.choice(np.flatnonzero(repeats.all(axis=1)), broken, replace=False)] = 0
    return table(before), table(after)


@dataclass(frozen=True)
class Scenario:
    name: str
    make: Callable
    counts: str
    """`worse`, or `blocks` for any outcome but not_worse."""
    at_least: float = 0.0
    at_most: float = 1.0

    def allows(self, share, trials):
        """Whether the target holds, allowing two standard errors of simulation."""
        target = self.at_least or self.at_most
        error = 2 * math.sqrt(target * (1 - target) / trials)
        return self.at_least - error <= share <= self.at_most + error


def simulated_scenarios():
    break_one = setting(0, 0)
    swap = setting([0, 1, 2, -1, -2, -3], [0, 0, 0, 1, 1, 1])
    yield Scenario("unchanged", one_check, "blocks", at_most=0.05)
    for name, change, target in (
        ("one stable case now always fails", break_one, 0.9),
        ("three break and three are fixed", swap, 0.99),
        ("ten stable cases drop to 0.6", setting(slice(10), 0.6), 0.75),
        ("every pass probability x 0.95", lambda chances: chances * 0.95, 0.75),
    ):
        yield Scenario(name, partial(one_check, change=change), "worse", target)
    yield Scenario("graded, sd 0.05, all 0.03 lower", partial(graded, loss=0.03), "worse", 0.99)
    ten_break = partial(five_checks, change=setting(slice(10), 0))
    yield Scenario("5 checks, 8 groups; ten break on one check", ten_break, "worse", 0.99)
    for cases, samples in ((100, (5, 5)), (20, (5, 5)), (2000, (5, 5)), (100, (3, 1))):
        name = f"unchanged; 5 checks, groups, labels; {cases:,} cases, {samples[0]} v {samples[1]}"
        make = partial(five_checks, cases=cases, samples=samples, labelled=True)
        yield Scenario(name, make, "worse", at_most=0.05)
    for samples in ((5, 1), (3, 3)):
        make = partial(one_check, change=break_one, samples=samples)
        yield Scenario(f"one stable case broken, {samples[0]} v {samples[1]}", make, "blocks", 0.95)


def real_scenarios():
    for what, options, counts, target in (
        ("unchanged, 5 v 5", {"samples": 5}, "blocks", {"at_most": 0.05}),
        ("three broken, 5 v 5", {"samples": 5, "broken": 3}, "worse", {"at_least": 0.95}),
        ("unchanged, 1 v 1", {"samples": 1}, "worse", {"at_most": 0.05}),
        ("unchanged, 3 v 3", {"samples": 3}, "worse", {"at_most": 0.05}),
    ):
        for temperature in ("t0.0", "t1.0"):
            for check in ("move", "step"):
                make = partial(real, temperature=temperature, check=check, **options)
                yield Scenario(f"CaRS-50 {temperature} {check}, {what}", make, counts, **target)


def scenarios():
    return [*simulated_scenarios(), *(real_scenarios() if CARS.exists() else ())]


def usual_rules(before, after):
    """Whether a first sample went from pass to fail, and whether any check's t-test fires."""
    firsts = [side.loc[side["sample"] == 0, "score"].to_numpy() for side in (before, after)]
    old, new = (side.groupby(["check", "case_id"])["score"].mean() for side in (before, after))
    checks = old.index.levels[0]
    with warnings.catch_warnings(action="ignore"):  # no difference at all has no t
        p_values = [
            ttest_rel(old[each], new[each], alternative="greater").pvalue for each in checks
        ]
    return ((firsts[0] == 1) & (firsts[1] == 0)).any(), any(p <= 0.05 for p in p_values)


def measure(scenario, trials):
    """The share of trials in which the gate, the flip rule and the t-test fire."""
    rng = np.random.default_rng(zlib.crc32(scenario.name.encode()))
    fired = []
    for _ in range(trials):
        sides = scenario.make(rng)
        outcome = dl.compare(*(assemble(side, Header()) for side in sides)).outcome
        gate = outcome == "worse" if scenario.counts == "worse" else outcome != "not_worse"
        fired.append((gate, *usual_rules(*sides)))
    return np.mean(fired, axis=0)


def row(number, trials):
    scenario = scenarios()[number]
    gate, flip, t_test = measure(scenario, trials)
    bound = f"at least {scenario.at_least:.0%}" if scenario.at_least else "at most 5%"
    missed = "" if scenario.allows(gate, trials) else " MISSED"
    cells = (scenario.name, f"{scenario.counts} in {bound}", f"{gate:.1%}{missed}")
    return f"| {' | '.join(cells)} | {flip:.0%} | {t_test:.0%} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="rows whose name contains this")
    parser.add_argument("--jobs", type=int, default=None)
    options = parser.parse_args()
    chosen = [number for number, each in enumerate(scenarios()) if options.only in each.name]
    print("| scenario | target | digline | flip rule | paired t-test |\n|---|---|---|---|---|")
    missed = False
    with ProcessPoolExecutor(options.jobs) as pool:
        for line in pool.map(partial(row, trials=options.trials), chosen):
            print(line, flush=True)
            missed |= "MISSED" in line
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
