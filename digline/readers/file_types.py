"""What type of file some bytes are, told from their start."""

import re
from typing import Literal

from digline.readers.limits import NoResults
from digline.readers.text import as_utf8

FileType = Literal["zip", "xls", "Parquet", "JSON Lines", "JSON", "CSV"]

BINARY: dict[bytes, FileType] = {
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "xls",
    b"PAR1": "Parquet",
}
_JSON_START = re.compile(rb'\s*(//[^\r\n]*\s*)?(\{\s*(["\'}]|$)|\[\s*([\[{\]]|$))')
_OBJECT_THEN_MORE = re.compile(rb"\s*\{[^\r\n]*\}[ \t,]*[\r\n]\s*\{")
_FENCED = re.compile(rb"\s*```\w*(.*)```\s*", re.DOTALL)


def type_of(content: bytes) -> FileType:
    """The type of a binary file, or of UTF-8 text. Text that is no JSON is taken for CSV."""
    # The pattern is slow to refuse a large document that is all on one line.
    several_lines = any(content.find(end, 0, -1) >= 0 for end in (b"\n", b"\r"))
    if several_lines and _OBJECT_THEN_MORE.match(content):
        return "JSON Lines"
    return BINARY.get(content[:4], "JSON" if _JSON_START.match(content) else "CSV")


def content_of(raw: bytes, source: str) -> bytes:
    """A file's bytes as the readers take them: text is UTF-8, and free of a code fence."""
    if raw[:4] in BINARY:
        return raw
    text = as_utf8(raw, source)
    if not text or text.isspace():
        raise NoResults(f"{source} is empty. Save or export it again, with its rows in it.")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text
