"""What the tables list as supported is named in a test, where its effect is to be held."""

import re
from pathlib import Path

import pytest

from condorfiles import knobs
from condorfiles.submit.command import Support
from condorfiles.submit.table import COMMANDS

HERE = Path(__file__)


@pytest.fixture(scope="module")
def words():
    """Recorded conformance cases don't count: they hold what is parsed, and not what it does."""
    texts = (path.read_text() for path in HERE.parent.rglob("*.py") if path != HERE)
    return {word for text in texts for word in re.findall(r"\w+", text.replace("\\n", " "))}


def test_every_knob_is_named_in_a_test(words):
    """Any member stands for a family such as SLOT_TYPE_<N>. Knobs' names start in upper case."""
    names = {word.removeprefix("_CONDOR_") for word in words}
    named = {knob.name for name in names if name[:1].isupper() if (knob := knobs.find(name))}
    assert [knob.name for knob in knobs.every() if knob.name not in named] == []


def test_every_submit_command_that_works_is_named_in_a_test(words):
    working = [name for name, command in COMMANDS.items() if command.support is Support.WORKS]
    assert [name for name in working if name not in words] == []
