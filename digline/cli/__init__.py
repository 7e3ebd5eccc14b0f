"""The `digline` command: parse, call, print."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from digline import __version__
from digline.cli import commands
from digline.errors import DiglineError

_LEAN = {
    "OPENBLAS_NUM_THREADS": "1",  # our products are too small to share
    "PYDANTIC_DISABLE_PLUGINS": "__all__",  # finding them reads every package's metadata
}


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Finds each command in its own module, and keeps exit 1 for `worse` alone."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(found.name.rstrip("_") for found in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for found in pkgutil.iter_modules(commands.__path__):
            if found.name.rstrip("_") == cmd_name:
                command: click.Command = import_module(f"{commands.__name__}.{found.name}").command
                return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_second_file(command, ctx, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted.", err=True)
            ctx.exit(130)
        except DiglineError as error:
            raise Refusal(str(error)) from None
        except OSError as error:
            raise Refusal(f"{error.filename or 'System error'}: {error.strerror}.") from None
        except Exception as error:
            raise Refusal(_fault_without_text(error)) from None


def _refuse_second_file(command: click.Command, parent: click.Context, args: list[str]) -> None:
    """Of two files for an option that takes one, click would drop the first in silence."""
    ctx = click.Context(command, parent, command.name, resilient_parsing=True)
    *_, given = command.make_parser(ctx).parse_args(list(args))
    for option in given:
        names_file = isinstance(option.type, click.Path) or option.metavar == "FILE"
        if names_file and not option.multiple and given.count(option) > 1:
            raise click.UsageError(f"{option.opts[-1]} takes one path. Give it once.", ctx)


def _fault_without_text(error: Exception) -> str:
    # A library's message may quote client data, so only the kind and the place are shown.
    import traceback

    package = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if Path(frame.filename).is_relative_to(package)][-1]
    place = Path(last.filename).relative_to(package).as_posix()
    return (
        f"A fault in digline: {type(error).__name__} at {place}:{last.lineno}. Please report it. "
        "The same call from Python shows the details, which may quote client data."
    )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="digline")
@click.option(
    "-C", "folder", type=click.Path(path_type=Path), metavar="DIR", help="The client's folder."
)
@click.pass_context
def main(ctx: click.Context, folder: Path | None) -> None:
    """Has this LLM feature got worse since it was accepted?

    To see an example, run `digline demo`. To compare two files of results, run
    `digline compare BEFORE AFTER`. To keep a record for a client, start with `digline init`.

    Exit codes: 0 not worse, 1 worse, 2 bad input or a refusal, 3 inconclusive.
    """
    if ctx.obj:
        ctx.obj(ctx.invoked_subcommand, folder or Path())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def run() -> None:
    """The entry point."""
    if sys.getfilesystemencoding() == "ascii":  # no accented name could be typed or opened
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Looking for garbage among fresh imports, and again on exit, is a fifth of a small job's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main(obj=_tune)


def _tune(command: str | None, folder: Path) -> None:
    """Set up a process that is ours alone, and so runs no target or check of the user's."""
    if command in ("compare", "report"):
        gc.disable()
        for name, value in _LEAN.items():
            os.environ.setdefault(name, value)
        # Stored runs are mostly numbers, so NumPy should reuse what Arrow frees. For the texts of
        # loose files, Arrow's own allocator is both faster and smaller.
        if os.path.exists(folder / "client.toml"):  # noqa: PTH110 (Path raises on a long name)
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
