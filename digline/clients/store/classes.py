"""The classes that a suite knows, among which a word such as `pending` is no placeholder."""

from collections.abc import Callable, Iterable
from functools import cache

from digline.clients.approvals.chain import approved_ids
from digline.clients.store.suite import SuiteStore
from digline.display.wording import counted
from digline.readers.names import class_name
from digline.runs.awaiting import restore_classes
from digline.runs.redaction import declared_names
from digline.runs.run import Run
from digline.runs.storage.travelling import Stored

_RECURRING = 5
"""Cases with one label. A rarer label may just be a right answer that the system missed."""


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


def describe_unknown_labels(store: SuiteStore, run: Run) -> list[str]:
    """A label that no answer and no accepted case has may be a reviewer's own placeholder."""
    labels, predicted = run.cases["label"].dropna(), run.verdicts["predicted"].dropna()
    if not store.approvals or run.header.digest or predicted.empty:
        return []
    never_given = labels[~labels.isin(predicted.unique())].value_counts()
    is_class, frequent = class_test(store), never_given[never_given >= _RECURRING]
    cases = sum(count for word, count in frequent.items() if not is_class(str(word)))
    line = (
        f"The label of {counted(cases, 'case')} is in no answer and not in the reference, so "
        "that counts as wrong. If it means not reviewed yet, withdraw the run, and import it with "
        "TBD in its place."
    )
    return [line] * bool(cases)
