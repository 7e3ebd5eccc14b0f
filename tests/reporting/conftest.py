import pytest

import digline as dl
from tests.reporting.pages import results

SUITE = """
title = "CV screening"
description = "Reads each CV."
item = "CV"
items = "CVs"
positive = "yes"

[checks.decision]
title = "Shortlisting"
description = "Agrees with the recruiter."

[[commitments]]
metric = "recall"
floor = 0.81

[[commitments]]
metric = "accuracy"
floor = 0.4
"""


@pytest.fixture
def page(tmp_path):
    """Makes a report and returns its HTML."""

    def make(subject, **options):
        return dl.report(subject, tmp_path / "report.html", **options).read_text(encoding="utf-8")

    return make


@pytest.fixture
def new_client(tmp_path):
    """A client with one run, not yet accepted."""
    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.suite_path("screening").parent.mkdir()
    client.suite_path("screening").write_text(SUITE, encoding="utf-8")
    client.add(dl.load(results(broken=1)), "screening")
    return client


@pytest.fixture
def client(new_client):
    """Two accepted releases, and a later run that is worse."""
    new_client.promote(by="First approver")
    new_client.add(dl.load(results()), "screening")
    new_client.promote(by="Demo approver")
    new_client.add(dl.load(results(broken=16)), "screening")
    return new_client
