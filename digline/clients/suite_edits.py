"""Choices made in a notebook, written to suite.toml with its comments and layout kept."""

from collections.abc import Iterable
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable

from digline.analysis.arguments import finite_argument
from digline.analysis.calibration.agreement.result import Agreement
from digline.analysis.commitments.proposal import Proposal
from digline.analysis.metrics.positive import positive_class
from digline.clients.store.editing import edit_suite_file, set_keys, set_rule
from digline.clients.store.suite import SuiteStore
from digline.clients.store.writing import check_owner
from digline.errors import DiglineError
from digline.runs.pseudonyms import is_pseudonym
from digline.runs.redaction import declared_names
from digline.runs.renaming import rename_rules
from digline.runs.rules import Commitment, JudgeAgreement, Rules
from digline.runs.run import Run


def save_threshold(store: SuiteStore, check: str, threshold: float) -> None:
    """Set a check's threshold. Stored runs are read under it at once; a reference keeps its own."""
    _save_rule(store, check, threshold=finite_argument("threshold", threshold))


def save_tolerance(store: SuiteStore, name: str, tolerance: float | None, *, metric: bool) -> None:
    """Set the tolerance of a check or of a metric. None removes it."""
    value = None if tolerance is None else finite_argument("tolerance", tolerance)
    if not metric:
        _save_rule(store, name, tolerance=value)
        return
    with edit_suite_file(store) as document:
        set_keys(document, "tolerances", {name: value})


def save_agreement(store: SuiteStore, judge: Agreement) -> None:
    """Record a check's agreement with people. It applies at once, as it decides no outcome."""
    check_owner(store.folder, judge.labelling.run)
    _refuse_other_rule(store, judge.labelling.run, judge.check, "agreement was measured")
    _save_rule(store, judge.check, agreement=_inline(store, judge.record))


def _inline(store: SuiteStore, record: JudgeAgreement) -> InlineTable:
    """The record as suite.toml holds it, with its judge named as stored runs name it."""
    table = tomlkit.inline_table()
    table.update(record.model_dump(exclude_none=True))
    if record.judge and not is_pseudonym(record.judge, "judge"):
        key = store.folder.need_key("record the judge of a run that is not stored")
        table["judge"] = key.pseudonym("judge", record.judge)
    return table


def save_positive(store: SuiteStore, positive: object) -> str:
    """Declare the positive class, and give it as the runs spell it."""
    store.folder.need_key("declare a class")
    if store.records:
        run = store.run(store.find(store.records[-1].id), travelling=False)
        positive = positive_class(positive, Rules(), run.cases["label"].dropna().unique())
    with edit_suite_file(store) as document:
        document["positive"] = str(positive)
    return str(positive)


def _save_rule(store: SuiteStore, check: str, **rule: object) -> None:
    if check not in store.file.checks and (run := _newest(store)):
        check = run.pick_check(_travelling_name(store, check))
    with edit_suite_file(store) as document:
        set_rule(store, document, _travelling_name(store, check), **rule)


def _travelling_name(store: SuiteStore, check: str) -> str:
    """A check's name as suite.toml may hold it: free text from the data stays a pseudonym."""
    coded = store.folder.key and store.folder.key.pseudonym("check", check)
    hidden = coded not in store.disclosed and any(coded in each.checks for each in store.records)
    return str(coded) if hidden else check


def save_commitments(
    store: SuiteStore,
    commitments: Iterable[Commitment | Proposal],
    remove: Iterable[Commitment] = (),
) -> str | None:
    """Add commitments, each in place of any on the same subject, and `remove` others.

    That binds from the next promotion. Gives a sentence if it lets a name out.
    """
    given = [commitments] if isinstance(commitments, Commitment | Proposal) else commitments
    wanted, cautions = {}, {}
    for each in given:
        terms = _terms(store, each)
        check = terms.check and _travelling_name(store, terms.check)
        hidden = terms.model_copy(update={"check": check})
        wanted[_subject(store, hidden)] = hidden
        if check and isinstance(each, Proposal) and (poor := each.evidence.poor_agreement):
            cautions[check] = poor  # under pseudonyms, the labels alone may not show it
    with edit_suite_file(store) as document:
        for check, poor in cautions.items():
            set_rule(store, document, check, agreement=_inline(store, poor))
        there = [_subject(store, each) for each in store.file.commitments]
        if wanted and "commitments" not in document:
            document.add(tomlkit.nl()).add("commitments", tomlkit.aot())
        tables = document.get("commitments", [])
        for subject, table in zip(there, tables, strict=True):
            if subject in wanted:
                _fill(table, wanted[subject])
        for subject in (each for each in wanted if each not in there):
            table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
            _fill(table, wanted[subject])
            tables.append(table)
        unwanted = {_subject(store, each) for each in remove} - set(wanted)
        for at in (at for at in reversed(range(len(there))) if there[at] in unwanted):
            del tables[at]
    let_out = list_new_names(store, list(wanted.values()))
    return f"From now on these names travel: {let_out}." if let_out else None


def list_new_names(store: SuiteStore, commitments: list[Commitment]) -> str:
    """The names in these commitments that do not travel yet, in words."""
    named = declared_names(Rules(commitments=tuple(commitments)))
    let_out = [
        f"the {kind} {name!r}"
        for kind, names in named.items()
        for name in sorted(names - store.policy.declared[kind] - {*store.disclosed.values()})
        if not is_pseudonym(name)
    ]
    return ", ".join(let_out)


def _newest(store: SuiteStore) -> Run | None:
    return store.run(store.find(store.records[-1].id), travelling=True) if store.records else None


def _terms(store: SuiteStore, given: Commitment | Proposal) -> Commitment:
    if isinstance(given, Commitment):
        return given
    if not isinstance(given, Proposal):
        raise DiglineError("`commitments` must be a list of results of digline.commitment.")
    check_owner(store.folder, given.evidence.run)
    if given.terms.check:
        _refuse_other_rule(store, given.evidence.run, given.terms.check, "floor was set")
    return given.terms


def _refuse_other_rule(store: SuiteStore, run: Run, check: str, what: str) -> None:
    newest = _newest(store)
    rules = newest.header.rules if newest else store.file.rules
    used, due = (
        run.header.rules.check(check),
        rules.check(_travelling_name(store, check)),
    )
    if (newest or check in rules.checks) and (used.threshold, used.sign) != (
        due.threshold,
        due.sign,
    ):
        raise DiglineError(
            f"That {what} under another threshold or direction than {check!r} has in the "
            f"suite {store.suite!r}, so it would not hold. Save the threshold first, and start "
            "again from client.run(suite)."
        )


def _subject(store: SuiteStore, terms: Commitment) -> tuple[object, ...]:
    """The same for a name and for its pseudonym, wherever this folder can tell."""

    def coded(kind: str, name: str) -> str:
        name, key = store.disclosed.get(name, name), store.folder.key
        return key.pseudonym(kind, name) if key and not is_pseudonym(name) else name

    return rename_rules(Rules(commitments=(terms,)), coded).commitments[0].subject


def _fill(table: Any, terms: Commitment) -> None:
    for key, value in terms.model_dump().items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
