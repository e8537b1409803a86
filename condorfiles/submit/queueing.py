"""The `queue` statement: how many jobs, and for which items."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from condorfiles.errors import Place
from condorfiles.macros import Expander, Lines, escape_dollars, program_output
from condorfiles.submit.command import Kind
from condorfiles.submit.context import Report, SubmitError
from condorfiles.submit.items import COLUMNS, ambiguities
from condorfiles.submit.typography import misreading
from condorfiles.submit.values import BadValue, integer
from condorfiles.text import UnreadableFile, read_text

QUEUE = re.compile(r"(?is)queue(?:\s+(.*))?")

# Compiled at first use, since a plain count needs none of them.
_SOURCE = r"(?i)(?:^|[\s,])(in|from|matching)(?=[\s(\[]|$)"
_LAST_VARIABLE = r"(?:^|[\s,])([A-Za-z_][A-Za-z0-9_.]*+)[\s,]*+$"
_FILTER = r"(?i)(files|dirs|any)(?=[\s(\[])"
_BOUND = r"\s*(-?[0-9]{1,18})?\s*"
_SLICE = rf"\[{_BOUND}(?::{_BOUND}(?::{_BOUND})?\]|\](?=\s))"
_PADDING = " \t\xa0\udca0\f\x1a"
_FORMS = "Write 'queue [COUNT] [NAMES] in|from|matching ITEMS', or just 'queue [COUNT]'."


def has_queue_statement(lines: Iterable[str]) -> bool:
    """By the text alone, without its includes and conditions."""
    return any(QUEUE.fullmatch(line.strip()) for line in lines)


class Item(NamedTuple):
    row: int  # Its position in the whole list, before any slice.
    text: str

    def columns(self, count: int) -> list[str]:
        """The last column takes the rest of the text. Missing ones are empty."""
        if count < 2:
            return [self.text]
        if "\x1f" in self.text:  # Programs separate columns by this, to keep commas and spaces.
            values = [value.strip(" \t") for value in self.text.split("\x1f")[:count]]
        else:
            values = COLUMNS.split(self.text, count - 1)
        return values + [""] * (count - len(values))


class Queue(NamedTuple):
    place: Place
    steps: int  # Jobs for each item.
    variables: tuple[str, ...]  # As written.
    items: list[Item]
    literal: bool = False  # The items are names of files, so a `$` in them is no macro.

    @property
    def jobs(self) -> int:
        return self.steps * len(self.items)


def read_queue(
    arguments: str, place: Place, following: Lines, expander: Expander, report: Report
) -> Queue:
    """A list that opens with `(` goes on in the `following` lines."""
    text = expander.expand(arguments, place).strip()
    source = re.search(_SOURCE, text) if text.strip("0123456789") else None
    if source is None:
        return Queue(place, _count(text, place), ("Item",), [Item(0, "")])
    head, keyword, rest = text[: source.start()], source[1].lower(), text[source.end() :].strip()
    variables: list[str] = []
    while found := re.search(_LAST_VARIABLE, head):
        variables.insert(0, found[1])
        head = head[: found.start()]
    steps = _count(head.strip(), place)

    only = ""
    if keyword == "matching":
        only, rest = _take_filter(rest)
    chosen, rest = _take_slice(rest, place)
    if keyword == "matching" and not only:
        only, rest = _take_filter(rest)

    lines: list[str] = []
    if keyword == "from" and not rest.startswith("("):
        rows = lines = _lines_from(rest, place, expander)
    else:
        rows = _listed(rest, place, following)
    if keyword == "from":  # A spreadsheet saves a blank row as its separators.
        rows = [row for row in rows if row.strip(",; \t")]
    else:
        rows = [word for row in rows for word in COLUMNS.split(row) if word]
    if keyword == "matching":
        rows = _matching(rows, only, expander.folder)
    items = [Item(row, rows[row]) for row in range(len(rows))[chosen]]
    names = tuple(variables or ["Item"])
    if keyword != "matching":
        for row, trouble in ambiguities([item.text for item in items], names):
            where = Place(rest, lines.index(row) + 1) if lines else place
            values = zip(names, Item(0, row).columns(len(names)), strict=True)
            read = ", ".join(f"{name} = '{value[:60]}'" for name, value in values)
            message = f"an item is read as {read}. {trouble}"
            report.warn(where, f"{message} ({place} reads it.)" if lines else message, where)
    return Queue(place, steps, names, items, keyword == "matching")


def _count(text: str, place: Place) -> int:
    try:
        count = integer(text) if text else 1
    except BadValue:
        remedy = misreading(text, Kind.INTEGER) or _FORMS
        raise SubmitError(f"'{text[:60]}' is not a number of jobs. {remedy}", place) from None
    if count < 0:
        raise SubmitError(f"can't queue {count} jobs.", place)
    return count


def _take_filter(text: str) -> tuple[str, str]:
    found = re.match(_FILTER, text)
    return (found[1].lower(), text[found.end() :].strip()) if found else ("", text)


def _take_slice(text: str, place: Place) -> tuple[slice, str]:
    found = re.match(_SLICE, text)
    if found is None:
        return slice(None), text
    start, stop, step = (None if bound is None else int(bound) for bound in found.groups())
    if step is not None and step < 1:
        raise SubmitError(f"the step in {found[0]} must be 1 or more.", place)
    return slice(start, stop, step), text[found.end() :].strip()


def _listed(text: str, place: Place, following: Lines) -> list[str]:
    if not text:
        raise SubmitError(f"the items are missing. {_FORMS}", place)
    if not text.startswith("("):
        return [text]
    rows = [text[1:].removesuffix(")").strip()]
    if not text.endswith(")"):
        for line in following:
            if line.text.startswith(")"):
                break
            rows.append(line.text)
        else:
            raise SubmitError("this list never ends. Close it with ) on a line of its own.", place)
    return [row for row in rows if row]


def _lines_from(source: str, place: Place, expander: Expander) -> list[str]:
    if not source:
        raise SubmitError("'from' needs a file, a command and a |, or a list in ( ).", place)
    if source.endswith("|"):
        # The statement was expanded as a whole, and must not be again.
        text = program_output(escape_dollars(source[:-1]), expander, place)
    else:
        try:
            text = read_text(
                os.path.join(expander.folder, "/dev/stdin" if source == "-" else source)
            )
        except UnreadableFile as error:
            raise SubmitError(error.message, place) from None
    if "\0" in text:
        raise SubmitError(f"{source} is not a list of items: it has zero bytes in it.", place)
    return [line.strip(_PADDING) for line in text.split("\n")]


def _matching(patterns: list[str], only: str, folder: str) -> list[str]:
    """Each name once, sorted within its pattern. A folder's name ends in a slash."""
    from glob import glob

    names: dict[str, None] = {}
    for pattern in patterns:
        for name in sorted(glob(pattern, root_dir=folder), key=os.fsencode):
            is_folder = os.path.isdir(os.path.join(folder, name))
            if only != ("files" if is_folder else "dirs"):
                names[os.path.join(name, "") if is_folder else name] = None
    return list(names)
