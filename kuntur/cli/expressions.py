"""Expressions from a command line, made ready for a daemon without parsing them."""

import re
from collections.abc import Iterable

from classad.stored import unparse
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import CommandLine
from kuntur.cli.tables import printable


def typed_expression(text: str) -> str:
    """Daemons read the old syntax, which has no escape for a byte that is not UTF-8."""
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise CommandError(
            f"the expression {printable(text)} is not UTF-8. To find such a name, match the "
            "rest of it with regexp()."
        )
    return text


def string_literal(text: str) -> str:
    return typed_expression(unparse(text, old=True))


def constraints(line: CommandLine) -> list[str]:
    given = line.values("constraint")
    # To a daemon no constraint means every job: an unset shell variable must not select those.
    if not all(text.strip() for text in given):
        raise CommandError("-constraint needs an expression, and this one is empty.")
    return [typed_expression(text) for text in given]


def all_of(clauses: Iterable[str]) -> str:
    return _joined(" && ", clauses)


def any_of(clauses: Iterable[str]) -> str:
    return _joined(" || ", clauses)


def _joined(operator: str, clauses: Iterable[str]) -> str:
    present = [clause for clause in clauses if clause]
    return present[0] if len(present) == 1 else operator.join(f"({each})" for each in present)
