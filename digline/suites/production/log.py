"""The requests and responses in a production log, flat or in the providers' own shapes."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from digline.errors import DiglineError
from digline.files import StrPath, typed_path
from digline.readers.dates import AmbiguousDate, as_time, read_dates
from digline.readers.names import digest
from digline.readers.tables import cells
from digline.readers.tables.files import stream_records
from digline.readers.tables.footers import statistics_named
from digline.readers.tables.vocabulary import LATENCY_UNITS
from digline.runs.assembly import LARGEST_NUMBER
from digline.suites.cases.case import Case, context_text
from digline.suites.messages import content_text, is_response, read_response, transcript
from digline.suites.reply import CallFailed, Reply, calls_in, list_at
from digline.suites.values import MISSING, as_text, at_path, try_json

BATCH = 5000
# Nothing else in a log is read, so an application's ids have no way in.
FIELDS = {
    "input": ("input", "request", "prompt", "question", "query", "messages"),
    "output": ("output", "response", "answer", "completion", "reply"),
    "context": ("context",),
    "retrieved": ("retrieved",),
    "tool_calls": ("tool_calls",),
    "cost": ("cost", "cost_usd"),
    "latency": ("latency", "latency_s"),
    "latency_ms": ("latency_ms",),
    "date": ("date", "timestamp", "created_at", "created"),
}


class Log:
    """Each record as a case and its reply. `paths` says where a field is, if not in its place."""

    def __init__(self, path: StrPath, paths: Mapping[str, str]) -> None:
        self._path, self._paths, self.name = typed_path(path), paths, Path(path).name
        self.records = 0
        """How many have been read."""
        self._dates: dict[str, int] = {}

    def __iter__(self) -> Iterator[tuple[Case, Reply]]:
        records = _records(self._path, self._paths)
        while batch := dict(islice(records, BATCH)):
            self.records += len(batch)
            self._dates |= {as_text(v["date"]): row for row, v in batch.items() if v.get("date")}
            amounts = _amounts(batch, self.name)
            for values, cost, latency, from_ms in zip(batch.values(), *amounts, strict=True):
                input, context = _question(values["input"]), context_text(values.get("context"))
                reply = _reply(values)
                reply.cost, reply.latency = cost, latency if from_ms is None else from_ms
                id = f"record-{digest([input, context])[:16]}"
                yield Case(id=id, input=input, context=context), reply
        if not self.records:
            raise DiglineError(f"{self.name}: it has no records. Give a log that has some.")

    @property
    def has_dates(self) -> bool:
        return bool(self._dates)

    def last_time(self) -> datetime | None:
        """Call it once all is read, since one record may show whether the day comes first."""
        column = pd.Series([*self._dates], [*self._dates.values()], "str", name="date")
        try:
            found = read_dates(column).dropna()
        except cells.BadCell as fault:
            if "date" in self._paths or isinstance(fault, AmbiguousDate):
                raise DiglineError(f"{self.name}, {fault} Or give the day with --date.") from None
            return None
        return as_time(found.max().floor("s").to_pydatetime()) if len(found) else None


def _records(log: Path, paths: Mapping[str, str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """The values of each row that holds a request, by its number."""
    for name in paths.keys() - FIELDS.keys():
        raise DiglineError(f"A log has no field {name!r}. Name one of {', '.join(FIELDS)}.")
    usual = [name for names in FIELDS.values() for name in names]
    roots = [path.partition(".")[0] for path in paths.values()]
    unseen = set(paths)
    for at, (number, record) in enumerate(stream_records(log, [*usual, *roots, *paths.values()])):
        values = _values(record, paths)
        if "input" not in values or (at == 0 and "output" not in {*values, *paths}):
            raise DiglineError(
                f"{log.name}, row {number}: a record needs `input` and `output` (or "
                "`request` and `response`). Say where they are, as in `--field output=result.text`."
            )
        unseen.difference_update(values)
        input = values["input"]
        if values.get("output") is not None or not (input is None or statistics_named(input)):
            yield number, values
    for name in unseen:
        raise DiglineError(f"{log.name}: no record has the path given for `{name}`. Check it.")


def _values(record: Mapping[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    values = {
        key: record[name]
        for key, names in FIELDS.items()
        for name in reversed(names)
        if name in record and key not in paths
    }
    for key, path in paths.items():
        root = path.partition(".")[0]
        found = at_path({**record, root: _structure(record.get(root, MISSING))}, path)
        values |= {} if found is MISSING else {key: found}
    if "output" not in values and "output" not in paths:
        messages = _messages(values.get("input"))
        if is_response(record):  # the response's own keys stand beside the request's
            values["output"] = record
        elif messages and messages[-1].get("role") == "assistant":
            values["output"] = messages[-1]
    return values


def _structure(value: Any) -> Any:
    """The JSON that a cell holds as text, and anything else as it is."""
    found = try_json(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
    return value if found is MISSING else found


def _body(value: Any) -> Any:
    """A request or a response, out of the HTTP envelope that it may have been logged in."""
    value = _structure(value)
    body = _structure(value.get("body")) if isinstance(value, dict) else None
    return body if isinstance(body, dict) else value


def _messages(request: Any) -> list[dict[str, Any]]:
    request = _body(request)
    listed = list_at(request, "messages") or list_at(request, "input") or request
    if not isinstance(listed, list):
        return []
    return [each for each in listed if isinstance(each, dict) and "role" in each]


def _question(request: Any) -> Any:
    """Of a chat, what was said up to the user's last message, without the system's prompt."""
    said = [
        each
        for each in _messages(request)
        if each["role"] in ("user", "assistant") and content_text(each.get("content"))
    ]
    while said and said[-1]["role"] != "user":
        said.pop()
    if said:
        return transcript(said)
    body = _body(request)
    if isinstance(body, dict) and "model" in body:
        return body.get("input") or body.get("prompt") or request
    return "" if request is None else request


def _reply(values: Mapping[str, Any]) -> Reply:
    output = values.get("output")
    calls = calls_in(values.get("tool_calls", MISSING))
    retrieved = _listed(_structure(values.get("retrieved")))
    body = _body(output)
    if isinstance(body, list) and is_response({"content": body}):
        body = {"content": body}
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        return Reply(error="the log has an error in place of the output")
    if is_response(body):
        try:
            told = read_response(body)
        except CallFailed as failed:
            return Reply(error=str(failed))
        # An agent's last response calls nothing, so the calls that the record lists come first.
        return Reply(told.output, calls or told.tool_calls, retrieved=retrieved, model=told.model)
    if output is None and not calls:
        return Reply(error="the log has no output")
    return Reply(as_text(output), calls, retrieved=retrieved)


def _listed(value: Any) -> list[Any] | None:
    return value if value is None or isinstance(value, list) else [value]


def _amounts(batch: Mapping[int, Mapping[str, Any]], source: str) -> list[list[float | None]]:
    """The batch's costs, its two kinds of latency in seconds, and None where there is none."""
    columns = [
        pd.Series([each.get(key) for each in batch.values()], list(batch), name=key)
        for key in ("cost", "latency", "latency_ms")
    ]
    decimal_comma = any(cells.uses_decimal(column, ",") for column in columns)
    try:
        return [_numbers(column, decimal_comma) for column in columns]
    except cells.BadCell as fault:
        raise DiglineError(f"{source}, {fault}") from None


def _numbers(column: pd.Series, decimal_comma: bool) -> list[float | None]:
    kind, unit = str(column.name).partition("_")[0], LATENCY_UNITS.get(str(column.name), 1.0)
    found = cells.amounts(column, kind, decimal_comma=decimal_comma, unit=unit)
    cells.refuse(column, (found < 0) | (found > LARGEST_NUMBER), "give a number of 0 or more.")
    return found.astype(object).where(found.notna(), None).tolist()
