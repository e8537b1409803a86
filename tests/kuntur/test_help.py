"""Every command's help, found through pyproject's scripts and the table of subcommands."""

import re
import shlex
import sys
import tomllib
from importlib import import_module

import pytest
from live_pool import ROOT

from kuntur.cli.verbs import Verbs
from kuntur.commands.kuntur import SUBCOMMANDS

SCRIPTS = list(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"])


def declarations():
    """By the words that start a command. A few read their words without a `Usage`."""
    found = {}
    for name in [*SCRIPTS, *(f"kuntur {name}" for name in SUBCOMMANDS)]:
        module = import_module(f"kuntur.commands.{name.replace(' ', '_')}")
        found[name] = usage = getattr(module, "USAGE", None)
        if isinstance(usage, Verbs):
            found |= {f"{name} {word}": verb.usage for word, verb in usage.verbs.items()}
    return found


USAGES = declarations()


@pytest.fixture
def output(monkeypatch, capsys):
    def output(command):
        monkeypatch.setattr(sys, "argv", shlex.split(command))
        status = import_module(f"kuntur.commands.{sys.argv[0]}").main()
        text, errors = capsys.readouterr()
        assert (status, errors) == (0, "")
        return text

    return output


def arguments_in(example, command):
    """What a shell would hand to the command, which may be in a pipeline or a substitution."""
    if inner := re.search(r"\$\((kuntur .*?)\)", example):
        example = inner[1]
    lexer = shlex.shlex(example, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words, name = [*lexer, ";"], command.split()
    starts = [at + len(name) for at in range(len(words)) if words[at : at + len(name)] == name]
    assert starts, f"the example does not run {command}"
    rest = words[starts[-1] :]
    return rest[: next(at for at, word in enumerate(rest) if word in ("|", ";", ">", "<", "&&"))]


@pytest.mark.parametrize("command", USAGES)
def test_the_help_has_an_example_that_the_command_can_read(output, command):
    text = output(f"{command} --help")
    assert text.startswith(f"Usage: {command}")
    words = arguments_in(text.partition("\nExample: ")[2], command)
    while command == "kuntur" or isinstance(USAGES[command], Verbs):
        command = f"{command} {words.pop(0)}"
    if usage := USAGES[command]:
        has_command = usage.synopsis.endswith("JOB [COMMAND...]")  # Which has flags of its own.
        usage.parse(words[:1] if has_command else words)


@pytest.mark.parametrize("command", [name for name in USAGES if hasattr(USAGES[name], "flags")])
def test_each_flag_in_the_help_is_reached_by_its_name(command):
    usage = USAGES[command]
    for flag in usage.flags:
        assert usage.find(f"--{flag.full_name}") is flag


def test_kuntur_lists_every_command_and_no_other(output):
    text = output("kuntur --help")
    assert set(re.findall(r"\b(?:condor|classad)_\w+", text)) == set(SCRIPTS) - {"kuntur"}
    files = (ROOT / "kuntur/commands").glob("kuntur_*.py")
    assert {file.stem.removeprefix("kuntur_") for file in files} == set(SUBCOMMANDS)
    for name in SUBCOMMANDS:
        assert f"\n  {name} " in text
        assert USAGES[f"kuntur {name}"], "completion needs its USAGE"


def test_help_may_come_first_or_after_a_verb(output):
    assert output("kuntur help token create") == output("kuntur token create --help")
    assert output("condor_chirp fetch --help") == output("condor_chirp --help")
    assert output("condor_cod request --help") == output("condor_cod --help")


def test_the_example_of_classad_eval_works(output):
    assert output(output("classad_eval --help").partition("Example: ")[2]).endswith("\n6\n")
