"""Logical lines: trimmed, without comments, and with continuations joined."""

import re
from typing import NamedTuple, Self

from condorfiles.errors import FileError, Place


class Line(NamedTuple):
    text: str
    place: Place  # Of its first row.


class Lines:
    """Iterates over the lines of `text` that are not blank.

    For text that is not a file of its own, `source` is the one Place of all its lines.
    """

    def __init__(self, text: str, source: str | Place, first_line: int = 1) -> None:
        if "\0" in text:
            raise FileError(f"{source} is not a text file: it has zero bytes in it.")
        self._source = source
        self._rows = enumerate(text.split("\n"), first_line)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Line:
        pieces: list[str] = []
        first = 0
        for number, row in self._rows:
            row = row.strip()
            if row.startswith("#"):
                continue
            if not pieces:
                first = number
            pieces.append(row.removesuffix("\\"))
            if not row.endswith("\\"):
                if any(pieces):
                    break
                pieces.clear()
        if not any(pieces):
            raise StopIteration
        source = self._source
        place = source if isinstance(source, Place) else Place(source, first)
        return Line("".join(pieces).strip(), place)


def escape_continuations(text: str) -> str:
    """What expands to the same as `text`, and has no backslash that would join the next line."""
    return re.sub(r"(?m)\\(?=[^\S\n]*$)", r"\\$(_nothing:)", text)
