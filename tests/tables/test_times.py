from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from rotting import InputError
from rotting._tables import ChoiceError, open_tables, read_times


class OneColumn:
    def known(self, row):
        return 0

    def find(self, source, header, below):
        return {"time": 0}

    def optional(self, role):
        return False


def times(cells, order=None, header="when"):
    (table,) = open_tables(pl.DataFrame({header: cells}), OneColumn())
    return read_times(table, table.cells, "time", order).to_list()


def test_spellings_of_one_instant():
    spellings = """2026-03-14T18:30:00Z|2026-03-14 18:30:00|2026-03-14T18:30:00|2026-03-14 18:30
        |2026-03-14T13:30:00.000-05:00|2026-03-15 00:00+0530|14/03/2026 6:30 PM|14.03.2026 18:30:00
        |Sat Mar 14 18:30:00 UTC 2026|1773513000|1773513000000
        |1773513000000000000|46095.7708333333"""
    cells = spellings.split("|")
    assert times(cells) == [datetime(2026, 3, 14, 18, 30, tzinfo=UTC)] * len(cells)


@pytest.mark.parametrize(
    "cell",
    [
        date(2026, 3, 14),
        datetime(2026, 3, 14),
        datetime(2026, 3, 13, 20, tzinfo=ZoneInfo("America/New_York")),
        1773446400,
        "14 March 2026",
        "3/14/2026 12:00 AM",
    ],
)
def test_midnight(cell):
    assert times([cell]) == [datetime(2026, 3, 14, tzinfo=UTC)]


def test_a_zone_may_be_named():
    spellings = """2026-03-14 11:30:00 PDT|2026-03-14 10:30 PST|3/14/2026 2:30 PM ET
        |2026-03-14 19:30 CET
        |2026-03-14 19:30:00 Europe/Berlin|2026-03-14T19:30:00+01:00[Europe/Berlin]
        |Sat Mar 14 14:30:00 EDT 2026|2026-03-14 15:30 America/Argentina/Buenos_Aires
        |2026-03-14 19:30 GMT+0100|2026-03-15 03:30 (JST)"""
    cells = spellings.split("|")
    assert times(cells) == [datetime(2026, 3, 14, 18, 30, tzinfo=UTC)] * len(cells)
    assert times(["2026-03-14 10:30"], header="Sent (PST)") == times(cells[:1])
    for zone in ("XYZ", "Europe/Atlantis"):
        with pytest.raises(InputError, match="unknown time zone"):
            times([f"2026-03-14 10:30 {zone}"])


def test_what_is_no_time_is_null():
    assert times(["soon", None, "7", "2026-02-30 10:00:00", "2026-03-14 25:61"]) == [None] * 5


def test_the_order_of_day_and_month_is_asked_for():
    with pytest.raises(ChoiceError) as refused:
        times(["01/02/2026 10:00"])
    assert refused.value.question.choices == ("dmy", "mdy")
    assert times(["01/02/2026 10:00"], "mdy") == [datetime(2026, 1, 2, 10, tzinfo=UTC)]
