"""What goes to the page: plain values, short texts, and lists with a bound."""

from collections.abc import Sequence
from typing import Any

from kuntur.cli.tables import printable, string

Json = dict[str, Any]

_LONGEST_TEXT = 400
_NAMES = ("name", "owner", "account", "schedd")


def text(value: Any) -> str:
    """Characters that are invisible, or that turn the line around, are spelt out."""
    whole = string(value)
    return printable(whole[:_LONGEST_TEXT]) + "…" * (len(whole) > _LONGEST_TEXT)


def listed(items: Sequence[Json], most: int, word: str = "") -> Json:
    """With `word`, only the items that have it in one of their names."""
    if word := word.strip().lower():
        items = [item for item in items if any(word in item.get(key, "").lower() for key in _NAMES)]
    return {"items": items[:most], "count": len(items)}
