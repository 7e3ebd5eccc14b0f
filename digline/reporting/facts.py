"""The outcomes and figures that a page shows, and whether two pages agree on them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping

Sections = Mapping[str, str]
"""Markup by the name of its section."""

_SECTION = re.compile(r'<section [^>]*data-section="(\w+)">(.*?)</section>', re.DOTALL)
# Titles and names may be edited in suite.toml later; outcomes and figures may not change.
_FACT = re.compile(r'class="(?:verdict|tag) (\w+)"|class="[^"]*\bfact\b[^>]*>([^<]*)')
_VERDICT = re.compile(r'class="verdict (\w+)"')
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_NOT_TEXT = re.compile(r"<[^>]*>|&#?\w+;|\b[0-9a-f]{12,}\b")
_OF_WORDING = {"1", "95", "100"}  # as in "1 case", "95% interval" and "of every 100"


def split_sections(page: str) -> list[tuple[str, str]]:
    return _SECTION.findall(page)


def list_facts(markup: str) -> list[str]:
    """The tone of each verdict and tag, and each text that is marked as a fact, in order."""
    return [tone or text for tone, text in _FACT.findall(markup)]


def list_verdicts(markup: str) -> list[str]:
    return _VERDICT.findall(markup)


def count_figures(texts: Iterable[str]) -> Counter[str]:
    return Counter(_FIGURE.findall(_NOT_TEXT.sub(" ", " ".join(texts))))


def possible_figures(today: Sections) -> set[str]:
    """Those that a page on the same results could show, however it is worded and laid out."""
    figures = set(count_figures(today.values()))
    decimals = [float(f.replace(",", ".")) for f in figures if re.fullmatch(r"\d+[.,]\d\d?", f)]
    rounded = {str(whole(each)) for each in decimals for whole in (math.floor, math.ceil)}
    return figures | rounded | _OF_WORDING


def agrees_as_first_release(name: str, markup: str, today: Sections, *, is_worse: bool) -> bool:
    """Hold a report of digline 0.1 to what does not depend on the method, which has changed.

    That is its rates, means, dates and approver, and that it does not clear a run that is worse.
    """
    facts = list_facts(markup)
    if name == "method":
        return True
    if name == "record":
        return Counter(facts) <= Counter(list_facts(today[name]))
    if name != "cover":
        return count_figures(facts) <= count_figures(list_facts(today[name]))
    if is_worse and (facts[:1] == ["good"] or any(fact.startswith("No, ") for fact in facts)):
        return False
    # Which results stand on the first page depends on their outcomes.
    return count_figures(facts).keys() <= possible_figures(today)
