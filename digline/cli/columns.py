"""The option that says which column of a table is which."""

import click


def _columns(
    _ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]] | None:
    columns: dict[str, list[str]] = {}
    for pair in given:
        ours, equals, theirs = (part.strip() for part in pair.partition("="))
        if not equals:
            raise click.BadParameter("write OURS=YOURS, such as case_id=Ticket or score=Tone.")
        columns.setdefault(ours, []).extend([theirs] if theirs else [])
    return columns or None


columns_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="OURS=YOURS",
    callback=_columns,
    help="Which column of a table is which, such as case_id=Ticket. "
    "Repeat score=NAME for each column that is a check.",
)
