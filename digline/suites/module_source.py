"""The statements by which a user's file or notebook defines its global names."""

import ast
import linecache
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

_MUTATORS = ("add", "append", "discard", "extend", "insert", "pop", "remove", "update")
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Mention(NamedTuple):
    """A global name that some code reads."""

    name: str
    part: str | None = None
    """The key or the attribute that is taken of it, as in `CONFIG["limit"]`."""


@lru_cache(256)
def parse(source: str) -> ast.Module:
    """A notebook's history also has the cells that did not compile."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def find_statements(namespace: Mapping[str, Any]) -> Mapping[str, Sequence[ast.stmt]]:
    """By name, those that bind or alter it. In a notebook, the last cell to bind a name counts."""
    if cells := namespace.get("_ih"):
        return _index(tuple(cells))
    linecache.checkcache(path := namespace.get("__file__") or "")
    return _index(("".join(linecache.getlines(path)),))


@lru_cache(8)
def _index(cells: tuple[str, ...]) -> Mapping[str, Sequence[ast.stmt]]:
    found: dict[str, list[ast.stmt]] = {}
    for cell in cells:
        statements = [(each, *_targets(each)) for each in _outermost(parse(cell))]
        found |= {name: [] for _, bound, _ in statements for name in bound}
        for statement, bound, altered in statements:
            for name in bound | altered:
                found.setdefault(name, []).append(statement)
    return found


def _outermost(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS | ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost(child)


def _targets(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """The names that it binds afresh, and those that it alters."""
    if isinstance(statement, _DEFINITIONS):
        registries = (x for x in statement.decorator_list if "register" in ast.dump(x))
        return {statement.name}, {name for each in registries for name in _root(each)}
    if isinstance(statement, ast.Expr):
        method = getattr(getattr(statement.value, "func", None), "attr", None)
        return set(), _root(statement.value) if method in _MUTATORS else set()
    stored = [x for x in ast.walk(statement) if isinstance(getattr(x, "ctx", None), ast.Store)]
    inner = {x for each in ast.walk(statement) if _is_scope(each) for x in ast.walk(each)}
    names = {name for each in stored if each not in inner for name in _root(each)}
    read = {each.name for each in find_mentions(statement)}
    altered = names if isinstance(statement, ast.AugAssign) else names & read
    return names - altered, altered


def _is_scope(node: ast.AST) -> bool:
    return isinstance(node, _DEFINITIONS | ast.Lambda) or hasattr(node, "generators")


def _root(node: ast.AST) -> set[str]:
    """The name with which `a.b["c"].d()` starts."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def find_mentions(node: ast.AST) -> Iterator[Mention]:
    """The names that the code reads, other than its own variables."""
    match node:
        case ast.Name(name, ast.Load()):
            yield Mention(name)
        case ast.Attribute(ast.Name(name), part):
            yield Mention(name, part)
        case ast.Subscript(ast.Name(name), ast.Constant(str(key))):
            yield Mention(name, key)
        case ast.Call(ast.Attribute(ast.Name(name), "get"), [ast.Constant(str(key)), *others]):
            yield Mention(name, key)
            yield from (each for other in others for each in find_mentions(other))
        case _:
            own = _variables(node) if _is_scope(node) and not isinstance(node, ast.ClassDef) else ()
            for child in ast.iter_child_nodes(node):
                is_outside = isinstance(child, ast.arguments)  # as in `limit=limit`
                yield from (x for x in find_mentions(child) if is_outside or x.name not in own)


def _variables(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    stored = {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    return stored | {x.arg for x in nodes if isinstance(x, ast.arg)}


def narrow(statement: ast.stmt, part: str | None, *, has_default: bool) -> ast.AST | None:
    """Of a statement about several settings, what concerns this one; None if it sets another.

    With `has_default`, the class of those settings declares it.
    """
    if part and isinstance(statement, ast.ClassDef):
        return next((x for x in statement.body if part in _targets(x)[0]), statement)
    if not part or not isinstance(statement, ast.Assign | ast.AnnAssign):
        return statement
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    if not isinstance(target, ast.Name):
        return statement if next(find_mentions(target), Mention("")).part in (None, part) else None
    value = statement.value
    if isinstance(value, ast.Dict):
        return dict(zip(map(_text, value.keys), value.values, strict=True)).get(part, statement)
    if isinstance(value, ast.Call):
        default = ast.Tuple([*value.args, ast.Attribute(value.func, part, ast.Load())], ast.Load())
        given = {each.arg: each.value for each in value.keywords}
        return given.get(part, default if has_default and None not in given else statement)
    return statement


def _text(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_literal(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(
        statement.value, ast.Constant
    )


def dump(node: Any) -> Any:
    """Code as plain data, which neither comments, layout nor the version of Python change."""
    if isinstance(node, ast.JoinedStr):  # to which some versions add empty parts
        return dump([each for each in node.values if _text(each) != ""])
    if isinstance(node, ast.AST):
        parts = {name: dump(x) for name, x in ast.iter_fields(node) if x not in (None, [])}
        return [type(node).__name__, parts]
    return list(map(dump, node)) if isinstance(node, list) else repr(node)
