"""Commands that a user is shown, quoted for the shell that they will be pasted into."""

import re
import shlex
import sys

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")


def quote(word: str, platform: str = sys.platform) -> str:
    """One word of a command. On Windows, only double quotes work in both cmd and PowerShell."""
    if platform != "win32":
        return shlex.quote(word)
    return word if _PLAIN_ON_WINDOWS.fullmatch(word) else '"' + word.replace('"', '""') + '"'


def join(words: list[str]) -> str:
    return " ".join(map(quote, words))


def for_suite(words: str, suite: str, more: str = "") -> str:
    """One of our commands, about a suite."""
    return f"digline {words} --suite {quote(suite)} {more}".strip()
