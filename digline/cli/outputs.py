"""Printing a comparison, writing it for CI, and exiting with the gate's code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digline.cli.printing import show
from digline.cli.selection import compare, kept_in_a_log, may_show_names, warn_of_positive
from digline.files import write_atomically

if TYPE_CHECKING:
    from digline.clients.selection import Selection

_FILE = click.Path(dir_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    json: bool = False
    markdown: Path | None = None
    junit: Path | None = None
    retest_ids: Path | None = None

    def finish(self, selection: Selection) -> None:
        """Compare, print, write the files, and exit. Only a person's terminal gets real names."""
        self._check_targets(selection)
        named = may_show_names(selection) and not self.json
        keep = () if self.json else kept_in_a_log(selection)
        comparison = compare(selection, travelling=not named, keep=keep)
        if self.retest_ids:
            own = comparison if named else compare(selection, travelling=False)
            write_atomically(
                self.retest_ids, "".join(f"{each}\n" for each in own.retest), private=True
            )
            click.echo(
                f"{self.retest_ids} holds real case ids, so keep it with the data.", err=True
            )
        if self.json or self.markdown or self.junit:
            from digline.cli import ci_formats

            safe = comparison.redacted()
            warn_of_positive(selection)
            if self.markdown:
                write_atomically(self.markdown, ci_formats.markdown(safe))
            if self.junit:
                write_atomically(self.junit, ci_formats.junit(safe))
            if self.json:
                click.echo(ci_formats.as_json(safe))
        passed_over = selection.passed_over(comparison)
        if not self.json:
            view = comparison._view()  # that another run was meant matters more than any figure
            show(replace(view, lines=[*passed_over, *view.lines]))
        elif passed_over:
            click.echo("\n".join(passed_over), err=True)
        raise click.exceptions.Exit(comparison.exit_code)

    def _check_targets(self, selection: Selection) -> None:
        inputs = {file.resolve() for file in selection.files}
        targets = [path.resolve() for path in (self.markdown, self.junit, self.retest_ids) if path]
        special = any(path.exists() and not path.is_file() for path in targets)
        if special or len(set(targets) - inputs) < len(targets):
            raise click.UsageError(
                "--markdown, --junit and --retest-ids each need an ordinary file of their own."
            )
        if self.retest_ids:
            from digline.clients.folder import refuse_exposed

            refuse_exposed(self.retest_ids)


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the outputs for CI, as its one parameter `outputs`."""

    @click.option("--json", is_flag=True, help="Print the result as JSON, with no client text.")
    @click.option(
        "--markdown", type=_FILE, metavar="FILE", help="Write a summary, with no client text."
    )
    @click.option(
        "--junit", type=_FILE, metavar="FILE", help="Write JUnit XML, with no client text."
    )
    @click.option(
        "--retest-ids",
        type=_FILE,
        metavar="FILE",
        help="Write the ids of the cases worth asking again.",
    )
    @wraps(command)
    def writing(**given: Any) -> None:
        outputs = Outputs(**{each.name: given.pop(each.name) for each in fields(Outputs)})
        command(outputs=outputs, **given)

    return writing
