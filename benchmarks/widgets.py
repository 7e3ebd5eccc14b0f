"""How long the widgets take to answer: python -m benchmarks.widgets [CASES ...]

Each time runs from a control's new value to the finished HTML, in the kernel. The browser's own
drawing is left out: it gets one page of rows whatever the size of the run. `features` times how
long each widget takes to open.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import chdir

import digline as dl
from digline.demo.screening import tables
from digline.widgets import ContractSliders, Explorer, Labeller, NoiseInspector, ThresholdSlider

TARGETS = {10_000: 150, 100_000: 500}  # milliseconds, by the number of cases
MORE_TEXT = " The rest of a note of realistic length." * 12


def timed(act: Callable[[object], object], values: Iterable[object]) -> list[tuple[float, float]]:
    """The wall and CPU milliseconds that each value takes."""
    times = []
    for value in values:
        wall, cpu = time.perf_counter(), time.process_time()
        act(value)
        times.append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))
    return times


def setting(control: object) -> Callable[[object], None]:
    return lambda value: setattr(control, "value", value)


def responses(cases: int) -> dict[str, list[tuple[float, float]]]:
    """Three checks and five samples of each case."""
    before, after = (dl.load(t.assign(output=t["output"] + MORE_TEXT)) for t in tables(cases))
    explorer = Explorer(dl.compare(before, after))
    tuning, contract = ThresholdSlider(before, "fit"), ContractSliders(before)
    inspector = NoiseInspector(before)
    labeller = Labeller(before, "fit", by="Benchmark")
    groups = ["graduate", "career break", "experienced", None]
    times = {
        "explorer: check": timed(setting(explorer.check), [*before.checks, None]),
        "explorer: group": timed(setting(explorer.group), groups),
        "explorer: change": timed(setting(explorer.change), ["broke", "fell", None, "changed"]),
        "explorer: search": timed(setting(explorer.search), ["c", "cv-1", "cv-12", ""]),
        "explorer: next page": timed(explorer.table.turn_to, range(1, 6)),
        "explorer: open a case": timed(explorer.table.pick, range(1, 6)),
        "threshold: slider": timed(setting(tuning.slider), [0.61, 0.7, 0.9, 0.2, 0.05]),
        "threshold: open a case": timed(tuning.changing.pick, range(5)),
        "labeller: give a label": timed(labeller.give, labeller.classes[:2] * 15),
        "noise: check": timed(setting(inspector.check), before.checks[::-1]),
        "noise: loss": timed(setting(inspector.loss), [0.001, 0.01, 0.1]),
        "contract: risk": timed(setting(contract.risk), [0.01, 0.02, 0.1, 0.2, 0.05]),
        "contract: basis": timed(setting(contract.basis), ["new_cases", "same_cases", "new_cases"]),
    }
    sizes = [50, 500, cases // 2, cases, 2 * cases]
    return times | {"contract: new cases": timed(setting(contract.new_cases), sizes)}


def main(sizes: list[int]) -> int:
    missed = 0
    print(f"{'cases':>8}  {'control':24}{'median':>8}{'worst':>8}{'worst CPU':>11}{'target':>8}")
    for cases in sizes:
        for control, times in responses(cases).items():
            wall, cpu = zip(*times, strict=True)
            target = TARGETS.get(cases)
            slow = target is not None and max(wall) > target
            missed += slow
            print(
                f"{cases:8,}  {control:24}{statistics.median(wall):8.0f}{max(wall):8.0f}"
                f"{max(cpu):11.0f}{target or '':>8}{'  MISSED' * slow}"
            )
    return int(missed > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # labels are saved at once
        sys.exit(main([int(each) for each in sys.argv[1:]] or list(TARGETS)))
