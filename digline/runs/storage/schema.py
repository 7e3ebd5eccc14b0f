"""The JSON Schema of the travelling files. To publish it again:

python -m digline.runs.storage.schema > docs/format-2.schema.json
"""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import models_json_schema

from digline.runs.pseudonyms import pattern
from digline.runs.storage import labels
from digline.runs.storage.envelope import VERSION
from digline.runs.storage.fields import SettingName
from digline.runs.storage.records import ApprovalRecord, RunRecord
from digline.runs.storage.rows import CASE_COLUMNS, VERDICT_COLUMNS, Column
from digline.runs.storage.withdrawals import WithdrawalRecord

_UNREAD = {
    "type": "array",
    "items": {
        "type": "object",
        "patternProperties": {pattern("column"): {"type": "string", "pattern": "^[0-9a-f]{8}$"}},
        "additionalProperties": False,
    },
}


def _closed(properties: dict[str, Any], required: list[str] | None = None) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required is None else required,
        "additionalProperties": False,
    }


def _table(columns: Mapping[str, Column]) -> dict[str, Any]:
    cells = {
        name: {"type": "string", "pattern": column.pattern + "|^$" * column.empty}
        for name, column in columns.items()
    }
    required = [name for name, column in columns.items() if column.required]
    return {"type": "array", "minItems": 1, "items": _closed(cells, required)}


def _first_line(kind: str) -> dict[str, Any]:
    return _closed(
        {
            "format": {"const": f"digline {kind}"},
            "version": {"const": VERSION},
            "digest": {"type": "string", "pattern": "^[0-9a-f]{64}$"},
            "seal": {"type": "string", "pattern": "^[0-9a-f]{32}$"},
        }
    )


def schema() -> dict[str, Any]:
    """Describes a file by its parts: line 1, the JSON record, and each table's rows as text."""
    records, definitions = models_json_schema(
        [
            (RunRecord, "validation"),
            (ApprovalRecord, "validation"),
            (labels.LabelRecord, "validation"),
            (WithdrawalRecord, "validation"),
        ]
    )
    run, approval, labelling, withdrawal = records.values()
    # Pydantic does not describe what it asks of a table's keys.
    fields = definitions["$defs"]["RunRecord"]["properties"]
    fields["prompts"]["additionalProperties"] = False
    fields["unread_roles"]["additionalProperties"] = False
    fields["settings"]["propertyNames"] = TypeAdapter(SettingName).json_schema()
    tables = {"cases": _table(CASE_COLUMNS), "verdicts": _table(VERDICT_COLUMNS)}
    whole = {"first_line": _first_line("run"), "record": run, **tables}
    classes = {n: Column(each, required=True, empty=False) for n, each in labels.COLUMNS.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"digline's travelling files, format version {VERSION}",
        "oneOf": [
            _closed(whole | {"unread": _UNREAD}, list(whole)),
            _closed({"first_line": _first_line("approval"), "record": approval}),
            _closed({"first_line": _first_line("run"), "record": run}),  # a receipt
            _closed({"first_line": _first_line("withdrawal"), "record": withdrawal}),
            _closed(
                {
                    "first_line": _first_line("labels"),
                    "record": labelling,
                    "labels": _table(classes) | {"minItems": 0},
                    "matched": {"type": "array", "items": _closed(tables)},
                }
            ),
        ],
        **definitions,
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=2))
