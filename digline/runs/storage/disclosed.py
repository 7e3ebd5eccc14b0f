"""The one travelling file that holds names from the data: those that suite.toml lets out.

It has no digest, so that two branches merge line by line. The key proves each line on its own.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import orjson

from digline.errors import DiglineError
from digline.runs.pseudonyms import pattern
from digline.runs.storage import envelope

FILE = "disclosed.txt"
# A word in suite.toml's `disclose`: the kinds of pseudonym that it lets out.
DISCLOSABLE = {
    "case_ids": ("case",),
    "groups": ("group",),
    "prompts": ("prompt", "text"),
    "notes": ("note",),
}
_MAY_BE_LISTED = re.compile(pattern(f"(class|{'|'.join(chain(*DISCLOSABLE.values()))})"))


@dataclass(frozen=True)
class Disclosed:
    whole: frozenset[str] = frozenset()
    """The words of `disclose` that the names were gathered for."""
    names: Mapping[str, str] = field(default_factory=dict)


def serialise(disclosed: Disclosed) -> bytes:
    content = bytearray(envelope.opening("disclosed", disclose=" ".join(sorted(disclosed.whole))))
    for pair in sorted(disclosed.names.items()):
        content += orjson.dumps(pair, option=orjson.OPT_APPEND_NEWLINE)
    return bytes(content)


def read(path: Path) -> Disclosed:
    if not path.is_file():
        return Disclosed()
    content = envelope.unix(path.read_bytes())
    first, *lines = content.split(b"\n")
    envelope.check_kind(first, "disclosed", path)
    try:
        whole = DISCLOSABLE.keys() & json.loads(first)["disclose"].split()
        found = Disclosed(frozenset(whole), dict(map(orjson.loads, lines[:-1])))
        if serialise(found) == content and all(map(_allowed, found.names.items())):
            return found
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise edited(path)


def _allowed(pair: tuple[str, str]) -> bool:
    return bool(_MAY_BE_LISTED.fullmatch(pair[0])) and isinstance(pair[1], str)


def edited(path: Path) -> DiglineError:
    return DiglineError(
        f"{path}: it was edited. Restore it, or delete it inside the client's perimeter, where "
        "the next import, promotion or handover writes it again."
    )
