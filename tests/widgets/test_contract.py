import pandas as pd
import pytest

import digline as dl
from digline.widgets import Acceptance, ContractSliders
from tests.widgets.reading import HOSTILE, markup_of, text_of


def test_the_sliders_give_the_floor_that_the_library_gives(runs):
    contract = ContractSliders(runs[0])
    contract.basis.value, contract.new_cases.value, contract.risk.value = "new_cases", 80, 0.1
    contract.measurements.value, contract.group.value = 4, "experienced"
    terms = {"risk": 0.1, "new_cases": 80, "commitments": 2, "measurements": 4}
    for shown, metric in zip(contract.value, ("precision", "recall"), strict=True):
        expected = dl.commitment(runs[0], metric, positive="yes", group="experienced", **terms)
        assert shown.terms == expected.terms
        assert f"{expected.floor:.1%}" in text_of(contract)
    contract.locale.value = "it"
    assert " ".join(expected.clause("it").split()) in text_of(contract)


def test_precision_alone_is_flagged(runs):
    contract = ContractSliders(runs[0])
    contract.with_recall.value = False
    assert [each.commitments for each in contract.value] == [1]
    assert "flags almost nothing" in text_of(contract)


def test_one_sample_starts_on_new_cases_and_explains_the_other_basis(runs):
    contract = ContractSliders(runs[0].samples([0]))
    assert contract.proposal.basis == "new_cases"
    contract.basis.value = "same_cases"
    assert contract.value == ()
    assert "3 samples" in text_of(contract)
    assert "Floor on" not in text_of(contract)
    with pytest.raises(dl.DiglineError, match="no floor yet"):
        contract.proposal.plot()
    contract.basis.value = "new_cases"
    assert "Floor on" in text_of(contract)


def test_without_labels_the_floor_is_on_the_pass_rate():
    contract = ContractSliders(dl.load(pd.DataFrame({"case_id": range(50), "score": 1})))
    assert contract.proposal.terms.metric == "pass_rate"
    assert 0.9 < contract.proposal.floor < 1


def test_save_promote_and_export(client_named):
    client = client_named("cedar")
    contract = ContractSliders(client.run())
    contract.risk.value = 0.02
    steps = Acceptance(contract, client)
    steps.promote.click()
    assert "Type the name" in text_of(steps)
    steps.approver.value = "Demo approver"
    steps.promote.click()
    assert "Save the commitments first" in text_of(steps)
    assert client.references() == [1, 2, 3]

    for each in (steps.save, steps.promote, steps.promote, steps.export, steps.export):
        each.click()
    assert client.references() == [1, 2, 3, 4]
    header = client.reference()[0].header
    assert header.rules.commitments == tuple(each.terms for each in contract.value)
    floor = contract.value[1].floor
    for folder in (client.private / "acceptance-1", client.private / "acceptance-2"):
        assert header.approval.digest in (folder / "clause.txt").read_text("utf-8")
        assert "Demo approver" in (folder / "report.html").read_text("utf-8")
        assert pd.read_excel(folder / "recall.xlsx", engine="openpyxl")["floor"].max() == floor

    contract.risk.value = 0.2
    steps.export.click()
    assert "not the floors that were approved" in text_of(steps)


def test_a_blocked_run_needs_a_written_acceptance(client_named):
    client = client_named("acme")
    steps = Acceptance(ContractSliders(client.run()), client)
    steps.approver.value = "Demo approver"
    steps.save.click()
    steps.promote.click()
    assert "The gate blocks" in text_of(steps)
    steps.accept.value = "Agreed while the old model is withdrawn."
    steps.promote.click()
    assert steps.value[0].header.approval.number == 4


def test_an_export_stays_out_of_what_travels(client_named):
    client = client_named("cedar")
    steps = Acceptance(ContractSliders(client.run()), client, folder=client.path)
    steps.export.click()
    assert "part of" in text_of(steps)
    assert not (client.path / "draft-1").exists()


def test_a_loose_run_exports_a_draft_and_keeps_text_as_text(hostile, tmp_path):
    contract = ContractSliders(dl.load(hostile[0]), positive=HOSTILE)
    steps = Acceptance(contract, folder=tmp_path)
    steps.save.click()
    assert "[[commitments]]" in text_of(steps)
    assert "<b>x</b>" not in markup_of(contract) + markup_of(steps)
    steps.promote.click()
    assert "Nothing was promoted" in text_of(steps)
    steps.export.click()
    assert HOSTILE in (tmp_path / "draft-1" / "clause.txt").read_text("utf-8")
