"""`digline verify`."""

from pathlib import Path

import click

from digline.cli.options import folder_option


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
    """Check formats, digests, the chain, signatures and ownership.

    It exits with 2, and names each problem, if anything is wrong.
    """
    from digline.clients.client import Client
    from digline.display.view import printable

    client = Client(folder)
    verification = client.verify()
    click.echo(repr(verification))
    sound = verification.ok
    for report in reports:
        from digline.reporting.verification import match_report

        match = match_report(report, client)
        problems = match.problems
        verdict = "does not match" if problems else "matches"
        click.echo(printable(f"{report} {verdict} the stored run and reference."))
        for problem in problems or filter(None, [match.caveat]):
            click.echo(printable(f"- {problem}"))
        sound = sound and not problems
    if not sound:
        raise click.exceptions.Exit(2)
