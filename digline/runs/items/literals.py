"""Lists and objects as Python and NumPy print them, which is how pandas writes them to a CSV."""

import ast
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

UNREADABLE = (ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError)

# Python reads the escape of half a character, which no file can then hold.
_SURROGATE = re.compile(r"\\(?:u|U0000)[dD][89a-fA-F][0-9a-fA-F]{2}")
_GAP = r"""(?<=[\w.'"\])}])\s+(?=[\w.'"\[({]|-[\w.])"""
_STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?"""
_TOKEN = re.compile(rf"{_STRING}|[][(){{}},]|{_GAP}")
_NA = re.compile(rf"({_STRING})|<NA>")
_WRAPPER = re.compile(
    r"array|list|Timestamp|Decimal|UUID"
    r"|(?:np|numpy)\.(?:array|str_|bool_?|u?int\d+|float\d+|datetime64)"
)
_DATES: dict[str, type[date]] = {"datetime.date": date, "datetime.datetime": datetime}
_PANDAS_ARRAY = re.compile(r"(?s)<\w+Array>\s+(\[.*\])\s+Length: \d+, dtype: .*")
# Python puts a space after each comma, where `(1,200)` is an accountant's negative number.
_TUPLE = re.compile(r"(?s)\((?=.*?, |.*,\)$|\)$).*\)")
_PRINTED = re.compile(
    r"\n(?:Name: .*, |Length: \d+, )?dtype: [^\n]+$|\]\nCategories \(\d+, "
    r"|\A(?:\w*Index|dict_keys|dict_values|frozenset|deque)\([\[{]"
    r"|\A[\[({].* object at 0x[0-9a-fA-F]+>"
)
_CLASS = re.compile(r"[A-Z]\w*|\w+\.[\w.]+")
_EDGE_ITEMS = 3
"""How many items NumPy prints on either side of its `...`."""


class _Lossy(ValueError):
    pass


def is_literal(text: str) -> bool:
    """Whether a text starts like a list, an object, a tuple or an array of pandas."""
    if text.startswith(("(", "<")):
        return bool(_TUPLE.fullmatch(text) or _PANDAS_ARRAY.fullmatch(text))
    return text.startswith(("{", "["))


def parse_literal(text: str) -> Any:
    """The value that a text spells. Raises one of `UNREADABLE` for any other text.

    Examples
    --------
    >>> parse_literal("['a' 'b c']"), parse_literal("{'n': array([1, 2], dtype=int32)}")
    (['a', 'b c'], {'n': [1, 2]})
    """
    if array := _PANDAS_ARRAY.fullmatch(text):
        text = array[1]
    if "<NA>" in text:
        text = _NA.sub(lambda found: found[1] or "None", text)
    text = _with_commas(_SURROGATE.sub("?", text))
    tree = ast.parse(text, mode="eval")
    if any(mark in text for mark in ("(", "nan", "NaT", "...")):
        tree = _Unwrap().visit(tree)
    return ast.literal_eval(tree)


def is_unreadable_print(cell: object) -> bool:
    """Whether a text that was not parsed is Python's print of a list, and no model's broken JSON.

    It may be a long array of which only the two ends were printed, or hold unknown objects.
    """
    if not isinstance(cell, str):
        return False
    text = cell.strip()
    if is_literal(text) and ("..." in text or ("(" in text and '":' not in text)):
        with suppress(*UNREADABLE):
            try:
                parse_literal(text)
            except _Lossy:
                return True
    return bool(_PRINTED.search(text))


def _with_commas(text: str) -> str:
    """Put a comma in each gap of a list that has none. Python would join `'a' 'b'` into one."""
    if not re.search(_GAP, text):
        return text
    places: list[int] = []
    # For each open bracket, its gaps; None unless it is a list without a comma.
    opened: list[list[int] | None] = [None]
    for token in _TOKEN.finditer(text):
        if token[0] in "[({":
            opened.append([] if token[0] == "[" else None)
        elif token[0] in "])}" and len(opened) > 1:
            places += opened.pop() or ()
        elif token[0] == ",":
            opened[-1] = None
        elif token[0].isspace() and opened[-1] is not None:
            opened[-1].append(token.start())
    places.sort()
    return ",".join(text[a:b] for a, b in zip([0, *places], [*places, None], strict=True))


def _is_tight(call: ast.Call) -> bool:
    """Whether the first argument follows the name with nothing but the bracket between them."""
    first = (call.args or call.keywords)[0]
    return first.col_offset - 1 == call.func.end_col_offset


class _Unwrap(ast.NodeTransformer):
    """`array([1])` as `[1]`, `np.int64(1)` as 1, a date as text, and `nan` as None."""

    def visit_Call(self, node: ast.Call) -> Any:
        name = ast.unparse(node.func)
        if len(node.args) == 1 and _WRAPPER.fullmatch(name):
            return self.visit(node.args[0])
        if name in _DATES and not node.keywords:
            return ast.Constant(str(_DATES[name](*map(ast.literal_eval, node.args))))
        # Prose such as `[Smith (2020)]` parses as a call too.
        if _CLASS.fullmatch(name) and node.keywords + node.args and _is_tight(node):
            raise _Lossy
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id in ("nan", "NaT") else node

    def visit_List(self, node: ast.List) -> ast.AST:
        middle = node.elts[_EDGE_ITEMS:-_EDGE_ITEMS]
        if [getattr(each, "value", None) for each in middle] == [...]:
            raise _Lossy
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if node.value is ...:
            raise ValueError("part of the value is left out")
        return node
