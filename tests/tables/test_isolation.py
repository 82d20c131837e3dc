"""A file that would fill memory is refused, and the caller lives on."""

import io

import polars as pl
import psutil
import pytest

from rotting import InputError
from rotting._logs.log import read_log
from rotting._planning.reading import read_export
from rotting._tables.isolation import Allowance
from tests.tables import bombs

REFUSAL = "unpacks to more than can be read safely"


@pytest.fixture
def allow(monkeypatch):
    def allow(**caps):
        usual = Allowance.of
        monkeypatch.setattr(Allowance, "of", lambda *sizes: usual(*sizes)._replace(**caps))

    return allow


@pytest.mark.parametrize(
    ("make", "read"),
    [
        (bombs.far_cell, read_export),
        (bombs.shared_string, read_log),
        (bombs.dictionary, read_export),
        (lambda: bombs.dictionary(keeps_schema=True), read_log),
    ],
    ids=["far cell", "shared string", "dictionary", "categories"],
)
def test_a_small_file_that_unpacks_to_gigabytes(make, read, allow):
    allow(memory=500_000_000)
    before = psutil.Process().children()
    with pytest.raises(InputError, match=REFUSAL):
        read(io.BytesIO(make()))
    assert psutil.Process().children() == before


@pytest.mark.parametrize("cap", [{"memory": 150_000_000}, {"seconds": 0}], ids=str)
def test_each_cap_ends_the_child(cap, allow):
    allow(**cap)
    with pytest.raises(InputError, match=REFUSAL):
        read_export(io.BytesIO(bombs.far_cell(b"J1000000")))


def test_many_small_files_share_one_allowance():
    part = bombs.dictionary(count=40)  # 20 MB of text, and as much again in the sample.
    with pytest.raises(InputError, match=REFUSAL):
        read_export([io.BytesIO(part) for _ in range(10)])


def test_a_regular_log_that_packs_very_well_is_read():
    row, file = pl.int_range(1_000_000), io.BytesIO()
    pl.select(
        time=pl.from_epoch(1_700_000_000 + row // 100_000 * 3_600),
        person=row % 1_000,
        arm=pl.format("{} {}", pl.lit("spring" * 20), row // 1_000 % 5),
        reward=(row % 50 == 0).cast(pl.Int64),
    ).write_parquet(file)
    assert file.tell() < 100_000
    file.seek(0)
    assert len(read_log(file)) == 1_000_000
