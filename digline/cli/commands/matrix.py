"""`digline matrix`."""

from pathlib import Path
from typing import Any

import click

from digline.cli.printing import show
from digline.cli.running import (
    calling_options,
    explain_errors,
    open_suite,
    samples_option,
)
from digline.cli.selection import interactive


@click.command("matrix")
@click.argument("models", nargs=-1)
@click.option(
    "--required",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    metavar="SHARE",
    help="The share of a group that must pass (default: 1).",
)
@click.option(
    "--reference",
    metavar="MODEL",
    help="Rank against this model (default: the suite's reference, or else the first model).",
)
@click.option(
    "--margin", type=float, metavar="X", help="The most that a model may lose, such as 0.02."
)
@samples_option
@calling_options
def command(*, folder: Path, suite: str, models: tuple[str, ...], **options: Any) -> None:
    """Find which model is good enough for each group of cases.

    MODELS default to all the [models.NAME] tables of the suite's setup file.
    """
    import matplotlib

    from digline.clients.client import Client
    from digline.display.charts.canvas import svg
    from digline.files import write_atomically
    from digline.suites.setup_file import private_folder

    matrix = open_suite(folder, suite).matrix(models or None, **options)
    show(matrix if interactive() else matrix.redacted())
    for run in matrix.runs.values():
        explain_errors(run)
    client = Client(folder)
    matplotlib.use("agg")  # the default on a desktop would start Tk
    click.echo()
    for name, result in {"matrix": matrix, "ranking": matrix.ranking}.items():
        if result is not None:
            chart = private_folder(client, suite) / f"{name}.svg"
            write_atomically(chart, svg(result.plot().figure), private=True)  # type: ignore[arg-type]
            click.echo(f"Chart: {chart.relative_to(client.path)}")
