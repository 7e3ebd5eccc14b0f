"""Extraction: intervals, the gate and floors in simulation, and speed beside stickler-eval.

python -m benchmarks.extraction simulate [--trials 1000] [--only PATTERN]
python -m benchmarks.extraction speed [--invoices 20000] [--venv DIR]
"""

import argparse
import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import digline as dl
from benchmarks.simulation import seeded
from benchmarks.timing import installed, measure

FIELDS = [f"field_{number}" for number in range(20)]
RECALL = 0.95


def draw_documents(rng, documents, *, most=1, filled=1.0):
    """How hard each document is (mean 1), and how many items each of its fields has."""
    shape = documents, len(FIELDS)
    return rng.beta(1, 3, documents) * 4, rng.integers(1, most + 1, shape) * (
        rng.random(shape) < filled
    )


def draw_run(rng, documents, *, samples=1, first=RECALL):
    """Errors cluster in hard documents and bad attempts. The first field has recall `first`."""
    hardness, items = documents
    error = np.r_[1 - first, [1 - RECALL] * (len(FIELDS) - 1)]
    rows = []
    for case, sizes in enumerate(items):
        field = np.repeat(np.arange(len(FIELDS)), sizes)
        label = {name: list(range(n)) for name, n in zip(FIELDS, sizes.tolist(), strict=True)}
        for sample in range(samples):
            attempt = rng.choice([0.75, 1.25])
            predicted = {name: list(values) for name, values in label.items()}
            for at in field[rng.random(len(field)) < error[field] * hardness[case] * attempt]:
                values = predicted[FIELDS[at]]
                values[:] = values[1:] + ["wrong"] * (rng.random() < 0.5)
            rows.append((case, sample, predicted, label))
    return dl.load(pd.DataFrame(rows, columns=["case_id", "sample", "predicted", "label"]))


def covers(rng, documents, most, field=None, unreadable=0.0):
    hardness, items = draw_documents(rng, documents, most=most)
    hardness[rng.random(documents) < unreadable] = np.inf
    found, truth = dl.metrics(draw_run(rng, (hardness, items))), RECALL * (1 - unreadable)
    low, high = found.recall.low, found.recall.high
    if field:
        low, high = found.by_field[["recall_low", "recall_high"]].to_numpy().T
    return {"covered": np.mean((low <= truth) & (high >= truth))}


def compares(rng, before, after, first=RECALL):
    documents = draw_documents(rng, 300)
    found = dl.compare(
        draw_run(rng, documents, samples=before),
        draw_run(rng, documents, samples=after, first=first),
    )
    worse = found.aggregates["field"][found.aggregates["outcome"] == "worse"]
    shares = {outcome: found.outcome == outcome for outcome in ("worse", "inconclusive")}
    return shares if first == RECALL else {"named": FIELDS[0] in set(worse)} | shares


def breaches(rng, most, field=FIELDS[0], filled=1.0, same=False):
    """The chance of a breach: twenty later measurements, drawn from the model without a run."""
    documents = draw_documents(rng, 300, most=most, filled=filled)
    run = draw_run(rng, documents, samples=5 if same else 1)
    floor = dl.commitment(run, "recall", field=field, new_cases=None if same else 200).floor
    below = []
    for _ in range(20):
        hardness, items = documents if same else draw_documents(rng, 200, most=most, filled=filled)
        items = items[:, 0] if field else items.sum(axis=1)
        error = (1 - RECALL) * hardness * rng.choice([0.75, 1.25], len(items))
        below.append(1 - rng.binomial(items, error).sum() / items.sum() < floor - 1e-12)
    return {"breached": np.mean(below)}


# name: a trial, and the range in which its first share must lie
ROWS = {
    "interval of recall, 100 documents": (partial(covers, documents=100, most=1), 0.93, 0.97),
    "interval of recall, 300 documents": (partial(covers, documents=300, most=1), 0.93, 0.97),
    "interval of recall, 300 documents, some unreadable": (
        partial(covers, documents=300, most=1, unreadable=0.03),
        0.93,
        0.97,
    ),
    "interval of a field's recall, 300 documents, 1 to 8 items": (
        partial(covers, documents=300, most=8, field=True),
        0.93,
        0.97,
    ),
    **{
        f"unchanged, {a} v {b}": (partial(compares, before=a, after=b), 0, 0.05)
        for a, b in ((1, 1), (5, 1), (5, 5))
    },
    **{
        f"one field falls to 0.80, {a} v {b}": (
            partial(compares, before=a, after=b, first=0.8),
            0.9,
            1,
        )
        for a, b in ((1, 1), (5, 1), (5, 5))
    },
    "floor on a field, new documents": (partial(breaches, most=1), 0.02, 0.055),
    "floor on a field of 0 to 8 items, new documents": (
        partial(breaches, most=8, filled=0.7),
        0.02,
        0.055,
    ),
    "floor on all items, new documents": (partial(breaches, most=1, field=None), 0.02, 0.055),
    "floor on a field, same documents": (partial(breaches, most=1, same=True), 0.02, 0.055),
}


def simulate(options):
    print("| scenario | target | measured |\n|---|---|---|")
    missed = False
    for name, (trial, low, high) in ROWS.items():
        if not re.search(options.only, name):
            continue
        rng = seeded(name)
        trials = pd.DataFrame([trial(rng) for _ in range(options.trials)], dtype=float)
        shares, error = trials.mean(), trials.iloc[:, 0].sem()
        misses = not low - 2 * error <= shares.iloc[0] <= high + 2 * error
        found = ", ".join(f"{what} {share:.1%}" for what, share in shares.items())
        print(f"| {name} | {low:.1%} to {high:.1%}{' MISSED' * misses} | {found} |", flush=True)
        missed |= misses
    return missed


_OURS = """
import sys, digline as dl
found = dl.metrics(dl.load(sys.argv[1]))
assert found.recall.low < found.recall.value and len(found.by_field) == 7
"""
_THEIRS = """
import json, sys
from stickler import ComparableField as Field, ExactComparator, NumericComparator, StructuredModel
from stickler.structured_object_evaluator.bulk_structured_model_evaluator import (
    BulkStructuredModelEvaluator,
)

class Line(StructuredModel):
    description: str = Field(comparator=ExactComparator())
    quantity: int = Field(comparator=NumericComparator())
    price: float = Field(comparator=NumericComparator())

class Invoice(StructuredModel):
    number: str = Field(comparator=ExactComparator())
    supplier: str = Field(comparator=ExactComparator())
    date: str = Field(comparator=ExactComparator())
    total: float = Field(comparator=NumericComparator())
    lines: list[Line] = Field()

evaluator = BulkStructuredModelEvaluator(target_schema=Invoice)
for row in map(json.loads, open(sys.argv[1])):
    evaluator.update(Invoice(**row["label"]), Invoice(**row["predicted"]))
assert not evaluator.compute().errors
"""


def draw_invoice(rng, number):
    """Four fields and five lines. The prediction shuffles the lines and gets a tenth wrong."""

    def amount():
        return int(rng.integers(100, 10**6)) / 100

    def spoilt(values):
        return {name: value * 2 if rng.random() < 0.1 else value for name, value in values.items()}

    date = f"2026-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}"
    head = {"number": f"INV-{number}", "supplier": f"Supplier {rng.integers(500)} Ltd"}
    head |= {"date": date, "total": amount()}
    lines = [
        {
            "description": f"Part {part} large",
            "quantity": int(rng.integers(1, 9)),
            "price": amount(),
        }
        for part in rng.integers(10**5, size=5)
    ]
    predicted = spoilt(head) | {"lines": [spoilt(lines[at]) for at in rng.permutation(5)]}
    return {"case_id": number, "predicted": predicted, "label": head | {"lines": lines}}


def speed(options):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "invoices.jsonl")
        invoices = (draw_invoice(rng, number) for number in range(options.invoices))
        path.write_text("".join(json.dumps(each) + "\n" for each in invoices))
        peer = installed("stickler-eval", options.venv or Path(folder, "peer")) / "python"
        ours = measure(sys.executable, "-c", _OURS, path)
        theirs = measure(peer, "-c", _THEIRS, path)
    for name, cost in (("digline", ours), ("stickler-eval", theirs)):
        print(f"{name}: {cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:,.0f} MB")
    factor = theirs.cpu_seconds / ours.cpu_seconds
    print(f"{factor:.1f} times faster; the target is 5")
    return factor < 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["simulate", "speed"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="rows whose name matches this")
    parser.add_argument("--invoices", type=int, default=20_000)
    parser.add_argument("--venv", type=Path, help="where stickler-eval is, or is to be, installed")
    options = parser.parse_args()
    raise SystemExit({"simulate": simulate, "speed": speed}[options.what](options))


if __name__ == "__main__":
    main()
