"""`digline promote`."""

from pathlib import Path
from typing import Any

import click

from digline.cli.options import folder_option, sign_option
from digline.cli.printing import show
from digline.cli.selection import interactive, suite_option
from digline.display.shell import for_suite
from digline.display.view import View


@click.command("promote")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@suite_option
@click.option("--by", required=True, metavar="NAME", help="The person who approves.")
@click.option("--run", "more", multiple=True, metavar="ID", help="The same as RUN.")
@click.option("--accept", metavar="WHY", help="Approve a blocked run or a weaker limit.")
@click.option("--suspend", multiple=True, metavar="CASE", help="Leave a case out; may be repeated.")
@click.option("--suspend-unjudged", is_flag=True, help="Leave out every case with no result.")
@click.option("--reason", metavar="WHY", help="Why those cases are suspended.")
@click.option("--note", metavar="TEXT", help="Anything else for the record.")
@sign_option
@folder_option
def command(
    *, runs: tuple[str, ...], more: tuple[str, ...], suite: str | None, folder: Path, **terms: Any
) -> None:
    """Approve a run as the suite's next reference.

    The default is the latest run. Name several repeats of one system to measure its noise.
    """
    from digline.clients.approvals.clauses import describe_raised_risks
    from digline.clients.approvals.concessions import describe_concession
    from digline.clients.client import Client
    from digline.display.wording import counted, listed

    client = Client(folder)
    suite = client.pick_suite(suite)
    reference = client.promote(suite, runs=[*runs, *more], **terms)
    approval = reference[0].header.approval
    assert approval is not None
    suspended = int(reference[0].cases["suspended"].sum())
    ids = listed([str(run.header.id) for run in reference])
    warning = client.history(suite, travelling=not interactive()).warning
    show(
        View(
            title=f"Reference {approval.number} of {suite} is run{'s' * (len(reference) > 1)} "
            f"{ids}, approved by {approval.by}{', signed' if approval.signed else ''}.",
            lines=[
                warning or "",
                *describe_raised_risks(client.store(suite)),
                *(f"Accepted: {describe_concession(each)}." for each in approval.eased),
                f"It leaves out {counted(suspended, 'suspended case')}." * bool(suspended),
            ],
            step="After the next change, import or run the suite again, and compare.",
            how=[for_suite("compare", suite)],
            notes=[f"Digest: {approval.digest}"],
        )
    )
