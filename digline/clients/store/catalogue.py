"""Finding a suite's runs by their headers."""

from collections.abc import Collection, Iterable
from pathlib import Path

from digline.clients.folder import Folder, run_number
from digline.errors import DiglineError
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.storage import private
from digline.runs.storage.envelope import Head
from digline.runs.storage.records import RunRecord


def run_files(folder: Folder, suite: str) -> dict[str, Path]:
    """By id, oldest first. A run cleared out of runs/ is still found in its reference."""
    approved = (folder.suite_folder(suite) / "references").glob("[0-9]*/[0-9]*-*.run")
    found = {path.stem: path for path in approved if path.stem.partition("-")[0].isdecimal()}
    found |= {each: folder.run_path(suite, each) for each in folder.run_ids(suite)}
    return dict(sorted(found.items(), key=lambda pair: (run_number(pair[0]), pair[0])))


def heads(folder: Folder, suite: str) -> list[Head[RunRecord]]:
    return [folder.run_head(suite, path) for path in run_files(folder, suite).values()]


def find(folder: Folder, suite: str, wanted: str | int, files: dict[str, Path]) -> Path:
    """Among these `files` by id, that of the run with this id, number or imported name."""
    name = str(wanted)
    numbered = [each for each in files if name in (each, each.partition("-")[0])]
    found = numbered or _imported_as(folder, suite, files, name)
    by_number = [each for each in files if name == str(run_number(each))]
    if found and by_number and found != by_number:
        raise DiglineError(
            f"{name} is the number of run {by_number[0]} and the name of run {found[0]}. "
            "Give the whole id."
        )
    found = found or by_number
    if len(found) != 1:
        problem = f"could be {' or '.join(found)}" if found else "is not there"
        raise DiglineError(
            f"The run that you named in the suite {suite!r} {problem}. Give an id that "
            "`digline log` lists."
        )
    return files[found[0]]


def _imported_as(folder: Folder, suite: str, files: dict[str, Path], name: str) -> list[str]:
    for each in sorted(files, key=run_number, reverse=True) if not folder.keyless else ():
        path = folder.private_path(suite, each)
        if path.is_file() and private.read(path, folder.key).name == name:
            return [each]
    return []


def real_names(folder: Folder, suite: str, wanted: Collection[str]) -> dict[str, str]:
    """What private/ knows of these pseudonyms. Files are read newest first, as needed."""
    found: dict[str, str] = {}
    missing = list(wanted) if not folder.keyless else []
    place = folder.private_folder(suite)
    kinds = ("[0-9]*.jsonl", "labels-*.jsonl") if missing else ()
    for path in (each for kind in kinds for each in sorted(place.glob(kind), reverse=True)):
        names = private.read(path, folder.key).names
        found |= {each: names[each] for each in missing if each in names}
        if not (missing := [each for each in missing if each not in names]):
            break
    return found


def check_names(folder: Folder, suite: str, stored: Iterable[str]) -> dict[str, str]:
    """The real names of those checks that are stored under pseudonyms."""
    return real_names(folder, suite, {each for each in stored if is_pseudonym(each, "check")})
