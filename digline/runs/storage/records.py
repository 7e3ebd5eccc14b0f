"""What a travelling file may say: the allow-list. No field here can hold text from the data."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from digline.runs.header import Relation, UnreadRole
from digline.runs.pseudonyms import is_pseudonym, pattern
from digline.runs.rules import Concession, FileModel, Rules
from digline.runs.storage.fields import (
    CheckName,
    ClientId,
    Count,
    Digest,
    Moment,
    Name,
    Note,
    PromptName,
    PromptText,
    RunId,
    SettingName,
    SettingValue,
)

_Column = Annotated[str, Field(pattern=pattern("column"))]


def _judges_keyed(rules: Rules) -> Rules:
    judges = [at.judge for rule in rules.checks.values() for at in (rule, rule.agreement) if at]
    if not all(is_pseudonym(each, "judge") for each in judges if each):
        raise ValueError("a judge is not a keyed digest")
    return rules


StoredRules = Annotated[Rules, AfterValidator(_judges_keyed)]


class CheckSummary(FileModel):
    """One check's result, so that a history needs no rows."""

    cases: Count
    judged: Count
    unlabelled: Count = 0
    """Further cases, whose labels are still to come."""
    pass_rate: float | None = None
    low: float | None = None
    high: float | None = None
    mean: float | None = None


class RunRecord(FileModel):
    """The header of a run's travelling file."""

    client: Name
    client_id: ClientId
    suite: Name
    id: RunId
    time: AwareDatetime
    """When the results were measured."""
    stored: AwareDatetime | None = None
    """When this file was written. Version 1 does not say."""
    date_given: bool = False
    """Whether a person gave `time`, or had the runs of a log dated by its months."""
    kind: Literal["suite", "capture", "matrix"] = "suite"
    finished: bool = True
    one_of_several: bool = False
    follows_reference: Count = 0
    follows_labels: Digest | None = None
    overlaps: dict[RunId, Relation] = Field(default={})
    tool: Name | None = None
    commit: Name | None = None
    dirty: bool | None = None
    code: Annotated[str, Field(pattern=pattern("code"))] | None = None
    model: Name | None = None
    settings: dict[SettingName, SettingValue] = Field(default={})
    prompts: dict[PromptName, PromptText] = Field(default={})
    note: Note | None = None
    rules: StoredRules = Rules.model_construct()
    suite_rules: StoredRules = Rules.model_construct()
    cases: Count
    samples: Count
    checks: dict[CheckName, CheckSummary]
    unread: tuple[_Column, ...] = ()
    unread_roles: dict[_Column, UnreadRole] = Field(default={})
    rows_digest: Digest


class ApprovedRun(FileModel):
    id: RunId
    digest: Digest


class ApprovalRecord(FileModel):
    """The act that made one or more runs a reference."""

    client: Name
    client_id: ClientId
    suite: Name
    number: Annotated[int, Field(ge=1)]
    previous: Digest | None = None
    by: Name
    time: Moment
    signed: bool = False
    runs: Annotated[tuple[ApprovedRun, ...], Field(min_length=1)]
    gate: Literal["not_worse", "worse", "inconclusive"] | None = None
    acceptance: Note | None = None
    note: Note | None = None
    lost_since_first: tuple[CheckName, ...] = ()
    suspended: tuple[Annotated[str, Field(pattern=pattern("case"))], ...] = ()
    suspension: Note | None = None
    set_aside: Count = 0
    """How many cases the runs themselves suspend that the previous reference counted."""
    eased: tuple[Concession, ...] = ()
    rules: StoredRules
    checks: dict[CheckName, CheckSummary]


def in_utc(time: datetime | None) -> datetime:
    """A time as it is stored: now if there is none, and taken as UTC if it has no zone."""
    if time is None:
        return datetime.now(UTC).replace(microsecond=0)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
