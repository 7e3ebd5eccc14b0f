"""The runs and baselines of the unrelated package that PyPI calls digline, schemas 7 to 21."""

import re
from functools import partial
from typing import Any

from digline.errors import DiglineError
from digline.readers.tools.building import build_run
from digline.readers.tools.trials import (
    PARTIAL_PROMPTS,
    Runs,
    Trial,
    Verdict,
    name_of,
    number,
    read_each,
    time_of,
    unique_names,
)
from digline.runs.credentials import without_credentials
from digline.runs.header import Header, Prompt
from digline.runs.rules import CheckRule, Rules

TOOL = "PyPI's digline"
_MOST_SAMPLES = 1_000
_LISTED_SAMPLES = re.compile(r"mean of \d+ samples \(([^)]*)\)")
# A redacted file lacks these, and must still compare with a plain one.
_REDACTABLE = re.compile(r"base_url|fingerprint|resolved|pric|usd|per_m")
_Names = dict[tuple[str, str], str]


def recognises(document: dict[str, Any]) -> bool:
    """Whether a JSON document is such a run."""
    return {"schema_version", "config_hash", "results"} <= document.keys()


def read(document: dict[str, Any], source: str) -> Runs:
    """The one run in the document."""
    cases = document["results"]
    verdicts = [verdict for case in cases for verdict in case["verdicts"]]
    if document.get("redacted") and any("reason" in each for each in verdicts):
        raise DiglineError(
            f"{source} says that it is redacted, yet holds a judge's reason, so it was edited. "
            "Treat it as confidential, and export it again."
        )
    # Two checks may share a name; their ids tell them apart in any order.
    identities = sorted({_identity(verdict) for verdict in verdicts})
    names = dict(zip(identities, unique_names(name for name, _ in identities), strict=True))
    usual = max((_sample_count(verdict) for verdict in verdicts), default=1)
    each_case = read_each(
        cases, partial(_trials, names=names, usual=usual), TOOL, f"{source}, case"
    )
    suspended = {
        str(name_of(case["case_id"])): str(case.get("suspended_reason") or "(withheld)")
        for case in cases
        if case.get("suspended")
    }
    tolerances = {names[_identity(each)]: each.get("tolerance") for each in verdicts}
    rules = {name: CheckRule(direction="higher", tolerance=by) for name, by in tolerances.items()}
    header = _header(document, source, Rules(checks=rules))
    trials = [trial for case in each_case for trial in case]
    _add_judge(
        trials, document, {names[_identity(each)] for each in verdicts if each.get("judged")}
    )
    # Aggregates need labels that the file lacks, so only their statuses can be watched.
    aggregates = {each["assertion"]: each.get("status") for each in document.get("aggregate") or ()}
    for trial in trials:
        trial.unread = aggregates
    return {"": partial(build_run, trials, header, suspended)}


def _add_judge(trials: list[Trial], document: dict[str, Any], judged: set[str]) -> None:
    """Make the judge's settings the criteria of the checks that it graded, or of all if unknown."""
    config = document.get("judge_config")
    if config is None:
        return
    values = without_credentials(config.get("values") or {})
    kept = {name: value for name, value in values.items() if not _REDACTABLE.search(name)}
    criteria = [kept, sorted(config.get("identities") or ())]
    for trial in trials:
        trial.verdicts = [
            each._replace(criteria=criteria) if not judged or each.check in judged else each
            for each in trial.verdicts
        ]


def _identity(verdict: dict[str, Any]) -> tuple[str, str]:
    return verdict["assertion"].strip(), verdict.get("assertion_id", "")


def _header(document: dict[str, Any], source: str, rules: Rules) -> Header:
    commit = name_of(document.get("git_commit"))
    settings = dict((document.get("target_config") or {}).get("values") or {})
    tenant = name_of(document.get("tenant"))
    aggregates = [
        f"{each['assertion']} {each.get('score')}" for each in document.get("aggregate") or ()
    ]
    artifacts = document.get("artifacts") or {}
    partial_prompts = 0 < sum("sha" in each for each in artifacts.values()) < len(artifacts)
    return Header(
        source=source,
        tool="pypi-digline",
        # A projected file has tokens for names, and compares only with another such file.
        client=f"{tenant} (projected)" if document.get("projected") else tenant,
        suite=name_of(document.get("suite")),
        time=time_of(document.get("created_at")),
        commit=commit and commit.removesuffix("-dirty"),
        dirty=commit.endswith("-dirty") if commit else None,
        model=name_of(settings.pop("model", None)),
        settings=without_credentials(settings) | (PARTIAL_PROMPTS if partial_prompts else {}),
        prompts={
            path: Prompt(
                digest=f"{int(artifact['sha'], 16):064x}", text=name_of(artifact.get("text"))
            )
            for path, artifact in artifacts.items()
            if "sha" in artifact
        },
        note=f"Aggregates in the file: {', '.join(aggregates)}" if aggregates else None,
        rules=rules,
    )


def _sample_count(verdict: dict[str, Any]) -> int:
    asked = int(
        (verdict.get("metadata") or {}).get("samples") or len(verdict.get("samples") or [0])
    )
    if asked > _MOST_SAMPLES:
        raise ValueError
    return asked


def _trials(case: dict[str, Any], names: _Names, usual: int) -> list[Trial]:
    if case.get("suspended"):
        return []
    band = case.get("calibration")
    checks = [
        _calibration(each, band) if band else _samples(each, names[_identity(each)], usual)
        for each in case["verdicts"]
    ]
    responses = case.get("responses") or []
    figures = {
        key: value
        for verdict in case["verdicts"]
        for key, value in (verdict.get("metadata") or {}).items()
        if key in ("cost_usd", "latency_ms")
    }
    trials = []
    for at in range(max(map(len, checks), default=1)):
        response = figures | (responses[at] if at < len(responses) else {})
        latency = number(response.get("latency_ms"))
        trials.append(
            Trial(
                name=name_of(case["case_id"]),
                key=str(case["case_id"]),
                repeat=at,
                input=response.get("input"),
                output=response.get("output"),
                cost=number(response.get("cost_usd")),
                latency=latency and latency / 1000,
                verdicts=[samples[at] for samples in checks if at < len(samples)],
            )
        )
    return trials


def _samples(verdict: dict[str, Any], check: str, usual: int) -> list[Verdict]:
    """A verdict for each sample. The file lists those that were judged, and counts the others."""
    reason, metadata = verdict.get("reason"), verdict.get("metadata") or {}
    make = partial(
        Verdict,
        check,
        threshold=number(verdict.get("threshold")),
        judge=_identity(verdict)[1] or None,
    )
    scores = verdict.get("samples") or (metadata.get("scores") if "samples" in metadata else None)
    if verdict["status"] == "error":
        asked = _sample_count(verdict) if "samples" in metadata else usual
        return [make("error", reason=reason), *[make("error")] * (asked - 1)]
    if not scores:
        return [make(str(verdict["status"]), float(verdict["score"]), reason=reason)]
    listed = _LISTED_SAMPLES.match(reason or "")
    scores = list(map(float, scores))
    gaps = [
        at for at, each in enumerate(listed[1].split(", ") if listed else ()) if each == "error"
    ]
    for at in gaps or range(len(scores), _sample_count(verdict)):
        scores.insert(at, None)
    return [
        make("error", reason=reason)
        if score is None
        else make(None, score, reason=None if at else reason)
        for at, score in enumerate(scores)
    ]


def _calibration(verdict: dict[str, Any], band: dict[str, Any]) -> list[Verdict]:
    """A fixed answer tests the judge, not the system: outside its band, nothing was judged."""
    score = verdict.get("score")
    inside = score is not None and band["low"] <= score <= band["high"]
    reason = verdict.get("reason") if inside else "The judge's score is outside its band."
    check = f"{_identity(verdict)[0]} calibration"
    return [Verdict(check, "pass" if inside else "error", reason=reason)]
