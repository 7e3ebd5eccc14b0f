"""A comparison opens with its verdict, at most three points, and a next step that settles it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import digline as dl
from digline.cli import main

CASES = np.arange(200)


def results(**broken):
    """A check for each keyword, which that many cases fail. They are spread over the file."""
    return pd.concat(
        pd.DataFrame({"case_id": CASES, "check": check, "score": (n <= CASES * 37 % 200) * 1})
        for check, n in broken.items()
    )


def compared(before, after, **settings):
    return dl.compare(dl.load(before), dl.load(after), **settings)


def opening(result):
    return repr(result).partition("\n\n")[0].splitlines()


def digline(line):
    return CliRunner().invoke(main, shlex.split(line.replace("\\", "/")))


def suggested(output, command):
    return re.search(rf"digline ((-C \S+ )?{command} .*)", output)[1]


def test_many_losses_are_merged_the_largest_first_and_none_is_dropped():
    lost = {f"check_{n}": n for n in range(20, 120, 10)}
    c = compared(results(**dict.fromkeys(lost, 0)), results(**lost))
    verdict, *points, step, _ = opening(c)
    assert verdict.startswith("WORSE.") and step.startswith("Next: ")
    assert len(points) <= 3
    assert re.findall("check_(\\d+)", points[0]) == ["110", "100", "90", "80"]
    further = repr(c).partition("Further points")[2]
    assert all(name in points[0] + further for name in lost)


def test_the_group_that_lost_is_named():
    group = np.where(CASES % 4, "home", "travel")
    before = results(tone=0).assign(group=group)
    after = before.assign(score=(CASES % 8 != 0) * 1)
    assert "- The loss is clear in the group “travel”." in opening(compared(before, after))


def test_the_verdict_is_not_repeated_as_a_point():
    before, after = results(a=0, b=0), results(a=2, b=1)
    verdict, *rest = opening(compared(before, after, margin=0.01))
    assert verdict.removeprefix("INCONCLUSIVE. ") not in "".join(rest)


def test_one_step_asks_for_the_cases_that_every_check_needs():
    c = compared(results(a=0, b=0), results(a=1, b=2), margin=0.012)
    needed = {each.values["needed"] for each in c.findings if each.code == "margin"}
    assert len(needed) == 2
    assert re.findall(r"about ([\d,]+) cases", repr(c)) == [f"{max(needed):,}"]


def test_a_check_that_never_passes_is_pointed_out():
    lines = opening(compared(results(a=0, b=200), results(a=0, b=200)))
    assert lines[1].startswith("- Nothing is right in “b”")


def test_loose_files_are_not_told_to_promote():
    assert "promote" not in repr(compared(results(a=0), results(a=1), strict=True))


def test_new_cases_list_no_case_of_the_reference():
    before = pd.DataFrame({"case_id": CASES, "label": "a", "predicted": np.where(CASES, "a", "b")})
    after = before.drop(columns="label").assign(case_id=CASES + 200)
    text = repr(compared(before, after, new_cases=True))
    assert "Cases that block" not in text and "too small" not in text


@pytest.fixture
def accepted(tmp_path, monkeypatch):
    """A client's folder, reached with -C, whose first run was promoted as `import` suggested."""
    monkeypatch.chdir(tmp_path)
    results(tone=0).to_csv("good.csv", index=False)
    first = suggested(digline("init shop").output, "import")
    stored = digline(first.replace("FILE", "good.csv").replace("NAME", "help"))
    assert digline(suggested(stored.output, "promote")).exit_code == 0


def compare_next(table):
    table.to_csv("next.csv", index=False)
    stored = digline("-C shop import next.csv --suite help")
    return digline(suggested(stored.output, "compare"))


def test_the_commands_for_a_loss_work_as_they_are_printed(accepted, tmp_path):
    worse = compare_next(results(tone=40))
    assert worse.exit_code == 1
    assert digline(suggested(worse.output, "report")).exit_code == 0
    assert (tmp_path / "shop/private/report.html").is_file()
    assert digline("-C shop handover copy").exit_code == 0
    assert "--accept WHY (in the client's own folder)" in digline("-C copy compare").output
    assert digline(suggested(worse.output, "promote")).exit_code == 0
    assert compare_next(results(tone=40)).exit_code == 0


def test_the_retests_that_are_asked_for_settle_a_doubt(accepted):
    doubt = compare_next(results(tone=1))
    times = int(re.search(r"Next: Run the 1 doubtful case (\d+) more times", doubt.output)[1])
    digline("-C shop compare --retest-ids ids.txt")
    (case,) = pd.read_csv("ids.txt", header=None)[0]
    again = pd.DataFrame({"case_id": case, "check": "tone", "sample": range(times), "score": 0})
    again.to_csv("again.csv", index=False)
    assert (doubt.exit_code, digline("-C shop compare --retests again.csv").exit_code) == (3, 1)
