"""promptfoo's CSV: a row for each test, and a block of columns for each provider and prompt."""

import re
from typing import Any

from digline.readers.documents import parse_json
from digline.readers.limits import MB
from digline.readers.tables.cells import texts
from digline.readers.tables.parsers.delimited import read_delimited
from digline.readers.tools.promptfoo.results import TOOL, read_rows
from digline.readers.tools.trials import Runs, read_each
from digline.runs.header import Header

_SIGN = re.compile(rb'[,;]"?Status"?[,;]"?Score\b|[\n,;]"?\[(PASS|FAIL|ERROR)\] ')
_WORDS_OF_SIGN = (b"Status", b"[PASS", b"[FAIL", b"[ERROR")
_HEADING = re.compile(r"(?s)\[(.+?)\] (.*)")
_ALL_IN_ONE = re.compile(r"(?s)\[(PASS|FAIL|ERROR)\](?: \((-?[\d.]+)((?:, [^\n]*?: \S+?)*)\))?(.*)")
_NAMED_SCORE = re.compile(r", (.*?): (-?[\d.]+)")
_REASON = re.compile(r"(?:^|\n)\s*(?:Pass|Fail) Reason: ")
_GUARDED = re.compile(r"^'(?=[=+\-@\t\r])")  # against formulas, by promptfoo
_FAILURE_REASONS = {"PASS": 0, "FAIL": 1, "ERROR": 2}


def read(content: bytes, source: str) -> Runs:
    """The runs in a text; none if it is not such a CSV."""
    start = content[:MB]
    # Plain searches first: the pattern is slow to refuse a large file.
    if not any(word in start for word in _WORDS_OF_SIGN) or not _SIGN.search(start):
        return {}
    cells = read_delimited(content, source, lambda name: name in ("Status", "Score")).cells
    names: list[str] = list(cells.columns)
    columns = [texts(cells.iloc[:, at]).fillna("").tolist() for at in range(len(names))]
    starts = [at for at in range(len(names)) if _starts_block(names[at : at + 3], columns[at])]
    if not starts:
        return {}
    # The oldest files have the variables last, and blocks of one column.
    last = len(names) if starts[0] else starts[-1] + 1
    blocks = list(map(range, starts, [*starts[1:], last]))
    others = [at for at in range(len(names)) if not starts[0] <= at < last]
    with_reasons = any(_REASON.search(cell) for at in starts for cell in columns[at])

    def results(row: tuple[str, ...]) -> list[dict[str, Any]]:
        variables = {names[at]: _GUARDED.sub("", row[at]) for at in others}
        test = {"description": variables.pop("Description", None), "vars": variables}
        return [
            test
            | _column(names[block[0]], index)
            | _result(row[block[0]], {names[at]: row[at] for at in block[1:]}, with_reasons, source)
            for index, block in enumerate(blocks)
            if any(row[at] for at in block)
        ]

    rows = read_each(list(zip(*columns, strict=True)), results, TOOL, f"{source}, test")
    return read_rows([each for row in rows for each in row], Header(source=source))


def _starts_block(names: list[str], cells: list[str]) -> bool:
    heading = _HEADING.fullmatch(names[0])
    if heading and names[1:] == ["Status", "Score"]:
        return True
    found = [_ALL_IN_ONE.fullmatch(cell) for cell in cells[:100] if cell]
    return bool(found) and all(each and (heading or each[2]) for each in found)


def _column(name: str, index: int) -> dict[str, Any]:
    heading = _HEADING.fullmatch(name)
    provider, label = heading.groups() if heading else (None, name)
    return {"promptIdx": index, "provider": {"id": provider}, "prompt": {"label": label}}


def _result(cell: str, block: dict[str, str], with_reasons: bool, source: str) -> dict[str, Any]:
    reason = block.get("Grader Reason")
    if "Status" in block:
        status, score, output = block["Status"], block["Score"] or None, _GUARDED.sub("", cell)
        named = parse_json((block.get("Named Scores") or "{}").encode(), source)
    else:
        found = _ALL_IN_ONE.fullmatch(cell)
        if found is None:
            raise ValueError
        status, score, named = found[1], found[2], dict(_NAMED_SCORE.findall(found[3] or ""))
        output, *reasons = _REASON.split(found[4].strip())
        reason = reasons[-1] if reasons else reason or output
        # Before there was [ERROR], a failed call was a [FAIL] with no output or no grading.
        if status == "FAIL" and (output.endswith("\n---") or (with_reasons and not reasons)):
            status = "ERROR"
    return {
        "success": status == "PASS",
        "failureReason": _FAILURE_REASONS[status],
        "score": score and score.replace(",", "."),
        "namedScores": {name: float(value) for name, value in named.items() if value is not None},
        "error": reason,
        "response": {"output": output},
    }
