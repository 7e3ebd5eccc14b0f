import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic.json_schema import models_json_schema

import digline as dl
from digline.reporting.stamp import sealed
from digline.runs.header import Prompt
from digline.runs.storage import envelope, rows, version1
from digline.runs.storage.schema import schema
from digline.runs.tables import CASES, VERDICTS
from tests.clients.folders import digline, edit, list_signer, parts, run, ssh_key, travelling_files

FIXTURE = Path(__file__).parent / "format-1"


def published(version):
    path = Path(__file__).parents[2] / "docs" / f"format-{version}.schema.json"
    return json.loads(path.read_text(encoding="utf-8"))


def latest(client):
    return Path(client.run().header.source)


def as_document(path):
    first, record, tables = parts(path.read_text(encoding="utf-8"))
    document = {"first_line": json.loads(first), "record": json.loads(record)}
    for name, text in zip(
        ("cases", "verdicts", "unread"), tables[1:].split("\n\n") * bool(tables), strict=False
    ):
        head, *lines = (line.split("\t") for line in text.rstrip("\n").split("\n"))
        document[name] = [dict(zip(head, line, strict=True)) for line in lines]
    return document


def test_every_column_is_stored():
    assert list(rows.CASE_COLUMNS) == list(CASES)
    assert list(rows.VERDICT_COLUMNS) == list(VERDICTS)


def test_a_run_comes_back_as_it_went_in(client):
    awkward = ['tab\there "x" \\', "line\nbreak\r\n", "007", "NA", '},{"case_id":', "è\u2028😀"]
    table = pd.DataFrame(
        {"case_id": awkward, "check": awkward[::-1], "score": [0.1, None, 3, -2, 1e-7, 1e22]}
    ).assign(sample=[4, 0, 0, 2, 0, 1], group=awkward, cluster="c", reason=awkward, cost=0.1 + 0.2)
    table["threshold"] = [0.5, 0.5, None, 1, 1, 1]
    loaded = dl.load(table)
    flags = {"confirmation": np.arange(6) == 3, "stated": np.arange(6) == 0}
    original = replace(
        loaded,
        verdicts=loaded.verdicts.assign(**flags, judge_sample=np.arange(6, dtype="int16")),
        cases=loaded.cases.assign(suspended=np.arange(6) == 2, expectation=loaded.cases["group"]),
        header=replace(
            loaded.header,
            time=datetime(2026, 3, 1, 9, tzinfo=UTC),
            settings={"temperature": 0.0, "seed": 1, "style": "terse", "customer": 12, "on": True},
            prompts={"system.txt": Prompt(digest="ab", text="Be kind.\n")},
            note="A note",
        ),
    )
    client.add(original, "s")
    back = dl.Client(client.path).run()
    for name in ("verdicts", "cases", "payload"):
        pd.testing.assert_frame_equal(
            getattr(back, name), getattr(original, name), check_exact=True
        )
    for field in ("time", "settings", "note", "rules"):
        assert getattr(back.header, field) == getattr(original.header, field)
    assert back.header.prompts["system.txt"].text == "Be kind.\n"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=30))
def test_floats_keep_every_bit(scores):
    from digline.runs.pseudonyms import Key, Namer

    loaded = dl.load(pd.DataFrame({"case_id": range(len(scores)), "score": 0.5}))
    rules, verdicts = loaded.header.rules, loaded.verdicts.assign(score=scores)
    content = rows.write(loaded.cases, verdicts, rules, Namer(Key(bytes(32))))
    back = rows.read(content, loaded.checks, rules, Path("x")).verdicts["score"]
    assert back.tobytes() == np.array(scores).tobytes()


EDITS = {
    "a reason on a row": ("\tpass\t0.9\t", "\tpass\t0.9\tMario Rossi\t"),
    "a reason column": ("status\tscore", "status\treason\tscore"),
    "text for a class": ("\tclass-", "\tMario Rossi class-"),
    "text for a score": ("\t0.9\t", "\tMario Rossi\t"),
    "text for a status": ("\tpass\t", "\tMario Rossi\t"),
    "an unknown check": ("\ttone\t", "\tMario Rossi\t"),
    "a line of text": ("\ncase_id\tcheck", "\nMario Rossi\ncase_id\tcheck"),
    "a score that is not a number": ("\t0.9\t", "\tnan\t"),
    "an infinite score": ("\t0.9\t", "\t1e+999\t"),
    "another spelling of a score": ("\t0.9\t", "\t0.90\t"),
    "an error with a score": ("\tpass\t0.9", "\terror\t0.9"),
    "a verdict given twice": ("\ttone\t", "\tdecision\t"),
    "an unknown key": ('  "suite"', '  "Mario Rossi": 1,\n  "suite"'),
    "an unknown key in a rule": ('"threshold"', '"Mario Rossi"'),
    "a duplicate key": ('  "model"', '  "model": "Mario Rossi",\n  "model"'),
    "text for a note": ('  "rules"', '  "note": "Mario Rossi",\n  "rules"'),
    "text for a setting": ('  "rules"', '  "settings": {\n    "seed": "Mario"\n  },\n  "rules"'),
    "deep nesting": ('"m2"', "[" * 100_000),
}


@pytest.mark.parametrize("redo_digests", [False, True])
@pytest.mark.parametrize("name", EDITS)
def test_anything_added_is_refused_even_with_no_key(accepted, name, redo_digests):
    path = latest(accepted)
    edit(path, *EDITS[name], redo_digests=redo_digests)
    with pytest.raises(dl.DiglineError, match=path.name) as refusal:
        dl.load(path)
    assert "Mario" not in str(refusal.value)
    assert ("digest does not match" in str(refusal.value)) != redo_digests


@pytest.mark.parametrize("redo_digests", [False, True])
def test_a_changed_score_is_refused(accepted, redo_digests):
    path = latest(accepted)
    edit(path, "\t0.9\t", "\t0.95\t", redo_digests=redo_digests)
    for command in ("compare", "verify"):
        result = digline(accepted, command)
        assert result.exit_code == 2
        assert path.name in result.output and "edited" in result.output


def test_no_cut_file_is_read(accepted):
    path = latest(accepted)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 211), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(dl.DiglineError):
            accepted.run()


def test_a_newer_version_is_refused_by_name(accepted):
    edit(latest(accepted), '"version": 2, "digest"', '"version": 3, "other"')
    with pytest.raises(dl.DiglineError, match=r"format version 3.*Upgrade"):
        accepted.run()
    edit(accepted.path / "client.toml", "version = 2", "version = 3\nnovelty = true")
    with pytest.raises(dl.DiglineError, match="format version 3"):
        dl.Client(accepted.path)


def test_a_run_from_another_client_or_suite_is_refused(accepted, tmp_path):
    other = dl.Client.init(tmp_path / "other", name="Acme")
    theirs = [other.add(run(), "s") for _ in range(3)][-1]
    for source, problem in ((theirs, "another client"), (accepted.add(run(), "t"), "moved")):
        copy = Path(shutil.copy(source.header.source, accepted.path / "s" / "runs"))
        for words in (["compare", "--run", copy.stem], ["promote", copy.stem, "--by", "A"]):
            result = digline(accepted, *words, "--suite", "s")
            assert (result.exit_code, problem in result.output) == (2, True)
        assert problem in accepted.verify().problems[0]
        copy.unlink()
    for act in (
        lambda: accepted.add(theirs, "s"),
        lambda: accepted.compare("s", theirs),
        lambda: accepted.promote("s", by="A", runs=theirs),
        lambda: dl.compare(accepted.reference("s"), theirs),
    ):
        with pytest.raises(dl.DiglineError, match="client"):
            act()


def test_edited_payload_is_found(accepted):
    (path,) = accepted.private.glob("payload/s/0002-*")
    edit(path, "answer 3", "answer three")
    assert "payload was edited" in accepted.verify().problems[0]
    with pytest.raises(dl.DiglineError, match="edited"):
        _ = accepted.run().payload


@pytest.mark.parametrize(
    "wrong", [{"names": None}, {"names": "text"}, {"names": {"a": 0.5}}, {"name": []}, {"more": 1}]
)
def test_a_private_file_with_a_value_of_the_wrong_type_is_refused(accepted, wrong):
    (path,) = accepted.private.glob("payload/s/0002-*")
    _, line, payload = path.read_bytes().split(b"\n", 2)
    changed = json.dumps(json.loads(line) | wrong).encode() + b"\n"
    path.write_bytes(envelope.sealed("private", changed, accepted.store("s").folder.key) + payload)
    with pytest.raises(dl.DiglineError, match="line 2 is not as digline writes it"):
        accepted.compare()


def test_the_published_schema_is_current():
    assert published(2) == schema(), "See digline/runs/storage/schema.py for how to publish it."


def test_the_models_of_version_1_are_those_of_its_published_schema():
    def bare(part):
        if not isinstance(part, dict):
            return part
        words = ("description", "propertyNames", "additionalProperties")
        return {key: bare(value) for key, value in part.items() if key not in words}

    models = [(each, "validation") for each in version1.RECORDS.values()]
    assert bare(models_json_schema(models)[1]["$defs"]) == bare(published(1)["$defs"])


def test_a_file_that_says_version_1_holds_nothing_newer(accepted):
    path = latest(accepted)
    edit(path, '"version": 2', '"version": 1')
    with pytest.raises(dl.DiglineError, match="`stored` holds an unknown key"):
        dl.load(path)


def test_a_folder_of_version_1_takes_new_runs_and_promotes(tmp_path):
    client = dl.Client(shutil.copytree(FIXTURE, tmp_path / "fixture"))
    old = {path: path.read_bytes() for path in client.path.glob("screening/r*/**/*.*")}
    key = ssh_key(tmp_path / "key")
    list_signer(client, "Approver", key)
    good = client.run(id=2)
    new = client.add(
        replace(good, header=replace(good.header, digest=None, time=None)), "screening"
    )
    client.promote(by="Approver", sign=key, suspend_unjudged=True, reason="Outage", accept="Same")
    assert as_document(Path(new.header.source))["first_line"]["version"] == 2
    assert all(path.read_bytes() == content for path, content in old.items())
    for each in (client, dl.Client(client.handover(tmp_path / "copy").path)):
        assert "runs 4, references 3, signatures 2" in each.verify().checked and each.verify().ok
        assert each.compare(run=3).outcome == "worse"


@pytest.mark.parametrize("version", [1, 2])
def test_the_schema_describes_real_files_and_no_more(accepted, version):
    validator = jsonschema.Draft202012Validator(published(version))
    root = FIXTURE if version == 1 else accepted.path
    files = [*root.glob("*/runs/*"), *root.glob("*/references/*/approval.txt")]
    assert len(files) >= 3
    for path in files:
        validator.validate(as_document(path))
    for spoil in (
        lambda d: d["verdicts"][0].update(reason="text"),
        lambda d: d["cases"][0].update(case_id="mario"),
        lambda d: d["record"].update(settings={"mario": 1}),
        lambda d: d["record"].update(prompts={"mario": "text"}),
    ):
        document = as_document(files[0])
        spoil(document)
        assert not validator.is_valid(document)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_folder_of_version_1_opens_whole(tmp_path, line_end):
    root = shutil.copytree(FIXTURE, tmp_path / "fixture")
    for path in [*travelling_files(root), root / "private" / "key"]:
        path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
    client = dl.Client(root)
    verification = client.verify()
    assert verification.problems == ()
    assert "runs 3, references 2, signatures 1, private files 4" in verification.checked

    comparison = client.compare()
    assert comparison.outcome == "worse"
    broke = comparison.cases[comparison.cases["change"] == "broke"]
    assert set(broke["case_id"]) == {"invented-0", "invented-2", "invented-4"}
    assert comparison.commitments["kept"].tolist() == [False]
    assert "+Answer in one word." in comparison.prompt_diff()
    reference, candidate = comparison.reference[0], comparison.candidate
    assert (reference.header.approval.number, reference.header.approval.by) == (2, "Demo approver")
    assert reference.cases["case_id"][reference.cases["suspended"]].tolist() == ["invented-7"]
    assert "Invented outage" in reference.payload["text"].tolist()
    assert candidate.header.settings == {"style": "terse", "temperature": 0.2}
    assert candidate.verdicts["latency"].iloc[0] == 0.1 + 0.2
    assert candidate.verdicts["cost"].iloc[0] == 1e-7
    assert "Invented answer 3" in candidate.payload["text"].tolist()
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    assert copy.verify().ok and copy.compare().outcome == "worse"

    # The same names must get the same pseudonyms, and the same rows the same bytes, for ever.
    client.suite_path("screening").write_text("")
    candidate = client.run()
    fresh = replace(candidate, header=replace(candidate.header, digest=None))
    again = Path(client.add(fresh, "screening").header.source)
    assert (
        as_document(again)["record"]["rows_digest"]
        == (as_document(Path(candidate.header.source))["record"]["rows_digest"])
    )


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("", "", 0),
        ("57.1%", "97.1%", 2),
        ("Yes, it has got worse.", "No, it has not got worse.", 2),
        ("2 February 2026", "9 February 2026", 2),
    ],
)
def test_a_report_of_the_first_release_verifies_unless_it_is_forged(tmp_path, old, new, code):
    page = FIXTURE.with_name("report-0.1.html").read_text(encoding="utf-8")
    assert old in page
    path = tmp_path / "report.html"
    path.write_text(sealed(page.replace(old, new)) if old else page, encoding="utf-8")
    root = shutil.copytree(FIXTURE, tmp_path / "fixture")
    assert digline(root, "verify", "--report", path).exit_code == code
