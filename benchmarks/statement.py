"""The time of a statement over 36 runs of 10,000 new cases. The target is under 5 seconds.

python -m benchmarks.statement
"""

import sys

from benchmarks import features
from benchmarks.timing import DIGLINE, measure

CASES, TARGET = 10_000, 5
CLIENT = "frequent-audits"
STATEMENT = "report --period 2026 -o statement.html"


def main():
    folder = features.prepared(features.FOLDER, CASES, [CLIENT])
    costs = {}
    with features.linked(folder, [CLIENT]) as scratch:
        for line in (STATEMENT, "compare", "log", "log --trend"):
            command = DIGLINE, "-C", CLIENT, *line.split()
            costs[line] = cost = measure(*command, cwd=scratch, repeats=3, exits=(0, 1))
            print(f"{line}: {cost}", flush=True)
    return int(costs[STATEMENT].seconds >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
