"""A progress bar for long work, on terminals and in notebooks only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

DELAY = 1.0  # seconds; quick work shows nothing


class Bar(Protocol):
    def update(self, n: float = 1) -> object: ...


class _Silent:
    def update(self, n: float = 1) -> None:
        pass


@contextmanager
def progress(title: str, *, total: int | None = None, unit: str = "step") -> Iterator[Bar]:
    """A bar on stderr that appears once the work has taken a while. `title` holds no payload."""
    if not (sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__):
        yield _Silent()
        return
    from tqdm import tqdm

    # In a notebook, a bar that is wiped leaves an empty red stripe.
    with tqdm(
        desc=title, total=total, unit=unit, delay=DELAY, leave=not sys.stderr.isatty()
    ) as bar:
        yield bar
