"""Which names leave the perimeter: those that suite.toml, or an approval, declares."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from digline.analysis.metrics.positive import pick_class
from digline.clients.approvals.chain import StoredApproval
from digline.clients.config import SuiteFile
from digline.clients.folder import Folder
from digline.clients.store import catalogue
from digline.files import write_atomically
from digline.readers.names import class_name, column_key, quotes_input
from digline.readers.tables.cells import TRUTH_WORDS
from digline.runs.pseudonyms import Key, is_pseudonym, kind_of
from digline.runs.redaction import declared_names
from digline.runs.spelling import spelling_key
from digline.runs.storage import disclosed, private
from digline.runs.storage.disclosed import DISCLOSABLE, Disclosed


def list_path(folder: Folder, suite: str) -> Path:
    return folder.suite_folder(suite) / disclosed.FILE


def spellings(declared: Iterable[str]) -> set[str]:
    """Declared classes as the data may spell them, so that both sides find the same class."""
    typed = set(declared)
    alike = {word for word in TRUTH_WORDS for name in typed if pick_class([word], name) == word}
    return typed | set(map(class_name, typed)) | alike


def count_names(names: Mapping[str, str]) -> Counter[str]:
    """How many of each kind, by their pseudonyms. The spellings of one name count once."""
    distinct = {(kind_of(each), _one_spelling(kind_of(each), name)) for each, name in names.items()}
    return Counter(kind for kind, _ in sorted(distinct))


def _one_spelling(kind: str, name: str) -> str:
    """Equal for the names that are taken for the same thing. Groups and ids are taken as typed."""
    if kind == "class":
        return TRUTH_WORDS.get(class_name(name), class_name(name))
    return spelling_key(name) if kind in ("field", "check") else name


class Policy:
    """What one suite lets out today."""

    def __init__(self, file: SuiteFile, approvals: Sequence[StoredApproval]) -> None:
        self.whole = frozenset(file.disclose)
        self.kinds = {kind for word in self.whole for kind in DISCLOSABLE[word]}
        named = [
            declared_names(each) for each in (file.rules, *(x.record.rules for x in approvals))
        ]
        fields = set(file.fields).union(*(each["field"] for each in named))
        self._fields = set(map(spelling_key, fields))
        self.declared = {
            "class": spellings(set(file.classes).union(*(each["class"] for each in named))),
            # A pair of columns such as `Due date (expected)` gives the field `due_date`.
            "field": fields | {column_key(x) or x for x in fields if not is_pseudonym(x)},
            "group": set(file.groups).union(file.saved_groups, *(each["group"] for each in named)),
            # A check whose name has travelled must pair with the same check under its pseudonym.
            "check": set(file.checks).union(*(each.record.checks for each in approvals)),
        }

    def allowed(self, names: Mapping[str, str]) -> dict[str, str]:
        return {
            pseudonym: name
            for pseudonym, name in names.items()
            if ((kind := kind_of(pseudonym)) in self.kinds or self._declares(kind, name))
            and not (kind == "case" and quotes_input(name))
        }

    def _declares(self, kind: str, name: str) -> bool:
        is_field = kind == "field" and spelling_key(name) in self._fields
        return is_field or name in self.declared.get(kind, ())

    def keyed(self, key: Key) -> dict[str, str]:
        return {
            key.pseudonym(kind, name): name
            for kind, names in self.declared.items()
            for name in names
            if not is_pseudonym(name, kind)
        }


def travelling_names(folder: Folder, suite: str, policy: Policy) -> dict[str, str]:
    """What may be shown in place of pseudonyms, outside the perimeter."""
    listed = disclosed.read(list_path(folder, suite)).names
    if not folder.inside:
        return dict(listed)  # the client's policy made the list; the copy's may lag behind it
    if folder.key is None:
        return policy.allowed(listed)
    return policy.allowed(check_names(folder, suite, listed)) | policy.keyed(folder.key)


def check_names(folder: Folder, suite: str, listed: Mapping[str, str]) -> Mapping[str, str]:
    """Refuse a list in which a name is not what its pseudonym stands for."""
    for kind in set(map(kind_of, listed)):
        mine = {each: name for each, name in listed.items() if kind_of(each) == kind}
        if folder.key and folder.key.pseudonyms(kind, mine.values()) != list(mine):
            raise disclosed.edited(list_path(folder, suite))
    return listed


def refresh(folder: Folder, suite: str, policy: Policy, new: Mapping[str, str]) -> None:
    """Bring the travelling list in line with suite.toml, and add what may travel of `new`."""
    path = list_path(folder, suite)
    before = disclosed.read(path)
    names = travelling_names(folder, suite, policy) | policy.allowed(new)
    if declared := {each for each in names if kind_of(each) == "check"} - {*new, *before.names}:
        stored = {each for head in catalogue.heads(folder, suite) for each in head.record.checks}
        for unused in declared - stored:
            del names[unused]
    if policy.whole - before.whole:
        for each in folder.private_folder(suite).glob("*.jsonl"):
            names |= policy.allowed(private.read(each, folder.key).names)
    if (after := Disclosed(policy.whole, names)) != before:
        write_atomically(path, disclosed.serialise(after))
