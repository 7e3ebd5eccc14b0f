"""A redacted comparison as JSON, Markdown and JUnit XML."""

import json
import math
from datetime import datetime
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from digline.analysis.gate import Comparison
from digline.analysis.gate.metric_rows import metric_rows
from digline.display.view import printable
from digline.runs.header import Header

MOST_CASES = 1_000


def as_json(comparison: Comparison) -> str:
    changed = comparison.case_table.notable.query("change != 'same'")
    first, candidate = comparison.reference[0].header, comparison.candidate.header
    result = {
        "outcome": comparison.outcome,
        "exit_code": comparison.exit_code,
        "headline": comparison.headline(),
        "sensitivity": comparison.sensitivity(),
        "p_value": comparison.p_value,
        "client": candidate.client_id and candidate.client,
        "suite": candidate.client_id and candidate.suite,
        "approval": first.approval and vars(first.approval),
        "reference": [_about(run.header) for run in comparison.reference],
        "candidate": _about(candidate),
        "findings": [
            {
                "code": each.code,
                "outcome": each.outcome,
                "check": each.check,
                "text": each.text(),
                "remedy": each.remedy() or None,
            }
            for each in comparison.findings
        ],
        "checks": _records(comparison.checks.rename_axis("check").reset_index()),
        "aggregates": _records(comparison.aggregates),
        "groups": _records(comparison.groups.head(MOST_CASES)),
        "commitments": _records(comparison.commitments),
        "spending": _records(comparison.spending.rename_axis("what").reset_index()),
        "changes": _records(comparison.changes),
        "cases": _records(changed.head(MOST_CASES)),
        "retest": comparison.retest[:MOST_CASES],
        "retest_samples": comparison.retest_samples,
        "cases_left_out": max(len(changed) - MOST_CASES, 0),
    }
    return json.dumps(_plain(result), indent=2, allow_nan=False)


def _about(header: Header) -> dict[str, Any]:
    names = ("id", "digest", "time", "model", "commit", "dirty")
    return {name: getattr(header, name) for name in names}


def _records(table: pd.DataFrame) -> Any:
    return table.to_dict("records")


def _plain(value: Any) -> Any:
    """As JSON can hold it: whatever is undefined is null."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def markdown(comparison: Comparison) -> str:
    """What the terminal shows, for a job's summary or a pull request."""
    return comparison._view().markdown()


def junit(comparison: Comparison) -> str:
    """One test for the gate and one for each check. `worse` fails; `inconclusive` is an error."""
    name = printable(comparison.candidate.header.suite or "digline")
    suite = ElementTree.Element("testsuite", name=name)
    rows = metric_rows(comparison.checks)
    tests = [(None, comparison.outcome), *((at.check, at.outcome) for at in rows)]
    for check, outcome in tests:
        title = "gate" if check is None else f"check {printable(str(check))}"
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=title)
        if outcome == "not_measured":
            ElementTree.SubElement(case, "skipped", message="No case could be compared.")
        elif tag := {"worse": "failure", "inconclusive": "error"}.get(outcome):
            reasons = [
                printable(f"{each.text()} {each.remedy()}".strip())
                for each in comparison.findings
                if each.outcome != "note" and check in (None, each.check)
            ]
            message = reasons[0] if reasons and check else printable(comparison.headline())
            fault = ElementTree.SubElement(case, tag, type=outcome, message=message)
            fault.text = "\n".join(reasons)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    totals = {what: str(len(suite.findall(path))) for what, path in counts.items()}
    suite.attrib |= totals
    root = ElementTree.Element("testsuites", totals)
    root.append(suite)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]
