"""Lists and objects as Python and NumPy print them, which is how pandas writes them to a CSV."""

import ast
import re
from contextlib import suppress
from typing import Any

UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)

# Python reads the escape of half a character, which no file can then hold.
_SURROGATE = re.compile(r"\\(?:u|U0000)[dD][89a-fA-F][0-9a-fA-F]{2}")
_GAP = r"""(?<=[\w.'"\])}])\s+(?=[\w.'"\[({]|-[\w.])"""
_TOKEN = re.compile(rf"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[][(){{}},]|{_GAP}""")
_WRAPPER = re.compile(r"array|list|(?:np|numpy)\.(?:array|str_|bool_?|u?int\d+|float\d+)")
_EDGE_ITEMS = 3
"""How many items NumPy prints on either side of its `...`."""


class _Truncated(ValueError):
    pass


def parse_literal(text: str) -> Any:
    """The value that a text spells. Raises one of `UNREADABLE` for any other text.

    Examples
    --------
    >>> parse_literal("['a' 'b c']"), parse_literal("{'n': array([1, 2], dtype=int32)}")
    (['a', 'b c'], {'n': [1, 2]})
    """
    text = _with_commas(_SURROGATE.sub("?", text))
    tree = ast.parse(text, mode="eval")
    if any(mark in text for mark in ("(", "nan", "...")):
        tree = _Unwrap().visit(tree)
    return ast.literal_eval(tree)


def is_truncated(cell: object) -> bool:
    """Whether a cell is a long array of which NumPy printed only the two ends."""
    if isinstance(cell, str) and "..." in cell and cell.lstrip().startswith(("[", "{")):
        with suppress(*UNREADABLE):
            try:
                parse_literal(cell.strip())
            except _Truncated:
                return True
    return False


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


class _Unwrap(ast.NodeTransformer):
    """`array([1])` as `[1]`, `np.int64(1)` as 1, and `nan` as None."""

    def visit_Call(self, node: ast.Call) -> Any:
        wraps = len(node.args) == 1 and _WRAPPER.fullmatch(ast.unparse(node.func))
        return self.visit(node.args[0]) if wraps else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id == "nan" else node

    def visit_List(self, node: ast.List) -> ast.AST:
        middle = node.elts[_EDGE_ITEMS:-_EDGE_ITEMS]
        if [getattr(each, "value", None) for each in middle] == [...]:
            raise _Truncated
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if node.value is ...:
            raise ValueError("part of the value is left out")
        return node
