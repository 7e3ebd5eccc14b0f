"""What a reader found in a source, and how that is told."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from digline.display import numbers
from digline.runs.run import Run


@dataclass(frozen=True)
class Contents:
    """The runs of one source, each built when it is called. An only run may be called ""."""

    format: str
    runs: Mapping[str, Callable[[], Run]]
    read_as: Sequence[str] = ()
    """How each column that is not called by our name was read."""
    private: Sequence[str] | None = field(default=None, repr=False)
    """The columns kept as payload, where the source has columns."""


class Loaded(dict[str, Run]):
    """Runs by name, with an account of how they were read."""

    def __init__(self, runs: Mapping[str, Run], sources: Sequence[Contents | str]) -> None:
        """`sources` has the contents of each file, or its name if it held no results."""
        super().__init__(runs)
        self._sources = [each for each in sources if isinstance(each, Contents)]
        self._passed_over = [each for each in sources if isinstance(each, str)]

    def describe(self, *, names: bool = True) -> str:
        """What was understood: format, runs, cases, checks, samples, and what is kept private.

        Without `names`, runs and files are only counted, which makes the text fit for a log.
        """
        private = [name for source in self._sources for name in source.private or ()]
        if any(source.private is None for source in self._sources):
            private += [name for run in self.values() for name in run.payload["field"].unique()]
        lines = [f"Format: {_listed([source.format for source in self._sources])}"]
        if read_as := [each for source in self._sources for each in source.read_as]:
            lines.append(f"Columns read: {_listed(read_as)}")
        if self._passed_over:
            files = _listed(self._passed_over) if names else len(self._passed_over)
            lines.append(f"Files passed over, with no results found: {files}")
        lines.append(f"Runs: {len(self)}")
        for at, (name, run) in enumerate(self.items(), 1):
            lines += _about(run, f"{name if names else at}: " if len(self) > 1 else "")
        return "\n".join([*lines, f"Kept private: {_listed(private) or 'nothing but the ids'}"])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _counted(count: int, noun: str) -> str:
    return f"{numbers.count(count)} {noun}{'s' * (count != 1)}"


def _about(run: Run, title: str) -> list[str]:
    samples = run.by_case()["samples"]
    fewest, most = (int(samples.min()), int(samples.max())) if len(samples) else (0, 0)
    lines = [
        f"  {title}{_counted(len(run.cases), 'case')}, {_counted(len(run.checks), 'check')}, "
        f"{f'{fewest} to ' * (fewest < most)}{_counted(most, 'sample')} of each case"
        f"{', unfinished' * (not run.header.finished)}"
    ]
    errors = (run.verdicts["status"] == "error").groupby(run.verdicts["check"], sort=False).sum()
    for check, count in errors.items():
        rule = run.header.rules.check(str(check))
        facts = [f"{rule.direction} is better" if rule.direction else "higher assumed better"]
        facts += [f"threshold {rule.threshold:g}"] if rule.threshold is not None else []
        facts += [f"{_counted(count, 'verdict')} in error"] if count else []
        lines.append(f"    {check}: {', '.join(facts)}")
    return lines
