"""OpenAI-compatible and Anthropic models, through their official SDKs."""

import inspect
import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any, ClassVar

from digline.errors import DiglineError
from digline.suites.endpoints.base import Origin, Request
from digline.suites.endpoints.network import OutsidePerimeter, Remote
from digline.suites.endpoints.spec import EndpointSpec, Price
from digline.suites.messages import read_response
from digline.suites.reply import CallFailed, Reply
from digline.suites.values import at_path, try_json

Schema = Mapping[str, Any]


class Provider(Remote):
    """The two SDKs share their structure: a client, its HTTP client and their exceptions."""

    package: ClassVar[str]
    client_name: ClassVar[str]
    usual_address: ClassVar[str]
    refusals = (403, 404, 429)  # 404 is a model that does not exist

    def __init__(self, spec: EndpointSpec, origin: Origin) -> None:
        prefix = self.package.upper()
        address = spec.base_url or os.environ.get(f"{prefix}_BASE_URL") or self.usual_address
        super().__init__(spec, origin, address)
        if not spec.model:
            raise DiglineError(f"{origin.place}: a provider needs a `model`. Name one.")
        try:
            self.sdk = import_module(self.package)
            # The SDK would import these within the first call, and so count against its time-out.
            import_module(f"{self.package}.resources")
        except ImportError:
            raise DiglineError(f"{origin.place}: run `pip install {self.package}` first.") from None
        self.at_home = address.rstrip("/") == self.usual_address
        # What the environment holds for the provider goes only where the SDK would send it unasked.
        self.trusts_environment = self.at_home or not spec.base_url
        usual = f"{prefix}_API_KEY"
        wanted = self.at_home or (self.trusts_environment and usual in os.environ)
        variable = spec.api_key_env or (usual if wanted else None)
        self.key = self.secret(variable) if variable else "none"
        self.takes_schema = True

    def new_client(self, **transport: Any) -> Any:
        kind = getattr(self.sdk, self.client_name)
        # A trace can hold the prompt, and goes wherever the environment says.
        traced = "open_telemetry" in inspect.signature(kind).parameters
        client = kind(
            api_key=self.key,
            base_url=str(self.url),
            default_headers=self.headers,
            # Unless `transport` is named, older Anthropic SDKs use any proxy in the environment.
            http_client=self.sdk.DefaultHttpxClient(**transport, transport=None),
            timeout=self.timeout,
            max_retries=0,  # ours are counted against the caps
            **({"open_telemetry": False} if traced else {}),
        )
        client.auth_token = None  # older ones send ANTHROPIC_AUTH_TOKEN beside the key
        if self.trusts_environment:
            return client
        # The constructor adds *_CUSTOM_HEADERS to these, and has no option against it.
        client._custom_headers = self.headers
        client.organization = client.project = None
        return client

    def ask(self, request: Request) -> Reply:
        if request.schema and self.takes_schema:
            try:
                return self._send(request, request.schema)
            except CallFailed as failed:
                if failed.status not in (400, 422) and "response_format" not in str(failed):
                    raise
            reply = self._send(request, None)
            self.takes_schema = False  # only now is it known that the schema was the cause
            return reply
        return self._send(request, None)

    def _send(self, request: Request, schema: Schema | None) -> Reply:
        try:
            with self.create(self.client(), request, schema) as response:
                document = try_json(self.read_body(response.http_response))
        except self.sdk.APIError as error:
            if isinstance(error.__cause__, OutsidePerimeter | CallFailed):  # from our hooks
                raise error.__cause__ from None
            raise self.transport_failure(error.__cause__ or error) from None
        return read_response(document, self._cost(at_path(document, "usage")))

    def _cost(self, usage: Any) -> float | None:
        price = self.spec.price
        tokens = _counts(usage)
        if price is None or not tokens.keys() & {"prompt_tokens", "input_tokens"}:
            return self.cost()
        return price.call + sum(tokens.get(key, 0) * each for key, each in self.rates(price)) / 1e6

    def create(self, client: Any, request: Request, schema: Schema | None) -> Any:
        """The SDK's call, with its response left unread."""
        raise NotImplementedError

    def rates(self, price: Price) -> list[tuple[str, float]]:
        """What each count of a response's `usage` adds to the cost, per million tokens."""
        raise NotImplementedError


def _counts(usage: Any) -> dict[str, float]:
    """The numbers in `usage`, at any depth."""
    counts: dict[str, float] = {}
    for key, value in usage.items() if isinstance(usage, dict) else ():
        counts = (
            counts | {key: value} if isinstance(value, int | float) else _counts(value) | counts
        )
    return counts


def _without_lengths(schema: Schema) -> Schema:
    """The providers' own servers refuse `maxLength`. Only small local models need it."""
    return {
        key: _without_lengths(value) if isinstance(value, dict) else value
        for key, value in schema.items()
        if key != "maxLength"
    }


class OpenAI(Provider):
    package, client_name, usual_address = "openai", "OpenAI", "https://api.openai.com/v1"

    def create(self, client: Any, request: Request, schema: Schema | None) -> Any:
        system = [{"role": "system", "content": self.system}] if self.system else []
        body = self.spec.settings
        if schema:
            schema = _without_lengths(schema) if self.at_home else schema
            described = {"name": "verdict", "strict": True, "schema": schema}
            body = {"response_format": {"type": "json_schema", "json_schema": described}, **body}
        return client.chat.completions.with_streaming_response.create(
            model=self.spec.model, messages=[*system, *request.messages()], extra_body=body
        )

    def rates(self, price: Price) -> list[tuple[str, float]]:
        # `prompt_tokens` includes the cached ones.
        cached = {"cached_tokens": price.cache_read, "cache_write_tokens": price.cache_write}
        return [
            ("prompt_tokens", price.input),
            ("completion_tokens", price.output),
            *((key, each - price.input) for key, each in cached.items() if each is not None),
        ]


class Anthropic(Provider):
    package, client_name, usual_address = "anthropic", "Anthropic", "https://api.anthropic.com"

    def create(self, client: Any, request: Request, schema: Schema | None) -> Any:
        body = self.spec.settings
        if schema:
            described = {"format": {"type": "json_schema", "schema": _without_lengths(schema)}}
            body = {**body, "output_config": described | body.get("output_config", {})}
        return client.messages.with_streaming_response.create(
            model=self.spec.model,
            max_tokens=body.get("max_tokens", 4096),
            messages=request.messages(),
            extra_body=body,
            **({"system": self.system} if self.system else {}),
        )

    def rates(self, price: Price) -> list[tuple[str, float]]:
        # `input_tokens` leaves the cached ones out. Those kept for an hour cost twice the input.
        read = 0.1 * price.input if price.cache_read is None else price.cache_read
        write = 1.25 * price.input if price.cache_write is None else price.cache_write
        return [
            ("input_tokens", price.input),
            ("output_tokens", price.output),
            ("cache_read_input_tokens", read),
            ("cache_creation_input_tokens", write),
            ("ephemeral_1h_input_tokens", 0.75 * price.input if price.cache_write is None else 0),
        ]
