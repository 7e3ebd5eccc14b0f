import click
import pytest
from click.testing import CliRunner

from digline import DiglineError
from digline.cli.columns import read_options
from digline.readers.documents import parse_json
from digline.readers.names import content_id, quotes_input
from digline.readers.tables.files import read_table, stream_records
from digline.readers.text import read_text
from digline.runs.credentials import without_credentials

CASES = "My cases\n\nCase ID;Input\n007;Però\n\nNA;\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_tables_and_streams_agree(write, encoding):
    path = write(CASES.replace("\n", "\r\n").encode(encoding))
    assert read_text(path) == CASES
    table = read_table(path, ["case_id", "input"])
    assert table["case_id"].to_dict() == {4: "007", 6: "NA"}
    assert table["input"].isna().tolist() == [False, True]
    assert list(stream_records(path, ["case_id", "input"])) == [
        (4, {"case_id": "007", "input": "Però"}),
        (6, {"case_id": "NA", "input": None}),
    ]


def test_streamed_json_lines_keep_their_types_until_the_bad_line(write):
    records = stream_records(write('{"Input": {"a": 1}}\n\n{"input": 2}\n{"SECRET'), ["input"])
    assert [next(records), next(records)] == [(1, {"input": {"a": 1}}), (3, {"input": 2})]
    with pytest.raises(DiglineError, match="line 4: the JSON stops short"):
        next(records)


def test_half_an_emoji_is_replaced():
    assert parse_json(rb'["\ud83d", "\ud83d\ude00", "\\ud83d"]', "x") == ["�", "😀", r"\ud83d"]


def test_ids_made_from_inputs_are_recognised():
    made = content_id("Wilma wants\nher money back")
    assert made.startswith("Wilma wants her money back #")
    assert quotes_input(made) and not quotes_input("case #12")
    assert quotes_input(f"{made} (2)")


def test_the_column_option():
    command = click.command()(read_options(lambda reading: print(reading.columns)))
    given = ["--column", "score=A", "--column", "score = B=C", "--column", "label="]
    assert CliRunner().invoke(command, given).output == "{'score': ('A', 'B=C'), 'label': ()}\n"
    assert CliRunner().invoke(command, ["--column", "score"]).exit_code == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"OPENAI_API_KEY": "SECRET"},
        {"apikey": "SECRET"},
        {"accessToken": "SECRET"},
        {"extra_headers": {"X-Team": "SECRET"}},
        {"tools": [{"Authorization": "SECRET"}]},
        {"other": "Bearer SECRET"},
        {"other": "sk-SECRET0123456789abcdef"},
        {"base_url": "https://me:SECRET@example.com/v1?code=SECRET"},
    ],
)
def test_credentials_are_left_out(settings):
    kept = without_credentials(settings | {"max_tokens": 5})
    assert "SECRET" not in str(kept)
    assert kept["max_tokens"] == 5


def test_short_utf8_with_symbols_is_not_taken_for_windows_text(write):
    text = "id,score,note\nc0,1.00,✗£\n"
    assert read_text(write(text)) == text
