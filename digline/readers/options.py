"""What a user says about a source: which column is which, directions, and what to set aside."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import PositiveInt, ValidationError

from digline.errors import DiglineError
from digline.readers.names import column_key
from digline.readers.tables.vocabulary import FIELDS, LATENCY_UNITS, ROLES
from digline.runs.invalid import describe_invalid
from digline.runs.pseudonyms import Key, is_pseudonym
from digline.runs.rules import CheckRule, Direction, FieldRule, FieldRules, FileModel, Rules
from digline.runs.run import Run

Names = str | Sequence[str] | None
Columns = Mapping[str, Names]
"""For each of our column names, the table's own, or several; None to use none."""
Fields = Mapping[str, Mapping[str, object] | FieldRule] | Sequence[str] | None
Ranks = int | Sequence[int] | None
_OURS = (*ROLES, *LATENCY_UNITS, *FIELDS)


class _Measuring(FileModel):
    fields: FieldRules
    k: tuple[PositiveInt, ...]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `load`. Names match whatever their letter case and punctuation."""

    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    higher: tuple[str, ...] = ()
    lower: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fields: Mapping[str, FieldRule] = field(default_factory=dict)
    k: tuple[int, ...] = ()
    by_month: bool = False
    """Make one run of each calendar month in a table's column of dates."""
    optional: frozenset[str] = frozenset()
    """The names that a source may lack, because they were said of an earlier one."""
    key: Key | None = None
    """With a client's key, a name may be given as the pseudonym of a column."""

    @classmethod
    def of(
        cls,
        columns: Columns | None = None,
        higher: Names = None,
        lower: Names = None,
        ignore: Names = None,
    ) -> "ReadOptions":
        """Validate options as a user gives them."""
        options = cls(
            columns=_by_role(columns or {}),
            higher=_as_tuple(higher, "higher"),
            lower=_as_tuple(lower, "lower"),
            ignore=_as_tuple(ignore, "ignore"),
        )
        both = _keys(options.higher) & _keys(options.lower)
        for name in options.higher + options.lower:
            if options.ignores(name) or _key(name) in both:
                raise DiglineError(f"{name!r} is under two of higher, lower and ignore. Keep one.")
        return options

    def measuring(self, fields: Fields, k: Ranks) -> "ReadOptions":
        """These options, with the rules of fields and the ranks as a user gives them."""
        ranks = () if k is None else tuple(k) if isinstance(k, Iterable) else (k,)
        try:
            measuring = _Measuring.model_validate({"fields": fields or {}, "k": ranks})
        except ValidationError as error:
            raise DiglineError(describe_invalid(_Measuring, error)) from None
        return replace(self, fields=measuring.fields, k=tuple(dict.fromkeys(measuring.k)))

    def __bool__(self) -> bool:
        return bool(self.columns or self.higher or self.lower or self.ignore)

    @property
    def names(self) -> list[str]:
        """Every name that the user gave."""
        named = [name for names in self.columns.values() for name in names]
        return [*named, *self.higher, *self.lower, *self.ignore]

    @cached_property
    def _directions(self) -> dict[str, Direction]:
        lower: dict[str, Direction] = dict.fromkeys(_keys(self.lower), "lower")
        return lower | dict.fromkeys(_keys(self.higher), "higher")

    @cached_property
    def _ignored(self) -> set[str]:
        return _keys(self.ignore)

    def direction_of(self, name: str) -> Direction | None:
        """The direction that the user gave to a check or a column."""
        return next(filter(None, map(self._directions.get, self.keys_of(name))), None)

    def ignores(self, name: str) -> bool:
        """Whether the user set a check or a column aside."""
        return bool(self._ignored) and not self._ignored.isdisjoint(self.keys_of(name))

    def pseudonym(self, name: str) -> str:
        """What stands for a name in any spelling, where it may not be written down."""
        if self.key is None or is_pseudonym(name):
            return name
        return self.key.pseudonym("column", _key(name))

    def keys_of(self, name: str) -> list[str]:
        """The lookup keys of a name in a source: those of its pseudonyms, and then its own."""
        hidden = (self.pseudonym(name), self.key.pseudonym("column", name)) if self.key else ()
        return [*map(_key, hidden), _key(name)]

    def spelt_as(self, found: Iterable[str]) -> "ReadOptions":
        """These options, with the names that were `found` in place of their pseudonyms."""
        hidden = {_key(name): name for name in self.names if is_pseudonym(name, "column")}
        if not (hidden and self.key):
            return self
        real: dict[str, str] = {}
        for name in found:
            for entry in filter(None, map(hidden.get, self.keys_of(name))):
                first = real.setdefault(entry, name)
                for role in (role for role, names in self.columns.items() if entry in names):
                    if first != name:
                        raise DiglineError(
                            f"Two columns have the name that is remembered for {role}, but for "
                            f"case or punctuation. Rename one, or give --column {role}=NAME again."
                        )
        return self.renamed(lambda name: real.get(name, name))

    def renamed(self, rename: Callable[[str], str]) -> "ReadOptions":
        """These options, with each name changed."""
        return replace(
            self,
            columns={role: tuple(map(rename, names)) for role, names in self.columns.items()},
            higher=tuple(map(rename, self.higher)),
            lower=tuple(map(rename, self.lower)),
            ignore=tuple(map(rename, self.ignore)),
            optional=frozenset(map(rename, self.optional)),
        )

    def overlaid(self, typed: "ReadOptions") -> "ReadOptions":
        """These remembered options under those just `typed`. A source may lack remembered names."""

        def kept(names: Iterable[str], replacing: Sequence[str]) -> tuple[str, ...]:
            replaced = {key for name in replacing for key in self.keys_of(name)}
            return tuple(name for name in names if _key(name) not in replaced)

        directed = [*typed.higher, *typed.lower, *typed.ignore]
        moved = [*typed.ignore, *(name for names in typed.columns.values() for name in names)]
        columns = {role: kept(names, moved) for role, names in self.columns.items()}
        columns = {role: left for role, left in columns.items() if left or not self.columns[role]}
        return ReadOptions(
            columns={**columns, **typed.columns},
            higher=kept(self.higher, directed) + typed.higher,
            lower=kept(self.lower, directed) + typed.lower,
            ignore=kept(self.ignore, typed.names) + typed.ignore,
            fields={**self.fields, **typed.fields},
            k=typed.k or self.k,
            by_month=typed.by_month,
            optional=frozenset(kept(self.names, typed.names)),
            key=self.key,
        )

    def apply(self, run: Run) -> Run:
        """A run of any format, with these directions and without what is ignored."""
        if not (self.higher or self.lower or self.ignore):
            return run
        kept = [name for name in run.checks if not self.ignores(name)]
        if not kept:
            raise DiglineError("`ignore` and --ignore leave no check. Keep at least one.")
        rules = run.header.rules
        if len(kept) < len(run.checks):
            checks = {name: rule for name, rule in rules.checks.items() if not self.ignores(name)}
            run = replace(
                run,
                header=replace(run.header, rules=rules.model_copy(update={"checks": checks})),
                verdicts=run.verdicts[run.verdicts["check"].isin(kept)].reset_index(drop=True),
            )
        turned = {
            name: CheckRule(direction=direction)
            for name in kept
            if (direction := self.direction_of(name)) not in (None, rules.check(name).direction)
        }
        twin = run.read_travelling
        return replace(
            run.under(Rules(checks=turned)) if turned else run,
            unread=run.unread[[name for name in run.unread if not self.ignores(str(name))]],
            read_travelling=(lambda: self.apply(twin())) if twin else None,
        )

    def unmatched(self, found: Sequence[str]) -> list[str]:
        """The names that were just given a direction and are not among those `found`."""
        directed = self.higher + self.lower
        keys = {key for name in found for key in self.keys_of(name)}
        return [name for name in directed if name not in self.optional and _key(name) not in keys]


def _key(name: str) -> str:
    return column_key(name) or name


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(_key, names))


def _as_tuple(names: object, parameter: str) -> tuple[str, ...]:
    if names is None or isinstance(names, str):
        return (names,) if names else ()
    if not isinstance(names, Iterable):
        raise DiglineError(f"`{parameter}` takes a name or a list of names; got {names!r}.")
    return tuple(map(str, names))


def _by_role(columns: Columns) -> dict[str, tuple[str, ...]]:
    named: dict[str, tuple[str, ...]] = {}
    for ours, theirs in columns.items():
        names, role = _as_tuple(theirs, "columns"), column_key(str(ours))
        if role not in _OURS and len(names) == 1 and names[0] in _OURS:
            role, names = names[0], (str(ours),)  # the order that `DataFrame.rename` has taught
        if role not in _OURS:
            raise DiglineError(
                f"`columns` and --column take {', '.join(_OURS)}; got {ours!r}. "
                'For example, columns={"case_id": "Ticket"} or --column case_id=Ticket.'
            )
        named[role] = named.get(role, ()) + names
        if len(named[role]) > 1 and role not in ("case_id", "score", "run"):
            raise DiglineError(
                f"Only case_id, score and run take several columns. Name one for {role}."
            )
    return named
