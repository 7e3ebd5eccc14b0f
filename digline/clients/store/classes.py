"""The classes that a suite knows, among which a word such as `pending` is no placeholder."""

from collections.abc import Callable, Iterable
from functools import cache

from digline.clients.approvals.chain import approved_ids
from digline.clients.store.suite import SuiteStore
from digline.readers.names import class_name
from digline.runs.awaiting import restore_classes
from digline.runs.redaction import declared_names
from digline.runs.run import Run
from digline.runs.storage.travelling import Stored


def class_test(store: SuiteStore, runs: Iterable[Stored] = ()) -> Callable[[str], bool]:
    """Tells whether suite.toml declares a class, or the reference or these runs have it."""
    key = store.folder.need_key("read labels")
    named = {*store.file.classes, *declared_names(store.file.rules)["class"]}
    declared = set(map(class_name, named))

    @cache
    def used() -> set[str]:
        accepted = map(store.find, approved_ids(store.approvals[-1:]))
        return {name for each in (*accepted, *runs) for name in each.rows.pseudonyms()}

    return lambda word: word in declared or key.pseudonym("class", word) in used()


def with_known_classes(store: SuiteStore, run: Run) -> Run:
    """The run with those of its placeholders that the suite knows as classes."""
    return restore_classes(run, class_test(store)) if run.header.placeholders else run
