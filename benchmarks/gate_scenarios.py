"""The rows of benchmarks/gate.py: how each trial is drawn, and what its target is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

import digline as dl
from benchmarks.simulated import draw, pass_probabilities, table
from digline.runs.assembly import assemble
from digline.runs.header import Header, Repeat

DATA = Path(__file__).parents[2] / "shared/data"
OUTCOMES = ("not_worse", "inconclusive", "worse")


def run_of(frame):
    return assemble(frame.astype({"case_id": "str"}), Header())


def gate(before, after, **settings):
    return dl.compare(run_of(before), run_of(after), **settings).outcome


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
    order = rng.permutation(len(chances))
    sides = (chances[order], change(chances)[order])
    return gate(*(table(draw(rng, side, n)) for side, n in zip(sides, samples, strict=True)))


def graded(rng, loss=0.0, sd=0.05, samples=5, plunge=0.0):
    means = rng.uniform(0.5, 0.9, (100, 1))
    before, after = (rng.normal(means - fall, sd, (100, samples)) for fall in (0, loss))
    after[rng.integers(100)] -= plunge
    return gate(table(before), table(after))


def five_checks(rng, change=unchanged, cases=100, samples=(5, 5), labelled=False):
    chances = [rng.permutation(pass_probabilities(rng, cases)) for _ in range(4)]
    first, order = pass_probabilities(rng, cases), rng.permutation(cases)
    group, is_yes = rng.integers(8, size=cases), rng.random(cases) < 0.4

    def side(first, samples):
        scores = draw(rng, first[order], samples)
        said = {"predicted": np.where((scores == 1) == is_yes[:, None], "yes", "no")}
        label = {"label": np.where(is_yes, "yes", "no")} if labelled else {}
        parts = [table(scores, "check 0", group=group, **label, **(said if labelled else {}))]
        for number, each in enumerate(chances, 1):
            parts.append(table(draw(rng, each, samples), f"check {number}", group=group))
        return pd.concat(parts)

    return gate(side(first, samples[0]), side(change(first), samples[1]))


def small_classes(rng, lost=0):
    """24 classes of 10 cases, which are also the groups. The first may be lost whole."""
    label = rng.permutation(240) % 24
    chances = np.where(label == 0, 0.98, rng.choice([0.98, 0.9, 0.6], 24, p=[0.6, 0.3, 0.1])[label])

    def side(chances):
        right = rng.random(240) < chances
        said = np.where(right, label, (label + rng.integers(1, 24, 240)) % 24)
        names = {"label": label.astype(str), "group": label, "predicted": said.astype(str)[:, None]}
        return table(right[:, None] * 1.0, **names)

    return gate(side(chances), side(chances * (label >= lost)), positive="1")


def nearly_all_pass(rng, samples):
    return gate(*(table(draw(rng, np.full(100, 0.98), n)) for n in (samples, 1)))


def retested(rng, change=unchanged, checks=1):
    chances = [pass_probabilities(rng) for _ in range(checks)]

    def side(change, samples):
        parts = (table(draw(rng, change(each), samples)) for each in chances)
        return pd.concat([each.assign(check=f"c{at}") for at, each in enumerate(parts)])

    before, after = run_of(side(unchanged, 5)), run_of(side(change, 1))
    first = dl.compare(before, after)
    if not first.retest:
        return first.outcome
    again = side(change, first.retest_samples)
    again = again[again["case_id"].astype("str").isin(first.retest)]
    return dl.compare(before, after, retests=run_of(again)).outcome


def retrieval(rng, jitter, lost=0):
    """120 questions with 12 documents each, of which the first two are relevant. k is 3."""
    similarity = rng.normal(size=(120, 12)) + 1.6 * (np.arange(12) < 2)
    missing = np.zeros_like(similarity)
    missing[rng.permutation(120)[:lost], :2] = np.inf

    def side(scores):
        ranked = np.argsort(-scores - rng.normal(0, jitter, scores.shape))[:, :5].tolist()
        rows = {"case_id": range(120), "retrieved": ranked, "relevant": [[0, 1]] * 120}
        return dl.load(pd.DataFrame(rows), k=3)

    return dl.compare(side(similarity), side(similarity - missing)).outcome


def at_the_margin(rng, cases, churn, loss=0.02):
    """One sample of cases drawn afresh: `churn` move each way, and `loss` more break."""
    kind = rng.choice(3, cases, p=[churn + loss, churn, 1 - 2 * churn - loss])
    return gate(table((kind != 1)[:, None] * 1.0), table((kind != 0)[:, None] * 1.0), margin=0.02)


def rare_falls(rng):
    """Graded cases of which one in thirty falls by 0.6, which is a mean loss of 0.02."""
    before, after = rng.normal(0.8, 0.02, (2, 150, 1))
    return gate(table(before), table(after - 0.6 * (rng.random((150, 1)) < 1 / 30)), margin=0.02)


def drifting(rng, drift, runs=2, stored=0, loss=0.0):
    """Graded runs whose level drifts by so many standard errors of a run's mean."""
    means = rng.uniform(0.5, 0.9, (100, 1))
    levels = rng.normal(0, drift * 0.05 / math.sqrt(500), runs + stored + 1)
    levels[-1] -= loss
    *days, last = (rng.normal(means + level, 0.05, (100, 5)) for level in levels)
    history = tuple(
        Repeat(id=str(n), accepted=n < runs, samples=5, values={("score", "mean"): day.mean()})
        for n, day in enumerate(days)
    )
    reference = [run_of(table(day)) for day in days[:runs]]
    reference[0] = replace(reference[0], header=replace(reference[0].header, history=history))
    return dl.compare(reference, run_of(table(last))).outcome


def fresh_sample(rng, rate=0.9, cases=400, size=1):
    """400 cases at 90%, then new ones, in clusters of `size` that pass or fail as one."""

    def side(cases, rate):
        clusters = {"cluster": np.arange(cases) // size} if size > 1 else {}
        return table(draw(rng, np.full(cases // size, rate), 1).repeat(size, axis=0), **clusters)

    return gate(side(400, 0.9), side(cases, rate), new_cases=True)


def slow_together(rng, samples):
    """Latency with a tolerance of 10%, where whole replicates vary by 20%."""
    usual = rng.lognormal(0, 0.5, (100, 1))
    before, after = (
        table(np.ones((100, samples)), latency=usual * rng.lognormal(level, 0.1, (100, samples)))
        for level in rng.normal(0, 0.2, (2, samples))
    )
    return dl.compare(
        run_of(before).under(dl.Rules(latency={"tolerance": 0.1})), run_of(after)
    ).outcome


def visible_loss(rng, checks, samples):
    """The loss that an unchanged comparison says it could have seen, in the first check."""
    chances = [rng.permutation(pass_probabilities(rng)) for _ in range(checks)]

    def side(factor):
        every = [chances[0] * factor, *chances[1:]]
        parts = [table(draw(rng, each, samples), f"accuracy {n}") for n, each in enumerate(every)]
        return run_of(pd.concat(parts))

    before = side(1)
    size = dl.compare(before, side(1)).checks["detectable"].iloc[0]
    return dl.compare(before, side(1 - size / chances[0].mean())).outcome


@cache
def cars_repeats(temperature, check):
    rows = pd.read_csv(DATA / "cars50-repeats/runs.csv.gz", dtype=str).query("run == @temperature")
    suffix = "_step" if check == "step" else ""
    right = rows.assign(right=rows[f"predicted{suffix}"] == rows[f"label{suffix}"])
    repeats = right.pivot(index=["case_id", "cluster"], columns="sample", values="right")
    return repeats.to_numpy(float), repeats.index.get_level_values("cluster").to_numpy()


def cars(rng, temperature, check, samples, broken=0, clustered=False):
    repeats, cluster = cars_repeats(temperature, check)
    order = rng.permutation(repeats.shape[1])
    before, after = repeats[:, order[:samples]], repeats[:, order[samples : 2 * samples]]
    after[rng.choice(np.flatnonzero(repeats.all(axis=1)), broken, replace=False)] = 0
    columns = {"cluster": cluster} if clustered else {}
    return gate(table(before, **columns), table(after, **columns))


@cache
def quiz_pairs(pooled):
    """Each task's repeats, one against another, or one against the other four."""
    rows = pd.read_csv(DATA / "quiz-repeats/runs.csv", dtype=str).astype({"sample": int})
    pairs = []
    for _, task in rows.groupby("run"):
        samples, task = task["sample"].unique(), task.drop(columns="run")
        for old, new in zip(samples, samples, strict=True) if pooled else permutations(samples, 2):
            before = task["sample"] != new if pooled else task["sample"] == old
            pairs.append((task[before], task[task["sample"] == new]))
    return pairs


def quiz(rng, trial, pooled=False, turned=0.0):
    before, after = quiz_pairs(pooled)[trial % len(quiz_pairs(pooled))]
    right = after.index[after["predicted"] == after["label"]]
    classes, after = sorted(after["label"].unique()), after.copy()
    for row in rng.choice(right, round(turned * len(after)), replace=False):
        after.loc[row, "predicted"] = rng.choice([c for c in classes if c != after["label"][row]])
    return gate(before, after)


@dataclass(frozen=True)
class Scenario:
    name: str
    trial: Callable
    at_least: dict = field(default_factory=dict)
    """By outcome, or `blocks` for any but not_worse."""
    at_most: dict = field(default_factory=dict)
    pairs: int = 0
    """Real pairs that the trials go through in turn. Without a draw, once is all there is."""
    drawn: bool = True

    def misses(self, shares, trials):
        """The targets that do not hold, allowing two standard errors of simulation."""
        shares = shares | {"blocks": 1 - shares["not_worse"]}
        return [
            outcome
            for sign, targets in ((1, self.at_least), (-1, self.at_most))
            for outcome, target in targets.items()
            if sign * (target - shares[outcome])
            > 2 * self.drawn * math.sqrt(target * (1 - target) / trials) + 1e-9
        ]


RARELY_WORSE = {"worse": 0.05}


def five_samples():
    swap = setting([0, 1, 2, -1, -2, -3], [0, 0, 0, 1, 1, 1])
    yield Scenario("unchanged, 5 v 5", one_check, at_most={"blocks": 0.05})
    for name, change, target in (
        ("one stable case now always fails", setting(0, 0), 0.9),
        ("three break and three are fixed", swap, 0.99),
        ("ten stable cases drop to 0.6", setting(slice(10), 0.6), 0.75),
        ("every pass probability x 0.95", lambda chances: chances * 0.95, 0.75),
    ):
        yield Scenario(f"{name}, 5 v 5", partial(one_check, change=change), {"worse": target})
    yield Scenario(
        "graded, sd 0.05, 0.03 lower, 5 v 5", partial(graded, loss=0.03), {"worse": 0.99}
    )
    ten_break = partial(five_checks, change=setting(slice(10), 0))
    yield Scenario("5 checks, 8 groups; ten break on one check, 5 v 5", ten_break, {"worse": 0.99})
    for cases, samples in ((100, (5, 5)), (20, (5, 5)), (2000, (5, 5)), (100, (3, 1))):
        name = f"unchanged; 5 checks, groups, labels; {cases:,} cases, {samples[0]} v {samples[1]}"
        trial = partial(five_checks, cases=cases, samples=samples, labelled=True)
        yield Scenario(name, trial, at_most=RARELY_WORSE)


def few_samples():
    yield Scenario("unchanged; 24 classes of 10 cases, 1 v 1", small_classes, {"not_worse": 0.9})
    lost = partial(small_classes, lost=1)
    yield Scenario("a small class is lost: one of those 24, 1 v 1", lost, {}, {"not_worse": 0.05})
    for samples in (1, 5):
        trial = partial(nearly_all_pass, samples=samples)
        yield Scenario(f"unchanged; every case passes 98% of the time, {samples} v 1", trial)
    for trial, name in ((one_check, "unchanged"), (five_checks, "unchanged; 5 checks, groups")):
        for samples in ((1, 1), (2, 2), (3, 3), (5, 1)):
            target = {"not_worse": 0.75 if trial is five_checks and samples == (1, 1) else 0.9}
            title = f"{name}, {samples[0]} v {samples[1]}"
            yield Scenario(title, partial(trial, samples=samples), target, RARELY_WORSE)
    for name, options, target in (
        ("sd 0.07, unchanged", {}, {"not_worse": 0.9}),
        ("sd 0.07, 0.1 higher", {"loss": -0.1}, {"not_worse": 0.9}),
        ("sd 0.07, 0.03 lower", {"loss": 0.03}, {"worse": 0.85}),
        ("sd 0.02, one case falls by 0.6", {"sd": 0.02, "plunge": 0.6}, {"blocks": 0.95}),
    ):
        trial = partial(graded, **{"sd": 0.07, "samples": 1} | options)
        yield Scenario(f"graded, {name}, 1 v 1", trial, target)
    yield Scenario("graded, unchanged, 3 v 3", partial(graded, samples=3), at_most=RARELY_WORSE)
    broken = partial(retested, change=setting(0, 0))
    yield Scenario("one case broken, 5 v 1, then retests", broken, {"worse": 0.95})
    yield Scenario("unchanged, 5 v 1, then retests", retested, at_most=RARELY_WORSE)
    five = partial(retested, checks=5)
    yield Scenario("unchanged; 5 checks, 5 v 1, then retests", five, at_most=RARELY_WORSE)
    for jitter in (0.03, 0.1, 0.3):
        name = f"unchanged retrieval, scores jitter by {jitter}, 1 v 1"
        yield Scenario(name, partial(retrieval, jitter=jitter), at_most=RARELY_WORSE)
    lost = partial(retrieval, jitter=0.1, lost=12)
    yield Scenario("the same by 0.1, a tenth of the questions lost", lost, {"blocks": 0.9})


def other_questions():
    for cases, churn in ((150, 0), (300, 0), (1000, 0.05)):
        name = f"margin 0.02, a loss of just that; {cases:,} cases, {churn:.0%} move each way"
        yield Scenario(
            name, partial(at_the_margin, cases=cases, churn=churn), {}, {"not_worse": 0.05}
        )
    yield Scenario(
        "margin 0.02, no loss; 1,000 cases, 2% move each way",
        partial(at_the_margin, cases=1000, churn=0.02, loss=0),
    )
    yield Scenario(
        "margin 0.02, a loss of just that from rare falls of 0.6",
        rare_falls,
        {},
        {"not_worse": 0.05},
    )
    yield Scenario("400 new cases, unchanged", fresh_sample, {"not_worse": 0.93}, RARELY_WORSE)
    yield Scenario("400 new cases, at 83%", partial(fresh_sample, rate=0.83), {"worse": 0.85})
    yield Scenario("30 new cases, unchanged", partial(fresh_sample, cases=30), at_most=RARELY_WORSE)
    yield Scenario(
        "400 new cases in clusters of 5, unchanged",
        partial(fresh_sample, size=5),
        at_most=RARELY_WORSE,
    )
    for drift in (1, 3, 10, 20):
        name = f"two pooled runs that drift by {drift} standard errors"
        yield Scenario(name, partial(drifting, drift=drift), at_most={"worse": 0.08})
    stored = partial(drifting, stored=6)
    yield Scenario(
        "the same by 3, with six more stored runs",
        partial(stored, drift=3),
        at_most={"worse": 0.08},
    )
    for name, trial in (
        ("one run", partial(drifting, runs=1)),
        ("two pooled runs", drifting),
        ("two pooled and six stored runs", stored),
    ):
        yield Scenario(f"no drift, graded 0.01 lower, {name}", partial(trial, drift=0, loss=0.01))
    for samples in (1, 3, 5):
        name = f"unchanged latency, replicates vary together by 20%, {samples} v {samples}"
        yield Scenario(name, partial(slow_together, samples=samples), at_most=RARELY_WORSE)
    for checks, samples in ((1, 1), (10, 1), (1, 3), (1, 5), (10, 5)):
        name = f"the loss said to be visible, in 1 of {checks} checks, {samples} v {samples}"
        yield Scenario(name, partial(visible_loss, checks=checks, samples=samples), {"blocks": 0.8})


def real_repeats():
    yield Scenario("quiz, unchanged, 1 v 1", quiz, {"not_worse": 0.8}, RARELY_WORSE, 80, False)
    yield Scenario(
        "quiz, a tenth turned wrong, 1 v 1", partial(quiz, turned=0.1), {"worse": 0.78}, pairs=80
    )
    yield Scenario(
        "quiz, unchanged, 4 v 1", partial(quiz, pooled=True), {"not_worse": 0.85}, {}, 20, False
    )
    for name, options, at_least, at_most in (
        ("unchanged, 5 v 5", {"samples": 5}, {}, {"blocks": 0.05}),
        ("three broken, 5 v 5", {"samples": 5, "broken": 3}, {"worse": 0.95}, {}),
        ("unchanged, 3 v 3", {"samples": 3}, {}, RARELY_WORSE),
        ("unchanged, 1 v 1, with cluster", {"samples": 1, "clustered": True}, {}, RARELY_WORSE),
        ("unchanged, 1 v 1", {"samples": 1}, {}, {"worse": 0.08}),
    ):
        for temperature in ("t0.0", "t1.0"):
            for check in ("move", "step"):
                trial = partial(cars, temperature=temperature, check=check, **options)
                yield Scenario(f"CaRS-50 {temperature} {check}, {name}", trial, at_least, at_most)


def simulated_scenarios():
    return [*five_samples(), *few_samples(), *other_questions()]


def scenarios():
    return [*simulated_scenarios(), *(real_repeats() if DATA.exists() else ())]
