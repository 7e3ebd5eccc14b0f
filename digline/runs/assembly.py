"""From typed rows to a validated Run. Every reader, and the runner, ends here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from digline.errors import DiglineError
from digline.runs.direction import implied_direction, stated_direction
from digline.runs.header import Header
from digline.runs.judging import apply_rules
from digline.runs.labels import mark_unlabelled
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.runs.tables import (
    CASES,
    PAYLOAD,
    STATUSES,
    VERDICTS,
    conform,
    decode,
    encode,
    no_payload,
)
from digline.runs.unread import no_unread
from digline.stats.arrays import Bools, Ints, first_of_each

Locate = Callable[[int], str]
LARGEST_NUMBER = 1e100  # sums of squares must stay finite


def assemble(
    rows: pd.DataFrame,
    header: Header,
    *,
    payload: Callable[[], pd.DataFrame] = no_payload,
    suspended: Mapping[str, str] | None = None,
    unread: pd.DataFrame | None = None,
    locate: Locate = lambda position: f"row {position + 1}",
) -> Run:
    """Validate one run's rows, decide the statuses that they leave open, and build the run.

    Parameters
    ----------
    rows
        One row per verdict: `case_id`, and any of the other verdict columns, `label`, `group`,
        `cluster`, `expectation` and `direction`, already typed and spelt our way.
    header
        Its `source` starts each error message. Its rules win over the rows' own.
    payload
        Called when the payload is first wanted.
    suspended
        The reason for each suspended case. Such a case needs no rows.
    unread
        The digests of the columns that were not read, from `digest_columns`.
    locate
        Names the place, in the source, of the row at a position.
    """
    faults = _Faults(header.source or "The table", locate)
    if rows.empty:
        raise DiglineError(f"{faults.source}: there are no results in it. Add one row per verdict.")
    rows = rows.reset_index(drop=True)
    verdicts = conform(rows, VERDICTS)
    verdicts["stated"] = verdicts["status"].isin(["pass", "fail"])
    _check_values(verdicts, faults)
    case, case_ids = pd.factorize(verdicts["case_id"])
    check, checks = pd.factorize(verdicts["check"])
    _check_unique(verdicts, case * len(checks) + check, faults)

    cases = pd.DataFrame({"case_id": case_ids})
    for column in ("label", "group", "cluster", "expectation"):
        if column in rows:
            cases[column] = _one_value_each(rows[column], case, "case", faults)
    if suspended:
        absent = pd.Index(list(suspended), dtype="str").difference(case_ids, sort=False)
        cases = pd.concat([cases, pd.DataFrame({"case_id": absent})], ignore_index=True)
        cases["suspended"] = cases["case_id"].isin(list(suspended))
    cases = conform(cases, CASES)

    found = _rules_in(rows, verdicts, check, checks, faults)
    rules = found.overlaid(header.rules)
    unscored = verdicts["score"].isna()
    verdicts = _score_predictions(verdicts, cases["label"], case, check)
    verdicts = mark_unlabelled(verdicts, cases)
    by_labels = verdicts["score"].notna() | (verdicts["status"] == "unlabelled")
    predicting = set(checks[np.unique(check[unscored & by_labels])])
    rules = _with_implied_directions(rules, verdicts, check, checks, predicting)
    verdicts = apply_rules(verdicts, rules, previous=rules)
    return Run(
        header=replace(header, rules=rules),
        verdicts=verdicts,
        cases=cases,
        unread=no_unread() if unread is None else unread,
        read_payload=partial(_whole_payload, payload, suspended or {}),
    )


class _Faults:
    def __init__(self, source: str, locate: Locate) -> None:
        self.source, self.locate = source, locate

    def refuse(self, wrong: Bools | pd.Series, problem: str) -> None:
        if wrong.any():
            raise DiglineError(f"{self.source}, {self.locate(int(np.argmax(wrong)))}: {problem}")


def _check_values(verdicts: pd.DataFrame, faults: _Faults) -> None:
    for column in ("case_id", "check"):
        faults.refuse(verdicts[column].isna(), f"{column} is empty. Fill it in or remove the row.")
    for column in ("score", "threshold", "cost", "latency"):
        faults.refuse(
            np.abs(verdicts[column].to_numpy()) > LARGEST_NUMBER,
            f"{column} is infinite or beyond {LARGEST_NUMBER:g}. Give a finite number, "
            "or leave it empty.",
        )
    faults.refuse(verdicts["sample"] < 0, "sample is negative. Number the samples from 0 or 1.")
    faults.refuse(
        verdicts["status"].notna() & ~verdicts["status"].isin(STATUSES),
        f"unknown status. Use one of {', '.join(STATUSES)}.",
    )


def repeated_verdicts(cell: Ints, *samples: Ints) -> tuple[Bools, Ints]:
    """Which verdicts repeat the case, check (`cell`) and samples of another, and their keys."""
    key = cell.astype(np.int64, copy=False)
    for numbers in samples:
        codes, distinct = pd.factorize(numbers)
        key = key * len(distinct) + codes
    ordered = np.sort(key)  # much faster than hashing, and there is rarely a repeat to locate
    if (ordered[1:] != ordered[:-1]).all():
        return np.zeros(len(key), dtype=bool), key
    return pd.Index(key).duplicated(), key


def _check_unique(verdicts: pd.DataFrame, cell: Ints, faults: _Faults) -> None:
    samples = (verdicts[name].to_numpy() for name in ("sample", "judge_sample"))
    repeated, key = repeated_verdicts(cell, *samples)
    if repeated.any():
        first = int(np.argmax(key == key[np.argmax(repeated)]))
        faults.refuse(
            repeated,
            f"a duplicate of {faults.locate(first)}: same case_id, check and sample. Remove one, "
            "or tell them apart with a `sample`, `check` or `run` column.",
        )


def _one_value_each(values: pd.Series, owner: Ints, owner_name: str, faults: _Faults) -> pd.Series:
    """The value that each owner's rows agree on; rows that leave it empty do not disagree."""
    codes, names = pd.factorize(values.astype("str"))
    chosen = first_of_each(codes, owner, int(owner.max()) + 1)
    conflicting = (codes >= 0) & (codes != chosen[owner])
    if conflicting.any():
        earlier = int(np.argmax((owner == owner[np.argmax(conflicting)]) & (codes >= 0)))
        faults.refuse(
            conflicting,
            f"{values.name} conflicts with the one that {faults.locate(earlier)} gives the same "
            f"{owner_name}. Give each {owner_name} one {values.name}.",
        )
    return decode(chosen, names)


def _rules_in(
    rows: pd.DataFrame, verdicts: pd.DataFrame, check: Ints, checks: pd.Index, faults: _Faults
) -> Rules:
    directions = pd.Series(None, index=range(len(checks)), dtype="str")
    if "direction" in rows:
        faults.refuse(
            rows["direction"].notna() & ~rows["direction"].isin(["higher", "lower"]),
            "unknown direction. Use higher or lower.",
        )
        directions = _one_value_each(rows["direction"], check, "check", faults)
    lowest, highest = np.full((2, len(checks)), np.nan)
    np.fmin.at(lowest, check, verdicts["threshold"].to_numpy())
    np.fmax.at(highest, check, verdicts["threshold"].to_numpy())
    return Rules(
        checks={
            name: CheckRule(
                threshold=low if low == high else None,
                direction=direction if isinstance(direction, str) else None,  # type: ignore[arg-type]
            )
            for name, direction, low, high in zip(checks, directions, lowest, highest, strict=True)
        }
    )


def _with_implied_directions(
    rules: Rules, verdicts: pd.DataFrame, check: Ints, checks: pd.Index, predicting: set[str]
) -> Rules:
    """Give each check whose direction nothing states the one that its verdicts or name imply."""
    stated = np.flatnonzero(verdicts["stated"])
    rows_of = pd.Series(stated).groupby(check[stated]).indices if len(stated) else {}
    passed = (verdicts["status"] == "pass").to_numpy()
    score, threshold = verdicts["score"].to_numpy(), verdicts["threshold"].to_numpy()
    implied = {}
    for code, name in enumerate(checks):
        if rules.check(name).direction:
            continue
        direction = "higher" if name in predicting else implied_direction(name)
        if code in rows_of and name not in predicting:
            rows = stated[rows_of[code]]
            direction = stated_direction(name, passed[rows], score[rows], threshold[rows])
        implied[name] = CheckRule(direction=direction)
    return rules.overlaid(Rules(checks=implied))


def _score_predictions(
    verdicts: pd.DataFrame, labels: pd.Series, case: Ints, check: Ints
) -> pd.DataFrame:
    """A check with predictions and no scores at all passes where they agree with the labels."""
    if labels.isna().all():
        return verdicts
    open_rows = verdicts["predicted"].notna().to_numpy() & labels.notna().to_numpy()[case]
    open_rows &= ~np.isin(check, np.unique(check[verdicts["score"].notna()]))
    open_rows &= verdicts["status"].isna().to_numpy()
    if not open_rows.any():
        return verdicts
    label, classes = pd.factorize(labels)
    agrees = encode(verdicts["predicted"], classes) == label[case]
    return verdicts.assign(score=np.where(open_rows, agrees, verdicts["score"]))


def _whole_payload(read: Callable[[], pd.DataFrame], suspended: Mapping[str, str]) -> pd.DataFrame:
    reasons = pd.DataFrame(
        {"case_id": list(suspended), "field": "suspension", "text": list(suspended.values())}
    )
    return pd.concat([conform(read(), PAYLOAD), conform(reasons, PAYLOAD)], ignore_index=True)
