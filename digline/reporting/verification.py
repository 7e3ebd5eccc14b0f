"""Whether a report or a statement matches the stored runs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from digline.analysis.gate import compare
from digline.clients.audit.period import Period
from digline.clients.audit.statement import draw_up
from digline.clients.audit.timeline import HORIZON
from digline.clients.client import Client
from digline.clients.comparing import compare_stored
from digline.clients.store.suite import SuiteStore
from digline.errors import DiglineError
from digline.files import StrPath
from digline.reporting import facts
from digline.reporting.document import Report
from digline.reporting.notebook.sanitize import clean
from digline.reporting.stamp import Stamp, is_sealed, stamp_in, stamp_of
from digline.reporting.statement.export import render
from digline.runs.storage.envelope import Envelope

LARGEST_REPORT = 50 * 2**20
_SETTINGS = {"positive", "alpha", "strict", "margin", "new_cases"}
_WITH_FIGURES = ("cover", "checks", "answers", "trend", "record", "method")
_OTHER_DIGESTS = "Its runs, references or labels are not those stored here: the digests differ."
_MISSING = "It rests on runs that are missing: {}. Restore them."
_UNREADABLE = (
    "This folder does not have the suite, runs, reference or settings that it names, or cannot "
    "read them. Mend any other problem that `digline verify` lists, or export it again."
)
_OTHER_WORDING = (
    "Another version of digline worded it, so its verdict and figures were checked and its "
    "sentences were not. The stored runs give: {}."
)
_TREND_IS_GONE = (
    "Runs of its trend have been deleted since, so its verdict and other figures were checked, "
    "and its trend and sentences were not. The stored runs give: {}."
)


@dataclass(frozen=True)
class Match:
    problems: list[str] = field(default_factory=list)
    caveat: str | None = None
    """What could not be checked."""


def report_matches(path: StrPath, client: Client) -> list[str]:
    """What is wrong with the report at `path`; nothing if it matches the client's stored runs."""
    return match_report(path, client).problems


def match_report(path: StrPath, client: Client) -> Match:
    """Hold the report at `path` to the client's stored runs.

    It must be as it was exported, name runs and an approval that the folder holds, and show the
    outcomes and figures that they give when they are compared again.
    """
    try:
        with Path(path).open(encoding="utf-8", errors="replace") as file:
            page = file.read(LARGEST_REPORT)
    except OSError as error:
        raise DiglineError(f"Cannot read the report {path}: {error.strerror}.") from None
    stamp = stamp_in(page)
    if stamp is None:
        return Match(["It is not a report made by digline."])
    if not is_sealed(page):
        return Match(["It was changed after it was exported. Export it again."])
    if not stamp.runs:
        return Match(["It was not made from stored runs. Make it with `digline report --suite`."])
    if stamp.client_id != client.config.id:
        return Match([f"It is about another client, not {client.config.name!r}."])
    shown = facts.split_sections(page)
    if "cover" not in dict(shown):
        return Match(
            ["It has no first page, so it gives no answer. Keep report.cover() in the notebook."]
        )
    try:
        return (_match_statement if stamp.period else _match_comparison)(shown, stamp, client)
    except DiglineError:  # its message may quote the stamp, which anybody can have written
        return Match([_name_absent(stamp, client) or _UNREADABLE])


def _name_absent(stamp: Stamp, client: Client) -> str | None:
    """A sentence on the stamp's runs that the folder once held, from the folder's own record."""
    named = {id for id, _ in (*stamp.runs, *stamp.pooled)}
    with suppress(DiglineError):
        if gone := [id for id in client.store(stamp.suite).deleted if id in named]:
            return _MISSING.format(", ".join(gone))
    return None


Shown = list[tuple[str, str]]
Agrees = Callable[[str, str], bool]


def _match_statement(shown: Shown, stamp: Stamp, client: Client) -> Match:
    if not (stamp.approval and stamp.made):
        return Match(["It is not a statement made by digline."])
    store = _as_it_was(stamp, client, stamp.approval[0])
    drawn = draw_up(store, Period.parse(stamp.period), stamp.made, travelling=True)
    if gone := [each.id for each in drawn.missing if each.id not in stamp.missing]:
        return Match([_MISSING.format(", ".join(gone))])
    page = render(drawn, full=False, locale=stamp.locale)
    again, today = stamp_in(page), dict(facts.split_sections(page))
    if not again or again != stamp.model_copy(update={"wording": again.wording}):
        return Match([_OTHER_DIGESTS])
    if not dict(shown).keys() <= today.keys():
        return Match(["It has a section that no statement has."])
    if again.wording != stamp.wording:
        return Match(_disagreeing(shown, _in_figures(today)), _OTHER_WORDING.format(drawn.state))
    absent = [(name, "") for name in today if name not in dict(shown)]
    return Match(_disagreeing([*shown, *absent], partial(_in_every_fact, today)))


def _match_comparison(shown: Shown, stamp: Stamp, client: Client) -> Match:
    report = _compare_again(stamp, client)
    again, outcome = stamp_of(report), report.comparison.outcome
    cleared_out = set(again.missing) - set(stamp.missing)
    # Records of labels may have applied only to the runs that are gone.
    digests = {"runs", "approval", "pooled", *(() if cleared_out else ["labels"])}
    if again.model_dump(include=digests) != stamp.model_dump(include=digests):
        return Match([_OTHER_DIGESTS])
    today = {name: clean(report.section(name).markup) for name in _WITH_FIGURES}
    shown = [(name, markup) for name, markup in shown if name in today]
    if stamp.version == 1 and _could_be_of_first_release(report):
        is_worse = report.compared and outcome == "worse"
        agrees = partial(facts.agrees_as_first_release, today=today, is_worse=is_worse)
        return Match(_disagreeing(shown, agrees), _OTHER_WORDING.format(outcome))
    if cleared_out:
        others = [(name, markup) for name, markup in shown if name != "trend"]
        lenient = _in_figures(today, without_trend=True, is_cleared=outcome == "not_worse")
        return Match(_disagreeing(others, lenient), _TREND_IS_GONE.format(outcome))
    if again.wording != stamp.wording:
        return Match(_disagreeing(shown, _in_figures(today)), _OTHER_WORDING.format(outcome))
    return Match(_disagreeing(shown, partial(_in_every_fact, today)))


def _disagreeing(shown: Shown, agrees: Agrees) -> list[str]:
    return [
        f"Its section {name!r} does not show what the stored runs give."
        for name, markup in shown
        if not agrees(name, markup)
    ]


def _in_every_fact(today: facts.Sections, name: str, markup: str) -> bool:
    return facts.list_facts(markup) == facts.list_facts(today[name])


def _in_figures(
    today: facts.Sections, *, without_trend: bool = False, is_cleared: bool = False
) -> Agrees:
    """A test that holds through any change of wording: the same verdict, and no other figure."""
    possible = facts.possible_figures(today)
    verdicts = [facts.list_verdicts(today["cover"])]
    if without_trend:  # an alarm takes the green from the first page, and counts its runs there
        verdicts += [["good"], ["unsure"]] * is_cleared
        possible |= set(map(str, range(HORIZON + 1)))

    def agrees(name: str, markup: str) -> bool:
        if name == "cover" and facts.list_verdicts(markup) not in verdicts:
            return False
        return facts.count_figures(facts.list_facts(markup)).keys() <= possible

    return agrees


def _could_be_of_first_release(report: Report) -> bool:
    """digline 0.1 read format version 1 alone."""
    path = Path(str(report.comparison.candidate.header.source))
    with path.open("rb") as file:
        return Envelope.read(file, "run", path).version == 1


def _as_it_was(stamp: Stamp, client: Client, last_reference: int | None) -> SuiteStore:
    state = stamp.model_dump(include={"last_run", "labels", "withdrawals", "missing"})
    return client.store(stamp.suite).as_it_was(**state, last_reference=last_reference)


def _compare_again(stamp: Stamp, client: Client) -> Report:
    *before, last = (name for name, _ in stamp.runs)
    options: dict[str, Any] = stamp.model_dump(include=_SETTINGS)
    store = _as_it_was(stamp, client, None)
    if stamp.approval:
        candidate = [id for id, _ in stamp.pooled] or last
        comparison = compare_stored(store, candidate, stamp.approval[0], True, options)
    else:
        runs = [store.run(store.find(name), travelling=True) for name in (*before, last)]
        comparison = compare(runs[:-1], runs[-1], **options)
    return Report.of(comparison, locale=stamp.locale)
