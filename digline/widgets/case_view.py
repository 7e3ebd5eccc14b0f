"""One case in full: what went in, both outputs, every sample and the judge's reasons."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from markupsafe import Markup

from digline.display.view import Tone
from digline.runs.run import Run
from digline.widgets import markup
from digline.widgets.diff import LONGEST_TEXT, side_by_side
from digline.widgets.markup import Badge, faint, tag

MOST_SAMPLES = 100
NO_PAYLOAD = (
    "There is no text for this case here: the results came without inputs, outputs or reasons, "
    "or this is the consultant's copy, to which they never travel."
)
_STATUS_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "error": "unsure"}
_OF_A_SAMPLE = ("output", "reason", "error")


class _Side:
    """What one or several runs hold on one case and check."""

    def __init__(self, name: str, runs: Sequence[Run], case_id: str, check: str) -> None:
        self.name = name
        self.about: dict[str, str] = {}
        self.samples: list[dict[str, object]] = []
        self.texts: list[dict[str, str]] = []
        for number, run in enumerate((one_case(each, case_id) for each in runs), 1):
            for case in run.cases.itertuples():
                self.about = {"label": case.label, "group": case.group}  # type: ignore[dict-item]
            texts, verdicts = _texts(run.payload, check), run.verdicts
            for verdict in verdicts[verdicts["check"] == check].to_dict("records"):
                self.texts.append(texts.get(None, {}) | texts.get(verdict["sample"], {}))
                place = f"run {number}, " if len(runs) > 1 else ""
                self.samples.append(_sample(verdict, place, self.texts[-1]))
            if not self.texts:  # suspended, so never sampled
                self.texts.append(texts.get(None, {}))
        statuses = [sample["status"] for sample in self.samples]
        usual = max(dict.fromkeys(statuses), key=statuses.count, default=None)
        self.typical = self.texts[statuses.index(usual) if statuses else 0]

    def table(self) -> Markup:
        if not self.samples:
            return tag("h4", self.name) + faint("It has no verdict on this case and check.")
        samples = pd.DataFrame(self.samples[:MOST_SAMPLES]).dropna(axis=1, how="all")
        more = len(self.samples) - MOST_SAMPLES
        return Markup().join(
            [
                tag("h4", f"{self.name}, every sample"),
                markup.table(samples),
                faint(f"... and {more:,} more, in run.verdicts") if more > 0 else "",
            ]
        )


def one_case(run: Run, case_id: str) -> Run:
    """The run with only this case in its tables."""

    def rows(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["case_id"] == case_id].reset_index(drop=True)

    return replace(
        run,
        verdicts=rows(run.verdicts),
        cases=rows(run.cases),
        read_payload=lambda: rows(run.payload),
    )


def _texts(payload: pd.DataFrame, check: str) -> dict[int | None, dict[str, str]]:
    """The payload's fields for each sample, and under None those that all samples share."""
    texts: dict[int | None, dict[str, str]] = {}
    for row in payload.to_dict("records"):
        if pd.notna(row["text"]) and (pd.isna(row["check"]) or row["check"] == check):
            sample = None if pd.isna(row["sample"]) else row["sample"]
            texts.setdefault(sample, {})[row["field"]] = row["text"]
    return texts


def _sample(verdict: dict[Any, Any], place: str, texts: dict[str, str]) -> dict[str, object]:
    said = [
        tag("div", markup.shortened(texts[name], LONGEST_TEXT))
        for name in ("reason", "error")
        if name in texts
    ]
    if "output" in texts:
        said.append(tag("details", tag("summary", "output"), _block(texts["output"])))
    return {
        "sample": f"{place}{verdict['sample']}{' (asked again)' * verdict['confirmation']}",
        "status": Badge(verdict["status"], _STATUS_TONES.get(verdict["status"], "neutral")),
        "score": verdict["score"],
        "predicted": verdict["predicted"],
        "reason": markup.Fragment(Markup().join(said)) if said else None,
    }


def _block(text: str) -> Markup:
    shown = text if isinstance(text, Markup) else markup.shortened(text, LONGEST_TEXT)
    return tag("div", shown, css="dl-text")


def _field(name: str, sides: Sequence[_Side]) -> Markup:
    """One field of the payload: once where the sides agree, else diffed side by side."""
    texts = [side.typical.get(name, "") for side in sides]
    title = name.capitalize() if name in ("input", "context", "expected", "output") else name
    if len(set(texts)) == 1:
        same = ", the same on both sides" if name == "output" and len(sides) > 1 else ""
        return tag("h4", title + same) + _block(texts[0])
    return markup.columns(
        *(
            tag("h4", f"{title}, {side.name.lower()}") + _block(marked)
            for side, marked in zip(sides, side_by_side(*texts), strict=True)
        )
    )


def case_view(case_id: str, check: str, runs: dict[str, Sequence[Run]]) -> Markup:
    """The case under one check, in one run or on two named sides.

    The texts on show are those of a sample with the side's commonest status.
    """
    sides = [_Side(name, each, case_id, check) for name, each in runs.items()]
    about = sides[0].about | sides[-1].about | {"check": check}
    facts = ", ".join(f"{name}: {value}" for name, value in about.items() if pd.notna(value))
    present = dict.fromkeys(name for side in sides for name in side.typical)
    first = [name for name in ("input", "context", "expected", "output") if name in present]
    others = [name for name in present if name not in (*first, *_OF_A_SAMPLE)]
    has_text = any(texts for side in sides for texts in side.texts)
    return Markup().join(
        [
            markup.banner(markup.shortened(case_id), "neutral", [facts]),
            "" if has_text else faint(NO_PAYLOAD),
            *(_field(name, sides) for name in first),
            markup.columns(*(side.table() for side in sides)),
            *(_field(name, sides) for name in others),
        ]
    )
