"""Inspect's logs: the `.eval` zip, and JSON."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from statistics import fmean
from typing import Any

from digline.errors import DiglineError
from digline.readers.archives import Archive
from digline.readers.documents import parse_json
from digline.readers.tools.building import build_run
from digline.readers.tools.trials import (
    Runs,
    Trial,
    Verdict,
    name_of,
    number,
    prompt_of,
    read_each,
    time_of,
)
from digline.runs.credentials import without_credentials
from digline.runs.header import Header

TOOL = "Inspect"
_HEADERS = ("header.json", "_journal/start.json")  # a log still being written has only the second
_LETTERS = {"C": ("pass", 1.0), "P": ("fail", 0.5), "I": ("fail", 0.0), "N": ("fail", 0.0)}
_WORDS = {"yes": "C", "true": "C", "no": "I", "false": "I"}
_BEFORE_EVENTS = {"id", "epoch", "input", "target", "output", "scores", "metadata"}
_NO_GRADE = "Grade not found in model output"
_KEY = "\0"  # joins a scorer and a key of its dictionary, until the checks are named


def recognises(document: dict[str, Any]) -> bool:
    """Whether a JSON document is such a log."""
    return isinstance(document.get("eval"), dict) and "task" in document["eval"]


def is_log(archive: Archive) -> bool:
    """Whether a zip is such a log."""
    return any(name in archive.members for name in _HEADERS)


def read(document: dict[str, Any], source: str) -> Runs:
    """The run in a JSON log."""
    return _runs(document, document.get("samples") or [], lambda sample: sample, source)


def read_archive(archive: Archive, source: str) -> Runs:
    """The run in an `.eval` log. Its summaries are lossy, so every sample is read."""
    log = parse_json(archive.read(next(filter(archive.members.get, _HEADERS))), source)
    names = [name for name in archive.members if name.startswith("samples/") and name[-1] != "/"]
    return _runs(log, names, lambda name: _without_events(archive.read(name), source), source)


def _without_events(raw: bytes, source: str) -> Any:
    """A sample, parsed without the transcript that is most of its size."""
    start, end = raw.find(b'"events":'), raw.rfind(b'"model_usage":')
    if 0 < start < end and raw[end - 16 : end].rstrip().endswith(b"],"):
        # Where either key was met inside a value, the brackets no longer match.
        with suppress(DiglineError):
            sample = parse_json(raw[:start] + raw[end:], source)
            if sample.keys() >= _BEFORE_EVENTS:
                return sample
    return parse_json(raw, source)


def _runs(
    log: dict[str, Any], samples: Sequence[Any], fetch: Callable[[Any], Any], source: str
) -> Runs:
    if not samples:
        raise DiglineError(
            f"{source}: this Inspect log has no samples. Run the task again, with samples logged."
        )
    task = log["eval"]
    judges: dict[str, str | None] = {}
    for scorer in task.get("scorers") or ():
        name = scorer["name"].rpartition("/")[2]
        uses = (f"{name}{at or ''}" for at in count())  # match, match1, match2
        judges[next(each for each in uses if each not in judges)] = _judge(name, scorer, task)
    trials = read_each(
        samples,
        lambda sample: _trial(fetch(sample), task["model"], judges),
        TOOL,
        f"{source}, sample",
    )
    if not any(trial.verdicts or trial.error for trial in trials):
        raise DiglineError(f"{source}: this Inspect log has no scores. Run `inspect score` on it.")
    dataset = task.get("dataset") or {}
    _order_and_name(trials, dataset)
    _name_checks(trials, list(judges))
    revision = task.get("revision") or {}
    plan = log.get("plan") or {}
    header = Header(
        source=source,
        tool="inspect",
        finished=log.get("status") == "success",
        time=time_of(task.get("created")),
        commit=name_of(revision.get("commit")),
        dirty=None if revision.get("dirty") is None else bool(revision["dirty"]),
        model=name_of(task["model"]),
        settings=without_credentials(
            (task.get("model_generate_config") or {}) | (plan.get("config") or {})
        ),
        prompts={
            step["solver"]: prompt_of(step["params"]["template"])
            for step in plan.get("steps") or ()
            if (step.get("params") or {}).get("template")
        },
    )
    return {"": partial(build_run, trials, header)}


def _judge(name: str, scorer: dict[str, Any], task: dict[str, Any]) -> str | None:
    if not name.startswith("model_graded"):
        return None
    options = scorer.get("options") or {}
    role = (task.get("model_roles") or {}).get(options.get("model_role", "grader"))
    models = options.get("model") or role
    names = [
        each.get("model") if isinstance(each, dict) else each
        for each in (models if isinstance(models, list) else [models])
    ]
    return str([names, options.get("template"), options.get("instructions")])


def _trial(sample: dict[str, Any], model: str, judges: dict[str, str | None]) -> Trial:
    error = sample.get("error") or (sample.get("invalidation") and "The sample was invalidated.")
    output = sample.get("output") or {}
    usage = (sample.get("model_usage") or {}).get(model) or {}
    question: Any = _text(sample["input"])
    target = sample.get("target") or None
    if choices := sample.get("choices"):
        # Choices may be shuffled, and the target's letter with them.
        question = {"question": question, "choices": sorted(choices)}
        letters = {chr(ord("A") + at): choice for at, choice in enumerate(choices)}
        target = letters.get(target, target) if isinstance(target, str) else target
    scores = {} if error else sample.get("scores") or {}
    metadata = dict(sample.get("metadata") or {})
    return Trial(
        name=name_of(sample["id"]),
        key=sample["id"] if isinstance(sample["id"], int) else str(sample["id"]),
        repeat=int(sample.get("epoch", 1)) - 1,
        input=question,
        expected=target,
        detail=[metadata, sample.get("files"), _media(sample["input"])],
        output=output.get("completion") or _first_choice(output),
        error=(error.get("message") or "error") if isinstance(error, dict) else error,
        metadata=metadata,
        cost=number(usage.get("total_cost")),
        latency=None if error else number(sample.get("working_time", sample.get("total_time"))),
        verdicts=[
            verdict
            for scorer, score in scores.items()
            for verdict in _verdicts(scorer, score, judges.get(scorer))
        ],
    )


def _first_choice(output: dict[str, Any]) -> str | None:
    return _text(output["choices"][:1]) if output.get("choices") else None


def _text(content: Any) -> str:
    """The words of a text, a message, a part of one, or a list of these. Message ids are random."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        return _text(content.get("message") or content.get("content") or content.get("text"))
    return content or ""


def _media(messages: Any) -> list[Any]:
    contents = [each.get("content") for each in messages] if isinstance(messages, list) else []
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return [part.get(part.get("type")) for part in parts if part.get("type") != "text"]


def _verdicts(scorer: str, score: dict[str, Any], judge: str | None) -> list[Verdict]:
    value, reason = score.get("value"), score.get("explanation")
    if reason and reason.startswith(_NO_GRADE):
        value = None
    values = value.items() if isinstance(value, dict) else [(None, value)]
    return [
        Verdict(scorer if key is None else scorer + _KEY + key, *_value(each), None, reason, judge)
        for key, each in values
    ]


def _value(value: Any) -> tuple[str | None, float | None]:
    if isinstance(value, list) and value:
        statuses, scores = zip(*map(_value, value), strict=True)
        worst = next(each for each in ("error", None, "fail", "pass") if each in statuses)
        return worst, None if worst == "error" else fmean(scores)
    if isinstance(value, str | bool):
        letter = _WORDS.get(str(value).lower(), str(value))
        if letter in _LETTERS:
            return _LETTERS[letter]
    try:
        score = float(value)
    except (TypeError, ValueError):
        return "error", None
    return (None, score) if abs(score) < float("inf") else ("error", None)


def _order_and_name(trials: list[Trial], dataset: dict[str, Any]) -> None:
    """Restore the dataset's order, and forget the ids that Inspect made up by counting."""
    order = {key: at for at, key in enumerate(dataset.get("sample_ids") or ())}
    trials.sort(
        key=lambda trial: (
            order.get(trial.key, len(order)),
            (trial.name or "").rjust(20),
            trial.repeat,
        )
    )
    keys = {trial.key for trial in trials}
    size = max(dataset.get("samples") or 0, len(keys))
    numbers = [key for key in keys if isinstance(key, int)]
    if numbers and min(numbers) <= size:
        for trial in trials:
            trial.name = None if isinstance(trial.key, int) else trial.name


def _name_checks(trials: list[Trial], declared: list[str]) -> None:
    """Make an error of each score that is absent, and name a dictionary's checks by their keys."""
    checks: dict[str, list[str]] = defaultdict(list)
    for check in {verdict.check: None for trial in trials for verdict in trial.verdicts}:
        checks[check.partition(_KEY)[0]].append(check)
    checks = checks or {scorer: [scorer] for scorer in declared}
    for scorer, found in checks.items():
        checks[scorer] = [check for check in found if _KEY in check] or found
    every = [check for found in checks.values() for check in found]
    short = [check.rpartition(_KEY)[2] for check in every]
    names = {
        check: name if short.count(name) == 1 else check.replace(_KEY, "/")
        for check, name in zip(every, short, strict=True)
    }
    for trial in trials:
        if [verdict.check for verdict in trial.verdicts] != short:
            kept = [each for each in trial.verdicts if each.check in names]
            scored = {each.check.partition(_KEY)[0] for each in kept}
            kept += [
                Verdict(each, "error") for each in every if each.partition(_KEY)[0] not in scored
            ]
            trial.verdicts = [each._replace(check=names[each.check]) for each in kept]
