"""Small files that unpack to gigabytes."""

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

HEADER = ["Day", "Ad", "Impressions", "Clicks", "Person"]


def _workbook(rows, edit):
    plain, edited = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(plain) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER, *rows]):
            sheet.write_row(at, 0, row)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    return edited.getvalue()


def far_cell(place=b"XFD1048576"):
    last = b'<row><c t="n" r="%s"><v>1</v></c></row></sheetData>' % place
    return _workbook([], lambda xml: xml.replace(b"</sheetData>", last))


def shared_string():
    rows = [["2026-03-02", "LONG", 100, 1, "u1"]] * 2_000
    return _workbook(rows, lambda xml: xml.replace(b"LONG", b"a" * 5_000_000))


def dictionary(*, count=20_000, keeps_schema=False):
    file = io.BytesIO()
    ads = pa.DictionaryArray.from_arrays(pa.array([0] * count, pa.int32()), ["a" * 500_000])
    columns = [["2026-03-02"] * count, ads, [100] * count, [1] * count, ["u1"] * count]
    table = pa.table(columns, HEADER)
    pq.write_table(
        table, file, compression="zstd", store_schema=keeps_schema, write_statistics=False
    )
    return file.getvalue()
