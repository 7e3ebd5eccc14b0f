"""The runs that a contract is written for, beside their suite's current release."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from digline.analysis.gate import Comparison
from digline.clients.client import Client
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.widgets.parts.saving import suite_of


class Release:
    """What the client's folder held when it was read. Without one, what the runs' headers say."""

    def __init__(self, runs: Sequence[Run], client: Client | None) -> None:
        self.runs, self.client, self.suite = list(runs), client, suite_of(runs, client)
        header = runs[0].header
        self.reference = self.runs if header.approval else []
        self.rules = header.rules
        """Today's."""
        if client:
            self.rules = client.run(self.suite, header.id).header.rules
            store = client.store(self.suite).uncorrected()  # as it was measured at acceptance
            current = store.approvals[-1] if store.approvals else None
            self.reference = store.reference(current, travelling=False) if current else []

    @property
    def number(self) -> int | None:
        approval = self.reference[0].header.approval if self.reference else None
        return approval.number if approval else None

    @property
    def holds_runs(self) -> bool:
        """Whether the runs under test are among those that were approved."""
        approved = {run.header.digest for run in self.reference}
        return all(run.header.digest in approved for run in self.runs)

    @property
    def has_todays_rules(self) -> bool:
        """Whether it froze today's rules, apart from the commitments."""
        frozen = self.reference[0].header.rules
        return frozen == self.rules.model_copy(update={"commitments": frozen.commitments})

    @cached_property
    def gate(self) -> Comparison | None:
        """The last run under test against the release, unless it is part of it."""
        if self.client and self.reference and not self.holds_runs:
            with suppress(DiglineError):  # a promotion then says why
                current = self.client.references(self.suite)[-1]
                return self.client.compare(self.suite, self.runs[-1].header.id, reference=current)
        return None
