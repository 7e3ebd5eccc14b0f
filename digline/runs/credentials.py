"""Keeping keys, tokens and passwords out of whatever is stored."""

import re
from collections.abc import Mapping
from typing import Any

from digline.runs.header import Setting

# Matched against a name's words. `max_tokens` and `bos_token_id` are settings; `token` is not.
_SECRET_NAME = re.compile(
    r"api ?key|access ?key|private ?key|secret|passw|passphrase|credential|authori[sz]ation"
    r"|cookie|bearer|header|connection string|signature"
    r"|\b(auth|pwd|pass|pat|jwt|dsn|sas|env|cert|pfx)\b|(\bkeys?|token)$|^(api|access) tokens$"
)
_SECRET_VALUE = re.compile(
    r"^\s*(bearer|basic)\s+\S+\s*$|\b(sk|pk|rk|gsk|hf|xai|gh[pousr])[-_][\w-]{16,}"
    r"|\bAKIA[0-9A-Z]{16}|\bAIza[\w-]{30}|\beyJ[\w-]{8,}\.eyJ|PRIVATE KEY-----",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\b([a-z][a-z0-9+.-]{0,20}://)(?:[^/\s]*@)?([^?#\s]*)\S*", re.IGNORECASE)


def without_credentials(settings: Mapping[str, Any]) -> dict[str, Setting]:
    """A model's settings as flat, plain values, with everything that could be a secret left out.

    Nested names are joined with dots. Headers go whole, and an address loses its user, its
    password and its query.

    Examples
    --------
    >>> without_credentials(
    ...     {
    ...         "max_tokens": 64,
    ...         "apiKey": "k",
    ...         "headers": {"X-Team": "k"},
    ...         "http": {"url": "https://me:k@example.com/v1?key=k"},
    ...     }
    ... )
    {'max_tokens': 64, 'http.url': 'https://example.com/v1'}
    """
    kept: dict[str, Setting] = {}
    for name, value in settings.items():
        if value is None or _names_a_secret(str(name)):
            continue
        if isinstance(value, list | tuple):
            value = dict(enumerate(value))
        if isinstance(value, Mapping):
            kept |= {f"{name}.{key}": each for key, each in without_credentials(value).items()}
        elif isinstance(value, int | float):
            if abs(value) < float("inf"):
                kept[str(name)] = value
        elif not _SECRET_VALUE.search(text := plain_address(str(value))):
            kept[str(name)] = text
    return kept


def plain_address(text: str) -> str:
    """`text` with each address in it cut down to its scheme, host and path."""
    return _ADDRESS.sub(r"\1\2", text)


def _names_a_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()
    return bool(_SECRET_NAME.search(words))
