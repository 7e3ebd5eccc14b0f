"""One case in full: what went in, both outputs, every sample and the judge's reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from digline.display.view import Tone
from digline.runs.run import Run
from digline.widgets import markup
from digline.widgets.explorer.fields import Answer, field_table
from digline.widgets.markup import badge, faint, tag
from digline.widgets.parts.cases import only_cases
from digline.widgets.parts.diff import LONGEST_TEXT, side_by_side

Texts = dict[str, str]
Sample = dict[Any, Any]

MOST_SAMPLES = 100
NO_PAYLOAD = (
    "There is no text for this case here: the results came without inputs, outputs or reasons, "
    "or this is the consultant's copy, to which they never travel."
)
ABSENT = "This side recorded no such text."
_STATUS_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "error": "unsure"}
_OF_A_SAMPLE = ("output", "reason", "error")


class _Side:
    """What one or several runs hold on one case and check."""

    def __init__(self, name: str, runs: Sequence[Run], case_id: str, check: str) -> None:
        self.name = name
        self.about: dict[str, Any] = {}
        self.samples: list[Sample] = []
        shared: Texts = {}
        for number, run in enumerate((only_cases(each, case_id) for each in runs), 1):
            for case in run.cases.itertuples():
                self.about = {"label": case.label, "group": case.group}
            texts = _texts(run.payload, check)
            shared = texts.get(None, {})
            for verdict in run.verdicts[run.verdicts["check"] == check].to_dict("records"):
                own = shared | texts.get(verdict["sample"], {})
                place = f"run {number}, " if len(runs) > 1 else ""
                self.samples.append(verdict | {"place": place, "texts": own})
        statuses = [sample["status"] for sample in self.samples]
        usual = max(dict.fromkeys(statuses), key=statuses.count, default=None)
        typical = self.samples[statuses.index(usual)] if statuses else {"texts": shared}
        self.typical: Texts = typical["texts"]
        counts = typical.get("counts") if usual != "error" else None
        self.answer = Answer(
            self.typical.get("output"), counts if isinstance(counts, str) else None
        )

    def table(self) -> Markup:
        if not self.samples:
            return tag("h4", self.name) + faint("It has no verdict on this case and check.")
        samples = pd.DataFrame(map(self._cells, self.samples[:MOST_SAMPLES]))
        more = len(self.samples) - MOST_SAMPLES
        return Markup().join(
            [
                tag("h4", f"{self.name}, every sample"),
                markup.table(samples.dropna(axis=1, how="all")),
                faint(f"... and {more:,} more, in run.verdicts") if more > 0 else "",
            ]
        )

    def _cells(self, sample: Sample) -> dict[str, object]:
        texts, again = sample["texts"], " (asked again)" * sample["confirmation"]
        said = [
            tag("div", markup.shortened(texts[name], LONGEST_TEXT))
            for name in ("reason", "error")
            if name in texts
        ]
        if "output" in texts and texts["output"] != self.typical.get("output"):
            marked = side_by_side(self.typical.get("output", ""), texts["output"])[1]
            said.append(tag("details", tag("summary", "another output"), _block(marked)))
        return {
            "sample": f"{sample['place']}{sample['sample']}{again}",
            "status": badge(sample["status"], _STATUS_TONES.get(sample["status"], "neutral")),
            "score": sample["score"],
            "predicted": sample["predicted"],
            "reason": markup.Fragment(Markup().join(said)) if said else None,
        }


def _texts(payload: pd.DataFrame, check: str) -> dict[int | None, Texts]:
    """The payload's fields for each sample, and under None those that all samples share."""
    texts: dict[int | None, Texts] = {}
    for row in payload.to_dict("records"):
        if pd.notna(row["text"]) and (pd.isna(row["check"]) or row["check"] == check):
            sample = None if pd.isna(row["sample"]) else row["sample"]
            texts.setdefault(sample, {})[row["field"]] = row["text"]
    return texts


def _block(text: str) -> Markup:
    shown = text if isinstance(text, Markup) else markup.shortened(text, LONGEST_TEXT)
    return tag("div", shown, css="dl-text")


def _field(name: str, sides: Sequence[_Side]) -> Markup:
    """One field of the payload: once where the sides agree, else diffed side by side."""
    texts = [side.typical[name] for side in sides if name in side.typical]
    title = name.capitalize() if name in ("input", "context", "expected", "output") else name
    if len(texts) == len(sides) and len(set(texts)) == 1:
        same = ", the same on both sides" if name == "output" and len(sides) > 1 else ""
        return tag("h4", title + same) + _block(texts[0])
    if len(texts) == len(sides):
        blocks = list(map(_block, side_by_side(*texts)))
    else:
        blocks = [_block(texts[0]) if name in side.typical else faint(ABSENT) for side in sides]
    return markup.columns(
        *(
            tag("h4", f"{title}, {side.name.lower()}") + block
            for side, block in zip(sides, blocks, strict=True)
        )
    )


def case_view(case_id: str, check: str, runs: Mapping[str, Sequence[Run]]) -> Markup:
    """The case under one check, in one run or on two named sides.

    The texts on show are those of a sample with the side's commonest status.
    """
    sides = [_Side(name, each, case_id, check) for name, each in runs.items()]
    about = sides[0].about | sides[-1].about | {"check": check}
    facts = ", ".join(f"{name}: {value}" for name, value in about.items() if pd.notna(value))
    present = dict.fromkeys(name for side in sides for name in side.typical)
    first = [name for name in ("input", "context", "expected", "output") if name in present]
    others = [name for name in present if name not in (*first, *_OF_A_SAMPLE)]
    has_text = present or any(each["texts"] for side in sides for each in side.samples)
    texts = [_field(name, sides) for name in first]
    if any(side.answer.counts for side in sides):
        answers = {side.name: side.answer for side in sides}
        table = field_table(
            sides[0].typical.get("expected") or sides[-1].typical.get("expected"), answers
        )
        texts = [table, *([tag("details", tag("summary", "Whole texts"), *texts)] if texts else [])]
    return Markup().join(
        [
            markup.banner(markup.shortened(case_id), "neutral", [facts]),
            "" if has_text else faint(NO_PAYLOAD),
            *texts,
            markup.columns(*(side.table() for side in sides)),
            *(_field(name, sides) for name in others),
        ]
    )
