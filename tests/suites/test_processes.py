"""A command and all that it starts end with its time-out, on every system."""

import contextlib
from pathlib import Path

import psutil
import pytest

import digline as dl

PARENT = """
import subprocess, sys, pathlib
sleep = [sys.executable, '-S', '-c', 'import time; time.sleep(60)']
child = subprocess.Popen(sleep, stdout=sys.stdout, start_new_session={apart})
pathlib.Path('pid').write_text(str(child.pid))
if {waits}:
    child.wait()
"""


@pytest.fixture
def child_of(script, texts):
    """Runs a command into its time-out, and gives its child if that is still alive."""
    alive = []

    def run(**how):
        run = dl.Suite([{"input": "q", "expected": "a"}], script(PARENT.format(**how))).run(
            timeout=2
        )
        assert texts(run, "error") == ["timed out"]
        with contextlib.suppress(psutil.NoSuchProcess):
            child = psutil.Process(int(Path("pid").read_text()))
            if psutil.wait_procs([child], timeout=0.5)[1] and child.status() != "zombie":
                alive.append(child)
        return alive

    yield run
    for child in alive:
        child.kill()


@pytest.mark.parametrize(("waits", "apart"), [(True, True), (False, False)])
def test_a_time_out_ends_a_child_that_left_its_group_or_lost_its_parent(child_of, waits, apart):
    assert child_of(waits=waits, apart=apart) == []


@pytest.mark.skipif(psutil.WINDOWS, reason="no process can leave its job object")
def test_a_child_that_escaped_does_not_hold_up_the_run(child_of):
    assert len(child_of(waits=False, apart=True)) == 1
