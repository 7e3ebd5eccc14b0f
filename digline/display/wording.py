"""Sentences in any language that has catalogues."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from digline.display.catalogues import catalogue as catalogue
from digline.display.catalogues import check_locale as check_locale
from digline.display.numbers import conventions, count
from digline.errors import DiglineError

_OWN_WORDS: ContextVar[tuple[str | None, str | None]] = ContextVar("words", default=(None, None))


@contextmanager
def calling_cases(item: str | None, items: str | None) -> Iterator[None]:
    """Within it, every sentence uses these words for one case and for several."""
    token = _OWN_WORDS.set((item, items))
    try:
        yield
    finally:
        _OWN_WORDS.reset(token)


def say(key: str, locale: str = "en", /, **values: Any) -> str:
    """The sentence at `topic.key`, filled in. The result is plain text, not HTML.

    An entry with plural forms (`one`, `other` and any more that the language has) is chosen by
    the number `n`, which is also formatted. Any entry may use `{item}`, `{items}` and `{Items}`.
    """
    entry = find(key, locale)
    if entry is None:
        raise DiglineError(f"The catalogues of {locale!r} lack the sentence {key!r}. Add it.")
    if isinstance(entry, dict):
        entry = entry.get(conventions(locale).plural_form(float(values["n"])), entry["other"])
    if "n" in values:
        values["n"] = count(values["n"], locale)
    if "{item" in str(entry).lower():
        values = _name_cases(locale) | values
    return str(entry).format(**values)


def _name_cases(locale: str) -> dict[str, str]:
    item, items = _OWN_WORDS.get()
    item, items = item or say("gate.item", locale), items or say("gate.items", locale)
    return {"item": item, "items": items, "Items": capitalise(items)}


def capitalise(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def find(key: str, locale: str = "en") -> Any:
    """The entry at `topic.key`, or None."""
    topic, *path = key.split(".")
    entry: Any = catalogue(topic, locale)
    for part in path:
        entry = entry.get(part) if isinstance(entry, dict) else None
    return entry


def listed(names: Sequence[str], most: int | None = None) -> str:
    """As in "a, b and c" or, with at least two more than `most`, "a, b and 5 more"."""
    shown = list(names if most is None or len(names) <= most + 1 else names[:most])
    if len(shown) < len(names):
        shown.append(f"{len(names) - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(n: float, noun: str, plural: str = "") -> str:
    """As in "1 case" and "1,200 cases"."""
    return f"{count(n)} {noun if n == 1 else plural or noun + 's'}"
