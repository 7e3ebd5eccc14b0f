"""Which checks judge which case, and the rules that a run of them records."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from digline.errors import DiglineError
from digline.readers.names import digest
from digline.runs.items.matching import Matcher
from digline.runs.rules import CheckRule
from digline.suites.cases.case import Case, generated_id
from digline.suites.checks.base import Check, Scorer, Unusable, is_model
from digline.suites.checks.case_checks import CaseChecks, applies_to, kind_of
from digline.suites.checks.judged import FAITHFULNESS, FORMAT, INSTRUCTION, Rubric
from digline.suites.checks.registry import OPTIONS
from digline.suites.fingerprint import fingerprint
from digline.suites.reply import Reply
from digline.suites.values import as_text, normalize_text


class BoundCheck(NamedTuple):
    """A check that is ready to score."""

    name: str
    scorer: Scorer | Rubric
    threshold: float | None
    check: Check
    declared_as: str
    """Its name in the suite, which is `name` without a turn's number."""
    needs_retrieved: bool = False
    """It gives no verdict on a reply that does not say what was retrieved."""


class Task(NamedTuple):
    case: Case
    checks: Sequence[BoundCheck]
    expectation: str | None = None
    """A digest of what the case itself brings to its checks."""
    criteria: str | None = None
    """A digest of what else an edit could make easier while the case keeps its id."""


class Checklist:
    """A suite's checks, bound to its cases."""

    def __init__(self, checks: Mapping[str, Check], *, has_judge: bool = False) -> None:
        self.declared, self.has_judge, self.cases = dict(checks), has_judge, CaseChecks(checks)
        self.shared = {
            name: self._bind(name, check, f"Check {name!r}")
            for name, check in self.cases.shared.items()
        }
        self.in_use: dict[str, BoundCheck] = {}
        self._fingerprints: dict[int, tuple[Any, Any]] = {}
        """By `id`, as a callable may be unhashable. Each is kept, so that its id stays its own."""
        # Before any call, which may change what a function reads.
        self._scorings = {name: self._scoring(check) for name, check in self.declared.items()}

    def tasks(self, cases: Sequence[Case]) -> list[Task]:
        fixed_contexts = any(case.context for case in cases)
        tasks = [
            self._task(case, fixed_contexts=fixed_contexts) for case in cases if not case.suspended
        ]
        if not tasks:
            raise DiglineError(
                "There is no case to run: all are suspended."
                if cases
                else "The suite has no cases here. Give --cases and --command; in CI, every time, "
                "since a fresh clone lacks the private/ folder that remembers them."
            )
        used = {check.declared_as for check in self.in_use.values()}
        for name in self.cases.typed.keys() - used if len(tasks) == len(cases) else ():
            source, turn = kind_of(self.declared[name]).source, self.declared[name].turn
            if turn is not None and not any(case.has_turn(turn) for case in cases):
                raise DiglineError(f"Check {name!r}: no case has a turn {turn}. Correct `turn`.")
            raise DiglineError(
                f"Check {name!r} applies to no case. Give it a `value` in the setup file"
                + (f", or give the cases `{source}`." if source else ".")
            )
        return tasks

    def without_answers(self, case: Case, reply: Reply) -> Task:
        """The case with the checks that need no expected answer."""
        retrieved = reply.retrieved is not None
        checks = [b for b in self.shared.values() if applies_to(b.check, case, retrieved=retrieved)]
        return self._register(Task(case, checks))

    def _task(self, case: Case, *, fixed_contexts: bool) -> Task:
        own = self.cases.of(case)
        shared = [b for name, b in self.shared.items() if name not in own]
        bound = [b for b in shared if applies_to(b.check, case, retrieved=not fixed_contexts)]
        # Among cases with a context, one without is judged only if its reply brings passages.
        optional = [
            b for b in shared if b not in bound and applies_to(b.check, case, retrieved=True)
        ]
        bound += [self._bind(n, check, f"{case.place}, check {n!r}") for n, check in own.items()]
        for number, turn in enumerate(case.turns, 1):
            for name, check in self.cases.of(turn, is_turn=True).items():
                of_turn = own[f"{name}-turn-{number}"] = check.model_copy(update={"turn": number})
                made = self._bind(name, of_turn, f"{turn.place}, check {name!r}")
                bound.append(made._replace(name=f"{name}-turn-{number}"))
        if case.label is not None and not own and not any(map(_may_use_label, bound)):
            name, implied = self.cases.free_name("label", {}), Check(type="label")
            if not bound:  # stored references hold its digest only where it stood alone
                own[name] = implied
            bound.append(self._bind(name, implied, case.place))
        bound += [check._replace(needs_retrieved=bool(bound)) for check in optional]
        if not bound:
            case.refuse(
                "no check applies to it. Give it `expected`, `criteria`, a `label` or "
                "`checks`, or give the suite a check."
            )
        expected: dict[str, Any] = {n: self._expectation(n, check) for n, check in own.items()}
        uncovered = self.cases.reads_expected and all(
            c.value != case.expected for c in own.values()
        )
        if uncovered and case.expected is not None:
            expected[""] = normalize_text(as_text(case.expected)).strip()
        expectation = digest(expected)[:16] if expected else None
        return self._register(Task(case, bound, expectation, self._criteria(case)))

    def _criteria(self, case: Case) -> str | None:
        if not (case.has_own_id or self.cases.reads_vars):
            return None
        read = [each.vars for each in (case, *case.turns) if self.cases.reads_vars]
        return digest([generated_id(case.input, ""), *read])[:16]

    def _bind(self, name: str, check: Check, place: str) -> BoundCheck:
        kind = kind_of(check)
        if check.use_judge is None and "use_judge" in kind.options:
            check = check.model_copy(update={"use_judge": self.has_judge})
        try:
            scorer = kind.build(check)
        except Unusable as problem:
            raise DiglineError(f"{place}: {problem}.") from None
        threshold = kind.threshold if check.threshold is None else check.threshold
        return BoundCheck(name, scorer, threshold, check, name)

    def _expectation(self, name: str, check: Check) -> list[Any]:
        # A threshold that the suite declares is a rule, and is compared as one.
        declared = self.declared[name].threshold if name in self.declared else None
        return [self._scoring(check), check.threshold if declared is None else None]

    def _scoring(self, check: Check) -> list[Any]:
        """Everything about a check that decides its score."""
        value = check.value
        if callable(value):
            value = self._fingerprint(value)
        elif isinstance(value, str):
            value = normalize_text(value).strip()
        options = [getattr(check, option) for option in OPTIONS]
        # Stored references hold digests of the first five alone, so the rest count only where set.
        later = {name: each for name, each in zip(OPTIONS[5:], options[5:], strict=True) if each}
        if check.type == "fields":
            later["matching"] = Matcher(check.matching).digest
        return [check.type, value, *options[:5], *later.items()]

    def _fingerprint(self, code: Any) -> Any:
        """Of a function or a model. It reads the whole file, and every case may name the same."""
        if id(code) not in self._fingerprints:
            if is_model(code):
                found = [code.model_json_schema(), fingerprint(code)]
            else:
                found = fingerprint(code)
            self._fingerprints[id(code)] = code, found
        return self._fingerprints[id(code)][1]

    def _register(self, task: Task) -> Task:
        for check in task.checks:
            self.in_use[check.name] = check
        return task

    def needs_judge(self) -> bool:
        return any(isinstance(check.scorer, Rubric) for check in self.in_use.values())

    def rules(self, judge: str | None, directed: Collection[str] = ()) -> dict[str, CheckRule]:
        """The rule of each check in use.

        `judge` is the identity of the suite's judge, and `directed` names the Python checks that
        gave only passes and fails.
        """
        rules = {}
        for name, bound in self.in_use.items():
            check = self.declared.get(bound.declared_as) or Check()
            judged = isinstance(bound.scorer, Rubric)
            asked = [judge, INSTRUCTION, FORMAT, FAITHFULNESS] if judged else None
            scoring = self._scorings.get(bound.declared_as) or self._scoring(check)
            known = {"judge": digest([scoring, asked])}
            if check.direction is None and (bound.check.type != "python" or name in directed):
                known["direction"] = "higher"
            rules[name] = check.rule().model_copy(update=known)
        return rules

    def rubrics(self) -> dict[str, str]:
        """The criteria that the whole suite shares, by check."""
        return {
            name: bound.scorer.criteria
            for name, bound in self.shared.items()
            if isinstance(bound.scorer, Rubric)
        }


def _may_use_label(bound: BoundCheck) -> bool:
    """Whether a check reads the label, or gives a score that labels may be there to calibrate."""
    return bound.check.type in ("label", "python") or bound.threshold is not None
