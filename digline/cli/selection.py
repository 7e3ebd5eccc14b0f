"""What `compare` and `report` look at: two files, or a suite in a client's folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from digline.cli.columns import read_options
from digline.cli.options import folder_option
from digline.errors import DiglineError

if TYPE_CHECKING:
    from digline.analysis.gate import Comparison
    from digline.clients.selection import Selection
    from digline.readers.options import ReadOptions

# The options that are keywords of digline.compare.
_SETTINGS = ("positive", "alpha", "strict", "margin", "new_cases")


def interactive() -> bool:
    """Whether a person reads the output. Anything else may be a CI log."""
    return sys.stdout.isatty() and not os.environ.get("CI")


def _in_a_perimeter(selection: Selection) -> bool:
    from digline.clients.folder import find_root

    folder = click.get_current_context().params["folder"]
    return bool(selection.client or any(map(find_root, [folder, *selection.files])))


def may_show_names(selection: Selection) -> bool:
    """Real names print to a person's terminal and, outside CI, for files that no client owns."""
    return interactive() or not (os.environ.get("CI") or _in_a_perimeter(selection))


def kept_in_a_log(selection: Selection) -> set[str]:
    """Of loose files, a log names an unread column, since the remedy is pasted, and plain ids."""
    if selection.client:
        return set()
    return {"column"} if _in_a_perimeter(selection) else {"column", "case"}


def compare(selection: Selection, *, travelling: bool, keep: Collection[str] = ()) -> Comparison:
    """Compare, with messages that name no more than the reader of the output may see."""
    from digline.readers.log_safety import for_a_log

    if not may_show_names(selection):
        with for_a_log(selection.reading.names):
            return selection.compare(travelling=travelling, keep=keep)
    try:
        return selection.compare(travelling=travelling)
    except DiglineError:
        if travelling and not selection.client:
            selection.compare()  # the same refusal, with real names
        raise


def warn_of_positive(selection: Selection) -> None:
    """A class that is named on the command line shows in what travels."""
    if (positive := selection.settings.get("positive")) is not None:
        click.echo(f"The class {positive!r} is named in the output, as you chose it.", err=True)


suite_option = click.option(
    "--suite", metavar="S", help="The suite in a client's folder (default: the only one)."
)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the ways to choose a comparison, as its one parameter `selection`."""

    @click.argument("files", nargs=-1, metavar="[REFERENCE CANDIDATE]")
    @suite_option
    @click.option(
        "--run",
        multiple=True,
        metavar="ID",
        help="A stored run (default: the latest). Several are pooled.",
    )
    @click.option("--reference", type=int, metavar="N", help="An earlier reference, by number.")
    @click.option("--positive", metavar="CLASS", help="The class whose precision and recall count.")
    @click.option(
        "--alpha", type=float, metavar="X", help="The allowed rate of false alarms (0.05)."
    )
    @click.option(
        "--strict", is_flag=True, default=None, help="Block if any case went from pass to fail."
    )
    @click.option(
        "--margin",
        type=float,
        metavar="X",
        help="Allow an overall loss of up to X, such as 0.02 for two points.",
    )
    @click.option("--retests", metavar="FILE", help="The results of asking some cases again.")
    @click.option(
        "--new-cases",
        is_flag=True,
        default=None,
        help="The candidate has other cases, as from production.",
    )
    @read_options
    @folder_option
    @wraps(command)
    def selecting(**given: Any) -> None:
        settings = {name: given.pop(name) for name in _SETTINGS}
        mine = ("files", "suite", "run", "reference", "reading", "folder")
        selection = _select(settings, *map(given.pop, mine))
        command(selection=replace(selection, retests=given.pop("retests")), **given)

    return selecting


def _select(
    settings: dict[str, Any],
    files: tuple[str, ...],
    suite: str | None,
    run: tuple[str, ...],
    reference: int | None,
    reading: ReadOptions,
    folder: Path,
) -> Selection:
    from digline.clients.folder import find_root
    from digline.clients.selection import Selection

    if files:
        if len(files) != 2 or (suite, run, reference) != (None, (), None):
            raise click.UsageError(
                "Give two files, REFERENCE and CANDIDATE, or else --suite S with --run and "
                "--reference to choose among what is stored."
            )
        return Selection(
            reference=files[:1], candidate=files[1], reading=reading, settings=settings
        )
    from digline.clients.client import Client

    if reading.columns:
        raise click.UsageError("--column describes files. Give it to `digline import`.")
    if suite is None and not find_root(folder):
        raise click.UsageError(
            "Give two files, REFERENCE and CANDIDATE, or --suite S in a client's folder."
        )
    client = Client(folder)
    suite = client.pick_suite(suite)
    if reading:
        said = client.remember(
            suite, higher=reading.higher, lower=reading.lower, ignore=reading.ignore
        )
        click.echo(said, err=True)
    return Selection(
        client=client,
        suite=suite,
        reference=reference,
        candidate=run[0] if run else None,
        pooled=run[1:],
        settings=settings,
    )
