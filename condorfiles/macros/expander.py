"""Replaces macros with their values, within limits."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from condorfiles.errors import Place
from condorfiles.macros.template import (
    MAX_NESTING,
    Call,
    MacroError,
    Reference,
    Template,
    compile_template,
    is_name,
)

MAX_MACRO_CHARACTERS = 4 * 2**20

# One expansion pays for each macro that it looks up and for each character that it copies.
_BUDGET = 8 * MAX_MACRO_CHARACTERS
_REFERENCE_COST = 400

_CLOCK_OR_CHANCE = r"(?i)(time|random)\s*\(|currenttime"

# Surrogates that no decoded text has. They stand in for separators while a list is split.
_SEPARATORS = " \t\n,'\"\\"
_STAND_INS = "".join(chr(0xD800 + index) for index in range(len(_SEPARATORS)))
_HIDE = str.maketrans(_SEPARATORS, _STAND_INS)
_SHOW = str.maketrans(_STAND_INS, _SEPARATORS)


class Macro(NamedTuple):
    text: str
    place: Place | None = None
    literal: bool = False  # Nothing in the text is a macro or a separator, as in a folder's name.


class Reads(NamedTuple):
    names: frozenset[str]  # In lower case, defined or not.
    volatile: bool  # The result can change while all of those stay the same.


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


class Expander:
    """Expands text against a table that the caller owns and may change at any time.

    `lookup` gets names in lower case. `on_undefined` hears of each `$(name)` and `$ENV(name)`
    that has neither a value nor a default, as it was written. Relative paths start at `folder`.
    """

    def __init__(
        self,
        lookup: Callable[[str], Macro | None],
        environ: Mapping[str, str] | None = None,
        *,
        on_undefined: Callable[[str, Place | None], None] | None = None,
        folder: str | os.PathLike[str] = "",
    ) -> None:
        self.lookup = lookup
        self.environ = os.environ if environ is None else environ
        self.on_undefined = on_undefined
        self.folder = os.fspath(folder)

    def expand(self, text: str, place: Place | None = None) -> str:
        return Expansion(self, place).run(text) if "$" in text else text

    def value(self, name: str) -> str | None:
        macro = self.lookup(name.lower())
        if macro is None:
            return None
        return macro.text if macro.literal else self.expand(macro.text, macro.place)

    def words(
        self,
        text: str,
        place: Place | None = None,
        split: Callable[[str], list[str]] = split_list,
    ) -> list[str]:
        """Expands and splits `text`, but never inside a literal macro."""
        expanded = Expansion(self, place, hide_separators=True).run(text)
        return [word.translate(_SHOW) for word in split(expanded)]

    def reads(self, text: str) -> Reads:
        names: set[str] = set()
        volatile = evaluates = False
        waiting, texts = [text], []
        while waiting:
            template = compile_template(waiting.pop())
            volatile |= template.volatile
            evaluates |= template.evaluates
            texts.append(template.text)
            macros = map(self.lookup, template.names - names)
            waiting += [macro.text for macro in macros if macro and not macro.literal]
            names |= template.names
        impure = evaluates and any(re.search(_CLOCK_OR_CHANCE, each) for each in texts)
        return Reads(frozenset(names), volatile or impure)

    def redefine(
        self, name: str, text: str, place: Place | None, aliases: Collection[str] = ()
    ) -> Macro:
        """The macro that `name = text` makes: `$(name)` in it means the value until now.

        So do the `aliases`, in lower case. Other macros stay as they are, to be expanded late.
        """
        if "$" not in text:
            return Macro(text, place)
        try:
            template = compile_template(text)
            return Macro(self._resolve(template, name.lower(), aliases, place).strip(), place)
        except MacroError as error:
            raise MacroError(error.message, error.place or place) from None

    def _resolve(
        self, template: Template, key: str, aliases: Collection[str], place: Place | None
    ) -> str:
        own = {key, *aliases}
        if own.isdisjoint(template.names):
            return template.text
        pieces, size = [], 0
        for part in template.parts:
            if isinstance(part, str):
                piece = part
            elif isinstance(part, Call) and own.isdisjoint(part.names()):
                piece = f"${part.function}({self._resolve(part.arguments, key, aliases, place)})"
            elif isinstance(part, Call):
                piece = escape_dollars(self.expand(part.source, place))
            else:
                default = part.default and self._resolve(part.default, key, aliases, place)
                if part.key in own:
                    old = self.lookup(key) or self.lookup(part.key) or Macro("")
                    piece = (escape_dollars(old.text) if old.literal else old.text) or default or ""
                else:
                    inner = self._resolve(part.name, key, aliases, place)
                    piece = f"$({inner})" if default is None else f"$({inner}:{default})"
            pieces.append(piece)
            size += len(piece)
            if size > MAX_MACRO_CHARACTERS:
                raise MacroError(
                    f"{key} grows past {MAX_MACRO_CHARACTERS:,} characters. Does it repeat itself?"
                )
        return "".join(pieces)


class Expansion:
    """The state of one expansion, so that threads can share an Expander."""

    __slots__ = ("_budget", "_chain", "_depth", "_hide_separators", "expander", "place")

    def __init__(
        self, expander: Expander, place: Place | None, hide_separators: bool = False
    ) -> None:
        self.expander = expander
        self.place = place
        self._hide_separators = hide_separators
        self._chain: list[str] = []
        self._depth = 0
        self._budget = _BUDGET

    def run(self, text: str) -> str:
        try:
            return self._fill(compile_template(text))
        except MacroError as error:
            raise MacroError(error.message, error.place or self.place) from None

    def value(self, key: str) -> str | None:
        macro = self.expander.lookup(key)
        if macro is None:
            return "$" if key == "dollar" else None
        if macro.literal:
            return macro.text.translate(_HIDE) if self._hide_separators else macro.text
        if "$" not in macro.text:
            return macro.text
        if key in self._chain:
            circle = " -> ".join(f"$({name})" for name in self._chain[self._chain.index(key) :])
            raise MacroError(f"macros refer to each other in a circle: {circle} -> $({key}).")
        outer, self.place = self.place, macro.place or self.place
        self._chain.append(key)
        text = self._fill(compile_template(macro.text))
        self._chain.pop()
        self.place = outer
        return text

    def report_undefined(self, source: str) -> None:
        if self.expander.on_undefined:
            self.expander.on_undefined(source, self.place)

    def _fill(self, template: Template) -> str:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise MacroError(f"macros are nested more than {MAX_NESTING} deep.")
        pieces = []
        for part in template.parts:
            if isinstance(part, str):
                piece = part
            elif isinstance(part, Reference):
                piece = self._reference(part)
            else:
                piece = self._call(part)
            pieces.append(piece)
            self._budget -= _REFERENCE_COST + len(piece)
            if self._budget < 0:
                what = f"$({self._chain[0]})" if self._chain else "this line"
                raise MacroError(f"{what} expands to too much. Do its macros repeat each other?")
        self._depth -= 1
        return "".join(pieces)

    def _reference(self, reference: Reference) -> str:
        key, source = reference.key, reference.source
        if key is None:
            name = self._fill(reference.name)
            key, source = name.lower(), f"$({name})"
            if not is_name(name):
                return source
        text = self.value(key)
        if text:
            return text
        if reference.default is not None:
            return self._fill(reference.default)
        if text is None:
            self.report_undefined(source)
        return ""

    def _call(self, call: Call) -> str:
        from condorfiles.macros import functions

        self._budget -= 16 * _REFERENCE_COST
        self._depth += 1
        text = functions.apply(call.function, self._fill(call.arguments), self)
        self._depth -= 1
        return text


def escape_dollars(text: str) -> str:
    """What expands to `text` itself."""
    return text.replace("$", "$(DOLLAR)")
