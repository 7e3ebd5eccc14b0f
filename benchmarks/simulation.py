"""The seeds and the command line of the benchmarks that simulate many trials of each scenario."""

import argparse
import re
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np


def seeded(name):
    """A row's own generator, so that it gives the same figures whichever others are run."""
    return np.random.default_rng(zlib.crc32(name.encode()))


def print_table(description, heads, names, row):
    """Print `row(name, trials)` for each chosen name, and exit 1 if one missed its target."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="rows whose name matches this")
    parser.add_argument("--jobs", type=int, default=None)
    options = parser.parse_args()
    chosen = [name for name in names if re.search(options.only, name)]
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    missed = False
    with ProcessPoolExecutor(options.jobs) as pool:
        for line in pool.map(partial(row, trials=options.trials), chosen):
            print(line, flush=True)
            missed |= "MISSED" in line
    raise SystemExit(missed)
