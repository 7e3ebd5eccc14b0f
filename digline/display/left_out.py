"""What a rate does not cover, in words."""

from collections.abc import Mapping

from digline.display.wording import counted, listed

_KINDS = {
    "unlabelled": ("case", "with no label"),
    "unjudged": ("case", "that could not be judged"),
    "suspended": ("suspended case", ""),
    "error_samples": ("answer", "that ended in an error"),
}


def left_out_in_words(counts: Mapping[str, int]) -> str:
    """As in "It leaves out 3 cases with no label and 2 suspended cases."."""
    # The errors include those of the unjudged cases, so they are no further item of the list.
    if counts.get("unjudged") and (errors := counts.get("error_samples")):
        cases = left_out_in_words({**counts, "error_samples": 0})
        return f"{cases} In all, {counted(errors, 'answer')} ended in an error."
    parts = [
        f"{counted(counts[kind], noun)} {why}".strip()
        for kind, (noun, why) in _KINDS.items()
        if counts.get(kind)
    ]
    return f"It leaves out {listed(parts)}." if parts else "Nothing is left out."


def basis_in_words(cases: float, left_out: Mapping[str, int], noun: str = "labelled case") -> str:
    return f"This rests on {counted(round(cases), noun)}. {left_out_in_words(left_out)}"
