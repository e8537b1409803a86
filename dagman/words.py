"""The words of one line of a DAG file, taken from left to right."""

import re
from collections.abc import Iterable

from condorfiles.macros import Line
from condorfiles.submit.values import nearest
from dagman.graph import DagError


class Words:
    __slots__ = ("_at", "_form", "_words", "keyword", "place", "text")

    def __init__(self, line: Line) -> None:
        self.text, self.place = line
        self._words, self._at = line.text.split(), 1
        self.keyword = self._words[0].upper().replace("_", "-")
        self._form = ""

    def expect(self, form: str) -> None:
        """Says how the line should look, for its errors."""
        self._form = f" Write: {self._words[0].upper()} {form}".rstrip()

    @property
    def are_left(self) -> bool:
        return self._at < len(self._words)

    def peek(self) -> str:
        return self._words[self._at] if self.are_left else ""

    def take(self, what: str) -> str:
        if not self.are_left:
            raise self.error(f"{what} is missing.")
        self._at += 1
        return self._words[self._at - 1]

    def path(self, what: str) -> str:
        """In double quotes, it may have spaces."""
        if not self.peek().startswith('"'):
            return self.take(what)
        if not (found := re.match(r'"([^"]+)"(?!\S)', self.text.split(None, self._at)[-1])):
            raise self.error(f"{what} must stand between two quotes, or have none.")
        self._at += len(found[0].split())
        return found[1]

    def option(self, *keywords: str) -> str:
        """Takes the next word if it is one of these, in any case."""
        if (word := self.peek().upper()) not in keywords:
            return ""
        self._at += 1
        return word

    def choice(self, *keywords: str) -> str:
        if word := self.option(*keywords):
            return word
        found = f"'{self.peek()}' is not" if self.are_left else "it lacks"
        raise self.error(f"{found} {' or '.join(keywords)}.")

    def integer(self, what: str, least: int = -(2**31), most: int = 2**31 - 1) -> int:
        word = self.take(what)
        digits = word.lstrip("+-")
        if not (digits.isascii() and digits.isdigit() and len(word) - len(digits) < 2):
            raise self.error(f"{what} must be a whole number, not '{word}'.")
        if len(digits) > 12 or not least <= int(word) <= most:
            raise self.error(f"{what} must be from {least} to {most}, not {word}.")
        return int(word)

    def rest(self) -> list[str]:
        words, self._at = self._words[self._at :], len(self._words)
        return words

    def rest_as_written(self) -> str:
        text = self.text.split(None, self._at)[-1] if self.are_left else ""
        self._at = len(self._words)
        return text

    def end(self) -> None:
        if self.peek().startswith("#"):
            raise DagError("a comment needs a line of its own.", self.place)
        if self.are_left:
            raise self.error(f"'{self.peek()}' does not belong here.")

    def error(self, message: str) -> DagError:
        return DagError(message + self._form, self.place)


def suggestion(word: str, known: Iterable[str]) -> str:
    near = nearest(word, known, 0.7)
    return f" Did you mean '{near}'?" if near else ""
