"""For each kind of file: an endless supply of damaged ones, and what a user would do with them."""

import html
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import digline as dl
from benchmarks.fuzz import samples
from benchmarks.fuzz.damage import damage, damage_value, forge
from digline.clients.folder import Folder
from digline.readers.dates import as_time
from digline.reporting.stamp import sealed
from digline.reporting.statement.export import statement
from digline.reporting.verification import report_matches
from digline.runs.storage.envelope import unix
from digline.suites.checks.judge_reply import read_verdict

FIXTURES = Path(__file__).parents[2] / "tests" / "clients"
SEALED = ("*.run", "*.labels", "*.receipt", "*.withdrawal", "approval.txt", "handover.txt")
SEALED += ("[0-9]*.jsonl", "[a-z]*.jsonl")  # the private files of runs, and of other records
UNSEALED = ("disclosed.txt", "allowed_signers", "*.sig", "key")
Use = Callable[[], object]


class Trial(NamedTuple):
    path: Path
    uses: Sequence[Use]


Target = Callable[[Path, Random], Iterator[Trial]]


class Accepted(Exception):
    """A changed file passed for the original."""


def spoil(path: Path, raw: bytes, chance: Random) -> Path:
    for _ in range(chance.choice([1, 1, 2, 3])):
        raw = damage(raw, path.suffix, chance)
    path.write_bytes(raw)
    return path


def results(make: Callable[[Path], list[bytes]], **options: object) -> Target:
    def use(path: Path) -> None:
        runs = dl.load_all(path, **options)
        runs.describe()
        for run in list(runs.values())[:1]:
            repr(dl.compare(run, run))

    def trials(scratch: Path, chance: Random) -> Iterator[Trial]:
        sound = make(scratch)
        while True:
            path = spoil(scratch / "results", chance.choice(sound), chance)
            yield Trial(path, [partial(use, path)])

    return trials


def cases(scratch: Path, chance: Random) -> Iterator[Trial]:
    def use(path: Path) -> None:
        dl.Suite(path, lambda _: '{"a": 1}', judge=lambda _: "PASS", retries=0).run()

    sound = samples.cases()
    while True:
        name, raw = chance.choice(sound)
        yield Trial(path := spoil(scratch / name, raw, chance), [partial(use, path)])


def judge_replies(scratch: Path, chance: Random) -> Iterator[Trial]:
    while True:
        name, reply = chance.choice(["reply.txt", "reply"]), chance.choice(samples.JUDGE_REPLIES)
        path = spoil(scratch / name, reply.encode(), chance)
        text = path.read_bytes().decode(errors="replace")
        yield Trial(path, [partial(read_verdict, text, 0.7, chance.choice(["", reply]))])


def copies(source: Path, scratch: Path) -> Iterator[Path]:
    """A fresh copy of a client's folder for each trial, since some uses write."""
    while True:
        yield (copy := shutil.copytree(source, scratch / "copy"))
        shutil.rmtree(copy)


def uses_of_folder(root: Path, suite: str, chance: Random) -> list[Use]:
    travelling, page = chance.random() < 0.5, root.parent / "page.html"
    uses: list[Callable[[dl.Client], object]] = [
        lambda client: repr(client.compare(suite, travelling=travelling)),
        lambda client: dl.report(
            client.compare(suite, client.runs(suite).index[-1]), page, full=not travelling
        ),
        lambda client: (client.runs(suite), repr(client.history(suite))),
        lambda client: client.run(suite).payload,
        lambda client: repr(client.trend(suite, travelling=travelling)),
        lambda client: client.clause(suite),
        lambda client: statement(client, "2026-Q1", page, suite=suite),
        lambda client: repr(dl.portfolio([client.path])),
        lambda client: client.add(samples.screening(0, "2026-03-15"), suite),
        lambda client: client.promote(suite, by="Approver", accept="Agreed"),
        lambda client: client.withdraw(2, suite, by="Approver", reason="Mistake"),
        lambda client: client.label({"1": {"total": 9}}, suite, by="Labeller"),
        lambda client: client.handover(tempfile.mkdtemp(dir=root.parent)),
    ]
    return [lambda use=use: use(dl.Client(root)) for use in chance.sample(uses, 2)]


def verify(root: Path, *, changed: bool) -> None:
    if not (verification := dl.Client(root).verify()):
        raise dl.DiglineError(repr(verification))
    if changed:
        raise Accepted


def settings(scratch: Path, chance: Random) -> Iterator[Trial]:
    for root in copies(samples.folder(scratch / "acme").path, scratch):
        suite = chance.choice(["items", "search", *["screening"] * 4])
        path = root / chance.choice(["client.toml", *[f"{suite}/suite.toml"] * 4])
        spoil(path, path.read_bytes(), chance)
        run = partial(dl.Suite.load, root, suite, cases=[{"input": "a"}], target=str.upper)
        uses = uses_of_folder(root, suite, chance)
        yield Trial(path, [*uses, lambda run=run: run().calls()])


def stored(make: Callable[[Path], Path]) -> Target:
    """Edited plainly, with the digests redone, or sealed again as by someone with the key."""

    def trials(scratch: Path, chance: Random) -> Iterator[Trial]:
        source = make(scratch / "acme")
        key, suites = Folder(source).key, Folder(source).suites
        for root in copies(source, scratch):
            files = {kind: sorted(root.rglob(kind)) for kind in (*SEALED, *UNSEALED)}
            kind = chance.choice([kind for kind in files if files[kind]])
            raw = (path := chance.choice(files[kind])).read_bytes()
            suite = next((each for each in suites if each in path.parts), suites[0])
            way = chance.choice(["plain", *"kkkd"]) if kind in SEALED else "plain"
            if way == "plain":
                spoil(path, raw, chance)
            else:
                path.write_bytes(forge(raw, key if way == "k" else None, chance))
            if way == "k" and chance.random() < 0.5 and "private" not in path.parts:
                for witness in (root / "private" / "payload", root / suite / "receipts"):
                    if witness not in path.parents:  # it would give the edit away
                        shutil.rmtree(witness, ignore_errors=True)
            # Without the key, a record whose digests were redone cannot be told from the original.
            shows = kind in SEALED and (way == "plain" or (way == "d" and key is not None))
            changed = shows and unix(path.read_bytes()) != raw
            uses = uses_of_folder(root, suite, chance)
            yield Trial(path, [partial(verify, root, changed=changed), *uses])

    return trials


def labels(scratch: Path, chance: Random) -> Iterator[Trial]:
    sound = samples.labels()
    for root in copies(samples.folder(scratch / "acme").path, scratch):
        client, suite = dl.Client(root), chance.choice(list(sound))
        path = spoil(scratch / "labels", chance.choice(sound[suite]), chance)
        label = partial(client.label, path, suite, by="Labeller")
        yield Trial(path, [label, partial(client.run, suite)])


def periods(scratch: Path, chance: Random) -> Iterator[Trial]:
    """What a user types for a statement's period or a run's date, which an error may quote."""
    client = samples.folder(scratch / "acme")
    while True:
        typed = list(chance.choice(samples.PERIODS))
        for _ in range(chance.choice([1, 2, 4])):
            typed[chance.randrange(len(typed))] = chance.choice(["", *"00112399-+:. QTZ²٣\0"])
        (path := scratch / "period").write_text(text := "".join(typed), encoding="utf-8")
        export = partial(statement, client, text, scratch / "page.html", suite="screening")
        yield Trial(path, [partial(as_time, text), export])


def logs(scratch: Path, chance: Random) -> Iterator[Trial]:
    client, sound = dl.Client.init(scratch / "acme"), samples.logs()
    client.suite_path("live").parent.mkdir()
    client.suite_path("live").write_text(samples.inputs.CAPTURE_CHECKS, encoding="utf-8")
    for root in copies(client.path, scratch):
        path = spoil(scratch / "log", chance.choice(sound), chance)
        yield Trial(path, [partial(dl.Suite.load(root, "live").capture, path)])


def reports(scratch: Path, chance: Random) -> Iterator[Trial]:
    """Edited plainly, which must show, or in the stamp and then sealed again."""

    def use(path: Path, client: dl.Client, changed: bool) -> None:
        if problems := report_matches(path, client):
            raise dl.DiglineError(" ".join(problems))
        if changed:
            raise Accepted

    def restamp(found: re.Match[str]) -> str:
        return html.escape(json.dumps(damage_value(json.loads(html.unescape(found[0])), chance)))

    client, path = samples.folder(scratch / "acme"), scratch / "report.html"
    sound = [
        (client, dl.report(client.compare("screening"), path).read_bytes()),
        (client, statement(client, "2026-Q1", path, suite="screening").read_bytes()),
        (dl.Client(first_format(scratch / "old")), (FIXTURES / "report-0.1.html").read_bytes()),
    ]
    while True:
        client, raw = chance.choice(sound)
        if plain := chance.random() < 0.3:
            path.write_bytes(damage(raw, ".txt", chance))
        else:
            page = re.sub(r'(?<="digline-stamp" content=")[^"]*', restamp, raw.decode())
            path.write_bytes(sealed(page).encode())
        changed = plain and path.read_bytes().splitlines() != raw.splitlines()
        yield Trial(path, [partial(use, path, client, changed)])


def first_format(path: Path) -> Path:
    return shutil.copytree(FIXTURES / "format-1", path)


def consultants_copy(path: Path) -> Path:
    samples.folder(path.with_name("original")).handover(path)
    return path


TARGETS: dict[str, Target] = {
    "tables": results(samples.plain_tables),
    "tools": results(samples.other_tools),
    "mlflow": results(samples.mlflow),
    "azure": results(samples.azure),
    "lm-eval": results(samples.lm_eval),
    "openai-evals": results(samples.openai_evals),
    "items": results(samples.items),
    "retrieval": results(samples.retrieval, k=2),
    "dates": results(samples.dates),
    "cases": cases,
    "judge-replies": judge_replies,
    "settings": settings,
    "format-1": stored(first_format),
    "format-2": stored(lambda path: samples.folder(path).path),
    "signed": stored(partial(shutil.copytree, FIXTURES / "format-2")),
    "handover": stored(consultants_copy),
    "labels": labels,
    "periods": periods,
    "logs": logs,
    "reports": reports,
}
