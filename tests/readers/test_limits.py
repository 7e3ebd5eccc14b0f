import gzip
import io
import struct
import zipfile

import pandas as pd
import pytest
import xlsxwriter

import digline as dl


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(name, content)
    return packed.getvalue()


def workbook(*far_cell):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "score"])
        sheet.write_row(1, 0, ["a", 1])
        if far_cell:
            sheet.write(*far_cell, "x")
    return packed.getvalue()


def understated(raw):
    at = raw.rindex(b"PK\x01\x02") + 24
    return raw[:at] + struct.pack("<I", 100) + raw[at + 4 :]


ZEROS = 40 << 20
INPUTS = {
    "zip": (lambda: zipped("header.json", bytes(ZEROS)), "size limit"),
    "xlsx": (lambda: zipped("xl/workbook.xml", bytes(ZEROS)), "size limit"),
    "understated zip": (lambda: understated(zipped("xl/workbook.xml", bytes(ZEROS))), "damaged"),
    "gzip": (lambda: gzip.compress(bytes(ZEROS)), "size limit"),
    "far cell": (lambda: workbook(1_000_000, 16_000), "spans 1,000,001 rows"),
    "deep list": (lambda: "[" * 100_000, "deeper than the limit of 200"),
    "deep object": (lambda: '{"a":' * 100_000, "deeper than the limit of 200"),
    "deep line": (
        lambda: '{"id": "a", "score": 1}\n' * 50_000 + '{"id":' + "[" * 100_000,
        "line 50001: the JSON is nested",
    ),
    "wide": (lambda: "id,score" + ",x" * 3000, "2,000 columns"),
    "many runs": (lambda: "id,score,run\n" + "".join(f"a,1,{n}\n" for n in range(1001)), "1,000"),
    "cut json": (lambda: '{"results": [{"id": "a"', "truncated"),
    "cut gzip": (lambda: gzip.compress(b"id,score\na,1\n")[:-9], "truncated"),
    "cut xlsx": (lambda: workbook()[:-100], "truncated"),
    "cut parquet": (lambda: pd.DataFrame({"id": [1]}).to_parquet()[:-20], "truncated"),
    "other zip": (lambda: zipped("a.txt", "x"), "Unpack it"),
    "picture": (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(255)), "not text|no results"),
}


@pytest.mark.parametrize("name", INPUTS)
def test_input_past_a_limit_or_cut_short_is_refused(write, name):
    content, message = INPUTS[name]
    with pytest.raises(dl.DiglineError, match=message):
        dl.load(write(content()))
