"""Matching the items of an answer with the expected ones."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import orjson
import pandas as pd
from pydantic_core import from_json

from digline.files import replace_surrogates
from digline.runs.items.counts import UNNAMED, Counts
from digline.runs.items.equality import are_close, normalise, other_form
from digline.runs.items.literals import UNREADABLE, is_literal, parse_literal
from digline.runs.rules import FieldRule
from digline.runs.spelling import spelling_key

Item = tuple[str, str]
"""A field and its normalised value."""
Items = tuple[tuple[Item, ...], tuple[tuple[str, tuple["Items", ...]], ...]]
"""An object, sorted: its (field, normalised value) pairs, and by path the objects in it."""

_NO_ITEMS: Items = ((), ())
_DEFAULT = FieldRule.model_construct()
_FENCED = re.compile(r"(?s)```\w*\s*(.*?)\s*```")
_SCALARS = (str, float, int, bool)


def parse_structure(cell: Any) -> Any:
    """The list or object that a text spells as JSON, Python or NumPy; anything else as it is."""
    if not isinstance(cell, str):
        return _plain(cell)
    text = fenced[1] if "```" in cell and (fenced := _FENCED.search(cell)) else cell.strip()
    if is_literal(text) or text == "null":
        for parse in (from_json, parse_literal):
            try:
                return _plain(parse(text))
            except UNREADABLE:
                continue
    return cell


def is_broken(parsed: object) -> bool:
    """Whether `parse_structure` left as text what starts like a list or an object."""
    return isinstance(parsed, str) and parsed.lstrip().startswith(("{", "["))


def _plain(value: Any) -> Any:
    """Arrays, tuples, sets and models as lists and dicts, and what is missing as None."""
    if value is None or type(value) in (dict, list):
        return value
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if pd.isna(value) else value


def _join(path: str | None, key: object) -> str:
    return str(key) if path is None else f"{path}.{key}"


def list_values(value: Any, path: str | None = None) -> Iterator[tuple[str, Any]]:
    """Each field and value of an answer, as it was written."""
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, dict):
            for key, inner in each.items():
                yield from list_values(inner, _join(path, key))
        elif each is not None and each != "":
            yield UNNAMED if path is None else path, each


def all_values(items: Items) -> Iterator[Item]:
    """Each field and normalised value, at any depth."""
    yield from items[0]
    for _, objects in items[1]:
        for each in objects:
            yield from all_values(each)


def values_of(items: Items, field: str) -> Iterator[str]:
    """The normalised values of one field, at any depth."""
    return (value for name, value in all_values(items) if name == field)


class Matcher:
    """Counts right, wrong and missed items under the rules of each field.

    Examples
    --------
    >>> matcher = Matcher({})
    >>> predicted = matcher.read({"total": "1200.50", "tags": ["a", "a"], "iban": None})
    >>> matcher.count(predicted, matcher.read({"total": 1200.5, "tags": ["a", "b"]}))
    {'tags': (1, 1, 1), 'total': (1, 0, 0)}
    """

    def __init__(self, rules: Mapping[str, FieldRule]) -> None:
        self.rules, self.default = rules, rules.get("*", _DEFAULT)
        self.approximate = any(rule.is_approximate for rule in rules.values())
        self._by_key = {spelling_key(name): rule for name, rule in rules.items()}
        self._whole = {name for name, rule in rules.items() if rule.whole}
        self.seen: dict[str, FieldRule] = {}
        """The rule of each field and object that has been read, even if it was empty."""
        self._spellings: dict[tuple[str, type, Any], tuple[str, str]] = {}

    @property
    def digest(self) -> str:
        """Equal for rules under which the same values are equal."""
        said = {
            name: rule.model_dump(exclude_defaults=True)
            for name, rule in self.rules.items()
            if rule != (_DEFAULT if name == "*" else self._inherited(name))
        }
        return digest_items(said)

    def rule(self, field: str) -> FieldRule:
        """The field's own rule, else that of the nearest object around it, else that of `*`."""
        if field not in self.seen:
            self.seen[field] = self.own_rule(field) or self._inherited(field)
        return self.seen[field]

    def own_rule(self, field: str) -> FieldRule | None:
        """The rule that names the field, in whichever letter case."""
        return self.rules.get(field) or self._by_key.get(spelling_key(field))

    def _inherited(self, field: str) -> FieldRule:
        while field := field.rpartition(".")[0]:
            rule = self.own_rule(field) or _DEFAULT
            if rule.model_dump(exclude_defaults=True, exclude={"whole"}):
                return rule.model_copy(update={"whole": False})
        return self.default

    def _is_whole(self, path: str) -> bool:
        return path in self._whole or (path != UNNAMED and self.rule(path).whole)

    def read(self, value: Any) -> Items:
        """An answer as items, in a form that no order or spelling changes."""
        values: list[tuple[str, str]] = []
        objects: dict[str, list[Items]] = {}
        self._gather(value, None, values, objects)
        return _sorted(values, objects)

    def values_read(self) -> set[Item]:
        """The distinct items of all that has been read so far."""
        return {item for item in self._spellings.values() if item[1]}

    def _read_object(self, value: dict[Any, Any], path: str | None) -> Items:
        values: list[tuple[str, str]] = []
        objects: dict[str, list[Items]] = {}
        for key, inner in value.items():
            field = str(key) if path is None else f"{path}.{key}"
            if type(inner) not in _SCALARS:
                self._gather(inner, field, values, objects)
            elif (item := self._item(field, inner))[1]:
                values.append(item)
        return _sorted(values, objects)

    def _gather(
        self,
        value: Any,
        path: str | None,
        values: list[tuple[str, str]],
        objects: dict[str, list[Items]],
    ) -> None:
        field, value = UNNAMED if path is None else path, _plain(value)
        rule = self.rule(field)
        if rule.type == "ignore" and self.own_rule(field):
            return
        for each in map(_plain, value) if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                if (inner := self._read_object(each, path)) != _NO_ITEMS:
                    objects.setdefault(field, []).append(inner)
            elif isinstance(each, list):  # such as a name and its type, which are one item
                if each and rule.type != "ignore":
                    values.append((field, repr([normalise(part, rule) for part in each])))
            elif each is not None:
                item = self._item(field, each if type(each) in _SCALARS else str(each))
                values += [item] * bool(item[1])

    def _item(self, field: str, value: Any) -> tuple[str, str]:
        key = field, type(value), value
        if (item := self._spellings.get(key)) is None:
            rule = self.rule(field)
            spelt = "" if rule.type == "ignore" else normalise(value, rule)
            if not (field.isascii() and spelt.isascii()):
                field, spelt = replace_surrogates(field), replace_surrogates(spelt)
            item = self._spellings[key] = field, spelt
        return item

    def count(self, predicted: Items, expected: Items) -> Counts:
        """True positives, false positives and false negatives of each field that has any."""
        actual = Counter(self._items(expected))
        if predicted == expected:
            return {field: (count, 0, 0) for field, count in actual.items()}
        claimed, right = Counter(self._items(predicted)), Counter(self._match(predicted, expected))
        return {
            field: (
                tp := right.get(field, 0),
                claimed.get(field, 0) - tp,
                actual.get(field, 0) - tp,
            )
            for field in {**actual, **claimed}
        }

    def _items(self, items: Items) -> list[str]:
        """The field of each item. A whole object is one item."""
        fields = [field for field, _ in items[0]]
        for path, objects in items[1]:
            whole = self._whole and self._is_whole(path)
            for each in objects:
                fields += [path] if whole else self._items(each)
        return fields

    def _match(self, predicted: Items, expected: Items) -> list[str]:
        """The field of each item that is right."""
        right = self._match_values(predicted[0], expected[0])
        if predicted[1] and (wanted := dict(expected[1])):
            for path, objects in predicted[1]:
                right += self._match_objects(path, objects, wanted.get(path, ()))
        return right

    def _match_values(
        self, predicted: Sequence[tuple[str, str]], expected: Sequence[tuple[str, str]]
    ) -> list[str]:
        common, wrong, missed = _split_common(predicted, expected)
        if wrong and missed:
            others = sorted((field, other_form(value, self.rule(field))) for field, value in wrong)
            common += _split_common(others, missed)[0]
        right = [field for field, _ in common]
        if not self.approximate or len(right) in (len(predicted), len(expected)):
            return right
        for field in dict.fromkeys(field for field, _ in expected):
            if (rule := self.rule(field)).is_approximate:
                mine, theirs = (
                    [v for f, v in each if f == field] for each in (predicted, expected)
                )
                pairs = [[[field] * are_close(a, b, rule) for b in theirs] for a in mine]
                right = [each for each in right if each != field] + _assign(pairs)
        return right

    def _match_objects(
        self, path: str, predicted: Sequence[Items], expected: Sequence[Items]
    ) -> list[str]:
        right = []
        # Where equality is transitive, some best assignment pairs the objects that are identical.
        if len(expected) > 1 and (not self.approximate or predicted == expected):
            same, predicted, expected = _split_common(predicted, expected)
            right = self._items(((), ((path, tuple(same)),)))
        if self._whole and self._is_whole(path):
            pairs = [[[path] * self._are_equal(a, b) for b in expected] for a in predicted]
        else:
            pairs = [[self._match(a, b) for b in expected] for a in predicted]
        return right + _assign(pairs)

    def _are_equal(self, predicted: Items, expected: Items) -> bool:
        if predicted == expected:
            return True
        right = len(self._match(predicted, expected))
        return right == len(self._items(predicted)) == len(self._items(expected))


def _sorted(values: list[tuple[str, str]], objects: dict[str, list[Items]]) -> Items:
    inner = sorted((path, tuple(sorted(each))) for path, each in objects.items()) if objects else ()
    return tuple(sorted(values)), tuple(inner)


def _split_common(
    first: Sequence[Any], second: Sequence[Any]
) -> tuple[list[Any], list[Any], list[Any]]:
    """The intersection of two sorted multisets, and what is left of each."""
    common, left, right, at = [], [], [], 0
    for each in first:
        while at < len(second) and second[at] < each:
            right.append(second[at])
            at += 1
        if at < len(second) and second[at] == each:
            common.append(each)
            at += 1
        else:
            left.append(each)
    return common, left, [*right, *second[at:]]


def _assign(pairs: list[list[list[str]]]) -> list[str]:
    """The right items of the one-to-one assignment that has most, given those of every pair."""
    if not pairs or not pairs[0]:
        return []
    if len(pairs) == 1 or len(pairs[0]) == 1:
        return max((each for row in pairs for each in row), key=len)
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment([list(map(len, row)) for row in pairs], maximize=True)
    return [field for row, at in zip(rows, columns, strict=True) for field in pairs[row][at]]


def digest_items(value: object) -> str:
    """A digest of expected items, by which a changed label is noticed."""
    return blake2b(orjson.dumps(value, option=orjson.OPT_SORT_KEYS), digest_size=12).hexdigest()
