"""What a run says about itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from digline.runs.rules import Concession, Rules

Setting = str | int | float | bool
UnreadRole = Literal["retrieved", "relevant", "predicted", "label", "field", "setting", "words"]
"""What an unread column looks like, where it holds no scores. `field` is one of several
predictions, `setting` has the same words in every row, and `words` any other words but scores."""
SIDES: tuple[tuple[UnreadRole, UnreadRole], ...] = (
    ("retrieved", "relevant"),
    ("predicted", "label"),
)
"""The roles that are read in pairs."""
Relation = Literal["other", "same", "replaced"]
"""What the ids that a run shares with an earlier one name: other cases, or the same. That run is
`replaced` if this one has all its results, and adds labels or cases."""


@dataclass(frozen=True, kw_only=True)
class Prompt:
    digest: str
    """Keyed once the run is stored in a client's folder."""
    text: str | None = field(default=None, repr=False)
    """Payload. None where it did not travel."""


@dataclass(frozen=True, kw_only=True)
class Approval:
    """The act that made a run part of a reference."""

    number: int
    by: str
    time: datetime
    digest: str
    signed: bool = False
    eased: tuple[Concession, ...] = ()
    """The previous reference's commitments that it removed or eased."""
    set_aside: int = 0
    """How many cases it newly accepted as suspended in the case file."""
    acceptance: str | None = field(default=None, repr=False)
    """The reason for those. Payload."""


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """A record of labels, with the numbers of cases that it changed in one run."""

    digest: str
    by: str
    time: datetime
    added: int
    corrected: int


@dataclass(frozen=True, kw_only=True)
class Repeat:
    """One stored run of an accepted system, as far as it shows how that varies from day to day."""

    id: str
    accepted: bool
    """It is one of the reference's own runs."""
    samples: int
    values: Mapping[tuple[str, str], float]
    """By check and metric: `pass_rate` and `mean`."""


@dataclass(frozen=True, kw_only=True)
class Header:
    """Where a run came from, and under which rules. Whatever is unknown is None."""

    client: str | None = None
    client_id: str | None = None
    """The identity in client.toml. Runs of two identities are never compared."""
    suite: str | None = None
    id: str | None = None
    """The name under which a client's folder stores the run."""
    digest: str | None = None
    """Of the travelling file, for a stored run."""
    name: str | None = None
    """The name that picks this run among several in one file. It is never stored to travel."""
    source: str | None = field(default=None, repr=False)
    """The file that it was read from. Payload."""
    tool: str | None = None
    """The format that it was read from."""
    kind: Literal["suite", "capture", "matrix"] = "suite"
    finished: bool = True
    time: datetime | None = None
    ambiguous_date: str | None = field(default=None, repr=False)
    """The column that would give the time, if it showed whether the day comes first. Payload."""
    date_field: str | None = field(default=None, repr=False)
    """The field of its payload that dates each row. Payload."""
    commit: str | None = None
    dirty: bool | None = None
    code: str | None = None
    """A digest of the committed files, less our own records: equal where the system is equal."""
    model: str | None = None
    settings: Mapping[str, Setting] = field(default_factory=dict, repr=False)
    """Of the model. Text values are payload; credentials are never here."""
    prompts: Mapping[str, Prompt] = field(default_factory=dict)
    note: str | None = field(default=None, repr=False)
    """Payload."""
    rules: Rules = field(default_factory=Rules)
    free_text_checks: frozenset[str] = field(default=frozenset(), repr=False)
    """The checks whose names are free text from the data, and so payload."""
    declared_fields: frozenset[str] = frozenset()
    """The fields that the user named, which a redacted run therefore keeps."""
    footer_rows: tuple[int, ...] = ()
    """The rows of its table that were left out as totals or notes."""
    blank_rows: tuple[int, ...] = field(default=(), repr=False)
    """The rows of its table that have no verdict and do not say why. They are read as errors."""
    placeholders: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By case: a word such as `tbd`, which was taken for a label that is still to come. Payload."""
    unread_roles: Mapping[str, UnreadRole] = field(default_factory=dict, repr=False)
    """What some of its unread columns look like, which decides the advice on them."""
    labellings: tuple[Labelling, ...] = ()
    """The records of late or corrected labels under which it was scored again."""
    pooled: tuple[tuple[str, str], ...] = ()
    """The id and digest of each stored run, where several were read as one."""
    overlaps: Mapping[str, Relation] = field(default_factory=dict, repr=False)
    """For a stored sample of new cases: the earlier runs that share ids with it."""
    approval: Approval | None = None
    """Set on the runs of a reference."""
    history: tuple[Repeat, ...] = field(default=(), repr=False)
    """For a reference: every stored run of the same system on the same cases, in order."""
