"""Persons' rows to and from PostgreSQL as columns, in its binary forms."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Ints
from rotting._live.persons.spans import Flags, RowSpans, starts_of
from rotting._live.sends.writer import Changes, Found

Query = Callable[[str, Any], Any]

# Each type's number in the catalogue, and its form.
_TYPES = {
    "int8": (20, ">i8"),
    "int4": (23, ">i4"),
    "float8": (701, ">f8"),
    "tid": (27, "V6"),
    "xid": (28, ">u4"),
}
# A row's version is its place, and the transaction that wrote it. That is 0 where there is no row.
_VERSION = np.dtype([("place", "V6"), ("writer", ">u4")])
_FOUND = np.dtype([("at", ">i8"), ("length", ">i4"), ("version", _VERSION)])

# OFFSET keeps the planner from making a join, which could read all of a bandit's rows.
_READ = """
    SELECT
        string_agg(int8send(at) || int4send(length(data)) || tidsend(ctid) || xidsend(xmin), ''),
        string_agg(data, '')
    FROM unnest(%(persons)b::int8[]) WITH ORDINALITY AS wanted (hash, at), LATERAL (
        SELECT data, ctid, xmin FROM rotting_people
        WHERE bandit = %(bandit)s AND person = hash OFFSET 0
    ) AS found"""
_GIVEN = """unnest(
    %(persons)b::int8[], %(until)b::float8[], %(starts)b::int4[], %(lengths)b::int4[],
    %(places)b::tid[], %(writers)b::xid[]
) AS given (hash, until, start, length, place, writer)"""
_UPDATE = f"""
    UPDATE rotting_people SET until = given.until, data = substr(%(data)b, start + 1, length)
    FROM {_GIVEN} WHERE ctid = place AND xmin = writer AND person + 0 = hash"""
_INSERT = f"""
    INSERT INTO rotting_people (bandit, person, until, data)
    SELECT %(bandit)s, hash, until, substr(%(data)b, start + 1, length) FROM {_GIVEN}
    ON CONFLICT DO NOTHING"""
_WRITTEN = (
    "WITH written AS ({} RETURNING person) SELECT string_agg(int8send(person), '') FROM written"
)


class _Array:
    def __init__(self, values: NDArray[Any], kind: str) -> None:
        number, form = _TYPES[kind]
        items = np.zeros(len(values), [("length", ">i4"), ("value", form)])
        items["length"], items["value"] = np.dtype(form).itemsize, values
        # Its dimensions, nulls, type, length and first index.
        self.data = struct.pack(">5i", 1, 0, number, len(values), 1) + items.tobytes()


def take_arrays(cursor: Any) -> None:
    cursor.adapters.register_dumper(_Array, _dumper())


@cache
def _dumper() -> type:
    from psycopg import adapt, pq  # An extra.

    class ArrayDumper(adapt.Dumper):
        format = pq.Format.BINARY

        def dump(self, array: _Array) -> bytes:
            return array.data

    return ArrayDumper


def versioned_people(query: Query, bandit: int, persons: Ints) -> Found:
    order = np.argsort(persons)  # That of the index.
    facts, data = query(_READ, {"bandit": bandit, "persons": _Array(persons[order], "int8")})
    found, versions = np.frombuffer(facts or b"", _FOUND), np.zeros(len(persons), _VERSION)
    starts, lengths = np.zeros((2, len(persons)), np.int64)
    places = order[found["at"] - 1]
    lengths[places], versions[places] = found["length"], found["version"]
    starts[places] = starts_of(lengths[places])
    return Found(RowSpans(data or b"", starts, lengths), versions)


def swap_people(query: Query, bandit: int, changes: Changes) -> Flags:
    persons, versions, until, rows = changes
    if rows is None:
        return np.ones(len(persons), bool)
    order, written = np.argsort(persons), b""
    is_new = versions["writer"][order] == 0
    for some, statement in ((order[~is_new], _UPDATE), (order[is_new], _INSERT)):
        if len(some):
            given = {
                "bandit": bandit,
                "data": rows.data,
                "persons": _Array(persons[some], "int8"),
                "until": _Array(until[some], "float8"),
                "starts": _Array(rows.starts[some], "int4"),
                "lengths": _Array(rows.lengths[some], "int4"),
                "places": _Array(versions["place"][some], "tid"),
                "writers": _Array(versions["writer"][some], "xid"),
            }
            written += query(_WRITTEN.format(statement), given)[0] or b""
    return np.isin(persons, np.frombuffer(written, ">i8").astype(np.int64))
