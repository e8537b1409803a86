"""A result as a table, as JSON, or as CSV in which no text can be taken for a formula."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from kuntur.cli.tables import Field, grid, printable
from kuntur.sql.snapshot import Result

_PAGE_ROWS = 1000
# Where decimals have a comma, a spreadsheet starts a cell at each semicolon, quoted or not.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])""")


def as_table(result: Result) -> Iterator[str]:
    rows = iter(result.rows)
    first = list(islice(rows, _PAGE_ROWS))
    fields = [
        Field(name, "", right=any(type(row[at]) in (int, float) for row in first))
        for at, name in enumerate(result.names)
    ]
    cells = (list(map(_cell, row)) for row in chain(first, rows))
    lines = grid(fields, cells, look_ahead=_PAGE_ROWS, separator="  ")
    return (f"{line.rstrip()}\n" for line in lines)


def as_json(result: Result) -> Iterator[str]:
    names, lead = _distinct(result.names), "[\n"
    for row in result.rows:
        yield lead + json.dumps(dict(zip(names, map(_plain, row), strict=True)))
        lead = ",\n"
    yield "[]\n" if lead == "[\n" else "\n]\n"


def as_csv(result: Result) -> Iterator[str]:
    for row in chain([result.names], result.rows):
        yield ",".join(map(_csv_field, row)) + "\n"


def _cell(value: Any) -> str:
    if type(value) is float:
        return str(round(value, 3)) if abs(value) >= 1 else f"{value:.3}"
    return "" if value is None else str(_plain(value))


def _plain(value: Any) -> Any:
    if type(value) is bytes:
        return value.hex()
    return None if type(value) is float and not math.isfinite(value) else value


def _csv_field(value: Any) -> str:
    if type(value := _plain(value)) is not str:
        return "" if value is None else str(value)
    return '"' + _FORMULA.sub("'", printable(value)).replace('"', '""') + '"'


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name, of which an object would keep only the last."""
    found: list[str] = []
    for name in names:
        numbered = (f"{name}:{number}" for number in range(2, len(names) + 2))
        found.append(next(each for each in chain([name], numbered) if each not in found))
    return found
