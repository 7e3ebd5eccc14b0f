"""The audit trail: what was tested, when, with which version, and who approved it.

It reads headers alone and does without pandas, so it costs the same whatever the size of runs.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from digline.clients.approvals import accumulated, chain
from digline.clients.approvals.concessions import describe_concession
from digline.clients.audit.timeline import HORIZON, Timeline
from digline.clients.folder import Folder, run_number
from digline.clients.labels import ledger
from digline.clients.store import catalogue, receipts
from digline.clients.store.journal import LABELS, WITHDRAWALS, withdrawn_runs
from digline.clients.store.latest import find_successors
from digline.display import numbers
from digline.display.view import printable
from digline.display.wording import counted, listed
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.storage import disclosed, private
from digline.runs.storage.envelope import Head
from digline.runs.storage.records import CheckSummary, RunRecord
from digline.runs.storage.withdrawals import WithdrawalRecord

Entry = dict[str, Any]
_MOST_CHECKS = 6


def suite_log(folder: Folder, suite: str, *, on: date | None, private_notes: bool) -> Entry:
    """The references and runs of a suite, oldest first, as they stood at the end of a day (UTC)."""
    approvals = chain.read_chain(folder, suite)
    heads = catalogue.heads(folder, suite)
    by_id = {head.record.id: head for head in heads}
    references = []
    aside = [chain.read_aside(folder, suite, place) for place in chain.aside_paths(folder, suite)]
    for approval in (*approvals, *aside):
        chain.check_signature(folder, approval, current=False)
        record = approval.record
        approved = [
            chain.check_approved(approval, folder.run_head(suite, path))
            for path in chain.run_paths(approval)
        ]
        by_id |= {head.record.id: head for head in approved}
        written = folder.notes_path(suite, approval.digest)
        notes = (
            read_notes(folder, suite, written, private_notes)
            if any(_written(approval).values())
            else {}
        )
        references.append(
            record.model_dump(include={"number", "time", "by", "signed", "gate"})
            | _system(approved[0].record)
            | {
                "runs": [run.id for run in record.runs],
                "suspended": len(record.suspended),
                "set_aside": record.set_aside,
                "eased": list(map(describe_concession, record.eased)),
                **{name: notes.get(each, each) for name, each in _written(approval).items()},
                "lost_since_first": list(record.lost_since_first),
                "digest": approval.digest,
            }
        )
    labelled = ledger.read_ledger(folder, suite)
    for head in heads:
        chain.check_not_cut(folder, head.record, len(approvals))
        ledger.check_not_cut(folder, head.record, labelled)

    def so_far(entries: list[Entry]) -> list[Entry]:
        return [each for each in entries if not on or each["time"].astimezone(UTC).date() <= on]

    gone = receipts.of_deleted(folder, suite)
    acts = withdrawn_runs(WITHDRAWALS.read(folder, suite), approvals).values()
    withdrawals = so_far([_withdrawal(folder, head, private_notes) for head in acts])
    withdrawn = {each["run"] for each in withdrawals}
    runs = [_run(head, withdrawn, deleted=False) for head in by_id.values()]
    deleted = [_run(head, withdrawn, deleted=True) for head in gone]
    counting = {each["id"] for each in so_far([*runs, *deleted])} - withdrawn
    successors = find_successors(x.record for x in (*heads, *gone) if x.record.id in counting)
    for run in (*runs, *deleted):
        run["replaced_by"] = successors[run["id"]].id if run["id"] in successors else None
    stored = (name for run in (*runs, *deleted) for name in run["checks"])
    real = catalogue.check_names(folder, suite, stored) if private_notes else {}
    labels = [_labels(folder, head, private_notes) for head in labelled]
    for run in (*runs, *deleted, *(run for each in labels for run in each["rescored"])):
        run["checks"] = {real.get(name, name): each for name, each in run["checks"].items()}
    merged = so_far(references[len(approvals) :])
    references = so_far(references[: len(approvals)])
    return {
        "suite": suite,
        "in_force": references[-1]["number"] if references else None,
        "references": references,
        "merged": merged,
        "runs": so_far(runs),
        "deleted": so_far(deleted),
        "withdrawals": sorted(withdrawals, key=lambda each: each["time"]),
        "labels": so_far(labels),
        "trend": _trend(
            [head for head in (*heads, *gone) if head.record.id not in withdrawn],
            approvals[: len(references)],
            so_far([*runs, *deleted]),
            so_far(labels),
        ),
    }


def _trend(
    heads: list[Head[RunRecord]],
    approvals: list[chain.StoredApproval],
    runs: list[Entry],
    labels: list[Entry],
) -> dict[str, list[Entry]]:
    """Each check's results in the latest runs since the last reference, where there are several."""
    checks = {
        run["id"]: run["checks"]
        for run in (*runs, *(r for each in labels for r in each["rescored"]))
    }
    missing = {run["id"]: run["missing"] for run in runs}
    timeline = Timeline([head.record for head in heads if head.record.id in missing], approvals)
    series = timeline.series(approvals[-1], "suite")[-HORIZON:] if approvals else []
    found: dict[str, list[Entry]] = {}
    for record in series if len(series) > 1 else ():
        for name, result in checks[record.id].items():
            figures = {key: result[key] for key in ("pass_rate", "mean")}
            about = {"run": record.id, "time": record.time, "missing": missing[record.id]}
            found.setdefault(name, []).append(about | figures)
    return found


def _system(record: RunRecord) -> Entry:
    return record.model_dump(include={"model", "commit", "dirty"})


def _run(head: Head[RunRecord], withdrawn: set[str], *, deleted: bool) -> Entry:
    fields = {"id", "time", "stored", "kind", "finished", "cases", "samples", "checks"}
    is_withdrawn = head.record.id in withdrawn
    state = {"withdrawn": is_withdrawn, "missing": deleted and not is_withdrawn}
    entry = head.record.model_dump(include=fields) | _system(head.record)
    return entry | state | {"digest": head.digest}


def _withdrawal(folder: Folder, head: Head[WithdrawalRecord], private_too: bool) -> Entry:
    record = head.record
    written = WITHDRAWALS.private_path(folder, record.suite, head.digest)
    reason = read_notes(folder, record.suite, written, private_too).get(record.note, record.note)
    entry = record.model_dump(include={"run", "time", "by", "signed"})
    return entry | {"reason": reason, "digest": head.digest}


def _labels(folder: Folder, head: ledger.StoredLabels, private_too: bool) -> Entry:
    record = head.record
    entry = record.model_dump(
        include={"id", "time", "by", "signed", "added", "corrected", "rescored"}
    )
    written = LABELS.private_path(folder, record.suite, head.digest)
    note = record.note and read_notes(folder, record.suite, written, private_too).get(record.note)
    rescored = [{"id": id, "checks": checks} for id, checks in entry.get("rescored", {}).items()]
    return entry | {"rescored": rescored, "note": note or record.note, "digest": head.digest}


def _written(approval: chain.StoredApproval) -> dict[str, Any]:
    return approval.record.model_dump(include={"acceptance", "suspension", "note"})


def read_notes(folder: Folder, suite: str, path: Path, private_too: bool) -> Mapping[str, str]:
    if private_too and not folder.keyless and path.is_file():
        return private.read(path, folder.key).names
    if "notes" in folder.suite_file(suite).disclose:
        return disclosed.read(folder.suite_folder(suite) / disclosed.FILE).names
    return {}


def lines(client: str, log: Entry, on: date | None) -> Iterator[str]:
    """A suite's log in words, newest first."""
    yield f"{client}, suite {log['suite']}"
    then = f"At the end of {numbers.day(on)} (UTC)" if on else "Now"
    if references := log["references"]:
        last = references[-1]
        yield f"{then}: reference {last['number']} in force, approved by {last['by']}."
        yield from filter(None, [accumulated.warning(last["lost_since_first"])])
    else:
        yield f"{then}: no reference in force."
    runs = sorted([*log["runs"], *log["deleted"]], key=lambda run: run_number(run["id"]))
    if missing := sum(run["missing"] for run in runs):
        yield f"Runs that were stored and are missing: {missing:,}. They are marked below."
    yield from map(printable, _trend_lines(log))
    later = {run["id"] for each in log["labels"] for run in each["rescored"]}
    events = [(each["time"], 0.0, at, _run_lines(each, later)) for at, each in enumerate(runs)]
    events += [(each["time"], 0.5, 0, _withdrawal_lines(each)) for each in log["withdrawals"]]
    events += [(each["time"], 1, at, _approval_lines(each)) for at, each in enumerate(references)]
    events += [(each["time"], 0.5, at, _label_lines(each)) for at, each in enumerate(log["labels"])]
    for each in log["merged"]:
        first, *rest = _approval_lines(each)
        events.append((each["time"], 1, 0, [f"on a merged branch: {first}", *rest]))
    for time, _, _, (first, *rest) in sorted(events, key=lambda event: event[:3], reverse=True):
        yield ""
        yield f"{_when(time)}  {first}"
        yield from (f"    {printable(line)}" for line in rest if line)


def _trend_lines(log: Entry) -> Iterator[str]:
    if log["trend"]:
        yield f"Trend since reference {log['in_force']}, the oldest run first:"
    for name, results in list(log["trend"].items())[:_MOST_CHECKS]:
        is_rate = any(each["pass_rate"] is not None for each in results)
        key, spell = ("pass_rate", numbers.percent) if is_rate else ("mean", numbers.number)
        figures = (
            ("-" if each[key] is None else spell(each[key])) + " (missing)" * each["missing"]
            for each in results
        )
        yield f"    {name}: {' '.join(figures)}"
    yield from describe_breaches(log.get("breaches", ()), log.get("replaced_breaches", ()))
    for test in log.get("trend_tests", ()):
        of = "captures" if test["kind"] == "capture" else "runs"
        yield f"Trend of the {of}: {test['headline']}"
        yield from (f"    {each}" for each in test["findings"])
    if log["trend"] and "trend_tests" not in log:
        yield "    To look for breaches and for a slow loss in these runs, add --trend."


def describe_breaches(breached: Sequence[date], replaced: Sequence[date]) -> Iterator[str]:
    def named(months: Sequence[date]) -> str:
        return listed([numbers.day(each, form="whole_month") for each in months], HORIZON)

    if breached:
        yield f"A commitment was breached in {named(breached)}."
    if replaced:
        yield f"In {named(replaced)}, a run breached a commitment and was replaced by a fuller one."


def _when(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _version(entry: Entry) -> str:
    model = entry["model"] or "not recorded"
    commit = entry["commit"][:12] if entry["commit"] else "not recorded"
    return f"model {model}, commit {commit}{' with uncommitted changes' if entry['dirty'] else ''}"


def _run_lines(run: Entry, rescored: set[str]) -> list[str]:
    marks = ["" if run["finished"] else "unfinished", "" if run["kind"] == "suite" else run["kind"]]
    marks += [state for state in ("missing", "withdrawn") if run[state]]
    marks.append(run["replaced_by"] and f"replaced by run {run['replaced_by']}")
    size = f"{counted(run['cases'], 'case')}, {counted(run['samples'], 'sample')} of each"
    is_late = run["stored"] and run["stored"].date() != run["time"].date()
    stored = f"stored {_when(run['stored'])}" if is_late else ""
    first = ", ".join(filter(None, [f"run {run['id']}", *marks, size]))
    before = "before the later labels, " * (run["id"] in rescored)
    return [first, _version(run), stored, *(before + line for line in _results(run))]


def _withdrawal_lines(withdrawal: Entry) -> list[str]:
    by = f"{withdrawal['by']}{', signed' * withdrawal['signed']}"
    return [
        f"run {withdrawal['run']} withdrawn by {by}",
        f"reason: {_unless_private(withdrawal['reason'])}",
        f"digest {withdrawal['digest']}",
    ]


def _label_lines(labels: Entry) -> list[str]:
    counts = f"{labels['added']:,} added, {labels['corrected']:,} corrected"
    return [
        f"labels {labels['id']}, by {labels['by']}{', signed' * labels['signed']}: {counts}",
        labels["note"] and f"note: {_unless_private(labels['note'])}",
        *(
            f"run {run['id']}, scored again, {line}"
            for run in labels["rescored"]
            for line in _results(run)
        ),
        f"digest {labels['digest']}",
    ]


def _unless_private(note: str) -> str:
    return "(kept private)" if is_pseudonym(note, "note") else note


def _results(run: Entry) -> list[str]:
    results = [_result(name, CheckSummary(**each)) for name, each in run["checks"].items()]
    if more := len(results[_MOST_CHECKS:]):
        results[_MOST_CHECKS:] = [f"... and {more:,} more checks"]
    return results


def _result(name: str, check: CheckSummary) -> str:
    judged = f"{numbers.share_of(check.judged, check.cases)} judged"
    if check.unlabelled:
        waiting = f"labels to come: {check.unlabelled:,}"
        judged = f"{judged}, {waiting}" if check.cases else waiting
    if check.pass_rate is not None and check.low is not None and check.high is not None:
        return f"{name}: {numbers.rate(check.pass_rate, check.low, check.high)} pass, {judged}"
    if check.mean is not None:
        return f"{name}: mean score {numbers.number(check.mean)}, {judged}"
    return f"{name}: {judged}"


def _approval_lines(approval: Entry) -> list[str]:
    def words(name: str) -> str:
        return _unless_private(approval[name])

    signed = "signed" if approval["signed"] else "not signed"
    return [
        f"reference {approval['number']}, approved by {approval['by']}, {signed}",
        f"of run {', '.join(approval['runs'])}: {_version(approval)}",
        *(f"asks less than was agreed: {each}" for each in approval["eased"]),
        approval["set_aside"] and f"newly suspended in the case file: {approval['set_aside']:,}",
        approval["acceptance"]
        and f"accepted ({approval['gate'] or 'first'}): {words('acceptance')}",
        approval["suspension"] and f"suspends {approval['suspended']:,}: {words('suspension')}",
        approval["note"] and f"note: {words('note')}",
        f"digest {approval['digest']}",
    ]
