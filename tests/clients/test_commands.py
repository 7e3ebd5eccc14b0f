import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import configure, digline, run, table


@pytest.fixture
def files(tmp_path):
    def write(**tables):
        for name, rows in tables.items():
            rows.to_csv(tmp_path / f"{name}.csv", index=False)
        return [tmp_path / f"{name}.csv" for name in tables]

    return write


@pytest.mark.parametrize(
    ("broken", "outcome", "code", "faults"),
    [
        (0, "not_worse", 0, ("0", "0")),
        (1, "inconclusive", 3, ("0", "2")),
        (12, "worse", 1, ("2", "0")),
    ],
)
def test_two_files(tmp_path, files, broken, outcome, code, faults):
    pair = files(before=table(), after=table(broken))
    text = digline(tmp_path, "compare", *pair)
    assert (text.exit_code, "order-000" in text.output) == (code, bool(broken))

    summary, junit = tmp_path / "summary.md", tmp_path / "junit.xml"
    result = digline(tmp_path, "compare", *pair, "--json", "--markdown", summary, "--junit", junit)
    parsed = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (result.exit_code, parsed["outcome"], len(parsed["cases"])) == (code, outcome, broken)
    tests = ElementTree.parse(junit).getroot()
    assert (tests.get("tests"), tests.get("failures"), tests.get("errors")) == ("3", *faults)
    written = result.output + summary.read_text("utf-8") + junit.read_text("utf-8")
    assert not re.search("order-|north|south|answer [0-9]", written)


def test_names_stay_text_in_ci_files(tmp_path, client):
    name = "a|b <img src=x> [l](http://x) *@me* \x1b[31m"
    before = pd.DataFrame({"case_id": range(20), "check": name, "score": 1})
    configure(client, f"[checks.{json.dumps(name)}]")  # which lets the name out
    client.add(dl.load(before), "s")
    client.promote(by="Approver")
    client.add(dl.load(before.assign(score=0)), "s")
    outputs = ["--markdown", tmp_path / "s.md", "--junit", tmp_path / "j.xml"]
    assert "\x1b" not in digline(client, "compare", *outputs).output
    summary = (tmp_path / "s.md").read_text("utf-8")
    assert r"a\|b &lt;img src=x\> \[l\](http\://x) \*\@me\*" in summary and "<" not in summary
    assert "<img src=x>" in ElementTree.parse(tmp_path / "j.xml").findall("*/testcase")[1].get(
        "name"
    )


def test_a_checks_name_cannot_steer_the_log(client):
    odd = dl.load(pd.DataFrame({"case_id": [1], "check": "a\n::error::b", "score": 1}))
    client.add(replace(odd, header=replace(odd.header, free_text_checks=frozenset())), "s")
    assert "a\\n::error::b" in digline(client, "log").output


def test_loose_files_in_a_clients_folder_print_no_ids(client, tmp_path):
    pair = [client.private / f"{broken}.csv" for broken in (0, 12)]
    for path in pair:
        table(int(path.stem)).to_csv(path, index=False)
    result = digline(tmp_path, "compare", *pair)
    assert result.exit_code == 1 and "order-" not in result.output


def test_two_stored_files_need_no_folder(accepted, tmp_path, files):
    first, second = (accepted.run("s", each).header.source for each in (1, 2))
    assert digline(tmp_path, "compare", first, second).exit_code == 1
    mixed = digline(tmp_path, "compare", first, *files(after=table()))
    assert (mixed.exit_code, "digline import" in mixed.output) == (2, True)


def test_an_undeclared_positive_class_can_be_named(accepted):
    result = json.loads(digline(accepted, "compare", "--positive", "Yes", "--json").stdout)
    assert {row["class"] for row in result["aggregates"]} == {"yes", None}
    assert result["approval"]["by"] == "Approver"


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["compare", "one.csv"], "two files"),
        (["compare", "a.csv", "b.csv", "--suite", "s"], "two files"),
        (["compare", "a.csv", "b.csv", "--markdown", "a.csv"], "of their own"),
        (["compare", "--suite", "t"], "must be one of s"),
        (["compare", "--run", "9"], "digline log"),
        (["import", "absent.csv", "--suite", "s"], "absent.csv"),
        (["log", "--on", "01/02/2026"], "%Y-%m-%d"),
    ],
)
def test_mistakes_exit_2_with_a_remedy(accepted, words, problem):
    result = digline(accepted, *words)
    assert (result.exit_code, problem in result.output) == (2, True), result.output


def test_the_next_step_is_named(client, tmp_path):
    assert "digline init" in digline(tmp_path, "log").output
    assert "digline import" in digline(client, "compare").output
    client.add(run(), "s")
    assert "digline promote --suite s" in digline(client.path / "s", "compare").output


def test_after_importing_several_runs_one_must_be_named(client, files):
    (file,) = files(both=pd.concat([table().assign(run="old"), table(12).assign(run="new")]))
    assert digline(client, "import", file, "--suite", "s").output.count("Stored run") == 2
    assert "several runs" in digline(client, "promote", "--by", "A").output
    assert digline(client, "promote", "old", "--by", "A").exit_code == 0
    assert digline(client, "compare").exit_code == 2
    assert digline(client, "compare", "--run", "new").exit_code == 1
    digline(client, "import", f"{file}::old", "--suite", "s")
    assert digline(client, "compare").exit_code == 0


def test_import_says_how_to_declare_what_it_found(client, files, monkeypatch):
    monkeypatch.setattr("digline.cli.commands.import_.interactive", lambda: True)
    words = ["import", *files(results=table()), "--suite", "s"]
    advice = re.findall(r"(?m)^  (\w+ = .*)$", digline(client, *words).output)
    assert advice == ['classes = ["yes", "no"]', 'groups = ["south", "north"]']
    configure(client, "\n".join(advice))
    assert digline(client, *words).output.count("as pseudonyms: 0") == 2


def test_what_changed_is_shown_beside_what_moved(client, files, tmp_path):
    for broken, model in ((0, "m1"), (12, "m2")):
        (tmp_path / "p.txt").write_text(f"Be kind.\nVersion {model}\n")
        about = ["--model", model, "--prompt", tmp_path / "p.txt"]
        digline(client, "import", *files(r=table(broken)), "--suite", "s", *about)
        digline(client, "promote", "--by", "A")
    comparison = client.compare()
    assert comparison.changes["what"].tolist() == ["model", "prompt"]
    assert "+Version m2" in comparison.prompt_diff()
    assert comparison.redacted().changes["what"].tolist() == ["model", "prompt"]
    assert comparison.redacted().prompt_diff() == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[checks.tone]\nthresold = 0.7", "'checks.tone.thresold'. Did you mean 'threshold'"),
        ('[checks.tone]\nclasses = ["a"]', "above the first"),
        ("[checks.tone]\nthreshold = 0,7", "line 2"),
        ("[checks.tone]\nthreshold = nan", "'checks.tone.threshold' is not valid"),
        ("[checks.tone]\ntolerance = true", "'tolerance' is not valid"),
        ("[tolerances]\nrecall = true", "'recall' is not valid"),
        (
            '[[commitments]]\nmetric = "accuracy"\nfloor = 0.8\nnew_cases = true',
            "'new_cases' is not",
        ),
        ("k = true", "'k' is not valid"),
        ('[checks.tone]\njudge = "mine"', "judge"),
        (
            '[[commitments]]\nmetric = "recall"\nfloor = 80',
            r"commitments\[1\].*`floor` from 0 to 1",
        ),
        (
            '[[commitments]]\nmetric = "recall"',
            r"commitments\[1\].*either a `floor` or a `ceiling`",
        ),
        ('disclose = ["outputs"]', "'case_ids', 'groups', 'prompts' or 'notes'"),
        ("alpha = 5", "'alpha' is not valid"),
        ("a = " + "[" * 100_000, "not valid TOML"),
    ],
)
def test_a_mistake_in_suite_toml_names_its_key(client, text, message):
    configure(client, text)
    with pytest.raises(dl.DiglineError, match=f"suite.toml.*{message}"):
        client.suite_file("s")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_suite_toml_as_windows_saves_it(client, encoding):
    configure(client, "")
    client.suite_path("s").write_bytes('title = "Qualità"\r\npositive = 1\r\n'.encode(encoding))
    assert (client.suite_file("s").title, client.suite_file("s").rules.positive) == ("Qualità", "1")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("id,SECRET\na,5\n", "1 whose name only a terminal shows"),
        ("id,score (SECRET)\na,x\n", "row 2, column 'score'"),
        ("id,score (SECRET),Score (SECRET)\na,1,1\n", "ambiguous"),
        ("run,id (SECRET),score\nSECRET,a,1\nSECRET 2,a,1\n", "runs: 2"),
    ],
)
def test_a_log_holds_no_name_of_a_column_or_run(client, tmp_path, text, told):
    file = tmp_path / "results.csv"
    file.write_text(text, "utf-8")
    log = digline(client, "import", file, "--suite", "s").output
    log += digline(client, "compare", file, file).output
    assert told in log.lower() and "secret" not in log.lower()
    assert "SECRET" in digline(tmp_path, "compare", file, file).output


def test_a_log_finds_the_positive_class_as_a_terminal_does(client):
    client.add(dl.load(pd.DataFrame({"id": [1, 2], "label": [1, 0], "predicted": [1, 0]})), "s")
    client.promote(by="A")
    assert "recall of 1 " in digline(client, "compare", "--run", 1, "--positive", "true").output


def test_accented_names_in_an_ascii_locale(tmp_path):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "digline", "init", "società uno"]
    subprocess.run(command, cwd=tmp_path, env=ascii_only, check=True)
    assert dl.Client(tmp_path / "società uno").config.name == "società uno"


def test_calls_take_a_path_from_the_home_folder(accepted, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(accepted.path)
    dl.Client("~/acme").handover("~/copy")
    assert dl.portfolio(["~/copy"]).table["outcome"].tolist() == ["worse"]
    assert dl.report(accepted.compare(), "~/report.html") == tmp_path / "report.html"


@pytest.mark.parametrize(
    ("command", "option"),
    [("compare", "--retests"), ("compare", "--junit"), ("report", "--output"), ("run", "--cases")],
)
def test_a_second_file_for_one_option_is_refused(accepted, tmp_path, command, option):
    result = digline(accepted, command, option, tmp_path / "a", option, tmp_path / "b")
    assert result.exit_code == 2 and f"{option} takes one path" in result.output
