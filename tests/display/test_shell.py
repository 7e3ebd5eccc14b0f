import pytest

from digline.display.shell import quote


@pytest.mark.parametrize(
    ("word", "posix", "windows"),
    [
        ("tone", "tone", "tone"),
        ("CV screening", "'CV screening'", '"CV screening"'),
        ("Q&A", "'Q&A'", '"Q&A"'),
        ("a,b", "a,b", '"a,b"'),
        (r"C:\acme\report.html", r"'C:\acme\report.html'", r"C:\acme\report.html"),
        ('a "b"', "'a \"b\"'", '"a ""b"""'),
        ("", "''", '""'),
    ],
)
def test_a_word_is_quoted_for_the_users_shell(word, posix, windows):
    assert (quote(word, "linux"), quote(word, "win32")) == (posix, windows)
