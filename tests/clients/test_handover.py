import shutil
from pathlib import Path

import pandas as pd
import pytest

import digline as dl
from digline.demo.screening import tables
from digline.runs.rules import Commitment
from tests.clients.folders import assert_same_numbers, configure, digline, edit, run


@pytest.fixture
def copy(accepted, tmp_path):
    return dl.Client(accepted.handover(tmp_path / "copy").path)


def test_the_copy_gives_the_same_numbers_with_no_key(client, tmp_path):
    before, after = map(dl.load, tables())
    client.add(before, "s")
    client.save_commitments("s", [Commitment(metric="recall", positive="yes", floor=0.8)])
    client.promote(by="A")
    client.add(after, "s")
    (client.path / "s" / "cases.txt").write_text("Mario Rossi")
    copy = dl.Client(client.handover(tmp_path / "copy").path)

    assert not copy.inside and not copy.private.exists()
    assert not (copy.path / "s" / "cases.txt").exists()
    assert copy.verify().ok and copy.run().payload.empty
    assert_same_numbers(copy.compare(), client.compare())
    assert digline(copy, "log").output == digline(client, "log").output
    assert digline(copy, "report", "-o", tmp_path / "report.html").exit_code in (0, 1)
    assert (tmp_path / "report.html").is_file()
    here, there = (dl.metrics(each.run(), positive="yes") for each in (client, copy))
    assert (here.precision, here.recall) == (there.precision, there.recall)
    pd.testing.assert_frame_equal(*(dl.noise(*each.reference()).checks for each in (client, copy)))


def test_the_copy_cannot_write_to_the_chain(accepted, copy, tmp_path, monkeypatch):
    monkeypatch.setenv("DIGLINE_KEY", (accepted.private / "key").read_text())
    for act in (
        lambda: copy.promote(by="A", runs=1),
        lambda: copy.add(run(), "s"),
        lambda: copy.handover(tmp_path / "third"),
    ):
        with pytest.raises(dl.DiglineError, match="consultant's copy"):
            act()


def test_a_wrong_destination_is_refused(accepted, tmp_path):
    other = dl.Client.init(tmp_path / "other", name="Acme")
    theirs = other.handover(tmp_path / "theirs").path
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    clone = shutil.copytree(accepted.path, tmp_path / "clone")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    for dest, problem in (
        (other.path, "another client"),
        (theirs, "another client"),
        (theirs / "sub", "nest"),
        (accepted.path / "copy", "nest"),
        (accepted.path, "own folder"),
        (clone, "own folder"),
        (tmp_path / "notes", "other files"),
        (tmp_path / "notes" / "mine.txt", "other files"),
    ):
        with pytest.raises(dl.DiglineError, match=problem):
            accepted.handover(dest)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_an_update_brings_what_is_new_and_keeps_edits(accepted, copy):
    assert accepted.handover(copy.path).written == ()
    copy.save_threshold("s", "tone", 0.8)
    edited = copy.suite_path("s").read_text(encoding="utf-8")
    accepted.promote(by="B", accept="Agreed")
    done = accepted.handover(copy.path)
    assert (done.kept, done.conflicts, copy.references()) == (("s/suite.toml",), (), [1, 2])

    configure(accepted, 'title = "Screening"')
    for _ in range(2):
        assert accepted.handover(copy.path).conflicts == ("s/suite.toml",)
    assert copy.suite_path("s").read_text(encoding="utf-8") == edited
    assert "Screening" in (copy.path / "s/suite.toml.incoming").read_text()

    configure(accepted, edited)
    assert accepted.handover(copy.path).kept == ()
    assert not (copy.path / "s/suite.toml.incoming").exists()
    configure(accepted, 'title = "Again"')
    accepted.handover(copy.path)
    assert copy.suite_file("s").title == "Again"


def test_a_commitment_in_pseudonyms_goes_back(accepted, copy):
    cases = copy.run().cases
    terms = Commitment(
        metric="recall", positive=cases["label"][0], group=cases["group"][0], floor=0.9
    )
    copy.save_commitments("s", [terms])
    shutil.copy(copy.suite_path("s"), accepted.suite_path("s"))
    accepted.promote(by="A", runs=1)
    accepted.handover(copy.path)
    inside = accepted.compare()
    assert inside.commitments[["positive", "group", "kept"]].values.tolist() == [
        ["yes", "south", False]
    ]
    assert_same_numbers(copy.compare(), inside)
    assert "south" not in repr(inside.redacted())


def test_a_changed_or_forked_copy_is_not_overwritten(accepted, copy):
    path = Path(copy.run().header.source)
    edit(path, "\t0.9", "\t0.8")
    with pytest.raises(dl.DiglineError, match="overwrites no edit"):
        accepted.handover(copy.path)
    path.unlink()
    accepted.promote(by="B", accept="Agreed")
    accepted.handover(copy.path)
    shutil.rmtree(accepted.path / "s/references/0002")
    with pytest.raises(dl.DiglineError, match="lacks"):
        accepted.handover(copy.path)


@pytest.mark.parametrize(
    ("logo", "travels"), [("art/logo.svg", True), ("private/logo.svg", False), ("cases.csv", False)]
)
def test_only_an_image_outside_private_travels_as_the_logo(accepted, tmp_path, logo, travels):
    (accepted.path / logo).parent.mkdir(exist_ok=True)
    (accepted.path / logo).write_text("<svg/>")
    edit(accepted.path / "client.toml", "# [report]", f'[report]\nlogo = "{logo}"')
    assert (accepted.handover(tmp_path / "copy").path / logo).exists() == travels


@pytest.mark.parametrize("classes", [["Landlord", "Tenant", "Insurer"], ["Yes", "No"]])
def test_each_declared_class_is_counted_once(tmp_path, classes):
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    table = pd.DataFrame({"case_id": classes, "label": classes, "predicted": classes})
    client.add(dl.load(table), "s")
    client.suite_path("s").write_text(f"classes = {classes}\n", encoding="utf-8")
    assert client.handover(tmp_path / "copy").disclosed["class"] == len(classes)
