"""A field or a check is found whichever way its name was typed."""

import pandas as pd
import pytest

import digline as dl

TABLE = pd.DataFrame(
    {
        "case_id": range(40),
        "Data consegna (estratto)": "05/03/2026",
        "Data consegna (atteso)": "2026-03-05",
        "Peso (estratto)": "12 kg",
        "Peso (atteso)": 12,
        "Groundedness (1-5)": [3, 5] * 20,
    }
)
RULES = """
[fields."Data consegna"]
type = "date"
[fields.PESO]
type = "number"
[checks."Groundedness (1-5)"]
title = "Keeps to it"
threshold = 4
[[commitments]]
metric = "recall"
field = "Peso"
floor = 0.9
[[commitments]]
metric = "mean"
check = "Groundedness"
floor = 3
"""


def test_calls_find_a_field_and_a_check():
    run = dl.load(TABLE, fields={"Peso": {"type": "number"}})
    assert dl.metrics(run).by_field.loc["peso", "recall"] == 1
    assert dl.commitment(run, "recall", field="Peso", new_cases=40).floor > 0.8
    assert dl.commitment(run, "mean", check="Groundedness (1-5)", new_cases=40).floor > 3
    with pytest.raises(dl.DiglineError, match="Did you mean 'peso'"):
        dl.commitment(run, "recall", field="Pesi", new_cases=40)


def test_suite_toml_finds_them_inside_and_outside_the_perimeter(tmp_path):
    client, path = dl.Client.init(tmp_path / "acme", name="Acme"), tmp_path / "acme/s/suite.toml"
    path.parent.mkdir()
    path.write_text(RULES)
    client.add(dl.load(TABLE), "s")
    client.promote("s", by="A. Approver")
    client.add(dl.load(TABLE), "s")
    client.handover(tmp_path / "copy")
    for each in (client, dl.Client(tmp_path / "copy")):
        run, comparison = each.run("s"), each.compare("s")
        assert dl.metrics(run).by_field["recall"].to_dict() == {"data_consegna": 1, "peso": 1}
        assert run.summary().loc["groundedness", "pass_rate"] == 0.5
        assert comparison.outcome == "not_worse" and "Keeps to it" in str(comparison)
        assert comparison.commitments["state"].tolist() == ["kept", "kept"]
    client.save_threshold("s", "groundedness", 3)
    assert path.read_text().count("[checks") == 1
    assert client.run("s").header.rules.check("groundedness").threshold == 3


def test_a_field_is_counted_once_and_reported_as_it_was_declared(tmp_path):
    client, path = dl.Client.init(tmp_path / "acme", name="Acme"), tmp_path / "acme/s/suite.toml"
    path.parent.mkdir()
    path.write_text(RULES)
    client.add(dl.load(TABLE), "s")
    client.promote("s", by="A. Approver")
    client.add(dl.load(TABLE.assign(**{"Data consegna (estratto)": "06/03/2026"})), "s")
    assert client.handover(tmp_path / "copy").disclosed["field"] == 2
    for each in (client, dl.Client(tmp_path / "copy")):
        dl.report(each.compare("s"), tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "Data consegna" in page and "data_consegna" not in page
