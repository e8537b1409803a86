"""Finds a knob's declaration by name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from condorfiles.knobs.knob import Knob

_REMEMBERED = 1024


class KnobIndex:
    def __init__(self, knobs: Sequence[Knob]) -> None:
        self._by_name = {knob.name.upper(): knob for knob in knobs if "<" not in knob.name}
        # The longest first, so that A_B_<NAME> wins over A_<NAME>.
        self._families = sorted(
            (
                (knob, re.split("(<[^>]*>)", knob.name.upper()))
                for knob in knobs
                if "<" in knob.name
            ),
            key=lambda family: -sum(map(len, family[1][::2])),
        )
        self._in_families = lru_cache(_REMEMBERED)(self._search_families)

    def find(self, name: str) -> Knob | None:
        """Ignores case. In a family's name, `<N>` is a number and any other `<PART>` a word."""
        name = name.upper()
        return self._by_name.get(name) or self._in_families(name)

    def _search_families(self, name: str) -> Knob | None:
        for knob, pieces in self._families:
            if name.startswith(pieces[0]) and name.endswith(pieces[-1]):
                found = re.fullmatch("".join(map(_pattern, pieces)), name)
                if found:
                    return _member(knob, dict(zip(pieces[1::2], found.groups(), strict=True)))
        return None


def _pattern(piece: str) -> str:
    if piece == "<N>":
        return "([0-9]+)"
    if piece == "<LEVEL>":
        return "(READ|WRITE|ADMINISTRATOR|DAEMON|NEGOTIATOR|ADVERTISE_(?:MASTER|SCHEDD|STARTD))"
    if piece == "<ROLE>":
        return "(MASTER|COLLECTOR|NEGOTIATOR|SCHEDD|STARTD)"
    if piece == "<GROUP>":
        return r"([\w.]+)"
    return r"(\w+)" if piece.startswith("<") else re.escape(piece)


def _member(family: Knob, words: dict[str, str]) -> Knob:
    default = family.default
    for placeholder, word in words.items():
        default = default.replace(placeholder, word)
    return family._replace(default=default)
