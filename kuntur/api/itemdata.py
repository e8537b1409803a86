"""A program's items, as the items of a queue statement."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from condorfiles.submit.queueing import Item
from kuntur.api.errors import RequestError
from kuntur.api.submit import plain_name, value_text

ItemData = Iterable[str] | Iterable[Mapping[str, Any]]

_SEPARATOR = "\x1f"  # See Item.columns.


def read_items(itemdata: ItemData) -> tuple[list[str], list[Item]]:
    """The variables and the items. They are never part of a text, so none can pass for syntax."""
    if isinstance(itemdata, str | Mapping):
        raise TypeError("itemdata must yield strings or dicts. Put a single one in a list")
    rows = [{"Item": row} if isinstance(row, str) else row for row in itemdata]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("itemdata must yield strings or dicts")
    if not rows:
        raise RequestError("itemdata is empty, so there is no job to queue.")
    keys = list(dict.fromkeys(key for row in rows for key in row))
    items = []
    for number, row in enumerate(rows):
        values = [value_text(key, row.get(key, "")) for key in keys]
        if re.search("[\n\0\x1f]", "".join(values)):
            raise RequestError(f"item {number} has a line break, or the character 0 or 31, in it.")
        items.append(Item(number, _SEPARATOR.join(values)))
    return [_variable(key) for key in keys], items


def _variable(key: str) -> str:
    name = plain_name(key)
    if not re.fullmatch(r"(?i)(?!(in|from|matching)$)[A-Z_][A-Z0-9_.]*", name):
        raise RequestError(f"{key!r} can't be a key of itemdata. Use a name such as 'sample'.")
    return name
