"""Time and peak memory of whole processes. Needs POSIX."""

import os
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

DIGLINE = Path(sys.executable).with_name("digline")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.megabytes:,.0f} MB"


def measure(*command, cwd=None, repeats=1, exits=(0,)):
    """The median of `repeats` runs, after one that warms the caches if there are several."""
    costs = [_once(command, cwd, exits) for _ in range(repeats + (repeats > 1))][-repeats:]
    return sorted(costs)[len(costs) // 2]


def in_turns(commands, *, cwd=None, repeats, exits=(0,)):
    """The median of each command. They take turns, so that a busy spell slows all alike."""
    rounds = [[_once(each, cwd, exits) for each in commands] for _ in range(repeats + 1)][1:]
    return [sorted(costs)[repeats // 2] for costs in zip(*rounds, strict=True)]


def environment_for(program):
    """Bytecode is cached, and a program of another venv does not find our package on its path."""
    ours = Path(program).parent == DIGLINE.parent
    left_out = {"PYTHONDONTWRITEBYTECODE", *(() if ours else ("PYTHONPATH",))}
    return {name: value for name, value in os.environ.items() if name not in left_out}


def _once(command, cwd, exits):
    environment = environment_for(command[0])
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exits:
            output.seek(0)
            sys.exit(f"{command} exited {process.returncode}:\n{output.read()[-2000:].decode()}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, kilobytes / 1024)


def installed(requirement, folder, python=None):
    """The bin/ of a venv of its own that has `requirement`."""
    if not (folder / "bin").is_dir():
        if python:
            subprocess.run([python, "-m", "venv", folder], check=True)
        else:
            venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", requirement], check=True)
    return folder / "bin"
