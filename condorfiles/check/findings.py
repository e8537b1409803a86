"""What a check of a config has to say."""

from enum import IntEnum
from typing import NamedTuple

from condorfiles.errors import FileError, Place
from condorfiles.text import printable


class Severity(IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2  # Nothing is lost by leaving it as it is.


class Finding(NamedTuple):
    severity: Severity
    place: Place | None
    message: str

    @classmethod
    def of(cls, error: FileError) -> "Finding":
        return cls(Severity.ERROR, error.place, error.message)

    def __str__(self) -> str:
        return printable(f"{self.place}: {self.message}" if self.place else self.message)
