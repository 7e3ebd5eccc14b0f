"""Finding out that a check whose numbers are promised agrees poorly with people."""

from contextlib import suppress

from digline.analysis.calibration.agreement.measure import agreement
from digline.analysis.calibration.agreement.result import POOR_KAPPA, Agreement, OutdatedAgreement
from digline.analysis.calibration.labels import passing_class
from digline.analysis.metrics.positive import declared_to_flag, names_a_quality, predicting_checks
from digline.errors import DiglineError
from digline.runs.rules import JudgeAgreement
from digline.runs.run import Run

_PASSING = frozenset({"pass", "passed", "ok", "good"})


def find_poor_agreement(run: Run, check: str) -> JudgeAgreement | None:
    """The check's agreement with people, if it is poor or known only under other rules.

    That is the one in the run's rules or the one with the run's own labels, whichever rests on
    more cases.
    """
    rule = run.header.rules.check(check)
    known = [rule.current_agreement]
    with suppress(DiglineError):  # no verdicts, or an undefined kappa
        if own := _measure_on_own_labels(run, check):
            known.insert(0, own.record)
    found = max(filter(None, known), key=lambda each: each.cases, default=None)
    if found is None and rule.agreement:
        return OutdatedAgreement(**rule.agreement.model_dump())
    return found if found and found.kappa < POOR_KAPPA else None


def _measure_on_own_labels(run: Run, check: str) -> Agreement | None:
    """None unless the labels are plainly about what this check decides."""
    classes, rules = run.cases["label"].dropna().unique().tolist(), run.header.rules
    if not classes or rules.check(check).flags is False:
        return None
    predicting = predicting_checks(run)
    if check in predicting:
        return agreement(run, check)
    declared = declared_to_flag(check, rules)
    if len(classes) != 2 or not (declared or (run.checks == [check] and not predicting)):
        return None
    # Where the names are pseudonyms, the judge is given the kinder reading.
    passing = passing_class(run, None)
    readings = (
        agreement(run, check, positive=each) for each in ([passing] if passing else classes)
    )
    found = max(readings, key=lambda each: each.kappa.value)
    graded = not run.counted(check)["score"].dropna().isin([0, 1]).all()
    if passing and graded and not names_a_quality(check, passing):
        return found  # a bare score beside yes and no, as `sweep` reads it
    # Other labels, such as the expected answer, agree with a check no more than chance does.
    return found if declared or passing in _PASSING or found.kappa.low > 0 else None
