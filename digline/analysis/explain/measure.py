"""`explain`: from a comparison to what its lost cases have in common."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from digline.analysis.alignment import all_cases
from digline.analysis.explain.answers import slice_by_change
from digline.analysis.explain.losses import list_losses
from digline.analysis.explain.result import Example, Explanation, Pattern
from digline.analysis.explain.search import ALIKE, Hit, narrow, search, search_general
from digline.analysis.explain.slices import (
    Slices,
    slice_by_column,
    slice_by_prefix,
    slice_by_text,
    slice_by_value,
)
from digline.analysis.explain.terms import extend_term, term_pattern
from digline.analysis.explain.texts import Texts
from digline.analysis.gate import Comparison
from digline.display.progress import progress
from digline.errors import DiglineError

ALPHA = 0.05
SHARES = {"input": 0.4, "output": 0.2, "reason": 0.2}
"""Of alpha, for each of the three searches. The rest is a reserve, since the permutation is only
approximate for clusters of rare sizes."""
MOST_LOSSES = 8
MOST_EXAMPLES, EXCERPT = 3, 160
# What is worth adding to the description of an output, where it is true of the same cases.
_TELLING = ("empty", "json", "not_json", "field_empty", "field_json", "says")


@progress("Explaining")
def explain(comparison: Comparison, *, check: str | None = None) -> Explanation:
    """What do the lost cases have in common?

    It searches the labels, groups, other columns, lengths, words and phrases of the cases for the
    slices in which the loss sits, and the outputs and the judge's reasons for what is new in them.
    A case that could not have been lost counts on neither side. Where losses fall at random, at
    most 5% of comparisons give any finding.

    Parameters
    ----------
    comparison
        A result of `digline.compare`.
    check
        The only check whose losses to explain. By default, all of them.

    Returns
    -------
    Explanation
        A few findings, the strongest first. They quote the client's text.

    References
    ----------
    Westfall and Young (1993), Resampling-based multiple testing. docs/explain.md has the method.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> asked = [f"{want} order {n}" for n in range(20) for want in ("refund", "follow", "change")]
    >>> before = pd.DataFrame({"case_id": range(60), "input": asked, "score": 1})
    >>> after = before.assign(score=~before["input"].str.contains("refund"))
    >>> dl.explain(dl.compare(dl.load(before), dl.load(after))).table["description"][0]
    "Inputs that mention 'refund': 20 of 20 broke, against 0 of 40 others."
    """
    if not isinstance(comparison, Comparison):
        raise DiglineError(
            f"`comparison` must be a result of digline.compare; got a {type(comparison).__name__}."
        )
    if check is not None:
        check = comparison.candidate.pick_check(check)
    # New cases share nothing with the reference's, even where their ids recur.
    runs = [*(comparison.reference if comparison.paired else ()), comparison.candidate]
    cases = all_cases(runs)
    ids = cases.table["case_id"]
    cluster = np.arange(len(ids)) if cases.cluster is None else cases.cluster
    losses = list_losses(comparison, cases.table, check)
    searchable = [each for each in losses if each.searchable]
    searched = sorted(searchable, key=lambda each: each.check is not None)[:MOST_LOSSES]
    general = next((each for each in losses if each.general), None)
    patterns = []
    if searched or general:
        texts = Texts(runs, ids)
        for source in SHARES if comparison.paired else ["input"]:
            offered, level = list(_offer_slices(source, cases.table, texts)), ALPHA * SHARES[source]
            hits = list(search(offered, searched, cluster, level))
            if hits and source == "input":
                hits[1:1] = narrow(offered, hits, cluster, level)
            if general and not hits and source != "input":
                changes = [each for each in offered if each.field == source]
                hits = list(search_general(changes, general, cluster, level))
            patterns += [_make_pattern(hit, source, ids, texts) for hit in hits]
    return Explanation(
        patterns=tuple(sorted(patterns, key=lambda each: each.p_value)),
        lost=int(np.any([each.lost for each in losses], axis=0).sum()),
        searched=bool(searched or patterns),
        general=general is not None,
        unsearched=len({each.check for each in searchable} - {each.check for each in searched}),
        paired=comparison.paired,
        several_checks=len(comparison.checks) > 1,
        within_noise=comparison.outcome == "not_worse" and comparison.rules.margin is None,
    )


def _offer_slices(source: str, cases: pd.DataFrame, texts: Texts) -> Iterator[Slices]:
    if source == "input":
        yield from (slice_by_value(name, name, cases[name]) for name in ("label", "group"))
        yield slice_by_prefix(cases["case_id"])
    else:
        yield from slice_by_change(source, texts)
    for field, (column, stable) in texts.columns.items():
        if field == source:
            yield from slice_by_text("input", field, column)
        elif field != "input" and source == ("input" if stable else "output"):
            yield from (
                replace(each, vague=not stable) for each in slice_by_column(field, column, stable)
            )


def _make_pattern(hit: Hit, source: str, ids: pd.Series, texts: Texts) -> Pattern:
    loss, ((first, inside), *others) = hit.loss, hit.alike.items()
    conditions = {first.kind: first}
    for condition, members in others if first.field == "output" else ():
        # Words add nothing to a fault in one field, where they are only the field's content.
        repeats = condition.kind == "says" and any(kind.startswith("field_") for kind in conditions)
        if condition.kind in _TELLING and condition.kind not in conditions and not repeats:
            conditions[condition.kind], inside = condition, inside & members
    shown = texts.of_cases(first.field if first.kind.startswith("text_") else source, inside)
    if said := conditions.get("says"):
        case = shown["case"].to_numpy()
        phrase, having = extend_term(str(said.value), shown["text"], case, ALIKE)
        inside = np.bincount(having, minlength=len(ids)) > 0
        said = conditions["says"] = replace(said, value=phrase)
    if hit.within:
        inside = inside & hit.within.members
    matching, inside = tuple(ids[inside].tolist()), inside & loss.at_risk
    quoted = said or first
    term = str(quoted.value) if quoted.kind.endswith(("says", "mentions")) else ""
    examples = list(islice(_quote(shown[loss.lost[shown["case"]]], term, ids), MOST_EXAMPLES))
    lost, outside = inside & loss.lost, loss.at_risk & ~inside
    return Pattern(
        source=source,
        conditions=tuple(conditions.values()),
        within=hit.within.condition if hit.within else None,
        check=loss.check,
        change=loss.change,
        by=loss.by,
        case_ids=tuple(ids[inside].tolist()),
        matching=matching,
        lost=int(lost.sum()),
        others=int(outside.sum()),
        others_lost=int((outside & loss.lost).sum()),
        general=hit.general,
        p_value=hit.p_value / SHARES[source],
        examples=tuple(examples or (Example(each, "") for each in ids[lost][:MOST_EXAMPLES])),
    )


def _quote(rows: pd.DataFrame, term: str, ids: pd.Series) -> Iterator[Example]:
    """For each case, the passage around `term` in its first text that has it."""
    pattern, seen = term_pattern(term), set()
    for case, text in zip(rows["case"], rows["text"], strict=True):
        found = pattern.search(text) if term else None
        if case not in seen and (found or not term):
            seen.add(case)
            yield Example(ids.iloc[case], _excerpt(text, found.start() if found else 0))


def _excerpt(text: str, around: int) -> str:
    start = max(min(around - EXCERPT // 3, len(text) - EXCERPT), 0)
    cut = " ".join(text[start : start + EXCERPT].split())
    if start:
        cut = "..." + re.sub(r"^\S{0,20} ", "", cut)
    return re.sub(r" \S{0,20}$", "", cut) + "..." if start + EXCERPT < len(text) else cut
