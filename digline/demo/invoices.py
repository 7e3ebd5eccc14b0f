"""An invented system that reads invented invoices, and a client whose update misses totals."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.commitments.propose import commitment
from digline.clients.client import Client
from digline.demo.clients import APPROVER, NEW_MODEL, OLD_MODEL, UPDATED, stamp_run, start_client

SUITE = "invoices"
_SUITE_FILE = """\
# Invented for the demo, like every invoice and result in this folder.
title = "Invoice reading (invented demo)"
description = "A model reads each invoice and fills in its fields and its lines."
item = "invoice"
items = "invoices"

[fields]
number = {}
supplier = { similarity = 0.9 }
date = { type = "date" }
total = { tolerance = 0.01 }
order = {}
"lines.description" = {}
"lines.amount" = { tolerance = 0.01 }
"""
_SUPPLIERS = ("Alder Paper", "Birch Freight", "Elm Office Supplies", "Larch Tools", "Rowan Print")
_GOODS = ("Paper", "Toner", "Delivery", "Folders", "Envelopes", "Labels", "Repairs", "Pallets")


def tables(cases: int = 300) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The results of an accepted release, and of a later one that misses more totals.

    Examples
    --------
    >>> list(tables(3)[0])
    ['case_id', 'predicted', 'label']
    """
    rng = np.random.default_rng(5)
    invoices = [_invent(rng, number) for number in range(1, cases + 1)]
    blur = rng.gamma(1, 0.04, cases)  # a poor scan spoils several of its fields

    def results(misses_totals: float) -> pd.DataFrame:
        read = [_read(rng, *each, misses_totals) for each in zip(invoices, blur, strict=True)]
        ids = [f"invoice-{number:03d}" for number in range(1, cases + 1)]
        return pd.DataFrame({"case_id": ids, "predicted": read, "label": invoices})

    return results(0), results(0.18)


def _invent(rng: np.random.Generator, number: int) -> dict[str, Any]:
    goods = rng.choice(_GOODS, rng.integers(1, 5), replace=False).tolist()
    amounts = (rng.integers(500, 90_000, len(goods)) / 100).tolist()
    return {
        "number": f"INV-{number:04d}",
        "supplier": f"{rng.choice(_SUPPLIERS)} (invented)",
        "date": str(date(2026, 1, 1) + timedelta(int(rng.integers(180)))),
        "total": round(sum(amounts), 2),
        "order": f"PO-{rng.integers(1000, 9999)}" if rng.random() < 0.6 else None,
        "lines": [{"description": a, "amount": b} for a, b in zip(goods, amounts, strict=True)],
    }


def _read(
    rng: np.random.Generator, invoice: dict[str, Any], blur: float, misses_totals: float
) -> dict[str, Any]:
    """The invoice as the model writes it: in its own spelling and order, with some mistakes."""

    def misread(values: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value if rng.random() > blur else rng.choice([None, str(value)[1:-1]])  # type: ignore[arg-type]
            for name, value in values.items()
            if value is not None
        }

    head = {name: value for name, value in invoice.items() if name != "lines"} | {
        "supplier": invoice["supplier"].upper(),
        "total": None if rng.random() < misses_totals else f"{invoice['total']:,.2f}",
    }
    return misread(head) | {"lines": [misread(line) for line in invoice["lines"][::-1]]}


def write_client(path: Path) -> Client:
    """Make the folder of the client, with a floor on the recall of totals."""
    client = start_client(path, "Dune (invented)", SUITE, _SUITE_FILE)
    accepted = UPDATED - timedelta(days=45)
    fields, (old, new) = client.suite_file(SUITE).fields, tables()
    before = stamp_run(old, accepted, OLD_MODEL, fields=fields)
    after = stamp_run(new, UPDATED, NEW_MODEL, fields=fields)
    floor = commitment(client.add(before, SUITE), "recall", field="total", new_cases=200)
    client.save_commitments(SUITE, [floor])
    client.promote(SUITE, by=APPROVER, time=accepted + timedelta(days=1))
    client.add(after, SUITE)
    return client
