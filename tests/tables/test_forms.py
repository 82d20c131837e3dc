"""gzip, JSON and folders of parts."""

import gzip
import io
import json

import polars as pl
import pytest

from rotting import InputError, read_export
from rotting._tables import open_tables

ADS = pl.DataFrame(
    {
        "Day": ["2026-03-02", "2026-03-02", "2026-03-03"],
        "Ad": ["Sale", "Sale", "Gifts"],
        "Device": ["phone", "tablet", "phone"],
        "Impressions": [900, 100, 500],
        "Clicks": [20, 3, 9],
        "Spend": [1.234, 2.0, 3.5],
    }
)


class Every:
    def known(self, row):
        return 0

    def find(self, source, header, below):
        return {name: at for at, name in enumerate(header)}

    def optional(self, role):
        return True


def opened(data, **limits):
    return open_tables(io.BytesIO(data), Every(), **limits)[0]


def test_an_export_is_the_same_in_every_form(tmp_path):
    expected = read_export(ADS)
    assert expected["impressions"].sum() == 1500
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate(ADS.iter_slices(1)):
        part.write_parquet(folder / f"part-{number}.parquet")
    (folder / ".part-0.parquet.crc").write_bytes(b"\0")
    texts = [ADS.write_csv(), ADS.write_ndjson(), ADS.write_json()]
    for source in (folder, *(io.BytesIO(gzip.compress(text.encode())) for text in texts)):
        assert read_export(source).equals(expected)


def test_json_fields_may_be_nested_late_mixed_or_cut_short():
    records = [{"a": 1, "b": None}, {"a": "x\ud83d", "b": {"c": [7], "d": [1, 2]}, "id": 2**70}]
    table = opened("".join(json.dumps(each) + "\r\n" for each in records).encode() + b'{"a": ')
    assert table.cells.drop("line").to_dict(as_series=False) == {
        "a": ["1", "x?"],
        "b.c": [None, 7],
        "b.d": [None, "[1, 2]"],
        "id": [None, str(2**70)],
    }
    assert "line 3, where the file breaks off" in table.notes[0].text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"a": 1}\n{"a": }\n{"a": 3}\n', "line 2 is not JSON"),
        (b'[\n{"a": 1},\n{"a" 2}\n]', "line 3 is not JSON"),
        (b'{"a": 1}\n7\n', "must be a JSON object"),
        (b'{"a":' * 100_000 + b"\n", "too large or deep"),
        (b"".join(b'{"%d": 1}\n' % each for each in range(3000)), "over 2,000 different fields"),
        (b'{"a": 1}\n' * 5000, "over the limit of 4,000 rows"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "damaged gzip"),
        (gzip.compress(b"a" * 5_000_000), "unpacks to more than"),
        (gzip.compress(gzip.compress(b"a,b\n")), "is an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        opened(data, most_bytes=2_000_000, most_rows=4000)


def test_a_folders_limits_are_on_all_its_parts(tmp_path):
    with pytest.raises(InputError, match="is a folder with no Parquet"):
        open_tables(tmp_path, Every())
    for number in range(3):
        ADS.write_csv(tmp_path / f"{number}.csv")
    with pytest.raises(InputError, match="over the limit of 8 rows"):
        open_tables(tmp_path, Every(), most_rows=8)
