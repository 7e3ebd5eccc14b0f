import asyncio
import json
import re
import shlex
import subprocess
import sys
import tempfile

import pytest
from nbformat import v4
from traitlets.config import Config

import digline as dl
from digline.reporting.document import Report
from digline.reporting.notebook.sanitize import clean, fragments
from digline.reporting.notebook.tags import read_nbconvert_config, remove_marked
from digline.widgets import Workspace
from tests.reporting.pages import SECRET, digline, edited, results, text_of

CHART = "import matplotlib.pyplot as plt\nplt.plot([1, 3]); plt.title('Our chart');"


def test_the_kernel_and_this_process_give_the_same_bytes(page, client, tmp_path, monkeypatch):
    """Also from a running event loop, and whatever the user's kernelspec says."""
    spec = tmp_path / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["absent"], "language": "python", "display_name": "x"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    no_payload_on_disk = f"""
from pathlib import Path
files = [each for each in Path({str(scratch)!r}).rglob("*") if each.is_file()]
assert files and not any(b"{SECRET}" in each.read_bytes() for each in files)
"""
    notebook = edited(tmp_path / "copy.ipynb", no_payload_on_disk)

    async def in_a_notebook():
        return page(client.compare(), full=True, notebook=notebook)

    assert asyncio.run(in_a_notebook()) == page(client.compare(), full=True)
    assert not list(scratch.iterdir())


def test_an_edited_notebook_keeps_its_commentary_and_charts_and_nothing_else(
    client, tmp_path, monkeypatch
):
    settings = {"TagRemovePreprocessor": {"remove_cell_tags": ["internal"]}}
    (tmp_path / "jupyter_nbconvert_config.json").write_text(json.dumps(settings))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    saved = v4.new_output("display_data", {"text/html": f"<p>{SECRET} saved</p>"})
    notebook = edited(
        client.private / f"{SECRET}.ipynb",
        v4.new_markdown_cell(f"## Our view\n\nRoll it **back**. <!-- {SECRET} -->"),
        v4.new_markdown_cell(SECRET, metadata={"tags": ["remove-cell"]}),
        v4.new_markdown_cell(SECRET, metadata={"tags": ["internal"]}),
        v4.new_code_cell(f"kept = 7; print('{SECRET}')", metadata={"tags": ["remove_cell"]}),
        "assert kept == 7",
        v4.new_raw_cell(SECRET),
        v4.new_code_cell("", outputs=[saved]),
        v4.new_code_cell(f"# {SECRET}", outputs=[saved], metadata={"tags": [SECRET]}),
        CHART,
        f"import ipywidgets, sys; print('{SECRET}', file=sys.stderr); ipywidgets.Text('{SECRET}')",
        "import os; print('Printed in', os.getcwd())",
        "c = report.comparison; print(c.candidate.payload, c.cases, vars(c.candidate.header))",
        "report.comparison.checks[['before']].style",
        client="..",
        full=True,
    )
    ours = tmp_path / "ours.html"
    assert digline("report", "-C", client.path, "--notebook", notebook, "-o", ours).exit_code == 0
    command = [sys.executable, "-m", "nbconvert", "--to", "digline", "--execute", notebook]
    subprocess.run(command, check=True, capture_output=True)
    made = ours.read_text(encoding="utf-8")
    assert notebook.with_suffix(".html").read_text(encoding="utf-8") == made
    assert "<h2>Our view</h2>\n<p>Roll it <strong>back</strong>." in made
    assert re.search(r"<svg.*Our chart</text>", made, re.DOTALL)
    assert "Printed in …" in text_of(made)
    for absent in (SECRET, "plt.", "widget", "<script", "http:", "https:", str(tmp_path)):
        assert absent not in made
    assert digline("verify", "-C", client.path, "--report", ours).exit_code == 0


def test_a_redacted_export_cannot_read_client_data(page, client, tmp_path):
    source = tmp_path / "after.csv"
    results(broken=16).to_csv(source, index=False)
    attempts = f"""
import digline as dl, pytest
with pytest.raises(dl.DiglineError, match="travelling files alone"):
    dl.load({str(source)!r})
dl.Client({str(client.path)!r}).run().payload
"""
    notebook = edited(tmp_path / "reads.ipynb", attempts)
    with pytest.raises(dl.DiglineError, match=r"Cell 5 .* travelling files alone"):
        page(dl.compare(dl.load(results()), dl.load(source)), notebook=notebook)


def test_a_cell_that_fails_stops_the_export_and_quotes_nothing(client, tmp_path):
    cell = v4.new_code_cell(
        "int(report.comparison.cases['case_id'][0])", metadata={"tags": ["raises-exception"]}
    )
    notebook, output = edited(tmp_path / "fails.ipynb", cell), tmp_path / "r.html"
    output.write_text("last month's")
    done = digline("report", "-C", client.path, "--full", "--notebook", notebook, "-o", output)
    assert done.exit_code == 2
    assert "Cell 5 of the notebook failed with ValueError." in done.output
    assert SECRET not in done.output
    assert output.read_text() == "last month's"


@pytest.mark.parametrize(
    "markup",
    [
        "<script>gone</script><style>gone</style><!-- gone --><title>gone</title>",
        '<p onclick="gone" id="gone" title="gone" data-x="gone"></p>',
        '<img src="https://gone.invalid/a.png"><img src="gone.png" alt="gone">',
        '<a href="https://gone.invalid"></a><link href="gone.css"><iframe src="gone"></iframe>',
        '<p style="background:url(gone.png);fill:URL(gone)"></p><input value="gone">',
        '<svg><image href="gone.png"/><use href="gone.svg#a"/><path fill="url(gone)"/></svg>',
        '<svg><metadata>gone</metadata><desc>gone</desc><g id="gone"/></svg>',
    ],
)
def test_nothing_that_runs_fetches_or_hides_is_kept(markup):
    cleaned = clean(f"<p>kept</p>{markup}")
    assert "kept" in cleaned
    assert "gone" not in cleaned


def test_a_pasted_picture_is_embedded():
    cell = v4.new_markdown_cell("![Plan](attachment:a.png)")
    cell.attachments = {"a.png": {"image/png": "AAAA"}}
    (fragment,) = fragments(v4.new_notebook(cells=[cell]))
    assert '<img src="data:image/png;base64,AAAA" alt="Plan">' in fragment


def shown(tag, output_tag="", **settings):
    """Which of a Markdown cell and a code cell, both tagged, reach the reader."""
    output = v4.new_output("display_data", {"text/html": "result"}, metadata={"tags": [output_tag]})
    cells = [
        v4.new_markdown_cell("comment", metadata={"tags": [tag]}),
        v4.new_code_cell("", outputs=[output], metadata={"tags": [tag]}),
    ]
    notebook = v4.new_notebook(cells=cells)
    remove_marked(notebook, Config({"TagRemovePreprocessor": settings}))
    return re.findall("comment|result", "".join(fragments(notebook)))


@pytest.mark.parametrize("tag", ["remove_cell", "remove-cell", "remove_output", "remove-output"])
def test_a_customary_tag_keeps_a_cell_from_the_reader(tag):
    assert shown(tag) == []


def test_the_settings_of_nbconvert_name_more_tags():
    assert shown("ours") == ["comment", "result"]
    assert shown("ours", remove_cell_tags=["ours"]) == []
    assert shown("ours", remove_all_outputs_tags=["ours"]) == []
    assert shown("ours", remove_input_tags=["ours"]) == shown("remove-input") == ["result"]
    assert shown("other", "ours", remove_single_output_tags=["ours"]) == ["comment"]


def test_settings_that_cannot_be_read_stop_the_export(tmp_path, monkeypatch):
    (tmp_path / "jupyter_nbconvert_config.json").write_text("{")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    with pytest.raises(dl.DiglineError, match="which cells to leave out"):
        read_nbconvert_config()


def test_the_printed_command_exports_what_was_previewed(client, tmp_path, monkeypatch):
    """With the names of the opening cells, mathematics, and every column of a wide table."""
    monkeypatch.chdir(client.private)
    path = edited(
        client.private / "7-client-report.ipynb",
        "print('Run', chosen.candidate.header.id, results.outcome, locale, ours, Report.__name__)",
        "import pandas as pd\npd.DataFrame([['long ' * 30 + 'end'] * 30]).add_prefix('column')",
        v4.new_markdown_cell(r"From $5 to $10, as $F_1 = \frac{2a}{b}$ and $$x_i < y_i$$"),
    )
    notebook = json.loads(path.read_text("utf-8"))
    (opening,) = (c for c in notebook["cells"] if "report-source" in c["metadata"].get("tags", ()))
    opening["source"] = ["ours = 6 * 7\n", *opening["source"]]
    path.write_text(json.dumps(notebook), "utf-8")
    chosen = Workspace(reference=1, candidate=2)
    client.add(dl.load(results()), chosen.suite)
    command = chosen.export_command(Report.of(chosen.compare(), locale="it"))._view().code
    monkeypatch.chdir(tmp_path)
    done = digline(*shlex.split(command.replace("\\", "/"))[1:])
    assert done.exit_code == 0, done.output
    page = (client.private / "report.html").read_text("utf-8")
    assert '<html lang="it"' in page
    assert f"Run {chosen.candidate_name} {chosen.compare().outcome} it 42 Report" in page
    assert (page.count("long end"), page.count("<th>column")) == (30, 30)
    assert "From $5 to $10, as <math" in page
    assert (page.count("<mfrac>"), page.count("<msub>"), "frac{" in page) == (1, 3, False)


def test_printed_text_is_one_block_wherever_the_kernel_cut_it():
    from digline.reporting.notebook.sanitize import _outputs

    parts = [("stdout", "one "), ("stderr", "noise"), ("stdout", "two")]
    cell = {"outputs": [v4.new_output("stream", name=name, text=text) for name, text in parts]}
    assert list(_outputs(cell)) == ["<pre>one two</pre>"]
