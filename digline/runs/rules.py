"""The rules that a run is judged under. A reference freezes them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from digline.errors import DiglineError
from digline.runs.invalid import describe_invalid

Direction = Literal["higher", "lower"]
MetricName = Annotated[str, Field(pattern="^[a-z][a-z0-9_]{0,31}$")]
"""Which metrics exist is known only above this layer."""
Currency = Annotated[str, Field(pattern="^[A-Z]{3}$")]
"""Its code in ISO 4217, such as EUR."""
Scale = tuple[float | None, float]
"""The lowest score that can be given, where that is known, and the highest."""
LEAST_ALPHA, MOST_ALPHA = 0.001, 0.5
DESCRIPTIVE = ("title", "description", "agreement")
"""The keys of a `CheckRule` that decide no outcome."""


class FileModel(BaseModel):
    """Base of everything that is read from a file of ours: closed, frozen and discreet."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )


class JudgeAgreement(FileModel):
    """How far a check's verdicts agreed with people's labels. It decides no outcome.

    It holds only under the threshold, the direction and the judge that it was measured with.
    """

    kappa: float = Field(ge=-1, le=1)
    cases: int = Field(gt=0)
    threshold: float | None = None
    direction: Direction | None = None
    judge: str | None = None


class CheckRule(FileModel):
    """How one check's scores are read."""

    threshold: float | None = None
    """A score at this value, or better, passes."""
    direction: Direction | None = None
    """Which way is better. None means that higher is assumed."""
    tolerance: float | None = Field(default=None, ge=0)
    """A shift that does not count as a loss, on the scale of the score."""
    noise_free: bool = False
    """Declares that an unchanged system always gives the same verdict."""
    flags: bool | None = None
    """Whether a pass flags the positive class, so that it may be wrong. None leaves it open."""
    title: str | None = None
    description: str | None = None
    judge: str | None = None
    """A digest of whatever produces the score. Scores under two digests are not comparable."""
    scale: Scale | None = None
    """As the header of the scores states it. Scores on two scales are not comparable."""
    agreement: JudgeAgreement | None = None

    @property
    def sign(self) -> int:
        """Multiplying a score by this makes higher better."""
        return -1 if self.direction == "lower" else 1

    @property
    def current_agreement(self) -> JudgeAgreement | None:
        """The recorded agreement, if it was measured on the verdicts that this rule gives."""
        if (recorded := self.agreement) is None:
            return None
        then = recorded.threshold, recorded.direction or "higher", recorded.judge
        now = self.threshold, self.direction or "higher", self.judge
        return recorded if then == now else None


def scales_differ(rules: Iterable[CheckRule]) -> bool:
    """Whether two of these rules state different scales."""
    ends = zip(*(rule.scale for rule in rules if rule.scale), strict=True)
    return any(len(set(end) - {None}) > 1 for end in ends)


class FieldRule(FileModel):
    """When two values of one field count as equal."""

    type: Literal["auto", "text", "exact", "number", "date", "ignore"] = "auto"
    """`auto` reads what is plainly a number or a date as one, and anything else as `text`."""
    tolerance: float = Field(default=0, ge=0)
    relative_tolerance: float = Field(default=0, ge=0)
    """As a share of the expected number."""
    similarity: float | None = Field(default=None, gt=0, le=1)
    """The least normalised Levenshtein similarity of two texts."""
    decimal_comma: bool = False
    month_first: bool = False
    whole: bool = False
    """Each object is one item, which is right only if all its fields are."""

    @property
    def has_tolerance(self) -> bool:
        return bool(self.tolerance or self.relative_tolerance)

    @property
    def is_approximate(self) -> bool:
        """Whether values may be equal without sharing one spelling."""
        return self.has_tolerance or self.similarity is not None


def _as_rules(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    return {str(name): {} for name in names} if isinstance(names, list | tuple) else given


FieldRules = Annotated[dict[str, FieldRule], BeforeValidator(_as_rules)]
"""By field, with `*` for any other. A list of names declares them with the default rule."""


class Commitment(FileModel):
    """A floor or a ceiling on a metric, as written into a contract."""

    metric: MetricName
    floor: float | None = None
    ceiling: float | None = None
    """In place of a floor, where lower is better."""
    quantile: float | None = Field(default=None, gt=0, lt=1)
    """The limit is on this percentile of cost or latency, such as 0.95, and not on the mean."""
    currency: Currency | None = None
    check: str | None = None
    positive: str | None = None
    group: str | None = None
    field: str | None = None
    """For answers with several items: count those of this field alone."""
    risk: float | None = Field(default=None, gt=0, lt=1)
    """The chance that an unchanged system breaches the limit."""
    overall_risk: float | None = Field(default=None, gt=0, le=1)
    """The chance of any breach over so many `commitments` and `measurements`, where they are more
    than one. `risk` is then an equal share of it."""
    commitments: int | None = Field(default=None, gt=0)
    measurements: int | None = Field(default=None, gt=0)
    tuned: bool | None = None
    """Whether the threshold was chosen on the accepted cases. None leaves it to be found out."""
    new_cases: int | None = Field(default=None, gt=0)
    """The basis: this many new cases, or None for the same cases run again."""

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if (self.floor is None) == (self.ceiling is None):
            raise ValueError("it needs either a `floor` or a `ceiling`")
        return self

    @property
    def subject(self) -> tuple[object, ...]:
        """The figure that it limits."""
        return self.metric, self.quantile, self.check, self.positive, self.group, self.field

    @property
    def limit(self) -> float:
        """The floor or the ceiling."""
        return self.floor or self.ceiling or 0.0

    @property
    def sign(self) -> int:
        """1 for a floor and -1 for a ceiling."""
        return 1 if self.ceiling is None else -1


class Concession(FileModel):
    """An agreed commitment that a later approval removed, eased or put on another basis."""

    terms: Commitment
    what: Literal["removed", "limit", "threshold", "basis"]
    to: float | None = None
    """The new limit, threshold or number of new cases."""


class Budget(FileModel):
    """Limits on the cost or latency of a call."""

    budget: float | None = Field(default=None, ge=0)
    """The highest mean that is acceptable, or the highest `quantile`."""
    quantile: float | None = Field(default=None, gt=0, lt=1)
    currency: Currency | None = None
    """That in which costs are recorded."""
    tolerance: float | None = Field(default=None, ge=0)
    """The largest acceptable rise of the mean, as a share of the reference's."""


class Rules(FileModel):
    """Everything that decides an outcome, apart from the verdicts."""

    checks: dict[str, CheckRule] = {}
    commitments: tuple[Commitment, ...] = ()
    positive: str | None = None
    """The class whose precision and recall matter."""
    tolerances: dict[MetricName, float] = {}
    """Falls of a metric that do not count as a loss."""
    cost: Budget | None = None
    latency: Budget | None = None
    alpha: float = Field(default=0.05, ge=LEAST_ALPHA, le=MOST_ALPHA)
    """The highest share of comparisons in which an unchanged system is called worse."""
    strict: bool = False
    """Any case that goes from pass to fail blocks."""
    margin: float | None = Field(default=None, gt=0)
    """The question is whether the whole is no more than this much worse."""
    new_cases: bool = False
    """Each candidate is a fresh sample, so the question is whether the population is worse."""

    def __init__(self, /, **rules: Any) -> None:
        try:
            super().__init__(**rules)
        except ValidationError as error:
            raise DiglineError(f"Rules: {describe_invalid(type(self), error)}") from None

    # Validation of a file must not come through here, as its readers name the file themselves.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    def check(self, name: str) -> CheckRule:
        """The rule of one check; a check that nobody declared has the default rule."""
        return self.checks.get(name) or CheckRule()

    def overlaid(self, declared: "Rules") -> "Rules":
        """These rules, with everything that `declared` sets laid over them."""
        checks = dict(self.checks)
        for name, rule in declared.checks.items():
            given = {key: getattr(rule, key) for key in rule.model_dump(exclude_defaults=True)}
            checks[name] = self.check(name).model_copy(update=given)
        changed = {name: getattr(declared, name) for name in declared.model_fields_set}
        return self.model_copy(update=changed | {"checks": checks})
