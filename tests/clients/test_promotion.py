import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.header import Prompt
from digline.runs.rules import CheckRule, Rules
from tests.clients.folders import configure, digline, edit, git, list_signer, run, ssh_key, table

RECALL = '[[commitments]]\nmetric = "recall"\npositive = "yes"\nfloor = {}\n'


def test_a_blocked_run_needs_a_written_acceptance(accepted):
    first = (accepted.path / "s/references/0001/approval.txt").read_bytes()
    for accept in (None, "  "):
        with pytest.raises(dl.DiglineError, match=r"gate blocks.*--accept"):
            accepted.promote(by="B", accept=accept)
    (second,) = accepted.promote(by="B", accept="The cheaper model was agreed")
    assert (second.header.approval.number, second.header.approval.by) == (2, "B")
    assert (accepted.path / "s/references/0001/approval.txt").read_bytes() == first
    assert accepted.compare(run=2).outcome == "not_worse"
    assert accepted.compare(reference=1).outcome == "worse"
    with pytest.raises(dl.DiglineError, match="from 1 to 2"):
        accepted.compare(reference=0)


@pytest.mark.parametrize("by", ["", " ", "two\nlines", None])
def test_an_approver_is_named(accepted, by):
    with pytest.raises(dl.DiglineError, match="approver"):
        accepted.promote(by=by, runs=1)


def test_repeats_of_one_system_are_pooled(client):
    repeats = [client.add(run(), "s") for _ in range(3)]
    assert len(client.promote(by="A", runs=[repeats[0], "2", repeats[2].header.id])) == 3
    client.add(run(1), "s")
    assert client.compare().cases["judged_before"].eq(3).all()
    with pytest.raises(dl.DiglineError, match="twice"):
        client.promote(by="A", runs=[1, 1])


@pytest.mark.parametrize(
    ("other", "problem"),
    [
        (lambda: run(header={"model": "m2"}), "differ in model"),
        (lambda: run(header={"commit": "abc"}), "differ in commit"),
        (lambda: run(header={"settings": {"temperature": 1}}), "differ in settings"),
        (lambda: run(header={"prompts": {"p": Prompt(digest="1")}}), "differ in prompts"),
        (lambda: run().under(Rules(checks={"tone": CheckRule(threshold=0.1)})), "different rules"),
        (lambda: run().under(Rules(checks={"tone": CheckRule(judge="ab")})), "different rules"),
        (lambda: dl.load(table().assign(label="no")), "different labels"),
        (lambda: run(header={"finished": False}), "unfinished"),
        (lambda: run(header={"kind": "capture"}), "capture"),
    ],
)
def test_other_systems_and_rules_are_not_pooled(client, other, problem):
    runs = [client.add(each, "s") for each in (run(), other())]
    with pytest.raises(dl.DiglineError, match=problem):
        client.promote(by="A", runs=runs)
    assert client.references("s") == []


def test_only_a_stored_run_as_it_is_can_be_promoted(client):
    stored = client.add(run(samples=2), "s")
    for other in (run(), stored.samples([0])):
        with pytest.raises(dl.DiglineError, match=r"client\.add"):
            client.promote(by="A", runs=other)


def test_unjudged_cases_are_suspended_with_a_reason(client):
    client.add(run(errors=2), "s")
    for terms, problem in (
        ({}, "2 of 40 cases could not be judged"),
        ({"suspend_unjudged": True}, "reason"),
        ({"suspend": ["order-039"], "reason": "Outage"}, "1 of 40"),
        ({"suspend": ["order-999"], "reason": "Outage"}, "Case 1 of those"),
    ):
        with pytest.raises(dl.DiglineError, match=problem) as refusal:
            client.promote(by="A", **terms)
        assert "order-" not in str(refusal.value)
    pseudonym = client.run(travelling=True).cases["case_id"][0]
    (reference,) = client.promote(by="A", suspend=pseudonym, suspend_unjudged=True, reason="Outage")
    reasons = reference.payload[reference.payload["field"] == "suspension"]
    assert dict(zip(reasons["case_id"], reasons["text"], strict=True)) == dict.fromkeys(
        ["order-000", "order-038", "order-039"], "Outage"
    )
    client.add(run(1, errors=2), "s")
    assert client.compare().outcome == "not_worse"


def test_a_reference_is_never_empty(client):
    client.add(run(errors=40), "s")
    with pytest.raises(dl.DiglineError, match="Every case"):
        client.promote(by="A", suspend_unjudged=True, reason="Outage")


def test_a_removed_case_can_be_suspended(accepted):
    accepted.add(run(cases=39), "s")
    with pytest.raises(dl.DiglineError, match="inconclusive"):
        accepted.promote(by="A")
    (reference,) = accepted.promote(by="A", suspend="order-039", reason="Retired")
    assert reference.cases["case_id"][reference.cases["suspended"]].tolist() == ["order-039"]


def test_a_commitment_on_a_misspelt_group_is_named_as_such(accepted):
    configure(accepted, RECALL.format(0.1) + '\ngroup = "Nroth"')
    with pytest.raises(dl.DiglineError, match="no case counts"):
        accepted.promote(by="A", accept="Please")


def test_a_breach_cannot_be_accepted_and_a_floor_is_frozen(accepted):
    configure(accepted, RECALL.format(0.9))
    with pytest.raises(dl.DiglineError, match=r"recall is 70.0% \(14 of 20\)"):
        accepted.promote(by="A", accept="Please")
    accepted.promote(by="A", runs=1)
    configure(accepted, RECALL.format(0.5))
    assert accepted.compare().commitments[["floor", "kept"]].values.tolist() == [[0.9, False]]
    accepted.promote(by="A", accept="A new contract")
    assert accepted.compare().commitments[["floor", "kept"]].values.tolist() == [[0.5, True]]


@pytest.mark.parametrize("loosened", ["threshold = 0.1", "tolerance = 1", 'direction = "lower"'])
def test_loosening_a_rule_never_turns_green(client, loosened):
    rows = pd.DataFrame({"case_id": range(30), "check": "tone", "score": 0.9})
    client.add(dl.load(rows), "s")
    configure(client, "[checks.tone]\nthreshold = 0.7")
    client.promote(by="A")
    configure(client, f'[checks.tone]\ntitle = "Politeness"\n{loosened}')
    client.add(dl.load(rows.assign(score=0.3)), "s")
    comparison = client.compare()
    assert comparison.outcome == "worse"
    assert comparison.checks.loc["tone", ["title", "threshold"]].tolist() == ["Politeness", 0.7]
    assert "rule" in set(comparison.changes["what"])


def test_stored_runs_follow_suite_toml_both_ways(client):
    configure(client, RECALL.format(0.9) + "[checks.tone]\ntolerance = 0.2")
    client.add(run().under(client.suite_file("s").rules), "s")
    configure(client, "[checks.tone]\nthreshold = 0.95")
    now = client.run()
    assert now.summary().loc["tone", "pass_rate"] == 0
    assert (now.header.rules.commitments, now.header.rules.check("tone").tolerance) == ((), None)
    configure(client, "")
    assert client.run().summary().loc["tone", "pass_rate"] == 1


def test_a_rule_for_a_misspelt_check_is_not_frozen(accepted):
    configure(accepted, "[checks.toen]\nthreshold = 0.95")
    with pytest.raises(dl.DiglineError, match=r"'toen'.*decision, tone"):
        accepted.promote(by="A", runs=1)


def test_latest_skips_what_is_no_whole_run_of_the_suite(accepted):
    for header in ({"finished": False}, {"kind": "capture"}, {"kind": "matrix"}):
        accepted.add(run(header=header), "s")
    assert accepted.run().header.id.startswith("0002-")
    assert accepted.runs()["kind"].tolist() == [*["suite"] * 3, "capture", "matrix"]


@pytest.mark.parametrize("redo_digests", [False, True])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("approval.txt", "Approver", "Another"),
        ("approval.txt", "0.5", "0.1"),
        ("*.run", "\t0.9", "\t1"),
    ],
)
def test_an_edited_reference_is_refused(accepted, tmp_path, file, old, new, redo_digests):
    (path,) = (accepted.path / "s/references/0001").glob(file)
    edit(path, old, new, redo_digests=redo_digests)
    for words in (["compare"], ["report", "-o", tmp_path / "r.html"], ["verify"]):
        result = digline(accepted, *words)
        assert (result.exit_code, path.name in result.output) == (2, True), result.output
    assert digline(accepted, "handover", tmp_path / "copy").exit_code == 2
    assert not (tmp_path / "copy").exists()


def test_the_chain_holds_with_no_key(accepted, tmp_path):
    accepted.promote(by="B", accept="Agreed")
    copy = dl.Client(accepted.handover(tmp_path / "copy").path)
    edit(copy.path / "s/references/0001/approval.txt", "Approver", "Another", redo_digests=True)
    with pytest.raises(dl.DiglineError, match="chain is broken"):
        copy.compare()


@pytest.mark.parametrize("number", ["0001", "0002"])
def test_a_deleted_reference_shows(accepted, number):
    accepted.promote(by="B", accept="Agreed")
    accepted.add(run(), "s")
    shutil.rmtree(accepted.path / "s/references" / number)
    assert number in accepted.verify().problems[0]
    with pytest.raises(dl.DiglineError, match="missing"):
        accepted.compare()


def test_old_runs_can_be_cleared_out(accepted):
    Path(accepted.run("s", 1).header.source).unlink()
    assert accepted.verify().ok
    assert accepted.compare().outcome == "worse"
    assert len(accepted.runs()) == 2


def test_an_auditor_verifies_with_ssh_keygen_alone(accepted, tmp_path):
    key, stranger = ssh_key(tmp_path / "key"), ssh_key(tmp_path / "stranger")
    list_signer(accepted, "Demo approver", key)
    assert "not signed" in accepted.verify().problems[0]
    with pytest.raises(dl.DiglineError, match="not signed"):
        accepted.compare()
    for by, sign, problem in (
        ("Demo approver", None, "must be signed"),
        ("Demo approver", stranger, "does not list"),
        ("Somebody else", key, "does not list"),
        ("Demo approver", accepted.path / "client.toml", "could not sign"),
    ):
        with pytest.raises(dl.DiglineError, match=problem):
            accepted.promote(by=by, runs=1, sign=sign)
    assert [each.name for each in (accepted.path / "s/references").iterdir()] == ["0001"]

    accepted.promote(by="Demo approver", runs=1, sign=key)
    assert accepted.verify().ok and accepted.compare(reference=1).outcome == "worse"
    approval = accepted.path / "s/references/0002/approval.txt"
    audit = ["ssh-keygen", "-Y", "verify", "-f", "allowed_signers", "-I", "Demo approver"]
    audit += ["-n", "digline", "-s", f"{approval}.sig"]
    subprocess.run(audit, cwd=accepted.path, input=approval.read_bytes(), check=True)

    list_signer(accepted, "Demo approver", stranger)
    assert "does not list" in accepted.verify().problems[0]
    (accepted.path / "allowed_signers").unlink()
    Path(f"{approval}.sig").unlink()
    with pytest.raises(dl.DiglineError, match="signature is missing"):
        accepted.compare()


def test_the_line_offered_for_a_signer_with_a_comma_works(accepted, tmp_path):
    key = ssh_key(tmp_path / "key")
    list_signer(accepted, "Approver, demo", key)
    with pytest.raises(dl.DiglineError, match=r'add the line: "Approver\? demo"'):
        accepted.promote(by="Approver, demo", runs=1, sign=key)
    list_signer(accepted, "Approver? demo", key)
    accepted.promote(by="Approver, demo", runs=1, sign=key)
    assert accepted.verify().ok


def test_small_accepted_losses_add_up(client):
    configure(client, "[checks.score]\ntolerance = 0.05")
    noise = np.random.default_rng(0).normal(0, 0.005, (4, 150))
    rows = pd.DataFrame({"case_id": np.arange(150) // 5, "sample": np.arange(150) % 5})
    for step in range(3):
        client.add(dl.load(rows.assign(score=0.9 - 0.03 * step + noise[step])), "s")
        if step:
            comparison = client.compare()
            assert comparison.outcome == "not_worse"
            assert ("added up" in digline(client, "compare").output) == (step == 2)
        assert ("added up" in digline(client, "promote", "--by", "A").output) == (step == 2)
    assert client.history().lost_since_first == ("score",)
    assert "added up" in digline(client, "log").output


def test_the_provider_is_named_when_our_side_is_unchanged(client):
    def commit():
        git(client.path, "add", ".")
        git(client.path, "commit", "-m", "A step")
        return git(client.path, "rev-parse", "HEAD")

    def blames_provider():
        client.add(run(12), "s")
        return any(each.code == "provider" for each in client.compare().findings)

    git(client.path, "init")
    (client.path / "app.py").write_text("one")
    head = commit()
    header = client.add(run(), "s").header
    assert (header.commit, header.dirty) == (head, False)
    client.promote(by="A")
    commit()
    assert blames_provider()
    (client.path / "app.py").write_text("two")
    assert not blames_provider() and client.run().header.dirty
    commit()
    assert not blames_provider()
    old = replace(run().header, time=pd.Timestamp("2020-01-01").to_pydatetime())
    assert client.add(replace(run(), header=old), "s").header.commit is None
