"""`digline verify`."""

from dataclasses import replace
from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.printing import show


@click.command("verify")
@click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also tell whether a report matches the stored run and reference.",
)
@folder_option
def command(*, reports: tuple[Path, ...], folder: Path) -> None:
    """Check that nothing on the record was changed or lost.

    It checks formats, digests, the chain of approvals, signatures and ownership. It exits with 2,
    and names each problem, if anything is wrong.
    """
    from digline.clients.client import Client

    client = Client(folder)
    verification = client.verify()
    view, sound = verification._view(), verification.ok
    said: list[str] = []
    for report in reports:
        from digline.reporting.verification import match_report

        match = match_report(report, client)
        verdict = "does not match" if match.problems else "matches"
        reasons = match.problems or filter(None, [match.caveat])
        line = " ".join([f"{report} {verdict} the stored run and reference.", *reasons])
        said.insert(0 if match.problems else len(said), line)
        sound = sound and not match.problems
    if verification.ok and not sound:
        view = replace(view, title=f"{verification.client}: a report does not match the record.")
    show(replace(view, lines=[*view.lines, *said]))
    if not sound:
        raise click.exceptions.Exit(2)
