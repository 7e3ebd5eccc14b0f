"""The one travelling file that holds names from the data: those that suite.toml lets out.

It has no digest, so that two branches merge line by line. The key proves each line on its own.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from digline.errors import DiglineError
from digline.runs.pseudonyms import is_pseudonym, kind_of
from digline.runs.storage import envelope

FILE = "disclosed.txt"
# A word in suite.toml's `disclose`: the kinds of pseudonym that it lets out.
DISCLOSABLE = {
    "case_ids": ("case",),
    "groups": ("group",),
    "prompts": ("prompt", "text"),
    "notes": ("note",),
}
_KINDS = {"class", *(kind for kinds in DISCLOSABLE.values() for kind in kinds)}


@dataclass(frozen=True)
class Disclosed:
    whole: frozenset[str] = frozenset()
    """The words of `disclose` that the names were gathered for."""
    names: Mapping[str, str] = field(default_factory=dict)


def serialise(disclosed: Disclosed) -> bytes:
    first = envelope.opening("disclosed", disclose=" ".join(sorted(disclosed.whole)))
    return first + b"".join(orjson.dumps(pair) + b"\n" for pair in sorted(disclosed.names.items()))


def read(path: Path) -> Disclosed:
    if not path.is_file():
        return Disclosed()
    content = envelope.unix(path.read_bytes())
    first, *lines = content.split(b"\n")
    envelope.check_kind(first, "disclosed", path)
    try:
        whole = frozenset(json.loads(first)["disclose"].split()) & DISCLOSABLE.keys()
        found = Disclosed(frozenset(whole), dict(map(orjson.loads, lines[:-1])))
        if serialise(found) == content and all(map(_allowed, found.names.items())):
            return found
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise edited(path)


def _allowed(pair: tuple[str, str]) -> bool:
    return is_pseudonym(pair[0]) and kind_of(pair[0]) in _KINDS and isinstance(pair[1], str)


def edited(path: Path) -> DiglineError:
    return DiglineError(
        f"{path}: it was edited. Restore it, or delete it inside the client's perimeter, where "
        "the next import, promotion or handover writes it again."
    )
