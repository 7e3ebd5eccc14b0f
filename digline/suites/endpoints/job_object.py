"""Windows' way to end a process with all its descendants, even those whose parent has gone."""

import ctypes
import subprocess
import sys
import weakref
from contextlib import suppress
from ctypes import wintypes

import psutil

_CREATE_SUSPENDED = 0x4

if sys.platform == "win32":
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = wintypes.HANDLE

    class JobObject:
        """Takes a process that was started with `creationflags`, and lets it run."""

        # Suspended, so that it starts no child before it is in the job. In a group of its own,
        # so that Ctrl-C reaches digline alone and is not recorded as the program's failure.
        creationflags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP

        def __init__(self, process: subprocess.Popen[bytes]) -> None:
            self._process = process
            self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
            weakref.finalize(self, _kernel.CloseHandle, self._job)
            handle = wintypes.HANDLE(process._handle)  # type: ignore[attr-defined]
            _kernel.AssignProcessToJobObject(self._job, handle)
            with suppress(psutil.NoSuchProcess):
                psutil.Process(process.pid).resume()

        def kill(self) -> None:
            _kernel.TerminateJobObject(self._job, 1)
            self._process.kill()  # in case a policy kept it out of the job
