"""What may come next on a `kuntur` command line, by its subcommands' `Usage` declarations."""

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Literal, NamedTuple

from kuntur.cli.entry import CommandError
from kuntur.cli.flags import HELP, Usage
from kuntur.cli.verbs import Verbs

_CHOICES = r"[a-z]+(\|[a-z]+)+"  # As a synopsis or a flag's placeholder lists them.
_FLAG_AND_VALUE = r"--[a-z-]+( [A-Z]+)?"


class Offer(NamedTuple):
    """The shell finds files itself, since it knows its own quoting."""

    kind: Literal["words", "files", "folders"]
    words: Mapping[str, str] = {}  # Each with its description.


_NOTHING = Offer("words")


def offer(subcommands: Mapping[str, str], before: Sequence[str], begun: str) -> Offer:
    """`before` are the whole words after `kuntur`. The shell keeps those that fit `begun`."""
    if not before or list(before) == ["help"]:
        flags = {"--help": HELP.help, "--version": "Show the version"}
        return Offer("words", flags if begun.startswith("-") else subcommands)
    name, *rest = before
    if name not in subcommands:
        return _NOTHING
    usage: Usage | Verbs = import_module(f"kuntur.commands.kuntur_{name}").USAGE
    if isinstance(usage, Usage):
        return _within(usage, rest, begun)
    if not rest:
        verbs = {name: verb.summary for name, verb in usage.verbs.items()}
        return Offer("words", {"--help": HELP.help} if begun.startswith("-") else verbs)
    verb = usage.verbs.get(rest[0])
    return _within(verb.usage, rest[1:], begun) if verb else _NOTHING


def _within(usage: Usage, before: Sequence[str], begun: str) -> Offer:
    awaited: list[str] = []
    has_words = False
    for word in before:
        if word == "=":  # Bash makes three words of --dir=DIR.
            continue
        if awaited:
            del awaited[0]
        elif word == "--":
            return Offer("files")
        elif word.startswith("-"):
            awaited = [] if "=" in word else _placeholders(usage, word)
        else:
            has_words = True
    if not awaited and begun.startswith("--") and "=" in begun:
        awaited = _placeholders(usage, begun.partition("=")[0]) or [""]
    if awaited:
        return _for(awaited[0])
    operands = re.sub(_FLAG_AND_VALUE, "", usage.synopsis)
    found = _for(operands)
    if begun.startswith("-") or found == _NOTHING or (found.words and has_words):
        flags = (flag for flag in (*usage.flags, HELP) if flag.supported)
        return Offer("words", {usage.dashes + flag.full_name: flag.help for flag in flags})
    return found


def _placeholders(usage: Usage, word: str) -> list[str]:
    try:
        return list(usage.find(word).values)
    except CommandError:
        return []


def _for(placeholder: str) -> Offer:
    if choices := re.match(_CHOICES, placeholder):
        return Offer("words", dict.fromkeys(choices[0].split("|"), ""))
    names = set(re.findall("[A-Z]+", placeholder))
    if names & {"FILE", "PATH", "PROGRAM"}:
        return Offer("files")
    return Offer("folders") if names & {"DIR", "FOLDER"} else _NOTHING
