"""The columns of a table with their roles, and the ways in which they are looked up."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from shlex import quote
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.readers.limits import NoResults
from digline.readers.log_safety import discreet, listed
from digline.readers.names import column_key
from digline.readers.options import ReadOptions
from digline.readers.tables.cells import plain_ids
from digline.readers.tables.column import Column
from digline.readers.tables.table import Table
from digline.readers.tables.vocabulary import rank_of


class Layout:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.columns = [Column(str(name), cells) for name, cells in table.cells.items()]
        self.id_parts: list[Column] = []
        """The columns of an id that the user named, or that has several parts, in their order."""

    def __contains__(self, role: str) -> bool:
        return self.get(role) is not None

    def add_empty(self, name: str) -> None:
        """Add a column that the table lacks."""
        cells = self.table.cells.assign(**{name: pd.Series(dtype="str")})
        self.table = replace(self.table, cells=cells)
        self.columns.append(Column(name, cells[name]))

    def get(self, role: str) -> Column | None:
        """The column that has a role for the whole table, and not for one check."""
        return next((each for each in self.all(role) if each.check is None), None)

    def all(self, *roles: str | None) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def ids(self) -> list[Column]:
        """The columns that the id of a case is made of."""
        return self.id_parts or self.all("case_id")

    @property
    def cases(self) -> Column | None:
        """The column that tells the cases apart."""
        if len(self.ids) > 1:
            return Column(self.ids[0].name, joined(self.ids), "case_id")
        return self.get("case_id") or self.get("input")

    @property
    def checks(self) -> list[Column]:
        """The columns that are checks of their own: those named first, then alphabetically."""
        named = dict.fromkeys(map(column_key, self.options.columns.get("score", ())))
        order = {key: at for at, key in enumerate(named)}

        def place(column: Column) -> tuple[int, str]:
            key = column_key(column.name)
            return order.get(key, len(order)), key

        return sorted((each for each in self.all("score") if each.check is not None), key=place)

    def free(self, test: Callable[[Column], object] = lambda _: True) -> list[Column]:
        """The columns with no role yet that pass a test, from the surest name."""
        return sorted(filter(test, self.all(None)), key=lambda column: rank_of(column.name))

    def named_as(self, role: str) -> list[Column]:
        """The free columns whose names stand for a role, from the surest."""
        return self.free(lambda column: column.meaning == role)

    def is_open(self, role: str) -> bool:
        """Whether no column has a role, and the user has not said that none does."""
        return role not in self and self.options.columns.get(role) != ()

    def claim(self, role: str, test: Callable[[Column], object] | None = None) -> Column | None:
        """Give an open role to the first free column that passes a test, or else is named as it."""
        if not self.is_open(role):
            return None
        return self.claim_first(role, self.free(test) if test else self.named_as(role))

    def claim_first(self, role: str, candidates: Sequence[Column]) -> Column | None:
        """Give an open role to the first of these columns, if there is one."""
        if not (candidates and self.is_open(role)):
            return None
        candidates[0].role = role
        return candidates[0]

    def locate(self, names: Sequence[str]) -> Iterator[tuple[str, Column]]:
        """Each name with the column that a user means by it. A remembered one may be absent."""
        by_key = defaultdict(list)
        for column in self.columns:
            by_key[column_key(column.name)].append(column)
        for name in names:
            alike = by_key[column_key(name)]
            found = [each for each in alike if each.name == name] or alike
            if len(found) > 1:
                raise self.duplicate(name)
            if found:
                yield name, found[0]
            elif name not in self.options.optional:
                raise NoResults(f"{self.table.source} has no column {name!r}. Check its spelling.")

    def duplicate(self, name: str) -> DiglineError:
        """The refusal of two columns with one name."""
        return DiglineError(
            f"{self.table.source}: two columns are called {discreet(name)!r}. Rename one."
        )

    def ambiguity(self, role: str, rivals: Sequence[Column]) -> DiglineError:
        """The refusal to choose among columns."""
        names = [column.name for column in rivals]
        distinct = len(set(map(column_key, names))) > 1
        remedy = f"Say which: {option_for(role)}" if distinct else "Rename one"
        return DiglineError(
            f"{self.table.source}: it is ambiguous which column is the {role}: {listed(names)}. "
            f"{remedy}."
        )


def joined(ids: Sequence[Column]) -> pd.Series:
    """The parts of each row's id as one text, such as `billing / 7`."""
    first, *rest = (plain_ids(column.text) for column in ids)
    return sum((" / " + part for part in rest), first)


def count_combinations(columns: Sequence[Column]) -> int:
    """How many combinations of their values the rows have."""
    values = pd.DataFrame(dict(enumerate(each.text.array for each in columns)))
    return int((~values.duplicated()).sum())


def option_for(role: str, name: str = "NAME") -> str:
    """How to give a column a role, in Python and on the command line."""
    return options_for({role: name})


def option_to_ignore(name: str) -> str:
    """How to set a column aside, in Python and on the command line."""
    shown = discreet(name) if column_key(discreet(name)) == column_key(name) else "NAME"
    return f"--ignore {quote(shown)} (in Python, ignore={shown!r})"


def options_for(columns: Mapping[Any, str]) -> str:
    """`option_for` several roles at once."""
    options = " ".join(f'--column "{role}={name}"' for role, name in columns.items())
    return f"{options} (in Python, columns={dict(columns)!r})"
