"""Stands in for a judging model: it looks for the words that the criteria put in quotes."""

import json
import re
import sys

prompt = sys.stdin.read()
criteria = prompt.partition("Criteria:\n")[2].partition("\n")[0]
output = prompt.partition("<output-")[2]
missing = [word for word in re.findall(r'"(.+?)"', criteria) if word not in output]
reason = f"It leaves out: {', '.join(missing)}." if missing else "Everything is there."
print(json.dumps({"reason": reason, "score": 0 if missing else 1}))
