"""A command whose first word is a verb, as in `kuntur token create`."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kuntur.cli.entry import CommandError, HelpRequested
from kuntur.cli.flags import HELP_WORDS, CommandLine, Usage


class Verb(NamedTuple):
    summary: str
    usage: Usage
    act: Callable[[CommandLine], None]
    most_words: int | None = 0  # Beside its flags. None is any number.


class Verbs(NamedTuple):
    program: str
    verbs: Mapping[str, Verb]
    example: str
    remark: str = ""

    def help(self) -> str:
        width = max(map(len, self.verbs))
        table = "\n".join(f"  {name:{width}}  {verb.summary}" for name, verb in self.verbs.items())
        more = f"{self.remark} '{self.program} VERB --help' says more.".lstrip()
        usage = f"Usage: {self.program} {'|'.join(self.verbs)} [OPTIONS]"
        return f"{usage}\n\n{table}\n\n{more}\n\nExample: {self.example}"

    def run(self, arguments: Sequence[str]) -> int:
        name, *rest = arguments or ["--help"]
        if name in HELP_WORDS:
            raise HelpRequested(self.help())
        if name not in self.verbs:
            raise CommandError(f"unknown verb '{name}'. Choose from {', '.join(self.verbs)}.")
        verb = self.verbs[name]
        line = verb.usage.parse(rest)
        if verb.most_words is not None and (extra := line.words[verb.most_words :]):
            raise verb.usage.error(f"unexpected '{extra[0]}'.")
        verb.act(line)
        return 0
