"""The files of a stored run. Headers can be read without importing pandas."""

from pathlib import Path
from typing import TYPE_CHECKING

from digline.files import StrPath

if TYPE_CHECKING:
    from digline.runs.run import Run


def is_stored_run(first_bytes: bytes) -> bool:
    """Whether a file that starts so is the travelling file of a run, of any version."""
    return first_bytes.startswith(b'{"format": "digline run"')


def read_run(path: StrPath) -> "Run":
    """Verify one travelling file and read it, with the names that its suite discloses."""
    from digline.runs.storage import disclosed, travelling

    file = Path(path).absolute()
    stored = travelling.read(file)
    lists = (folder / disclosed.FILE for folder in file.parents[1:3])
    found = next((each for each in lists if each.is_file()), None)
    names = disclosed.read(found).names if found else {}
    return stored.run(names, stored.record.suite_rules)
