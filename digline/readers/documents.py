"""JSON and JSON Lines, within the limits."""

import gc
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_core import from_json

from digline.errors import DiglineError
from digline.readers.limits import DEEPEST_NESTING

_AS_CELL = json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True)
_FIRST_LINE = re.compile(rb"\S[^\r\n]*")
_HALF_A_CHARACTER = re.compile(
    rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)


def parse_json(raw: bytes, source: str, *, line: int | None = None) -> Any:
    """The value in UTF-8 JSON, where NaN is allowed. `line` is its place in a JSON Lines file."""
    try:
        return from_json(raw)
    except ValueError as error:
        # The parser's messages give a place and quote nothing.
        problem, _, place = str(error).partition(" at ")
    if "escape" in problem:
        # JavaScript leaves half an emoji where it cuts a text short.
        mended = _HALF_A_CHARACTER.sub(lambda found: found[1] or rb"\ufffd", raw)
        if mended != raw:
            return parse_json(mended, source, line=line)
    where = f"{source}, {f'line {line}' if line else place}"
    if "recursion" in problem:
        raise DiglineError(
            f"{where}: the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels. "
            "Flatten it."
        )
    if "EOF" in problem:
        raise DiglineError(
            f"{where}: the JSON stops short, so the file is truncated or still being written. "
            "Copy it or export it again."
        )
    raise DiglineError(
        f"{where}: not valid JSON ({problem}). Correct it; JSON allows no comments and no "
        "trailing commas."
    )


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsed JSON has no cycles, and searching it for them again and again doubles the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def first_line(raw: bytes) -> bytes:
    """The first line that is not blank."""
    found = _FIRST_LINE.search(raw)
    return found[0] if found else b""


def json_lines(lines: Iterable[bytes], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the object of each line that is not blank."""
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            record = parse_json(line, source, line=number)
            if not isinstance(record, dict):
                raise DiglineError(
                    f"{source}, line {number}: not a JSON object. Put one {{...}} on each line."
                )
            yield number, record


def as_text(value: Any) -> str | None:
    """A value as a cell would show it: text as it is, 3.0 as 3, and a structure as JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, dict | list | tuple | bool):
        return _AS_CELL.encode(value)
    return as_text(value.tolist()) if hasattr(value, "tolist") else str(value)
