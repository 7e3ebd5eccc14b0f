from dataclasses import replace
from pathlib import Path

import click

from digline.cli.printing import show, tell
from digline.display.shell import quote
from digline.display.view import LEADING_LINES

DEFAULT = Path("digline-demo")


@click.command()
@click.argument(
    "directory", metavar="[DIR]", default=DEFAULT, type=click.Path(file_okay=False, path_type=Path)
)
def command(directory: Path) -> None:
    """Write an invented example, and compare two of its releases.

    DIR (default: digline-demo) gets results files, both reports and four clients' folders.
    Whatever is there already is kept.
    """
    import pandas as pd

    from digline.demo.folder import CONTENTS, INVENTED, write_demo
    from digline.reporting.export import skip_slow_import

    skip_slow_import()
    demo = write_demo(directory)
    view = demo.comparison._view()
    files = pd.DataFrame(
        {"name": name, "what it is": "kept as it was" if name in demo.kept else what}
        for name, what in CONTENTS.items()
    )
    acme = quote(str(directory / "clients" / "acme"))
    tell(INVENTED, "This is Acme's CV screening after a model update.", "")
    show(
        replace(
            view,
            lines=view.lines[:LEADING_LINES],
            step=f"Open {directory / 'report.html'} in a browser.",
            how=[
                f"For all the figures: digline -C {acme} compare",
                "For the notebooks: digline lab --demo",
            ],
            tables={f"In {directory}": files},
            code="",
            notes=(),
        )
    )
