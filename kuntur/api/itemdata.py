"""A program's items, as the items of a queue statement."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from condorfiles.submit.queueing import Item
from kuntur.api.errors import RequestError
from kuntur.api.submit import plain_name, value_text

ItemData = Iterable[str | float | os.PathLike[str] | Mapping[str, Any]]

_SEPARATOR = "\x1f"  # See Item.columns.


def read_items(itemdata: ItemData) -> tuple[list[str], list[Item]]:
    """The variables and the items. They are never part of a text, so none can pass for syntax."""
    if isinstance(itemdata, str | bytes | Mapping):
        raise TypeError("itemdata must yield strings or dicts. Put a single one in a list")
    rows = [row if isinstance(row, Mapping) else {"Item": row} for row in itemdata]
    if not rows:
        raise RequestError("itemdata is empty, so there is no job to queue.")
    names = {key: _variable(key) for key in dict.fromkeys(key for row in rows for key in row)}
    variables = {name.lower(): name for name in names.values()}  # Macros have no case.
    items = []
    for number, row in enumerate(rows):
        given = {names[key].lower(): value_text(key, value) for key, value in row.items()}
        if len(given) < len(row):
            raise RequestError(f"item {number} names a variable twice. Keys ignore case.")
        values = [given.get(variable, "") for variable in variables]
        if re.search("[\n\0\x1f]", "".join(values)):
            raise RequestError(f"item {number} has a line break, or the character 0 or 31, in it.")
        items.append(Item(number, _SEPARATOR.join(values)))
    return list(variables.values()), items


def _variable(key: str) -> str:
    name = plain_name(key)
    if not re.fullmatch(r"(?i)(?!(in|from|matching)$)[A-Z_][A-Z0-9_.]*", name):
        raise RequestError(f"{key!r} can't be a key of itemdata. Use a name such as 'sample'.")
    return name
