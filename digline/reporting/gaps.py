"""What was not judged."""

from dataclasses import dataclass

from digline.analysis.comparison import Comparison
from digline.reporting.losses import LISTED, Texts, cut
from digline.reporting.measures import Measure
from digline.reporting.words import Words

LONGEST_REASON = 300


@dataclass(frozen=True)
class Gaps:
    sentences: list[str]
    cases: dict[str, str]
    """The first few by name, each with its error or its suspension in a full report."""
    left_out: int


def gaps(comparison: Comparison, checks: list[Measure], words: Words) -> Gaps:
    run, table = comparison.candidate, comparison.cases
    in_error = (run.verdicts["status"] == "error").any()
    summary = run.summary().to_dict("index") if in_error else {}
    sentences = []
    for check in checks:
        title, counts = check.title, summary.get(check.check, {})
        if counts.get("errors"):
            judged = words.share_of(counts["judged"], counts["cases"])
            sentences.append(words("gaps.errors", check=title, count=judged, n=counts["errors"]))
        elif counts.get("error_samples"):
            sentences.append(words("gaps.attempts", check=title, n=counts["error_samples"]))
        sentences += [
            words(f"gaps.{change}", check=title, n=check.row[change])
            for change in ("removed", "added")
            if check.compared and check.row[change]
        ]
    suspended = run.cases["case_id"][run.cases["suspended"]]
    if len(suspended):
        sentences.append(words("gaps.suspended", n=len(suspended)))

    missing = table[table["judged_after"] == 0].drop_duplicates("case_id")
    named = dict(zip(missing["case_id"][:LISTED], missing["check"], strict=False))
    named |= dict.fromkeys(suspended[: LISTED - len(named)], "")
    texts = Texts(run, list(named)) if named and not words.redacted else None
    cases = {}
    for case_id, check in named.items():
        said = texts.of(case_id, check) if texts else {}
        reason = said.get("suspension") or said.get("error") or said.get("reason", "")
        cases[words.name(case_id)] = cut(reason, words, LONGEST_REASON)
    total = len(missing) + int((~suspended.isin(missing["case_id"])).sum())
    return Gaps(sentences, cases, total - len(named))
