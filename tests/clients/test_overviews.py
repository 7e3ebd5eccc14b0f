import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import digline as dl
from tests.clients.folders import configure, digline, edit, run


def day(month, number=1):
    return datetime(2026, month, number, 12, tzinfo=UTC)


@pytest.fixture
def releases(client):
    for month, by, broken in ((1, "First approver", 0), (3, "Second approver", 4)):
        about = {"time": day(month), "model": f"$m{month}_$", "commit": f"c{month}"}
        client.add(run(broken, header=about), "s")
        client.promote(by=by, accept="Agreed", time=day(month, 2))
    return client


@pytest.mark.parametrize(
    ("on", "in_force", "runs"),
    [("2025-12-31", None, 0), ("2026-01-02", 1, 1), ("2026-03-01", 1, 2), ("2026-03-02", 2, 2)],
)
def test_the_log_answers_for_any_date(releases, on, in_force, runs):
    (log,) = json.loads(digline(releases, "log", "--on", on, "--json").stdout)["suites"]
    assert (log["in_force"], len(log["runs"])) == (in_force, runs)
    text = digline(releases, "log", "--on", on).output
    assert ("Second approver" in text) == (in_force == 2)
    assert ("model $m1_$, commit c1" in text) == bool(runs)


def test_the_log_reads_headers_only_and_without_pandas(releases):
    for path in releases.path.rglob("*.run"):
        edit(path, "\tpass\t", "\tnever read\t")
    script = (
        "import sys; from digline.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "assert not {'pandas', 'numpy', 'pyarrow'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "-C", releases.path, "log"]
    assert b"90.0%" in subprocess.run(command, check=True, capture_output=True).stdout
    edit(path, '"commit": "c', '"commit": "x')
    assert digline(releases, "log").exit_code == 2


def test_history_is_a_table_and_a_plot(releases):
    history = releases.history()
    decision = history.references[history.references["check"] == "decision"]
    assert decision[["reference", "pass_rate", "commit"]].values.tolist() == [
        [1, 1.0, "c1"],
        [2, 0.9, "c3"],
    ]
    assert decision["time"].tolist() == [day(1, 2), day(3, 2)]
    assert "Second approver" in history._repr_html_()
    ax = history.plot()
    ax.figure.canvas.draw()
    assert list(ax.lines[0].get_ydata()) == [1.0, 0.9]
    assert [text.get_text() for text in ax.texts] == ["$m3_$"]


def test_a_suite_with_no_runs_has_an_empty_history(client):
    configure(client, "")
    assert client.runs().empty and "has 0 runs" in repr(client.history())
    client.history().plot()


def test_the_portfolio_points_out_a_model_that_hurt_several_clients(tmp_path):
    for name, broken in (("a", 12), ("b", 14), ("c", 0)):
        client = dl.Client.init(tmp_path / "clients" / name)
        client.add(run(header={"model": "old"}), "s")
        configure(client, '[[commitments]]\nmetric = "accuracy"\nfloor = 0.68')
        client.promote(by="A", time=day(1))
        client.add(run(broken, header={"model": "new"}), "s")
        (client.private / "key").write_text("never read")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    portfolio = dl.portfolio(tmp_path / "clients")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before

    table = portfolio.table
    assert table["outcome"].tolist() == ["worse", "worse", "not_worse"]
    assert table["margin"].tolist() == pytest.approx([-0.03, 0.02, 0.32])
    assert table["breached"].tolist() == [1, 0, 0]
    assert table["reference_age"][0] == (datetime.now(UTC) - day(1)).days
    (alert,) = portfolio.alerts
    assert "model new, 2 of the 3 clients" in alert and alert in repr(portfolio)
    assert len(portfolio.plot().patches) == 3

    twin = shutil.copytree(tmp_path / "clients" / "a", tmp_path / "twin")
    assert dl.portfolio([tmp_path / "clients" / "a", twin]).alerts == ()
    edit(twin / "s/references/0001/approval.txt", '"A"', '"B"')
    mixed = dl.portfolio([twin, tmp_path / "clients" / "c", dl.Client.init(tmp_path / "new")])
    assert mixed.table["outcome"].isna().tolist() == [True, True, False]
    assert mixed.table["attention"].tolist() == ["damaged", "not_compared", "none"]
    assert "edited" in repr(mixed) and mixed.plot()


def test_comparing_stored_runs_imports_nothing_that_stores_them(releases):
    unneeded = {"digline.clients.store.writing", "digline.readers.dates", "tomlkit"}
    script = (
        "import sys, digline; digline.Client(sys.argv[1]).compare(run=1);"
        f"assert not {unneeded} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, releases.path], check=True)
