"""Sentences in English and Italian, kept in `locales/<locale>/<topic>.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from digline.errors import DiglineError

LOCALES = ("en", "it")


def check_locale(locale: str) -> str:
    if locale not in LOCALES:
        raise DiglineError(f"`locale` must be one of {', '.join(LOCALES)}; got {locale!r}.")
    return locale


@cache
def catalogue(topic: str, locale: str) -> dict[str, Any]:
    path = Path(__file__).parent / "locales" / check_locale(locale) / f"{topic}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def say(key: str, locale: str = "en", /, **values: object) -> str:
    """The sentence at `topic.key`, filled in. The result is plain text, not HTML.

    An entry with the forms `one` and `other` is chosen by the number `n`, which is also formatted.
    """
    from digline.display.numbers import count

    topic, *path = key.split(".")
    entry: Any = catalogue(topic, locale)
    for part in path:
        entry = entry[part]
    if isinstance(entry, dict):
        entry = entry["one" if values["n"] == 1 else "other"]
    if "n" in values:
        values["n"] = count(values["n"], locale)  # type: ignore[arg-type]
    return str(entry).format(**values)
