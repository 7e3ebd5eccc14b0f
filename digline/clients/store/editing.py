"""Changing suite.toml, with its comments and layout kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit

from digline.clients.config import parse_suite
from digline.clients.folder import SUITE_FILE
from digline.clients.store.suite import SuiteStore
from digline.files import write_atomically
from digline.readers.text import read_text


@contextmanager
def edit_suite_file(store: SuiteStore) -> Iterator[tomlkit.TOMLDocument]:
    """The file is valid before and after, or it is left as it was."""
    path = store.folder.suite_folder(store.suite) / SUITE_FILE
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    before = read_text(path)
    document = tomlkit.parse(before)
    yield document
    after = tomlkit.dumps(document)
    if after != before:
        parse_suite(after, path)
        write_atomically(path, after.replace("\n", newline))
        SuiteStore(store.folder, store.suite).disclose()


def set_rule(store: SuiteStore, document: tomlkit.TOMLDocument, check: str, **rule: object) -> None:
    """Set keys in the table of a check, given by the name that travels."""
    check = store.disclosed.get(check, check)
    check = dict(zip(store.file.checks, store.written.checks, strict=True)).get(check, check)
    if "checks" not in document:
        document["checks"] = tomlkit.table(is_super_table=True)
    set_keys(document["checks"], check, rule)


def set_keys(parent: Any, table: str, values: dict[str, object]) -> None:
    """Set keys in a table, which is made if need be. None removes a key."""
    given = {key: value for key, value in values.items() if value is not None}
    if table in parent:
        parent[table].update(given)
        for key in values.keys() - given.keys():
            parent[table].pop(key, None)
    elif given:
        parent[table] = given
