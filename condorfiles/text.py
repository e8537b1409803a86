"""Text files as people save them: any line ending, with or without a byte order mark."""

import codecs
import os
from typing import IO

from condorfiles.errors import FileError

MAX_FILE_BYTES = 256 * 2**20

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_WIDE_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


class UnreadableFile(FileError):
    """The file is missing, forbidden, a folder, or endless."""


def read_text(path: str | os.PathLike[str]) -> str:
    data = bytearray()
    try:
        with open(path, "rb") as file:
            while len(data) <= MAX_FILE_BYTES and (chunk := file.read(2**18)):
                data += chunk
    except OSError as error:
        raise UnreadableFile(f"can't read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableFile(f"can't read {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB.")
    return decode(bytes(data))


def decode(data: bytes) -> str:
    """Lines end in `\\n`. Bytes that are not UTF-8 become surrogates, as in Python's file names."""
    if encoding := _wide_encoding(data):
        text = data.decode(encoding, "replace")
    else:
        text = data.decode("utf-8", "surrogateescape")
    # Files that were joined with `cat` have marks in the middle too.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n")


def printable(text: str) -> str:
    """Users' text can't then pass for another line of a log, or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def plain_words(text: str) -> str:
    """A program's output on one line, with a space for all that can't be printed."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def last_line(file: IO[bytes], tail_bytes: int) -> str:
    """Of a program's error output, short enough to quote. Empty if it has said nothing."""
    file.seek(max(0, os.fstat(file.fileno()).st_size - tail_bytes))
    lines = file.read(tail_bytes).decode(errors="replace").strip().splitlines()
    return lines[-1].strip()[:200] if lines else ""


def _wide_encoding(data: bytes) -> str | None:
    for marks, encoding in _WIDE_MARKS:
        if data.startswith(marks):
            return encoding
    # UTF-16 without a mark: in mostly Latin text, every other byte is zero.
    even, odd = data[0:512:2], data[1:512:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if 2 * high.count(0) > len(high) and 8 * low.count(0) < len(low):
            return encoding
    return None
