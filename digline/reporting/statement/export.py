"""From a suite and a period to the file that a client receives."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path

from markupsafe import Markup

from digline.clients.audit.period import Period
from digline.clients.audit.statement import Statement, draw_up
from digline.clients.client import Client
from digline.clients.folder import run_number
from digline.display import numbers
from digline.display.progress import progress
from digline.display.wording import calling_cases, check_locale
from digline.errors import DiglineError
from digline.files import StrPath, typed_path, write_atomically
from digline.reporting.branding import Branding, brand
from digline.reporting.document import Section, templates
from digline.reporting.export import check_destination
from digline.reporting.names import assign_letters
from digline.reporting.page import describe_page
from digline.reporting.stamp import Stamp, digest_wording, sealed
from digline.reporting.statement.content import (
    describe_answer,
    describe_blocked,
    describe_term,
    name_period,
)
from digline.reporting.statement.events import list_events
from digline.reporting.timelines import describe_trend
from digline.reporting.words import Words
from digline.version import __version__


@progress("Writing the statement")
def statement(
    client: Client | StrPath,
    period: str,
    path: StrPath,
    *,
    suite: str | None = None,
    full: bool = False,
    locale: str | None = None,
) -> Path:
    """Write the statement for a period: one HTML file that needs nothing else.

    It gives each commitment in each month and pooled, the trend, and who approved what changed.

    Parameters
    ----------
    client
        A client's folder, or the consultant's copy.
    period
        A month, quarter, half or year: "2026-07", "2026-Q3", "2026-H2" or "2026".
    path, full, locale
        As for `report`. A full statement has the real names and the written reasons.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> import digline as dl, pandas as pd, tempfile
    >>> client = dl.Client.init(tempfile.mkdtemp(), name="Acme")
    >>> run = dl.load(pd.DataFrame({"case_id": ["a", "b"], "score": [1, 1]}))
    >>> stored = client.add(run, "screening", date="2026-06-30")
    >>> reference = client.promote(by="Demo approver")
    >>> stored = client.add(run, "screening", date="2026-07-31")
    >>> "July 2026" in dl.statement(client, "2026-07", client.path / "july.html").read_text("utf-8")
    True
    """
    path = typed_path(path)
    check_destination(path, full=full)
    store = (client if isinstance(client, Client) else Client(client)).store(suite)
    drawn = draw_up(store, Period.parse(period), datetime.now(UTC).date(), travelling=not full)
    if full and all(run.redacted for run in drawn.runs or drawn.sources):
        raise DiglineError(
            "A full statement needs the client's data. Make it where the client's private/ folder "
            "is, or ask for the redacted one."
        )
    write_atomically(path, render(drawn, full=full, locale=locale), private=full)
    return path


def render(drawn: Statement, *, full: bool, locale: str | None) -> str:
    """The whole page, with its seal."""
    body, branding, words = _render_body(drawn, full, locale)
    title = words("statement.title", period=name_period(drawn.period, words))
    about = describe_page(branding, words, title, _stamp(drawn, words.locale), full=full)
    page = templates().get_template("page.html.j2")
    return sealed(page.render(nb=[Markup(body)], resources={"page": about}))


def preview(drawn: Statement) -> Section:
    """The redacted statement, for a notebook."""
    body, branding, _ = _render_body(drawn, False, None)
    return Section(body, branding.colour)


def _render_body(drawn: Statement, full: bool, locale: str | None) -> tuple[str, Branding, Words]:
    reference = drawn.terms[-1].reference[0].header
    rules = (drawn.runs[-1].header if drawn.runs else reference).rules.overlaid(reference.rules)
    branding = brand(reference, rules, locale and check_locale(locale))
    letters = {} if full else assign_letters([run for t in drawn.terms for run in t.reference])
    words = Words(branding.locale, branding.labels, not full, letters)
    with calling_cases(branding.labels.item, branding.labels.items):
        return _fill(drawn, branding, words), branding, words


def _fill(drawn: Statement, branding: Branding, words: Words) -> str:
    return (
        templates()
        .get_template("statement.html.j2")
        .render(
            t=words,
            logo=branding.logo,
            period=name_period(drawn.period, words),
            made=numbers.day(drawn.made, words.locale),
            answer=describe_answer(drawn, words),
            terms=[describe_term(term, drawn, words) for term in drawn.terms],
            blocked=describe_blocked(drawn, words),
            trends=[
                describe_trend(trend, words) | {"kind": kind, "number": term.approval.record.number}
                for term in drawn.terms
                for kind, trend in term.trends.items()
                if trend
            ],
            events=list_events(drawn, words),
            digests=[
                *(
                    (words("statement.release", number=t.approval.record.number), t.approval.digest)
                    for t in drawn.terms
                ),
                *(
                    (f"{words.day(run.header.time)} · {run.header.id}", run.header.digest)
                    for run in drawn.runs
                ),
            ],
            version=__version__,
        )
    )


def _stamp(drawn: Statement, locale: str) -> Stamp:
    store, last = drawn.store, drawn.store.approvals[-1]
    runs = {str(run.header.id): str(run.header.digest) for run in drawn.sources}
    return Stamp(
        version=2,
        wording=digest_wording(),
        client_id=store.folder.config.id,
        suite=store.suite,
        runs=tuple(sorted(runs.items())),
        approval=(last.record.number, last.digest),
        labels=tuple(sorted(drawn.labellings)),
        withdrawals=tuple(each.digest for each in store.withdrawals),
        missing=tuple(each.id for each in drawn.missing),
        last_run=max(map(run_number, store.ever)),
        period=drawn.period.name,
        made=drawn.made,
        locale=locale,
    )
