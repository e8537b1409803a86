"""The immutable syntax tree, and its canonical text."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from classad.errors import ClassAdException
from classad.literals import literal_text, name_text

MAX_DEPTH = 250
# Each list or ad keeps its own text, so nesting multiplies the cost of what is inside.
_SHALLOW = 16
_MAX_DEPTH_TIMES_LENGTH = 2_000_000


class Literal(NamedTuple):
    value: Any


class Reference(NamedTuple):
    name: str
    absolute: bool = False  # `.name` starts at the outermost ad


class Selection(NamedTuple):
    base: Node
    name: str


class Subscript(NamedTuple):
    base: Node
    key: Node


class Unary(NamedTuple):
    operator: str
    operand: Node


class Chain(NamedTuple):
    """Operators of one precedence, from left to right. It is flat, so a long one is not deep."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


class Conditional(NamedTuple):
    condition: Node
    then: Node
    otherwise: Node


class Call(NamedTuple):
    name: str
    arguments: tuple[Node, ...]


class ListOf(NamedTuple):
    members: tuple[Node, ...]


class Record(NamedTuple):
    attributes: tuple[tuple[str, Node], ...]


class Group(NamedTuple):
    """Parentheses, which are kept so that an expression prints as it was written."""

    inner: Node


Node: TypeAlias = (
    Literal
    | Reference
    | Selection
    | Subscript
    | Unary
    | Chain
    | Conditional
    | Call
    | ListOf
    | Record
    | Group
)


def ungrouped(node: Node) -> Node:
    while isinstance(node, Group):
        node = node.inner
    return node


def scoped_name(node: Node) -> tuple[str | None, str] | None:
    """The scope ("my", "target" or None) and lower-case name of a plain attribute reference."""
    match node:
        case Reference(name, False):
            return None, name.lower()
        case Selection(Reference(scope, False), name) if scope.lower() in ("my", "target"):
            return scope.lower(), name.lower()
    return None


def children(node: Node) -> tuple[Node, ...]:
    if type(node) is Literal or type(node) is Reference:  # Most are, and `match` is slow.
        return ()
    match node:
        case Selection(inner, _) | Unary(_, inner) | Group(inner):
            return (inner,)
        case Subscript() | Conditional():
            return tuple(node)
        case Chain(nodes, _) | Call(_, nodes) | ListOf(nodes):
            return nodes
        case Record(attributes):
            return tuple(value for _, value in attributes)
    return ()


def text_of(node: Node, depth: int = 0) -> str:
    """The text as HTCondor prints it. Refuses a tree that is too deep to work on."""
    if depth > MAX_DEPTH:
        raise ClassAdException(f"the expression is nested more than {MAX_DEPTH} levels deep")
    parts = []
    for child in children(node):  # A comprehension would take a second stack frame per level.
        parts.append(text_of(child, depth + 1))
    text = _joined(node, parts)
    if depth > _SHALLOW and depth * len(text) > _MAX_DEPTH_TIMES_LENGTH:
        raise ClassAdException("the expression is nested too deeply for one of its length")
    return text


def _joined(node: Node, parts: list[str]) -> str:
    match node:
        case Literal(value):
            return literal_text(value)
        case Reference(name, absolute):
            return "." * absolute + name_text(name)
        case Selection(base, name):
            is_number = isinstance(base, Literal) and type(base.value) in (int, float)
            return f"{parts[0]}{' ' * is_number}.{name_text(name)}"
        case Subscript():
            return f"{parts[0]}[{parts[1]}]"
        case Unary(operator, _):
            return f" {operator}{parts[0]}"
        case Chain(_, operators):
            rest = zip(operators, parts[1:], strict=True)
            return parts[0] + "".join(f" {operator} {part}" for operator, part in rest)
        case Conditional():
            return f"{parts[0]} ? {parts[1]} : {parts[2]}"
        case Call(name, _):
            return f"{name}({','.join(parts)})"
        case ListOf():
            return f"{{ {','.join(parts)} }}"
        case Record(attributes):
            pairs = zip(attributes, parts, strict=True)
            return f"[ {'; '.join(f'{name_text(name)} = {part}' for (name, _), part in pairs)} ]"
        case Group():
            return f"({parts[0]})"
