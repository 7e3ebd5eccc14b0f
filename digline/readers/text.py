"""A file's bytes, and its text."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

from charset_normalizer import from_bytes

from digline.display.progress import progress
from digline.errors import DiglineError
from digline.files import StrPath
from digline.readers.limits import LARGEST_FILE, MB, damaged, largest_expansion, too_large

Row = TypeVar("Row")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_GZIP = b"\x1f\x8b"


def read_text(path: StrPath) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, with `\\n` for line ends."""
    text = as_utf8(read_bytes(path), Path(path).name).decode()
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    with opened(path) as file:
        size = Path(path).stat().st_size
        if not isinstance(file, gzip.GzipFile):
            if size > LARGEST_FILE:
                raise too_large(Path(path).name)
            # Decoding and parsing a large file come next, and let no other thread run.
            with progress("Reading", at_once=size > 100 * MB):
                return file.read()
        pieces = []
        while piece := file.read(8 * MB):
            pieces.append(piece)
            if file.tell() > min(LARGEST_FILE, largest_expansion(size)):
                raise too_large(Path(path).name)
        return b"".join(pieces)


@contextmanager
def opened(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for reading, through gzip if it needs that."""
    try:
        with Path(path).open("rb") as file:
            packed = file.peek(2).startswith(_GZIP)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if packed else file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise damaged(Path(path).name, "gzip") from None
    except OSError as error:
        raise DiglineError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None


def shown(rows: Iterable[Row], total: int | None = None) -> Iterator[Row]:
    """The same rows, under a progress bar if they take a while."""
    with progress("Reading", total=total, unit="row") as bar:
        for row in rows:
            yield row
            bar.update()


def as_utf8(raw: bytes, source: str) -> bytes:
    """The same text in UTF-8, with no byte-order mark."""
    encoding = encoding_of(raw, source)
    if encoding != "utf_8":
        raw = raw.decode(encoding).encode()
    return raw.removeprefix(codecs.BOM_UTF8)


def encoding_of(raw: bytes, source: str) -> str:
    """The encoding that these bytes are in."""
    found = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    if not found:
        raise DiglineError(f"{source} is not text in a known encoding. Save it as UTF-8.")
    # By likelihood alone, a short UTF-8 text with a few symbols may pass for Windows-1252.
    return min((each.encoding for each in found), key=_ENCODINGS.index)
