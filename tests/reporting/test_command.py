import base64
import html
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import digline as dl
from digline.reporting.stamp import Stamp, sealed, stamp_in
from digline.reporting.verification import report_matches
from digline.reporting.withheld import describe_withheld
from tests.reporting.pages import SECRET, digline, results, text_of


@pytest.fixture
def files(tmp_path):
    paths = tmp_path / f"{SECRET}-before.csv", tmp_path / f"{SECRET}-after.csv"
    for path, broken in zip(paths, (0, 16), strict=True):
        results(broken).to_csv(path, index=False)
    return paths


def brand(client, **settings):
    path = client.path / "client.toml"
    own = path.read_text(encoding="utf-8").partition("\n[report]")[0]
    lines = "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    path.write_text(f"{own}\n[report]\n{lines}", encoding="utf-8")


def test_equal_inputs_give_equal_bytes_in_any_process(page, files, tmp_path):
    options = ["--positive", "yes", "--locale", "it", "-o", tmp_path / "other.html"]
    elsewhere = {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "digline", "report", *files, *options]
    subprocess.run(command, env=os.environ | elsewhere, check=True)
    made = page(dl.compare(*map(dl.load, files), positive="yes"), locale="it")
    assert (tmp_path / "other.html").read_bytes() == made.encode()
    assert SECRET not in made


def test_python_the_command_and_the_consultants_copy_agree(page, client, tmp_path):
    client.handover(tmp_path / "copy")
    for folder in (client.path, tmp_path / "copy"):
        done = digline("report", "-C", folder, "--suite", "screening", "-o", tmp_path / "r.html")
        assert done.exit_code == 0
        assert (tmp_path / "r.html").read_text(encoding="utf-8") == page(client.compare())
    refused = digline("report", "-C", tmp_path / "copy", "--full", "-o", tmp_path / "full.html")
    assert refused.exit_code == 2
    assert "needs the client's data" in refused.output


def test_the_command_reports_a_run_that_awaits_its_first_acceptance(new_client, tmp_path):
    assert digline("report", "-C", new_client.path, "-o", tmp_path / "r.html").exit_code == 0
    made = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Ready for your decision." in made
    assert SECRET not in made
    assert report_matches(tmp_path / "r.html", new_client) == []


def test_a_full_report_stays_out_of_what_travels(client, files, tmp_path):
    other = dl.Client.init(tmp_path / "other")
    for path in (client.path / "r.html", client.private / ".." / "r.html", other.path / "a/r.html"):
        with pytest.raises(dl.DiglineError, match="private"):
            dl.report(client.compare(), path, full=True)
        assert digline("report", *files, "--full", "-o", path).exit_code == 2
        assert not path.exists()
    assert dl.report(client.compare(), client.private / "r.html", full=True).exists()
    assert dl.report(client.compare(), client.path / "r.html").exists()


def test_bad_requests_are_refused_and_lose_nothing(files, tmp_path):
    kept = files[1].read_bytes()
    assert "end the name in .html" in digline("report", *files, "-o", files[1]).output
    assert files[1].read_bytes() == kept
    comparison, path = dl.compare(*map(dl.load, files)), tmp_path / "r.html"
    with pytest.raises(dl.DiglineError, match="locale"):
        dl.report(comparison, path, locale="fr")
    with pytest.raises(dl.DiglineError, match=r"digline\.compare"):
        dl.report(results(), path)
    for text in ("", "[]", "{}", '{"nbformat": 4, "cells": 3}', f"{SECRET},b"):
        (tmp_path / "n.ipynb").write_text(text)
        with pytest.raises(dl.DiglineError, match="not a valid notebook"):
            dl.report(comparison, path, notebook=tmp_path / "n.ipynb")
    assert not path.exists()


def test_branding_comes_from_client_toml(page, client):
    Image.effect_noise((3000, 1000), 80).save(client.path / "logo.jpg")
    brand(client, consultancy="Rossi & <Co>", logo="logo.jpg", colour="0B5C8A")
    made = page(client.compare())
    assert text_of(made).startswith("Rossi & <Co>")
    assert "--brand: #0B5C8A;" in made
    logo = base64.b64decode(re.search('src="data:image/png;base64,([^"]*)', made)[1])
    assert Image.open(io.BytesIO(logo)).size == (324, 108)


@pytest.mark.parametrize(
    "settings",
    [{"colour": "red;}"}, {"logo": "absent.png"}, {"logo": "client.toml"}, {"logo": "private/key"}],
)
def test_bad_branding_names_its_place(page, client, settings):
    brand(client, **settings)
    with pytest.raises(dl.DiglineError, match=r"client\.toml"):
        page(client.compare())


def test_a_report_still_matches_after_the_folder_has_moved_on(client, tmp_path):
    paths = [
        dl.report(client.compare(), tmp_path / "a.html", locale="it"),
        dl.report(client.compare(positive="no", reference=1), tmp_path / "b.html", full=True),
        dl.report(client.reference(), tmp_path / "c.html"),
    ]
    paths[0].write_bytes(paths[0].read_bytes().replace(b"\n", b"\r\n"))
    suite = client.suite_path("screening")
    text = suite.read_text(encoding="utf-8").replace("Shortlisting", "Choice")
    suite.write_text(text.replace("0.81", "0.5").replace('"CV', '"File'), encoding="utf-8")
    client.add(dl.load(results()), "screening")
    client.promote(by="Later approver", accept="A lower floor was agreed.")
    assert [report_matches(path, client) for path in paths] == [[], [], []]
    assert digline("verify", "-C", client.path, "--report", paths[0]).exit_code == 0


def test_a_report_that_does_not_match_is_told_apart(page, client, files, tmp_path):
    made, path = page(client.compare()), tmp_path / "checked.html"
    digest = client.run().header.digest
    wrong = {
        "changed after it was exported": [
            made.replace("Reads each CV", "Reads most CVs"),
            made.replace("digline-seal", "no-seal"),
        ],
        "does not show what the stored run": [
            sealed(made.replace("Yes, it has got worse", "No, it has not got worse")),
            sealed(made.replace(">60.0%<", ">96.0%<", 1)),
            sealed(made.replace("tag bad", "tag good", 1)),
            sealed(made.replace("Demo approver", "Other approver")),
        ],
        "digests differ": [sealed(made.replace(digest, digest[::-1]))],
        "not a report": ["<html></html>"],
        "not made from stored runs": [page(dl.compare(*map(dl.load, files)))],
    }
    for problem, texts in wrong.items():
        for text in texts:
            path.write_text(text, encoding="utf-8")
            assert problem in report_matches(path, client)[0]
    assert digline("verify", "-C", client.path, "--report", path).exit_code == 2
    path.write_text(made, encoding="utf-8")
    assert "another client" in report_matches(path, dl.Client.init(tmp_path / "other"))[0]


def restamped(made, /, **changes):
    stamp = json.dumps(stamp_in(made).model_dump(mode="json") | changes)
    return sealed(re.sub('(?<="digline-stamp" content=")[^"]*', lambda _: html.escape(stamp), made))


@pytest.mark.parametrize("kind", ["report", "statement"])
def test_nothing_in_a_stamp_is_quoted_or_raised(page, client, tmp_path, kind):
    path, month = tmp_path / "checked.html", f"{client.run().header.time:%Y-%m}"
    statement = dl.statement(client, month, path).read_text(encoding="utf-8")
    made = page(client.compare()) if kind == "report" else statement
    texts = [SECRET, "", "\0", "../..", SECRET * 500, "0001-01-01", "9999-12-31", "9999", "0000"]
    numbers = [-1, 0, 1, 99, 10**30]
    pairs = [[[each, each]] for each in texts]
    values = [*texts, *numbers, *pairs, [SECRET], *([each, SECRET] for each in numbers), None]
    for name in Stamp.model_fields.keys() - {"version", "wording"}:
        for value in values:
            path.write_text(restamped(made, **{name: value}), encoding="utf-8")
            assert SECRET not in " ".join(report_matches(path, client))
    for wrong in ({"suite": SECRET}, {"positive": SECRET}, {"locale": SECRET}):
        path.write_text(restamped(made, **wrong), encoding="utf-8")
        assert report_matches(path, client)
    path.write_text(made.replace('stamp" content="', f'stamp" content="&#{"1" * 5000};'), "utf-8")
    assert report_matches(path, client) == ["It is not a report made by digline."]


def test_the_name_of_a_foreign_section_is_not_quoted(client, tmp_path):
    path = dl.statement(client, f"{client.run().header.time:%Y-%m}", tmp_path / "checked.html")
    forged = path.read_text(encoding="utf-8").replace('section="method"', 'section="Zxqrossi"')
    path.write_text(sealed(forged), encoding="utf-8")
    assert report_matches(path, client) == ["It has a section that no statement has."]


def test_a_report_on_a_deleted_run_names_it(client, tmp_path):
    path, header = dl.report(client.compare(), tmp_path / "checked.html"), client.run().header
    Path(header.source).unlink()
    assert f"runs that are missing: {header.id}." in report_matches(path, client)[0]


def test_it_says_which_names_the_report_hides(tmp_path):
    name, path = f"Mentions {SECRET}", tmp_path / "run.csv"
    path.write_text(f"case_id,check,group,score\n1,{name},north,1\n2,{name},south,0\n")
    said = " ".join(digline("report", path, path, "-o", tmp_path / "r.html").output.split())
    assert "1 check, 2 groups. To show them, import" in said and SECRET not in said

    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.add(dl.load(path), "s")
    client.promote(by="Demo approver")
    client.add(dl.load(path), "s")
    assert "1 check, 2 groups. To show them, declare" in describe_withheld(client.compare())
    client.suite_path("s").write_text(f'groups = ["north", "south"]\n[checks."{name}"]\n')
    assert describe_withheld(client.compare()) is None
