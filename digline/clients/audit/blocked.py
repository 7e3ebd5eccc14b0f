"""The runs of a period that their own comparison does not clear, and what that means for it.

The trend does not follow groups, single cases, errors or budgets, so a statement compares each
run as well. Twelve comparisons at `alpha` each would turn a third of unchanged years red. A loss
is therefore taken as real only at the share of `alpha` that the trend leaves over.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import combinations

from digline.analysis.gate import Comparison, Finding
from digline.analysis.gate.comparison import apply_gate
from digline.analysis.gate.findings import RULES, Outcome, check_phrase, outcome_of
from digline.analysis.gate.key_points import rank
from digline.clients.approvals.chain import approved_ids
from digline.clients.audit.measuring import Measuring
from digline.clients.audit.period import month_of
from digline.clients.audit.repeated import judge_what_is_new
from digline.clients.audit.timeline import HORIZON, last_of_each_day
from digline.clients.audit.trend import is_owed
from digline.clients.store.pooled import pool_measurements
from digline.display.view import records
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.runs.storage.records import RunRecord
from digline.stats.tuning import TREND_SINGLE_RUN_SHARE


@dataclass(frozen=True, kw_only=True)
class Blocked:
    """A run whose comparison is `worse` or `inconclusive`, its commitments aside."""

    time: datetime
    findings: Sequence[Finding]
    """The most important first."""
    state: str
    """What it makes of a statement. One that leaves it `kept` is still listed."""
    is_accepted: bool
    """Whether the run became a reference."""

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.findings)

    @property
    def is_cleared(self) -> bool:
        """Whether it could have been chance, and later runs were free of it."""
        return self.state == "kept" and not self.is_accepted


@dataclass(frozen=True, kw_only=True)
class _Compared:
    record: RunRecord
    findings: Sequence[Finding]
    """Those that block."""
    is_real: bool
    """A declared limit is broken, or chance would hardly give the loss in a whole horizon."""
    is_fresh: bool
    cases: int
    """Of a fresh sample, those that are new."""

    @property
    def has_gaps(self) -> bool:
        """Whether it could not be compared in full."""
        return any(RULES[each.code] == 3 for each in self.findings)

    @property
    def losses(self) -> set[tuple[object, ...]]:
        """The subjects in which something fell."""
        return {_subject(each) for each in self.findings if RULES[each.code] != 3}

    @property
    def subjects(self) -> set[tuple[object, ...]]:
        return set(map(_subject, self.findings))


def find_blocked(
    measuring: Measuring, runs: Sequence[RunRecord], low: Collection[str | None]
) -> list[Blocked]:
    """Among these runs of one reference, in order. Only a run of its own kind clears another.

    `low` has the ids of the runs in which the trend has shown a fall to be real.
    """
    series: dict[tuple[str, bool], list[_Compared]] = {}
    for record in runs:
        run = measuring.open_run(record.id)
        each = _compare(record, run, [run], measuring)
        if record.id in low and outcome_of(each.findings) == "worse":
            each = replace(each, is_real=True)
        series.setdefault((record.kind, each.is_fresh), []).append(each)
    accepted, found = approved_ids(measuring.store.approvals), []
    for (_, is_fresh), compared in series.items():
        if not is_fresh:
            compared = last_of_each_day(compared, lambda each: each.record.time)
        compared = _confirmed(compared, measuring)
        for at, each in enumerate(compared):
            if each.findings:
                is_accepted = each.record.id in accepted
                state = "kept" if is_accepted else _state_of(each, compared[at + 1 :])
                found.append(
                    Blocked(
                        time=each.record.time,
                        findings=each.findings,
                        state=state,
                        is_accepted=is_accepted,
                    )
                )
    return sorted(found, key=lambda each: each.time)


def _state_of(run: _Compared, later: Sequence[_Compared]) -> str:
    is_cleared = _is_cleared(run, later)
    if run.is_real and not is_cleared:
        return "falling"
    # What a fresh sample lacks, no other sample supplies.
    again = [each for each in later if month_of(each.record.time) == month_of(run.record.time)]
    if run.has_gaps and (run.is_fresh or not again):
        return "incomplete"
    if run.is_real:
        return "recovered"
    return "kept" if is_cleared else "unsettled"


def _is_cleared(run: _Compared, later: Sequence[_Compared]) -> bool:
    """Whether later runs, of at least half as many cases, are free of what it found."""
    cases = sum(each.cases for each in later if not (each.has_gaps or each.subjects & run.subjects))
    return cases > 0 and 2 * cases >= run.cases


def _subject(finding: Finding) -> tuple[object, ...]:
    """Its check, and any class, field or group. A NaN would equal nothing."""
    parts = (finding.values.get(name) for name in ("answer", "group"))
    return finding.check, *(each for each in parts if isinstance(each, str))


def _confirmed(series: list[_Compared], measuring: Measuring) -> list[_Compared]:
    """A loss that comes back is real if all the runs together show it at the same low risk."""
    doubted = [each for each in series if not each.is_real]
    if not any(one.losses & other.losses for one, other in combinations(doubted, 2)):
        return series
    runs = [measuring.open_run(each.record.id) for each in series]
    try:
        pooled = pool_measurements(runs, new_cases=series[0].is_fresh)
    except DiglineError:  # another judge, which the runs' own findings name
        return series
    whole = _compare(series[-1].record, pooled, runs, measuring)
    real = whole.losses if whole.is_real else set()
    return [replace(each, is_real=True) if each.losses & real else each for each in series]


def _compare(record: RunRecord, run: Run, runs: Sequence[Run], measuring: Measuring) -> _Compared:
    """`run` is the record's own, or else the pool of `runs`."""
    reference = measuring.reference
    rules = reference[0].header.rules
    if record.kind == "capture":
        rules = rules.model_copy(update={"new_cases": True})

    def gate(candidate: Run, new_cases: bool | None) -> Comparison:
        said = rules if new_cases is None else rules.model_copy(update={"new_cases": new_cases})
        return apply_gate(reference, candidate, said, (), new_cases=new_cases)

    try:
        comparison = judge_what_is_new(gate(run, None), runs, measuring.repeated, gate)
    except DiglineError:  # `compare` says why, in words for a developer
        refused = [Finding("nothing_in_common.refused")]
        return _Compared(record=record, findings=refused, is_real=False, is_fresh=True, cases=0)
    findings = list(_blocking(comparison, run))
    broken = {RULES[each.code] for each in findings}
    is_rare = comparison.p_value <= rules.alpha * TREND_SINGLE_RUN_SHARE / HORIZON
    repeats = None if comparison.paired else measuring.repeated.get(record.id)
    return _Compared(
        record=record,
        findings=findings,
        is_real=1 in broken or (2 in broken and is_rare),
        is_fresh=not comparison.paired,
        cases=record.cases - (len(repeats.ids) if repeats else 0),
    )


def _blocking(comparison: Comparison, run: Run) -> Iterator[Finding]:
    for kind in rank([each for each in comparison.findings if each.outcome != "note"]):
        for each in kind:
            if each.key == "loss.groups":
                yield from _name_groups(comparison, str(each.check))
            elif RULES[each.code] != 3 or is_owed(each, run):
                yield each


def _name_groups(comparison: Comparison, check: str) -> Iterator[Finding]:
    """A comparison counts its lost groups in a finding, and names them in a table."""
    table = comparison.groups
    metric = comparison.checks["measure"][check]
    unit = "rate" if metric == "pass_rate" else "score"
    phrase = check_phrase(check, comparison.rules.check(check).title) | {"what": metric}
    for row in records(table[(table["check"] == check) & table["beyond_noise"]]):
        figures = {f"{side}_{unit}": float(row[side]) for side in ("before", "after")}
        yield Finding(f"loss.metric.{unit}", check, phrase | figures | {"group": row["group"]})
