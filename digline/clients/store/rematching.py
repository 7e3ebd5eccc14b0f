"""Matching a run's items and rankings again, under other rules or other labels."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from digline.readers.options import ReadOptions
from digline.runs.items.counts import CHECK
from digline.runs.items.matching import Matcher
from digline.runs.labels import overlay_texts
from digline.runs.matched import ITEMS, RANKINGS, Sides, matched_checks
from digline.runs.pseudonyms import Key
from digline.runs.rules import FieldRule
from digline.runs.run import Run

_CALL = ["case_id", "sample"]


def rematch(run: Run, options: ReadOptions) -> Run:
    """The run as an import with these `fields` and `k` gives it. What they leave unsaid stays."""
    from digline.readers.loading import require_ranking  # comparing stored runs needs no reader

    if run.header.digest is not None or run.redacted:
        return run
    require_ranking(run, options)
    digests = run.header.rules.check(CHECK).judge, Matcher({}).digest
    if Matcher(options.fields).digest not in digests and matched_checks(run, ITEMS):
        run = _read_again(run, ITEMS, replace(options, k=()))
    if (
        options.k
        and (checks := matched_checks(run, RANKINGS))
        and {*_ranks(checks)} != {*options.k}
    ):
        run = _read_again(run, RANKINGS, options)
    return run


def options_behind(
    run: Run, sides: Sides, fields: Mapping[str, FieldRule], key: Key
) -> ReadOptions | None:
    """Those that the run was matched under; None unless its rules were `fields` or the default."""
    if sides is RANKINGS:
        return ReadOptions(k=_ranks(matched_checks(run, RANKINGS)))
    judge = run.header.rules.check(CHECK).judge
    for rules in (fields, {}):
        if judge in (digest := Matcher(rules).digest, key.pseudonym("judge", digest)):
            return ReadOptions(fields=rules)
    return None


def texts_of(run: Run, field: str) -> pd.Series:
    """The first text of each case in one field of the payload."""
    rows = run.payload[run.payload["field"] == field].drop_duplicates("case_id")
    return rows.set_index("case_id")["text"]


def with_labels(run: Run, sides: Sides, labels: pd.Series, options: ReadOptions) -> Run:
    """The run as an import gives it, had it these `labels`: JSON text, by case."""
    rows = pd.DataFrame({"case_id": labels.index, "field": sides.label, "text": labels.array})
    payload = overlay_texts(run.payload, rows)
    return _read_again(replace(run, read_payload=lambda: payload), sides, options)


def _ranks(checks: list[str]) -> tuple[int, ...]:
    ends = (name.rpartition("_")[2] for name in checks)
    return tuple(dict.fromkeys(int(each) for each in ends if each.isdecimal()))


def _read_again(run: Run, sides: Sides, options: ReadOptions) -> Run:
    """The run with its matched checks computed afresh from the payload."""
    from digline.readers.loading import read_one

    checks = matched_checks(run, sides)
    old = run.verdicts["check"].isin(checks)
    calls = run.verdicts[old].drop_duplicates(_CALL).reset_index(drop=True)
    table = calls[_CALL].assign(status=calls["status"].where(calls["status"] == "error", "ok"))
    for role, field in zip(sides.columns, (sides.answer, sides.label), strict=True):
        texts = run.payload[run.payload["field"] == field]
        of_case = texts["sample"].isna()
        own, shared = (
            table[keys].merge(rows.drop_duplicates(keys), how="left", on=keys)["text"]
            for rows, keys in ((texts[~of_case], _CALL), (texts[of_case], ["case_id"]))
        )
        table[role] = own.fillna(shared)
    new = read_one(table, replace(options, columns={role: (role,) for role in sides.columns}))
    kept = run.verdicts[~old]
    fresh = new.verdicts[~new.verdicts["check"].isin(kept["check"])]
    of_call = ["cost", "latency", "confirmation"]
    fresh = fresh.drop(columns=of_call).merge(calls[_CALL + of_call], on=_CALL)
    rules = {name: rule for name, rule in run.header.rules.checks.items() if name not in checks}
    header = replace(
        run.header,
        rules=run.header.rules.model_copy(update={"checks": new.header.rules.checks | rules}),
        declared_fields=run.header.declared_fields | new.header.declared_fields,
    )
    verdicts = pd.concat([kept, fresh[list(kept)]], ignore_index=True)
    return replace(run, header=header, verdicts=verdicts)
