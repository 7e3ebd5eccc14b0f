"""What was said about a suite's columns and directions, remembered in the client's folder.

columns.toml holds it under pseudonyms, which are matched with a file's header wherever the key is.
What acts on stored runs goes to suite.toml, so that the consultant's copy agrees.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import tomlkit
from pydantic import Field

from digline.clients.config import read_toml, validated
from digline.clients.folder import COLUMNS_FILE, Folder
from digline.clients.store import catalogue
from digline.clients.store.editing import edit_suite_file, set_rule
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.readers.options import ReadOptions
from digline.runs.pseudonyms import is_pseudonym, pattern
from digline.runs.rules import FileModel

_Pseudonyms = tuple[Annotated[str, Field(pattern=pattern())], ...]


class _ColumnsFile(FileModel):
    """It is apart from suite.toml, which people replace as a whole."""

    higher: _Pseudonyms = ()
    lower: _Pseudonyms = ()
    columns: dict[str, _Pseudonyms] = Field(default={})


def _path(folder: Folder, suite: str) -> Path:
    return folder.suite_folder(suite) / COLUMNS_FILE


def read_columns(folder: Folder, suite: str) -> ReadOptions:
    """What columns.toml says, if there is one."""
    path = _path(folder, suite)
    said = validated(_ColumnsFile, read_toml(path) if path.is_file() else {}, path)
    try:
        return ReadOptions.of(said.columns, said.higher, said.lower)
    except DiglineError as error:
        raise DiglineError(f"{path}: {error}") from None


def _as_written(store: SuiteStore) -> ReadOptions:
    file = store.file
    return replace(
        read_columns(store.folder, store.suite),
        ignore=tuple(each for each in file.ignore if is_pseudonym(each, "column")),
        fields=file.fields,
        k=file.k,
        key=store.folder.key,
    )


def recall(store: SuiteStore) -> ReadOptions:
    """The options for the next import."""
    said = _as_written(store)
    # A check keeps the spelling that it was first typed in, which need not be its column's.
    checks = {said.pseudonym(name): name for each in store.records for name in each.checks}
    scores = {each: checks[each] for each in said.columns.get("score", ()) if each in checks}
    return said.renamed(lambda name: scores.get(name, name))


def _with_real_names(store: SuiteStore, typed: ReadOptions) -> ReadOptions:
    """Options in which a pasted pseudonym gives way to its column's name, if private/ has that."""
    hidden = [name for name in typed.names if is_pseudonym(name, "column")]
    real = catalogue.real_names(store.folder, store.suite, hidden)
    return replace(typed.renamed(lambda x: real.get(x, x)), optional=frozenset(real.values()))


def with_typed(store: SuiteStore, typed: ReadOptions) -> ReadOptions:
    """The remembered options under those just typed, in which a pseudonym stands for its column."""
    typed = _with_real_names(store, typed)
    merged = recall(store).overlaid(typed)
    # A refusal for a name that the file lacks would quote the real one.
    return replace(merged, optional=merged.optional | typed.optional)


def remember(store: SuiteStore, typed: ReadOptions, *, importing: bool = False) -> list[str]:
    """Record the options, and say in sentences what follows from them.

    Unless a file was just read with them (`importing`), each name must be one of a stored run's.
    """
    found = {
        name: store.stored_names(name) for name in (*typed.higher, *typed.lower, *typed.ignore)
    }
    for name in (name for name in found if not found[name] and not importing):
        raise DiglineError(
            f"No stored run of {store.suite!r} has a check or an unread column {name!r}. "
            "Give the name or the pseudonym that `digline compare` shows."
        )
    before, real = _as_written(store), _with_real_names(store, typed)
    # Without the key a name has no pseudonym, so only what acts on stored runs is written.
    after = before.overlaid(real).renamed(before.pseudonym) if store.folder.key else before
    ignore = set(store.file.ignore).difference(before.ignore).union(after.ignore)
    for name in real.names:
        stored = set(store.stored_names(name))
        ignore = ignore | stored if real.ignores(name) else ignore - stored
    with edit_suite_file(store) as document:
        for name, stored_as in found.items():
            if direction := typed.direction_of(name):
                for check in (each for each in stored_as if not is_pseudonym(each, "column")):
                    set_rule(store, document, check, direction=direction)
        if ignore != set(store.file.ignore):
            document["ignore"] = sorted(ignore)
    if _as_toml(after) != _as_toml(before):
        write_atomically(_path(store.folder, store.suite), _as_toml(after))
    return list(_consequences(store, typed, found, importing))


def _as_toml(options: ReadOptions) -> str:
    table = {"higher": sorted(options.higher), "lower": sorted(options.lower)}
    return tomlkit.dumps({**table, "columns": dict(sorted(options.columns.items()))})


def _consequences(
    store: SuiteStore, typed: ReadOptions, found: dict[str, list[str]], importing: bool
) -> Iterator[str]:
    yield f"The folder remembers these options; commit {store.suite}/ so that CI has them too."
    gated = store.gated_checks(store.approvals[-1]) if store.approvals else set()
    for name, stored in found.items():
        if typed.ignores(name):
            if gated.intersection(stored):
                yield (
                    f"The reference was approved with the check {name!r}, so its absence blocks "
                    "until `digline promote --accept WHY`."
                )
        elif not importing and all(is_pseudonym(each, "column") for each in stored):
            if store.folder.key is None:
                yield (
                    f"{name!r} was not read, so the stored runs lack its scores. Give its name and "
                    "direction to `digline import`, where the results are."
                )
                continue
            yield (
                f"{name!r} was not read, so the stored runs lack its scores. The next import reads "
                "it as a check, whose name then travels. Import the accepted results again and "
                "promote them with --accept, then import the new ones."
            )
