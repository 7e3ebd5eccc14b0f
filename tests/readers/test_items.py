"""Tables of extracted items, and of retrieved ids."""

import json
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import digline as dl

PREDICTED = [{"total": "10.50", "tags": ["a", "b"]}, {"total": 3, "iban": "x"}, {}]
LABEL = [{"total": 10.5, "tags": ["b", "c"]}, {"total": 4}, {"total": 5}]
COUNTS = {"iban": [0, 1, 0], "tags": [1, 1, 1], "total": [1, 1, 2]}
WIDE = pd.DataFrame({"case_id": list("abc"), "predicted": PREDICTED, "label": LABEL})
LONG = pd.DataFrame(
    [
        ("a", "total", "10.50", "10.5"),
        ("a", "tags", '["a", "b"]', "b"),
        ("a", "tags", None, "c"),
        ("a", "iban", None, None),
        ("b", "total", "3", "4"),
        ("b", "iban", "x", None),
        ("c", "total", None, "5"),
    ],
    columns=["case_id", "field", "predicted", "label"],
)


def counts(run):
    return dl.metrics(run).by_field[["tp", "fp", "fn"]].T.to_dict("list")


@pytest.mark.parametrize("form", ["values", "json", "python", "jsonl", "long", "answers"])
def test_every_form_gives_the_same_counts_and_the_same_labels(form, tmp_path):
    source = tmp_path / "results.csv"
    if form == "values":
        source = WIDE
    elif form == "answers":
        source = WIDE.set_axis(["id", "output", "expected"], axis=1)
    elif form == "jsonl":
        WIDE.to_json(source := tmp_path / "results.jsonl", orient="records", lines=True)
    else:
        as_json = WIDE.assign(**{key: WIDE[key].map(json.dumps) for key in ("predicted", "label")})
        {"json": as_json, "python": WIDE, "long": LONG}[form].to_csv(source, index=False)
    run = dl.load(source)
    assert counts(run) == COUNTS
    assert dl.compare(dl.load(WIDE), run).outcome == "not_worse"
    assert {"output", "expected"} <= set(run.payload["field"])


def test_parquet_holds_lists_as_arrays(tmp_path):
    table = pd.DataFrame({"id": [1, 2], "predicted": [["a", "b"], []], "label": [["a"], ["c"]]})
    table.to_parquet(tmp_path / "results.parquet")
    assert counts(dl.load(tmp_path / "results.parquet")) == {"items": [1, 1, 1]}


def saved(tmp_path, predicted, label):
    table = pd.DataFrame({"id": [1, 2], "predicted": [predicted] * 2, "label": [label] * 2})
    table.to_csv(path := tmp_path / "results.csv", index=False)
    return path


@pytest.mark.parametrize(
    ("predicted", "label"),
    [
        (("b", "a"), ["a", "b"]),
        (("a",), ("a",)),
        ((2, 1), [1, 2]),
        (["<NA>", pd.NA, pd.NaT], ["<NA>"]),
        (pd.Series(["a", "b"]).unique(), ["a", "b"]),
        ([Decimal("1.50")], [1.5]),
        ([pd.Timestamp("2026-03-25", tz="Europe/Rome")], ["2026-03-25"]),
        ([datetime(2026, 3, 25), np.datetime64("2026-03-26")], ["2026-03-25", date(2026, 3, 26)]),
    ],
)
def test_lists_are_read_as_pandas_prints_them(predicted, label, tmp_path):
    assert counts(dl.load(saved(tmp_path, predicted, label))) == {"items": [2 * len(label), 0, 0]}


@pytest.mark.parametrize(
    "predicted",
    [[Fraction(1, 2)], [object()], pd.Series(["a"]), pd.Index(["a"]), pd.array(["a"] * 200)],
)
def test_a_printed_list_that_cannot_be_read_back_is_refused(predicted, tmp_path):
    with pytest.raises(dl.DiglineError, match="row 2, column 'predicted': a list as Python"):
        dl.load(saved(tmp_path, predicted, ["a"]))


@pytest.mark.parametrize("answer", ['{"n": Date("2026")}', "[Smith (2020)]", "['a', ", "(1,200)"])
def test_a_model_that_writes_no_json_is_only_wrong(answer, tmp_path):
    assert counts(dl.load(saved(tmp_path, answer, {"n": 1})))["n"] == [0, 0, 2]


@pytest.mark.parametrize("answers", [("(3, 4)", "(4, 3)"), ("[math.sin(1)]", "[math.cos(1)]")])
def test_a_point_or_a_tool_call_stays_a_class(answers, tmp_path):
    run = dl.load(saved(tmp_path, *answers))
    assert run.verdicts[["check", "status"]].to_numpy().tolist() == [["score", "fail"]] * 2


def test_the_index_of_pandas_does_not_hide_the_header(tmp_path):
    sides = {f"{field} ({side})": [*"ab"] for field in "XY" for side in ("extracted", "expected")}
    pd.DataFrame({"Doc ID": ["d1", "d2"], **sides}).to_csv(path := tmp_path / "results.csv")
    run = dl.load(path)
    assert run.cases["case_id"].tolist() == ["d1", "d2"]
    assert counts(run) == {"x": [2, 0, 0], "y": [2, 0, 0]}


def ranked(relevant):
    retrieved = [["kb-1", "kb-2"], ["Terms", "Pump guide"]]
    return dl.load(pd.DataFrame({"id": [1, 2], "retrieved": retrieved, "relevant": relevant}))


@pytest.mark.parametrize(
    "cell",
    ["kb-1 and kb-9", "kb-1 / kb-2", "kb-1/kb-2", "1. kb-1\n2. kb-2", "Terms & Pump guide"],
)
def test_relevant_ids_that_were_not_told_apart_are_refused(cell):
    with pytest.raises(dl.DiglineError, match="row 1, column 'relevant': an id that is never"):
        ranked([cell, "Terms"])


@pytest.mark.parametrize(
    ("cell", "recall"),
    [("- kb-1\n- kb-2", 1), ("• kb-1\n• kb-9", 0.5), ("Terms and fees", 0), (["kb-1/kb-2"], 0)],
)
def test_bullets_are_no_part_of_an_id_and_a_title_is_one_id(cell, recall):
    assert ranked([cell, "Terms"]).verdicts["score"][0] == recall


def test_an_empty_prediction_is_an_answer():
    values = [f"value {number}" for number in range(10)]
    table = {"id": range(10), "field": "total", "label": values, "predicted": values[:6] + [""] * 4}
    assert dl.metrics(dl.load(pd.DataFrame(table))).recall.value == 0.6


@pytest.mark.parametrize(
    "failure", [{"status": ["ok", "ok", "error"]}, {"error": [None, "", "timed out"]}]
)
def test_only_a_failed_call_is_an_error(failure):
    run = dl.load(WIDE.assign(**failure))
    assert run.verdicts["status"].tolist() == ["fail", "fail", "error"]
    assert counts(run)["total"] == [1, 1, 1]


def test_a_missing_label_is_still_to_come_and_a_broken_one_is_refused():
    run = dl.load(WIDE.assign(label=[*LABEL[:2], None]))
    assert run.unlabelled.tolist() == ["c"]
    assert dl.metrics(run).left_out["unlabelled"] == 1
    with pytest.raises(dl.DiglineError, match="row 3, column 'label'") as refusal:
        dl.load(WIDE.assign(label=[*LABEL[:2], '{"secret": ']))
    assert "secret" not in str(refusal.value)


def test_other_results_stay_checks():
    wide = dl.load(WIDE.assign(score=[1, 1, 0], cost=0.5))
    long = dl.load(LONG.assign(correct=["pass"] * 6 + ["fail"], cost=0.5))
    for run in wide, long:
        assert counts(run) == COUNTS
        assert run.summary().loc["score", "pass_rate"] == pytest.approx(2 / 3)
        assert (run.verdicts["cost"] == 0.5).all()


def test_a_topic_called_field_leaves_classes_as_they_are():
    table = {
        "id": range(6),
        "field": ["law", "art"] * 3,
        "label": ["[a]", "b"] * 3,
        "predicted": "b",
    }
    assert dl.metrics(dl.load(pd.DataFrame(table))).per_class.index.tolist() == ["[a]", "b"]


def test_rules_of_fields_are_applied_and_checked():
    assert counts(dl.load(WIDE, fields={"total": {"tolerance": 1}}))["total"] == [2, 0, 1]
    with pytest.raises(dl.DiglineError, match="tolerence"):
        dl.load(WIDE, fields={"total": {"tolerence": 1}})


def test_retrieval_equals_ir_measures():
    ir = pytest.importorskip("ir_measures")
    rng = np.random.default_rng(0)
    ranked = [[f"d{n}" for n in rng.permutation(15)[: rng.integers(1, 9)]] for _ in range(60)]
    grades = [{f"d{n}": int(rng.integers(1, 4)) for n in rng.permutation(15)[:4]} for _ in ranked]
    table = pd.DataFrame({"query_id": range(60), "retrieved": ranked, "relevant": grades})
    runs = dl.load(table, k=[3, 5]), dl.load(table)
    ours = pd.concat([run.verdicts for run in runs]).set_index(["check", "case_id"])["score"]
    names = {ir.RR: "reciprocal_rank", ir.nDCG: "ndcg", ir.SetR: "recall_at_k"}
    names |= {ir.SetP: "precision_at_k", ir.R @ 3: "recall_at_3", ir.P @ 5: "precision_at_5"}
    names |= {ir.Success @ 3: "hit_rate_at_3", ir.nDCG @ 5: "ndcg_at_5"}
    names |= {ir.RR @ 3: "reciprocal_rank_at_3"}
    qrels = {str(query): each for query, each in enumerate(grades)}
    scores = {
        str(query): {id: -float(at) for at, id in enumerate(ids)}
        for query, ids in enumerate(ranked)
    }
    theirs = list(ir.iter_calc(list(names), qrels, scores))
    assert len(theirs) == 60 * len(names)
    for each in theirs:
        assert ours[names[each.measure], each.query_id] == pytest.approx(each.value)


def test_retrieval_as_people_write_it(tmp_path):
    (path := tmp_path / "rag.csv").write_text(
        "id,retrieved_ids,relevant_ids\n"
        'a,"7; 8",8\nb,,8\nc,"[{""id"": 8}]","{""8"": 2, ""9"": 0}"\nd,7,\n'
    )
    run = dl.load(path)
    assert run.counted("reciprocal_rank")["score"].tolist() == [0.5, 0, 1]
    assert run.unlabelled.tolist() == ["d"]


@pytest.mark.parametrize(
    ("topics", "classes"), [(["law"] * 6, "yynnyn"), (["law", "art"] * 3, "abcdea")]
)
def test_one_class_for_each_case_is_no_item_unless_the_field_is_declared(topics, classes):
    table = pd.DataFrame(
        {"id": range(6), "field": topics, "label": list(classes), "predicted": "a"}
    )
    assert dl.load(table).checks == ["score"]
    assert dl.load(table, fields=["law"]).checks == ["fields"]


@pytest.mark.parametrize("name", ["totl", "amount", "line.amount"])
def test_a_misspelt_rule_is_refused(name):
    table = WIDE.assign(label=[each | {"lines": [{"amount": 1}]} for each in LABEL])
    with pytest.raises(dl.DiglineError, match=f"no field '{name}'.*'(total|lines.amount)'"):
        dl.load(table, fields={name: {"tolerance": 1}})
    assert dl.load(table, fields=[name, "total", "lines", "lines.amount"]).checks == ["fields"]


def test_a_rule_may_be_for_a_field_that_the_file_lacks():
    assert counts(dl.load(WIDE, fields={"notes": {"type": "ignore"}})) == COUNTS


def test_labels_of_a_long_table_may_stand_beside_one_sample_or_be_still_to_come():
    twice = pd.concat([LONG.assign(sample=0, label=None), LONG.assign(sample=1)])
    found = dl.load(twice).item_counts().groupby("sample")[["tp", "fp", "fn"]].sum()
    assert found.to_numpy().tolist() == [[2, 3, 3]] * 2
    assert dl.load(LONG.assign(label=None)).unlabelled.tolist() == list("abc")


def test_values_with_no_field_are_refused():
    with pytest.raises(dl.DiglineError, match="row 2, column 'field'"):
        dl.load(LONG.assign(field=LONG["field"].mask(LONG.index == 1)))


def test_the_costs_of_an_answers_fields_add_up():
    run = dl.load(LONG.assign(cost=[1, 2, 3, 4, 5, 5, 7], latency=[2, 2, 2, 2, 3, 3, 4]))
    assert run.verdicts[["cost", "latency"]].to_numpy().tolist() == [[10, 2], [10, 3], [7, 4]]


@pytest.mark.parametrize(
    "retrieved",
    [
        [["a", 0.9], ["b", 0.3]],
        [{"id": "a"}, {"id": "b"}],
        [{"id": None, "metadata": {"source": name}} for name in "ab"],
    ],
)
@pytest.mark.parametrize("relevant", [[["b", 2], ["a", 0]], [{"id": "b", "grade": 2}]])
def test_passages_as_retrievers_give_them(retrieved, relevant, tmp_path):
    row = {"id": "q", "retrieved": retrieved, "relevant": relevant}
    (path := tmp_path / "rag.jsonl").write_text(json.dumps(row) + "\n")
    assert dl.load(path).counted("reciprocal_rank")["score"].tolist() == [0.5]


def test_ids_that_are_spelt_in_two_ways_are_refused_and_wrong_ones_score_nothing():
    table = pd.DataFrame({"id": ["q"], "relevant": "kb-1"})
    for retrieved in ("index kb-1", "KB-1", "docs/kb-1.md", "kb-1_3"):
        with pytest.raises(dl.DiglineError, match="Spell the ids alike"):
            dl.load(table.assign(retrieved=retrieved))
    assert dl.load(table.assign(retrieved="kb-12, kb-2")).verdicts["score"].tolist() == [0] * 5


@pytest.mark.parametrize("form", ["wide", "long", "ranking"])
def test_a_folder_matches_a_loaded_run_under_its_own_rules(form, tmp_path):
    ranking = WIDE[["case_id"]].assign(retrieved=["x,y", "y", None], relevant=["y", "y", "z"])
    table = {"wide": WIDE, "long": LONG, "ranking": ranking}[form].assign(cost=0.5, score=1)
    failed = table.assign(sample=1, status=np.where(table["case_id"] == "b", "error", "ok"))
    table = pd.concat([table.assign(sample=0, status="ok"), failed])
    client = dl.Client.init(tmp_path / "acme", name="Acme")
    k = [1] * (form == "ranking")
    wanted = client.add(dl.load(table, fields={"total": {"tolerance": 1}}, k=k), "s")
    client.promote("s", by="A. Approver", accept="Some calls failed.")
    (tmp_path / "acme/s/suite.toml").write_text(f"k = {k}\n[fields.total]\ntolerance = 1\n")
    run = client.add(dl.load(table), "s")
    pd.testing.assert_frame_equal(run.verdicts, wanted.verdicts)
    assert run.header.rules == wanted.header.rules


RANKED = pd.DataFrame(
    [(f"q{q}", k, f"d{q}{k}", int((q + k) % 3 == 0)) for q in range(5) for k in (1, 2, 3)],
    columns=["case_id", "rank", "retrieved", "relevant"],
)


@pytest.mark.parametrize(
    "table",
    [
        RANKED,
        RANKED.drop(index=[2, 4, 5, 8]).rename(columns={"case_id": "query"}),
        RANKED.set_axis(["query_id", "Position", "doc_id", "score"], axis=1),
        pd.concat([RANKED.assign(run=name, rank=RANKED["rank"] - 1) for name in "ab"]),
    ],
)
def test_a_ranking_with_a_row_for_each_result_is_refused(table):
    with pytest.raises(dl.DiglineError, match="Give each question one row"):
        dl.load_all(table)


def test_other_ranks_are_no_ranking():
    table = RANKED[["case_id", "rank"]].assign(score=0.5)
    assert list(dl.load_all(table, columns={"run": "rank"})) == ["1", "2", "3"]
    assert list(dl.load_all(table.assign(rank=2 ** table["rank"]))) == ["2", "4", "8"]
    assert list(dl.load_all(table.assign(model=list("xyz") * 5))) == ["x", "y", "z"]
    assert len(dl.load(table.assign(case_id=range(15))).cases) == 15


@pytest.mark.parametrize(
    "spelling",
    [
        ("{}_pred", "{}_true"),
        ("predicted.{}", "label.{}"),
        ("Actual {}", "Expected {}"),
        ("{} (extracted)", "{} (expected)"),
    ],
)
def test_a_pair_of_columns_for_each_field_is_read_as_objects_are(spelling, tmp_path):
    table = WIDE[["case_id"]].assign(status="ok")
    for name, side in zip(spelling, (PREDICTED, LABEL), strict=True):
        for field in COUNTS:
            table[name.format(field)] = [each.get(field) for each in side]
    table.to_csv(tmp_path / "results.csv", index=False)
    for source in (table, table.drop(columns="status"), tmp_path / "results.csv"):
        run = dl.load(source)
        assert counts(run) == COUNTS and run.unread.columns.empty
        assert dl.compare(dl.load(WIDE), run).outcome == "not_worse"
    texts = dl.load(table).payload.set_index(["case_id", "field"])["text"]
    assert json.loads(texts["a", "output"]) == PREDICTED[0]
    assert json.loads(texts["a", "expected"]) == LABEL[0]


def test_a_loss_in_a_later_pair_of_columns_is_seen():
    days = [f"2026-01-{day:02}" for day in range(1, 21)]
    right = pd.DataFrame({"id": range(20), "total_pred": 5, "total_true": 5})
    right = right.assign(date_pred=days, date_true=days)
    wrong = right.assign(date_pred=days[::-1])
    assert dl.compare(dl.load(right), dl.load(wrong)).outcome == "worse"
    waiting = right.assign(**right[["total_true", "date_true"]].iloc[1:])
    assert list(dl.load(waiting).unlabelled) == ["0"]
    assert dl.load(right, ignore="date_pred").checks == ["score"]


def test_the_columns_of_fields_are_said_to_be_private():
    assert dl.load_all(LONG).describe().endswith("Kept private: predicted, label")


def test_lists_beside_relevant_ids_are_watched_until_one_is_named_as_retrieved():
    before = pd.DataFrame({"id": range(40), "groundedness": 4})
    before["gold_docs"] = [[f"d{at}"] for at in range(40)]
    before["passages"] = [[{"id": f"d{at}", "text": "Some words. " * 9}] for at in range(40)]
    after = before.assign(passages=before["passages"].tolist()[::-1])
    assert dl.compare(dl.load(before), dl.load(before)).outcome == "not_worse"
    assert dl.compare(dl.load(before), dl.load(after)).outcome == "inconclusive"
    named = (dl.load(each, columns={"retrieved": "passages"}) for each in (before, after))
    assert dl.compare(*named).outcome == "worse"
