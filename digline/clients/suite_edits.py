"""Choices made in a notebook, written to suite.toml with its comments and layout kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import tomlkit
from tomlkit.items import AoT

from digline.analysis.arguments import finite_argument
from digline.analysis.commitment import Proposal
from digline.clients.config import parse_suite
from digline.clients.folder import Folder
from digline.clients.intake import check_owner
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.readers.text import read_text
from digline.runs.rules import Commitment

if TYPE_CHECKING:
    from digline.clients.client import Client


def save_threshold(client: Client, suite: str, check: str, threshold: float) -> None:
    """Set a check's threshold. Stored runs are read under it at once; a reference keeps its own."""
    value = finite_argument("threshold", threshold)
    suite = client.pick_suite(suite)
    if check not in client.suite_file(suite).checks and len(stored := client.runs(suite)):
        client.run(suite, stored.index[-1], travelling=True).pick_check(check)
    with _edited(client, suite) as document:
        checks = document.setdefault("checks", tomlkit.table(is_super_table=True))
        checks.setdefault(check, {})["threshold"] = value


def save_commitments(
    client: Client, suite: str, commitments: Iterable[Commitment | Proposal]
) -> None:
    """Add commitments, each in place of any on the same metric, check, class and group.

    They bind from the next promotion.
    """
    given = [commitments] if isinstance(commitments, Commitment | Proposal) else commitments
    wanted = {_subject(terms): terms for terms in (_terms(client, each) for each in given)}
    suite = client.pick_suite(suite)
    with _edited(client, suite) as document:
        there = [_subject(each) for each in client.suite_file(suite).commitments]
        tables = document.setdefault("commitments", tomlkit.aot())
        for subject, table in zip(there, tables, strict=True):
            if subject in wanted:
                _fill(table, wanted[subject])
        for subject in (each for each in wanted if each not in there):
            table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
            _fill(table, wanted[subject])
            tables.append(table)


def _terms(client: Client, given: Commitment | Proposal) -> Commitment:
    if isinstance(given, Commitment):
        return given
    if not isinstance(given, Proposal):
        raise DiglineError("`commitments` must be a list of results of digline.commitment.")
    check_owner(Folder(client.path), given.evidence.run)
    return given.terms


def _subject(terms: Commitment) -> tuple[str | None, ...]:
    return terms.metric, terms.check, terms.positive, terms.group


def _fill(table: Any, terms: Commitment) -> None:
    for key, value in terms.model_dump().items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value


@contextmanager
def _edited(client: Client, suite: str) -> Iterator[tomlkit.TOMLDocument]:
    """The file is valid before and after, or it is left as it was."""
    path = client.suite_path(suite)
    client.suite_file(suite)
    before = read_text(path) if path.exists() else ""
    document = tomlkit.parse(before.replace("\r\n", "\n"))
    yield document
    after = tomlkit.dumps(document)
    parse_suite(after, path)
    write_atomically(path, after.replace("\n", "\r\n") if "\r\n" in before else after)
    client.disclose(suite)
