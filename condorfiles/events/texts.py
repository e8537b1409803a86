"""Users' text as it can stand in a plain event."""

import re
from collections.abc import Mapping
from typing import Any

# HTCondor's reader cuts an event's first line at 1,023 bytes, and many others at 8,191. A cut
# within a character makes it fail. These leave room for what stands before the text.
LINE_BYTES = 8191
FIRST_LINE_BYTES = 920
_TEXT_BYTES = LINE_BYTES - 64
_WORD_BYTES = FIRST_LINE_BYTES // 2

# Line breaks of every kind, and what a terminal would obey.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def one_line(line: str, most_bytes: int = LINE_BYTES) -> str:
    if not line.isprintable():
        # Most readers take the log as UTF-8, and would stop at a file name that isn't.
        line = _CONTROL.sub(" ", line).encode("utf-8", "backslashreplace").decode()
    if len(line) > most_bytes // 4:
        return line.encode()[:most_bytes].decode(errors="ignore")
    return line


def text(fields: Mapping[str, Any], name: str, most_bytes: int = _TEXT_BYTES) -> str:
    """Without blanks at its ends, which readers keep in some fields and not in others."""
    value = fields.get(name)
    return one_line(str(value), most_bytes).strip(" \t") if value else ""


def word(fields: Mapping[str, Any], name: str, neutral: str = "unknown") -> str:
    return "_".join(text(fields, name, _WORD_BYTES).replace(",", " ").split()) or neutral
