"""Rows of a table that may still await a person: placeholders for labels, and blank verdicts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from digline.display.wording import counted
from digline.errors import DiglineError
from digline.runs.labels import relabel
from digline.runs.redaction import list_names
from digline.runs.run import Run


def restore_classes(run: Run, is_class: Callable[[str], bool]) -> Run:
    """The run with those of its placeholders that are classes after all as labels."""
    taken = run.header.placeholders
    if not (classes := set(filter(is_class, set(taken.values())))):
        return run
    labels = {case: word for case, word in taken.items() if word in classes}
    left = {case: word for case, word in taken.items() if word not in classes}
    run = relabel(run, run.cases["case_id"].map(labels).astype("str"), correct=False)[0]
    return replace(run, header=replace(run.header, placeholders=left))


def share_classes(runs: Sequence[Run]) -> tuple[Run, ...]:
    """A word that is a class in one run is one in all: a system may have stopped predicting it."""
    if not any(run.header.placeholders for run in runs):
        return tuple(runs)
    classes = set(list_names(runs, "class"))
    return tuple(restore_classes(run, classes.__contains__) for run in runs)


def refuse_blank_verdicts(run: Run) -> None:
    """In a sample of new cases, a blank that counted as wrong or was left out would be a guess."""
    if rows := run.header.blank_rows:
        raise DiglineError(
            f"{run.header.source}, row {rows[0]}: the verdict is blank "
            f"({counted(len(rows), 'such row')} in all). Write `pending` where nobody has reviewed "
            "the answer yet, which leaves it out, and `error` where the call or the judge failed, "
            "which counts against a commitment."
        )
