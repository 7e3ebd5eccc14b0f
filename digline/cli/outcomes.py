"""What stored runs give now, after a command that brought or changed them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from digline.display.shell import for_suite
from digline.display.view import View
from digline.errors import DiglineError

if TYPE_CHECKING:
    from digline.clients.client import Client


def with_outcomes(view: View, client: Client, suite: str, ids: Collection[str]) -> View:
    """The view with the outcome of the latest of these runs, and a step to the gravest.

    Each is held to the reference that was in force when it was measured.
    """
    from digline.analysis.gate.findings import GRAVITY
    from digline.clients.audit.timeline import HORIZON
    from digline.clients.comparing import compare_alone

    store = client.store(suite)
    found: list[tuple[int, int, str, str, str]] = []
    timeline, open_run = store.timeline, store.opener(travelling=True)
    for run in [each for each in timeline.measurements if each.id in ids][-HORIZON:]:
        if not (approval := timeline.in_force(run)):
            continue
        with suppress(DiglineError):  # `compare` says why a run cannot be compared
            comparison = compare_alone(store, approval, run, open_run)
            outcome = comparison.outcome
            why = "" if outcome == "not_worse" else f" {comparison.findings[0].text()}"
            line = f"Run {run.id} of {run.time:%Y-%m-%d} is {outcome.replace('_', ' ')}.{why}"
            options = f"--run {run.id} " * (not store.latest().is_surely(run.id))
            if approval is not timeline.held_to(run):
                options = f"--run {run.id} --reference {approval.record.number}"
            found.append((GRAVITY.index(outcome), len(found), line, run.id, options))
    if not found:
        return view
    found.sort(reverse=True)
    *_, id, options = found[0]
    return replace(
        view,
        lines=[found[0][2], *view.lines, *(each[2] for each in found[1:])],
        step=f"Compare run {id} with the reference.",
        how=[for_suite("compare", suite, options), *(x for x in view.how if "digline label" in x)],
    )
