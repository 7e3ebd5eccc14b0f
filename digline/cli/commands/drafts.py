"""`digline drafts`."""

from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.running import open_suite, suite_option
from digline.cli.selection import interactive


@click.command("drafts")
@click.argument("action", type=click.Choice(["list", "accept", "reject"]), default="list")
@click.argument("ids", nargs=-1)
@click.option("--input", metavar="TEXT", help="With accept: replace the input.")
@click.option("--context", metavar="TEXT", help="With accept: replace the context.")
@click.option("--expected", metavar="TEXT", help="With accept: the right answer.")
@click.option("--criteria", metavar="TEXT", help="With accept: what the judge should look for.")
@click.option("--group", metavar="NAME", help="With accept: the case's group.")
@suite_option
@folder_option
def command(
    *, folder: Path, suite: str, action: str, ids: tuple[str, ...], **edits: str | None
) -> None:
    """List, accept or reject the draft cases that captures made.

    The text of drafts is shown only on an interactive terminal.
    """
    from digline.display.view import printable

    if bool(ids) == (action == "list"):
        raise click.UsageError("accept and reject take the ids of drafts, and list takes none.")
    if action != "accept" and any(text is not None for text in edits.values()):
        raise click.UsageError("Only accept can change a draft.")
    drafts = open_suite(folder, suite).drafts
    if action == "accept":
        drafts.accept(*ids, **edits)
    elif action == "reject":
        drafts.reject(*ids)
    pending = drafts.pending()
    for id, draft in pending.iterrows() if action == "list" else ():
        click.echo(printable(f"{id}  failed: {draft['failed']}"))
        for part in ("input", "context", "output") if interactive() else ():
            if draft[part]:
                click.echo(f"    {part}: {printable(draft[part])}")
    done = f"{action.capitalize()}ed: {len(set(ids)):,}. " if ids else ""
    click.echo(f"{done}Drafts waiting for a decision: {len(pending):,}.")
