"""A table of labels: classes, lists and objects, or relevant ids."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.readers.loading import read_all
from digline.readers.names import class_names, commonest_spellings, content_id, respelt
from digline.readers.options import ReadOptions
from digline.readers.tables.cells import PLACEHOLDERS, plain_ids
from digline.readers.tables.files import FRAME, read_table
from digline.readers.tables.layout import option_for
from digline.readers.tables.matched.id_lists import split_ids
from digline.readers.tables.matched.retrieval import NOT_GRADES, read_grades
from digline.readers.tables.matched.structures import TRUTHS
from digline.readers.tables.vocabulary import FIELDS, ROLES
from digline.runs.items.matching import is_broken, parse_structure
from digline.runs.matched import ITEMS, matched_checks

LabelSource = StrPath | pd.DataFrame | Mapping[str, object]

_CORRECTED = ("corrected_label", "correct_label", "new_label")
_USUAL = {
    "case_id": ["case_id", *ROLES["case_id"].split()],
    "input": ["input", *FIELDS["input"].split()],
    "label": ["label", *ROLES["label"].split(), *TRUTHS],
    "field": ["field", *ROLES["field"].split()],
    "relevant": ["relevant", *ROLES["relevant"].split()],
}
_NOT_A_CLASS = (
    "the label is a list or an object, and these runs were not imported from a table with lists "
    "or objects in `predicted`. Give a class or, for `digline run`, correct the case file."
)
_NOT_ITEMS = (
    "the stored predictions are lists or objects, and this label is not valid JSON for one. "
    'Write it as {"total": 12.5} or ["a", "b"], or give a row for each `field`.'
)


@dataclass(frozen=True)
class Labels:
    """The rows as text. The runs that they are for decide how they are read.

    Each method gives one value for each case that has any, by its id.
    """

    source: str
    rows: pd.DataFrame
    """`case_id`, and those of `label`, `field` and `relevant` that the table has."""

    @property
    def ids(self) -> pd.Index:
        ids: pd.Index = pd.Index(self.rows["case_id"].dropna().unique())
        return ids

    def has(self, column: str) -> bool:
        return column in self.rows and bool(self.rows[column].notna().any())

    def without_placeholders(self, is_class: Callable[[str], bool]) -> "Labels":
        """The labels but for such words as `TBD`. In one field of many, they may be its value."""
        if self.has("field"):
            return self
        cells = self.rows.filter(["label", "relevant"])
        words = cells.apply(class_names)
        found = PLACEHOLDERS.intersection(words.to_numpy().ravel())
        cells = cells.mask(words.isin([word for word in found if not is_class(word)]))
        rows = self.rows.assign(**{str(name): column for name, column in cells.items()})
        return replace(self, rows=rows[cells.notna().any(axis=1)])

    def classes(self) -> pd.Series:
        cells = self.rows["label"]
        self._refuse(cells.str.match(r"[\[{]"), _NOT_A_CLASS)
        return self._by_case(class_names(cells))

    def items(self) -> pd.Series:
        """Lists and objects. With a column `field`, each has the fields that the rows name."""
        if self.has("field"):
            return self._by_field()
        cells = self.rows["label"].dropna()
        self._refuse(~cells.map(parse_structure).map(type).isin([list, dict]), _NOT_ITEMS)
        return self._by_case(cells).map(parse_structure)

    def relevant(self) -> pd.Series:
        """The grade of each relevant id."""
        cells = self.rows["relevant" if self.has("relevant") else "label"].dropna()
        values = cells.map(parse_structure).tolist()
        read = {
            cell: None if is_broken(value) else read_grades(ids)
            for cell, value, ids in zip(cells, values, split_ids(values)[0], strict=True)
        }
        self._refuse(cells.map(read.get).isna(), NOT_GRADES)
        grades = self._by_case(cells).map(read.get)
        return grades[grades.map(bool).astype(bool)]

    def _by_case(self, cells: pd.Series) -> pd.Series:
        rows = self.rows[["case_id"]].assign(label=cells).dropna().drop_duplicates()
        problem = "an earlier row gives this case another label. Keep one row for each case."
        self._refuse(rows["case_id"].duplicated(), problem)
        return rows.set_index("case_id")["label"]

    def _by_field(self) -> pd.Series:
        rows = self.rows
        problem = "field is empty. Say which field the label of this row belongs to."
        self._refuse(rows["field"].isna() & rows["label"].notna(), problem)
        objects: dict[str, dict[str, list[Any]]] = {}
        named = rows.assign(field=commonest_spellings(rows["field"])).dropna(subset="field")
        for case, field, cell in zip(named["case_id"], named["field"], named["label"], strict=True):
            value = parse_structure(cell)
            values = value if isinstance(value, list) else [] if value is None else [value]
            objects.setdefault(case, {}).setdefault(field, []).extend(values)
        return pd.Series(objects, dtype=object)

    def _refuse(self, wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            raise DiglineError(f"{self.source}, row {wrong.idxmax()}: {problem}")


def read_labels(source: LabelSource, columns: Mapping[str, str], known: ReadOptions) -> Labels:
    """The rows of the cases that have a label. `columns` gives the table's names for ours.

    The names that are `known` from other tables are tried before the usual ones.
    """
    if unknown := [ours for ours in columns if ours not in _USUAL]:
        raise DiglineError(f"For labels, `columns` takes {', '.join(_USUAL)}; got {unknown[0]!r}.")
    if isinstance(source, Mapping):
        source = pd.DataFrame({"case_id": list(source), "label": list(source.values())})
    if not isinstance(source, pd.DataFrame):
        source = typed_path(source)
    name = source.name if isinstance(source, Path) else FRAME
    wanted = {ours: [*known.columns.get(ours, ()), *usual] for ours, usual in _USUAL.items()}
    wanted["label"][:0] = _CORRECTED
    wanted |= {ours: [theirs] for ours, theirs in columns.items()}
    table = read_table(source, [each for names in wanted.values() for each in names], known.keys_of)
    found = {
        ours: table[present[0]]
        for ours, names in wanted.items()
        if (present := [each for each in names if each in table])
    }
    if not (columns or found.keys() & {"label", "relevant"}) and (
        (rows := _in_pairs_of_columns(source, known)) is not None
    ):
        return Labels(name, rows)
    inputs = found.pop("input", None)
    if "case_id" not in found and inputs is not None and "case_id" not in columns:
        found["case_id"] = respelt(inputs, content_id)
    needed = ["case_id", *(each for each in columns if each != "input")]
    for lacking in (*needed, "relevant" if "relevant" in found else "label"):
        if lacking not in found:
            raise DiglineError(
                f"{name} has no column `{lacking}`. Name yours: {option_for(lacking)}."
            )
    rows = pd.DataFrame(found).assign(case_id=plain_ids(found["case_id"]))
    filled = rows.filter(["label", "relevant"]).notna().any(axis=1)
    if not filled.any():
        raise DiglineError(f"{name} has no labels in it. Fill in the column `label`.")
    if (nameless := filled & rows["case_id"].isna()).any():
        raise DiglineError(
            f"{name}, row {nameless.idxmax()}: case_id is empty. Fill it in or remove the row."
        )
    return Labels(name, rows[rows["case_id"].isin(rows["case_id"][filled])])


def _in_pairs_of_columns(source: LabelSource, known: ReadOptions) -> pd.DataFrame | None:
    """The labels of a sheet of results that has an answer and a label for each field."""
    try:
        runs = [run for run in read_all(source, known).values() if matched_checks(run, ITEMS)]
    except DiglineError:  # it is no such sheet, and the caller says what a table of labels lacks
        return None
    texts = [
        run.payload[
            (run.payload["field"] == ITEMS.label) & ~run.payload["case_id"].isin(run.unlabelled)
        ]
        for run in runs
    ]
    if not any(map(len, texts)):
        return None
    return pd.concat(texts, ignore_index=True).rename(columns={"text": "label"})[
        ["case_id", "label"]
    ]
