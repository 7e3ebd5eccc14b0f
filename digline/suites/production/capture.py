"""A production log, judged by the checks that need no expected answer."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.runs.assembly import assemble
from digline.runs.header import Header
from digline.runs.run import Run
from digline.suites.checks.checklist import Checklist
from digline.suites.checks.judged import Rubric
from digline.suites.definition import Definition
from digline.suites.endpoints.base import Endpoint, Request
from digline.suites.production.drafts import Draft, Drafts, anonymize, draft_id
from digline.suites.production.log import BATCH, Log
from digline.suites.runner.evaluation import Evaluation, Sample
from digline.suites.runner.pool import Pool

_PARAPHRASE = (
    "Rewrite the message below in other words and in the same language. Keep what it asks for. "
    "Replace each name of a person, street address and reference number with an invented one. "
    "Reply with the rewritten message alone.\n\n<message>\n{}\n</message>"
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Capture(Shown):
    """The result of `Suite.capture`."""

    run: Run
    records: int
    """Records that were checked."""
    unchecked: int
    """Further records, to which no check applies."""
    failed: int
    """Records that failed a check."""
    drafts: int
    """New drafts; the other failures repeat a draft or a case."""
    unread_dates: bool
    """The log has dates that cannot be read, so the run has the time of the capture."""

    def _view(self) -> View:
        view = self.run._view()
        title = f"{self.failed:,} of {counted(self.records, 'record')} failed a check."
        drafts = f"That gives {counted(self.drafts, 'new draft case')}." * bool(self.failed)
        lines = [drafts, view.title, *view.lines]
        if self.unchecked:
            lines.append(f"No check applies to {counted(self.unchecked, 'other record')}.")
        if self.unread_dates:
            lines.append(
                "Some of the log's dates are unreadable or in the future, so the run is dated "
                "today. To date it, write them as 2026-03-31, or give --date."
            )
        return replace(view, title=title, lines=lines)


def capture(
    definition: Definition,
    pool: Pool,
    log: Log,
    *,
    paraphrase: bool,
    time: datetime | None,
) -> Capture:
    """Check the log in batches, keeping the text of the records that did not pass."""
    drafts = Drafts(definition.need_home("A capture"))
    checks = definition.checklist()
    if not any(each.check.type != "label" for each in checks.shared.values()):
        raise DiglineError(
            "The suite has no check that works without an expected answer. Declare one in "
            'suite.toml, such as `[checks.answered]` with `type = "no_question_or_refusal"`.'
        )
    judged = any(isinstance(check.scorer, Rubric) for check in checks.shared.values())
    judge = definition.open_judge() if judged or paraphrase else None
    known = drafts.ids() | {
        draft_id(anonymize(case.input), anonymize(case.context)) for case in definition.read_cases()
    }
    evaluation = Evaluation(pool, checks, judge)
    outputs = _samples(log, checks)
    if judged:  # a fault anywhere in the log is refused before any call is paid for
        outputs = iter(list(outputs))
        time = time or log.last_time()
    new: dict[str, Draft] = {}
    checked = failed = 0
    with progress("Reading the log", unit="record") as bar:
        while batch := list(islice(outputs, BATCH)):
            for output, names in _failures(evaluation, batch):
                failed += 1
                draft = _draft(output, names)
                if draft.id not in known:
                    new.setdefault(draft.id, draft)
            checked += len(batch)
            bar.update(len(batch))
    if not checked:
        raise DiglineError(
            f"{log.name}: it has no record that one of the suite's checks applies to."
        )
    time = time or log.last_time()
    if paraphrase and judge:
        new |= _paraphrase(new, pool, judge)
    header = definition.header(checks, None, judge if judged else None)
    header = replace(header, kind="capture", time=time or header.time)
    run = definition.store(evaluation.run(header))
    drafts.add(list(new.values()))
    return Capture(
        run=run,
        records=checked,
        unchecked=log.records - checked,
        failed=failed,
        drafts=len(new),
        unread_dates=log.has_dates and time is None,
    )


def _draft(output: Sample, failed: tuple[str, ...]) -> Draft:
    input, context = anonymize(output.task.case.input), anonymize(output.task.case.context)
    said = anonymize(output.reply.output)
    id = draft_id(input, context)
    return Draft(id=id, input=input, context=context, output=said, failed=failed)


def _failures(
    evaluation: Evaluation, batch: list[Sample]
) -> Iterator[tuple[Sample, tuple[str, ...]]]:
    rows, verdicts = evaluation.score(batch)
    status = assemble(rows, Header(rules=evaluation.rules())).verdicts["status"]
    failing: dict[int, dict[str, None]] = {}
    for position in status.index[status == "fail"]:
        failing.setdefault(verdicts[position].output, {})[verdicts[position].check.name] = None
    unpassed = [verdicts[position] for position in status.index[status.isin(["fail", "error"])]]
    kept = [batch[at] for at in dict.fromkeys(verdict.output for verdict in unpassed)]
    evaluation.keep_cases(output.task.case for output in kept)
    evaluation.keep_outputs(kept)
    evaluation.keep_reasons(batch, unpassed)
    return ((batch[at], tuple(names)) for at, names in failing.items())


def _samples(log: Log, checks: Checklist) -> Iterator[Sample]:
    """A request that comes again is another sample of the same case."""
    seen: Counter[str] = Counter()
    for case, reply in log:
        if (task := checks.without_answers(case, reply)).checks:
            yield Sample(task, seen[case.id], reply)
        seen[case.id] += 1


def _paraphrase(drafts: Mapping[str, Draft], pool: Pool, model: Endpoint) -> dict[str, Draft]:
    """Inputs that are prose, in the model's words. One that it fails on stays as it was."""
    prose = [draft for draft in drafts.values() if isinstance(draft.input, str)]
    prompts = [_PARAPHRASE.format(draft.input) for draft in prose]
    replies = pool.ask("judge", model, [Request.plain((), prompt) for prompt in prompts])
    return {
        draft.id: draft.model_copy(update={"input": anonymize(reply.output.strip())})
        for draft, reply in zip(prose, replies, strict=True)
        if reply.output.strip() and "<message>" not in reply.output
    }
