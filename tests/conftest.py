import gc
import os
import shutil
from pathlib import Path

import pytest

from tests.portable import need

# Before numpy loads: the tests already run on every core, and so do the processes they start.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At the usual threshold, the collector spends a twentieth of the tests' time on imported modules.
gc.set_threshold(20_000)


def pytest_configure():
    import matplotlib

    matplotlib.use("agg")


def pytest_collection_modifyitems(items):
    """Put JupyterLab's tests first, so that one worker takes them all and starts one server.

    Under xdist each worker starts with a run of consecutive tests, and others steal from its end.
    """
    items.sort(key=lambda item: "lab" not in getattr(item, "fixturenames", ()))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data in ../shared is not here")
    return folder


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (chromium := next(found, None)):
        pytest.skip("there is no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(autouse=not shutil.which("ssh-keygen"))
def skip_at_a_signature(monkeypatch):
    """The stored folders hold signatures, which only ssh-keygen can check."""
    checker = "digline.clients.approvals.signatures._ssh_keygen"
    monkeypatch.setattr(checker, lambda *_, **__: need("ssh-keygen"))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
