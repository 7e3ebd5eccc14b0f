"""Choosing what to compare, for the command line and the notebooks alike."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from digline.analysis.gate import Comparison, compare
from digline.analysis.pooling import with_retests
from digline.errors import DiglineError
from digline.files import split_source
from digline.readers.options import ReadOptions
from digline.runs.redaction import numbered_names, redact
from digline.runs.run import Run

if TYPE_CHECKING:
    from digline.clients.client import Client

_NUMBERED = re.compile(r"(check|column) [0-9]+")


def _read(name: str, options: ReadOptions) -> Run:
    from digline.readers.loading import read_one  # stored runs need none of the readers

    return read_one(name, options)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A reference and a candidate: stored in a client's suite, or else loose files."""

    client: Client | None = None
    suite: str | None = None
    reference: int | tuple[str, ...] | None = None
    """An approved reference by its number (None for the current one), or runs to pool."""
    candidate: str | None = None
    """A stored run (None for the latest since the acceptance), or a file."""
    pooled: tuple[str, ...] = ()
    """Further stored runs, which are pooled with the candidate."""
    retests: str | None = None
    """A file of further samples of the candidate."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `digline.compare`, such as `positive`."""
    loaded: dict[str, Run] = field(default_factory=dict)
    """The loose runs that have been read, by name."""

    @property
    def files(self) -> list[Path]:
        """The paths of the loose files."""
        names = (*self.reference, self.candidate) if isinstance(self.reference, tuple) else ()
        names = (*(() if self.client else names), self.retests)
        return [split_source(name)[0] for name in names if name]

    def open(self, name: str | None, *, travelling: bool = False) -> Run:
        """The run of this name."""
        if self.client:
            return self.client.run(self.suite, name, travelling=travelling)
        assert name is not None
        if name not in self.loaded:
            self.loaded[name] = _read(name, self.reading)
        return self.loaded[name]

    def open_reference(self, *, travelling: bool = False) -> list[Run]:
        """The runs of the reference."""
        if self.client and not isinstance(self.reference, tuple):
            return self.client.reference(self.suite, self.reference, travelling=travelling)
        if not (self.reference and isinstance(self.reference, tuple)):
            raise DiglineError(
                "There is one run, and nothing to compare it with. Set `reference` and `candidate` "
                "to two results files or, in a client's folder, promote a run and import the next."
            )
        return [self.open(name, travelling=travelling) for name in self.reference]

    def compare(self, *, travelling: bool = False, keep: Collection[str] = ()) -> Comparison:
        """The comparison; with `travelling`, of what may travel, and what `redact` is to `keep`."""
        if self.client and not isinstance(self.reference, tuple):
            settings = {**self.settings, "retests": self._read_retests()}
            run = [str(self.candidate), *self.pooled] if self.pooled else self.candidate
            return self.client.compare(
                self.suite, run, self.reference, travelling=travelling, **settings
            )
        runs = self._with_real_names()._open_all(travelling)
        if len({bool(run.header.digest) for run in runs}) > 1:
            raise DiglineError(
                "One file is a stored run, whose cases have pseudonyms, and the other is not. "
                "Store it with `digline import`, then use `digline compare --suite`."
            )
        if retests := self._read_retests():
            runs[-1] = with_retests(runs[-1], retests)
        if travelling:
            from digline.clients.sharing.disclosure import spellings

            positive = self.settings.get("positive")
            classes = () if positive is None else spellings([str(positive)])
            runs = redact(runs, classes=classes, keep=keep)
        return compare(runs[:-1], runs[-1], **self.settings)

    def _open_all(self, travelling: bool) -> list[Run]:
        reference = self.open_reference(travelling=travelling)
        return [*reference, self.open(self.candidate, travelling=travelling)]

    def _with_real_names(self) -> Selection:
        """Redacted output calls a column "column 2". An option that is pasted from it must work."""
        reading = self.reading
        numbered = frozenset(filter(_NUMBERED.fullmatch, reading.names))
        if not numbered:
            return self
        lenient = replace(self, reading=replace(reading, optional=numbered), loaded={})
        real = numbered_names(lenient._open_all(False))
        said = {
            option: tuple(real.get(name, name) for name in getattr(reading, option))
            for option in ("higher", "lower", "ignore")
        }
        return replace(self, reading=ReadOptions.of(reading.columns, **said), loaded={})

    def _read_retests(self) -> Run | None:
        if self.retests is None:
            return None
        from digline.clients.store.columns import recall

        known = recall(self.client.store(self.suite)) if self.client else None
        return _read(
            self.retests, known.overlaid(self.reading) if known is not None else self.reading
        )

    def passed_over(self, comparison: Comparison) -> list[str]:
        """Sentences on the runs, and the reference, that somebody may have expected instead."""
        if self.client is None:
            return []
        store, approval = self.client.store(self.suite), comparison.reference[0].header.approval
        said = []
        if self.reference is None and approval and approval.number < len(store.approvals):
            said.append(
                f"This run is held to reference {approval.number}, which was in force when it was "
                f"measured. For today's, add --reference {len(store.approvals)}."
            )
        own = (each for each in store.records if each.id == comparison.candidate.header.id)
        if any(map(store.timeline.predates_acceptance, own)):
            said.append(
                "This run was measured before the first accepted one, so it counts in no "
                "statement, trend or portfolio."
            )
        if self.candidate is not None:
            return said
        unstored = "The retests are not stored. Keep them with `digline import FILE --retests`."
        later = store.passed_over(str(comparison.candidate.header.id))
        return [*said, *later, *[unstored] * bool(self.retests)]
