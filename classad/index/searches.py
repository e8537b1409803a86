"""Clauses such as `regexp("^gpu", TARGET.Machine)`, which differ for nearly every member.

Grouping saves nothing there, so the pattern is tried on the member's string directly.
"""

from collections.abc import Callable

from classad import tree
from classad.ad import ClassAd
from classad.clauses import reference_of
from classad.expression import from_node
from classad.index.probe import Reading, Side
from classad.scopes import Run

# Within these, an evaluation is far from its limit of work.
_LONGEST_PATTERN = 150
_LONGEST_SUBJECT = 255

Search = Callable[[ClassAd], bool | None]  # None for a member that must be evaluated.


def search_for(reading: Reading) -> Search | None:
    match tree.ungrouped(reading.term.expression.node):
        case tree.Call(name, (tree.Literal(str(text)), subject, *more)) if name.lower() == "regexp":
            pass
        case _:
            return None
    match more:
        case []:
            options = ""
        case [tree.Literal(str(options))]:
            pass
        case _:
            return None
    scope, key = reference_of(from_node(subject)) or ("", "")
    members_scope = "target" if reading.term.side is Side.PROBE else "my"
    if reading.present or scope not in (members_scope, None):
        return None
    if len(text) + len(options) > _LONGEST_PATTERN or not text.isascii():
        return None
    from classad.patterns import compiled

    if (pattern := compiled(text, options, Run())) is None:
        return None

    def search(member: ClassAd) -> bool | None:
        value = member.stored(key)
        is_plain = type(value) is str and len(value) <= _LONGEST_SUBJECT and value.isascii()
        return pattern.is_quickly_in(value) if is_plain else None

    return search
