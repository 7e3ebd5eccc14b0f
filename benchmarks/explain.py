"""How often `explain` finds a planted cause or invents one, and how long it takes.

python -m benchmarks.explain [TRIALS] [power] [chance] [known] [speed]
"""

import importlib.util
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import digline as dl

ROOT = Path(__file__).parents[1]
PRIMES = ROOT.parent / "shared/data/llmdrift/primes.csv"


def write_texts(rng, lengths, words=5000, zipf=True):
    """Invented texts, whose words are as unevenly frequent as a language's, or all equally so."""
    weights = 1 / np.arange(1, words + 1) ** zipf
    vocabulary = np.array([f"w{n}x" for n in range(words)], dtype=object)
    drawn = vocabulary[rng.choice(words, lengths.sum(), p=weights / weights.sum())]
    return [" ".join(each) for each in np.split(drawn, np.cumsum(lengths)[:-1])]


def compare(before, **after):
    return dl.compare(dl.load(before), dl.load(before.assign(**after)))


def planted(seed, cause, *, zipf=True, cases=300):
    """A tenth of the cases break at 50% and the rest at 5%. With no `cause`, all break at 10%."""
    rng = np.random.default_rng(seed)
    marked = rng.permutation(cases) < cases // 10
    lengths = rng.integers(20, 80, cases)
    if cause == "length":
        lengths[marked] = rng.integers(80, 200, marked.sum())
    inputs = write_texts(rng, lengths, zipf=zipf)
    if cause in ("word", "score"):
        inputs = [text + " refund" * int(has) for text, has in zip(inputs, marked, strict=True)]
    channel = rng.choice(["web", "app", "mail", "phone", "shop"], cases)
    before = pd.DataFrame(
        {
            "case_id": range(cases),
            "input": inputs,
            "output": write_texts(rng, np.full(cases, 30)),
            "group": rng.choice(list("abcdef"), cases),
            "channel": np.where(marked & (cause == "column"), "fax", channel),
            "score": 1,
        }
    )
    broke = rng.random(cases) < (np.where(marked, 0.5, 0.05) if cause else 0.1)
    score = 1 - broke
    if cause == "score":
        level = rng.uniform(0.55, 0.85, cases)
        before["score"] = level + rng.normal(0, 0.03, cases)
        score = level + rng.normal(0, 0.03, cases) - 0.1 * marked
    return compare(before, score=score, output=write_texts(rng, np.full(cases, 30)))


def clustered(seed, *, declared=True):
    """Clusters of uneven size share their words and break together, at random."""
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(60), rng.geometric(0.2, 60))
    shared = np.array(write_texts(rng, np.full(60, 30)))[cluster]
    own = write_texts(rng, np.full(len(cluster), 10))
    before = pd.DataFrame({"case_id": range(len(cluster)), "input": shared + " " + own, "score": 1})
    if declared:
        before["cluster"] = cluster
    risk = np.where(rng.random(60) < 0.2, 0.9, 0.02)[cluster]
    return compare(before, score=1 - (rng.random(len(cluster)) < risk))


def already_failing(seed):
    """Most inputs with a word failed before, and so could not break. The others break at random."""
    rng = np.random.default_rng(seed)
    hard = rng.random(300) < 0.5
    texts = np.array(write_texts(rng, np.full(300, 30))) + np.where(hard, " hard", " easy")
    passed = ~hard | (rng.random(300) < 0.1)
    before = pd.DataFrame({"case_id": range(300), "input": texts, "score": passed.astype(int)})
    return compare(before, score=(passed & (rng.random(300) > 0.3)).astype(int))


def primes():
    table = pd.read_csv(PRIMES).drop(columns="group")
    sides = (table[table["run"] == run] for run in ("gpt-4-0314", "gpt-4-0613"))
    return dl.compare(*map(dl.load, sides))


def incident():
    """examples/upgrade-incident on 200 cases, with one verdict and no text but the outputs."""
    path = ROOT / "examples/upgrade-incident/service.py"
    service = importlib.util.module_from_spec(importlib.util.spec_from_file_location("up", path))
    service.__spec__.loader.exec_module(service)
    rng = np.random.default_rng(0)
    forms = ["Total {} in {}", "{} in {} for {}", "Recent {}", "{} in {} against 2019"]
    parts = (["sales", "refunds", "orders"], range(2020, 2026), ["Sicily", "Veneto", "Umbria"])
    questions = [forms[n % 4].format(*map(rng.choice, parts)) for n in range(200)]

    def run(model):
        answers = list(map(model, questions))
        score = [int(isinstance(each, dict) and bool(each["post_body"])) for each in answers]
        output = [each if isinstance(each, str) else json.dumps(each) for each in answers]
        return dl.load(pd.DataFrame({"case_id": range(200), "output": output, "score": score}))

    return dl.compare(run(service.old_model), run(service.new_model))


def first_finding(comparison):
    return "".join(dl.explain(comparison).table["description"][:1])


def power(trials):
    causes = {"word": "'refund'", "length": "Long inputs", "column": "'fax'", "score": "'refund'"}
    for cause, words in causes.items():
        for zipf in (True, False):
            found = sum(words in first_finding(planted(n, cause, zipf=zipf)) for n in range(trials))
            spread = "uneven" if zipf else "even"
            print(f"{cause}, {spread} words: first in {found} of {trials} (target 95%)")


def chance(trials):
    for name, make in {
        "breaks at random": lambda seed: planted(seed, None),
        "clusters break at random": clustered,
        "half could not break": already_failing,
    }.items():
        found = sum(bool(first_finding(make(seed))) for seed in range(trials))
        print(f"{name}: any finding in {found} of {trials} (target 5%)")


def known(_trials):
    print(dl.explain(incident()))
    print(dl.explain(primes()) if PRIMES.exists() else "The LLMDrift data is absent.")


def speed(_trials):
    """Inputs of 120 words, outputs of 80 and reasons of 25, all different on the two sides."""
    dl.explain(planted(0, "word"))
    for cases, target in ((10_000, 2), (100_000, 20)):
        rng = np.random.default_rng(0)

        def texts(mean, rng=rng, cases=cases):
            return write_texts(rng, rng.integers(mean // 2, mean * 3 // 2 + 1, cases), words=30_000)

        marked = rng.random(cases) < 0.1
        inputs = [text + " refund" * int(has) for text, has in zip(texts(120), marked, strict=True)]
        before = pd.DataFrame({"case_id": range(cases), "input": inputs, "score": 1})
        broke = rng.random(cases) < np.where(marked, 0.5, 0.05)
        before = before.assign(output=texts(80), reason=texts(25))
        comparison = compare(before, score=1 - broke, output=texts(80), reason=texts(25))
        start = time.process_time()
        found = first_finding(comparison)
        seconds = time.process_time() - start
        print(f"{cases:,} cases: {seconds:.1f} s of CPU (target {target}). {found}")


if __name__ == "__main__":
    counts = [int(each) for each in sys.argv[1:] if each.isdigit()]
    parts = [each for each in (power, chance, known, speed) if each.__name__ in sys.argv]
    for part in parts or (power, chance, known, speed):
        part(counts[0] if counts else 400)
