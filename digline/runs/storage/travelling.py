"""Between a Run and its travelling file."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from pydantic import ValidationError

from digline.errors import DiglineError
from digline.runs.credentials import without_credentials
from digline.runs.header import Header, Prompt, Setting
from digline.runs.judging import apply_rules
from digline.runs.pseudonyms import Key, Namer, is_pseudonym
from digline.runs.renaming import rename_checks, rename_in_rules, rename_judges, rename_rules
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.runs.storage import disclosed, envelope, rows, unread
from digline.runs.storage.envelope import Head, damaged
from digline.runs.storage.fields import KNOWN_SETTINGS, LONGEST_NAME, is_plain_setting
from digline.runs.storage.records import CheckSummary, RunRecord, in_utc
from digline.runs.tables import release_memory

_COPIED = ("client", "client_id", "suite", "id", "kind", "finished", "tool")
_SYSTEM = ("commit", "dirty", "code", "model")
_OF_THE_VERDICTS = {"threshold", "direction", "judge"}


@dataclass(frozen=True)
class Stored:
    """A verified travelling file."""

    head: Head[RunRecord]
    rows: rows.Rows
    unread: unread.Digests

    @property
    def record(self) -> RunRecord:
        return self.head.record

    def pseudonyms(self) -> list[str]:
        """Those that two runs must show alike to be compared."""
        record = self.record
        values = (each for each in record.settings.values() if isinstance(each, str))
        named = (*record.settings, *values, *record.prompts, *record.checks, *record.unread)
        return [*self.rows.pseudonyms(), *filter(is_pseudonym, named)]

    def run(
        self,
        names: Mapping[str, str],
        declared: Rules,
        *,
        frozen: bool = False,
        ignored: Collection[str] = (),
    ) -> Run:
        """The run with the `names` that are known, under a suite's rules or under frozen ones.

        It lacks the `ignored` checks and unread columns, which are named as the file names them.
        """
        record = self.record
        coded = {
            each: names.get(each, each) for each in record.checks if is_pseudonym(each, "check")
        }
        declared = rename_in_rules(declared, {name: each for each, name in coded.items()})
        rules = declared if frozen else own_rules(record).overlaid(declared)
        cases, verdicts = self.rows.frames(names)
        if any(_bar(rules.check(each)) != _bar(record.rules.check(each)) for each in record.checks):
            verdicts = apply_rules(verdicts, rules, previous=record.rules)
        if dropped := record.checks.keys() & ignored:
            verdicts = verdicts[~verdicts["check"].isin(dropped)].reset_index(drop=True)
            if verdicts.empty:
                raise DiglineError(
                    f"`ignore` in suite.toml leaves run {record.id} no check. Remove one from it."
                )
            left = {name: rule for name, rule in rules.checks.items() if name not in dropped}
            rules = rules.model_copy(update={"checks": left})
        digests = {
            names.get(column, column): self.unread[:, at]
            for at, column in enumerate(record.unread)
            if column not in ignored
        }
        header = Header(
            **{field: getattr(record, field) for field in (*_COPIED, *_SYSTEM, "time", "overlaps")},
            digest=self.head.digest,
            source=str(self.head.path),
            settings={
                names.get(name, name): _setting(value, names)
                for name, value in record.settings.items()
            },
            prompts={
                names.get(name, name): Prompt(digest=text.partition("-")[2], text=names.get(text))
                for name, text in record.prompts.items()
            },
            note=names.get(record.note or ""),
            rules=rename_rules(rules, lambda _, name: names.get(name, name)),
            free_text_checks=frozenset(coded),
            unread_roles={names.get(at, at): role for at, role in record.unread_roles.items()},
        )
        table = pd.DataFrame(digests, pd.Index(cases["case_id"]), dtype="uint64")
        run = Run(header=header, verdicts=verdicts, cases=cases, unread=table, redacted=True)
        return rename_checks(run, coded)


def _bar(rule: CheckRule) -> tuple[float | None, int]:
    return rule.threshold, rule.sign


def _setting(value: Setting, names: Mapping[str, str]) -> Setting:
    return json.loads(names[value]) if isinstance(value, str) and value in names else value


def own_rules(record: RunRecord) -> Rules:
    """A run's rules less those it took from suite.toml, so that deleting one there has effect."""

    def without(mine: Any, theirs: Any, kept: set[str]) -> Any:
        own = mine.model_fields_set - (theirs.model_fields_set - kept)
        return type(mine)(**{field: getattr(mine, field) for field in own})

    checks = {
        name: without(rule, record.suite_rules.check(name), _OF_THE_VERDICTS)
        for name, rule in record.rules.checks.items()
        if name in record.checks
    }
    rules: Rules = without(record.rules, record.suite_rules, set())
    return rules.model_copy(update={"checks": checks})


def read(path: Path, key: Key | None = None) -> Stored:
    """Read a travelling file, and refuse it if it holds anything that it may not."""
    with path.open("rb") as file:
        stored = parse(file, path, key)
    release_memory()
    return stored


def is_stored_run(first_bytes: bytes) -> bool:
    """Whether a file that starts so is the travelling file of a run, of any version."""
    return first_bytes.startswith(b'{"format": "digline run"')


def read_run(path: Path) -> Run:
    """Verify one travelling file and read it, with the names that its suite discloses."""
    stored = read(path.absolute())
    lists = (folder / disclosed.FILE for folder in path.absolute().parents[1:3])
    found = next((each for each in lists if each.is_file()), None)
    return stored.run(disclosed.read(found).names if found else {}, stored.record.suite_rules)


def parse(file: BinaryIO, path: Path, key: Key | None) -> Stored:
    head = envelope.read_head(file, "run", RunRecord, path, key)
    content = envelope.unix(file.read())
    envelope.check_rows(content, head.record.rows_digest, path)
    record, version = head.record, head.envelope.version
    content, digests = unread.split(content, record.unread, record.cases, path)
    tables = rows.read(content, list(record.checks), record.rules, path, version)
    if len(tables.cases["case_id"].codes) != record.cases:
        raise damaged(path, "its header miscounts its cases")
    return Stored(head, tables, digests)


def serialise(run: Run, declared: Rules, namer: Namer, **placing: Any) -> bytes:
    """The travelling file of a run. `namer` is left knowing every text that was kept out of it."""
    coded = {name: namer.one("check", name) for name in sorted(run.header.free_text_checks)}
    run, declared = rename_checks(run, coded), rename_in_rules(declared, coded)
    header = run.header
    columns, digests = unread.write(run.unread, run.cases["case_id"], namer)
    content = rows.write(run.cases, run.verdicts, header.rules, namer) + digests
    settings: dict[str, Setting] = {}
    for name, value in without_credentials(header.settings).items():
        if not is_plain_setting(name, value):
            keyed_already = namer.keep and is_pseudonym(str(value), "value")
            spelt = str(value) if keyed_already else json.dumps(value)
            value = namer.one("value", spelt)
        settings[name if name in KNOWN_SETTINGS else namer.one("setting", name)] = value
    summary = summarise(run.under(declared))
    try:
        record = RunRecord(
            **{field: getattr(header, field) for field in _COPIED},
            **{field: _or_none(getattr(header, field)) for field in _SYSTEM},
            **placing,
            time=in_utc(header.time),
            settings=dict(sorted(settings.items())),
            prompts={
                namer.one("prompt", name): _prompt_text(prompt, namer)
                for name, prompt in header.prompts.items()
            },
            note=namer.optional("note", header.note),
            rules=keyed(header.rules, namer),
            suite_rules=keyed(declared, namer),
            cases=len(run.cases),
            samples=run.verdicts["sample"][~run.verdicts["confirmation"]].nunique(),
            checks={
                name: summary.get(name, CheckSummary(cases=0, judged=0)) for name in run.checks
            },
            unread=tuple(columns),
            unread_roles={
                column: header.unread_roles[name]
                for column, name in zip(columns, map(str, run.unread), strict=True)
                if name in header.unread_roles
            },
            rows_digest=envelope.digest_of(content),
        )
    except ValidationError as error:
        raise DiglineError(
            f"The run cannot be stored: its `{error.errors()[0]['loc'][0]}` is not a short name. "
            f"Names that travel, as of checks and models, have at most {LONGEST_NAME} characters "
            "on one line. Rename it, and keep text from the data out of it."
        ) from None
    return envelope.sealed("run", envelope.canonical(record), namer.key) + content


def _or_none(value: Any) -> Any:
    return None if value == "" else value


def _prompt_text(prompt: Prompt, namer: Namer) -> str:
    if prompt.text is not None:
        return namer.one("text", prompt.text)
    stored = f"text-{prompt.digest}"
    keyed_already = namer.keep and is_pseudonym(stored)
    return stored if keyed_already else namer.key.pseudonym("text", prompt.digest)


def keyed(rules: Rules, namer: Namer) -> Rules:
    """The rules with their judges, classes and groups under the key."""

    def hidden(kind: str, name: str) -> str:
        return (
            name if kind == "check" or is_pseudonym(name, kind) else namer.key.pseudonym(kind, name)
        )

    return rename_rules(rename_judges(rules, lambda judge: hidden("judge", judge)), hidden)


def summarise(run: Run) -> dict[str, CheckSummary]:
    """The run's summary, as headers and approvals record it."""
    summary = run.summary()
    if len(waiting := run.verdicts[run.verdicts["status"] == "unlabelled"]):
        counts = waiting.groupby("check", sort=False)["case_id"].nunique().rename("unlabelled")
        summary = pd.concat([summary, counts], axis=1).fillna({"cases": 0, "judged": 0})
    table = summary.filter(list(CheckSummary.model_fields)).to_dict("index")
    return {
        str(check): CheckSummary.model_validate(
            {name: float(f"{value:.12g}") for name, value in row.items() if pd.notna(value)}
        )
        for check, row in table.items()
    }
