"""Pydantic's complaint about something that a person typed, as a sentence with a remedy."""

import difflib
import re
from typing import Any, get_args

from pydantic import BaseModel, ValidationError


def describe_invalid(model: type[BaseModel], error: ValidationError) -> str:
    """It names the key and quotes no value."""
    first = error.errors()[0]
    parts = [part for part in first["loc"] if part != "[key]"]
    key = "".join(f"[{at + 1}]" if isinstance(at, int) else f".{at}" for at in parts)[1:]
    if first["type"] == "extra_forbidden":
        problem = f"unknown key {key!r}. {_suggestion(model, parts)}"
    elif first["type"] == "missing":
        problem = f"the key {key!r} is missing. Add it."
    else:
        wanted = re.sub(r"^Value error, ", "", first["msg"])
        wanted = re.sub(r"^(Input|String)", "it", wanted).replace("tuple", "list")
        wanted = re.sub(r"dictionary( or instance of \w+)?", "table", wanted)
        problem = f"{key!r} is not valid: {wanted}. Correct it." if key else f"{wanted}. Remove it."
    return problem


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _suggestion(model: type[BaseModel], place: list[Any]) -> str:
    table = model
    for part in place[:-1]:
        if field := table.model_fields.get(part):
            table = _model_in(field.annotation) or table
    if table is not model and place[-1] in model.model_fields:
        return "Move it above the first [table]."
    known = [
        name
        for name in table.model_fields
        if name not in ("judge", "scale") or "threshold" not in table.model_fields
    ]
    close = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The keys here are {', '.join(known)}."
