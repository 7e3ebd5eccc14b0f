"""A production log, judged by the checks that need no expected answer."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.display.wording import counted
from digline.errors import DiglineError
from digline.files import StrPath
from digline.runs.assembly import assemble
from digline.runs.header import Header
from digline.runs.run import Run
from digline.suites.cases.case import Case
from digline.suites.checks.checklist import Checklist
from digline.suites.checks.judged import Rubric
from digline.suites.definition import Definition
from digline.suites.endpoints.base import Endpoint, Request
from digline.suites.production.drafts import Draft, Drafts, anonymize, draft_id
from digline.suites.production.log import BATCH, last_time, read_log
from digline.suites.reply import Reply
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
    failed: int
    """Records that failed a check."""
    drafts: int
    """New drafts; the other failures repeat a draft or a case."""

    def _view(self) -> View:
        view = self.run._view()
        title = f"{self.failed:,} of {counted(self.records, 'record')} failed a check."
        drafts = f"That gives {counted(self.drafts, 'new draft case')}." * bool(self.failed)
        return replace(view, title=title, lines=[drafts, view.title, *view.lines])


def capture(
    definition: Definition,
    pool: Pool,
    log: StrPath,
    *,
    fields: Mapping[str, str],
    paraphrase: bool,
    time: datetime | None,
) -> Capture:
    """Stream the log in batches, keeping the text of the records that did not pass."""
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
    time = time or last_time(log, fields)
    evaluation = Evaluation(pool, checks, judge)
    outputs = _samples(read_log(log, fields), checks)
    new: dict[str, Draft] = {}
    records = failed = 0
    with progress("Reading the log", unit="record") as bar:
        while batch := list(islice(outputs, BATCH)):
            for output, names in _failures(evaluation, batch):
                failed += 1
                input, context = (
                    anonymize(output.task.case.input),
                    anonymize(output.task.case.context),
                )
                if (id := draft_id(input, context)) not in known:
                    known.add(id)
                    said = anonymize(output.reply.output)
                    new[id] = Draft(id=id, input=input, context=context, output=said, failed=names)
            records += len(batch)
            bar.update(len(batch))
    if not records:
        raise DiglineError(
            f"{Path(log).name}: it has no record that one of the suite's checks applies to."
        )
    if paraphrase and judge:
        new |= _paraphrase(new, pool, judge)
    header = definition.header(checks, None, judge if judged else None)
    header = replace(header, kind="capture", time=time or header.time)
    run = definition.store(evaluation.run(header))
    drafts.add(list(new.values()))
    return Capture(run=run, records=records, failed=failed, drafts=len(new))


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


def _samples(records: Iterator[tuple[Case, Reply]], checks: Checklist) -> Iterator[Sample]:
    """A request that comes again is another sample of the same case."""
    seen: Counter[str] = Counter()
    for case, reply in records:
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
