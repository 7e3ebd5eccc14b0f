"""Telling whoever writes a redacted report which names it hides, and how to show them."""

from collections import Counter

from digline.analysis.gate import Comparison
from digline.display.wording import counted
from digline.reporting.names import assign_letters, kind_of_code

_PLURALS = {"check": "checks", "class": "classes", "group": "groups", "field": "fields"}


def describe_withheld(comparison: Comparison) -> str | None:
    """A sentence for a log, so it holds no real name. None where the report hides none."""
    redacted = comparison.redacted()
    runs = [*redacted.reference, redacted.candidate]
    titled = {name for run in runs for name, rule in run.header.rules.checks.items() if rule.title}
    counts = Counter(kind_of_code(code) for code in assign_letters(runs) if code not in titled)
    hidden = [
        counted(counts[kind], kind, plural) for kind, plural in _PLURALS.items() if counts[kind]
    ]
    if not hidden:
        return None
    remedy = (
        "declare them in suite.toml"
        if redacted.candidate.header.digest
        else "import the files into a client's folder and declare them there"
    )
    return (
        f"Names from the data are hidden, so these appear as 'unnamed': {', '.join(hidden)}. "
        f"To show them, {remedy}, or write the confidential report with --full."
    )
