import pytest

import digline as dl
from tests.clients.folders import run


@pytest.fixture(autouse=True)
def no_key_and_no_ci(monkeypatch):
    monkeypatch.delenv("DIGLINE_KEY", raising=False)
    monkeypatch.delenv("CI", raising=False)


@pytest.fixture
def client(tmp_path):
    return dl.Client.init(tmp_path / "acme", name="Acme")


@pytest.fixture
def accepted(client):
    """The suite "s", with one reference and a later run in which 12 cases broke."""
    client.add(run(header={"model": "m1"}), "s")
    client.promote(by="Approver")
    client.add(run(12, header={"model": "m2"}), "s")
    return client
