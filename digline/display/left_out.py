"""What a rate does not cover, in words."""

from collections.abc import Mapping


def left_out_in_words(counts: Mapping[str, int]) -> str:
    """As in "Left out: 3 unlabelled, 2 error samples."."""
    parts = (f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)
    return f"Left out: {', '.join(parts) or 'none'}."
