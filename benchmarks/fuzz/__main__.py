"""Feed digline damaged files for a while. Each must give a result or a DiglineError.

    python -m benchmarks.fuzz [--seconds N] [--seed N] [--only TARGET] [--finds DIR] [SAMPLE ...]

A find is another exception, a hang, a leap in memory, client text in an error, or a changed stored
file that verifies. The first input for each is saved in the folder of finds with its traceback,
and the exit code is then 1. Samples are further files of results, such as those in
../shared/formats. The limits on time and memory need Linux.
"""

import argparse
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import digline as dl
from benchmarks.fuzz.damage import CLIENT_TEXT
from benchmarks.fuzz.targets import TARGETS, Accepted, Target, Trial, results
from digline.readers.log_safety import for_a_log

LONGEST = 10  # seconds of CPU for one input
LARGEST_LEAP = 500 * 2**10  # kB of peak memory for one input
MOST_MEMORY = 6 * 2**30


class Hang(BaseException):
    """Not an Exception, so that no handler in digline takes it for the user's."""


def interrupt(*_: object) -> None:
    raise Hang


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def outcome(trial: Trial) -> tuple[str, str]:
    """`read` or `refused`; or the kind and place of a find, with its traceback."""
    result, peak = "read", peak_memory()
    for use in trial.uses:
        signal.setitimer(signal.ITIMER_PROF, LONGEST)
        try:
            with for_a_log():  # damage can move a text into the header, whose names a user may see
                use()
        except dl.DiglineError as error:
            if CLIENT_TEXT.lower() in str(error).lower():
                return f"leak-{place_of(error)}", traceback.format_exc()
            result = "refused"
        except Accepted:
            return f"accepted-{trial.path.name}", ""
        except (Exception, Hang) as error:
            return f"{type(error).__name__}-{place_of(error)}", traceback.format_exc()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return "memory" if peak_memory() - peak > LARGEST_LEAP else result, ""


def place_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [each for each in frames if Path(each.filename).is_relative_to(Path(dl.__file__).parent)]
    last = (ours or frames)[-1]
    return f"{Path(last.filename).stem}-{last.lineno}"


def fuzz(name: str, target: Target, seconds: float, seed: int, finds: Path) -> Counter[str]:
    chance, counts = random.Random(seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        trials = target(Path(scratch), chance)
        deadline = None
        for trial in trials:
            deadline = deadline or time.process_time() + seconds
            content = trial.path.read_bytes()
            result, details = outcome(trial)
            counts[result] += 1
            if result not in ("read", "refused"):
                kept = finds / name / result
                if not kept.exists():
                    kept.mkdir(parents=True)
                    (kept / trial.path.name).write_bytes(content)
                    (kept / "traceback").write_text(f"{trial.path}\n{details}", encoding="utf-8")
            if time.process_time() > deadline:
                break
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", type=Path)
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=TARGETS)
    parser.add_argument("--finds", type=Path, default=Path(tempfile.gettempdir(), "digline-finds"))
    options = parser.parse_args()
    targets = {name: TARGETS[name] for name in options.only or TARGETS}
    if options.samples:
        targets["samples"] = results(lambda _: [path.read_bytes() for path in options.samples])
    warnings.simplefilter("error")
    signal.signal(signal.SIGPROF, interrupt)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    found = False
    for name, target in targets.items():
        counts = fuzz(name, target, options.seconds, options.seed, options.finds)
        tally = ", ".join(f"{count:,} {result}" for result, count in counts.most_common())
        print(f"{name}: {counts.total():,} inputs; {tally}", flush=True)
        found = found or bool(counts.keys() - {"read", "refused"})
    sys.exit(found)


if __name__ == "__main__":
    main()
