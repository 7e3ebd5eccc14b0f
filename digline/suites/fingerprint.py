"""What tells one version of a user's function from another."""

import dis
import functools
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from digline.readers.names import digest
from digline.runs.credentials import without_credentials

_MUTATORS = frozenset(
    [
        "add",
        "append",
        "appendleft",
        "clear",
        "discard",
        "extend",
        "insert",
        "pop",
        "remove",
        "setdefault",
        "update",
    ]
)
_PLACE = re.compile(r"\w+://\S+|(?:/|\\\\|[A-Za-z]:[/\\]).+")  # an address or an absolute path
_DEEPEST = 20


def fingerprint(function: Any) -> Any:
    """Its source, with the values and the same file's helpers that it takes from outside itself.

    State that the file's own code changes is left out, as are credentials, addresses and paths,
    which differ between machines.
    """
    outside = _Outside(function).describe(function)
    return [_source_of(function), outside] if outside else _source_of(function)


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


class _Use(NamedTuple):
    """A variable and the attributes taken of it, as in `config.limit`."""

    path: tuple[str, ...]
    is_global: bool
    is_changed: bool


@functools.lru_cache(1024)
def _uses(code: CodeType) -> tuple[_Use, ...]:
    return tuple(_find_uses(code))


def _find_uses(code: CodeType) -> Iterator[_Use]:
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]

    def start(step: dis.Instruction) -> object:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    # `seen[key] = 1` and `seen.add(key)` start where `seen` does.
    changes = {
        start(step)
        for step in steps
        if step.opname.startswith(("STORE_", "DELETE_"))
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _MUTATORS)
    }
    for at, step in enumerate(steps):
        if not re.search("LOAD_FAST|_GLOBAL|_DEREF", step.opname):
            continue
        # Since Python 3.13, one instruction may load two variables.
        path = [step.argval[-1] if isinstance(step.argval, tuple) else step.argval]
        is_changed = start(step) in changes
        for following in steps[at + 1 : at + _DEEPEST]:
            if following.opname not in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
                break
            is_changed |= start(following) in changes
            path += [following.argval] * (following.argval not in _MUTATORS)
        yield _Use(tuple(path), "GLOBAL" in step.opname, is_changed)
    for inner in code.co_consts:
        yield from _uses(inner) if isinstance(inner, CodeType) else ()


def _code_behind(function: Any) -> tuple[FunctionType | None, Any]:
    """The plain function that runs, and the object that it has as `self`."""
    if isinstance(function, functools.partial):
        return _code_behind(function.func)
    owner = getattr(function, "__self__", None)
    found = inspect.unwrap(getattr(function, "__func__", function))
    if not inspect.isroutine(found) and not inspect.isclass(found):
        found, owner = type(function).__call__, function
    return found if isinstance(found, FunctionType) else None, owner


class _Outside:
    """Follows a function's names within its own module."""

    def __init__(self, function: Any) -> None:
        plain, _ = _code_behind(function)
        self.module = plain.__module__ if plain else None
        self.followed: set[tuple[int, int]] = set()
        # What a target leaves in a global variable for its check is no setting of the check.
        neighbours = filter(inspect.isfunction, list(plain.__globals__.values()) if plain else [])
        self.state = {
            use.path
            for each in map(inspect.unwrap, neighbours)
            if inspect.isfunction(each) and each.__module__ == self.module
            for use in _uses(each.__code__)
            if use.is_global and use.is_changed
        }

    def describe(self, function: Any) -> dict[str, Any]:
        """By name, whatever it reads that is a plain value or a helper."""
        plain, owner = _code_behind(function)
        if plain is None or (id(plain), id(owner)) in self.followed:
            return {}
        self.followed.add((id(plain), id(owner)))
        local = _local_variables(plain, owner)
        uses = _uses(plain.__code__)
        state = self.state | {use.path for use in uses if use.is_changed}
        found = {}
        for path, is_global in sorted({(use.path, use.is_global) for use in uses}):
            scope = plain.__globals__ if is_global else local
            if path[0] in scope and state.isdisjoint(path[:n] for n in range(1, len(path) + 1)):
                name, value = _resolve(path, scope[path[0]])
                found[name] = self._value(name, value)
        if isinstance(function, functools.partial):  # its source has the simple arguments
            given = dict([*enumerate(function.args), *function.keywords.items()])
            others = {key: x for key, x in given.items() if not _simple([x])}
            found["partial"] = self._value("", others) or None
        return {name: value for name, value in found.items() if value is not None}

    def _value(self, name: str, value: Any, within: tuple[int, ...] = ()) -> Any:
        """As plain data; None for what cannot be told apart, or may differ between machines."""
        if isinstance(value, str):
            is_portable = not _PLACE.fullmatch(value) and without_credentials({name: value})
            return value if is_portable else None
        if isinstance(value, int | float):
            return float(value)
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
        own = getattr(value, "func", value) if isinstance(value, functools.partial) else value
        if callable(value) and getattr(own, "__module__", None) == self.module:
            return [_source_of(value), self.describe(value)]
        return None


def _local_variables(function: FunctionType, owner: Any) -> Mapping[str, Any]:
    """Those that have a value before it is called: its defaults, its closure and its `self`."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    found = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
    found |= function.__kwdefaults__ or {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    return found | dict.fromkeys(positional[: owner is not None], owner)


def _resolve(path: tuple[str, ...], value: Any) -> tuple[str, Any]:
    """The last part of a path that can be read without running any code, and its value."""
    for at, name in enumerate(path[1:], 1):
        is_system = isinstance(value, ModuleType) and value.__name__ in sys.stdlib_module_names
        part = None if is_system else inspect.getattr_static(value, name, None)
        if isinstance(part, FunctionType) or inspect.ismemberdescriptor(part):
            part = getattr(value, name, None)
        elif part is None or callable(part) or inspect.isdatadescriptor(part):
            return ".".join(path[:at]), value
        value = part
    return ".".join(path), value
