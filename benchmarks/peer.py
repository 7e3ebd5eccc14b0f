"""Time digline beside the unrelated `digline` 0.34 on PyPI, on the same stored runs.

python -m benchmarks.peer [--python PYTHON3.12] [--folder DIR] [--cases N ...]

The peer is installed in a venv of its own and makes the runs (../shared/bench/peer_stores.py). We
import those very files into a client's folder. Whole processes are timed, with verification on.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import DIGLINE, environment_for, installed, measure

WORKLOAD = Path(__file__).parents[2] / "shared/bench/peer_stores.py"
PEER = "digline==0.34.0"
WORSE_OR_UNSURE = (1, 3)
FOLDER = Path(tempfile.gettempdir()) / "digline-bench"


def peer_store(peer, folder, cases):
    """The peer's folder and the key of its later run. They take minutes, so they are kept."""
    store, key = folder / f"peer-{cases}", folder / f"peer-{cases}.key"
    if not key.exists():
        shutil.rmtree(store, ignore_errors=True)
        command = [sys.executable, WORKLOAD, peer, store, str(cases)]
        key.write_bytes(subprocess.check_output(command, env=environment_for(peer)))
    return store, key.read_text().strip()


def our_store(store, key, folder):
    shutil.rmtree(folder, ignore_errors=True)
    (baseline,), (later,) = store.glob(".digline/*/baselines/*.json"), store.rglob(f"{key}.json")
    measure(DIGLINE, "init", folder)
    for words in (("import", baseline), ("promote", "--by", "Benchmark"), ("import", later)):
        measure(DIGLINE, *words, "--suite", "bench", cwd=folder)


def side_by_side(peer, folder, cases, names):
    """For each of these jobs, its name and what it costs the peer and us."""
    store, key = peer_store(peer, folder, cases)
    ours = folder / f"ours-{cases}"
    our_store(store, key, ours)
    suite = ("--suite", "suite.py")
    jobs = {
        "compare": (("compare", *suite, "--run", key), ("compare",)),
        "report": (
            ("report", *suite, "--run", key, "--locale", "en", "--out", "report.html"),
            ("report", "-o", "report.html"),
        ),
        "log": (("list", *suite), ("log",)),
    }
    for name in names:
        theirs, mine = jobs[name]
        exits = WORSE_OR_UNSURE if name == "compare" else (0, *WORSE_OR_UNSURE)
        old = measure(peer, *theirs, cwd=store, repeats=1 if cases > 10_000 else 3, exits=exits)
        new = measure(DIGLINE, *mine, "--suite", "bench", cwd=ours, repeats=5, exits=exits)
        yield name, old, new


def rows(peer, folder, cases):
    for name, old, new in side_by_side(peer, folder, cases, ("compare", "report", "log")):
        ratios = f"{old.seconds / new.seconds:.1f}, memory {old.megabytes / new.megabytes:.1f}"
        yield f"{name}, {cases:,}", old, new, ratios
    (store, key), ours = peer_store(peer, folder, cases), folder / f"ours-{cases}"
    sizes = {
        "report": (store / "report.html", ours / "report.html"),
        "run": (next(store.rglob(f"{key}.json")), max(ours.glob("bench/runs/*"))),
    }
    for name, files in sizes.items():
        old, new = (file.stat().st_size / 1e6 for file in files)
        yield f"size of a {name}, {cases:,}", f"{old:.3g} MB", f"{new:.3g} MB", f"{old / new:.1f}"


def start_up():
    for name, command in {
        "import digline": (sys.executable, "-c", "import digline"),
        "digline --help": (DIGLINE, "--help"),
        "import pandas, pydantic, click": (
            *(sys.executable, "-c"),
            "import pandas, click; from pydantic import BaseModel",
        ),
    }.items():
        yield f"`{name}`", "", measure(*command, repeats=9), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3.12", help="for the peer's venv")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--cases", type=int, nargs="+", default=[200, 10_000, 100_000])
    options = parser.parse_args()
    peer = installed(PEER, options.folder / "peer", options.python) / "digline"
    print("| cases x 5 checks | peer | digline | peer / digline |\n|---|---|---|---|")
    for table in (start_up(), *(rows(peer, options.folder, cases) for cases in options.cases)):
        for row in table:
            print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
