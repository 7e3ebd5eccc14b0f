"""What tells one version of a user's function from another."""

import ast
import dis
import functools
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from enum import Enum
from numbers import Number
from types import CodeType, FunctionType
from typing import Any

from digline.readers.names import digest
from digline.runs.credentials import without_credentials
from digline.suites import module_source
from digline.suites.module_source import Mention, dump, find_mentions, parse
from digline.suites.user_code import parameters_of

_PLACE = re.compile(r"\w+://\S+|(?:/|\\\\|[A-Za-z]:[/\\]).+")  # an address or an absolute path
_CONSTRUCTORS = ("__init__", "__post_init__")
_DEEPEST = 20


def fingerprint(function: Any) -> Any:
    """Its source, the arguments that it was made with, and what it uses of its own file.

    The last is taken as it is written, and not by its value, so that a cache, a key from the
    environment or the time of day makes no difference.
    """
    reach = _Reach(function)
    outside = [reach.arguments, sorted(reach.used)]
    return [_source_of(function), *outside] if any(outside) else _source_of(function)


def _source_of(function: Any) -> Any:
    if isinstance(function, functools.partial):
        given = (function.args, function.keywords.values())
        return [_source_of(function.func), *map(_simple, given)]
    if not inspect.isroutine(function) and not inspect.isclass(function):
        function = type(function)
    try:
        return inspect.getsource(function).strip()
    except (OSError, TypeError):
        code = getattr(function, "__code__", None)
        compiled = [code.co_code.hex(), code.co_names, _simple(code.co_consts)] if code else []
        return [function.__qualname__, *compiled]


def _simple(values: Any) -> list[str]:
    return [repr(each) for each in values if isinstance(each, str | int | float)]


class _Reach:
    """Follows a function's names through its file or notebook."""

    def __init__(self, function: Any) -> None:
        self.namespace = _namespace_of(function)
        self.statements = module_source.find_statements(self.namespace)
        self.used: set[str] = set()
        """A digest of each definition."""
        self._seen: set[object] = set()
        self.arguments = self._enter(function)

    def _enter(self, function: Any) -> dict[str, Any]:
        """Follow its code, and give the values that it was made with."""
        if isinstance(function, functools.partial):  # its source has the simple ones
            given = [*enumerate(function.args), *function.keywords.items()]
            others = {str(name): each for name, each in given if not _simple([each])}
            return self._enter(function.func) | self._values(others)
        owner, plain = getattr(function, "__self__", None), _plain(function)
        if owner is not None:
            return self._enter_object(owner, getattr(plain, "__name__", ""))
        if isinstance(plain, FunctionType):
            self._follow_all(_function_mentions(plain))
            return self._values(_bound_variables(plain))
        if not inspect.isclass(plain):
            return self._enter_object(plain, "__call__")
        try:
            self._follow_all(find_mentions(parse(textwrap.dedent(inspect.getsource(plain)))))
        except (OSError, TypeError):  # Python keeps no source of a notebook's class
            self._follow(Mention(plain.__name__))
        return {}

    def _enter_object(self, owner: Any, method: str) -> dict[str, Any]:
        """Follow one method through the members that it uses. The others may be the system's."""
        kind = owner if inspect.isclass(owner) else type(owner)
        members = {name: x for each in reversed(kind.__mro__) for name, x in vars(each).items()}
        methods = {
            name: found
            for name, each in members.items()
            if isinstance(found := _plain(each), FunctionType)
            and found.__globals__ is self.namespace
        }
        stored = {name: _stored(each.__code__, "STORE_ATTR") for name, each in methods.items()}
        made = set[str]().union(*(stored.pop(name, ()) for name in _CONSTRUCTORS))
        arguments = set(_parameters(kind))
        reached, waiting = set[str](), {method}
        while waiting := waiting - reached:
            reached.add(name := waiting.pop())
            if name in methods:
                self.used.add(digest(_source_of(methods[name])))
                self._follow_all(_function_mentions(methods[name]))
                waiting |= _names_in(methods[name].__code__)
            elif name in made - arguments:
                waiting.update(_CONSTRUCTORS)
            elif name in members and name not in arguments and not name.startswith("__"):
                self._follow(Mention(kind.__name__, name))
        names = (reached & (made | arguments)).difference(*stored.values())
        values = {name: getattr(owner, name, None) for name in sorted(names)}
        return self._values(
            {k: x for k, x in values.items() if k in arguments or isinstance(x, Number | str)}
        )

    def _follow_all(self, mentions: Iterable[Mention]) -> None:
        for each in mentions:
            self._follow(each)

    def _follow(self, mention: Mention) -> None:
        name, part = mention
        if mention in self._seen or name not in self.namespace:
            return
        self._seen.add(mention)
        value, statements = self.namespace[name], self.statements.get(name, ())
        if statements and all(map(module_source.is_literal, statements)) and self._is_fixed(name):
            self.used.add(digest([name, repr(value)]))  # a script may set it twice
            return
        kind = value if inspect.isclass(value) else type(value)
        member = inspect.getattr_static(kind, part or "", None)
        if hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
            part = None  # a method may read any of the settings
        has_default = member is not None or part in getattr(kind, "__annotations__", ())
        for statement in statements:
            if node := module_source.narrow(statement, part, has_default=has_default):
                self.used.add(digest([name, dump(node)]))
                self._follow_all(find_mentions(node))
        if statements and isinstance(value, dict | list):  # a decorator may put helpers there
            held = (
                value if isinstance(value, list) else [value[k] for k in value if part in (None, k)]
            )
            self._follow_all(Mention(x.__name__) for x in held if isinstance(x, FunctionType))

    def _is_fixed(self, name: str) -> bool:
        """Whether no function declares it `global`, as for a counter."""
        nodes = (each for group in self.statements.values() for each in group)
        inner = (x for each in nodes for x in ast.walk(each) if isinstance(x, ast.Global))
        return not any(name in each.names for each in inner)

    def _values(self, given: dict[str, Any]) -> dict[str, Any]:
        found = {name: self._value(name, each, ()) for name, each in given.items()}
        return {name: each for name, each in found.items() if each is not None}

    def _value(self, name: str, value: Any, within: tuple[int, ...]) -> Any:
        """As plain data; None for what cannot be told apart, or may differ between machines."""
        if isinstance(value, str):
            is_portable = not _PLACE.fullmatch(value) and without_credentials({name: value})
            return value if is_portable else None
        if isinstance(value, Number | date | Enum | range):
            return str(value)
        if isinstance(value, re.Pattern):
            return [str(value.pattern), value.flags]
        if id(value) in within or len(within) >= _DEEPEST:
            return None
        within = (*within, id(value))
        if isinstance(value, dict):
            pairs = ((key, self._value(str(key), x, within)) for key, x in value.items())
            return sorted(digest([self._value("", key, within), x]) for key, x in pairs)
        if isinstance(value, list | tuple | set | frozenset):
            parts = [self._value(name, each, within) for each in value]
            return parts if isinstance(value, list | tuple) else sorted(map(digest, parts))
        if (
            callable(value)
            and id(value) not in self._seen
            and _namespace_of(value) is self.namespace
        ):
            self._seen.add(id(value))
            return [_source_of(value), self._enter(value)]
        return None


def _plain(function: Any) -> Any:
    """The function inside a partial, a method, a property or a decorator."""
    if isinstance(function, functools.partial | functools.cached_property):
        return _plain(function.func)
    if isinstance(function, property):
        return _plain(function.fget)
    function = function.__func__ if inspect.ismethod(function) else function
    return (
        inspect.unwrap(function)
        if callable(function) or isinstance(function, classmethod)
        else None
    )


def _namespace_of(function: Any) -> dict[str, Any]:
    plain = _plain(function)
    found: dict[str, Any] | None = getattr(plain, "__globals__", None)
    return found or getattr(inspect.getmodule(plain), "__dict__", {})


def _function_mentions(function: FunctionType) -> Iterator[Mention]:
    code = function.__code__
    try:
        tree = parse("".join(inspect.findsource(function)[0]))
    except OSError:
        return
    for node in _functions_by_line(tree).get(code.co_firstlineno, ()):
        if getattr(node, "name", "<lambda>") == code.co_name:
            # Another lambda may stand on the same line.
            names = _names_in(code) if isinstance(node, ast.Lambda) else None
            mentions = (x for x in find_mentions(node) if x.name not in code.co_freevars)
            yield from (x for x in mentions if names is None or x.name in names)


@functools.lru_cache(64)
def _functions_by_line(tree: ast.Module) -> dict[int, list[ast.AST]]:
    found: dict[int, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = next(iter(getattr(node, "decorator_list", ())), node)
            found.setdefault(first.lineno, []).append(node)
    return found


def _names_in(code: CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _stored(code: CodeType, instruction: str) -> set[str]:
    return {each.argval for each in dis.get_instructions(code) if each.opname == instruction}


def _parameters(function: Any) -> list[str]:
    return [each.name for each in parameters_of(function)] if callable(function) else []


def _bound_variables(function: FunctionType) -> dict[str, Any]:
    """Of a lambda or an inner function: its defaults, and its factory's arguments and numbers."""
    if "<" not in function.__qualname__:
        return {}
    code, found = function.__code__, dict[str, Any]()
    arguments = _parameters(function.__globals__.get(function.__qualname__.partition(".")[0]))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            if name in arguments or isinstance(cell.cell_contents, Number | FunctionType):
                found[name] = cell.cell_contents
    for counter in _stored(code, "STORE_DEREF"):
        found.pop(counter, None)
    return found | {x.name: x.default for x in parameters_of(function) if x.default is not x.empty}
