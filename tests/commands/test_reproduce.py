import pytest

from rotting._cli.reproduce import STUDIES, _module, runner


def test_without_a_name_the_studies_are_listed(command):
    assert [study["name"] for study in command("reproduce", "--json").json["studies"]] == [*STUDIES]
    assert "levine2017" in command("reproduce").out


@pytest.mark.parametrize("study", STUDIES)
def test_a_listed_study_can_be_run_and_shown(study):
    assert callable(runner(study))
    view = _module("_reports", study)
    assert {"TITLE", "blocks", "record"} <= set(vars(view))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["levine"], "Did you mean 'levine2017'?"),
        (["--report", "r.html"], "needs a study"),
        *(([study, "--runs", "0"], "runs must be") for study in STUDIES),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    assert message in command("reproduce", *arguments).refusal
