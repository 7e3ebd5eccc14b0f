"""The headline figures beside their targets, as whole processes. Needs POSIX.

    python -m benchmarks.targets [--python PYTHON3.12] [--no-peer]

It shares the inputs of `features` and `peer`, and takes about four minutes once they are made.
The exit code is 1 where a target is missed.
"""

import argparse
import sys

from benchmarks import features, peer
from benchmarks.features import ANY_OUTCOME
from benchmarks.timing import DIGLINE, in_turns, installed, measure

FILES = ("one-before.csv", "one-after.csv")
READ_BOTH = f"import pandas; both = [pandas.read_csv(each, engine='pyarrow') for each in {FILES}]"


def over_python(job, cases, code, arguments, most):
    folder = features.prepared(features.FOLDER, cases, {*arguments} & {*FILES, "client"})
    commands = (sys.executable, "-c", code), (DIGLINE, *arguments)
    limit, ours = in_turns(commands, cwd=folder, repeats=9, exits=ANY_OUTCOME)
    times, cpu = ours.seconds / limit.seconds, ours.cpu_seconds / limit.cpu_seconds
    return job, limit, ours, f"{times:.2f} times ({cpu:.2f} in CPU)", f"{most} times", times <= most


def near_the_limit():
    job = "`compare` of two CSV files, 100,000 cases, over reading them"
    yield over_python(job, 100_000, READ_BOTH, ("compare", *FILES), 2)
    for what, arguments in {
        "two CSV files, 1 x 1": ("compare", *FILES),
        "stored runs, 3 x 5": ("-C", "client", "compare"),
    }.items():
        job = f"`compare` of 200 cases, {what}, over `import pandas`"
        yield over_python(job, 200, "import pandas", arguments, 1.3)


def a_million():
    folder = features.prepared(features.FOLDER, 100_000, ["wide-client"])
    ours = measure(DIGLINE, "-C", "wide-client", "compare", cwd=folder, exits=ANY_OUTCOME)
    size = ours.megabytes / 1024
    yield "`compare` of a million cases x 5 checks", "", ours, f"{size:.2f} GB", "2 GB", size <= 2


def beside_the_peer(python):
    program = installed(peer.PEER, peer.FOLDER / "peer", python) / "digline"
    jobs = "compare", "report"
    for job, theirs, ours in peer.side_by_side(program, peer.FOLDER, 100_000, jobs):
        times, share = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
        cpu = theirs.cpu_seconds / ours.cpu_seconds
        yield (
            *(f"`{job}` of 100,000 stored cases, beside the peer", theirs, ours),
            *(f"{times:.0f} times faster ({cpu:.0f} in CPU), in {share:.0%}", "40 times, in 25%"),
            times >= 40 and share <= 0.25,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3.12", help="for the peer's venv")
    parser.add_argument("--no-peer", action="store_true", help="leave out the slowest rows")
    options = parser.parse_args()
    print("| job | the other | digline | result | target |\n|---|---|---|---|---|")
    tables = (
        near_the_limit(),
        a_million(),
        () if options.no_peer else beside_the_peer(options.python),
    )
    missed = False
    for *cells, met in (row for table in tables for row in table):
        print(f"| {' | '.join(map(str, cells))}{', MISSED' * (not met)} |", flush=True)
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
