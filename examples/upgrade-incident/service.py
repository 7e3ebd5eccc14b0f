"""An invented service that turns a question into an API call, on two simulated models."""

import json
import random
import re

chance = random.Random(7)


def _answer(question, *, years_understood):
    metric = re.search("sales|refunds|orders", question.lower())[0]
    body = {"years": re.findall(r"\d{4}", question)[:years_understood] or ["2025"]}
    if " for " in question:
        body["region"] = question.rpartition(" for ")[2]
    call = "/reports/compare" if len(body["years"]) > 1 else "/reports/total"
    return {"description": f"A report on {metric}.", "apicall": call, "post_body": body}


def old_model(question):
    """Keeps the contract, but cannot compare two years."""
    return _answer(question, years_understood=1)


def new_model(question):
    """Can compare, and has both faults of the incident, most of the time."""
    answer = _answer(question, years_understood=2)
    if " for " in question and chance.random() < 0.8:
        answer["description"] += " " + json.dumps(answer["post_body"])
        answer["post_body"] = {}
    if not re.search(r"\d", question) and chance.random() < 0.8:
        return "Which period do you mean?"
    return answer
