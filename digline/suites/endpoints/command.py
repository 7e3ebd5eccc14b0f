"""A program that reads the prompt on stdin and answers on stdout. No shell is involved."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from digline.clients.folder import KEY_VARIABLE
from digline.clients.suite_plan import RunPlan
from digline.errors import DiglineError
from digline.runs.credentials import without_credentials
from digline.suites.endpoints.base import Endpoint, Origin, Request
from digline.suites.endpoints.processes import ProcessTree
from digline.suites.endpoints.spec import EndpointSpec
from digline.suites.reply import CallFailed, Reply

# Other files that a command names may be its logs, which change while it stays the same.
_SCRIPTS = {".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".pl", ".php", ".ps1", ".bat", ".cmd"}


class Command(Endpoint):
    def __init__(self, spec: EndpointSpec, origin: Origin) -> None:
        super().__init__(spec, origin)
        self.directory = (origin.folder / spec.directory).resolve()
        self.words = _words(spec.command or "", origin.place)
        first = self.words[0]
        program = shutil.which(first if PurePath(first).name == first else self.directory / first)
        if program is None or not self.directory.is_dir():
            raise DiglineError(
                f"{origin.place}: the command's program, or the directory that it runs in, was "
                "not found. Check its first word. It runs without a shell, so pipes and "
                "variables need a script."
            )
        self.program = str(Path(program).absolute())
        self.environment = {"PYTHONIOENCODING": "utf-8", **os.environ}
        self.environment.pop(KEY_VARIABLE, None)
        self.running: set[ProcessTree] = set()

    def ask(self, request: Request) -> Reply:
        try:
            tree = ProcessTree([self.program, *self.words[1:]], self.directory, self.environment)
        except OSError as error:
            raise CallFailed("could not be started", error.strerror) from None
        self.running.add(tree)
        try:
            out, err, late = tree.communicate(request.text.encode(), self.timeout, self.most_bytes)
        finally:
            self.running.discard(tree)
        self.check_size(len(out))
        if late:
            raise CallFailed("timed out")
        if code := tree.process.returncode:
            detail = err.decode(errors="replace").strip()
            raise CallFailed(f"exit code {code}", detail)
        output = out.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").rstrip("\n")
        return Reply(output, cost=self.cost())

    @contextmanager
    def connected(self, plan: RunPlan) -> Iterator[None]:
        try:
            with super().connected(plan):
                yield
        finally:
            for tree in list(self.running):
                tree.kill()

    def address(self) -> dict[str, Any]:
        words = [PurePath(word).name if self._is_file(word) else word for word in self.words]
        return {"command": shlex.join(map(_unless_secret, ["", *words], words))}

    def home(self) -> Path:
        return self.directory

    def code(self) -> Any:
        scripts = [word for word in self.words if PurePath(word).suffix in _SCRIPTS]
        found = [self.directory / word for word in scripts if self._is_file(word)]
        return [path.read_bytes().splitlines() for path in found]

    def _is_file(self, word: str) -> bool:
        return os.path.isfile(self.directory / word)  # noqa: PTH113 (Path raises on long words)


def _words(command: str | list[str], place: str) -> list[str]:
    words = command
    if isinstance(words, str):
        splitter = shlex.shlex(words, posix=True)
        splitter.whitespace_split, splitter.commenters = True, ""
        if sys.platform == "win32":
            splitter.escape = ""  # a backslash there is part of a path
        try:
            words = list(splitter)
        except ValueError:
            raise DiglineError(f"{place}: the command has an unclosed quote. Close it.") from None
    if not words or any("\0" in word for word in words):
        raise DiglineError(f"{place}: the command is empty or unreadable. Name a program.")
    return words


def _unless_secret(before: str, word: str) -> str:
    """`word`, or dots where it is a key or the value of an option that is named like one."""
    name, equals, value = word.partition("=")
    option = before if before.startswith("-") and "=" not in before else ""
    pairs = [{name: value}] if equals else []
    return word if all(map(without_credentials, [{option: word}, *pairs])) else "..."
