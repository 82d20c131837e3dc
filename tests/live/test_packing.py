from hypothesis import given
from hypothesis import strategies as st

from rotting._live.log.ids import KeyedHash
from rotting._live.persons.packing import PackedRows

# Few buckets, so that persons share them.
PERSONS = [KeyedHash("secret", "person").of(str(n)) >> 16 << 16 | n % 2 for n in range(8)]


@given(st.lists(st.tuples(st.sampled_from(PERSONS), st.none() | st.binary(max_size=40))))
def test_packed_rows_act_as_a_dict(changes):
    packed, plain = PackedRows(), {}

    def check():
        assert [packed.get(person) for person in PERSONS] == list(map(plain.get, PERSONS))
        assert packed.count == sum(row is not None for row in plain.values())

    for person, row in changes:
        packed.put(person, row)
        plain[person] = row
        check()
    packed.keep_only(lambda row: len(row) % 2 == 0)
    plain = {person: row for person, row in plain.items() if row is not None and len(row) % 2 == 0}
    check()
