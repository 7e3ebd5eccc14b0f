"""Asking the target, scoring its replies, and gathering the verdicts into a Run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from digline.display.progress import progress
from digline.runs.assembly import assemble
from digline.runs.header import Header
from digline.runs.rules import Rules
from digline.runs.run import Run
from digline.runs.tables import CASES, PAYLOAD, VERDICTS, conform
from digline.suites.cases.case import Case
from digline.suites.checks.base import PASSED, Failed, Score, error_score
from digline.suites.checks.case_checks import kind_of
from digline.suites.checks.checklist import BoundCheck, Checklist, Task
from digline.suites.checks.judged import REMINDER, SCHEMA, Question, Rubric
from digline.suites.checks.tools import UNLISTED
from digline.suites.checks.well_formed import is_empty
from digline.suites.endpoints.base import Endpoint, Request
from digline.suites.reply import Reply, failure
from digline.suites.runner.conversation import ask_cases
from digline.suites.runner.pool import Pool
from digline.suites.values import as_text, to_json

Text = tuple[str, str | None, int | None, str, str]
_CASE_TEXTS = ("input", "context", "expected", "criteria", "relevant_ids")
_OF_CASE = ("case_id", "label", "group", "cluster", "expectation")
_OF_CALL = (*_OF_CASE, "criteria", "sample", "confirmation", "cost", "latency")
_OF_VERDICT = ("check", "threshold", "score", "predicted", "judge_sample", "counts")


class Sample(NamedTuple):
    task: Task
    sample: int
    reply: Reply
    confirmation: bool = False


class Verdict(NamedTuple):
    output: int
    """Its position among the outputs that were scored together."""
    check: BoundCheck
    score: Score
    judge_sample: int = 0


class Evaluation:
    """The verdicts and the payload of one run, as they come in."""

    def __init__(self, pool: Pool, checks: Checklist, judge: Endpoint | None) -> None:
        self.pool, self.checks, self.judge = pool, checks, judge
        self._rows: list[pd.DataFrame] = []
        self._texts: list[Text] = []
        self._described: set[str] = set()
        self._served: dict[str, set[str]] = {"served_model": set(), "judge.served_model": set()}
        self._undirected: set[str] = set()
        self._lists_calls = False

    def ask(
        self,
        target: Endpoint,
        tasks: Sequence[Task],
        samples: Iterable[int],
        *,
        again: bool = False,
    ) -> list[Sample]:
        """Ask about every task once for each sample. `again` marks confirmation samples."""
        asked = [(task, sample) for sample in samples for task in tasks]
        replies = ask_cases(self.pool, target, [(t.case, n) for t, n in asked], again=again)
        return [Sample(*each, reply, again) for each, reply in zip(asked, replies, strict=True)]

    def score(self, outputs: Sequence[Sample]) -> tuple[pd.DataFrame, list[Verdict]]:
        """Judge the outputs, keep the rows for the run, and return them with their verdicts."""
        verdicts: list[Verdict] = []
        questions: list[tuple[int, BoundCheck, Question]] = []
        instruction = self.judge.template if self.judge else None
        self._lists_calls |= any(each.reply.reports_calls for each in outputs)
        with progress("Checking", total=len(outputs), unit="output") as bar:
            for at, (task, _, reply, _) in enumerate(outputs):
                self._note_models("served_model", reply.turns or [reply])
                for check in task.checks:
                    if check.needs_retrieved and reply.retrieved is None:
                        continue
                    result = _apply(check, task.case, reply, instruction)
                    if check.check.type == "tools" and result == PASSED and not self._lists_calls:
                        result = error_score(UNLISTED)
                    if isinstance(result, Question):
                        questions.append((at, check, result))
                    else:
                        verdicts.append(Verdict(at, check, result))
                        if not result.directed:
                            self._undirected.add(check.name)
                bar.update()
        if questions:
            verdicts += self._ask_judge(questions, outputs)
            verdicts.sort(key=lambda verdict: verdict.output)
        self._rows.append(_rows(outputs, verdicts))
        return self._rows[-1], verdicts

    def _ask_judge(
        self, questions: Sequence[tuple[int, BoundCheck, Question]], outputs: Sequence[Sample]
    ) -> list[Verdict]:
        """A reply that has no single reading is asked for once more."""
        assert self.judge is not None
        asked = [(*each, n) for each in questions for n in range(self.pool.plan.judge_samples)]
        verdicts = []
        for reminder in ("", f"\n\n{REMINDER}"):
            requests = [
                Request.plain(
                    (outputs[at].task.case.id, outputs[at].sample, check.name, repeat),
                    question.prompt + reminder,
                    SCHEMA,
                )
                for at, check, question, repeat in asked
            ]
            replies = self.pool.ask("judge", self.judge, requests) if requests else []
            self._note_models("judge.served_model", replies)
            unread = []
            for each, reply in zip(asked, replies, strict=True):
                at, check, question, repeat = each
                score = question.read(reply, check.threshold or 0.5)
                if math.isnan(score.value) and not (reply.error or reminder):
                    unread.append(each)
                else:
                    verdicts.append(Verdict(at, check, score, repeat))
            asked = unread
        return verdicts

    def _note_models(self, role: str, replies: Iterable[Reply]) -> None:
        for reply in replies:
            if reply.model:
                self._served[role].add(reply.model)

    def add(self, outputs: Sequence[Sample]) -> None:
        """Score the outputs, and keep all their text."""
        _, verdicts = self.score(outputs)
        self.keep_outputs(outputs)
        self.keep_reasons(outputs, verdicts)

    def keep_cases(self, cases: Iterable[Case]) -> None:
        for case in cases:
            if case.id in self._described:
                continue
            self._described.add(case.id)
            for field in _CASE_TEXTS:
                if text := as_text(getattr(case, field)):
                    self._texts.append((case.id, None, None, field, text))

    def keep_outputs(self, outputs: Iterable[Sample]) -> None:
        for task, sample, reply, _ in outputs:
            field, text = ("error", reply.error) if reply.error else ("output", reply.output)
            self._texts.append((task.case.id, None, sample, field, text))
            if reply.reports_calls or reply.turns or reply.retrieved is not None:
                record = reply.to_record()
                for field in ("turns",) if reply.turns else ("tool_calls", "retrieved"):
                    if record[field] is not None:
                        text = to_json(record[field]).decode()
                        self._texts.append((task.case.id, None, sample, field, text))

    def keep_reasons(self, outputs: Sequence[Sample], verdicts: Iterable[Verdict]) -> None:
        for at, check, score, _ in verdicts:
            if score.reason:
                task, sample, *_ = outputs[at]
                field = "error" if math.isnan(score.value) else "reason"
                self._texts.append((task.case.id, check.name, sample, field, score.reason))

    def rules(self) -> Rules:
        """The rules of the checks in use, as far as their scores have shown them."""
        directed = self.checks.in_use.keys() - self._undirected
        judge = self.judge.identity() if self.judge else None
        return Rules(checks=self.checks.rules(judge, directed))

    def run(self, header: Header, suspended: Mapping[str, str] | None = None) -> Run:
        """The run, whose header gains what only the replies could tell."""
        texts = list(self._texts)
        served = {role: ", ".join(sorted(names)) for role, names in self._served.items() if names}
        header = replace(
            header,
            settings={**header.settings, **served},
            rules=header.rules.model_copy(update={"checks": self.rules().checks}),
        )
        return assemble(
            pd.concat(self._rows, ignore_index=True),
            header,
            payload=lambda: conform(pd.DataFrame(texts, columns=list(PAYLOAD)), PAYLOAD),
            suspended=suspended,
        )


def _apply(
    check: BoundCheck, case: Case, reply: Reply, instruction: str | None
) -> Score | Question:
    """The score, or the question with which to ask the judge for it."""
    if check.check.turn is not None:
        case, reply = case.at_turn(check.check.turn, reply)
    if reply.error and check.check.type != "fields":
        return Score(math.nan)
    result = _score(check, case, reply, instruction)
    fails = isinstance(result, Score) and result.directed and result.value == 0
    kind = kind_of(check.check)
    if not fails and kind.searches_text:
        turns = zip(case.turns, reply.turns, strict=False) if kind.every_turn else ()
        earlier = list(turns)[:-1]
        if any(_lacks_an_answer(*each) for each in (*earlier, (case, reply))):
            return error_score("empty reply")
    return result


def _lacks_an_answer(case: Case, reply: Reply) -> bool:
    if reply.output.strip() or reply.tool_calls:
        return False
    return case.expected is None or not is_empty(case.expected)


def _score(
    check: BoundCheck, case: Case, reply: Reply, instruction: str | None
) -> Score | Question:
    try:
        if isinstance(check.scorer, Rubric):
            return check.scorer.question(instruction, case, reply)
        if reply.turns and kind_of(check.check).every_turn:
            return min((check.scorer(case, each) for each in reply.turns), key=lambda s: s.value)
        return check.scorer(case, reply)
    except Failed as reason:
        return Score(0.0, str(reason))
    except (Exception, SystemExit) as error:
        return error_score(failure(f"the check raised {type(error).__name__}", error))


def _rows(outputs: Sequence[Sample], verdicts: Sequence[Verdict]) -> pd.DataFrame:
    calls = [
        (c.id, c.label, c.group, c.cluster, expected, criteria, n, again, r.cost, r.latency)
        for (c, _, expected, criteria), n, r, again in outputs
    ]
    scores = [
        (
            c.name,
            1.0 if s.counts and c.threshold is None else c.threshold,
            s.value,
            s.predicted,
            n,
            s.counts,
        )
        for _, c, s, n in verdicts
    ]
    of_call = _table(calls, _OF_CALL).take([verdict.output for verdict in verdicts])
    return pd.concat([of_call.reset_index(drop=True), _table(scores, _OF_VERDICT)], axis=1)


def _table(rows: Sequence[tuple[Any, ...]], names: Sequence[str]) -> pd.DataFrame:
    types = {name: {**VERDICTS, **CASES}[name][0] for name in names}
    return pd.DataFrame(rows, columns=list(names), dtype=object).astype(types)
