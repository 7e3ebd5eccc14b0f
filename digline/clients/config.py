"""client.toml and suite.toml: the two files that people type."""

import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from digline.clients.suite_plan import CheckSpec, RunPlan
from digline.display.catalogues import locales
from digline.errors import DiglineError
from digline.readers.text import read_text
from digline.runs.invalid import describe_invalid
from digline.runs.rules import Budget, CheckRule, Commitment, FieldRules, FileModel, Rules
from digline.runs.storage.envelope import VERSION
from digline.runs.storage.fields import CheckName, ClientId, Name

LARGEST_CONFIG = 2**20

Model = TypeVar("Model", bound=BaseModel)


def _as_text(value: Any) -> Any:
    """People write the class 1 or true with no quotes."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _known_locale(locale: str) -> str:
    if locale not in locales():
        raise ValueError(f"it should be one of {', '.join(locales())}")
    return locale


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_commitment(table: Any, validate: Callable[[Any], Commitment]) -> Commitment:
    from digline.analysis.commitments import counting  # the log does without NumPy

    if isinstance(table, dict):
        table = table | {
            key: _as_text(table[key]) for key in ("positive", "group", "field") if key in table
        }
        if "metric" in table:
            _one_of(table["metric"], counting.metrics_with_limits(), "its metric")
    if fault := counting.describe_misfit(terms := validate(table)):
        raise ValueError(fault)
    return terms


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Disclosure = Literal["case_ids", "groups", "prompts", "notes"]


class Branding(FileModel):
    """The `[report]` table."""

    consultancy: str | None = None
    logo: str | None = None
    """An image, from the client's folder."""
    colour: str | None = None


class ClientFile(FileModel):
    """client.toml."""

    version: int = VERSION
    name: Name
    id: ClientId
    locale: Annotated[str, AfterValidator(_known_locale)] = "en"
    hosts: Texts = ()
    """Those that may be sent payload, besides this machine."""
    own_data: bool = False
    """New suites start out disclosing their case ids."""
    report: Branding = Field(default_factory=Branding)


def _one_of(name: object, allowed: Iterable[Any], what: str = "it") -> object:
    if name not in (names := [metric.name for metric in allowed]):
        raise ValueError(f"{what} should be one of {', '.join(names)}")
    return name


def _as_tolerated(name: object) -> object:
    from digline.analysis.metrics import metrics_from

    return _one_of(name, metrics_from("classes", "labels"))


Tolerated = Annotated[str, BeforeValidator(_as_tolerated)]


class SuiteFile(FileModel):
    """suite.toml."""

    title: str | None = None
    description: str | None = None
    item: str | None = None
    """What the client calls a case."""
    items: str | None = None
    classes: Texts = ()
    groups: Texts = ()
    fields: FieldRules = Field(default={})
    k: Annotated[tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(_as_list)] = ()
    """The ranks at which an imported table's retrieval is measured."""
    saved_groups: dict[str, Texts] = Field(default={})
    """By name, the pseudonyms of the cases."""
    disclose: Annotated[tuple[Disclosure, ...], BeforeValidator(_as_list)] = ()
    ignore: Texts = ()
    """Unread columns, by their pseudonyms, and checks that were set aside."""
    positive: Text | None = None
    alpha: float = Rules.model_fields["alpha"]  # type: ignore[assignment]
    strict: bool = False
    new_cases: bool = False
    margin: float | None = Field(default=None, gt=0)
    checks: dict[CheckName, CheckSpec] = Field(default={})
    commitments: tuple[Annotated[Commitment, WrapValidator(_as_commitment)], ...] = ()
    tolerances: dict[Tolerated, Annotated[float, Field(ge=0, le=1)]] = Field(default={})
    cost: Budget | None = None
    latency: Budget | None = None
    run: RunPlan = Field(default_factory=RunPlan)

    @model_validator(mode="after")
    def _consistent(self) -> "SuiteFile":
        for key in ("judge", "scale"):
            if any(getattr(check, key) for check in self.checks.values()):
                raise ValueError(f"`{key}` is recorded by each run and cannot be set on a check")
        if self.strict and self.margin is not None:
            raise ValueError("`margin` cannot go with `strict`, which asks another question")
        return self

    def spelt_as(self, checks: Collection[str]) -> "SuiteFile":
        """The file with the names that runs give these checks, such as `tone` for `Tone (1-5)`.

        Its tables keep their order. A second table for one check keeps its name, and so is unused.
        """
        from digline.runs.spelling import find_spelling  # it needs NumPy, which the log does not

        tables: dict[str, CheckSpec] = {}
        for name, spec in self.checks.items():
            found = find_spelling(name, checks)
            tables[name if found in tables or found in self.checks else found] = spec
        commitments = tuple(
            each.model_copy(update={"check": find_spelling(each.check, checks)})
            if each.check
            else each
            for each in self.commitments
        )
        update = {"checks": tables, "commitments": commitments}
        return self.model_copy(update={key: value for key, value in update.items() if value})

    @property
    def rules(self) -> Rules:
        """What the file sets, to be laid over a run's own rules."""
        given = {
            name: getattr(self, name) for name in self.model_fields_set & {*Rules.model_fields}
        }
        checks: dict[str, CheckRule] = {name: spec.rule() for name, spec in self.checks.items()}
        return Rules.model_validate(given | {"checks": checks})


def read_client(path: Path) -> ClientFile:
    table = read_toml(path)
    version = table.get("version")
    if isinstance(version, int) and version > VERSION:
        raise DiglineError(
            f"{path}: it is in format version {version}, from a newer digline; this one reads "
            f"up to version {VERSION}. Upgrade digline-lab."
        )
    return validated(ClientFile, table, path)


def read_suite(path: Path) -> SuiteFile:
    return validated(SuiteFile, read_toml(path), path) if path.exists() else SuiteFile()


def parse_suite(text: str, path: Path) -> SuiteFile:
    """Validate the text of a suite.toml; `path` is for messages."""
    return validated(SuiteFile, _table(text, path), path)


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_CONFIG:
        raise DiglineError(f"{path} is over 1 MB. Keep cases in a file of their own.")
    return _table(read_text(path), path)


def _table(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem = error if isinstance(error, tomllib.TOMLDecodeError) else "a value is too large"
        raise DiglineError(
            f"{path} is not valid TOML: {problem}. Put text in straight quotes, write decimals "
            "with a point, as in 0.7, and give each key once."
        ) from None


def _flags_read_as_numbers(typed: Any, read: Any, key: str = "") -> Iterator[str]:
    """Their keys. `tolerance = true` would be read as 1, which tolerates everything."""
    if typed is read:
        return
    read = vars(read) if isinstance(read, BaseModel) else read
    if isinstance(typed, bool) and isinstance(read, int | float):
        yield key
    elif isinstance(typed, dict) and isinstance(read, dict):
        for name in (each for each in typed if each in read):
            yield from _flags_read_as_numbers(typed[name], read[name], name)
    elif isinstance(read, list | tuple):
        for one, other in zip(_as_list(typed), read, strict=False):
            yield from _flags_read_as_numbers(one, other, key)


def validated(model: type[Model], table: Any, place: str | Path) -> Model:
    """A table that somebody typed, or a refusal that names the key and quotes no value."""
    try:
        read = model.model_validate(table)
    except ValidationError as error:
        raise DiglineError(f"{place}: {describe_invalid(model, error)}") from None
    if key := next(_flags_read_as_numbers(table, read), None):
        raise DiglineError(f"{place}: {key!r} is not valid: it should be a number. Correct it.")
    return read
