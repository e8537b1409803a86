import re

import pytest

from condorfiles.errors import FileError, Place
from condorfiles.macros import Assignment, Expander, Lines, escape_continuations, statements


def read(text, folder="", warnings=None):
    table = {}
    expander = Expander(table.get, folder=folder)
    warn = ([] if warnings is None else warnings).append
    for statement in statements(Lines(text, "f"), expander, warn):
        assert isinstance(statement, Assignment)
        table[statement.name.lower()] = expander.redefine(*statement)
    return {name: macro.text for name, macro in table.items()}


def test_a_continued_line_has_the_place_of_its_first_row():
    lines = Lines("\n# note \\\n a \\ \n# b \\\n  c\nd \\\n\ne \\", "f")
    assert list(lines) == [("a c", Place("f", 3)), ("d", Place("f", 6)), ("e", Place("f", 8))]


@pytest.mark.parametrize("text", ["c:\\", "c:\\\\", "c:\\ \t", "a\\b"])
def test_an_escaped_value_keeps_its_backslashes_and_leaves_the_next_line_alone(text):
    first, second = Lines(f"{escape_continuations(text)}\nnext", "f")
    assert (Expander({}.get).expand(*first), second.text) == (text.strip(), "next")


def test_keywords_can_be_names():
    assert read("error = e.txt\nif=1\ninclude = a:b\n+X = 2") == {
        "error": "e.txt",
        "if": "1",
        "include": "a:b",
        "+x": "2",
    }


def test_a_directive_can_take_the_lines_after_it():
    found = statements(Lines("queue from (\nif = x\n)\na = 1", "f"), Expander({}.get), print)
    directive = next(found)
    assert [next(directive.lines).text for _ in range(2)] == ["if = x", ")"]
    assert list(found) == [("a", "1", Place("f", 4))]


def test_a_block_in_a_skipped_branch_hides_its_keywords():
    assert read("if false\na @=x\nendif\n@x\nelse\nb @=x\n 1\n 2\n@x\nendif") == {"b": "1\n2"}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("YES", True),
        ("0.0", False),
        ("! $(absent)", True),
        ("defined n", True),
        ("defined $(n)", True),
        ("defined $(absent)", False),
        ("version == 23.9", True),
        ("version > 23.9", False),
        ("!version < 8.2.1", True),
        ("$(n) + 1 == 4", True),
    ],
)
def test_conditions(condition, holds):
    assert ("a" in read(f"n = 3\nif {condition}\na = 1\nendif")) is holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nendif", "f:2: this 'endif' has no 'if'"),
        ("if 1\nif 1\nendif", "f:1: this 'if' has no 'endif'"),
        ("if 1\nelse\nelif 1\nendif", "f:3: 'elif' can't follow 'else'"),
        ("if 1\nelse if 2\nendif", "write 'elif'"),
        ("if\nendif", "f:1: the condition is missing"),
        ("if maybe\nendif", "f:1: 'maybe' is not a condition"),
        ("a @=end\n1", "f:1: this value never ends"),
        ("a = 1\nerror : a is $(a)", "f:2: a is 1"),
        ("\u201ca\u201d = 1", "can't be a name"),
        ("include sometimes : x", "f:1: write 'include"),
        ("include command : false", "f:1: false failed with status 1"),
        ("include command : ./absent", "f:1: can't run ./absent"),
        ("include command : echo 'a", "f:1: a quote is not closed"),
        ("\x7fELF\0\0", "f is not a text file"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(FileError, match=re.escape(message)):
        read(text)


def test_a_warning_is_passed_on_with_its_place():
    warnings = []
    assert read("a = 1\nwarning : a is $(a)", warnings=warnings) == {"a": "1"}
    assert warnings == ["f:2: a is 1"]


def test_a_command_gets_no_shell():
    assert read("include : echo a = $HOME ';' * |") == {"a": "$HOME ; *"}


def test_a_command_runs_once_if_it_has_a_cache(tmp_path):
    assert read("include command into cache : echo a = 1", tmp_path) == {"a": "1"}
    assert read("include command into cache : echo a = 2", tmp_path) == {"a": "1"}


def test_includes_that_fan_out_are_refused(tmp_path):
    for level in range(15):
        (tmp_path / str(level)).write_text(f"include ifexist : {level + 1}\n" * 10)
    with pytest.raises(FileError, match="too many includes"):
        read("include : 0", tmp_path)
