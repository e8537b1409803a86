"""The values of the language that Python has no type for."""

from enum import Enum
from typing import Any, Final

SMALLEST_INTEGER: Final = -(2**63)
LARGEST_INTEGER: Final = 2**63 - 1


class Value(Enum):
    """The two results that are not data."""

    Error = 1
    Undefined = 2

    __hash__ = object.__hash__  # Enum's own is Python code, and these are hashed in hot loops.


UNDEFINED: Final = Value.Undefined
ERROR: Final = Value.Error
SCALARS: Final = frozenset({bool, int, float, str, Value})


class AbsTime:
    """An instant, and the time zone to show it in."""

    __slots__ = ("offset_seconds", "seconds")

    def __init__(self, seconds: int, offset_seconds: int) -> None:
        self.seconds = seconds
        self.offset_seconds = offset_seconds


class RelTime:
    """A length of time."""

    __slots__ = ("seconds",)

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class WrittenList(list[Any]):
    """The values of a list expression. string() shows such a list as it was written."""

    __slots__ = ("text",)
    text: str


def wrapped(number: int) -> int:
    """Overflow as a 64-bit integer does."""
    if SMALLEST_INTEGER <= number <= LARGEST_INTEGER:
        return number
    return (number - SMALLEST_INTEGER) % 2**64 + SMALLEST_INTEGER


def to_bytes(text: str) -> bytes:
    """The bytes that a string stands for: the language measures and compares those."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def folded(text: str) -> str:
    """What `==` and `<` compare: the string's bytes, with only ASCII letters in lower case."""
    return text.lower() if text.isascii() else to_bytes(text).lower().decode("latin-1")
