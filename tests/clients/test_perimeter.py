import base64
import hashlib
import json
import shutil
from dataclasses import replace
from urllib.parse import quote

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import digline as dl
from digline.runs.header import Prompt
from digline.runs.rules import CheckRule, Rules
from tests.clients.folders import (
    assert_same_numbers,
    configure,
    digline,
    edit,
    git,
    run,
    table,
    travelling_files,
)

PLACES = (
    *("id", "group", "cluster", "label", "prediction", "column", "cell", "reason", "error"),
    *("input", "run", "file", "prompt", "promptname", "note", "acceptance", "suspension"),
    *("approval", "setting", "settingname", "rubric", "secret"),
)


def encodings(text):
    raw = text.encode()
    # Base64 spells a text in three ways, by where in a group of three bytes it starts.
    shifted = [base64.b64encode(b"x" * shift + raw).decode()[4:-4] for shift in range(3)]
    digests = [hashlib.new(name, raw).hexdigest()[:12] for name in ("sha256", "sha1", "md5")]
    return [text, json.dumps(text)[1:-1], quote(text), raw.hex(), *shifted, *digests]


def marked(mark, broken):
    rows = table(broken, cases=12, errors=1)
    rows["case_id"] += mark["id"]
    rows["group"] += mark["group"]
    rows["label"] += mark["label"]
    rows["predicted"] += mark["label"]
    rows.loc[5, "predicted"] = mark["prediction"]
    texts = {name: mark[name] for name in ("reason", "input", "run")}
    return rows.assign(
        **texts,
        **{mark["column"]: mark["cell"]},
        cluster=rows["case_id"] + mark["cluster"],
        error=rows["score"].isna().map({True: mark["error"]}).where(rows["check"] == "tone"),
    )


@settings(max_examples=2, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.text("abcxyz019 -_.è&", max_size=6), st.integers(1000, 99999))
def test_no_marker_leaves(tmp_path_factory, salt, number):
    home = tmp_path_factory.mktemp("perimeter")
    mark = {place: f"order-{number}{salt}mario-rossi-{place}-x" for place in PLACES}
    client, out = dl.Client.init(home / "acme"), home / "out"
    printed = []

    def call(folder, *words, exits=0):
        result = digline(folder, *words)
        assert result.exit_code == exits, result.output
        printed.append(result.output)

    source, prompt = home / f"{mark['file']}.csv", home / f"{mark['promptname']}.txt"
    marked(mark, 0).to_csv(source, index=False)
    prompt.write_text(mark["prompt"], encoding="utf-8")
    call(client, "import", source, "--suite", "s", "--prompt", prompt, "--note", mark["note"])
    call(client, "promote", "--by", "A", exits=2)
    suspending = ["--suspend-unjudged", "--reason", mark["suspension"]]
    call(client, "promote", "--by", "A", *suspending, "--note", mark["approval"])
    worse = dl.load(marked(mark, 5))
    header = replace(
        worse.header,
        settings={"stop": mark["setting"], mark["settingname"]: 1, "api_key": mark["secret"]},
        prompts={mark["promptname"]: Prompt(digest=encodings(mark["prompt"])[-3], text=None)},
        rules=worse.header.rules.overlaid(
            Rules(checks={"tone": CheckRule(judge=encodings(mark["rubric"])[-3])})
        ),
    )
    client.add(replace(worse, header=header), "s")
    call(client, "promote", "--by", "A", *suspending, exits=2)
    call(client, "promote", "--by", "A", *suspending, "--accept", mark["acceptance"])
    call(client, "handover", home / "copy")
    for name, folder in (("inside", client), ("copy", home / "copy")):
        files = ["--markdown", out / f"{name}.md", "--junit", out / f"{name}.xml"]
        code = client.compare(reference=1).exit_code
        call(folder, "compare", "--reference", 1, exits=code)
        call(folder, "compare", "--reference", 1, "--json", *files, exits=code)
        for words in (["log"], ["log", "--json"], ["verify"]):
            call(folder, *words)
    dl.report(client.compare(reference=1), out / "report.html")
    printed += [repr(client.history()), dl.portfolio([client.path]).table.to_csv()]

    def text_of(paths):
        return "\n".join(f"{path.name}\n{path.read_text(encoding='utf-8')}" for path in paths)

    written = [*travelling_files(client.path), *(home / "copy").rglob("*.*"), *out.iterdir()]
    outside = (text_of(written) + "\n".join(printed)).lower()
    inside = text_of(client.private.rglob("*.jsonl"))
    assert "mario-rossi" not in outside
    for place, marker in mark.items():
        assert not [each for each in encodings(marker) if each.lower() in outside], place
        assert (f"-{place}-x" in inside) == (place not in ("secret", "rubric", "run")), place


def test_git_stages_no_payload_and_no_key(accepted):
    table().to_csv(accepted.path / "results.csv")
    git(accepted.path, "init")
    git(accepted.path, "add", ".")
    staged = git(accepted.path, "ls-files").split()
    assert "s/references/0001/approval.txt" in staged
    assert not [name for name in staged if "private" in name or name.endswith(".csv")]
    git(accepted.path, "add", "--force", "private/key")
    assert "git tracks" in accepted.verify().problems[0]


def test_init_keeps_a_projects_own_ignore_rules(tmp_path):
    (tmp_path / ".gitignore").write_text("build")
    (tmp_path / "package.json").write_text("{}")
    dl.Client.init(tmp_path)
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    assert git(tmp_path, "ls-files").split() == [
        *(".gitattributes", ".gitignore", "client.toml", "package.json")
    ]
    assert (tmp_path / ".gitignore").read_text().startswith("build\n")


def test_folders_do_not_nest_and_a_key_is_never_replaced(client):
    key = (client.private / "key").read_bytes()
    for path in (client.path, client.path / "a" / "b", client.path.parent):
        with pytest.raises(dl.DiglineError, match=r"nest|already"):
            dl.Client.init(path)
    (client.path / "client.toml").unlink()
    with pytest.raises(dl.DiglineError, match="never overwritten"):
        dl.Client.init(client.path)
    assert (client.private / "key").read_bytes() == key


@pytest.mark.parametrize("name", ["../x", "..", "a/b", "a\\b", "", "Private", "nul", ".git", "x."])
def test_names_stay_inside_the_folder(accepted, name):
    before = sorted(accepted.path.parent.rglob("*"))
    for act in (lambda: accepted.add(run(), name), lambda: accepted.run("s", name)):
        with pytest.raises(dl.DiglineError):
            act()
    assert sorted(accepted.path.parent.rglob("*")) == before


def test_pseudonyms_are_stable_within_a_client_and_differ_between_clients(accepted, tmp_path):
    other = dl.Client.init(tmp_path / "other")
    other.add(run(), "s")
    first, second, theirs = (
        set(client.run("s", id, travelling=True).cases["case_id"])
        for client, id in ((accepted, 1), (accepted, 2), (other, 1))
    )
    assert first == second and not first & theirs


@pytest.fixture
def checkout(accepted, tmp_path):
    """What CI has: all but private/."""
    root = shutil.copytree(accepted.path, tmp_path / "ci", ignore=shutil.ignore_patterns("private"))
    table(12).to_csv(tmp_path / "new.csv", index=False)
    return dl.Client(root)


@pytest.mark.parametrize(("key", "problem"), [("", "missing"), ("0" * 64, "wrong"), ("x", "wrong")])
def test_a_missing_or_wrong_key_is_a_refusal(checkout, tmp_path, monkeypatch, key, problem):
    monkeypatch.setenv("DIGLINE_KEY", key)
    for words in (["import", tmp_path / "new.csv", "--suite", "s"], ["promote", "--by", "A"]):
        result = digline(checkout, *words)
        assert result.exit_code == 2
        assert problem in result.output and "DIGLINE_KEY" in result.output
    assert digline(checkout, "compare").exit_code == (2 if key else 1)


def test_ci_matches_cases_with_the_key_alone(accepted, checkout, monkeypatch):
    monkeypatch.setenv("DIGLINE_KEY", (accepted.private / "key").read_text())
    expected, new = accepted.compare(), run(12)
    assert_same_numbers(checkout.compare(), expected)
    assert_same_numbers(checkout.compare(run=new), expected)
    assert_same_numbers(dl.compare(checkout.reference(like=new), new), expected)
    checkout.add(new, "s")
    for comparison in (checkout.compare(), dl.compare(checkout.reference(), checkout.run())):
        assert_same_numbers(comparison, expected)
        assert comparison.cases["case_id"].str.startswith("order-").all()
    assert_same_numbers(checkout.compare().redacted(), expected)


def test_ci_matches_fields_with_the_key_alone(tmp_path, monkeypatch):
    def extracted(wrong):
        labels = [{"vendor": f"v{i}", "total": i} for i in range(40)]
        answers = [each | {"total": -1} for each in labels[:wrong]] + labels[wrong:]
        return dl.load(pd.DataFrame({"case_id": range(40), "label": labels, "predicted": answers}))

    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.add(extracted(0), "s")
    client.promote(by="Demo approver")
    root = shutil.copytree(client.path, tmp_path / "ci", ignore=shutil.ignore_patterns("private"))
    monkeypatch.setenv("DIGLINE_KEY", (client.private / "key").read_text())
    new = extracted(20)
    found = dl.compare(dl.Client(root).reference(like=new), new).aggregates
    recall = found.query("metric == 'recall'").dropna(subset="field").set_index("field")
    assert recall["after"].to_dict() == {"total": 0.5, "vendor": 1.0}
    assert recall["outcome"].to_dict() == {"total": "worse", "vendor": "not_worse"}


def test_real_ids_print_to_a_terminal_only(accepted, monkeypatch, capsys):
    from digline.cli import main

    def printed():
        main(["-C", str(accepted.path), "compare"], standalone_mode=False)
        return capsys.readouterr().out

    assert "order-0" not in printed()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "order-000" in printed()
    monkeypatch.setenv("CI", "true")
    assert "order-0" not in printed()


def test_own_data_discloses_case_ids_and_nothing_else(tmp_path):
    assert digline(tmp_path, "init", "mine", "--own-data").exit_code == 0
    client = dl.Client(tmp_path / "mine")
    client.add(run(), "s")
    client.promote(by="Me", suspend="order-030", reason="Retired")
    rows = table(12).replace("order-039", "I was charged twice #3fa9c1d2e4b7")
    client.add(dl.load(rows), "s")
    result = json.loads(digline(client, "compare", "--json").stdout)
    assert result["cases"][0]["case_id"] == "order-000"
    assert client.compare(travelling=True).cases["suspended"].sum() == 2
    written = "".join(path.read_text(encoding="utf-8") for path in travelling_files(client.path))
    assert "order-000" in written and "answer 1" not in written and "charged" not in written


def test_declaring_reaches_back_and_can_be_withdrawn(client, tmp_path):
    about = {"prompts": {"p.txt": Prompt(digest="1", text="Be kind.")}, "note": "First try"}
    client.add(run(header=about), "s")
    client.promote(by="A", note="As agreed")
    declared = 'classes = ["YES"]\ngroups = "north"\ndisclose = ["prompts", "notes"]'
    configure(client, declared)
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    seen = copy.reference()[0]
    assert {each[:6] for each in seen.cases["label"]} == {"yes", "class-"}
    assert {each[:6] for each in seen.cases["group"]} == {"north", "group-"}
    assert (seen.header.prompts["p.txt"].text, seen.header.note) == ("Be kind.", "First try")
    assert "As agreed" in digline(copy, "log").output
    assert "yes" in set(dl.load(seen.header.source).cases["label"])

    configure(client, "")
    client.handover(copy.path)
    for root in (client.path, copy.path):
        assert len((root / "s" / "disclosed.txt").read_text(encoding="utf-8").splitlines()) == 1


def test_an_edited_list_of_names_is_refused(accepted, tmp_path):
    configure(accepted, 'groups = ["north"]')
    copy = dl.Client(accepted.handover(tmp_path / "copy").path)
    for client in (accepted, copy):
        edit(client.path / "s" / "disclosed.txt", "north", "south")
        assert "disclosed.txt" in client.verify().problems[0]
    with pytest.raises(dl.DiglineError, match="edited"):
        accepted.compare()


def test_a_class_is_found_however_it_is_declared(client):
    rows = pd.DataFrame({"case_id": range(8), "label": [True, False] * 4, "predicted": True})
    client.add(dl.load(rows), "s")
    configure(client, '[[commitments]]\nmetric = "recall"\npositive = "Yes"\nfloor = 0.9')
    client.promote(by="A")
    assert client.compare(travelling=True).commitments["value"].tolist() == [1.0]
