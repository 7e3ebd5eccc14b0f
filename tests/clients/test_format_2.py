"""The folder that pins format version 2, with one of each kind of stored file."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import digline as dl
from digline.reporting.stamp import sealed
from tests.clients.folders import digline, edit, list_signer, ssh_key, travelling_files

FIXTURE = Path(__file__).parent / "format-2"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "fixture")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_it_opens_whole(root, tmp_path, line_end):
    for path in [*travelling_files(root), root / "private" / "key"]:
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
    client = dl.Client(root)
    verification = client.verify()
    assert verification.problems == ()
    assert (
        "runs 7, references 2, signatures 4, records of labels 3, withdrawals 1, private files 13"
    ) in verification.checked

    counts = client.run("invoices").item_counts().groupby("field")[["tp", "fp", "fn"]].sum()
    assert counts.T.to_dict("list") == {"supplier": [8, 0, 0], "total": [4, 4, 4]}
    labelled_late = client.run("routing", id=3)
    assert labelled_late.cases["label"].tolist() == ["refund", "fraud"] * 5
    assert "Invented ticket c0" in labelled_late.payload["text"].tolist()

    for each in (client, dl.Client(client.handover(tmp_path / "copy").path)):
        with pytest.raises(dl.DiglineError, match="0006-e6d0c5, was stored and is missing"):
            each.compare("routing")
        compared = each.compare("invoices"), each.compare("routing", run=5)
        measured = [comparison.commitments.iloc[0] for comparison in compared]
        assert [(row["state"], row["value"]) for row in measured] == [
            ("breached", 0.5),
            ("kept", 0.9),
        ]
        store = each.store("routing")
        assert [run.id for run in store.missing] == ["0006-e6d0c5"]
        assert list(store.withdrawn) == ["0004-d9f853"]


def test_it_takes_new_runs_and_promotes(root, tmp_path):
    client = dl.Client(root)
    old = {path: path.read_bytes() for path in root.glob("invoices/*/**/*.*")}
    signers = root / "allowed_signers"
    listed = signers.read_text()
    list_signer(client, "Approver", key := ssh_key(tmp_path / "key"))
    signers.write_text(listed + signers.read_text())
    good = client.run("invoices", id=1)
    client.add(replace(good, header=replace(good.header, digest=None, time=None)), "invoices")
    assert client.compare("invoices").outcome == "not_worse"
    client.promote("invoices", by="Approver", sign=key)
    assert "runs 8, references 3" in client.verify().checked and client.verify().ok
    assert all(path.read_bytes() == content for path, content in old.items())


@pytest.mark.parametrize(
    ("name", "figure"), [("report-0.2.html", "50.0%"), ("statement-0.2.html", "86.7%")]
)
def test_its_pages_verify_unless_they_are_forged(root, tmp_path, name, figure):
    page = FIXTURE.with_name(name)
    assert digline(root, "verify", "--report", page).exit_code == 0
    forged = tmp_path / name
    text = page.read_text(encoding="utf-8").replace(figure, "97.3%")
    forged.write_text(sealed(text), encoding="utf-8")
    assert digline(root, "verify", "--report", forged).exit_code == 2


def test_the_private_file_of_a_missing_run_is_verified(root):
    edit(root / "private/payload/routing/0006-e6d0c5.jsonl", "ticket e0", "ticket x0")
    assert "payload was edited" in dl.Client(root).verify().problems[0]


def test_an_approval_at_the_end_of_time_is_refused(root, tmp_path):
    copy = dl.Client(root).handover(tmp_path / "copy").path
    times = "2025-03-20T09:00:00Z", "9999-12-31T23:59:59-23:00"
    edit(copy / "routing/references/0001/approval.txt", *times, redo_digests=True)
    assert "`time`" in dl.Client(copy).verify().problems[0]
