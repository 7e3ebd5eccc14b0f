"""Names of columns, sheets and runs in messages. They come from the data: no log may hold them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from digline.readers.tables.vocabulary import bare_key, is_stock_name

HIDDEN = "…"
_TYPED: ContextVar[set[str] | None] = ContextVar("typed", default=None)


@contextmanager
def for_a_log(typed: Iterable[str] = ()) -> Iterator[None]:
    """While reading inside this, messages name only our own words and those that were `typed`."""
    token = _TYPED.set(set(typed))
    try:
        yield
    finally:
        _TYPED.reset(token)


def discreet(name: str) -> str:
    """As much of a name as a message may hold."""
    typed = _TYPED.get()
    if typed is None or name in typed:
        return name
    key = bare_key(name)
    return key if is_stock_name(key) else HIDDEN


def listed(names: Sequence[str]) -> str:
    """The names for a message, or else where to see them."""
    quoted = [discreet(name) for name in names]
    hidden = quoted.count(HIDDEN)
    known = [repr(name) for name in quoted if name != HIDDEN]
    others = f"{hidden:,} whose {'name' if hidden == 1 else 'names'} only a terminal shows"
    return ", ".join(known + [others] * bool(hidden))
