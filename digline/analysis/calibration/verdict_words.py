"""The words in which people and judges say that an answer passes or fails."""

from collections.abc import Collection, Mapping

import pandas as pd

from digline.readers.tables.cells import QUALITY_WORDS, TRUTH_WORDS, VERDICT_WORDS, synonyms

_QUALITY = {word: meaning == "pass" for word, meaning in QUALITY_WORDS.items()}
_TRUTH = {word: truth == "true" for word, truth in TRUTH_WORDS.items()}
_VOCABULARIES = (_QUALITY, _TRUTH)
LEAST_SHARE = 0.8
"""Of the labels, that must be verdicts for the rest to be slips, and not a third class."""


def is_passing_word(name: str) -> bool:
    return _QUALITY.get(name, False)


def spell_verdicts(
    labels: pd.Series, predicted: Collection[str], classes: Collection[str]
) -> Mapping[str, str | None]:
    """One word for each verdict, and None for each label that is no verdict, such as "unsure".

    The word is the judge's, from `predicted`, or else the commonest. It is empty unless the labels
    are verdicts. What the judge predicts and the other known `classes` are never slips.
    """
    shares = labels.value_counts(normalize=True)
    names = [str(name) for name in shares.index]
    words = max(_VOCABULARIES, key=lambda each: shares[shares.index.isin(list(each))].sum())
    others = [name for name in names if name not in words]
    is_scale = any(name.isdigit() for name in others) and not {"0", "1"}.isdisjoint(names)
    if is_scale or len(others) == len(names):
        return {}
    spelt: dict[str, str | None] = {
        name: next(each for each in [*predicted, *names] if each in synonyms(name))
        for name in names
        if name in words and name not in predicted
    }
    has_both = len({words[name] for name in names if name in words}) == 2
    if has_both and shares.drop(others).sum() >= LEAST_SHARE:
        known = {*predicted, *classes}
        graded = {word for word, meaning in VERDICT_WORDS.items() if meaning == "partial"}
        spelt |= dict.fromkeys(set(others) - known - graded)
    return spelt
