"""Names that were meant to meet and do not: a rule and its field, a retrieved id and its label."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

from digline.errors import DiglineError
from digline.readers.log_safety import discreet
from digline.runs.spelling import spelling_key

_LIKENESS = 0.8
_SHARE_OF_QUESTIONS = 0.1


def refuse_misspelt_rules(
    source: str, rules: Collection[str], seen: Collection[str], expected: Collection[str]
) -> None:
    """Refuse a rule for no field that was `seen`, where an expected field is spelt nearly so.

    Any other rule may be for a field that this file happens to lack.
    """
    ruled, found = set(map(spelling_key, rules)), set(map(spelling_key, seen))
    unruled = [field for field in expected if spelling_key(field) not in ruled]
    for name in (name for name in rules if spelling_key(name) not in found):
        spelt = {
            spelling.casefold(): field
            for field in unruled
            for spelling in (field.rpartition(".")[2], field)
            if re.findall(r"\d+", field) == re.findall(r"\d+", name)  # address1 is not address2
        }
        if close := get_close_matches(name.casefold(), spelt, n=1, cutoff=_LIKENESS):
            raise DiglineError(
                f"{source} has no field {name!r}, for which `fields` has a rule. Did you mean "
                f"{discreet(spelt[close[0]])!r}? If they are two fields, name both in `fields`."
            )


def refuse_misspelt_ids(
    source: str, ranked: Sequence[Sequence[str]], grades: Sequence[Mapping[str, float]]
) -> None:
    """Refuse ids that never match and often nearly do: every version would score 0, and pass."""
    questions = [(ids, wanted) for ids, wanted in zip(ranked, grades, strict=True) if wanted]
    if any(id in wanted for ids, wanted in questions for id in ids):
        return
    near = sum(
        any(_contains(one, other) or _contains(other, one) for one in ids for other in wanted)
        for ids, wanted in questions
    )
    if near > _SHARE_OF_QUESTIONS * len(questions):
        raise DiglineError(
            f"{source}: no retrieved id equals a relevant one, though many differ only in letter "
            "case or in a part, such as a folder or a chunk's number. Spell the ids alike in both "
            "columns, with semicolons between them, or give each cell as a JSON list."
        )


def _contains(whole: str, part: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", whole, re.IGNORECASE))
