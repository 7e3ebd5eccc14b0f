"""What was not judged."""

from typing import Any

import pandas as pd

from digline.reporting.content import Content
from digline.reporting.losses import LISTED, Texts
from digline.reporting.words import Words

LONGEST_REASON = 300


def fill(report: Content) -> dict[str, Any]:
    comparison, checks, words = report.comparison, report.of_checks, report.words
    table, verdicts = comparison.case_table.notable, comparison.candidate.verdicts
    missing = table[
        (table["judged_after"] == 0) & ~table["suspended"] & (table["change"] != "unlabelled")
    ]
    unjudged = missing["check"][missing["change"] != "removed"].value_counts()
    failed_attempts = verdicts["check"][verdicts["status"] == "error"]
    runs = (comparison.candidate, *comparison.reference)
    suspended = pd.concat(run.cases["case_id"][run.cases["suspended"]] for run in runs).unique()
    counted = ~verdicts["case_id"][failed_attempts.index].isin(suspended)
    attempts = failed_attempts[counted].value_counts()

    mismatched = {x.check for x in comparison.findings if x.code in ("other_rules", "other_scale")}
    sentences, everything = [], comparison.case_table.count_cases()
    for check in sorted(checks, key=lambda each: (-each.row["left_out"], each.gravity)):
        title, name = check.title, check.check
        if name in mismatched and not check.row["cases"]:
            sentences.append(words("unjudged.other_rules", check=title))
        if errors := unjudged.get(name):
            every = comparison.cases
            judged = (
                (every["check"] == name) & (every["judged_after"] > 0) & ~every["suspended"]
            ).sum()
            count = words.share_of(judged, judged + errors)
            sentences.append(words("unjudged.errors", check=title, count=count, n=errors))
        elif name in attempts:
            sentences.append(words("unjudged.attempts", check=title, n=attempts[name]))
        if (covered := check.row["cases"] + check.row["left_out"]) < everything:
            count = words.share_of(covered, everything)
            sentences.append(words("unjudged.partial", check=title, count=count))
        sentences += [
            words(f"unjudged.{change}", check=title, n=check.row[change])
            for change in ("removed", "added")
            if check.compared and check.row[change] and (comparison.paired or check.is_new)
        ]
    if waiting := len(comparison.candidate.unlabelled):
        sentences.append(words("unjudged.unlabelled", n=waiting))
    if len(suspended):
        sentences.append(words("unjudged.suspended", n=len(suspended)))

    missing = missing.drop_duplicates("case_id")
    named = dict(zip(missing["case_id"][:LISTED], missing["check"], strict=False))
    named |= dict.fromkeys(suspended[: LISTED - len(named)], "")
    texts = [Texts(run, list(named)) for run in runs[:2] if named and not words.redacted]
    cases = [(words.name(at), _reason(texts, at, check, words)) for at, check in named.items()]
    left_out = len({*missing["case_id"], *suspended}) - len(named)
    return {"sentences": sentences, "cases": cases, "left_out": left_out}


def _reason(texts: list[Texts], case_id: str, check: str, words: Words) -> str:
    """The candidate's error or, for a case with no `check`, the suspension from either side."""
    fields, sides = (("error", "reason"), texts[:1]) if check else (("suspension",), texts)
    said = (side.of(case_id, check).get(field, "") for side in sides for field in fields)
    return words.cut(next(filter(None, said), ""), LONGEST_REASON)
