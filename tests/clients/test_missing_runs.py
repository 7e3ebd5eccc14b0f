import json
import shutil
from datetime import datetime

import jsonschema
import pytest

import digline as dl
from tests.clients.folders import digline, edit, git, list_signer, run, ssh_key, travelling_files
from tests.clients.test_audits import accept, month, statement
from tests.clients.test_file_format import FIXTURE, as_document, published
from tests.clients.test_labels import add
from tests.reporting.pages import text_of

GREEN = 'class="verdict good"'
NOW = datetime(2026, 4, 1)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Three months at 90%, and run 5, of February, at 40%."""
    client = accept(dl.Client.init(tmp_path_factory.mktemp("missing") / "acme", "Acme"))
    for number in (1, 2, 3):
        add(client, month(number, 20), date=f"2026-0{number}-10")
    add(client, month(4, 120), date="2026-02-20")
    return client


@pytest.fixture
def quarter(original, tmp_path):
    return dl.Client(shutil.copytree(original.path, tmp_path / "acme"))


def delete(client, number):
    (path,) = client.path.glob(f"*/runs/{number:04}-*")
    content = path.read_bytes()
    path.unlink()
    return path, content


def verifies(client, page):
    return digline(client, "verify", "--report", page).exit_code == 0


@pytest.mark.parametrize("where", ["folder", "before the handover", "copy"])
def test_a_deleted_run_shows_everywhere_and_nothing_is_green(quarter, tmp_path, where):
    if where == "before the handover":
        delete(quarter, 5)
    client = quarter if where == "folder" else dl.Client(quarter.handover(tmp_path / "copy").path)
    if where != "before the handover":
        delete(client, 5)

    page = statement(client, "2026-Q1", tmp_path)
    cover = text_of(page, "cover")
    assert "We cannot tell" in cover
    assert "A run of February 2026 was stored and is now missing." in cover
    assert "Kept in 2 of 3 months" in cover
    assert "40.0% passed" in text_of(page, "changes")
    assert verifies(client, tmp_path / "statement.html")
    assert GREEN not in statement(client, "2026-03", tmp_path), "its trend follows the run"
    assert GREEN in statement(client, "2026-01", tmp_path)

    assert "90.0% 90.0% 40.0% (missing) 90.0%" in digline(client, "log").output
    (log,) = json.loads(digline(client, "log", "--json").output)["suites"]
    assert (len(log["runs"]), [each["missing"] for each in log["deleted"]]) == (4, [True])
    assert client.trend().outcome == "inconclusive"
    assert "missing_runs" in [each.code for each in client.compare().findings]
    row = dl.portfolio(client.path, now=NOW).table.iloc[0]
    assert row[["attention", "outcome", "trend"]].tolist() == [*["missing_run"] * 2, "inconclusive"]
    assert client.verify().ok
    assert "are missing: 1" in client.verify().checked


def test_the_last_run_and_a_months_only_run_are_missed_too(quarter, tmp_path):
    quarter.withdraw(5, by="Auditor", reason="A test file")
    add(quarter, month(5, 120), date="2026-03-30")
    delete(quarter, 6)
    assert "A later run, 0006-" in digline(quarter, "compare").output
    assert dl.portfolio(quarter.path, now=NOW).table["attention"].item() == "missing_run"
    assert add(quarter, month(6, 20)).header.id.startswith("0007")
    delete(quarter, 2)
    for locale, words in (("en", "1 run is missing"), ("it", "manca 1 esecuzione")):
        page = statement(quarter, "2026-01", tmp_path, locale=locale)
        assert words in text_of(page, "cover")
        assert GREEN not in page
    with pytest.raises(dl.DiglineError, match="was stored and is missing"):
        quarter.run(id=2)


@pytest.mark.parametrize("deleted", [False, True])
def test_a_withdrawn_run_stops_counting_and_the_statement_says_who_and_why(
    quarter, tmp_path, deleted
):
    if deleted:
        delete(quarter, 5)
    said = digline(quarter, "withdraw", 5, "--by", "Auditor", "--reason", "Rossi's test file")
    assert said.exit_code == 0
    copy = dl.Client(quarter.handover(tmp_path / "copy").path)
    page = statement(quarter, "2026-Q1", tmp_path)
    assert page == statement(copy, "2026-Q1", tmp_path)
    assert GREEN in page
    for words in ("was withdrawn and does not count", "agree with each withdrawal", "540 of 600"):
        assert words in text_of(page, "cover")
    assert all(words in text_of(page, "changes") for words in ("Auditor", "40.0% passed"))
    assert "was withdrawn" in statement(copy, "2026-03", tmp_path), "its trend would follow the run"
    assert "test file" in statement(quarter, "2026-Q1", tmp_path, full=True)
    assert not any(b"Rossi" in path.read_bytes() for path in travelling_files(copy.path))
    for client in (quarter, copy):
        assert verifies(client, tmp_path / "statement.html")
        assert "withdrawn by Auditor" in digline(client, "log").output
        assert (client.trend().outcome, len(client.runs())) == ("not_worse", 4)
        assert dl.portfolio(client.path, now=NOW).table["attention"].item() == "none"
    validator = jsonschema.Draft202012Validator(published(2))
    for path in (*copy.path.glob("s/receipts/*"), *copy.path.glob("s/withdrawals/*")):
        validator.validate(as_document(path))


def test_earlier_pages_verify_after_a_run_is_restored_or_withdrawn(quarter, tmp_path):
    pages = []

    def export():
        pages.append(dl.statement(quarter, "2026-Q1", tmp_path / f"{len(pages)}.html"))
        pages.append(dl.report(quarter.compare(), tmp_path / f"{len(pages)}.html"))

    export()
    path, content = delete(quarter, 5)
    assert (
        "rests on runs that are missing" in digline(quarter, "verify", "--report", pages[0]).output
    )
    said = digline(quarter, "verify", "--report", pages[1])
    assert (said.exit_code, "its trend and sentences were not" in said.output) == (0, True)
    export()
    path.write_bytes(content)
    quarter.withdraw(5, by="Auditor", reason="A test file")
    export()
    assert [verifies(quarter, page) for page in pages] == [True] * 6


def test_what_cannot_be_withdrawn_is_refused(quarter, tmp_path):
    quarter.withdraw(5, by="Auditor", reason="A test file")
    copy = dl.Client(quarter.handover(tmp_path / "copy").path)
    for act, problem in (
        (lambda: quarter.withdraw(5, by="A", reason="Again"), "was withdrawn by Auditor"),
        (lambda: quarter.promote(by="A", runs=5, accept="Why"), "was withdrawn by Auditor"),
        (lambda: quarter.withdraw(1, by="A", reason="Why"), "approved as a reference"),
        (lambda: quarter.withdraw(2, by="A", reason=" "), "needs a written reason"),
        (lambda: quarter.withdraw(9, by="A", reason="Why"), "is not there"),
        (lambda: copy.withdraw(2, by="A", reason="Why"), "consultant's copy"),
    ):
        with pytest.raises(dl.DiglineError, match=problem):
            act()


def test_a_withdrawal_is_signed_where_approvals_are(accepted, tmp_path):
    key = ssh_key(tmp_path / "key")
    list_signer(accepted, "Auditor", key)
    accepted.promote(by="Auditor", runs=1, sign=key)
    with pytest.raises(dl.DiglineError, match="--sign"):
        accepted.withdraw(2, by="Auditor", reason="A test file")
    accepted.withdraw(2, by="Auditor", reason="A test file", sign=key)
    assert dl.Client(accepted.handover(tmp_path / "copy").path).verify()
    next(accepted.path.glob("s/withdrawals/*.sig")).unlink()
    assert not accepted.verify()


@pytest.mark.parametrize("place", ["receipts/0002-*", "withdrawals/*"])
def test_an_edited_receipt_or_withdrawal_is_found(accepted, place):
    accepted.withdraw(2, by="Auditor", reason="A test file")
    edit(next(accepted.path.glob(f"s/{place}")), '"Acme"', '"Other"', redo_digests=True)
    assert "without this client's key" in accepted.verify().problems[0]


def test_clearing_out_the_runs_before_the_reference_changes_nothing(accepted):
    accepted.add(run(), "s")
    accepted.promote(by="Approver")
    shutil.rmtree(accepted.path / "s" / "runs")
    accepted.add(run(), "s")
    assert accepted.verify().ok
    assert "missing_runs" not in [each.code for each in accepted.compare().findings]
    assert dl.portfolio(accepted.path).table["attention"].item() == "none"


def test_the_runs_of_another_branch_or_of_ci_are_not_missed(accepted, tmp_path, monkeypatch):
    def commit():
        git(accepted.path, "add", ".")
        git(accepted.path, "commit", "-m", "Runs")

    git(accepted.path, "init", "-b", "main")
    commit()
    git(accepted.path, "switch", "-c", "other")
    accepted.add(run(), "s")
    commit()
    git(accepted.path, "switch", "main")
    assert accepted.store().missing == []
    accepted.add(run(), "s")
    commit()
    git(accepted.path, "merge", "other", "-m", "Both")

    git(tmp_path, "clone", accepted.path, "ci")
    monkeypatch.setenv("DIGLINE_KEY", (accepted.private / "key").read_text())
    kept = [dl.Client(tmp_path / "ci").add(run(), "s") for _ in range(2)][-1]
    shutil.copy(kept.header.source, accepted.path / "s" / "runs")
    assert (len(accepted.runs()), accepted.store().missing) == (5, [])
    assert accepted.verify().ok


def test_runs_of_version_1_get_their_receipts_at_the_next_write(tmp_path):
    client = dl.Client(shutil.copytree(FIXTURE, tmp_path / "fixture"))
    client.handover(tmp_path / "copy")
    path, content = delete(client, 3)
    assert content.startswith((path.parents[1] / "receipts" / f"{path.stem}.receipt").read_bytes())
    assert [each.id for each in client.store().missing] == [path.stem]
    assert client.verify().ok


def test_a_try_that_was_fixed_on_the_same_day_is_no_trend_under_a_floor_on_new_cases(client):
    accept(client)
    add(client, month(0, 200, 400))
    add(client, month(0, 40, 400))
    assert client.compare().trend is None
