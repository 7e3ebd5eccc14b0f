"""Load a 10,000-sample Inspect log, with outputs and reasons, beside Inspect's `samples_df`.

    python -m benchmarks.inspect_log [--samples N] [--folder DIR]

Inspect is installed in a venv of its own and writes the log, from invented tickets and mock models.
Whole processes are timed. The target: 8 times as fast, in a third of the memory. Needs POSIX.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import installed, measure

WRITE = """
import itertools, sys, uuid
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, includes, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, system_message

path, count = sys.argv[1], int(sys.argv[2])

def mock(name, texts):
    def outputs():
        for text in itertools.cycle(texts):
            output = ModelOutput.from_content(name, text)
            output.usage = ModelUsage(input_tokens=20, output_tokens=8, total_tokens=28)
            yield output
    return get_model(f"mockllm/{name}", custom_outputs=outputs())

@scorer(metrics=[mean()])
def helpfulness():
    async def score(state, target):
        return Score(value=0.9, explanation=f"Rated against {state.input_text!r}")
    return score

tickets = [Sample(f"Order {n} was charged twice.", target="refund", id=f"t{n}") for n in range(20)]
task = Task(
    dataset=tickets,
    solver=[system_message("Classify the ticket."), generate()],
    scorer=[includes(), model_graded_qa(), helpfulness()],
)
(log,) = eval(
    task,
    model=mock("model", ["label=refund; thanks for writing."] * 4 + ["label=invoice"]),
    model_roles={"grader": mock("grader", ["The reply addresses the ticket.\\n\\nGRADE: C"])},
    log_dir=path + ".seed",
    display="none",
)
log = read_eval_log(log.location)
log.samples = [
    sample.model_copy(update={"id": f"ticket-{n}", "uuid": uuid.uuid4().hex})
    for n, sample in zip(range(count), itertools.cycle(log.samples))
]
log.eval.dataset.samples, log.eval.dataset.sample_ids = count, [each.id for each in log.samples]
write_eval_log(log, path)
"""
THEIRS = """
import sys
from inspect_ai.analysis import samples_df
assert len(samples_df(sys.argv[1], full=True, quiet=True)) == int(sys.argv[2])
"""
OURS = """
import sys, digline as dl
run = dl.load(sys.argv[1])
fields = run.payload["field"].value_counts()
assert len(run.cases) == fields["output"] == fields["reason"] / 3 == int(sys.argv[2])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "inspect-bench"))
    options = parser.parse_args()
    for requirement in ("inspect-ai==0.3.299", "pandas", "pyarrow"):
        python = installed(requirement, options.folder / "venv") / "python"
    log = options.folder / f"{options.samples}.eval"
    if not log.exists():
        subprocess.run([python, "-c", WRITE, log, str(options.samples)], check=True)

    theirs = measure(python, "-c", THEIRS, log, options.samples)
    ours = measure(sys.executable, "-c", OURS, log, options.samples, repeats=3)
    for name, cost in {"Inspect": theirs, "digline": ours}.items():
        print(f"{name}: {cost}")
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    print(f"{speed:.1f} times as fast (target 8), in {memory:.0%} of the memory (target 33%)")
    sys.exit(speed < 8 or memory > 1 / 3)


if __name__ == "__main__":
    main()
