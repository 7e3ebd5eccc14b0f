"""People's labels: joined to a run from a table of their own, and matched with passes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from digline.analysis.calibration.verdict_words import is_passing_word, spell_verdicts
from digline.analysis.metrics.positive import pick_class, positive_class
from digline.errors import DiglineError
from digline.files import StrPath
from digline.readers.names import (
    class_name,
    class_names,
    column_key,
    commonest_spellings,
    match_ids,
    respelt,
)
from digline.readers.tables.cells import STATUS_WORDS, plain_word
from digline.readers.tables.files import FRAME, read_table
from digline.readers.tables.vocabulary import ROLES
from digline.runs.rules import Rules
from digline.runs.run import Run
from digline.runs.tables import decode, encode

_ID = ("case_id", *ROLES["case_id"].split())
_LABEL = ("label", "human", *ROLES["label"].split())
_PERSON = ("annotator", "labeller", "labeler", "rater", "reviewer", "annotatore", "valutatore")
_NOT_A_VOTE = ("note", "notes", "comment", "comments", "reason", "date", "time", "name", "id")


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """A run with the labels of a separate table."""

    run: Run
    votes: pd.DataFrame
    """One row per `case_id` and `labeller`, with the `label` given."""
    unmatched: pd.DataFrame
    """The `row` and `case_id` of each label that names no case of the run."""
    notes: tuple[str, ...] = ()


def join_labels(
    run: Run, source: StrPath | pd.DataFrame | None, *, classes: Iterable[object] = ()
) -> Labelling:
    """Label each case as most of its labellers did. The table's labels replace the run's own.

    Among passes and fails, any other word is left out, unless the run or `classes` has it.
    """
    if source is None:
        votes = pd.DataFrame(columns=["case_id", "labeller", "label"], dtype="str")
        return Labelling(run=run, votes=votes, unmatched=pd.DataFrame(columns=["row", "case_id"]))
    name = FRAME if isinstance(source, pd.DataFrame) else Path(source).name
    votes = _read_votes(source, name, run.cases["case_id"])
    case = match_ids(votes["case_id"], run.cases["case_id"])
    if (case < 0).all():
        raise DiglineError(
            f"{name}: none of its case ids is in the run. Compare them with run.cases['case_id']"
            + ("; here those are pseudonyms, so work at the client's." if run.redacted else ".")
        )
    unmatched = votes.loc[case < 0, ["row", "case_id"]].drop_duplicates(ignore_index=True)
    votes = votes.assign(case_id=decode(case, run.cases["case_id"]))[case >= 0]
    predicted = run.verdicts["predicted"].dropna().unique().tolist()
    named = [*run.cases["label"].dropna().unique(), run.header.rules.positive, *classes]
    known = [*map(class_name, named), *predicted]
    votes["label"] = respelt(votes["label"], lambda x: _as_predicted(predicted, _bare(x, known)))
    spelt = spell_verdicts(votes["label"], predicted, known)
    votes["label"] = respelt(votes["label"], lambda label: spelt.get(label, label))
    unread = votes["row"][votes["label"].isna()]
    votes = votes.dropna(subset="label").drop_duplicates(["case_id", "labeller", "label"])
    _refuse_conflicts(votes, name)

    counts = votes.groupby(["case_id", "label"], as_index=False).size()
    leading = counts[counts["size"] == counts.groupby("case_id")["size"].transform("max")]
    decided = leading.drop_duplicates("case_id", keep=False)
    labels = decode(encode(run.cases["case_id"], decided["case_id"]), decided["label"])
    notes = []
    if len(unmatched):
        notes.append(
            f"{name}: no case of the run has the id in {_list_rows(unmatched['row'])}, "
            "so they were left out. See `.unmatched`."
        )
    if len(unread):
        notes.append(
            f"{name}: a label is neither a pass nor a fail in {_list_rows(unread)}, so it was "
            "left out. Correct any that is mistyped."
        )
    if tied := leading["case_id"].nunique() - len(decided):
        notes.append(f"The labellers are tied on {tied:,} of the cases, which count as unlabelled.")
    return Labelling(
        run=replace(run, cases=run.cases.assign(label=labels), read_travelling=None),
        votes=votes.drop(columns="row").reset_index(drop=True),
        unmatched=unmatched,
        notes=tuple(notes),
    )


def passing_class(run: Run, given: object, classes: Iterable[str] | None = None) -> str | None:
    """The positive class among `classes`, by default the run's labels. None where it is unknown."""
    known = run.cases["label"].dropna().unique().tolist() if classes is None else list(classes)
    if given is not None:
        same = [name for name in known if is_passing_word(name)] * is_passing_word(
            class_name(given)
        )
        given = same[0] if len(same) == 1 else given
        return positive_class(given, Rules(), known, needed=True) if known else None
    for rules in (run.header.rules, Rules()):
        with suppress(DiglineError):  # people may have labelled something else than the suite does
            if found := positive_class(None, rules, known, needed=True):
                return found
    passing = list(filter(is_passing_word, known))
    return passing[0] if len(passing) == 1 and len(known) <= 2 else None


def unknown_passing_class(run: Run) -> DiglineError:
    """The error for labels of which none is plainly the one that should pass."""
    labels = run.cases["label"].nunique()
    return DiglineError(
        (
            "The cases all have the same label, which is not plainly the one that should pass."
            if labels == 1
            else f"The cases have {labels:,} different labels, and none is plainly the one that "
            "should pass."
        )
        + " Name that one with `positive`"
        + ", and all the others will count as fails" * (labels > 2)
        + ". The labels are in run.cases['label'], or in the table that you gave."
    )


def note_other_labels(run: Run, passing: str | None) -> list[str]:
    """What a reader must know where a pass or a fail is held against these labels."""
    labels = run.cases["label"].nunique()
    if passing is None:
        advice = "To use the labels, name the one that should pass with `positive`."
        return [advice] if labels else []
    others = f"There are {labels:,} labels: all but {passing} count as ones that should fail."
    return [others] if labels > 2 else []


def _list_rows(rows: pd.Series) -> str:
    distinct = rows.drop_duplicates().sort_values()
    first = ", ".join(map(str, distinct.head(5))) + ", ..." * (len(distinct) > 5)
    return f"{len(distinct):,} of its rows ({first})"


def _read_votes(source: StrPath | pd.DataFrame, name: str, ids: pd.Series) -> pd.DataFrame:
    """One row per vote, from one row per vote or from one column per labeller."""
    table = read_table(source, [*_ID, *_LABEL, *_PERSON])
    case_id, label, person = (
        next((column for column in names if column in table), None)
        for names in (_ID, _LABEL, _PERSON)
    )
    voting = [label] if label else [column for column in table if _holds_votes(str(column))]
    if not voting:
        raise DiglineError(
            f"{name} needs the columns `case_id` and `label`. For several labellers, add an "
            "`annotator` column, or give each a column such as `label_1` and `label_2`."
        )
    case_id = case_id or _find_ids(table.drop(columns=voting), person, ids, name)
    votes = pd.concat(
        pd.DataFrame(
            {
                "case_id": table[case_id],
                "labeller": table[person] if label and person else column,
                "label": class_names(table[column]),
            }
        )
        for column in voting
    )
    votes = votes.dropna(subset="label").rename_axis("row").reset_index()
    if votes.empty:
        raise DiglineError(f"{name}: no row has a label. Fill in the column {voting[0]!r}.")
    if (nameless := votes["labeller"].isna()).any():
        row = votes["row"][nameless].iloc[0]
        raise DiglineError(f"{name}, row {row}: {person} is empty. Say who gave the label.")
    return votes.assign(labeller=commonest_spellings(votes["labeller"]))


def _find_ids(table: pd.DataFrame, person: str | None, ids: pd.Series, name: str) -> str:
    """The only column that holds the run's ids. One that merely numbers the rows is not it."""

    def holds_ids(column: str) -> bool:
        rows = table[list(dict.fromkeys([column, person or column]))].dropna(subset=column)
        values = set(rows[column])
        counts_up = any(values == set(map(str, range(at, at + len(values)))) for at in (0, 1))
        if counts_up or rows.duplicated().any() or 2 * len(rows) < len(table):
            return False
        return bool((match_ids(rows[column], ids) >= 0).mean() > 0.5)

    found = list(filter(holds_ids, map(str, table)))
    if len(found) != 1:
        raise DiglineError(
            f"{name}: no column is known to say which case a label is for. Rename the one that "
            "holds the run's ids to `case_id`."
        )
    return found[0]


def _bare(label: str, classes: list[str]) -> str:
    """`fail - wrong date` is `fail`, unless it is a class in its own right."""
    word = plain_word(label)
    return word if word in STATUS_WORDS and label not in classes else label


def _as_predicted(classes: list[str], label: str) -> str:
    """People write "sì" or "true" where a judge says "yes"."""
    try:
        return pick_class(classes, label)
    except DiglineError:
        return label


def _holds_votes(column: str) -> bool:
    words = [word.rstrip("0123456789") for word in column_key(column).split("_")]
    return words[0] in (*_LABEL, *_PERSON) and words[-1] not in _NOT_A_VOTE


def _refuse_conflicts(votes: pd.DataFrame, name: str) -> None:
    again = votes.duplicated(["case_id", "labeller"])
    if again.any():
        first = votes.groupby(["case_id", "labeller"])["row"].transform("first")
        raise DiglineError(
            f"{name}, row {votes['row'][again].iloc[0]}: the label conflicts with the one that row "
            f"{first[again].iloc[0]} gives the same case. Keep one, or tell the labellers apart "
            "with an `annotator` column."
        )
