"""`digline drafts`."""

from dataclasses import replace
from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.printing import show
from digline.cli.running import open_suite, suite_option
from digline.cli.selection import interactive
from digline.display.shell import for_suite
from digline.display.view import View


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
    from digline.display.wording import counted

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
    listing = []
    for id, draft in pending.iterrows() if action == "list" else ():
        listing.append(f"{id}  failed: {draft['failed']}")
        parts = ("input", "context", "output") if interactive() else ()
        listing += [f"    {part}: {draft[part]}" for part in parts if draft[part]]
    done = f"{action.capitalize()}ed {counted(len(set(ids)), 'draft')}. " if ids else ""
    view = View(title=f"{done}Drafts waiting for a decision: {len(pending):,}.", notes=listing)
    if len(pending):
        how = [
            for_suite("drafts accept ID", suite, "--expected TEXT"),
            for_suite("drafts reject ID", suite),
        ]
        view = replace(view, step="Accept each as a case, or reject it.", how=how)
    show(view)
