"""One line of progress for long work, on terminals and in notebooks only."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

DELAY = 1.5  # seconds; quick work shows nothing, and does not import tqdm
_TICK = 0.2


@dataclass(eq=False)
class Bar:
    title: str
    total: int | None
    unit: str
    delay: float
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def update(self, n: float = 1) -> None:
        self.done += n

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    def text(self, width: int) -> str:
        from tqdm import tqdm

        if not (self.total or self.done):
            return f"{self.title} [{tqdm.format_interval(self.age)}]"
        return tqdm.format_meter(
            self.done, self.total or 0, self.age, width, self.title, True, self.unit
        )


class _Line:
    """Shows the innermost step that has lasted. A thread draws it, as a step may be one call."""

    def __init__(self) -> None:
        self.steps: list[Bar] = []
        self.shown = ""
        self.lock = threading.Lock()

    def draw(self) -> None:
        with self.lock:
            if due := [bar for bar in self.steps if bar.age >= bar.delay]:
                self._write(due[-1].text(min(shutil.get_terminal_size().columns, 80) - 1))

    def _write(self, text: str, end: str = "") -> None:
        print(f"\r{text:{len(self.shown)}}", end=end, file=sys.stderr, flush=True)
        self.shown = text

    @contextmanager
    def ticking(self) -> Iterator[None]:
        def tick() -> None:
            while not ended.wait(_TICK):
                self.draw()

        ended = threading.Event()
        thread = threading.Thread(target=tick, name="digline-progress", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
            if self.shown and sys.stderr.isatty():
                self._write("", "\r")
            elif self.shown:  # in a notebook, a line that is wiped leaves an empty red stripe
                self.draw()
                print(file=sys.stderr)
            self.shown = ""


_LINE = _Line()


@contextmanager
def progress(
    title: str, *, total: int | None = None, unit: str = "step", at_once: bool = False
) -> Iterator[Bar]:
    """A step that shows on stderr once it has taken a while. It also decorates a function.

    `title` holds no payload. A step that is never updated shows a clock. `at_once` is for a long
    call that lets no other thread run.
    """
    bar, steps = Bar(title, total, unit, 0 if at_once else DELAY), _LINE.steps
    if not (sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__):
        yield bar
        return
    steps.append(bar)
    try:
        with _LINE.ticking() if len(steps) == 1 else nullcontext():
            _LINE.draw()
            yield bar
    finally:
        # Later steps go too: one in a generator is left open by an exception.
        with suppress(ValueError):
            del steps[steps.index(bar) :]
