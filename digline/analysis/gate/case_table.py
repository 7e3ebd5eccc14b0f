"""The table of a comparison that has a row for each case and check."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.transitions import CHANGES, SAME
from digline.analysis.gate.tested import TestedCheck
from digline.runs.tables import decode, release_memory
from digline.stats.arrays import Bools, Ints

_COUNTS = ("passed_before", "judged_before", "passed_after", "judged_after")


class CaseTable:
    """It is as large as a run, so it is built on first use, when the evidence has been let go."""

    def __init__(self, checks: Sequence[TestedCheck], cases: Cases) -> None:
        self._ids, self._suspended = cases.table["case_id"], cases.suspended
        self._group, self._groups, self._paired = cases.group, cases.groups, cases.paired
        self._checks = [check.evidence.name for check in checks]
        columns = [
            {
                "case": check.evidence.case,
                "change": check.evidence.moved.change,
                "loss": check.evidence.moved.loss,
                **{name: getattr(check, name) for name in ("beyond_noise", "blocks", "retest")},
                **check.evidence.case_columns,
            }
            for check in checks
        ]
        self._parts = {name: [each[name] for each in columns] for name in columns[0]}

    @cached_property
    def table(self) -> pd.DataFrame:
        release_memory()
        return self._rows(self._order(np.True_))

    @cached_property
    def notable(self) -> pd.DataFrame:
        """The rows that moved, block or are worth a retest, which is all that a verdict needs."""
        return self._rows(self._order(self._column("blocks") | self._column("retest")))

    def count_cases(self) -> int:
        """How many cases have a row in `table`."""
        listed = (self._column("change") != SAME) | self._paired
        return int(np.count_nonzero(np.bincount(self._column("case")[listed])))

    def _column(self, name: str) -> Any:
        return np.concatenate(self._parts[name])

    def _rows(self, order: Ints) -> pd.DataFrame:
        def column(name: str) -> Any:
            return self._column(name)[order]

        case, sizes = column("case"), list(map(len, self._parts["case"]))
        check = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
        return pd.DataFrame(
            {
                "case_id": decode(case, self._ids),
                "check": decode(check, self._checks),
                **{name: column(name) for name in ("before", "after")},
                "change": decode(column("change"), CHANGES),
                **{name: column(name) for name in ("beyond_noise", "blocks", "retest")},
                "group": decode(self._group[case], self._groups),
                "suspended": self._suspended[case],
                **{name: column(name).astype(np.int32) for name in _COUNTS},
            },
            copy=False,
        )

    def _order(self, unmoved: Bools | np.bool_) -> Ints:
        """Real breakages first, and last those of the cases that did not move that are wanted."""
        change = self._column("change")
        moved = np.flatnonzero(change != SAME)
        loss, blocks, beyond_noise = (
            self._column(name)[moved] for name in ("loss", "blocks", "beyond_noise")
        )
        keys = (-np.abs(loss).round(9), change[moved], ~blocks, ~beyond_noise)
        same = np.flatnonzero((change == SAME) & unmoved & self._paired)
        return np.concatenate([moved[np.lexsort(keys)], same], dtype=np.int32)
