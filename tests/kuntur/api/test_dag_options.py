"""`Submit.from_dag` and condor_submit_dag spell their options apart, and must mean the same."""

import pytest

from kuntur.api.dags import dag_options
from kuntur.commands.condor_submit_dag import USAGE, _options

ONLY_FOR_THE_COMMAND = ("no_submit", "verbose", "version")
VALUES = {"N": "3", "0|1": "0", "WHEN": "never"}


@pytest.fixture(autouse=True)
def a_file_named_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "word").write_text("priority = 1")


def fields(options):
    return {name: value for name, value in options._asdict().items() if value not in ((), [])}


def test_each_flag_is_an_option_with_the_same_effect():
    for flag in USAGE.flags:
        if flag.supported and flag.full_name not in ONLY_FOR_THE_COMMAND:
            values = [VALUES.get(each, "word") for each in flag.values]
            by_flag = _options(USAGE.parse([f"-{flag.full_name}", *values]))
            by_option = dag_options({flag.full_name: values[0] if values else True})
            assert fields(by_option) == fields(by_flag), flag.name


def test_a_file_and_a_line_are_both_added():
    options = dag_options({"insert_sub_file": "word", "append": "a = b"})
    assert options.append == ["priority = 1", "a = b"]
