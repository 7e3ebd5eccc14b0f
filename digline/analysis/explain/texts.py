"""The payload of a comparison, lined up with its cases."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from digline.analysis.explain.terms import split_into_blocks
from digline.runs.run import Run
from digline.runs.tables import encode
from digline.stats.arrays import Bools

STABLE = 0.95
"""A column describes the case, not the answer, if it is the same on both sides in this share."""
_OF_THE_ANSWER = ("output", "reason", "error", "suspension")


class Texts:
    """Each field of the payload, before and after. The last run is the candidate.

    `case` is a position in `case_ids`. The payload may fill most of the memory, so only the texts
    in use are copied out of it.
    """

    def __init__(self, runs: Sequence[Run], case_ids: pd.Series) -> None:
        self.cases = len(case_ids)
        payload = pd.concat([run.payload for run in runs], ignore_index=True)
        self._text = pa.chunked_array(pa.array(payload["text"]))
        rows = pd.DataFrame(
            {
                "case": np.concatenate([_find_cases(run, case_ids) for run in runs]),
                "check": pd.factorize(payload["check"])[0].astype(np.int32),
                "after": np.arange(len(payload)) >= len(payload) - len(runs[-1].payload),
            }
        )
        code, fields = pd.factorize(payload["field"])
        used = rows["case"].to_numpy() >= 0
        self._fields = {
            str(fields[each]): rows[used & (code == each)]
            for each in pd.unique(code[used]).tolist()
        }

    def in_candidate(self, field: str) -> bool:
        return field in self._fields and bool(self._fields[field]["after"].any())

    def of_cases(self, field: str, cases: Bools) -> pd.DataFrame:
        """The distinct rows of `case` and `text`: the candidate's, unless it has none at all."""
        if (rows := self._fields.get(field)) is None:
            return pd.DataFrame(columns=["case", "text"]).astype({"case": int, "text": "str"})
        wanted = cases[rows["case"]] & (rows["after"] == self.in_candidate(field))
        return self._read(rows[wanted]).drop_duplicates(["case", "text"])

    def blocks(self, field: str) -> Iterator[tuple[pd.DataFrame, int]]:
        """The rows of `case`, `check`, `after` and `text` for a range of cases, and its length.

        Each block numbers its cases from 0.
        """
        rows = self._fields[field]
        case, lengths = (
            rows["case"].to_numpy(),
            pc.binary_length(self._text).take(rows.index.values),
        )
        order = np.argsort(case, kind="stable")
        starts = np.r_[0, np.bincount(case, minlength=self.cases).cumsum()]
        for span in split_into_blocks(np.bincount(case, lengths, self.cases)):
            block = self._read(rows.iloc[np.sort(order[starts[span.start] : starts[span.stop]])])
            yield block.assign(case=block["case"] - span.start), span.stop - span.start

    @cached_property
    def columns(self) -> dict[str, tuple[pd.Series, bool]]:
        """For the input and every other column: a value for each case, and whether it is stable."""
        found = {}
        for field, rows in self._fields.items():
            if field not in _OF_THE_ANSWER:
                before, after = (
                    self._read(rows[rows["after"] == side].drop_duplicates("case"))
                    .set_index("case")["text"]
                    .reindex(range(self.cases))
                    for side in (False, True)
                )
                both = before.notna().any() and after.notna().any()
                differs = (before != after) & (before.notna() | after.notna())
                if field == "input" or not both or differs.mean() <= 1 - STABLE:
                    found[field] = before.fillna(after), True
                else:
                    found[field] = after, False
        return found

    def _read(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, which are in the payload's order, with their `text`."""
        # Arrow would join all the chunks into one before it took any row.
        chunks, at = self._text.chunks, rows.index.to_numpy()
        starts = np.cumsum([0, *map(len, chunks)])
        parts = zip(chunks, starts, np.split(at, np.searchsorted(at, starts[1:])), strict=False)
        taken = [chunk.take(part - start) for chunk, start, part in parts if len(part)]
        return rows.assign(text=pd.array(pa.chunked_array(taken, self._text.type), dtype="str"))


def _find_cases(run: Run, case_ids: pd.Series) -> np.ndarray:
    """The case of each row of the payload, or -1 for a row that is not to be searched."""
    payload, verdicts, sample = run.payload, run.verdicts, ["case_id", "sample"]
    used = payload["text"].notna()
    # Only lost cases are asked again, so those samples would set them apart by themselves.
    if verdicts["confirmation"].any():
        again = pd.MultiIndex.from_frame(verdicts.loc[verdicts["confirmation"], sample])
        used &= ~pd.MultiIndex.from_frame(payload[sample].fillna({"sample": -1})).isin(again)
    return np.where(used, encode(payload["case_id"], case_ids), -1)
