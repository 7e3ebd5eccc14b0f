"""The private file of a run or an approval: what its pseudonyms stand for, and its payload."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import orjson
from pydantic import Field, ValidationError

from digline.display.progress import progress
from digline.files import atomic_writer
from digline.runs.pseudonyms import Key
from digline.runs.rules import FileModel
from digline.runs.storage import envelope
from digline.runs.storage.envelope import Envelope, damaged

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_A_TIME = 20_000
_BYTES_AT_A_TIME = 8 * 2**20
_BLOCKS_AT_A_TIME = 8


class Private(FileModel):
    """The second line of the file. One line follows for each piece of payload."""

    belongs_to: str
    """The digest of the travelling file."""
    name: str | None = None
    source: str | None = Field(default=None, repr=False)
    payload_digest: str = "0" * 64
    names: dict[str, str] = Field(repr=False)


def write(path: Path, private: Private, key: Key, payload: "pd.DataFrame | None" = None) -> None:
    def head(payload_digest: str) -> bytes:
        line = orjson.dumps(vars(private) | {"payload_digest": payload_digest}) + b"\n"
        return envelope.sealed("private", line, key)

    with atomic_writer(path, private=True) as file:
        # The head's length does not depend on the digest, so it can be filled in last.
        file.seek(len(head(private.payload_digest)))
        digest = sha256()
        for block in _lines(payload) if payload is not None else ():
            digest.update(block)
            file.write(block)
        file.seek(0)
        file.write(head(digest.hexdigest()))


def _lines(payload: "pd.DataFrame") -> Iterator[bytes]:
    import pyarrow as pa

    from digline.runs.tables import PAYLOAD, conform

    table = pa.Table.from_pandas(conform(payload, PAYLOAD), preserve_index=False)
    with progress("Storing", total=len(table), unit="row") as bar:
        for batch in filter(len, table.to_batches(_ROWS_AT_A_TIME)):
            bar.update(len(batch))
            # No text can hold this pattern, as its quotes would be escaped.
            listed = orjson.dumps(batch.to_pylist())[1:-1]
            yield listed.replace(b',{"case_id":', b'\n{"case_id":') + b"\n"


def read(path: Path, key: Key | None, *, belongs_to: str | None = None) -> Private:
    with path.open("rb") as file:
        found = _head(file, path, key)
    if belongs_to not in (None, found.belongs_to):
        raise damaged(path, "it is the private file of another run")
    return found


def _head(file: BinaryIO, path: Path, key: Key | None) -> Private:
    opened = Envelope.read(file, "private", path)
    line = envelope.unix(file.readline())
    opened.check(line, key)
    try:
        return Private.model_validate(orjson.loads(line), strict=True)
    except (orjson.JSONDecodeError, ValidationError):
        raise damaged(path, "line 2 is not as digline writes it") from None


def payload_blocks(path: Path, key: Key | None) -> Iterator[bytes]:
    """The payload's lines, many at a time. Ends with a refusal if they were edited."""
    with path.open("rb") as file:
        expected = _head(file, path, key).payload_digest
        digest = sha256()
        while block := envelope.unix(file.read(_BYTES_AT_A_TIME) + file.readline()):
            digest.update(block)
            yield block
    if digest.hexdigest() != expected:
        raise _edited(path)


def _edited(path: Path) -> Exception:
    return damaged(path, "its payload was edited or cut short, so its digest does not match")


@progress("Reading the texts")
def read_payload(path: Path, key: Key | None) -> "pd.DataFrame":
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa
    import pyarrow.json

    from digline.runs.tables import PAYLOAD, conform

    schema = pa.schema(
        {name: pa.int32() if name == "sample" else pa.large_string() for name in PAYLOAD}
    )
    strict = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")

    def parse(block: bytes) -> Any:
        whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block))
        try:
            return pyarrow.json.read_json(pa.BufferReader(block), whole, strict)
        except pa.ArrowInvalid:
            raise _edited(path) from None

    # Arrow's own threads need every line to fit a block of theirs, and a text can have any length.
    tables, blocks = [schema.empty_table()], payload_blocks(path, key)
    with ThreadPoolExecutor(min(pa.cpu_count(), _BLOCKS_AT_A_TIME)) as pool:
        while parsed := list(pool.map(parse, islice(blocks, _BLOCKS_AT_A_TIME))):
            tables += parsed
    return conform(pa.concat_tables(tables).to_pandas(), PAYLOAD)
