"""`digline init`."""

from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.printing import show
from digline.display.shell import quote
from digline.display.view import View


@click.command("init")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="The client's name (default: the folder's).")
@click.option("--locale", default="en", metavar="CODE", help="The language of reports: en or it.")
@click.option("--own-data", is_flag=True, help="The data is yours, so case ids need not be hidden.")
@folder_option
def command(
    *, directory: Path, name: str | None, locale: str, own_data: bool, folder: Path
) -> None:
    """Make a client's folder, with its key."""
    from digline.clients.creation import init
    from digline.clients.folder import KEY_VARIABLE, PRIVATE

    init(folder / directory, name, locale, own_data)
    place = directory if folder == Path.cwd() else folder / directory
    show(
        View(
            title=f"Made the client's folder {place}.",
            lines=[
                f"Back up {place / PRIVATE / 'key'}. Without it, no new run can be matched to a "
                f"reference. In CI, set {KEY_VARIABLE} to its content.",
                f"That key and all the client's text stay in {PRIVATE}/, which git ignores.",
            ],
            step="Store results that you have, or run the system on a file of cases.",
            how=[
                f"digline -C {quote(str(place))} import FILE --suite NAME",
                f"digline -C {quote(str(place))} run --suite NAME --cases FILE --command CMD",
            ],
        )
    )
