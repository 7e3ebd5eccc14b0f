"""A folder that appears whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from digline.errors import DiglineError
from digline.files import move


@contextmanager
def atomic_folder(final: Path) -> Iterator[Path]:
    """Give a draft folder to fill, which one rename turns into `final`. Hold the client's lock.

    A folder that has files in it is never replaced.
    """
    for abandoned in final.parent.glob(".*.tmp"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = final.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        yield draft
        move(draft, final)
    except OSError as error:
        raise DiglineError(f"Cannot write {final}: {error.strerror}. Nothing changed.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
