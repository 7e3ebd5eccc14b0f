"""What a run must be to become a reference. Each function refuses one kind of run."""

from collections.abc import Sequence

from digline.analysis.commitments.check import check_commitments
from digline.analysis.commitments.counting import metric_of
from digline.analysis.commitments.naming import metric_in, spell
from digline.analysis.gate.metric_rows import find_limit
from digline.analysis.pooling import find_asked_otherwise
from digline.clients.folder import SUITE_FILE
from digline.clients.store.suite import SuiteStore
from digline.display import numbers
from digline.errors import DiglineError
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.rules import DESCRIPTIVE
from digline.runs.run import Run
from digline.runs.storage.travelling import Stored


def check_one_system(stored: Sequence[Stored]) -> None:
    first, *others = records = [each.record for each in stored]
    if len({record.id for record in records}) < len(records):
        raise DiglineError("A run is named twice. It is no repeat of itself: name it once.")
    for record in records:
        if not record.finished or record.kind == "capture":
            what = "a production capture" if record.finished else "unfinished"
            raise DiglineError(f"Run {record.id} is {what}. Promote a whole run of the suite.")
    for other in others:
        differing = [
            field
            for field in ("model", "prompts", "settings", "commit")
            if getattr(first, field) != getattr(other, field)
        ]
        if first.code and first.code == other.code and "commit" in differing:
            differing.remove("commit")
        if differing:
            raise DiglineError(
                f"Runs {first.id} and {other.id} are of different systems: they differ in "
                f"{' and '.join(differing)}. A reference pools repeats of one system only."
            )


def check_same_rules(runs: Sequence[Run]) -> None:
    first, *others = runs
    for other in others:
        both = first.cases.merge(other.cases, on="case_id")
        differing = {
            "rules": first.header.rules != other.header.rules
            or set(first.checks) != set(other.checks),
            "labels, expected values or questions": find_asked_otherwise(first, other)
            or any(
                (both[f"{name}_x"].fillna("") != both[f"{name}_y"].fillna("")).any()
                for name in ("label", "expectation")
            ),
            "cases": both.empty,
        }
        if what := next((name for name, differs in differing.items() if differs), None):
            raise DiglineError(
                f"Runs {first.header.id} and {other.header.id} were judged with different {what}. "
                "A reference pools repeats with the same checks, thresholds, judges and labels."
            )


def check_rules_apply(store: SuiteStore, run: Run) -> None:
    """A misspelt check would freeze a rule that never applies."""
    checks = run.checks
    known = {*checks, *store.file.ignore}
    for name, spec in store.file.checks.items():
        if name not in known and spec.rule().model_fields_set - {*DESCRIPTIVE}:
            raise DiglineError(
                f"{SUITE_FILE} has rules for the check {name!r}, and run {run.header.id} has no "
                f"such check. Correct or remove that table; the checks are {', '.join(checks)}."
            )


def _awaited(run: Run) -> list[str]:
    """The cases that owe a label. A suite with no labels may rest on its other checks."""
    rules = run.header.rules
    of_labels = (metric_of(each).needs_labels for each in rules.commitments)
    needed = run.cases["label"].notna().any() or any(of_labels) or run.counted().empty
    return run.unlabelled.tolist() if needed else []


def unjudged_cases(run: Run) -> set[str]:
    cells = run.by_case()
    return {*cells["case_id"][cells["judged"] == 0].tolist(), *_awaited(run)}


def check_judged(run: Run) -> None:
    if waiting := len(_awaited(run)):
        raise DiglineError(
            f"In run {run.header.id}, labels are still to come for "
            f"{numbers.share_of(waiting, len(run.cases))} cases. Add them with `digline label`, "
            'or suspend those cases with --suspend-unjudged --reason "...".'
        )
    if run.counted().empty:
        raise DiglineError(
            f"Every case of run {run.header.id} would be suspended, which leaves nothing to "
            "compare with. Run the suite again."
        )
    if unjudged := sorted(unjudged_cases(run)):
        shown = ", ".join(filter(is_pseudonym, unjudged[:5])) + (", ..." if unjudged[5:] else "")
        raise DiglineError(
            f"In run {run.header.id}, {numbers.share_of(len(unjudged), len(run.cases))} cases "
            f"could not be judged ({shown}). Run them again, or suspend them with "
            '--suspend-unjudged --reason "...".'
        )


def check_limits_kept(run: Run) -> None:
    table = check_commitments(run, run.header.rules.commitments)
    for row in table[~table["kept"]].to_dict("records"):
        if not row["total"]:
            raise DiglineError(
                f"Run {run.header.id} breaches a commitment: its {row['metric'].replace('_', ' ')} "
                f"is undefined, as no case counts towards it. In {SUITE_FILE}, spell the "
                "commitment's check, class and group exactly as the results do."
            )
        metric, limit = metric_in(row), find_limit(row)
        counts = f" ({numbers.share_of(row['count'], row['total'])})" * metric.is_rate
        raise DiglineError(
            f"Run {run.header.id} breaches a commitment: {metric.label.replace('_', ' ')} is "
            f"{spell(row['value'], row)}{counts}, and the {limit} is {spell(row[limit], row)}. "
            f"Improve the system, or agree another {limit} in {SUITE_FILE}."
        )
