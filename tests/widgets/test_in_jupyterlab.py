"""The notebooks as a user meets them: `digline lab`, a real browser, a mouse and a keyboard."""

import nbformat
import numpy as np
import pandas as pd
from playwright.sync_api import expect

import digline as dl
from digline.widgets import Labeller
from tests.widgets.jupyter import template
from tests.widgets.reading import HOSTILE, as_text


def test_the_explorer(lab, lab_client):
    page, client = lab.page, lab_client("acme")
    lab.open(client.private / "2.ipynb", template(2))
    for label, choice in {"Check": "reasoning", "Group": "career break", "Change": "broke"}.items():
        lab.field(label).locator("select").select_option(choice)
    cases = client.compare().cases
    wanted = cases.query("check == 'reasoning' and group == 'career break' and change == 'broke'")
    expect(page.get_by_text(f"1 to 8 of {len(wanted)}")).to_be_visible()
    page.get_by_role("button", name="Next", exact=True).last.click()
    case = wanted["case_id"].iloc[9]
    page.locator("tr[data-pick]", has_text=case).last.click()
    expect(page.locator(".dl-banner.neutral")).to_contain_text(case)
    expect(page.locator(".dl-panel ins").last).to_contain_text("gap in employment")
    assert lab.count_cut_tables() == 0

    page.locator("tr[data-pick]", has_text="Cases in the group 'career change'").click()
    lab.sees("The name that you type will travel")
    lab.type("Name of the group", "second careers")
    lab.press("Save as a group")
    lab.sees("Saved 'second careers'")
    figures = page.locator("tr[data-pick]", has_text="second careers")
    expect(figures).to_have_count(3)
    shown = figures.all_inner_texts()
    lab.reopen()
    expect(figures).to_have_count(3)
    assert figures.all_inner_texts() == shown
    saved = client.suite_file("screening").saved_groups["second careers"]
    assert len(saved) == (client.run().cases["group"] == "career change").sum()


def test_a_recommended_threshold_is_saved_to_its_last_digit(lab):
    """With its agreement with people, and the positive class."""
    rng = np.random.default_rng(3)
    good = rng.random(300) < 0.5
    table = {"case_id": range(300), "score": rng.normal(0.4 + 0.2 * good, 0.1).round(4)}
    run = dl.load(pd.DataFrame(table | {"label": np.where(good, "yes", "no")}))
    client = dl.Client.init(lab.root / "calibrating", "Newcomer")
    client.add(run, "s")
    best = dl.sweep(run).recommend(precision=0.85).threshold
    assert round(best, 2) != best
    lab.open(client.private / "4.ipynb", template(4))
    lab.press("Save the class")
    lab.sees("Saved: the positive class is yes")
    lab.type("Threshold", "0,5")
    expect(lab.field("Threshold").locator("input")).to_have_value("0.5")  # the handle is there too
    for threshold in (0.51, 0.52):
        lab.field("Threshold").locator(".noUi-handle").press("ArrowRight")
        lab.sees(f" to {threshold}")
    lab.field("Or aim for").locator("select").select_option("the best recall, at a precision of")
    lab.type("Required", "85%")
    lab.press("Recommend")
    lab.sees(f"Use a threshold of {best} for")
    lab.press("Save to suite.toml")
    lab.sees(f"Saved: the threshold of score is {best}.")
    lab.press("Record in suite.toml")
    kappa = dl.agreement(client.run()).record.kappa
    lab.sees(f"Saved: a kappa of {kappa}")
    lab.reopen()
    expect(lab.field("Threshold").locator("input")).to_have_value(str(best))
    lab.sees(f"suite.toml records a kappa of {kappa}")
    expect(lab.page.get_by_text("Positive class")).to_have_count(0)
    saved = client.suite_file("s")
    assert (saved.positive, saved.checks["score"].threshold) == ("yes", best)


def test_a_tolerance_is_kept_in_the_demo(lab):
    """So is a statement, which shares the restart."""
    notebook = template(3)
    statement = "from digline.widgets import StatementPanel\nStatementPanel(work.client)"
    notebook.cells.append(nbformat.v4.new_code_cell(statement))
    lab.open(lab.root / "digline-demo/notebooks/3.ipynb", notebook)
    lab.press("Save it")
    lab.sees("Saved. It holds no client data.")
    lab.type("A loss that must be seen", "2%")
    lab.type("Tolerance", "1.25%")
    lab.press("Save to suite.toml")
    lab.sees("Saved: decision has a tolerance of 1.25%")
    expect(lab.field("A loss that must be seen").locator("input")).to_have_value("2%")
    lab.reopen()
    expect(lab.field("Tolerance").locator("input")).to_have_value("1.25%")
    lab.sees("A tolerance of 1.25%")
    (saved,) = (lab.root / "digline-demo/clients/acme/private").glob("statement-*.html")
    assert lab.page.locator(".digline-report .answer").text_content() in as_text(
        saved.read_text("utf-8")
    )
    assert lab.count_cut_tables() == 0


def test_an_upload_is_imported_and_labelled_by_keyboard(lab, tmp_path):
    client = dl.Client.init(lab.root / "importing", "Newcomer")
    table = pd.DataFrame({"Ref": list("abcdef"), "Tone": ["pass", "fail"] * 3, "Said": "Hello"})
    table.to_csv(tmp_path / "march.csv", index=False)
    lab.open(client.private / "1.ipynb", template(1))
    with lab.page.expect_file_chooser() as chooser:
        lab.page.get_by_role("button", name="Or upload one").click()
    chooser.value.set_files(tmp_path / "march.csv")
    for column, role in {"Ref": "the case's id", "Said": "the output", "Tone": "a score"}.items():
        lab.field(column).locator("select").select_option(role)
        expect(lab.field(column).locator("option").first).to_have_text("as the reader finds it")
    lab.type("Suite", "support")
    lab.press("Import")
    lab.sees("Imported as run 0001")
    assert lab.count_cut_tables() == 0

    lab.open(client.private / "4.ipynb", template(4))
    lab.type("Your name", "Demo labeller")
    lab.page.get_by_text("Click here once").click()
    for count, key in enumerate("1221", 1):
        lab.page.keyboard.press(key)
        lab.sees(f"You have labelled {count} of 6")
    waiting = lab.page.locator(".dl-keyed").inner_text()
    lab.press("Save to the suite")
    lab.sees(" on 4 cases")
    lab.reopen()
    lab.sees("You have labelled 4 of 6")
    expect(lab.page.locator(".dl-keyed")).to_have_text(waiting, use_inner_text=True)
    lab.sees("suite.toml records a kappa of")
    assert client.run().verdicts["status"].tolist() == table["Tone"].tolist()
    assert Labeller(client.run(), client=client).labels["label"].tolist() == [
        "pass",
        "fail",
        "fail",
        "pass",
    ]


def test_the_agreed_contract_is_found_again(lab, lab_client):
    """So is the decision on a draft from production, which shares the restart."""
    client = lab_client("cedar")
    client.suite_path("chat").parent.mkdir()
    client.suite_path("chat").write_text('[checks.discreet]\ntype = "no_personal_data"\n', "utf-8")
    log = pd.DataFrame({"input": ["Who?", "Where?", "When?"], "output": "Ask bo@example.com"})
    log.to_csv(client.private / "log.csv", index=False)
    dl.Suite.load(client, "chat").capture(client.private / "log.csv")
    notebook = template(5, suite="screening")
    review = "from digline.widgets import DraftReview\nDraftReview(work.client, 'chat')"
    notebook.cells.append(nbformat.v4.new_code_cell(review))
    lab.open(client.private / "5.ipynb", notebook)
    for button, said in {"Accept": "Accepted: the next run", "Reject": "Rejected."}.items():
        lab.press(button)
        lab.sees(said)
    waiting = lab.page.locator("tr[data-pick]").all_inner_texts()
    lab.type("Risk of a breach with no change", "10%")
    lab.sees("not saved")
    lab.page.get_by_label("Replace the approved commitments").check()
    lab.press("1. Save the commitments")
    lab.sees("Saved: precision of yes at least")
    lab.type("Approved by", "Demo approver")
    lab.type("Why it is accepted all the same", "The floors were agreed again.")
    lab.press("2. Promote")
    lab.sees("Promoted: this is accepted release 4")
    lab.press("3. Export the record")
    lab.sees("Exported the record of release 4")
    clauses = lab.page.locator(".dl-clause").all_inner_texts()
    assert "at most 10%" in clauses[0]
    lab.reopen()
    expect(lab.page.get_by_text("approved in release 4")).to_have_count(2)
    expect(lab.page.locator(".dl-clause")).to_have_text(clauses)
    expect(lab.field("Risk of a breach with no change").locator("input")).to_have_value("10%")
    assert lab.page.locator("tr[data-pick]").all_inner_texts() == waiting
    assert len(waiting) == len(dl.Suite.load(client, "chat").drafts.pending()) == 1
    lab.press("2. Promote")
    lab.sees("accepted release 4 already")
    lab.press("3. Export the record")
    lab.sees("acceptance-2")
    first, second = ((client.private / f"acceptance-{n}/clause.txt").read_bytes() for n in (1, 2))
    assert first == second


def test_users_text_is_neither_markup_nor_mathematics(lab, lab_client, hostile):
    page, client = lab.page, lab_client("acme")
    for name, table in zip(("old.csv", "new.csv"), hostile, strict=True):
        table.to_csv(client.private / name, index=False)
    notebook = template(2, reference="old.csv", candidate="new.csv")
    notebook.cells += [
        nbformat.v4.new_code_cell("explorer.comparison"),
        nbformat.v4.new_code_cell("from IPython.display import HTML\nHTML('$x^2$')"),
    ]
    lab.open(client.private / "hostile.ipynb", notebook)
    expect(page.locator(".dl-banner.neutral div").first).to_have_text(HOSTILE)
    expect(page.locator("tr[data-pick] td").first).to_have_text(HOSTILE)
    # The last cell proves that MathJax has been over the page.
    expect(page.locator(".jp-OutputArea").last.locator("mjx-container")).to_have_count(1)
    assert page.locator("mjx-container").count() == 1
    assert page.locator(".jp-OutputArea b:text-is('x')").count() == 0


def test_the_portfolio_is_shown_and_not_saved(lab, lab_client):
    page, client = lab.page, lab_client("acme")
    path = client.private / "portfolio.ipynb"
    lab.open(path, template(6, clients=".."))
    expect(page.locator("tr[data-pick]")).to_contain_text("1 of 2 breached")
    expect(page.locator(".dl-panel img")).to_be_visible()
    assert lab.count_cut_tables() == 0
    lab.command("docmanager:save")
    saved = path.read_text("utf-8")
    assert "dl-pager" in saved, "the widget state was saved"
    for words in ("Acme", "demo-model", " points", "2 breached", "image/"):
        assert words not in saved
