"""Do floors, quoted thresholds and intervals hold? Run `python -m benchmarks.contract [PART...]`.

The parts are new, same, values, year, hindsight, uneven, tuned, sweep, coverage and speed.
Everything is seeded. The real data is read from ../shared/data. The exit code is 1 where a target
is missed.
"""

import itertools
import json
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

import digline as dl

DATA = Path(__file__).parents[2] / "shared" / "data"
TRIALS, YEAR_TRIALS, SLOW_TRIALS = 400, 600, 200
RATES = (0.6, 0.75, 0.9)
SIZES = (16, 50, 200)
LABELS = np.array(["yes", "no", "yes", "no"])  # of TP, FP, FN and TN
PREDICTED = np.array(["yes", "yes", "no", "no"])


def metric_of(name, tp, fp, fn, tn):
    """Written apart from digline, as the measurement that a floor is held to."""
    top, bottom = {
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "f1": (2 * tp, 2 * tp + fp + fn),
        "accuracy": (tp + tn, tp + fp + fn + tn),
        "pass_rate": (tp + tn, tp + fp + fn + tn),
    }[name]
    with np.errstate(invalid="ignore"):
        return np.divide(top, bottom)


def cells_of(actual, said):
    return [actual & said, ~actual & said, actual & ~said, ~actual & ~said]


def breached(values, floor):
    return ~(values >= floor - 1e-9) & (floor > 0)


def cell_chances(rate, prevalence=0.5):
    """Precision, recall and F1 all equal `rate`; with half the cases positive, so does accuracy."""
    wrong = prevalence * (1 - rate)
    return np.array([prevalence * rate, wrong, wrong, 1 - prevalence - wrong])


def run_of(cells, **columns):
    table = {"case_id": range(len(cells)), "label": LABELS[cells], "predicted": PREDICTED[cells]}
    return dl.load(pd.DataFrame(table | columns))


@cache
def floor_on_new_cases(metric, counts, new_cases):
    if np.isnan(metric_of(metric, *counts)):
        return 0.0
    run = run_of(np.repeat(range(4), counts))
    return dl.commitment(run, metric, positive="yes", new_cases=new_cases).floor


def pass_rate_breaches(rate, cases, new_cases):
    """Exact: the sum over every result of the first measurement."""
    passes = np.arange(cases + 1)
    chance = stats.binom.pmf(passes, cases, rate)
    passes, chance = passes[chance > 1e-7], chance[chance > 1e-7]
    floors = [floor_on_new_cases("pass_rate", (k, cases - k, 0, 0), new_cases) for k in passes]
    highest_breach = np.ceil(np.array(floors) * new_cases - 1e-9) - 1
    return float(chance @ stats.binom.cdf(highest_breach, new_cases, rate))


def stratified_counts(rng, cases, chances, trials):
    """Multinomial draws by a Sobol sequence, which needs far fewer for the same accuracy."""
    uniform = stats.qmc.Sobol(3, rng=rng).random(trials)
    left, counts = np.full(trials, cases), []
    for at in range(3):
        counts.append(stats.binom.ppf(uniform[:, at], left, chances[at] / chances[at:].sum()))
        left = left - counts[-1]
    return np.column_stack([*counts, left]).astype(int)


def class_metric_breaches(metric, rate, cases, trials):
    rng, chances = np.random.default_rng(1), cell_chances(rate)
    later = metric_of(metric, *rng.multinomial(cases, chances, 50_000).T)
    first = stratified_counts(rng, cases, chances, trials)
    floors = [floor_on_new_cases(metric, tuple(counts), cases) for counts in first]
    return float(np.mean([breached(later, floor).mean() for floor in floors]))


def clustered_breaches(rate, clusters, size, likeness, trials):
    """`likeness` is the correlation between two cases of one cluster."""
    rng, strength = np.random.default_rng(2), 1 / likeness - 1

    def draw(times):
        rates = rng.beta(rate * strength, (1 - rate) * strength, (times, clusters, 1))
        return (rng.random((times, clusters, size)) < rates).reshape(times, -1)

    later, cluster = draw(5000).mean(axis=1), np.arange(clusters * size) // size
    runs = (run_of(1 - passed, cluster=cluster) for passed in draw(trials))
    floors = [dl.commitment(run, "pass_rate", new_cases=len(cluster)).floor for run in runs]
    return float(np.mean([breached(later, floor).mean() for floor in floors]))


def article_breaches(metric, trials):
    """Floors from half of the articles, held to another repeat of the other half."""
    rng, table, breaches = np.random.default_rng(9), cars("t1.0"), []
    for _ in range(trials):
        first, second = (table[table["sample"] == at] for at in rng.choice(table["sample"], 2))
        articles = rng.permutation(first["cluster"].unique())[:20]
        seen, later = (
            first[first["cluster"].isin(articles)],
            second[~second["cluster"].isin(articles)],
        )
        actual, said = later["label"] == "2", later["predicted"] == "2"
        value = metric_of(metric, *(each.sum() for each in cells_of(actual, said)))
        floor = dl.commitment(dl.load(seen), metric, positive="2", new_cases=len(later)).floor
        breaches.append(value < floor)
    return 100 * np.mean(breaches)


def new():
    for cases, rate in itertools.product(SIZES, RATES):
        name = f"{cases} cases at {rate}"
        yield f"pass rate, {name}: % breached", 100 * pass_rate_breaches(rate, cases, cases), 2, 5.5
        for metric in ("precision", "recall", "f1"):
            share = class_metric_breaches(metric, rate, cases, 256)
            yield f"{metric}, {name}: % breached", 100 * share, 2, 5.5
    for cases, new_cases in ((16, 16), (30, 30), (16, 200), (50, 2000), (200, 16)):
        worst = max(pass_rate_breaches(r, cases, new_cases) for r in np.arange(0.3, 0.99, 0.01))
        yield f"{cases} then {new_cases} cases, worst rate: % breached", 100 * worst, 0, 5.5
    for clusters, size, likeness in ((5, 10, 0.3), (20, 5, 0.05), (20, 5, 0.9), (40, 25, 0.2)):
        share = clustered_breaches(0.8, clusters, size, likeness, 300)
        yield (
            f"{clusters} clusters of {size}, correlation {likeness}: % breached",
            100 * share,
            0,
            5.5,
        )
    for metric in ("precision", "recall", "f1"):
        yield (
            f"CaRS-50, {metric} on other articles: % breached",
            article_breaches(metric, 300),
            0,
            5.5,
        )


def by_sample(table, metric, positive):
    """The metric in each repeat."""
    actual, said = table["label"] == positive, table["predicted"] == positive
    if metric == "accuracy":
        actual, said = pd.Series(True, table.index), table["label"] == table["predicted"]
    cells = (each.groupby(table["sample"]).sum() for each in cells_of(actual, said))
    return metric_of(metric, *cells)


def repeat_breaches(table, metric, positive, repeats, trials):
    """Floors from some repeats, held to the others: % breached, and points below the value."""
    rng, run = np.random.default_rng(3), dl.load(table)
    values = by_sample(table, metric, positive)
    shares, gaps = [], []
    for _ in range(trials):
        chosen = rng.choice(values.index, repeats, replace=False)
        proposal = dl.commitment(run.samples(chosen), metric, positive=positive)
        shares.append(breached(values.drop(chosen), proposal.floor).mean())
        gaps.append(proposal.measured.value - proposal.floor)
    return 100 * np.mean(shares), 100 * np.mean(gaps)


def flaky_table(rng, cases, flaky, chance, samples):
    """Three quarters of the cases pass, and `flaky` of those fail now and then."""
    passing = np.where(np.arange(cases) < 0.75 * cases, 1.0, 0.0)
    passing[:flaky] -= chance
    passed = (rng.random((samples, cases)) < passing).ravel()
    sample, case = np.divmod(np.arange(samples * cases), cases)
    predicted = np.where(passed, "yes", "no")
    return pd.DataFrame({"case_id": case, "sample": sample, "label": "yes", "predicted": predicted})


def flaky_breaches(flaky, chance, repeats, trials):
    table = flaky_table(np.random.default_rng(4), 40, flaky, chance, 1000)
    return repeat_breaches(table, "recall", "yes", repeats, trials)[0]


def cars(run):
    table = pd.read_csv(
        DATA / "cars50-repeats" / "runs.csv.gz", dtype={"label": str, "predicted": str}
    )
    return table[table["run"] == run].drop(columns=["run", "score"])


def same():
    for name in ("t0.0", "t1.0"):
        moves = cars(name)
        share, gap = repeat_breaches(moves, "precision", "2", 5, 200)
        yield f"{name}, precision of 2, 5 repeats: % breached", share, 0, 7
        yield f"{name}, precision of 2, 5 repeats: points below", gap, 0, 5
        steps = moves.assign(label=moves["label_step"], predicted=moves["predicted_step"])
        variants = {
            "moves": (moves, "2"),
            "steps": (steps, "1b"),
            "no clusters": (moves.drop(columns="cluster"), "3"),
            "4 articles": (moves[moves["cluster"] <= "a05"], "1"),
        }
        for (variant, (table, positive)), repeats in itertools.product(
            variants.items(), (3, 5, 20)
        ):
            worst = max(
                repeat_breaches(table, metric, positive, repeats, 40)[0]
                for metric in ("precision", "recall", "f1", "accuracy")
            )
            yield f"{name}, {variant}, {repeats} repeats, worst metric: % breached", worst, 0, 7
    for repeats in (3, 5, 20):
        worst = max(
            flaky_breaches(flaky, chance, repeats, 150)
            for flaky, chance in ((1, 0.1), (3, 0.1), (30, 0.02), (10, 0.1), (4, 0.5), (2, 0.9))
        )
        yield f"invented rare noise, {repeats} repeats, worst: % breached", worst, 0, 7


DRAWS = {
    "mean score, skewed": ("mean", None, lambda rng, size: rng.beta(8, 1.5, size)),
    "mean of 1 to 5": (
        "mean",
        None,
        lambda rng, size: rng.choice(5, size, p=[0.03, 0.05, 0.12, 0.3, 0.5]) + 1.0,
    ),
    "mean cost, lognormal": ("cost", None, lambda rng, size: rng.lognormal(-6, 0.8, size)),
    "latency p95, lognormal": ("latency", 0.95, lambda rng, size: rng.lognormal(0, 0.6, size)),
    "latency p95, with retries": (
        "latency",
        0.95,
        lambda rng, size: (
            rng.gamma(4, 0.25, size) + (rng.random(size) < 0.08) * rng.gamma(2, 2, size)
        ),
    ),
}


def value_breaches(name, cases, new_cases, trials):
    """With no `new_cases`: 5 repeats of cases that keep their own value half of the time."""
    (metric, quantile, draw), rng, shares = DRAWS[name], np.random.default_rng(10), []

    def measure(values):
        if quantile:
            return np.quantile(values, quantile, axis=1, method="inverted_cdf")
        return values.mean(axis=1)

    later = measure(draw(rng, (20_000, new_cases or 1)))
    for _ in range(trials):
        seen = draw(rng, (1, cases))
        if not new_cases:
            repeats = np.where(rng.random((505, cases)) < 0.5, seen, draw(rng, (505, cases)))
            seen, later = repeats[:5], measure(repeats[5:])
        sample, case = np.divmod(np.arange(seen.size), cases)
        table = {"case_id": case, "sample": sample, "score": 1.0}
        table[{"mean": "score"}.get(metric, metric)] = seen.ravel()
        run = dl.load(pd.DataFrame(table))
        found = dl.commitment(run, metric, quantile=quantile, new_cases=new_cases)
        shares.append(np.mean((later < found.floor) | (later > found.ceiling)))
    return 100 * np.mean(shares)


def values():
    for name, (cases, new_cases) in itertools.product(DRAWS, ((50, 50), (200, 200), (400, 200))):
        share = value_breaches(name, cases, new_cases, TRIALS * (4 if cases == 50 else 2))
        yield f"{name}, {cases} then {new_cases} cases: % breached", share, 2, 5.5
    for name in DRAWS:
        share = value_breaches(name, 200, None, TRIALS // 4)
        yield f"{name}, the same 200 cases: % breached", share, 0, 5.5


def judge_year(run, metric, later, **terms):
    """A floor for 12 measurements: points below the true quantile, years breached, and whether it
    is below the floor on new cases. `later` holds the values that a measurement may have."""
    floor = dl.commitment(run, metric, measurements=12, **terms)
    true = np.quantile(later, 1 - 0.95 ** (1 / 12), method="inverted_cdf")
    years = 1 - (1 - breached(later, floor.floor).mean()) ** 12
    return true - floor.floor, years, floor.floor < floor.at(new_cases=len(run.cases)).floor


def invented_year(rng, strength, together, drift):
    """Each case has its own chance to pass, 0.8 on average. Neighbours share one draw, and
    each replicate shifts the log odds of all cases by a normal `drift`."""
    odds = special.logit(rng.beta(0.8 * strength, 0.2 * strength, 200))
    chances = (
        special.expit(odds + rng.normal(0, drift, (4005, 1))) if drift else special.expit(odds)
    )
    passed = rng.random((4005, 200 // together)).repeat(together, axis=1) < chances
    sample, case = np.divmod(np.arange(1000), 200)
    run = dl.load(
        pd.DataFrame({"case_id": case, "sample": sample, "score": passed[:5].ravel() * 1})
    )
    return judge_year(run, "pass_rate", passed[5:].mean(axis=1))


def failing_requests_year(rng):
    """One of 20 requests fails as a whole, with its ten cases, in one measurement of 50."""
    passed = rng.random((4005, 200)) < rng.beta(0.08, 0.02, 200)
    passed &= (rng.random((4005, 20)) >= 1 / 50 / 20).repeat(10, axis=1)
    sample, case = np.divmod(np.arange(1000), 200)
    table = {"case_id": case, "sample": sample, "cluster": case // 10}
    run = dl.load(pd.DataFrame(table | {"score": passed[:5].ravel() * 1}))
    return judge_year(run, "pass_rate", passed[5:].mean(axis=1))


def pick_articles(rng, table, cases):
    """The first articles of a shuffle that hold so many cases."""
    sizes = table[table["sample"] == table["sample"].iloc[0]].groupby("cluster").size()
    sizes = sizes.sample(frac=1, random_state=rng)
    return table[table["cluster"].isin(sizes.index[sizes.cumsum() - sizes < cases])]


def cars_year(rng, table, metric, positive, cases):
    """From 5 repeats, held to the others. Their lowest stands for the true quantile."""
    table = pick_articles(rng, table, cases)
    measured = by_sample(table, metric, positive)
    chosen = rng.choice(measured.index, 5, replace=False)
    run = dl.load(table[table["sample"].isin(chosen)])
    return judge_year(run, metric, measured.drop(chosen).to_numpy(), positive=positive)


def year():
    settings = {
        f"invented, {name}": partial(invented_year, strength=strength, together=size, drift=drift)
        for name, strength, size, drift in (
            ("few cases vary", 0.05, 1, 0),
            ("some cases vary", 0.4, 1, 0),
            ("most cases vary", 3, 1, 0),
            ("undeclared clusters of 4", 0.4, 4, 0),
            ("drift adds 35% to the variance", 1, 1, 0.15),
            ("drift adds 140%", 1, 1, 0.3),
        )
    } | {"invented, a whole request fails now and then": failing_requests_year}
    for name, cases in itertools.product(("t0.0", "t1.0"), (200, 1023)):
        moves = cars(name)
        steps = moves.assign(label=moves["label_step"], predicted=moves["predicted_step"])
        for figure, table, metric, positive in (
            ("accuracy", moves, "accuracy", "2"),
            ("precision", moves, "precision", "2"),
            ("recall", moves, "recall", "2"),
            ("accuracy of steps", steps, "accuracy", "1b"),
            ("recall of step 1b", steps, "recall", "1b"),
        ):
            settings[f"{name}, {cases} cases, {figure}"] = partial(
                cars_year, table=table, metric=metric, positive=positive, cases=cases
            )
    for name, trial in settings.items():
        rng = np.random.default_rng(11)
        gap, years, below = 100 * np.mean([trial(rng) for _ in range(YEAR_TRIALS)], axis=0)
        yield f"{name}, a year: points below the true quantile", gap, 0, 3
        yield f"{name}, a year: % breached", years, 0, 5.5
        yield f"{name}, a year: % below the floor on new cases", below, 0, 0


def hindsight():
    """How near can a floor on recall come? Of the rules "so many cases and so many standard
    deviations below the mean", the best that is safe, chosen with the later repeats in view."""
    cases, deviations = np.mgrid[0:4:0.125, 0:4:0.125].reshape(2, -1)
    for name in ("t0.0", "t1.0"):
        rng, table, rows = np.random.default_rng(13), cars(name), []
        for _ in range(TRIALS):
            owed = pick_articles(rng, table, 200).query("label == '2'")
            recall = (owed["predicted"] == "2").groupby(owed["sample"]).mean()
            seen, later = np.split(rng.permutation(recall), [5])
            floors = seen.mean() - cases * len(recall) / len(owed) - deviations * seen.std(ddof=1)
            years = 1 - (1 - breached(later[:, None], floors).mean(axis=0)) ** 12
            rows.append((later.min() - floors, years))
        gap, years = 100 * np.mean(rows, axis=0)
        yield f"{name}, 200 cases, recall: least points below", gap[years <= 5.5].min(), 0, 3


def uneven_breaches(samples, lacking, drift, trials):
    """Runs of so many `samples`, each without a share of them: % breached, and points below."""
    rng, rows = np.random.default_rng(12), []
    for _ in range(trials):
        odds = special.logit(rng.beta(0.8, 0.2, 60).clip(0.001, 0.999))

        def draw(runs, repeats, odds=odds):
            chances = special.expit(odds + rng.normal(0, drift, (runs, 1, 1)))
            return rng.random((runs, repeats, len(odds))) < chances

        runs = []
        for count in samples:
            sample, case = np.divmod(np.arange(count * 60), 60)
            table = pd.DataFrame(
                {"case_id": case, "sample": sample, "score": draw(1, count).ravel() * 1}
            )
            runs.append(dl.load(table[(rng.random(len(table)) >= lacking) | (sample == 0)]))
        found = dl.commitment(runs, "pass_rate")
        later = draw(2000, 1).mean(axis=(1, 2))
        rows.append((breached(later, found.floor).mean(), np.quantile(later, 0.05) - found.floor))
    return 100 * np.mean(rows, axis=0)


def uneven():
    for samples, lacking, drift in itertools.product(
        ((5, 1), (3, 2, 1), (4, 4)), (0, 0.3), (0, 0.5)
    ):
        share, gap = uneven_breaches(samples, lacking, drift, SLOW_TRIALS)
        name = f"runs of {samples}, lacking {lacking}, drift {drift} ({gap:.1f} points too low)"
        yield f"{name}: % breached", share, 0, 5.5


def tuned():
    rng = np.random.default_rng(13)
    for cases, goal in itertools.product((60, 200), ("best F1", "precision 0.75")):
        (wish, names), shares = GOALS[goal], []
        for _ in range(TRIALS // 2):
            run = dl.load(invented_scores(rng, cases))
            if not (choice := dl.sweep(run, positive=1).recommend(**wish)).reachable:
                continue
            tp, fp = stats.norm.sf(choice.threshold - np.array([1.5, 0])) / 2
            later = metric_of(
                names[0], *rng.multinomial(cases, [tp, fp, 0.5 - tp, 0.5 - fp], 2000).T
            )
            terms = {"positive": 1, "new_cases": cases}
            floors = [
                dl.commitment(choice.apply(run), names[0], tuned=each, **terms)
                for each in (None, False)
            ]
            shares.append([breached(later, each.floor).mean() for each in floors])
        corrected, plain = 100 * np.mean(shares, axis=0)
        name = f"{names[0]} at the threshold for {goal}, {cases} cases ({plain:.1f} uncorrected)"
        yield f"{name}: % breached", corrected, 2, 5.5


GOALS = {
    "best F1": ({}, ("f1",)),
    "precision 0.75": ({"precision": 0.75}, ("precision", "recall")),
    "recall 0.8": ({"recall": 0.8}, ("precision", "recall")),
    "costs 1 and 3": ({"costs": (1, 3)}, ("precision", "recall")),
}


def quoting_errors(splits):
    """Points by which each quoted figure, and the uncorrected one, exceeds the held-out one."""
    rows = []
    for seen, unseen in splits:
        thresholds = dl.sweep(dl.load(seen))
        actual = unseen["label"].to_numpy() == 1
        for goal, (wish, names) in GOALS.items():
            choice = thresholds.recommend(**wish)
            said = unseen["score"].to_numpy() >= choice.threshold
            cells = cells_of(actual, said)
            for name in names if choice.reachable else ():
                held_out = metric_of(name, *(each.sum() for each in cells))
                figures = getattr(choice, name).value, thresholds.at(choice.threshold)[name]
                rows.append((goal, name, *(100 * (figure - held_out) for figure in figures)))
    table = pd.DataFrame(rows, columns=["goal", "metric", "quoted", "uncorrected"])
    return table.groupby(["goal", "metric"]).agg(
        quoted=("quoted", "mean"), uncorrected=("uncorrected", "mean"), splits=("quoted", "size")
    )


def halves(table, trials):
    rng, pairs = np.random.default_rng(5), table["pair_id"].unique()
    for _ in range(trials // 2):
        first = table["pair_id"].isin(rng.permutation(pairs)[: len(pairs) // 2])
        yield table[first], table[~first]
        yield table[~first], table[first]


def invented_scores(rng, cases):
    label = rng.integers(2, size=cases)
    score = rng.normal(1.5 * label)
    return pd.DataFrame({"case_id": range(cases), "score": score, "label": label})


def invented_splits(cases, trials):
    rng = np.random.default_rng(6)
    unseen = invented_scores(rng, 100_000)
    return ((invented_scores(rng, cases), unseen) for _ in range(trials))


def sweep():
    ratings = pd.read_csv(DATA / "llmbar" / "ratings.csv")
    expected = json.loads((DATA / "llmbar" / "expected.json").read_text(encoding="utf-8"))
    areas = expected["derived_not_published"]["ratings_roc_auc"]
    runs = dl.load_all(ratings)
    gap = max(abs(dl.sweep(runs[name]).roc_area - area) for name, area in areas.items())
    yield "LLMBar, 7 ROC areas: largest gap, in points", 100 * gap, 0, 0.005
    for name, table in ratings.dropna(subset="score").groupby("run"):
        errors = quoting_errors(halves(table, 200))
        errors = errors[errors["splits"] >= 100]  # a goal that is seldom reached has no mean
        worst = errors.abs().max()
        yield (
            f"{name}, worst bias in points ({worst['uncorrected']:.1f} uncorrected)",
            worst["quoted"],
            0,
            1,
        )
    for cases in (60, 200):
        worst = quoting_errors(invented_splits(cases, 500)).abs().max()
        name = (
            f"{cases} invented cases, worst bias in points ({worst['uncorrected']:.1f} uncorrected)"
        )
        yield name, worst["quoted"], 0, worst["uncorrected"] / 2
    votes = DATA / "pandalm" / "annotators.csv"
    pairs = dl.agreement(
        dl.load(f"{DATA / 'pandalm' / 'runs.csv'}::pandalm-7b"), labels=votes
    ).labellers
    for row, published in zip(pairs.itertuples(), (0.85, 0.88, 0.86), strict=True):
        yield (
            f"PandaLM, {row.first} and {row.second}: 100 kappa",
            100 * row.kappa,
            100 * published - 0.5,
            100 * published + 0.5,
        )


def covering(labelled, trials, cluster_size=1):
    """% of intervals that hold the truth, over judges and pass rates from 0.5 to 0.95."""
    rng, cases, rows = np.random.default_rng(7), 10 * labelled, []
    cluster = np.arange(cases) // cluster_size

    def chance(rate):
        own, shared = rng.random(cases), rng.random(cases)[cluster]
        return np.where(rng.random(cases) < 0.7, shared, own) < rate

    for _ in range(trials):
        rate, sensitivity, specificity = rng.uniform(0.5, 0.95, 3)
        actual = chance(rate)
        said = np.where(actual, chance(sensitivity), ~chance(specificity))
        label = np.where(np.arange(cases) < labelled, np.where(actual, "yes", "no"), None)
        table = pd.DataFrame({"case_id": range(cases), "score": said * 1, "label": label})
        run = dl.load(table.assign(cluster=cluster) if cluster_size > 1 else table)
        judge, row = dl.agreement(run, positive="yes"), dl.sweep(run, positive="yes").at(1)
        tp, fn = rate * sensitivity, rate * (1 - sensitivity)
        tn, fp = (1 - rate) * specificity, (1 - rate) * (1 - specificity)
        by_chance = rate * (tp + fp) + (1 - rate) * (fn + tn)
        truths = {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "kappa": (tp + tn - by_chance) / (1 - by_chance),
            "corrected_pass_rate": rate,
        }
        for name, truth in truths.items():
            if not np.isnan((found := getattr(judge, name)).value):
                rows.append((name, found.low <= truth <= found.high))
        for name in ("precision", "recall", "f1"):
            truth = metric_of(name, tp, fp, fn, tn)
            if not np.isnan(row[name]):
                rows.append((name, row[f"{name}_low"] <= truth <= row[f"{name}_high"]))
    return 100 * pd.DataFrame(rows, columns=["name", "held"]).groupby("name")["held"].mean()


def coverage():
    for labelled, size in ((20, 1), (50, 1), (200, 1), (100, 5)):
        for name, share in covering(labelled, 600, size).items():
            yield f"{name}, {labelled} labelled, clusters of {size}: % covered", share, 93, 100


def speed():
    for cases, clustered in itertools.product((200, 10_000, 100_000), (False, True)):
        rng = np.random.default_rng(8)
        table = pd.concat([invented_scores(rng, cases)] * 5, keys=range(5), names=["sample", None])
        table = table.reset_index("sample").assign(threshold=0.75)
        table["score"] += rng.normal(0, 0.2, len(table))
        run = dl.load(table.assign(cluster=table["case_id"] // 5) if clustered else table)
        thresholds, proposal = dl.sweep(run), dl.commitment(run, "precision", positive=1)
        jobs = {
            "sweep": (lambda run=run: dl.sweep(run), 1000),
            "one threshold": (lambda s=thresholds: (s.at(0.8), s.changing(0.75, 0.8)), 500),
            "recommend": (thresholds.recommend, 2000),
            "agreement": (lambda run=run: repr(dl.agreement(run)), 2000),
            "commitment": (lambda run=run: repr(dl.commitment(run, "precision", positive=1)), 2000),
            "one risk": (lambda p=proposal: repr(p.at(risk=0.01, new_cases=5000)), 500),
        }
        for name, (job, limit) in jobs.items():
            job()
            start = time.process_time()
            job()
            spent = 1000 * (time.process_time() - start)
            yield (
                f"{name}, {cases:,} cases x 5{', clustered' * clustered}: ms of CPU",
                spent,
                0,
                limit,
            )


def main(names):
    parts = {
        part.__name__: part
        for part in (new, same, values, year, hindsight, uneven, tuned, sweep, coverage, speed)
    }
    missed = False
    for name in names or parts:
        for figure, value, low, high in parts[name]():
            met = low <= value <= high
            missed |= not met
            print(
                f"{figure:<78}{value:8.2f}  {low:g} to {high:.4g}{'  MISSED' * (not met)}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
