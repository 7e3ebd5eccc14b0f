"""Running a program within limits of time and output, and ending all that it started."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

_STDERR_KEPT = 2000  # bytes, from its end

if sys.platform == "win32":
    from digline.suites.endpoints.job_object import JobObject as _Group
else:

    class _Group:
        """A session of its own. A descendant can leave it, and is then found by its parent."""

        creationflags = 0

        def __init__(self, process: subprocess.Popen[bytes]) -> None:
            self._process = process

        def kill(self) -> None:
            import psutil

            family = []
            if self._process.returncode is None:  # once reaped, its id may be another program's
                with suppress(psutil.Error):
                    family = psutil.Process(self._process.pid).children(recursive=True)
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            for each in family:
                with suppress(psutil.Error):
                    each.kill()


class ProcessTree:
    """A running program, with all that it starts."""

    def __init__(self, words: list[str], directory: Path, environment: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(
            words,
            cwd=directory,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=_Group.creationflags,
        )
        self._group = _Group(self.process)

    def kill(self) -> None:
        self._group.kill()

    def communicate(self, given: bytes, timeout: float, most: int) -> tuple[bytes, bytes, bool]:
        """Like `Popen.communicate`, but it ends the program once it has written over `most` bytes.

        Returns
        -------
        stdout, the end of stderr, and whether it ran out of time.
        """
        process, deadline = self.process, time.monotonic() + timeout
        out, errors = list[bytes](), deque[bytes](maxlen=2)

        def read(stream: IO[bytes]) -> None:
            with stream:
                out.append(stream.read(most + 1))
                if len(out[0]) > most:
                    self.kill()

        def drain(stream: IO[bytes]) -> None:
            with stream:
                errors.extend(iter(lambda: stream.read(_STDERR_KEPT), b""))

        def feed(stream: IO[bytes]) -> None:
            with suppress(OSError), stream:  # a program need not read its input
                stream.write(given)

        # Each pipe has a thread, which is left behind if a process out of reach holds it open.
        pipes = {read: process.stdout, drain: process.stderr, feed: process.stdin}
        threads = [threading.Thread(target=job, args=[pipes[job]], daemon=True) for job in pipes]
        threads.append(threading.Thread(target=process.wait, daemon=True))
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(deadline - time.monotonic())
        if late := any(thread.is_alive() for thread in threads):
            self.kill()
            process.wait()
        return b"".join(out), b"".join(errors)[-_STDERR_KEPT:], late
