"""Lists of ids and pairs of columns beside other checks: read, or else watched."""

import shlex

import pandas as pd
import pytest

import digline as dl

CASES = range(40)


def rankings(retrieved, relevant, *, found, join=";".join, spell="doc-{}"):
    def ids(*numbers):
        return join([spell.format(each) for each in numbers])

    return pd.DataFrame(
        {
            "case_id": CASES,
            retrieved: [ids(500 + at, at if found else 700 + at, 900 + at) for at in CASES],
            relevant: [ids(at) for at in CASES],
            "faithfulness": 0.9,
        }
    )


def fields(*names, wrong=False, **more):
    """A pair of columns for each two names. With `wrong`, the last prediction is."""
    table = pd.DataFrame({"case_id": CASES, **more})
    for at, name in enumerate(names):
        table[name] = [f"Via Roma number {case} in town {at // 2}" for case in CASES]
    return table.assign(**{names[-2]: table[names[-2]] + " x"}) if wrong else table


def compare(before, after, **options):
    return dl.compare(dl.load(before, **options), dl.load(after, **options))


def advised_columns(comparison):
    words = shlex.split(comparison.findings[0].hint.partition(";")[0])
    assert set(words[::2]) == {"--column"}
    return dict(word.split("=") for word in words[1::2])


@pytest.mark.parametrize("join", [";".join, list])
@pytest.mark.parametrize(
    "names",
    [
        ("retrieved", "expected_sources"),
        ("hits", "relevant"),
        ("Top 3 hits", "Gold pages"),
        ("Documenti recuperati", "Documenti attesi"),
    ],
)
def test_lists_with_plain_names_are_read(names, join):
    run = dl.load(rankings(*names, found=True, join=join))
    assert run.summary().loc["reciprocal_rank", "mean"] == 0.5


@pytest.mark.parametrize("join", [";".join, ", ".join, list])
@pytest.mark.parametrize("names", [("chunks", "sources"), ("contexts", "Right ones")])
def test_other_lists_are_watched_and_the_advice_reads_them(names, join):
    before, after = (rankings(*names, found=each, join=join) for each in (True, False))
    assert compare(before, before[::-1]).outcome == "not_worse"
    comparison = compare(before, after)
    assert comparison.outcome == "inconclusive"
    assert compare(before, after, columns=advised_columns(comparison)).outcome == "worse"
    assert compare(before, after, ignore=names).outcome == "not_worse"


def test_lists_that_a_check_measures_or_that_nothing_judges_are_not_watched():
    table = rankings("chunks", "sources", found=True)
    assert dl.load(table.assign(recall_at_3=1)).unread.columns.empty
    assert dl.load(table.drop(columns="sources")).unread.columns.empty
    assert dl.load(rankings("hits", "relevant", found=True).assign(hits=3)).checks == [
        "faithfulness"
    ]


def test_a_folder_keeps_the_advice_and_lets_no_name_out(tmp_path):
    client = dl.Client.init(tmp_path, name="Acme")
    client.add(dl.load(rankings("Rossi", "Bianchi", found=True)), "s")
    client.promote("s", by="A. Approver")
    client.add(dl.load(rankings("Rossi", "Bianchi", found=False)), "s")
    assert "--column retrieved=Rossi --column relevant=Bianchi" in str(client.compare("s"))
    outside = str(client.compare("s", travelling=True))
    assert "--column retrieved=" in outside and "Rossi" not in outside
    assert client.verify()


def test_k_with_no_ranking_is_refused(tmp_path):
    table = rankings("chunks", "sources", found=True)
    with pytest.raises(dl.DiglineError, match="retrieved=NAME"):
        dl.load(table, k=3)
    client = dl.Client.init(tmp_path, name="Acme")
    (tmp_path / "s").mkdir()
    (tmp_path / "s/suite.toml").write_text("k = 3\n")
    with pytest.raises(dl.DiglineError, match="retrieved=NAME"):
        client.add(dl.load(table), "s")
    assert client.add(dl.load(table.assign(recall_at_3=1)), "s").checks


@pytest.mark.parametrize("join", ["; ".join, "|".join, "\n".join, ";\n".join, list])
@pytest.mark.parametrize("found", [True, False])
def test_a_comma_in_a_title_separates_nothing(join, found):
    table = rankings("retrieved", "relevant", found=found, join=join, spell="Manual, page {}")
    table["relevant"] = [f"Manual, page {at}" for at in CASES]
    assert dl.load(table).summary().loc["reciprocal_rank", "mean"] == found / 2


def test_ids_that_look_the_same_are_the_same():
    table = pd.DataFrame({"id": ["q"], "retrieved": "Citta\u0300\xa03; b", "relevant": "Città 3"})
    assert dl.load(table).summary().loc["hit_rate", "mean"] == 1


def test_one_cell_with_another_separator_does_not_change_the_rest():
    table = rankings("retrieved", "relevant", found=True, join=", ".join)
    table.loc[0, "retrieved"] = "doc-500; doc-0, doc-900"
    assert dl.load(table).summary().loc["reciprocal_rank", "mean"] == 0.5


PAIRS = [f"{name}_{side}" for name in ("port", "town") for side in ("predicted", "expected")]


@pytest.mark.parametrize("more", [{"json_valid": "TRUE"}, {"ocr_score": 0.9}, {"score": 1}])
def test_pairs_are_read_beside_other_checks(more):
    before, after = (fields(*PAIRS, wrong=each, **more) for each in (False, True))
    assert set(dl.load(before).checks) == {"fields", *more}
    assert compare(before, after).outcome == "worse"


def test_a_pair_with_a_check_of_its_own_is_left_to_it():
    table = fields(*PAIRS, "date_pred", "date_true", date_ok=True)
    run = dl.load(table)
    assert list(dl.metrics(run).by_field.index) == ["port", "town"] and run.unread.columns.empty
    verdicts = fields("port_pred", "town_pred", score=1, port_correct=True, town_correct=False)
    assert "fields" not in dl.load(verdicts).checks


@pytest.mark.parametrize(
    "names",
    [
        [*PAIRS, "adress_predicted", "address_expected"],
        [*PAIRS, "address_predicted", "address_expcted"],
        [*PAIRS, "address_ai", "address_true"],
        [*PAIRS[:2], "adress_predicted", "address_expected"],
        ["Port AI", "Port checked", "Town AI", "Town checked"],
    ],
)
def test_half_a_pair_is_watched(names):
    before, after = (fields(*names, wrong=each, json_valid=True) for each in (False, True))
    assert compare(before, before).outcome == "not_worse"
    comparison = compare(before, after)
    assert comparison.outcome == "inconclusive" and "total_expected" in comparison.findings[0].hint


def test_a_single_pair_beside_a_check_is_watched_unless_that_judges_answers():
    names = ("sql_predicted", "sql_gold")
    before, after = (fields(*names, wrong=each, json_valid=True) for each in (False, True))
    columns = advised_columns(compare(before, after))
    assert compare(before, after, columns=columns).outcome == "worse"
    assert dl.load(fields(*names, execution_accuracy=1)).unread.columns.empty


def test_answers_under_other_names_are_told_how_to_be_read():
    table = fields("Bot said", "Human said").assign(**{"Quote £": CASES})
    with pytest.raises(dl.DiglineError, match='"predicted=Bot said" --column "label=Human said"'):
        dl.load(table)
    with pytest.raises(dl.DiglineError, match=r"--higher NAME.*predicted=NAME"):
        dl.load(table.drop(columns="Bot said"))


def test_a_column_that_names_the_system_is_no_score():
    table = pd.DataFrame({"case_id": CASES, "score": 1})
    assert compare(table.assign(Engine="Old"), table.assign(Engine="New")).outcome == "not_worse"
    comparison = compare(table.assign(Brain="Old"), table.assign(Brain="New"))
    assert comparison.findings[0].hint == "--ignore Brain"
    comparison = compare(table.assign(Brain="Old"), table.assign(Brain=[0.1, 0.9] * 20))
    assert comparison.findings[0].hint.startswith("--higher")
