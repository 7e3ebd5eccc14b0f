"""Files written by the real tools, against the tools' own totals."""

import json

import pytest

import digline as dl
from digline.runs.redaction import redact

TOOLS = ["promptfoo", "inspect", "deepeval", "pydantic-evals"]


def expected_of(shared, tool):
    folder = shared / "formats" / tool
    return folder, json.loads((folder / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("tool", TOOLS)
def test_counts_and_means(shared, tool, side):
    folder, expected = expected_of(shared, tool)
    derived = expected["runs"][side]["derived"]
    extra = ["after-stripped.json"] * (tool == "promptfoo" and side == "after")
    for file in expected["runs"][side]["files"] + extra:
        partial = file.endswith(".csv") or file in extra  # these lack the unnamed check
        for name, run in dl.load_all(folder / file).items():
            mine = derived.get(name, derived)
            checks = mine.get("checks") or mine["checks_pooled_over_epochs"]
            assert set(run.checks) == set(checks) - ({"javascript"} if partial else set())
            assert run.cases["case_id"].tolist() == [f"case-{n:02}" for n in range(1, 13)]
            for check, rows in run.verdicts.groupby("check"):
                counts, right = rows["status"].value_counts(), checks[check]
                assert counts.get("error", 0) == right["errors_or_unscored"]
                assert rows["score"].count() == right["scored"]
                slack = 0.005 if file.endswith(".csv") else 1e-6
                assert rows["score"].mean() == pytest.approx(right["mean"], abs=slack)
                no_threshold = file.endswith(".csv") and check == "helpfulness"
                assert counts.get("pass") == (None if no_threshold else right["passed"])


@pytest.mark.parametrize("tool", TOOLS)
def test_the_planted_changes_are_found_in_every_pair_of_files(shared, tool):
    folder, expected = expected_of(shared, tool)
    pick = "::mock-large / short" * (tool == "promptfoo")
    right = expected["comparison"].get(pick[2:], expected["comparison"])
    before = dl.load(f"{folder / expected['runs']['before']['files'][0]}{pick}")
    for file in expected["runs"]["after"]["files"]:
        comparison = dl.compare(before, dl.load(f"{folder / file}{pick}"))
        assert comparison.outcome != "not_worse"
        assert "rule" not in set(comparison.changes["what"]) or file.endswith(".csv")
        for change, key in {"broke": "pass_to_fail", "fixed": "fail_to_pass"}.items():
            found = comparison.cases[comparison.cases["change"] == change]
            assert set(zip(found["case_id"], found["check"], strict=True)) == {
                (each["case"], each["check"]) for each in right[key]
            }


@pytest.mark.parametrize("tool", TOOLS)
def test_private_strings_are_payload_only(shared, tool):
    folder, expected = expected_of(shared, tool)
    for file in expected["runs"]["after"]["files"]:
        for run in dl.load_all(folder / file).values():
            (bare,) = redact([run])
            visible = f"{bare.header!r}{bare.header.settings}{bare.verdicts.to_csv()}"
            assert not [text for text in expected["design"]["private_strings"] if text in visible]
            assert run.payload["text"].str.contains("14 Larkspur Lane").any()


def test_pypi_digline_counts(shared):
    folder, expected = expected_of(shared, "digline")
    for file, right in expected["files"].items():
        if "refused" in right:
            with pytest.raises(dl.DiglineError, match="says that it is redacted"):
                dl.load(folder / file)
            continue
        run = dl.load(folder / file)
        assert len(run.cases) == right["cases"]
        assert run.cases["suspended"].sum() == right["suspended_cases"]
        # It judges the mean of a case's samples, and calls a calibration in its band a failure.
        cells = run.verdicts.groupby(["case_id", "check"])[["score", "threshold"]].mean()
        counts = {
            "error": cells["score"].isna().sum(),
            "pass": (cells["score"].round(6) >= cells["threshold"]).sum(),
        }
        assert counts == {status: right["case_verdicts"].get(status, 0) for status in counts}


def test_pypi_digline_comparisons(shared):
    folder, expected = expected_of(shared, "digline")
    for right in expected["comparisons"]:
        runs = dl.load(folder / right["baseline"]), dl.load(folder / right["run"])
        if "refused" in right:
            with pytest.raises(dl.DiglineError):
                dl.compare(*runs)
            continue
        comparison = dl.compare(*runs)
        lost = comparison.cases[comparison.cases["change"].isin(["broke", "fell"])]
        found = set(zip(lost["case_id"], lost["check"], strict=True))
        assert found >= {(case, check) for case, check in right["regressed"] if case}
        if "rerun" not in right["run"]:  # an unchanged system, which it calls worse
            assert (comparison.exit_code == 0) == (right["exit_code"] == 0)
