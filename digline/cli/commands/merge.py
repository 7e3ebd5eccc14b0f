"""`digline merge`."""

from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.printing import show
from digline.display.view import View


@click.command("merge")
@folder_option
def command(*, folder: Path) -> None:
    """Resolve git's conflicts after two branches both promoted.

    Run it while the merge or the rebase is stopped. The approval that was made last is in force.
    The other is kept beside it, with its signature, and `digline log` lists both.
    """
    from digline.clients.approvals.merging import merge
    from digline.clients.folder import Folder

    lines = merge(Folder(folder))
    step = "Add the suite's folder in git, finish the merge, and check the result."
    merged = View(title="Merged the approvals.", lines=lines, step=step, how=["digline verify"])
    show(merged if lines else View(title="Nothing to merge."))
