"""What git knows of the repository around a client's folder."""

import os
import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from digline.errors import DiglineError
from digline.runs.storage.envelope import digest_of

# What digline itself keeps there. Committing these does not change the system under test.
_RECORDS = re.compile(
    rb"(^|[/\t])(runs/[^/]+\.run|references/[0-9a-f-]+/[^/]+|disclosed\.txt|(suite|client|columns)\.toml"
    rb"|(labels|receipts|withdrawals)/[0-9]+-[0-9a-f]{6}\.(labels|receipt|withdrawal)(\.sig)?"
    rb"|allowed_signers|\.gitignore|\.gitattributes)$"
)

Conflicts = dict[Path, dict[int, bytes]]


@dataclass(frozen=True)
class Checkout:
    commit: str
    time: datetime
    dirty: bool
    """Whether a tracked file differs from the commit."""
    code: str | None
    """Digest of the committed files; None if there are none but our records."""


def run(folder: Path, *arguments: str) -> bytes | None:
    """The output of a git command; None with no git, no repository or no commit.

    A repository that git does not trust is refused, since a run would lose its commit unnoticed.
    """
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *arguments],
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
    except OSError:
        return None
    if done.returncode and b"safe.directory" in done.stderr:  # the same in every language
        raise DiglineError(
            f"git does not trust the repository around {folder}, which another user owns "
            '("dubious ownership"), so its commit cannot be read. If you trust it, run `git '
            "config --global --add safe.directory PATH`; `git status` there prints that line."
        )
    return None if done.returncode else done.stdout


def conflicts(folder: Path) -> Conflicts:
    """The files under `folder` that a merge left unresolved: their content at each stage."""
    found: Conflicts = {}
    for entry in filter(None, (run(folder, "ls-files", "-u", "-z") or b"").split(b"\0")):
        about, _, name = entry.partition(b"\t")
        _, blob, stage = about.decode().split()
        if _RECORDS.search(name):
            content = run(folder, "cat-file", "blob", blob) or b""
            found.setdefault(folder / os.fsdecode(name), {})[int(stage)] = content
    return found


def checkout(folder: Path) -> Checkout | None:
    head = run(folder, "log", "-1", "--no-show-signature", "--format=%H %ct")
    if not head:
        return None
    commit, seconds = head.decode().split()
    status = run(folder, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    files = _others(run(folder, "ls-tree", "-r", "-z", "--full-tree", "HEAD"), skip=0)
    return Checkout(
        commit=commit,
        time=datetime.fromtimestamp(int(seconds), UTC),
        dirty=bool(_others(status, skip=3)),
        code=digest_of(b"\0".join(files)) if files else None,
    )


def _others(listing: bytes | None, skip: int) -> list[bytes]:
    entries = (listing or b"").split(b"\0")
    return [each for each in entries if each and not _RECORDS.search(each[skip:])]
