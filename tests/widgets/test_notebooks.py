"""The templates, run in a kernel."""

import ast
import json

import nbformat
import pandas as pd
import pytest

from tests.widgets.jupyter import execute, template
from tests.widgets.reading import as_text

WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
RESET = nbformat.v4.new_code_cell("%reset -f")


def shown(cells, notebook):
    """The text of the cells' outputs, and of the widgets in them."""
    models = notebook.metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})

    def widget(model):
        state = models[model.removeprefix("IPY_MODEL_")]["state"]
        if models[state["layout"].removeprefix("IPY_MODEL_")]["state"]["display"] == "none":
            return ""
        return " ".join([str(state.get("value", "")), *map(widget, state.get("children", ()))])

    parts = []
    for output in (each for cell in cells for each in cell.get("outputs", ())):
        data = output.get("data", {})
        assert "Warning" not in output.get("text", "")
        if view := data.get("application/vnd.jupyter.widget-view+json"):
            parts.append(widget(view["model_id"]))
        parts.append(data.get("text/html", ""))
    return as_text(" ".join(parts))


def run_in_turn(folder, notebooks):
    """What each notebook shows. They share a kernel, for speed, but no variables."""
    whole = nbformat.v4.new_notebook()
    for notebook in notebooks:
        whole.cells += [RESET, *notebook.cells]
    execute(whole, folder)
    return [shown(notebook.cells, whole) for notebook in notebooks]


def first_five(pair, single, **more):
    reference, candidate = pair
    return [
        template(1, reference=reference, candidate=candidate, **more),
        template(2, reference=reference, candidate=candidate, **more),
        template(3, runs=reference, **more),
        template(4, run=single, **more),
        template(5, run=reference, **more),
    ]


def assert_shown(texts, *expected):
    for text, words in zip(texts, expected, strict=True):
        assert words in text


@pytest.mark.parametrize("number", [*range(1, 7), 8])
def test_a_template_is_narrative_and_calls_after_one_parameters_cell(number):
    code = [cell for cell in template(number).cells if cell.cell_type == "code"]
    assert code[0].metadata["tags"] == ["parameters"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    logic = (ast.If, ast.IfExp, ast.For, ast.While, ast.Try, ast.FunctionDef, ast.comprehension)
    nodes = [node for cell in code for node in ast.walk(ast.parse(cell.source))]
    assert not [node for node in nodes if isinstance(node, logic)]


def test_untouched_they_run_on_the_demo_and_leave_nothing_behind(tmp_path):
    texts = run_in_turn(tmp_path, [template(number) for number in range(1, 9)])
    assert_shown(
        texts,
        *("BREACHED", "Output, after", "Samples needed", "kappa", "The clause"),
        *("", "Yes, it has got worse", "Statement for October 2026 to December 2026"),
    )
    assert all("This is the demo" in text for text in texts[:5])
    assert not list(tmp_path.iterdir())


def test_the_saved_portfolio_holds_nothing_of_any_client(client_named, tmp_path):
    for name in ("acme", "cedar"):
        client_named(name)
    notebook = template(6, clients=".")
    notebook.cells.append(nbformat.v4.new_code_cell("assert len(board.table.frame) == 2"))
    saved = execute(notebook, tmp_path)
    assert saved.metadata["widgets"][WIDGET_STATE]["state"]
    text = json.dumps(saved)
    for words in ("Acme", "Cedar", "screening", "demo-model", " points", "2 breached", "image/"):
        assert words not in text


def test_in_the_consultants_copy_they_open_on_that_client(client_named, tmp_path):
    copy = client_named("borealis").handover(tmp_path / "copy").path
    texts = run_in_turn(copy, [template(number) for number in range(1, 6)])
    assert all("Borealis (invented)" in text and "cv-" not in text for text in texts)
    assert_shown(texts, "BREACHED", "no text for this case", "Samples needed", "kappa", "clause")


def test_bare_results_are_explained(tmp_path):
    for name, scores in (("old", [1, 1, 0]), ("new", [1, 0, 0])):
        table = pd.DataFrame({"Ticket": list("abc"), "Tone": scores})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    columns = {"case_id": "Ticket", "score": ["Tone"]}
    notebooks = first_five(("old.csv", "new.csv"), "new.csv", columns=columns)
    notebooks.append(template(1, candidate="new.csv", columns=columns))
    assert_shown(
        run_in_turn(tmp_path, notebooks),
        *("INCONCLUSIVE", "no text for this case", "no noise to measure"),
        *("no threshold to choose", "Floor on pass rate", "nothing to compare"),
    )


def test_they_run_on_the_real_data(shared, tmp_path):
    drift, bar = shared / "data/llmdrift/primes.csv", shared / "data/llmbar"
    cars = shared / "data/cars50-repeats/runs.csv.gz"
    models = (f"{drift}::gpt-4-0314", f"{drift}::gpt-4-0613")
    judges = (f"{bar}/runs.csv::gpt35-0301/CoT", f"{bar}/runs.csv::gpt35-0613/CoT")
    notebooks = [
        *first_five(models, models[0], positive="yes"),
        *first_five(judges, f"{bar}/ratings.csv::gpt4/Rating"),
        *first_five((f"{cars}::t0.0", f"{cars}::t1.0"), f"{cars}::t0.0", positive=2),
    ]
    assert_shown(
        run_in_turn(tmp_path, notebooks),
        *("476 cases broke", "84.0% 51.1% 1,000 476 147", "no noise", "no threshold"),
        *("Measured: 76.9%", "419 of 419", "What moved", "Samples needed", "let through"),
        *("Floor on", "1,023 of 1,023", "What moved", "8.8%", "kappa", "same 1,023 cases"),
    )
