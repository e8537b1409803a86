"""Command lines as HTCondor reads them: one dash or two, any abbreviation, `-flag:options`."""

from collections.abc import Sequence
from typing import NamedTuple

from condorfiles.version import CONDOR_PLATFORM, CONDOR_VERSION
from kuntur.cli.entry import CommandError, HelpRequested


class Flag(NamedTuple):
    """`name` has a `|` where its shortest form ends: `const|raint`. Without one it is exact."""

    name: str
    help: str
    values: tuple[str, ...] = ()  # One placeholder for each word that must follow.
    aliases: tuple[str, ...] = ()
    options: bool = False  # It accepts `-flag:options`.
    greedy: bool = False  # It also takes every further word, up to the next flag.
    supported: bool = True  # False for a flag of HTCondor's that is refused by name.

    @property
    def full_name(self) -> str:
        return self.name.replace("|", "")

    def answers_to(self, word: str) -> bool:
        return any(
            word.startswith(name.partition("|")[0]) and name.replace("|", "").startswith(word)
            for name in (self.name, *self.aliases)
        )


class Use(NamedTuple):
    """One flag as it was given."""

    name: str
    values: list[str]
    options: str


class CommandLine(NamedTuple):
    uses: list[Use]
    words: list[str]  # What is not a flag or a flag's value.

    def has(self, name: str) -> bool:
        return any(use.name == name for use in self.uses)

    def values(self, name: str) -> list[str]:
        return [value for use in self.uses if use.name == name for value in use.values]

    def value(self, name: str) -> str | None:
        """The value of the flag's last use."""
        return next(reversed(self.values(name)), None)

    def integer(self, name: str, least: int = 0) -> int | None:
        text = self.value(name)
        if text is None:
            return None
        if not (_is_integer(text) and least <= int(text) < 2**63):
            raise CommandError(f"-{name} needs a whole number of at least {least}, not '{text}'.")
        return int(text)


def lacking(name: str, what: str) -> Flag:
    """A flag of HTCondor's that is refused by name."""
    return Flag(name, what, options=True, supported=False)


VERSION = Flag("v|ersion", "Show the version")
HELP = Flag("h|elp", "Show this text")
HELP_WORDS = ("-h", "-help", "--help", "help")  # In place of a subcommand or a verb.


class Usage(NamedTuple):
    """A command's flags, from which its help is made too. The first flag that fits wins."""

    program: str
    synopsis: str
    summary: str
    flags: Sequence[Flag]
    example: str
    dashes: str = "-"  # How the help writes a flag.
    any_case: bool = False

    def parse(self, arguments: Sequence[str]) -> CommandLine:
        line, rest = CommandLine([], []), list(reversed(arguments))
        while rest:
            word = rest.pop()
            if word == "--":
                line.words.extend(reversed(rest))
                break
            if _is_flag(word):
                line.uses.append(self._take(word, rest))
            else:
                line.words.append(word)
        return line

    def help(self) -> str:
        rows = [
            (" ".join([self.dashes + flag.full_name, *flag.values]), flag.help)
            for flag in (*self.flags, HELP)
            if flag.supported
        ]
        width = max(len(left) for left, _ in rows)
        margin = "\n" + " " * (width + 4)
        table = "\n".join(
            f"  {left:{width}}  " + right.replace("\n", margin) for left, right in rows
        )
        usage = f"Usage: {self.program} {self.synopsis}".rstrip()
        return f"{usage}\n\n{self.summary}\n\n{table}\n\nExample: {self.example}"

    def error(self, message: str) -> CommandError:
        return CommandError(f"{message} See '{self.program} {self.dashes}help'.")

    def _take(self, word: str, rest: list[str]) -> Use:
        if word.startswith("--") and "=" in word:
            word, value = word.split("=", 1)
            if not self.find(word).values:
                raise self.error(f"{word} takes no value.")
            rest.append(value)
        word, _, options = word.partition(":")
        flag = self.find(word)
        if flag is HELP:
            raise HelpRequested(self.help())
        if flag is VERSION:
            raise HelpRequested(f"{CONDOR_VERSION}\n{CONDOR_PLATFORM}")
        if not flag.supported:
            raise self.error(f"Kuntur does not support -{flag.full_name} ({flag.help}).")
        if options and not flag.options:
            raise self.error(f"{word} takes no ':{options}'.")
        if len(rest) < len(flag.values):
            raise self.error(f"{word} must be followed by {' '.join(flag.values)}.")
        values = [rest.pop() for _ in flag.values]
        while flag.greedy and rest and not _is_flag(rest[-1]):
            values.append(rest.pop())
        return Use(flag.full_name, values, options)

    def find(self, word: str) -> Flag:
        name = word.removeprefix("-").removeprefix("-")
        name = name.lower() if self.any_case else name
        for flag in (*self.flags, HELP):
            if flag.answers_to(name):
                return flag
        from difflib import get_close_matches

        known = [flag.full_name for flag in self.flags if flag.supported]
        near = [full for full in known if full.startswith(name)] or get_close_matches(name, known)
        hint = f" Did you mean {self.dashes}{near[0]}?" if near else ""
        raise self.error(f"unknown option {word}.{hint}")


def _is_integer(word: str) -> bool:
    digits = word[1:] if word[:1] in ("+", "-") else word
    return digits.isascii() and digits.isdigit() and len(digits) < 20


def _is_flag(word: str) -> bool:
    return word.startswith("-") and len(word) > 1 and not (word[1].isdigit() or word[1] in ".(")
