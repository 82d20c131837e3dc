"""Which of last time's choices a new file gets."""

import io

import pytest

from rotting._app.choices import Choices
from rotting._app.memory import Remembered, key_of, recall
from rotting._planning.reading import read_with_notes


def reader(ads, header="Day,Ad,Impressions,Clicks,Kettles"):
    text = "\n".join([header, *(f"2026-03-02,{ad},900,20,3" for ad in ads)])
    return lambda choices: read_with_notes(io.StringIO(text), **dict(choices.read_options))


def remembered(read, query):
    return Remembered.from_line(f"{key_of(read(Choices.from_query(query)))}?{query}")


SHOP, CAFE = "plan_by=budget&amount=100&results_column=Kettles", "plan_by=budget&amount=200"
LINES = [remembered(reader("xyz"), CAFE), remembered(reader("abc"), SHOP)]


@pytest.mark.parametrize(
    ("read", "query"),
    [
        (reader("abd"), SHOP),
        (reader("wxyz"), CAFE),
        (reader("apq"), ""),
        (reader("abc", "Day,Ad,Impressions,Clicks,Pots"), ""),
    ],
)
def test_each_account_gets_its_own_choices(read, query):
    assert recall(LINES, read).choices == Choices.from_query(query)


def test_another_account_gets_only_the_answers_about_columns():
    line = remembered(reader("abc"), f"{SHOP}&date_order=dmy")
    assert recall([line], reader("xyz")) == ("", Choices.from_query("results_column=Kettles"))


def test_starting_afresh_is_remembered_too():
    assert recall([remembered(reader("abd"), ""), *LINES], reader("abcd")).choices == Choices()


def test_a_line_that_version_1_stored_is_still_found():
    line = Remembered.from_line(f"68dbf3d798.0e09991f37.fa34b15a4e.d749929fe9?{SHOP}")
    assert recall([line], reader("abd")) == line
