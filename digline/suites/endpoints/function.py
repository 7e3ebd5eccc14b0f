"""A Python function, sync or async."""

import inspect
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from digline.errors import DiglineError
from digline.files import replace_surrogates
from digline.readers.names import digest
from digline.runs.assembly import LARGEST_NUMBER
from digline.suites.endpoints.base import Endpoint, Origin, Request
from digline.suites.endpoints.spec import EndpointSpec
from digline.suites.fingerprint import fingerprint
from digline.suites.messages import transcript
from digline.suites.reply import CallFailed, Reply
from digline.suites.user_code import call, import_object, parameters_of
from digline.suites.values import as_text, to_json, try_json

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")


class Function(Endpoint):
    """Gets the prompt, less whichever of `context` and `history` it has a parameter for."""

    def __init__(self, spec: EndpointSpec, origin: Origin) -> None:
        super().__init__(spec, origin)
        given = spec.function
        place = f"{origin.place}, function"
        found = import_object(given, origin.folder, place) if isinstance(given, str) else given
        if not callable(found):
            raise DiglineError(f"{place}: that is not a function. Name one that takes the prompt.")
        self.function, self.fingerprint = found, fingerprint(found)
        self.file = Path(getattr(inspect.getmodule(found), "__file__", None) or "")
        self.takes = {each.name for each in parameters_of(found)[1:]}

    def ask(self, request: Request) -> Reply:
        fields = request.fields
        apart = {"context": fields["context"]} if "context" in self.takes else {}
        whole = self.template is not None or (fields["context"] and not apart)
        asked = request.prompt if whole else fields["input"]
        if "history" in self.takes:
            apart["history"] = [dict(each) for each in request.history]
        elif request.history:
            asked = transcript([*request.history, {"role": "user", "content": as_text(asked)}])
        try:
            result = call(partial(self.function, asked, **apart), self.timeout)
            if isinstance(result, Reply):
                cost = self.cost() if result.cost is None else _cost(result.cost)
                model = result.model and as_text(result.model)
                reply = replace(result, output=_output(result.output), cost=cost, model=model)
                reply.turns = ()
            else:
                reply = Reply(_output(result), cost=self.cost())
        except CallFailed:
            raise
        except TimeoutError as error:
            raise CallFailed("timed out", error) from None
        except (Exception, SystemExit) as error:
            status = getattr(error, "status_code", None)  # as on the SDKs' errors
            raise CallFailed(f"raised {type(error).__name__}", error, status=status) from None
        if reply.error:
            raise CallFailed("reported an error", reply.error, cost=reply.cost)
        self.check_size(len(reply.output) + len(as_text(reply.retrieved)))
        return reply

    def address(self) -> dict[str, Any]:
        return {"function": getattr(self.function, "__name__", type(self.function).__name__)}

    def code(self) -> Any:
        return self.fingerprint

    def version(self) -> str:
        return digest([super().version(), self.file.is_file() and self.file.read_bytes()])

    def home(self) -> Path:
        return self.file.parent if self.file.is_file() else super().home()


def _output(result: Any) -> str:
    plain = (
        result is None
        or isinstance(result, str | dict | list | int | float)
        or hasattr(result, "tolist")
    )
    if plain:
        return replace_surrogates(as_text(result))
    if isinstance(result, Iterator):
        raise CallFailed("returned a stream in place of the whole answer")
    text = to_json(result).decode()
    # A check would find nothing forbidden in "<Answer object at 0x...>".
    if try_json(text) == repr(result) and _ADDRESS.search(text):
        raise CallFailed(f"returned a {type(result).__name__}, which is neither text nor JSON")
    return text


def _cost(given: float) -> float | None:
    if math.isnan(cost := float(given)):
        return None
    if not 0 <= cost <= LARGEST_NUMBER:
        raise CallFailed("reported a cost that is negative or infinite")
    return cost
