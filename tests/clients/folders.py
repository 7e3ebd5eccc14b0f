"""Invented runs, and ways to drive and to damage a client's folder."""

import hashlib
import json
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
from click.testing import CliRunner

import digline as dl
from digline.cli import main
from tests.portable import need


def table(broken=0, *, cases=40, samples=1, errors=0):
    """Two checks. The first `broken` cases are misclassified, and the last `errors` unjudged."""
    case = np.repeat(np.arange(cases), samples)
    label = np.where(case % 2, "no", "yes")
    wrong = np.where(case % 2, "yes", "no")
    shared = {
        "case_id": [f"order-{each:03}" for each in case],
        "sample": np.tile(np.arange(samples), cases),
        "label": label,
        "group": np.where(case % 3, "north", "south"),
        "output": [f"answer {each}" for each in case],
    }
    decision = {"check": "decision", "predicted": np.where(case < broken, wrong, label)}
    tone = {"check": "tone", "score": np.where(case >= cases - errors, np.nan, 0.9)}
    return pd.concat(
        [pd.DataFrame(shared | decision), pd.DataFrame(shared | tone | {"threshold": 0.5})],
        ignore_index=True,
    )


def run(*args, header=None, **options):
    loaded = dl.load(table(*args, **options))
    return replace(loaded, header=replace(loaded.header, **(header or {})))


def digline(client, *words):
    folder = client.path if isinstance(client, dl.Client) else client
    return CliRunner().invoke(main, ["-C", str(folder), *map(str, words)])


def configure(client, text, suite="s"):
    client.suite_path(suite).parent.mkdir(exist_ok=True)
    client.suite_path(suite).write_text(text, encoding="utf-8")


def git(folder, *words):
    need("git")
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", "-C", folder, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def ssh_key(path):
    need("ssh-keygen")
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path


def list_signer(client, name, key):
    public = key.with_suffix(".pub").read_text()
    (client.path / "allowed_signers").write_text(f'"{name}" {public}', encoding="utf-8")


def edit(path, old, new, *, redo_digests=False):
    """Replace the first `old`. With `redo_digests`, as an editor who has read the format would."""
    text = path.read_bytes().decode()
    assert old in text
    edited = text.replace(old, new, 1)
    if redo_digests:
        first, record, rows = parts(edited)
        if rows:
            record = record.replace(sha256(parts(text)[2]), sha256(rows))
        edited = json.dumps(json.loads(first) | {"digest": sha256(record)}) + "\n" + record + rows
    path.write_bytes(edited.encode())


def parts(text):
    first, _, rest = text.partition("\n")
    record, end, rows = rest.partition("\n}\n")
    return first, record + end, rows


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def travelling_files(root):
    inside = ((path, path.relative_to(root).parts[0]) for path in root.rglob("*"))
    return [path for path, top in inside if path.is_file() and top not in ("private", ".git")]


def assert_same_numbers(one, other):
    assert one.outcome == other.outcome
    pd.testing.assert_frame_equal(one.checks, other.checks)
    for name in ("aggregates", "commitments", "cases", "groups"):
        pd.testing.assert_frame_equal(
            *(getattr(each, name).select_dtypes(["number", "bool"]) for each in (one, other))
        )
