"""Ways to damage a file: in its structure where it has one, or else in its bytes."""

import csv
import io
import json
import re
import tomllib
import zipfile
from contextlib import suppress
from hashlib import sha256
from random import Random
from typing import Any

import tomlkit
import yaml

import digline as dl
from digline.readers.archives import Archive
from digline.runs.pseudonyms import Key

CLIENT_TEXT = "Zxqrossi"
"""Stands in the samples' texts and among the stray values. No error may quote it."""

VALUES = [None, True, 0, 1, -1, 2.5, 1e308, 1e-320, 10**9, 10**30, float("nan"), float("inf")]
VALUES += ["", " ", "x", "\0", "\ud800", "²", "1,234", "total", "inf", "x" * 300, CLIENT_TEXT]
VALUES += ["9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00", "1e999999999", "9" * 5000]
VALUES += [[], [[]], [None], [CLIENT_TEXT, 1], {}, {"a": {}}, "[1, [2]]", '{"a": NaN}', "(", "{1}"]
TOKENS = [b'"', b",", b";", b"\n", b"\r", b"\t", b"\0", b"\xff", b"{", b"[", b"%", b"1e999", b"-"]
TOKENS += [b"score", b"id", b"run", b"status", b"Total", b"\n\n", b"\\ud800", b"\xef\xbb\xbf"]
TOKENS += [b"&a ", b"*a ", b"<<: ", b"!!x ", b"---\n", b"? ", b"[" * 2000, CLIENT_TEXT.encode()]


def damage(raw: bytes, suffix: str, chance: Random) -> bytes:
    """The file with one fault."""
    ways = {".toml": [_toml], ".yaml": [_yaml], ".txt": []}.get(
        suffix, [_json, _json_lines, _archive, _cell]
    )
    for way in ways if chance.random() < 0.8 else ():
        with suppress(ValueError, TypeError, IndexError, RecursionError, *_PARSE_ERRORS):
            return way(raw, chance)
    return _bytes(raw, chance)


def damage_value(value: Any, chance: Random, whole: Any = None) -> Any:
    """The value with one part of it replaced, removed, renamed or repeated."""
    whole = value if whole is None else whole
    if isinstance(value, str) and value and chance.random() < 0.3:
        return damage(value.encode(errors="replace"), "", chance).decode(errors="replace")
    if not isinstance(value, dict | list) or not value or chance.random() < 0.08:
        stray = chance.choice(VALUES) if chance.random() < 0.8 else _part_of(whole, chance)
        return json.loads(json.dumps(stray, default=str))
    key = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
    if chance.random() < 0.08:
        del value[key]
    elif chance.random() > 0.08:
        value[key] = damage_value(value[key], chance, whole)
    elif isinstance(value, list):
        value.append(value[key])
    else:
        value[chance.choice(["", "x", "a.b", "1", *value])] = value.pop(key)
    return value


def _part_of(value: Any, chance: Random) -> Any:
    while isinstance(value, dict | list) and value and chance.random() < 0.9:
        value = chance.choice(list(value.values()) if isinstance(value, dict) else value)
    return value


def _bytes(raw: bytes, chance: Random) -> bytes:
    at, length = chance.randrange(len(raw) + 1), chance.choice([0, 0, 1, 1, 4, 30, len(raw)])
    repeated = raw[at : at + 8] * chance.choice([2, 5000])
    put = chance.choice([b"", chance.randbytes(1), repeated, repeated, *TOKENS])
    return raw[:at] + put + raw[at + length :]


def _json(raw: bytes, chance: Random) -> bytes:
    return json.dumps(damage_value(json.loads(raw), chance)).encode()


def _json_lines(raw: bytes, chance: Random) -> bytes:
    lines = damage_value([json.loads(line) for line in raw.splitlines()], chance)
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _toml(raw: bytes, chance: Random) -> bytes:
    return tomlkit.dumps(damage_value(tomllib.loads(raw.decode()), chance)).encode()


def _yaml(raw: bytes, chance: Random) -> bytes:
    return yaml.safe_dump(damage_value(yaml.safe_load(raw), chance)).encode()


def _archive(raw: bytes, chance: Random) -> bytes:
    archive, packed = Archive(raw, "sample"), io.BytesIO()
    victim = chance.choice(list(archive.members))
    with zipfile.ZipFile(packed, "w") as file:
        for name in archive.members:
            content = archive.read(name)
            file.writestr(name, damage(content, "", chance) if name == victim else content)
    return packed.getvalue()


def _cell(raw: bytes, chance: Random) -> bytes:
    rows, text = list(csv.reader(io.StringIO(raw.decode()))), io.StringIO()
    row = chance.choice(rows[1:])
    at = chance.randrange(len(row))
    row[at] = damage_value(row[at], chance, rows[1:])
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


_PARSE_ERRORS = (dl.DiglineError, csv.Error, yaml.YAMLError, AttributeError)


def forge(raw: bytes, key: Key | None, chance: Random) -> bytes:
    """A stored file with one fault and its digests redone; with `key`, its seal too."""
    first, _, rest = raw.partition(b"\n")
    opening = json.loads(first)
    private = opening["format"] == "digline private"
    record, end, rows = rest.partition(b"\n" if private else b"\n}\n")
    record += end
    if rows and chance.random() < 0.5:
        edited = damage(rows, "", chance) if private else _stored_cell(rows, chance)
        record, rows = record.replace(_digest(rows), _digest(edited)), edited
    else:
        fields = damage_value(json.loads(record), chance)
        text = json.dumps(fields, indent=None if private else 2, ensure_ascii=False)
        record = text.encode(errors="backslashreplace") + b"\n"
    opening["digest"] = _digest(record).decode()
    if key:
        opening["seal"] = key.seal(opening["digest"])
    return json.dumps(opening).encode() + b"\n" + record + rows


def _stored_cell(rows: bytes, chance: Random) -> bytes:
    if chance.random() < 0.2:
        return _bytes(rows, chance)
    cells = list(re.finditer(rb"[^\t\n]+", rows))
    victim = chance.choice(cells)
    value = damage_value(victim[0].decode(), chance, [each[0].decode() for each in cells])
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return rows[: victim.start()] + text.encode(errors="replace") + rows[victim.end() :]


def _digest(content: bytes) -> bytes:
    return sha256(content).hexdigest().encode()
