"""Finding and calling the user's own Python functions, sync or async."""

import asyncio
import functools
import inspect
import re
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from digline.errors import DiglineError
from digline.readers.names import digest

_LOOP_LOCK = threading.Lock()
_MOST_IDLE_CONNECTIONS = 21  # httpx keeps up to 20


def import_object(reference: str, folder: Path, place: str) -> Any:
    """The object that `file.py:name` or `package.module:name` refers to."""
    module, _, name = reference.rpartition(":")
    if not module:
        raise DiglineError(f"{place}: write it as `file.py:name` or `package.module:name`.")
    path = folder / module
    home = str(path.parent if path.suffix == ".py" else folder)
    if home not in sys.path:
        sys.path.append(home)
    try:
        return getattr(_run_file(path) if path.suffix == ".py" else import_module(module), name)
    except (Exception, SystemExit) as error:  # a script's exit code would pass for the gate's
        raise DiglineError(
            f"{place}: loading it raised {type(error).__name__}. Check the path and the name, "
            "and that Python can import the file."
        ) from None


def _run_file(path: Path) -> Any:
    # Named after its path, as two clients may each have an app.py. Compiled from the source, as
    # cached bytecode misses an edit made within the second.
    spec = spec_from_file_location(f"digline_user_{digest(path.resolve())[:12]}", path)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    return module


def parameters_of(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-in functions have no signature
        return []


def call(function: Callable[[], Any], timeout: float | None = None) -> Any:
    """A function's result, waited for if the function is async.

    An async client that a notebook has used holds connections of the notebook's loop. Each fails
    once on ours and is then dropped, so such a failure is tried again.
    """
    for _ in range(_MOST_IDLE_CONNECTIONS):
        result = function()
        if not inspect.isawaitable(result):
            return result
        with _LOOP_LOCK:
            loop = _loop()
        try:
            value, ended = asyncio.run_coroutine_threadsafe(
                _outcome(result, timeout), loop
            ).result()
        except Exception as error:
            if not _is_from_another_loop(error):
                raise
        else:
            if ended:
                raise ended
            return value
    raise RuntimeError("It uses an object of another event loop. Create that inside the function.")


def _is_from_another_loop(error: BaseException) -> bool:
    told = "".join(traceback.format_exception(error, limit=0))  # with its causes
    return bool(re.search(r"RuntimeError: .*(different (event )?loop|Event loop is closed)", told))


async def _outcome(work: Awaitable[Any], timeout: float | None) -> tuple[Any, BaseException | None]:
    try:
        async with asyncio.timeout(timeout):
            return await work, None
    except (SystemExit, KeyboardInterrupt) as error:  # these would stop the loop itself
        return None, error


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    # A loop of our own works beside a notebook's. It lasts, so that the user's async clients,
    # which are bound to the loop that first used them, work in the next run too.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="digline-async", daemon=True).start()
    return loop
