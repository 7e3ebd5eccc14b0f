"""`digline log`."""

import json
from datetime import datetime
from pathlib import Path

import click

from digline.cli.options import folder_option
from digline.cli.selection import interactive


@click.command("log")
@click.option("--suite", metavar="S", help="One suite (default: all).")
@click.option(
    "--on",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="As things stood at the end of that day (UTC).",
)
@click.option("--trend", is_flag=True, help="Look for breaches and a slow loss in the runs.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with no client text.")
@folder_option
def command(
    *, suite: str | None, on: datetime | None, trend: bool, as_json: bool, folder: Path
) -> None:
    """Show the history of runs and approvals.

    It says what was tested, when, with which version, and who approved it.
    """
    from digline.clients.audit.log import lines, suite_log
    from digline.clients.folder import Folder

    client = Folder(folder)
    day = on.date() if on else None
    named = interactive() and not as_json
    logs = [
        suite_log(client, each, on=day, private_notes=named)
        for each in ([client.pick_suite(suite)] if suite else client.suites)
    ]
    for log in logs if trend else ():
        from digline.clients.audit import breaches
        from digline.clients.audit.trend import describe_trends
        from digline.clients.store.suite import SuiteStore

        store = SuiteStore(client, log["suite"])
        store = store.up_to(day) if day else store
        approval = log["in_force"] and store.approval(log["in_force"])
        log["trend_tests"] = (
            describe_trends(store, approval, travelling=not named) if approval else []
        )
        months = breaches.latest_months(store.timeline.measurements)
        log["breaches"] = breaches.breached_months(breaches.measure_months(store, months))
        log["replaced_breaches"] = breaches.replaced_breaches(store, months, log["breaches"])
    name = client.config.name
    if as_json:
        result = {"client": name, "on": day, "suites": logs}
        click.echo(json.dumps(result, indent=2, default=lambda when: when.isoformat()))
    else:
        texts = ("\n".join(lines(name, log, day)) for log in logs)
        click.echo("\n\n".join(texts) or f"{name} has no suite yet.")
