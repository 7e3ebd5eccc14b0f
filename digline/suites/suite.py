"""A suite: cases, checks and a target, run into a Run."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import pandas as pd

from digline.analysis.gate import Comparison, compare
from digline.clients.client import Client
from digline.clients.config import validated
from digline.clients.suite_plan import RunPlan
from digline.errors import DiglineError
from digline.files import StrPath
from digline.readers.names import class_name
from digline.runs.rules import Rules
from digline.runs.run import Run
from digline.suites import setup_file
from digline.suites.cases.files import CaseSource
from digline.suites.checks.base import Check, is_model
from digline.suites.definition import Definition
from digline.suites.endpoints.base import Origin
from digline.suites.endpoints.factory import EndpointLike, endpoint_spec, variant
from digline.suites.runner.execution import Calls, Compare, Execution
from digline.suites.runner.journal import Journal
from digline.suites.runner.matrix import Matrix
from digline.suites.runner.pool import Pool

if TYPE_CHECKING:
    from digline.suites.production.capture import Capture
    from digline.suites.production.drafts import Drafts

CheckLike = str | Mapping[str, Any] | Callable[..., Any]


class Options(TypedDict, total=False):
    """The keys of suite.toml's `[run]`; None leaves one as it is."""

    samples: int | None
    judge_samples: int | None
    concurrency: int | None
    timeout: float | None
    retries: int | None
    max_calls: int | None
    max_cost: float | None
    max_reply_mb: float | None
    confirm: bool | None


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A run keeps many small objects, and searching them for cycles took 40% of its time.

    The collector stays on, since the user's code runs meanwhile.
    """
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Suite:
    """Cases, checks and a target. `Suite.load` reads one from a client's folder.

    After an interruption or a cap, the same call resumes; `fresh=True` starts again instead.

    Parameters
    ----------
    cases
        A file, which is read anew for each run, a DataFrame or a list of dicts.
    target, judge
        A function (sync or async), a command, an address, or a table as in the setup file.
    checks
        By name: a type, a table with `type` and `value`, a function, or a pydantic model.
    hosts
        Those that may see payload, beside this machine.
    positive
        The class whose precision and recall matter.
    **options
        As in suite.toml's `[run]`. Each method that makes calls takes them too.

    Examples
    --------
    >>> cases = [{"input": "a", "expected": "A"}, {"input": "b", "expected": "C"}]
    >>> Suite(cases, str.upper).run().verdicts["status"].tolist()
    ['pass', 'fail']
    """

    def __init__(
        self,
        cases: CaseSource | None,
        target: EndpointLike | None = None,
        *,
        checks: Mapping[str, CheckLike] | None = None,
        judge: EndpointLike | None = None,
        hosts: Iterable[str] = (),
        positive: object = None,
        **options: Unpack[Options],
    ) -> None:
        listed = (hosts,) if isinstance(hosts, str) else tuple(hosts)
        reusable = isinstance(cases, str | os.PathLike | pd.DataFrame | Sequence | None)
        definition = Definition(
            cases=cases if reusable else list(cases),  # type: ignore[arg-type]
            target=None if target is None else endpoint_spec(target, "target"),
            judge=None if judge is None else endpoint_spec(judge, "judge"),
            checks=_checks(checks),
            plan=RunPlan(),
            origin=Origin("The suite", Path.cwd(), listed),
            rules=Rules() if positive is None else Rules(positive=class_name(positive)),
        )
        self._definition = replace(definition, plan=definition.planned(options))
        self._journal = Journal()
        self.announce: Callable[[Calls], object] | None = None
        """Told the count of calls before they start."""

    @classmethod
    def load(
        cls,
        folder: StrPath | Client,
        suite: str,
        *,
        cases: CaseSource | None = None,
        target: EndpointLike | None = None,
        judge: EndpointLike | None = None,
        checks: Mapping[str, CheckLike] | None = None,
    ) -> Self:
        """The suite in a client's folder, which stores its runs. Arguments replace its parts."""
        client = folder if isinstance(folder, Client) else Client(folder)
        loaded = cls(cases, target, judge=judge, checks=checks)
        loaded._definition = setup_file.definition_in(client, suite, loaded._definition)
        return loaded

    def calls(self, **options: Unpack[Options]) -> Calls:
        """How many calls a run would make, without making any.

        Returns
        -------
        Calls
            The counts of `cases`, and of calls to the `target` and to the `judge`.
        """
        execution = Execution(self._definition, None)
        self._definition.open_target(self._definition.target, execution.tasks)
        return execution.calls(self._definition.planned(options))

    def run(self, *, fresh: bool = False, **options: Unpack[Options]) -> Run:
        """Ask the target about each case, and judge its replies.

        Returns
        -------
        Run
            Stored, if the suite is in a client's folder.
        """
        return self._run(None, fresh, options)

    def gate(
        self,
        reference: Run | Sequence[Run] | None = None,
        *,
        fresh: bool = False,
        **options: Unpack[Options],
    ) -> Comparison:
        """Run, retest the doubtful failures, and compare with the reference.

        `reference` defaults to the current one in the client's folder.

        Returns
        -------
        Comparison
            Its `candidate` is the new run.
        """
        against: Compare
        if reference is not None:
            against = partial(compare, reference)
        else:
            home = self._definition.need_home("A gate with no `reference`")
            if not home.client.references(home.name):
                raise DiglineError(
                    f"The suite {home.name!r} has no reference to compare with. Run it without "
                    f"the gate, then `digline promote --suite {home.name} --by NAME`."
                )
            against = partial(home.client.compare, home.name)
        return against(self._run(against, fresh, options))

    def assert_not_worse(
        self, reference: Run | Sequence[Run] | None = None, **options: Unpack[Options]
    ) -> None:
        """`gate` as a test's one line. It fails unless the outcome is `not_worse`."""
        __tracebackhide__ = True
        # Test logs travel, and pytest prints the variables of the frames that it is given.
        try:
            comparison = self.gate(reference, **options).redacted()
        except DiglineError as refusal:
            raise DiglineError(str(refusal)) from None
        if comparison.outcome != "not_worse":
            raise AssertionError(repr(comparison))

    def rejudge(
        self, run: Run | str | None = None, *, fresh: bool = False, **options: Unpack[Options]
    ) -> Run:
        """Judge a run's stored outputs under today's checks, without calling the target.

        `run` may be the id of a stored run, and defaults to the latest.

        Returns
        -------
        Run
            A new run, with the time of the old one.
        """
        if not isinstance(run, Run):
            home = self._definition.need_home("Finding a stored run")
            run = home.client.run(home.name, run)
        execution = Execution(self._definition, self.announce)
        with self._pool("rejudge", fresh, options) as pool:
            return self._definition.store(execution.rejudge(pool, run))

    def matrix(
        self,
        models: Mapping[str, EndpointLike] | Sequence[str] | None = None,
        *,
        required: float = 1.0,
        reference: str | Run | Sequence[Run] | None = None,
        margin: float | None = None,
        fresh: bool = False,
        **options: Unpack[Options],
    ) -> Matrix:
        """Run the suite on several models, under one judge.

        Parameters
        ----------
        models
            Targets by name, or names of the provider's models. Default: the setup's `[models]`.
        required
            The share of a group that must pass for it to qualify.
        reference, margin
            For the ranking, as in `digline.rank`. The reference may be a model's name. It defaults
            to the suite's own or, where there is none, to the first model.

        Returns
        -------
        Matrix
            Each model's run, which groups of cases qualify on it, and the `ranking`.
        """
        definition = self._definition
        given = definition.models if models is None else models
        if not isinstance(given, Mapping):
            given = {name: definition.models.get(name, {}) for name in given}
        if not given:
            raise DiglineError("A matrix needs models. Add [models.NAME] tables to the setup file.")
        if not 0 < required <= 1:
            raise DiglineError(f"`required` must be above 0 and at most 1; got {required}.")
        if isinstance(reference, str) and reference not in given:
            raise DiglineError(f"`reference` must be one of {', '.join(given)}; got {reference!r}.")
        validated(Rules, {"margin": margin}, "The options")
        execution = Execution(definition, self.announce)
        specs = {
            n: variant(definition.target, n, each, f"Model {n!r}") for n, each in given.items()
        }
        targets = {n: definition.open_target(spec, execution.tasks) for n, spec in specs.items()}
        with self._pool("matrix", fresh, options) as pool:
            execution.approve(execution.calls(pool.plan, len(targets)), pool.plan)
            runs = {}
            for name, target in targets.items():
                pool.scope = name
                run = execution.sample(pool, target)
                runs[name] = replace(run, header=replace(run.header, kind="matrix"))
            stored = {name: definition.store(run) for name, run in runs.items()}
        first, home = next(iter(runs)), definition.home
        if reference is None and home and home.client.references(home.name):
            reference = home.client.reference(home.name, like=runs[first])
        against = [reference] if isinstance(reference, Run) else reference or first
        return Matrix(runs=stored, required=required, reference=against, margin=margin)

    def capture(
        self,
        log: StrPath,
        *,
        fields: Mapping[str, str] | None = None,
        paraphrase: bool = False,
        date: object = None,
        fresh: bool = False,
        **options: Unpack[Options],
    ) -> Capture:
        """Check a production log (JSON Lines or CSV), and make drafts of its failures.

        `fields` gives the dotted paths of nested fields, as in `{"output": "result.text"}`.
        `date`, such as "2026-03-31", dates the run; the default is the log's last time, or now.

        Returns
        -------
        Capture
            The `run`, and the counts of `records`, of `failed` ones and of new `drafts`.
        """
        from digline.readers.dates import as_time
        from digline.suites.production.capture import capture
        from digline.suites.production.log import Log

        time = None if date is None else as_time(date)
        with self._pool("capture", fresh, options) as pool:
            return capture(
                self._definition, pool, Log(log, fields or {}), paraphrase=paraphrase, time=time
            )

    @property
    def drafts(self) -> Drafts:
        """The draft cases that captures made: `pending()`, `accept(id)` and `reject(id)`."""
        from digline.suites.production.drafts import Drafts

        return Drafts(self._definition.need_home("Keeping drafts"))

    @_collecting_seldom()
    def _run(self, against: Compare | None, fresh: bool, options: Options) -> Run:
        execution = Execution(self._definition, self.announce)
        target = self._definition.open_target(self._definition.target, execution.tasks)
        home = self._definition.home
        # An address may have been redeployed since, and a run beside a reference is a candidate.
        candidate = target.spec.url and home and home.client.references(home.name)
        target.resumable = bool(target.release) or not (against or candidate)
        with self._pool("run", fresh, options) as pool:
            if not target.resumable:
                pool.resuming = "Running again asks the target afresh, as it has no `version`."
            execution.approve(execution.calls(pool.plan), pool.plan)
            return self._definition.store(execution.sample(pool, target, against))

    @contextmanager
    def _pool(self, work: str, fresh: bool, options: Options) -> Iterator[Pool]:
        plan, home = self._definition.planned(options), self._definition.home
        journal = Journal(home.private / f"journal-{work}.jsonl") if home else self._journal
        with journal.session(fresh=fresh):
            yield Pool(plan, journal)

    def __repr__(self) -> str:
        home = self._definition.home
        return f"Suite({home.name!r})" if home else "Suite(...)"


def _checks(given: Mapping[str, CheckLike] | None) -> dict[str, Check]:
    if given is not None and not isinstance(given, Mapping):
        raise DiglineError('`checks` must be a dict by name, such as {"valid": "json"}.')
    checks = {}
    for name, check in (given or {}).items():
        if isinstance(check, str):
            check = {"type": check}
        elif callable(check):
            check = {"type": "json_schema" if is_model(check) else "python", "value": check}
        checks[name] = validated(Check, check, f"Check {name!r}")
    return checks
