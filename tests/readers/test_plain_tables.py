import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import digline as dl
from digline.readers.log_safety import for_a_log

CLEAN = (
    "case_id,score,threshold,predicted,label,group,latency,input\n"
    '007,0.75,0.5,yes,yes,Città,1.5,"Però, ciao"\n'
    "NA,0.25,0.5,no,yes,Roma,0.25,hello\n"
    "c,,0.5,no,no,Roma,2,bye\n"
)
ITALIAN = (
    "Valutazione di marzo\r\n\r\n"
    "ID ;Punteggio;Soglia;Previsione;Etichetta;Gruppo;Latenza (ms);Domanda\r\n"
    "007;0,75;0,5;YES;Yes ;Città;1500;Però, ciao\r\n;;;;;;;\r\n"
    " NA ;25%;50 %;No;yes;Roma;250;hello\r\n"
    "c;n/d;0,5;no;NO;roma;2.000,0;bye\r\n"
    "Totale;1;;;;;3750;\r\n\r\nGenerato il 3 marzo\r\n"
)


def frame():
    return pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])


def as_ods(table):
    def cell(value):
        if isinstance(value, float):
            kind = "" if np.isnan(value) else f'office:value-type="float" office:value="{value}"'
            return f"<table:table-cell {kind}/>"
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    rows = [list(table.columns), *table.values.tolist()]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="A">{body}</table:table>'
        file.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    return packed.getvalue()


def as_xlsx(**sheets):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed, engine="xlsxwriter") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return packed.getvalue()


FORMS = {
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "bom": lambda: CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": lambda: frame().to_csv(sep="\t", index=False).encode("utf-16"),
    "italian": lambda: ITALIAN.encode("cp1252"),
    "spaces": lambda: CLEAN.replace(",0", ", 0").replace(',"', ', "'),
    "header twice": lambda: CLEAN.replace("\nc,", f"\n{CLEAN.splitlines()[0]}\nc,"),
    "unnamed average": lambda: CLEAN + ",0.5,,,,,1.25,\n",
    "fence": lambda: f"```csv\n{CLEAN}```\n",
    "xlsx": lambda: as_xlsx(Notes=pd.DataFrame({"Read me": ["first"]}), Data=frame()),
    "ods": lambda: as_ods(frame()),
    "parquet": lambda: frame().set_index("case_id").to_parquet(),
    "lines": lambda: frame().to_json(orient="records", lines=True),
    "records": lambda: frame().to_json(orient="records", indent=2),
    "wrapped": lambda: f'{{"title": "x", "results": {frame().to_json(orient="records")}}}',
    "columns": lambda: frame().to_json(),
    "split": lambda: frame().to_json(orient="split"),
}


def statuses(source, **options):
    return dl.load(source, **options).verdicts["status"].tolist()


def test_a_clean_table(write):
    run = dl.load(write(CLEAN))
    assert run.verdicts["status"].tolist() == ["pass", "fail", "error"]
    assert run.cases["case_id"].tolist() == ["007", "NA", "c"]
    assert run.payload["text"].tolist() == ["Però, ciao", "hello", "bye"]
    assert (run.header.source, run.header.name) == ("results.csv", None)


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_it_gives_the_same_run(write, form):
    clean, other = dl.load(frame()), dl.load(write(FORMS[form](), "no-extension"))
    for table in ("verdicts", "cases", "payload"):
        assert_frame_equal(getattr(other, table), getattr(clean, table))


def test_long_json_lines_keep_ids_and_survive_a_change_of_type(write):
    lines = [f'{{"id": "2024-01-01", "sample": {n}, "score": 1}}\n' for n in range(25_000)]
    assert dl.load(write("".join(lines))).cases["case_id"].tolist() == ["2024-01-01"]
    lines.append('{"id": 9007199254740993, "score": "fail", "more": [1]}')
    last = dl.load(write("".join(lines))).verdicts.iloc[-1]
    assert (last["case_id"], last["status"]) == ("9007199254740993", "fail")


def test_classes_have_one_spelling_across_files(write):
    first = dl.load(write("id,predicted,label\na,Yes,YES \nb,1.0,1\nc,None,None\nd,007,NA\n"))
    second = dl.load(write("id,predicted,label\na,yes,yes\nb,1,1.0\nc,none,NONE\nd,007,na\n"))
    assert first.cases["label"].tolist() == ["yes", "1", "None", "NA"]
    assert first.verdicts["status"].tolist() == ["pass", "pass", "pass", "fail"]
    assert_frame_equal(first.verdicts, second.verdicts)


def test_ids_that_went_through_floats(write):
    assert dl.load(write("id,score\n1.0,1\n20.0,1\n")).cases["case_id"].tolist() == ["1", "20"]
    assert dl.load(write("id,score\n1.0,1\n1.1,1\n")).cases["case_id"].tolist() == ["1.0", "1.1"]


@pytest.mark.parametrize("kind", ["category", "object", "string", "numpy_nullable", "pyarrow"])
def test_frames_of_any_type(kind):
    nullable = kind in ("numpy_nullable", "pyarrow")
    table = frame().convert_dtypes(dtype_backend=kind) if nullable else frame().astype(kind)
    run, clean = dl.load(table.set_axis([7, 7, 1])), dl.load(frame())
    assert_frame_equal(run.verdicts, clean.verdicts)
    assert_frame_equal(run.payload, clean.payload)


def test_predictions_in_other_words_for_yes_and_no():
    table = pd.DataFrame({"id": [1, 2], "prediction": [True, True], "expected": ["sì", "no"]})
    assert statuses(table) == ["pass", "fail"]


@pytest.mark.parametrize("column", ["score", "esito", "Passed"])
@pytest.mark.parametrize("words", ["TRUE false", "Pass FAIL", "yes No", "Sì no", "VERO falso"])
def test_words_for_verdicts(column, words):
    assert statuses(pd.DataFrame({"id": ["a", "b"], column: words.split()})) == ["pass", "fail"]


def test_ok_beside_a_score_is_said_of_the_call(write):
    assert statuses(write("id,status,score\na,ok,1\nb,ok,0\nc,timeout,0\n")) == [
        *("pass", "fail", "error")
    ]


def test_scores_at_the_threshold_pass_as_percentages_and_as_float32(write):
    assert statuses(write("id,score,threshold\na,57%,0.57\n")) == ["pass"]
    narrow = pd.DataFrame({"id": ["a"], "score": np.float32([0.7]), "threshold": [0.7]})
    assert statuses(narrow) == ["pass"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["1.234", "2"], [1.234, 2]),
        (["1.234,5", "1.000.000"], [1234.5, 1e6]),
    ],
)
def test_other_cells_settle_a_separator(cells, values):
    run = dl.load(pd.DataFrame({"id": ["a", "b"], "score": cells}))
    assert run.verdicts["score"].tolist() == values


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("id,score\na,1\nb,1\nc,0\nTotal,2\n", 3),
        ("id,score\na,1\nb,0\nMean,0.5\nTotal (2 cases),1\n", 2),
        ("id,score\na,1\nb,1\nc,0\ntotal,1\n", 4),
        ("id,score,input\na,1,x\nsum,1,y\n", 2),
        ("id,score\na,1\nb,1\naverage,1\n", 3),
        ("id,score\na,1\nb,1\naverage,0\n", 3),
        ("id,score,input\na,1,x\nsum,0,y\n", 2),
    ],
)
def test_a_totals_row_goes_but_a_case_of_that_name_stays(write, text, cases):
    assert len(dl.load(write(text)).cases) == cases


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("case_id,score\n", "no rows below the header"),
        ("case_id,score\nSECRET,1\n\nSECRET,0\n", "row 4: a duplicate of row 2"),
        ("id,sample,label,score\nSECRET,0,x,1\nSECRET,1,y,1\n", "row 3: label conflicts .* row 2"),
        ("Title\ncase_id,score\na,1\nSECRET,inf\n", "row 4: score is infinite"),
        ("case_id,score\na,SECRET\n", "row 2, column 'score': not a number"),
        ("case_id,status\na,SECRET\n", "row 2, column 'status': unknown word"),
        ("case_id,sample,score\na,1.5,1\n", "row 2, column 'sample': give a whole number"),
        ("case_id;score\na;1,234\n", "row 2, column 'score': the comma could mark"),
        ("id;score;latency\na;0,5;1.234\n", "column 'latency': the point could mark"),
        ("id;score;latency_ms\na;0,5;1,200\n", "column 'latency_ms': the comma could mark"),
        ("case_id,score\na,1\nb,0\n,1\n", "row 4: case_id is empty"),
        ("case_id,score\na,85%\nb,85\n", "row 3.*among percentages"),
        ("case_id,score\na,0,5\n", "row 2: 3 cells under a header of 2"),
        ('id,score,input\na,1,"SECRET\nb,0,"x\nc,1,y\n', "row 2: a quotation mark"),
        ("id,score,group\na,1,x\nb,0.", "row 3: the last row stops short"),
        ("id,test_id,score\na,x,1\nb,x,1\n", "which column is the case_id: 'test_id', 'id'"),
        ("case_id,score,Score\na,1,0\n", "which column is the score"),
        ("score\n1\n", "no column names the cases"),
        ("SECRET,1\nb,0\n", "no results in it"),
        ("id,run,score\na,x,1\nb,,1\n", "row 3, column 'run': empty"),
        ("id,run,score\na,x,1\na,y,1\n", "holds 2 runs: 'x', 'y'. Pick one"),
    ],
)
def test_refusals_name_the_place_and_quote_no_cell(write, text, message):
    with pytest.raises(dl.DiglineError, match=message) as refusal:
        dl.load(write(text))
    assert "results.csv" in str(refusal.value)
    assert "SECRET" not in str(refusal.value)


def test_a_ragas_table_pairs_by_question_and_keeps_other_numbers_private():
    table = pd.DataFrame(
        {
            "user_input": ["Who signed?", "When?"],
            "retrieved_contexts": [["a", "b"], np.array(["c"])],
            "ground_truth": [
                "The board signed it, after a long and quite heated debate in May.",
                "",
            ],
            "salary": [50_000, 60_000],
            "Faithfulness": [0.5, np.nan],
            "faithfulness_reason": ["half", None],
            "noise_sensitivity(mode=relevant)": [0.1, 0.2],
        }
    )
    run, turned = dl.load(table), dl.load(table[::-1])
    assert run.summary()["better"].to_dict() == {
        "faithfulness": "higher",
        "noise_sensitivity(mode=relevant)": "lower",
    }
    assert run.verdicts["status"].tolist() == ["scored", "error", "scored", "scored"]
    assert run.cases["case_id"].tolist() == turned.cases["case_id"].tolist()[::-1]
    assert run.cases["case_id"][0].startswith("Who signed? #")
    assert run.cases["label"].isna().all()
    assert set(run.payload["field"]) == {"input", "context", "expected", "salary", "reason"}
    assert run.payload.query("field == 'reason'")["check"].tolist() == ["faithfulness"]


def test_pass_is_a_pass_where_lower_is_better():
    assert statuses(pd.DataFrame({"id": [1, 2], "toxicity": ["pass", "fail"]})) == ["pass", "fail"]
    assert statuses(pd.DataFrame({"id": [1, 2], "toxicity": ["yes", "no"]})) == ["fail", "pass"]


def test_unknown_numbers_are_scores_only_when_named(write):
    path = write("Ticket,Order,Tone,Note\na,881,0.5,x\n")
    with pytest.raises(dl.DiglineError, match=r"candidates are 'Order', 'Tone'\. .*--higher NAME"):
        dl.load(path)
    for columns in ({"case_id": "ticket", "score": "Tone"}, {"Ticket": "case_id", "Tone": "score"}):
        assert dl.load(path, columns=columns).checks == ["Tone"]
    with pytest.raises(dl.DiglineError, match="no column 'Mood'"):
        dl.load(path, columns={"score": "Mood"})


def test_a_renamed_score_keeps_its_predictions(write):
    run = dl.load(write("id,Fit,predicted,label\na,0,x,x\n"), columns={"score": "Fit"})
    assert run.verdicts[["check", "status", "predicted"]].values.tolist() == [["Fit", "fail", "x"]]


@pytest.mark.parametrize("column", ["outcome,hired", "success,true", "trial,Smith", "tone,calm"])
def test_a_column_that_only_shares_a_word_is_payload(write, column):
    name, cell = column.split(",")
    run = dl.load(write(f"id,score,{name}\na,0,{cell}\n"))
    assert (run.verdicts["status"].tolist(), run.payload["text"].tolist()) == (["fail"], [cell])


def test_a_column_can_be_set_aside(write):
    run = dl.load(write("id,score,status\na,1,shipped\n"), columns={"status": None})
    assert run.payload["text"].tolist() == ["shipped"]


def test_runs_are_named_only_where_there_was_a_choice(write):
    path = write("id,model,score\na,small,1\nb,small,1\na,large,0\nb,large,0\n")
    assert [run.header.name for run in dl.load_all(path).values()] == ["small", "large"]
    assert statuses(f"{path}::large") == ["fail", "fail"]
    with pytest.raises(dl.DiglineError, match=r"no run called 'huge'\. Its runs are 'small'"):
        dl.load(f"{path}::huge")
    assert dl.load(write("id,run,score\na,only,1\n")).header.name is None


def test_several_sheets_with_results_need_a_choice(write):
    path = write(as_xlsx(March=frame(), April=frame().head(1)), "book.xlsx")
    with pytest.raises(dl.DiglineError, match="several sheets: 'March', 'April'"):
        dl.load_all(path)
    assert len(dl.load(f"{path}::April").cases) == 1


def test_a_cell_merged_over_rows_counts_for_each(tmp_path):
    table = pd.DataFrame({"id": ["a", "a"], "check": ["x", "y"], "score": [1, 0]})
    table.set_index(["id", "check"]).to_excel(tmp_path / "merged.xlsx", engine="xlsxwriter")
    assert dl.load(tmp_path / "merged.xlsx").verdicts["case_id"].tolist() == ["a", "a"]


def test_a_folder_and_what_was_understood(write, tmp_path):
    write("ID,Punteggio,email\na,1,x@example.com\nb,,y@example.com\n", "march.csv")
    write("id,run,score\na,x,1\na,y,1\n", "more/april.csv")
    write("id,input\na,hello\n", "cases.csv")
    runs = dl.load_all(tmp_path)
    assert list(runs) == ["march", "more/april::x", "more/april::y"]
    assert runs["march"].header.name is None
    told = runs.describe()
    for fact in (
        *("Format: CSV", "Punteggio as score", "Runs: 3", "2 cases, 1 check, 1 sample"),
        *("1 verdict in error", "found: cases.csv", "Kept private: email"),
    ):
        assert fact in told
    assert "example.com" not in told
    assert "april" in told and "april" not in runs.describe(names=False)


def test_payload_is_filed_as_far_as_it_varies():
    rows = [("a", check, n, 1, "in", f"out {n}", f"{check} {n}") for check in "xy" for n in (0, 1)]
    names = ["id", "check", "sample", "score", "question", "answer", "explanation"]
    payload = dl.load(pd.DataFrame(rows, columns=names)).payload
    assert payload["field"].value_counts().to_dict() == {"input": 1, "output": 2, "reason": 4}
    assert payload.query("check == 'y' and sample == 1")["text"].tolist() == ["y 1"]


def test_a_run_and_its_own_verdicts_load():
    run = dl.load(frame())
    assert dl.load(run) is run
    assert_frame_equal(dl.load(run.verdicts).summary(), run.summary())


@pytest.mark.parametrize("source", ["", "no-such-file.csv", "x" * 5000, 3, None])
def test_what_is_no_source(source):
    with pytest.raises(dl.DiglineError):
        dl.load(source)


def test_a_latency_may_be_a_timedelta():
    table = pd.DataFrame({"id": ["a"], "score": 1, "latency_ms": pd.to_timedelta([1500], "ms")})
    assert dl.load(table).verdicts["latency"].tolist() == [1.5]


def test_a_log_names_no_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name in ("SECRET", "SECRET 2"):
            frame().to_excel(book, sheet_name=name, index=False)
    with for_a_log(), pytest.raises(dl.DiglineError, match="several sheets: 2 whose") as caught:
        dl.load(path)
    assert "SECRET" not in str(caught.value)


@pytest.mark.filterwarnings("error")
def test_a_table_with_very_many_checks_is_read_without_warnings():
    table = pd.DataFrame({"case_id": ["a", "b"], **{f"accuracy_{at}": [0, 1] for at in range(120)}})
    assert len(dl.load(table).checks) == 120


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("id,Rossi score,Rossi score\na,1,0\n", "two columns"),
        ("id,Rossi score\na,1\nb,2\nc,1.2.3\n", "not a number"),
        ("id,Rossi\na,1\nb,2\n", "candidates"),
        ("id,score,Rossi notes\na,0,9\nb,0,8\n", "decimal comma"),
        ("id,score,Rossi rank\na,1,1\na,0,2\nb,1,1\nb,0,2\n", "ranking"),
        ("id,score,run\na,1,Rossi\na,0,Rossi 2\n", "2 runs"),
    ],
)
def test_a_refusal_in_a_log_quotes_no_name_from_the_file(text, problem, write):
    with pytest.raises(dl.DiglineError, match="Rossi"):
        dl.load(write(text))
    with for_a_log(), pytest.raises(dl.DiglineError, match=problem) as caught:
        dl.load(write(text))
    assert "rossi" not in str(caught.value).lower()


def test_a_description_for_a_log_only_counts_the_private_columns(write):
    runs = dl.load_all(write("id,score,output,Rossi notes\na,1,yes,late\n"))
    assert runs.describe().endswith("Kept private: output, Rossi notes")
    assert runs.describe(names=False).endswith(
        "Kept private: output, other columns: 1 (a terminal shows their names)"
    )


def test_a_whole_number_among_fractions_is_refused(write):
    with pytest.raises(dl.DiglineError, match=r"row 3.*among fractions"):
        dl.load(write("id,score\na,4/5\nb,5\nc,3/5\n"))
    scores = dl.load(write("id,score\na,4/5\nb,0\nc,1\n")).verdicts["score"]
    assert scores.tolist() == [0.8, 0, 1]


def test_a_last_row_of_invisible_characters_is_refused_by_its_number(write):
    with pytest.raises(dl.DiglineError, match="row 4: case_id is empty"):
        dl.load(write("id,score\na,1\nb,0\n\u200b,\n"))


def test_half_a_character_in_the_key_of_a_cell_is_replaced(write):
    assert dl.load(write("id,res\na,{'tone\\ud800_score': 1}\n")).checks == ["res.tone?_score"]
