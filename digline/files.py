"""Atomic writes, and the folders that ship with the package."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from digline.errors import DiglineError

StrPath = str | os.PathLike[str]

# Windows moves nothing that is open, and a virus scanner or another reader opens files briefly.
_WAITS_FOR_READERS = (0.01, 0.05, 0.2, 0.5, 1, 2) if sys.platform == "win32" else ()


def typed_path(path: StrPath) -> Path:
    """A path that a user gave to a call, where no shell has expanded `~`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on a name such as ~old)


def split_source(source: StrPath) -> tuple[Path, str | None]:
    """The path in `FILE::NAME`, and the name of the run or sheet that it picks, if any."""
    text = os.fspath(source)
    if not text or "\0" in text:
        raise DiglineError("`source` is not a path. Give the name of a file or a folder.")
    path, marker, picked = text.partition("::")
    if not marker or os.path.exists(text):  # noqa: PTH110 (Path raises on a name that is too long)
        return typed_path(text), None
    return typed_path(path), picked


def replace_surrogates(text: str) -> str:
    """`text` without lone surrogates, which no file can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder in one step. A file at `target` is replaced."""
    for wait in _WAITS_FOR_READERS:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(wait)
    source.replace(target)


@contextmanager
def atomic_writer(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` whole, or not at all.

    `private` is for the owner's eyes, except on Windows, where a file has its folder's permissions.
    """
    target = Path(path)
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    mode = 0o600 if private else 0o666
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            move(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DiglineError(
            f"Cannot write {target}: {error.strerror}. Nothing was changed; "
            "check the path, its permissions and the free space, and close any program that "
            "has it open."
        ) from None


def write_atomically(path: StrPath, content: bytes | str, *, private: bool = False) -> None:
    """Write bytes, or text as UTF-8, through `atomic_writer`."""
    with atomic_writer(path, private=private) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def assets(kind: Literal["notebooks", "templates"]) -> Path:
    """Where the notebooks or templates are: inside a wheel, or beside the package in a clone."""
    package = Path(__file__).parent
    packaged = package / "_assets" / kind
    return packaged if packaged.is_dir() else package.parent / kind
