"""Refusing a table whose roles would leave a guess behind the result."""

import re

from digline.errors import DiglineError
from digline.readers.limits import NoResults
from digline.readers.log_safety import HIDDEN, discreet, listed
from digline.readers.tables import vocabulary as names
from digline.readers.tables.column import Column
from digline.readers.tables.layout import Layout, count_combinations, option_for, options_for
from digline.readers.tables.result_columns import has_results
from digline.runs.header import SIDES


def refuse_split_decimals(layout: Layout) -> None:
    """An unquoted `0,9` puts its decimals in the next column, where text belongs."""
    if layout.table.separator != ",":
        return
    for score, after in zip(layout.columns, layout.columns[1:], strict=False):
        is_for_text = names.names_text(after.name) or not after.name
        if score.role != "score" or after.role != "unread" or not is_for_text:
            continue
        if all(each.sample.str.fullmatch(r"\d+").all() for each in (score, after)):
            raise DiglineError(
                f"{layout.table.source}, row {after.sample.index[0]}: {discreet(score.name)!r} "
                f"holds whole numbers and {discreet(after.name)!r} only digits, as if a decimal "
                "comma had split each score in two. Write the scores with a point, or in quotes. "
                "If the two columns are right, rename the second."
            )


def require_results(layout: Layout) -> None:
    """The candidates are listed, and none is suggested: one may be an order number."""
    if has_results(layout) or _awaits_labels(layout):
        return
    source = layout.table.source
    # Only a name above numbers is surely a name, and not the first row of the client's data.
    candidates = [
        column.name
        for column in layout.all("unread")
        if column.holds_scores and re.search(r"[^\W\d]", column.name)
    ]
    matching = _how_to_match(layout)
    if candidates:
        scores = (
            f"The candidates are {listed(candidates)}. Name each one that is a score: "
            "--higher NAME or --lower NAME (in Python, higher='NAME' or lower='NAME')."
        )
        answers = options_for({"predicted": "NAME", "label": "NAME"})
        advice = (
            f"{matching} Or else a column may hold scores. {scores}"
            if matching
            else f"{scores} If the table holds answers and their labels, name those: {answers}."
        )
        raise NoResults(f"{source}: no column is known to hold a score. {advice}")
    if matching:
        raise NoResults(f"{source}: no results in it were recognised. {matching}")
    raise NoResults(
        f"{source}: no results in it were recognised. It needs a header with `case_id`, and with "
        "`score`, or `status`, or the classes `predicted` and `label`. If yours have other names: "
        f"{option_for('predicted')}."
    )


def _how_to_match(layout: Layout) -> str | None:
    """Advice for a table in which two columns look like answers and labels, or like a ranking."""
    found = {each.could_be: each.name for each in layout.columns if each.could_be}
    if "field" in found:
        return (
            "If it has an answer and a label for each of several fields, name each pair of "
            "columns as in `total_predicted` and `total_expected`."
        )
    for sides in (each for each in SIDES if each[0] in found):
        if label := layout.get("label"):
            found.setdefault(sides[1], label.name)
        shown = {role: discreet(found.get(role, "NAME")).replace(HIDDEN, "NAME") for role in sides}
        what = "a ranking with its relevant ids" if "retrieved" in sides else "answers and labels"
        by_field = " If each row is about one field of a document, name `field` and `case_id` too."
        return (
            f"Two of its columns look like {what}. If they are, say so: {options_for(shown)}."
            + by_field * ("label" in sides)
        )
    return None


def _awaits_labels(layout: Layout) -> bool:
    """Whether the table has predicted classes, and not whole answers under that name."""
    if not (predicted := layout.get("predicted")):
        return False
    is_ours = predicted.key == "predicted" and predicted.typical_words == 1
    return predicted.named or predicted.recurs or is_ours


def require_cases(layout: Layout) -> None:
    if not layout.cases:
        raise NoResults(
            f"{layout.table.source}: no column names the cases, so two runs could not be paired. "
            f"Add a `case_id` column, or name yours: {option_for('case_id')}."
        )


def refuse_ranked_rows(layout: Layout) -> None:
    """The rows of one ranking are neither runs nor samples, and they omit what was not found."""
    ranks = [
        column
        for column in layout.all("unread", "metadata")
        if names.last_word(column.name) in names.RANKS and _counts_up(column)
    ]
    if not ranks or not (cases := layout.cases):
        return
    keys = [cases, *layout.all("run", "check", "field", "sample", "judge_sample")]
    answers = count_combinations(keys)
    for rank in ranks:
        # A case that is merely listed twice, in a table with a rank for each case, is no ranking.
        if rank.distinct <= rank.text.groupby(cases.text).size().max() and (
            count_combinations([*keys, rank]) > answers
        ):
            raise DiglineError(
                f"{layout.table.source}: {discreet(rank.name)!r} numbers the rows of each case, "
                "as in a ranking with a row for each result. Give each question one row, with "
                "`retrieved` listing its ids, best first, and `relevant` all that should be found. "
                "If the rows are runs or repeats, name the column that says which: "
                f"{option_for('run')}; likewise for `sample`."
            )


def _counts_up(column: Column) -> bool:
    """Whether its values are 1, 2, 3 and so on, or start from 0, with none left out."""
    if column.content != "numbers":
        return False
    values = set(column.numbers.dropna().unique())
    return any(values == set(range(first, first + len(values))) for first in (0, 1))
