"""Finds what a statement reads, and its mistakes, by compiling it against empty tables."""

import re
import sqlite3
from contextlib import closing
from difflib import get_close_matches
from typing import NamedTuple

from kuntur.cli.entry import CommandError
from kuntur.cli.tables import printable
from kuntur.sql.guard import restrict
from kuntur.sql.views import ANY_ATTRIBUTE, COLUMNS, VIEWS, Column, attribute_column

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*]|\w+|\S""",
    re.DOTALL,
)
# Its rows are the view's first ones, so no others need be fetched.
_PEEK = r"select (?:\*|\w+)(?: , (?:\*|\w+))* from \w+ limit ([1-9][0-9]{0,8})(?: ;)?"
_ONLY_READS = "the views are read-only. Give one SELECT statement."


class Plan(NamedTuple):
    statement: str
    columns: list[Column]  # All that the views have for it.
    read: set[str]  # The names of those that it reads, in lower case.
    views: set[str]
    most_rows: int = 0  # 0 is all.


def plan(statement: str) -> Plan:
    if re.search("[\0\ud800-\udfff]", statement):
        raise CommandError("the statement is not UTF-8 text.")
    words = [word.lower() for word in _TOKEN.findall(statement) if word[:2] not in ("--", "/*")]
    if not words:
        raise CommandError("the statement is empty. Try: SELECT * FROM queue LIMIT 5")
    if words[0] in (".", "\\", "show", "describe", "desc"):  # How other SQL shells list tables.
        raise CommandError(
            f"the views are {', '.join(VIEWS)}, and 'kuntur sql --columns' lists their columns. "
            "Give one SELECT statement."
        )
    if words[0] not in ("select", "with", "values"):
        near = get_close_matches(words[0], ["select"], cutoff=0.8)
        raise CommandError(
            f"'{printable(words[0])}': Did you mean SELECT?" if near else _ONLY_READS
        )
    columns, reads = _compile_with_attributes(_TOKEN.sub(_strictly_quoted, statement))
    views = {table for table, _ in reads if table in VIEWS}
    read = {column for table, column in reads if table in VIEWS}
    if "using" in words or "natural" in words:  # The authorizer does not hear what those compare.
        names = {word.strip("\"'`[]") for word in words}
        views |= names.intersection(VIEWS)
        read |= {column.name.lower() for column in columns} if "natural" in words else names
    peek = re.fullmatch(_PEEK, " ".join(words))
    return Plan(statement, columns, read, views, int(peek[1]) if peek else 0)


def _strictly_quoted(token: re.Match[str]) -> str:
    """SQLite would take a misspelt "column" for a string, but not a `column`."""
    if len(text := token[0]) < 2 or text[0] != '"':
        return text
    return "`" + text[1:-1].replace('""', '"').replace("`", "``") + "`"


def _compile_with_attributes(statement: str) -> tuple[list[Column], set[tuple[str, str]]]:
    """Only a name that means nothing else is an attribute's, so an alias may begin like one."""
    columns = list(COLUMNS)
    while True:
        try:
            return columns, _compile(statement, columns)
        except sqlite3.Error as error:
            pattern = rf"no such column: (?:.*\.)?({ANY_ATTRIBUTE}[a-z_]\w*)"
            found = re.fullmatch(pattern, str(error), re.IGNORECASE | re.ASCII)
            if not found or any(found[1].lower() == each.name.lower() for each in columns):
                raise CommandError(printable(_explained(str(error)))) from None
            columns.append(attribute_column(found[1]))


def _compile(statement: str, columns: list[Column]) -> set[tuple[str, str]]:
    reads: set[tuple[str, str]] = set()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        for view in VIEWS:
            db.execute(f"CREATE TABLE {view} ({', '.join(column.name for column in columns)})")
        restrict(db, lambda table, column: reads.add((table, column)))
        db.execute(f"EXPLAIN {statement}")
    return reads


def _explained(message: str) -> str:
    problem, _, name = message.partition(": ")
    if problem == "no such column":
        return f"there is no column '{name}'. {_instead_of(name)}"
    if problem == "no such table":
        near = get_close_matches(name.lower(), VIEWS)
        hint = f"Did you mean '{near[0]}'?" if near else f"Choose from {', '.join(VIEWS)}."
        return f"there is no view '{name}'. {hint}"
    if message == "not authorized" or "one statement at a time" in message:
        return _ONLY_READS
    return f"in the statement: {message.rstrip('.')}. The language is SQLite's."


def _instead_of(name: str) -> str:
    table, _, bare = name.rpartition(".")
    word, names = bare.lower(), [column.name for column in COLUMNS]
    if word in names or word.startswith(ANY_ATTRIBUTE):
        return f"Check that FROM has {table or 'a view with it'}."
    of_attribute = [
        column.name
        for column in sorted(COLUMNS, key=lambda column: len(set(column.inputs)))
        if word in [each.attribute.lower() for each in column.inputs]
    ]
    near = (
        [each for each in names if each.replace("_", "") == word]
        or get_close_matches(word, names, cutoff=0.8)
        or of_attribute
        or [each for each in names if word in each]
        or get_close_matches(word, names)
    )
    hint = f"Did you mean '{near[0]}'?" if near else "Text goes in 'single quotes'."
    other = f"{ANY_ATTRIBUTE}{bare if bare.isidentifier() else 'NAME'}"
    return f"{hint} 'kuntur sql --columns' lists them, and {other} reads the job's attribute."
