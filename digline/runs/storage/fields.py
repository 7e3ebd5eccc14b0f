"""The kinds of value that a travelling record may hold."""

from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, Field

from digline.runs.pseudonyms import pattern

LONGEST_NAME = 200
RUN_ID = r"^[0-9]{4,9}-[0-9a-f]{6}$"

Name = Annotated[
    str, Field(min_length=1, max_length=LONGEST_NAME, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")
]
CheckName = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
ClientId = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
RunId = Annotated[str, Field(pattern=RUN_ID)]
Count = Annotated[int, Field(ge=0)]
Note = Annotated[str, Field(pattern=pattern("note"))]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(2, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))
]
"""When somebody acted. It must be a date in every time zone."""

KnownSetting = Literal[
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "reasoning_effort",
    "reasoning_tokens",
    "partial_prompts",
    "served_model",
    "judge.served_model",
]
KNOWN_SETTINGS = get_args(KnownSetting)
SettingName = KnownSetting | Annotated[str, Field(pattern=pattern("setting"))]
SettingValue = bool | int | float | Annotated[str, Field(pattern=pattern("value"))]
PromptName = Annotated[str, Field(pattern=pattern("prompt"))]
PromptText = Annotated[str, Field(pattern=pattern("text"))]


def is_plain_setting(name: str, value: object) -> bool:
    """Whether a setting travels as it is: a number under a well-known name."""
    return name in KNOWN_SETTINGS and isinstance(value, int | float)
