"""A new client's folder, and a new suite in it."""

import json
import os
import secrets
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from digline.clients.folder import CLIENT_FILE, PRIVATE, SUITE_FILE, Folder, find_root
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.runs.pseudonyms import KEY_BYTES, Key
from digline.runs.storage.envelope import VERSION
from digline.runs.storage.fields import LONGEST_NAME, Name

_CLIENT = """\
version = {version}
name = {name}
id = "{id}"  # Follows from the key. Never change it.
locale = "{locale}"  # The language of reports.
hosts = []  # Hosts that may be sent payload, besides this machine.
{own_data}
# [report]
# consultancy = "Your firm"
# logo = "logo.svg"
# colour = "#33557a"
"""
_SUITE = """\
# This file travels: it holds rules, and no text from the data.

# title = "What the client calls this feature"
# positive = "yes"  # The class whose precision and recall matter.

# Classes and groups named here travel as they are; all others as pseudonyms.
# classes = ["yes", "no"]
# groups = ["north", "south"]

# What else may travel: "case_ids", "groups", "prompts", "notes".
{disclose}

ignore = []  # Columns that --ignore has set aside, by their pseudonyms.

# [checks.NAME]
# threshold = 0.7
# tolerance = 0.02
# direction = "higher"
"""
_IGNORED = """\
# digline: the key, payload and unfinished writes never reach git.
/private
.*.tmp
"""
_DATA_FILES = """\
# Results, cases, notebooks and reports hold payload too. Keep them under private/.
"""
_DATA_SUFFIXES = "csv tsv xls xlsx ods parquet json jsonl ndjson eval gz zip ipynb html log env"
_ATTRIBUTES = """\
# digline: changed line ends would break an auditor's check of digests and signatures.
*.run -text
*.labels -text
*.labels.sig -text
*.receipt -text
*.withdrawal -text
*.withdrawal.sig -text
approval.txt -text
approval.txt.sig -text
allowed_signers -text
disclosed.txt -text
"""


def checked_name(name: str, what: str) -> str:
    """A name from configuration, fit to travel."""
    try:
        return TypeAdapter(Name).validate_python(str(name or "").strip())
    except ValidationError:
        raise DiglineError(
            f"{what} must be a name of 1 to {LONGEST_NAME} characters, on one line."
        ) from None


def init(path: Path, name: str | None, locale: str, own_data: bool) -> Path:
    from digline.display.wording import check_locale

    root = path.resolve()
    settings = _CLIENT.format(
        version=VERSION,
        name=json.dumps(checked_name(name or root.name, "The client's name"), ensure_ascii=False),
        id=(key := Key(secrets.token_bytes(KEY_BYTES))).identity,
        locale=check_locale(locale),
        own_data="own_data = true  # New suites disclose their case ids.\n" if own_data else "",
    )
    if (root / CLIENT_FILE).exists():
        raise DiglineError(f"{path} is a client's folder already. Nothing was changed.")
    refuse_nesting(root)
    key_file = root / PRIVATE / "key"
    if key_file.exists():
        raise DiglineError(
            f"{key_file} exists, and a key is never overwritten. Restore that client's "
            f"{CLIENT_FILE}, or move the key away."
        )
    guard_from_git(root)
    write_atomically(root / PRIVATE / ".gitignore", "*\n")
    (root / PRIVATE).chmod(0o700)
    write_atomically(key_file, key.secret.hex() + "\n", private=True)
    try:
        write_atomically(root / CLIENT_FILE, settings)
    except BaseException:
        key_file.unlink()
        raise
    return root


def refuse_nesting(root: Path) -> None:
    other = find_root(root)
    for folder, children, files in os.walk(root) if not other else ():
        children[:] = [each for each in children if each[0] != "." and each != "node_modules"]
        if CLIENT_FILE in files:
            other = Path(folder)
            break
    if other:
        raise DiglineError(
            f"Client folders do not nest, and {other} is one. Choose a folder beside it."
        )


def is_empty(root: Path) -> bool:
    """Whether a folder is absent, or holds only what git and the system keep for themselves."""
    return all(
        each.name.startswith((".git", ".DS_Store")) or each.match(".*.tmp")
        for each in root.glob("*")
    )


def guard_from_git(root: Path) -> None:
    """Add our lines to .gitignore and .gitattributes, and keep those that are there."""
    ignored = _IGNORED
    # In a project that is there already, files of these kinds may be its own.
    if is_empty(root):
        ignored += _DATA_FILES + "".join(f"*.{suffix}\n" for suffix in _DATA_SUFFIXES.split())
    for name, lines in ((".gitignore", ignored), (".gitattributes", _ATTRIBUTES)):
        there = (root / name).read_bytes() if (root / name).is_file() else b""
        if b"# digline:" not in there:
            write_atomically(root / name, there + (b"\n" if there else b"") + lines.encode())


def ensure_suite(folder: Folder, suite: str) -> None:
    path = folder.suite_folder(suite) / SUITE_FILE
    twin = next((each for each in folder.suites if each.casefold() == suite.casefold()), suite)
    if twin != suite:
        raise DiglineError(f"There is a suite {twin!r}. Use that spelling, or another name.")
    if not path.exists():
        disclose = 'disclose = ["case_ids"]' if folder.config.own_data else "# disclose = []"
        write_atomically(path, _SUITE.format(disclose=disclose))
