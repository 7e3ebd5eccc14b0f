import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.clients.sharing.declaring import describe_travelling
from digline.runs.rules import Commitment
from tests.clients.folders import configure, run

TYPED = """\
# Agreed in March.
title = "Screening"  # for the report

[checks.fit]
# Too strict?
threshold = 0.9  # a guess

[[commitments]]
metric = "pass_rate"
check = "fit"
floor = 0.1  # to be raised
new_cases = 10
"""


def results(seed=0, shift=0.0):
    case, sample = np.divmod(np.arange(300), 5)
    score = 0.3 + 0.4 * (case % 2) + np.random.default_rng(seed).normal(shift, 0.12, 300)
    table = {"case_id": case, "sample": sample, "score": score, "check": "fit"}
    names = {
        "label": np.where(case % 2, "hire", "pass over"),
        "group": np.where(case < 30, "rome", "oslo"),
    }
    return dl.load(pd.DataFrame(table | names))


@pytest.fixture
def client(tmp_path):
    client = dl.Client.init(tmp_path / "acme")
    client.add(results(), "s")
    return client


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_values_change(client, newline):
    path = client.suite_path("s")
    path.write_bytes(TYPED.replace("\n", newline).encode())
    client.save_threshold("s", "fit", np.float64(0.5))
    client.save_commitments("s", [Commitment(metric="pass_rate", check="fit", floor=0.4)])
    expected = TYPED.replace("0.9", "0.5").replace("0.1", "0.4").replace("new_cases = 10\n", "")
    assert path.read_bytes() == expected.replace("\n", newline).encode()
    assert client.run("s").summary()["pass_rate"].iloc[0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "commitments = []\nchecks = { fit = { tolerance = 0.1 } }\n",
        "checks.fit.tolerance = 0.1\ntitle = 'x'",
        "[checks.a]\n[cost]\nbudget = 1\n[checks.b]\n",
        "[[commitments]]\nmetric='accuracy'\nfloor=0\n[cost]\n[[commitments]]\nmetric='pass_rate'\nfloor=0",
    ],
)
def test_any_layout_takes_the_edits(client, typed):
    client.suite_path("s").write_text(typed, "utf-8")
    before = client.suite_file("s")
    promise = Commitment(metric="recall", positive="hire", floor=0.5)
    client.save_threshold("s", "fit", 0.5)
    client.save_commitments("s", [promise])
    after = client.suite_file("s")
    assert after.checks["fit"].threshold == 0.5
    assert after.commitments == (*before.commitments, promise)
    assert (after.title, after.cost) == (before.title, before.cost)


def test_refusals_leave_the_file_alone(client, tmp_path):
    before = client.suite_path("s").read_bytes()
    choice = dl.sweep(client.run("s"), positive="hire").recommend()
    unsaved = dl.commitment(choice.apply(client.run("s")), "pass_rate")
    other = dl.Client.init(tmp_path / "other")
    other.add(results(), "s")
    for act, message in (
        (lambda: client.save_threshold("s", "fitt", 0.5), "must be one of 'fit'"),
        (lambda: client.save_threshold("s", "fit", float("nan")), "finite"),
        (lambda: client.save_commitments("s", [unsaved]), "Save the threshold first"),
        (lambda: other.save_commitments("s", [unsaved]), "another client"),
    ):
        with pytest.raises(dl.DiglineError, match=message):
            act()
    assert client.suite_path("s").read_bytes() == before


def test_an_accepted_floor_binds_until_the_next_promotion(client):
    client.save_threshold("s", "fit", 0.5)
    proposal = dl.commitment(client.run("s"), "recall", positive="hire")
    client.save_commitments("s", [proposal])
    reference = client.promote("s", by="Demo approver")
    signed = dl.commitment(reference, "recall", positive="hire")
    assert signed.floor == proposal.floor
    assert reference[0].header.approval.digest in signed.clause()

    client.add(results(seed=1, shift=-0.15), "s")
    client.save_commitments("s", [proposal.with_floor(0.01)])
    client.save_threshold("s", "fit", 0.1)
    row = client.compare("s").commitments.iloc[0]
    assert (row["floor"], row["kept"]) == (proposal.floor, False)


def test_a_floor_set_on_pseudonyms_holds_at_the_clients(client, tmp_path):
    client.save_threshold("s", "fit", 0.5)
    client.handover(tmp_path / "copy")
    copy = dl.Client(tmp_path / "copy")
    run = copy.run("s")
    hired = run.cases["label"][client.run("s").cases["label"] == "hire"].iloc[0]
    hidden = {"positive": hired, "group": run.cases["group"].iloc[0]}
    proposal = dl.commitment(run, "precision", **hidden)
    copy.save_commitments("s", [proposal, proposal.recall])
    written = copy.suite_path("s").read_text("utf-8")
    assert not any(name in written + proposal.clause() for name in ("hire", "rome", "oslo"))

    client.suite_path("s").write_text(written, "utf-8")
    client.promote("s", by="Demo approver")
    for travelling in (False, True):
        table = client.compare("s", travelling=travelling).commitments
        assert table["value"].iloc[0] == pytest.approx(proposal.measured.value)
        assert table["kept"].all()


def follow(advice, text):
    """suite.toml, after doing as the advice says."""
    start = next(at for at, line in enumerate(advice) if line.startswith("To show"))
    how, added = advice[start], "\n".join(line.strip() for line in advice[start + 1 :])
    if "at the top" in how or "at the end" in how:
        return f"{added}\n{text}" if "at the top" in how else f"{text}\n{added}"
    opening = "[" if "to the list" in how else "{"
    return text.replace(opening, f"{opening}{added}, ", 1)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'fields = ["vessel"]',
        "[fields.Vessel]\nsimilarity = 0.9",
        "fields.vessel.similarity = 0.9",
        "fields = {vessel = {similarity = 0.9}}",
        '[fields."*"]\nsimilarity = 0.9',
    ],
)
def test_the_advice_on_declaring_fields_works_in_any_file(client, text):
    configure(client, text)
    answer = '{"vessel": "Aurora", "port of call": "Bari"}'
    loaded = dl.load(pd.DataFrame({"case_id": ["a"], "predicted": answer, "label": answer}))

    def advice():
        return list(describe_travelling([client.add(loaded, "s")], path, names=True))

    path = client.suite_path("s")
    configure(client, follow(advice(), text))
    assert advice()[-1] == "Fields that travel as pseudonyms: 0 of 2."
    if "*" in text:
        assert {rule.similarity for rule in client.suite_file("s").fields.values()} == {0.9}


def test_the_advice_on_declaring_groups_extends_their_list(client):
    configure(client, text := 'groups = ["north"]\nclasses = ["yes", "no"]')
    advice = list(describe_travelling([client.add(run(), "s")], client.suite_path("s"), names=True))
    configure(client, follow(advice, text))
    assert sorted(client.suite_file("s").groups) == ["north", "south"]
