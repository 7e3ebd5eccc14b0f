"""False alarms and power of the gate: the share of each outcome, against the targets.

python -m benchmarks.gate [--trials 1000] [--only PATTERN]

Every trial goes through `digline.compare`. The rows on real repeats need ../shared.
"""

from benchmarks.gate_scenarios import OUTCOMES, scenarios
from benchmarks.simulation import print_table, seeded


def measure(scenario, trials):
    """The share of trials with each outcome."""
    rng = seeded(scenario.name)
    numbers = range(trials if scenario.drawn else scenario.pairs)
    found = [scenario.trial(rng, *[number] * bool(scenario.pairs)) for number in numbers]
    return {outcome: found.count(outcome) / len(found) for outcome in OUTCOMES}


def row(name, trials):
    (scenario,) = (each for each in scenarios() if each.name == name)
    shares = measure(scenario, trials)
    targets = [
        f"{outcome} {bound} {target:.0%}"
        for bound, each in (("at least", scenario.at_least), ("at most", scenario.at_most))
        for outcome, target in each.items()
    ]
    missed = " MISSED" * bool(scenario.misses(shares, trials))
    cells = (
        scenario.name,
        "; ".join(targets) + missed,
        *(f"{each:.1%}" for each in shares.values()),
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    names = [each.name for each in scenarios()]
    print_table(__doc__, ("scenario", "target", *OUTCOMES), names, row)
