"""The order of a view, and its fit to a terminal."""

import re

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from digline.cli.options import pairs_option
from digline.display.view import View
from digline.display.wording import listed

RATE = "89.3% (84.3% to 92.9%)"
WIDE = pd.DataFrame({"group": "north", "model": ["m1", "m2"]} | dict.fromkeys("abcdefg", RATE))
VIEW = View(
    title="verdict",
    lines=["first", "", "second", "third " * 30, "fourth"],
    step="step",
    how=["digline " + "word " * 30],
    tables={"caption": WIDE},
    notes=["note"],
)


@pytest.mark.parametrize("form", [View.text, View.html, View.markdown])
def test_three_points_and_the_step_come_before_the_tables(form):
    order = ["verdict", "first", "second", "third", "step", "digline w", "north", "fourth", "note"]
    assert sorted(order, key=form(VIEW).index) == order


@pytest.mark.parametrize("width", [60, 80, 100])
def test_only_a_command_is_wider_than_the_terminal_and_no_cell_is_lost(width):
    text = VIEW.text(width)
    assert [line.strip() for line in text.splitlines() if len(line) > width] == [
        VIEW.how[0].strip()
    ]
    assert text.count("89.3%") == text.count("(84.3% to 92.9%)") == 14
    assert all(re.match("  north  m[12] ", line) for line in text.splitlines() if "89.3%" in line)


def test_a_log_keeps_sentences_and_cells_whole():
    assert VIEW.text().count(RATE) == 14
    assert "third " * 30 in VIEW.text()


def test_lists():
    assert [listed("abcd"[:n], 2) for n in range(5)] == [
        *("", "a", "a and b", "a, b and c", "a, b and 2 more")
    ]


@pytest.mark.parametrize(
    ("given", "pairs"), [(" a = b=c ", [("a", "b=c")]), ("a", None), ("=b", None), ("a= ", None)]
)
def test_an_option_of_pairs(given, pairs):
    @click.command()
    @pairs_option("--pair", metavar="NAME=VALUE", example="a=b", help="")
    def command(pair):
        assert pair == pairs

    result = CliRunner().invoke(command, ["--pair", given])
    assert result.exit_code == (0 if pairs else 2)
    assert pairs or "write NAME=VALUE, such as a=b." in result.output
