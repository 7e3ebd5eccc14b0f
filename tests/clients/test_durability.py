import errno
import itertools
import os
import shutil
import subprocess
import sys

import pytest

import digline as dl
from tests.clients.folders import configure, run

ACTS = {
    "import": lambda client: client.add(run(3), "s"),
    "promote": lambda client: client.promote(by="B", accept="Agreed"),
    "handover": lambda client: client.handover(client.path.with_name("copy")),
}


def at_each_step(monkeypatch, interrupt):
    """Call `interrupt` before every step that makes a write last."""
    for name in ("fsync", "replace", "rename", "mkdir"):
        original = getattr(os, name)

        def step(*args, real=original, **options):
            interrupt()
            return real(*args, **options)

        monkeypatch.setattr(os, name, step)


@pytest.mark.parametrize("act", ACTS)
def test_a_kill_at_any_step_leaves_a_valid_folder(accepted, tmp_path_factory, monkeypatch, act):
    """A kill runs no clean-up, so it leaves what is on the disk at that moment."""
    configure(accepted, 'classes = ["yes"]')
    home, moments, copying = tmp_path_factory.mktemp("moments"), [], []

    def snapshot():
        if not copying:
            copying.append(True)
            moments.append(shutil.copytree(accepted.path.parent, home / str(len(moments))))
            copying.clear()

    with monkeypatch.context() as patch:
        at_each_step(patch, snapshot)
        ACTS[act](accepted)
    assert len(moments) > 8
    for number, moment in enumerate(moments):
        client = dl.Client(moment / "acme")
        assert client.verify().problems == ()
        if number % 5 == 2:
            ACTS[act](client)
            result = dl.Client(moment / "copy") if act == "handover" else client
            assert result.verify().problems == ()


@pytest.mark.parametrize("act", ["import", "promote"])
def test_a_full_disk_changes_nothing(accepted, monkeypatch, act):
    for failing in itertools.count():
        steps = itertools.count()

        def fill(steps=steps, failing=failing):
            if next(steps) >= failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            at_each_step(patch, fill)
            try:
                ACTS[act](accepted)
                break
            except dl.DiglineError as refusal:
                assert "No space" in str(refusal)
        assert accepted.verify().problems == ()
        assert (len(accepted.runs()), accepted.references()) == (2, [1])
        assert not list(accepted.path.rglob(".*.tmp"))
    assert failing > 3


def test_two_promotions_at_once_lose_neither(client):
    client.add(run(), "s")
    command = [sys.executable, "-m", "digline", "-C", client.path, "promote", "--by"]
    processes = [subprocess.Popen([*command, by], stdout=subprocess.DEVNULL) for by in "AB"]
    assert [each.wait() for each in processes] == [0, 0]
    assert set(client.history().references["by"]) == {"A", "B"}
    assert client.references() == [1, 2] and client.verify().ok
