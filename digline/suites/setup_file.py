"""setup.toml: the half of a suite that stays inside the perimeter."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from digline.clients.client import Client
from digline.clients.config import read_toml, validated
from digline.clients.folder import Folder
from digline.clients.suite_plan import CheckSpec
from digline.errors import DiglineError
from digline.files import write_atomically
from digline.readers.text import read_text
from digline.runs.items.schemas import overlay_rules
from digline.runs.rules import FileModel
from digline.suites.checks.base import Check
from digline.suites.definition import Definition, SuiteFolder
from digline.suites.endpoints.base import Origin, read_named_file
from digline.suites.endpoints.spec import EndpointSpec
from digline.suites.user_code import import_object

_OPENING = "# Stays inside the perimeter. Paths start from this file's folder.\n"


class CheckValue(FileModel):
    """What a check of suite.toml works with: one of these three."""

    value: Any = None
    file: Path | None = None
    python: str | None = None


class Setup(FileModel):
    cases: Path | None = None
    target: EndpointSpec | None = None
    judge: EndpointSpec | None = None
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)
    checks: dict[str, CheckValue] = Field(default_factory=dict)


def definition_in(client: Client, suite: str, given: Definition) -> Definition:
    """A client's suite, with the parts that `given` has in place of its own."""
    Folder(client.path).need_key("run a suite")  # before any call is paid for
    path, declared = setup_path(client, suite), client.suite_file(suite)
    setup = read_setup(path)
    if given.cases is None and not path.exists() and suite not in client.suites:
        raise DiglineError(
            f"There is no suite {suite!r} yet. Start it with `digline run --suite {suite} "
            "--cases FILE --command CMD`."
        )
    checks = checks_with_values(declared.checks, setup, path)
    for name, check in given.checks.items():
        rule = declared.checks[name].rule().model_dump(exclude_unset=True) if name in checks else {}
        checks[name] = check.model_copy(update=rule)
    for name, check in checks.items():
        if check.type == "fields":
            matching = overlay_rules(check.matching, declared.fields)
            checks[name] = check.model_copy(update={"matching": matching})
    return Definition(
        cases=setup.cases and path.parent / setup.cases if given.cases is None else given.cases,
        target=_from_here(given.target) or setup.target,
        judge=_from_here(given.judge) or setup.judge,
        checks=checks,
        plan=declared.run,
        origin=Origin(f"Suite {suite!r}", path.parent, tuple(client.config.hosts)),
        models=setup.models,
        rules=declared.rules,
        home=SuiteFolder(
            client, suite, private_folder(client, suite), path.with_name("accepted.jsonl")
        ),
    )


def _from_here(spec: EndpointSpec | None) -> EndpointSpec | None:
    """With its paths starting from the current folder, as a caller means them."""
    if spec is None:
        return None
    paths = {
        "prompt": spec.prompt,
        "system": spec.system,
        "directory": spec.command and spec.directory,
    }
    return spec.model_copy(update={key: Path(at).absolute() for key, at in paths.items() if at})


def private_folder(client: Client, suite: str) -> Path:
    """Where the runner keeps what it writes about a suite."""
    return client.private / "suites" / client.suite_path(suite).parent.name


def setup_path(client: Client, suite: str) -> Path:
    named = client.suite_file(suite).run.setup
    if named and not (client.path / named).exists() and client.references(suite):
        raise DiglineError(
            f"{client.suite_path(suite)}: there is no file at the path in `setup`. It starts from "
            "the client's folder. Correct it."
        )
    return client.path / named if named else private_folder(client, suite) / "setup.toml"


def read_setup(path: Path) -> Setup:
    """An empty setup where there is no file."""
    return validated(Setup, read_toml(path) if path.exists() else {}, path)


def checks_with_values(
    declared: Mapping[str, CheckSpec], setup: Setup, path: Path
) -> dict[str, Check]:
    """The checks of suite.toml, each with its value from the setup file."""
    for name in setup.checks.keys() - declared.keys():
        raise DiglineError(
            f"{path.name}: suite.toml has no check {name!r}. Declare it there, with its `type`."
        )
    checks = {}
    for name, spec in declared.items():
        table = spec.model_dump(exclude_unset=True)
        if name in setup.checks:
            origin = Origin(f"{path.name}, checks.{name}", path.parent, ())
            table["value"] = _value(setup.checks[name], origin)
        checks[name] = Check(**table)
    return checks


def _value(given: CheckValue, origin: Origin) -> Any:
    if len(given.model_fields_set) != 1:
        raise DiglineError(f"{origin.place}: give exactly one of value, file, python.")
    if given.python is not None:
        return import_object(given.python, origin.folder, origin.place)
    if given.file is not None:
        return read_named_file(origin, "file", given.file).rstrip("\n")
    return given.value


def remember(
    client: Client, suite: str, *, cases: Path | None, command: str | None, judge: str | None
) -> None:
    """Write what a command line gave into the setup file, keeping the rest and its comments.

    With no judge named, the command is the judge too. That judge stays once the suite has a
    reference, so that a later command is judged as the accepted one was.
    """
    import tomlkit

    path = setup_path(client, suite)
    setup = read_setup(path)
    document = tomlkit.parse(read_text(path) if path.exists() else _OPENING)

    def pointer(target: Path) -> str:
        # Relative where the two share a tree, so that a copy of the tree reads its own files.
        target, start = target.resolve(), path.parent.resolve()
        near = target.parts[:2] == start.parts[:2]
        return Path(os.path.relpath(target, start) if near else target).as_posix()

    def set_command(role: str, words: str, **more: bool) -> None:
        # The prompt outlives the command. The model's name, price and settings described the old.
        old = document.get(role, {})
        kept = (
            dict(old) if old.get("command") == words else {k: old[k] for k in old if k == "prompt"}
        )
        kept.pop("from_target", None)
        document[role] = {**kept, "command": words, "directory": pointer(Path.cwd()), **more}

    if cases is not None:
        document["cases"] = pointer(cases)
    if command is not None:
        set_command("target", command)
    if judge is not None:
        set_command("judge", judge)
    elif command is not None and (
        setup.judge is None or (setup.judge.from_target and not client.references(suite))
    ):
        set_command("judge", command, from_target=True)
    write_atomically(path, tomlkit.dumps(document), private=True)
