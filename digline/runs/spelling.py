"""Finding the check or the field that a person means by a name."""

import re
from collections.abc import Collection

from digline.runs.direction import SCORE_WORDS, words_of

_REMARK = re.compile(r"\s*[(\[][^()\[\]]*[)\]]\s*$")


def spelling_key(name: str) -> str:
    """Equal for names that differ only in letter case, accents, spaces and punctuation."""
    return "".join(words_of(name)) or name


def without_remark(name: str) -> str:
    """A name without the remark in brackets at its end."""
    return _REMARK.sub("", name)


def find_spelling(name: str, known: Collection[str]) -> str:
    """The one name among those `known` that is meant, or else the name as it is.

    Examples
    --------
    >>> [find_spelling(name, ["tone", "score"]) for name in ("TONE", "Tone (1-5)", "Score (tone)")]
    ['tone', 'tone', 'Score (tone)']
    """
    if name in known:
        return name
    bare = spelling_key(without_remark(name))
    for key in (spelling_key(name), *[bare] * (bare not in SCORE_WORDS)):
        if len(found := [each for each in known if spelling_key(each) == key]) == 1:
            return found[0]
    return name
