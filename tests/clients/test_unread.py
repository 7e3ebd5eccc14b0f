import re
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.redaction import comparable_unread, redact
from digline.runs.rules import Commitment
from digline.runs.unread import moved_columns
from tests.clients.folders import assert_same_numbers, digline, edit, travelling_files
from tests.clients.test_file_format import as_document, published

COLUMN = "Rossi_stamp"
SENTENCE = "The reply tells Mario Rossi that his loan was refused"


def stamped(moved=False):
    """Passing cases, beside a column that could hold results and is not read."""
    stamps = ["blue", "green"] * 10
    return pd.DataFrame(
        {
            "case_id": [f"c{at}" for at in range(20)],
            "status": "pass",
            COLUMN: ["violet"] * 20 if moved else stamps,
        }
    )


def moved(*runs):
    return moved_columns(*comparable_unread(runs))


def importing(client, tmp_path, table, *options):
    table.to_csv(tmp_path / "results.csv", index=False)
    result = digline(client, "import", tmp_path / "results.csv", "--suite", "s", *options)
    assert result.exit_code == 0, result.output
    return result.output


def assert_nothing_travels(root, *words):
    for path in travelling_files(root):
        text = path.read_text(encoding="utf-8").lower()
        assert not [word for word in words if word in text], path


@pytest.fixture
def blocked(client):
    client.add(dl.load(stamped()), "s")
    client.promote(by="Approver")
    client.add(dl.load(stamped(moved=True)), "s")
    return client


def test_an_unread_column_blocks_alike_everywhere_and_never_travels(blocked, tmp_path):
    copy = dl.Client(blocked.handover(tmp_path / "copy").path)
    inside, outside = blocked.compare(), copy.compare()
    assert inside.outcome == "inconclusive"
    assert_same_numbers(inside, outside)
    assert COLUMN in repr(inside)
    assert "rossi" not in (repr(outside) + digline(blocked, "compare").output).lower()
    assert_nothing_travels(blocked.path, "rossi", "violet")

    documents = [as_document(path) for path in blocked.path.glob("s/runs/*")]
    cells = [cell for each in documents for row in each["unread"] for cell in row.values()]
    assert len(set(cells)) == 40  # though there are only three values
    jsonschema.validate(documents[0], published(2))


def test_only_a_real_move_shows_between_stored_loose_and_redacted_runs(blocked):
    (reference,) = blocked.reference()
    for table, expected in ((stamped()[::-1], 0), (stamped(moved=True), 1)):
        loose = dl.load(table)
        again = blocked.add(blocked.add(loose, "s"), "s")
        for pair in ((reference, loose), (reference, again), (dl.load(stamped()), loose)):
            assert moved(*pair) == [COLUMN] * expected
            assert len(moved(*redact(pair))) == expected
        assert blocked.compare(run=loose).exit_code == 3 * expected
    assert not redact([dl.load(stamped())])[0].unread.to_numpy().any()


def test_text_among_the_digests_is_refused(blocked):
    path = Path(blocked.run().header.source)
    edit(path, path.read_text(encoding="utf-8")[-10:], "\nM. Rossi\n", redo_digests=True)
    with pytest.raises(dl.DiglineError, match="other than digests"):
        dl.load(path)


@pytest.mark.parametrize("by_pseudonym", [False, True])
def test_ignore_is_remembered_and_reaches_the_copy(blocked, tmp_path, by_pseudonym):
    shown = re.search(r"column-\w{12}", digline(blocked, "compare").output)[0]
    assert digline(blocked, "compare", "--ignore", "misspelt").exit_code == 2
    typed = shown if by_pseudonym else "rossi stamp"
    assert digline(blocked, "compare", "--ignore", typed).exit_code == 0
    importing(blocked, tmp_path, stamped(moved=True))
    assert blocked.compare().outcome == "not_worse"
    assert dl.Client(blocked.handover(tmp_path / "copy").path).compare().outcome == "not_worse"
    assert_nothing_travels(blocked.path, "rossi")

    blocked.suite_path("s").write_text("")
    importing(blocked, tmp_path, stamped(moved=True))
    assert blocked.compare().outcome == "inconclusive"


def test_ignoring_a_check_of_the_reference_turns_nothing_green(accepted):
    result = digline(accepted, "compare", "--ignore", "decision")
    assert result.exit_code == 3 and "promote --accept" in result.output
    accepted.promote(by="Approver", accept="The check was dropped")
    assert accepted.reference()[0].checks == ["tone"]
    assert accepted.compare(run=1).outcome == "not_worse"


def test_columns_and_directions_are_remembered(client, tmp_path):
    table = pd.DataFrame({"Rossi ref": list("abcdefghijkl"), "zorb": np.linspace(0.1, 0.3, 12)})
    said = importing(client, tmp_path, table, "--column", "case_id=Rossi ref", "--lower", "zorb")
    assert "travel as they are: zorb" in said
    client.promote(by="Approver")
    importing(client, tmp_path, table.assign(zorb=table["zorb"] + 0.5)[::-1])
    comparison = client.compare()
    assert (comparison.outcome, set(comparison.cases["case_id"])) == ("worse", set("abcdefghijkl"))
    assert_nothing_travels(client.path, "rossi")


def as_in_ci(client, monkeypatch):
    """Leave the folder as a checkout has it, with the key in a secret."""
    monkeypatch.setenv("DIGLINE_KEY", (client.private / "key").read_text())
    shutil.rmtree(client.private)


def oddly_named(score):
    return pd.DataFrame(
        {
            "question": [f"Question {at} at {score}" for at in range(12)],
            "Rossi ref": list("abcdefghijkl"),
            "Zorb": np.linspace(0.1, 0.3, 12) + score,
            "output": [f'{{"rossi_team": "t{at % 2}", "n": 1}}' for at in range(12)],
            "Rossi stamp": np.linspace(0, 1, 12) * score,
        }
    )


def test_what_was_said_holds_wherever_the_key_is(client, tmp_path, monkeypatch):
    columns = ["case_id=rossi-ref", "score=zorb", "group=output.rossi_team"]
    options = [*(f"--column={each}" for each in columns), "--lower=ZORB", "--ignore=rossi_stamp"]
    importing(client, tmp_path, oddly_named(0), *options)
    client.suite_path("s").write_text(f"title = 'New'\nignore = {[*client.suite_file('s').ignore]}")
    client.promote(by="Approver")
    as_in_ci(client, monkeypatch)
    assert "rossi" not in importing(client, tmp_path, oddly_named(0.5)[::-1]).lower()
    comparison, run = client.compare(), client.run()
    assert (comparison.outcome, comparison.paired) == ("worse", True)
    assert (run.checks, list(run.unread)) == (["zorb"], [])
    assert set(run.cases["group"]) == {"t0", "t1"}
    assert set(run.cases["case_id"]) == set("abcdefghijkl")
    assert_nothing_travels(client.path, "rossi")


def test_labels_are_read_by_the_remembered_columns_in_ci(client, tmp_path, monkeypatch):
    table = pd.DataFrame({"Rossi ref": list("abcd"), "predicted": ["yes", "no"] * 2})
    importing(client, tmp_path, table, "--column", "case_id=Rossi ref")
    as_in_ci(client, monkeypatch)
    labels = pd.DataFrame({"id": range(4), "ROSSI REF": list("abcd"), "label": "yes"})
    assert client.label(labels, by="Labeller").added == 4


def test_a_later_option_replaces_the_remembered_one(client, tmp_path, monkeypatch):
    table = stamped().assign(**{COLUMN: np.linspace(0, 1, 20)})
    importing(client, tmp_path, table, "--ignore", COLUMN)
    as_in_ci(client, monkeypatch)
    for option, direction in (("--higher", "higher"), ("--lower", "lower")):
        importing(client, tmp_path, table, option, COLUMN)
        importing(client, tmp_path, table)
        assert client.run().header.rules.check(COLUMN).direction == direction


def test_a_real_name_in_the_remembered_columns_is_refused(client, tmp_path):
    importing(client, tmp_path, stamped())
    (client.path / "s" / "columns.toml").write_text(f"lower = ['{COLUMN}']")
    result = digline(client, "import", tmp_path / "results.csv", "--suite", "s")
    assert result.exit_code == 2 and "columns.toml" in result.output
    assert COLUMN not in result.output


def test_a_remembered_name_that_fits_two_columns_is_refused(client, tmp_path):
    table = stamped().assign(Ref=range(20), REF=range(20, 40))
    importing(client, tmp_path, table, "--column", "case_id=REF")
    result = digline(client, "import", tmp_path / "results.csv", "--suite", "s")
    assert result.exit_code == 2 and "give --column case_id=NAME again" in result.output


@pytest.mark.parametrize(("option", "code"), [("--higher", 0), ("--lower", 1)])
def test_a_direction_settles_a_stored_comparison_at_once(client, tmp_path, option, code):
    table = pd.DataFrame(
        {"case_id": range(30), "check": "zorb", "score": np.linspace(0.1, 0.3, 30)}
    )
    client.add(dl.load(table), "s")
    client.promote(by="Approver")
    client.add(dl.load(table.assign(score=table["score"] + 0.5)), "s")
    assert digline(client, "compare").exit_code == 3
    assert digline(client, "compare", option, "zorb").exit_code == code
    assert dl.Client(client.handover(tmp_path / "copy").path).compare().exit_code == code


def criteria(broken=0):
    scores = np.where(np.arange(20) < broken, 0.2, 0.9)
    table = pd.DataFrame({"case_id": range(20), "score": scores, "threshold": 0.5})
    return pd.concat([table.assign(criterion=SENTENCE), table.assign(criterion="tone", score=0.9)])


def test_a_check_named_by_free_text_travels_as_a_pseudonym(client, tmp_path, monkeypatch):
    printed = importing(client, tmp_path, criteria())
    client.save_threshold("s", SENTENCE, 0.6)
    client.save_commitments("s", [Commitment(metric="pass_rate", check=SENTENCE, floor=0.9)])
    client.promote(by="Approver")
    printed += importing(client, tmp_path, criteria(12))
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    inside = client.compare()
    assert inside.checks["outcome"].to_dict() == {SENTENCE: "worse", "tone": "not_worse"}
    assert inside.commitments["kept"].tolist() == copy.compare().commitments["kept"].tolist() == [0]
    assert inside.rules.check(SENTENCE).threshold == 0.6
    assert SENTENCE in set(client.history().runs["check"])

    report = tmp_path / "report.html"
    for words in (["compare"], ["compare", "--json"], ["log"], ["report", "-o", report]):
        printed += digline(client, *words).output
    assert "rossi" not in (printed + report.read_text(encoding="utf-8")).lower()
    assert_nothing_travels(client.path, "rossi")
    assert digline(copy, "verify", "--report", report).exit_code == 0

    as_in_ci(client, monkeypatch)
    importing(client, tmp_path, criteria())
    assert client.compare().outcome == "not_worse"


def test_loose_files_leak_nothing_but_the_name_to_paste(tmp_path, monkeypatch):
    book = tmp_path / "results.xlsx"
    with pd.ExcelWriter(book) as writer:
        for sheet, broken in (("Rossi before", 0), ("Rossi after", 12)):
            table = criteria(broken)
            number = table.pop("case_id")
            table.assign(
                input="Mario Rossi asks " + number.astype(str),
                group="Rossi branch",
                label=np.where(number % 2, "rossi yes", "rossi no"),
                Zq_stamp="violet" if broken else np.where(number % 2, "blue", "green"),
            ).to_excel(writer, sheet_name=sheet, index=False)
    sides = [f"{book}::Rossi {side}" for side in ("before", "after")]
    files = [tmp_path / name for name in ("a.md", "a.xml", "a.html")]
    assert "Rossi" in digline(tmp_path, "compare", *sides).output
    monkeypatch.setenv("CI", "true")
    log = digline(tmp_path, "compare", *sides, "--markdown", files[0], "--junit", files[1])
    assert log.exit_code == 1 and "Zq_stamp" in log.output and "rossi" not in log.output.lower()
    assert digline(tmp_path, "report", *sides, "-o", files[2]).exit_code == 0
    written = "".join(path.read_text(encoding="utf-8") for path in files)
    written = (written + digline(tmp_path, "compare", *sides, "--json").output).lower()
    assert "rossi" not in written and "zq_stamp" not in written


def test_a_numbered_name_from_redacted_output_can_be_pasted(tmp_path):
    sides = tmp_path / "a.csv", tmp_path / "b.csv"
    for path, table in zip(sides, (stamped(), stamped(moved=True)), strict=True):
        table.to_csv(path, index=False)
    shown = digline(tmp_path, "compare", *sides, "--json")
    assert shown.exit_code == 3 and "column 1" in shown.output
    assert digline(tmp_path, "compare", *sides, "--ignore", "column 1").exit_code == 0


def test_a_remark_on_accumulated_losses_hides_a_free_text_name(client):
    for broken in (0, 12):
        client.add(dl.load(criteria(broken)), "s")
        client.promote(by="Approver", accept="Agreed")
    client.add(dl.load(criteria(12)), "s")
    comparison = client.compare()
    for each, named in ((comparison, True), (comparison.redacted(), False)):
        (remark,) = (found for found in each.findings if found.code == "accumulated")
        assert ("Rossi" in remark.text() + remark.check) == named


def test_ids_to_retest_are_not_written_where_they_would_travel(accepted):
    for folder, code in ((accepted.path, 2), (accepted.private, 1)):
        assert digline(accepted, "compare", "--retest-ids", folder / "ids.txt").exit_code == code
        assert (folder / "ids.txt").exists() == (code == 1)


@pytest.mark.parametrize("command", ["compare", "import"])
def test_the_option_that_a_log_suggests_works_when_pasted(client, tmp_path, command):
    table = stamped().assign(**{COLUMN: 0.1})
    importing(client, tmp_path, table)
    client.promote(by="Approver")
    importing(client, tmp_path, table.assign(**{COLUMN: 0.8}))
    option = re.search(r"--lower column-\w+", digline(client, "compare").output)[0].split()
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    assert "where the results are" in copy.remember(lower=option[1])
    if command == "compare":
        assert "The next import reads it" in digline(client, "compare", *option).output
        option = []
    for given in (option, []):
        importing(client, tmp_path, table, *given)
        assert client.run("s").header.rules.check(COLUMN).direction == "lower"
