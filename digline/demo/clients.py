"""Three invented clients, each with accepted releases, and a model update that hurts two."""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from digline.analysis.commitments.propose import commitment
from digline.clients.client import Client
from digline.clients.folder import CLIENT_FILE
from digline.demo.screening import FLAW, THRESHOLDS, invent_cvs, screen
from digline.files import write_atomically
from digline.readers.loading import load
from digline.runs.header import Prompt
from digline.runs.run import Run

SUITE = "screening"
_SCRATCH = "digline-scratch-"
APPROVER = "Demo approver"
_CONSULTANCY = {"en": "Demo consultancy", "it": "Consulenza dimostrativa"}
OLD_MODEL, NEW_MODEL = "demo-model-1", "demo-model-2"
UPDATED = datetime(2026, 11, 16, 9, tzinfo=UTC)

_SUITE_FILE = f"""\
# Invented for the demo, like every CV, label and result in this folder.
title = "CV screening (invented demo)"
description = "An assistant reads each CV, scores it against the opening and says whether to shortlist it."
item = "CV"
items = "CVs"
positive = "yes"
classes = ["yes", "no"]
groups = ["experienced", "graduate", "career change", "career break"]

[checks.decision]
title = "Shortlisting decision"
description = "The decision to shortlist, or not, agrees with the label."
direction = "higher"

[checks.fit]
title = "Fit for the opening"
description = "The assistant scores the CV high enough to be shortlisted."
direction = "higher"
threshold = {THRESHOLDS["fit"]}  # Notebook 4 shows what another value would do.

[checks.reasoning]
title = "Sound reasons"
description = "The assistant's note rests on the CV and bears on the opening."
direction = "higher"
threshold = {THRESHOLDS["reasoning"]}
"""  # noqa: E501
_PROMPT = (
    "You screen CVs for the opening below.",
    "Score the fit from 0 to 1, and say whether to shortlist.",
    "Name the skills that the CV shows.",
    "Say which of the required skills are missing.",
    "Keep the note to four sentences.",
)


@dataclass(frozen=True)
class _Story:
    name: str
    cases: int
    seed: int
    skills: tuple[float, ...]
    """How well each accepted release reasoned."""
    flaw: float
    """What the new model does to this client's assistant."""
    edits_prompt: bool = False
    """The prompt changes with the model, so this client alone cannot tell which is to blame."""


STORIES = {
    "acme": _Story("Acme (invented)", 200, 2, (-0.11, -0.06, 0), FLAW, edits_prompt=True),
    "borealis": _Story("Borealis (invented)", 150, 4, (-0.09, -0.05, -0.02), 0.3),
    "cedar": _Story("Cedar (invented)", 160, 3, (-0.1, -0.07, -0.03), 0),
}


def start_client(path: Path, name: str, suite: str, suite_file: str, locale: str = "en") -> Client:
    """A client's folder with the demo's branding, and one suite that has no run yet."""
    client = Client.init(path, name, locale=locale)
    settings = (client.path / CLIENT_FILE).read_text(encoding="utf-8")
    branding = f'\n[report]\nconsultancy = "{_CONSULTANCY[locale]}"\n'
    write_atomically(client.path / CLIENT_FILE, settings.partition("\n# [report]")[0] + branding)
    write_atomically(client.suite_path(suite), suite_file)
    return client


def write_client(path: Path) -> Client:
    """Make the folder of the client that its last part names."""
    story = STORIES[path.name]
    client = start_client(path, story.name, SUITE, _SUITE_FILE)
    cvs = invent_cvs(story.cases, seed=story.seed)
    for number, skill in enumerate(story.skills):
        to_come = len(story.skills) - 1 - number
        time = UPDATED - timedelta(days=20 * story.seed + 70 * to_come)
        table = screen(cvs, seed=1 + 10 * to_come, skill=skill)
        run = client.add(_release(table, time, OLD_MODEL, _PROMPT[: 2 + number]), SUITE)
        if not number:
            floor = commitment(run, "precision", commitments=2)
            client.save_commitments(SUITE, filter(None, [floor, floor.recall]))
        client.promote(SUITE, by=APPROVER, time=time + timedelta(days=1))
    table = screen(cvs, seed=2, skill=story.skills[-1], flaw=story.flaw)
    prompt = _PROMPT if story.edits_prompt else _PROMPT[:-1]
    client.add(_release(table, UPDATED, NEW_MODEL, prompt), SUITE)
    return client


def stamp_run(table: pd.DataFrame, time: datetime, model: str, **options: Any) -> Run:
    """The table as a run that this model made at this time. `options` go to `load`."""
    run = load(table, **options)
    return replace(run, header=replace(run.header, time=time, model=model))


def _release(table: pd.DataFrame, time: datetime, model: str, lines: tuple[str, ...]) -> Run:
    run, text = stamp_run(table, time, model), "\n".join(lines) + "\n"
    digest = hashlib.sha256(text.encode()).hexdigest()
    prompts = {"system": Prompt(digest=digest, text=text)}
    return replace(run, header=replace(run.header, commit=digest[:40], prompts=prompts))


@cache
def scratch_client(name: str, write: Callable[[Path], Client] = write_client) -> Client:
    """A demo client to try things on, in a folder that is removed when Python exits."""
    folder = tempfile.mkdtemp(prefix=_SCRATCH)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return write(Path(folder) / name)


def is_scratch(path: Path) -> bool:
    """Whether a path lies in the folder of a `scratch_client`."""
    temporary = Path(tempfile.gettempdir()).resolve()
    return any(at.name.startswith(_SCRATCH) and at.parent == temporary for at in path.parents)
