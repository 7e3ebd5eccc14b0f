"""What every kind of target and judge has in common."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from digline.errors import DiglineError
from digline.readers.names import column_key, digest
from digline.readers.text import read_text
from digline.suites.endpoints.spec import EndpointSpec
from digline.suites.reply import Reply
from digline.suites.values import as_text

PLACEHOLDER = re.compile(r"\{\{\s*([^{}\"]+?)\s*\}\}")


class Request(NamedTuple):
    name: tuple[str | int, ...]
    """Tells this call from the others of its run."""
    text: str
    """The whole prompt."""
    fields: Mapping[str, Any]
    """`input`, `context` and the case's other values, for endpoints that take them apart."""

    @classmethod
    def plain(cls, name: tuple[str | int, ...], text: str) -> "Request":
        return cls(name, text, {"input": text, "context": ""})


class Origin(NamedTuple):
    """Where an endpoint was declared."""

    place: str
    folder: Path
    hosts: tuple[str, ...]


class Endpoint:
    def __init__(self, spec: EndpointSpec, origin: Origin) -> None:
        self.spec, self.origin = spec, origin
        self.template = self._read("prompt", spec.prompt)
        self.system = self._read("system", spec.system)
        self.timeout = 0.0
        self.revision = ""
        """Of the code around it. Replies to another revision are never resumed."""

    def _read(self, key: str, path: Path | None) -> str | None:
        return None if path is None else read_named_file(self.origin, key, path)

    def ask(self, request: Request) -> Reply:
        """Make one attempt, on any thread, and raise CallFailed if it fails."""
        raise NotImplementedError

    def address(self) -> dict[str, Any]:
        """What is called, in a form that is the same on another machine."""
        raise NotImplementedError

    def code(self) -> Any:
        """The user's code behind it, as far as it can be seen."""
        return None

    def home(self) -> Path:
        """Where its code is, or else where it was declared."""
        return self.origin.folder

    def settings(self) -> dict[str, Any]:
        """What a run records about it."""
        return {**self.address(), **self.spec.settings}

    def identity(self) -> str:
        """A digest of everything that decides its replies."""
        spec = self.spec
        # A target that stands in as judge is edited in order to be tested, not to judge otherwise.
        code = None if spec.from_target else self.code()
        parts = (spec.model, spec.settings, spec.body, spec.output, self.template, self.system)
        return digest([self.address(), code, *parts])

    def version(self) -> str:
        """Stricter than `identity`: whether an interrupted run's replies still stand."""
        return digest(
            [self.identity(), self.code(), self.revision, self.spec.url, self.spec.command]
        )

    def placeholders(self) -> set[str]:
        return {column_key(name) for name in PLACEHOLDER.findall(self.template or "")}

    def request(self, name: tuple[str | int, ...], fields: Mapping[str, Any]) -> Request:
        """The request that puts a case to this endpoint as a target."""
        name = (*name, as_text(fields)) if self.spec.body else name
        if self.template is not None:
            return Request(name, fill(self.template, fields), fields)
        text, context = as_text(fields["input"]), fields["context"]
        return Request(name, f"{context}\n\n{text}" if context else text, fields)

    def cost(self, tokens_in: int | None = None, tokens_out: int | None = None) -> float | None:
        price = self.spec.price
        if price is None or (tokens_in is None and (price.input or price.output)):
            return None
        return (
            price.call + ((tokens_in or 0) * price.input + (tokens_out or 0) * price.output) / 1e6
        )

    @contextmanager
    def connected(self, timeout: float) -> Iterator[None]:
        """Hold whatever a batch of calls shares, and end the calls that are still open."""
        self.timeout = timeout
        yield


def fill(template: str, fields: Mapping[str, Any]) -> str:
    """Replace each `{{name}}`, once: braces in a value stay text.

    Examples
    --------
    >>> fill("Q: {{ input }}", {"input": "{{context}}", "context": "c"})
    'Q: {{context}}'
    """
    return PLACEHOLDER.sub(lambda found: as_text(fields.get(column_key(found[1]))), template)


def read_named_file(origin: Origin, key: str, path: Path) -> str:
    """The text of a file that the setup names. Its name is payload, so errors give its key."""
    if not (origin.folder / path).is_file():
        raise DiglineError(f"{origin.place}: there is no file at the path in `{key}`. Correct it.")
    return read_text(origin.folder / path)
