import shutil

import pandas as pd
import pytest

import digline as dl
from digline.demo.clients import scratch_client
from digline.demo.screening import tables
from tests.widgets.reading import HOSTILE


@pytest.fixture(scope="session")
def runs():
    """The demo's accepted release and its worse one, as loose runs."""
    return tuple(map(dl.load, tables()))


@pytest.fixture
def client_named(tmp_path):
    """Gives a demo client that a test may change."""
    return lambda name: dl.Client(shutil.copytree(scratch_client(name).path, tmp_path / name))


@pytest.fixture
def hostile():
    """Two tables with markup and mathematics wherever a user's text can enter."""
    names = dict.fromkeys(("check", "group", "input", "reason", HOSTILE), HOSTILE)
    before = pd.DataFrame(
        {"case_id": [HOSTILE, "b", "c"], "label": [HOSTILE, HOSTILE, "no"], **names}
    ).assign(score=[0.9, 0.8, 0.1], threshold=0.5, output=f"Old. {HOSTILE}")
    return before, before.assign(score=[0.2, 0.8, 0.1], output=f"New. {HOSTILE}")
