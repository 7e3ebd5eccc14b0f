"""`digline compare`."""

import click

from digline.cli.outputs import Outputs, output_options
from digline.cli.selection import Selection, selection_options


@click.command("compare")
@selection_options
@output_options
def command(*, selection: Selection, outputs: Outputs) -> None:
    """Tell whether a run is worse than its reference.

    Give two files, or --suite S in a client's folder for the latest run against the current
    reference. Exit codes: 0 not worse, 1 worse, 2 bad input or a refusal, 3 inconclusive.
    """
    outputs.finish(selection)
