"""Catch both faults of a model upgrade, then see what a rollback would break."""

import json
from pathlib import Path

from service import new_model, old_model

import digline as dl


def right_report(output, case):
    """A question that compares two years needs the report that does."""
    return "against" not in case.input or json.loads(output)["apicall"] == "/reports/compare"


cases = Path(__file__).with_name("cases.yaml")
checks = {
    "body-is-filled": {"type": "required_fields", "fields": ["apicall", "post_body"]},
    "description-is-prose": {"type": "no_leaked_structure", "fields": ["description"]},
    "gives-a-result": "no_question_or_refusal",
    "right-report": right_report,
}
# One call at a time, so that the simulated faults fall on the same samples in every run.
options = {"checks": checks, "samples": 5, "concurrency": 1}

reference = dl.Suite(cases, old_model, **options).run()
upgraded = dl.Suite(cases, new_model, **options)
comparison = upgraded.gate(reference)
print(comparison, end="\n\n")

payload = comparison.candidate.payload
print("The faults, by name:")
for (check, reason), count in (
    payload.query("field == 'reason'").value_counts(["check", "text"]).items()
):
    print(f"  {check}: {reason} ({count} samples)")

matrix = upgraded.matrix({"old": old_model, "new": new_model})
print(f"\n{matrix}\n\nA rollback would break:")
print(matrix.broken_by("new", "old")[["group", "case_id", "check"]].to_string(index=False))
matrix.plot().figure.savefig("matrix.png", dpi=150)
