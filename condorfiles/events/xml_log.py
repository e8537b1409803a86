"""Events in HTCondor's XML: an element `c` for each, with no document around them."""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from classad import Value
from classad.literals import unescaped
from classad.stored import unparse
from condorfiles.events.ads import as_ad, field_value, from_ad
from condorfiles.events.event import Event
from condorfiles.events.parsing import read_event

_INDENT = "    "
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_xml(events: bytes) -> bytes:
    """Converts whole plain events. Equal text gives equal XML, so that a repeat can be found."""
    texts = events.decode(errors="surrogateescape").split("\n...\n")
    found = filter(None, map(read_event, texts))
    return "".join(f"{_element(as_ad(event), '')}\n" for event, _ in found).encode()


def read_xml(text: str) -> Event | None:
    """`text` is one element `c`, so it can declare no entities."""
    try:
        return from_ad(_value(ElementTree.fromstring(text)))
    except (ElementTree.ParseError, ValueError, RecursionError):
        return None


def _element(value: Any, margin: str) -> str:
    match value:
        case bool():
            return f'<b v="{"t" if value else "f"}"/>'
        case int():
            return f"<i>{value}</i>"
        case float() if value - value == 0:
            return f"<r>{value!r}</r>"
        case str():
            return "<s>" + _escaped(value.replace("\\", "\\\\")) + "</s>"
        case list():
            return f"<l>{''.join(_element(each, margin) for each in value)}</l>"
        case Mapping():
            inner = margin + _INDENT
            lines = (
                f'{inner}<a n="{name}">{_element(each, inner)}</a>\n'
                for name, each in value.items()
                if name.isidentifier()
            )
            return f"<c>\n{''.join(lines)}{margin}</c>"
    return f"<e>{_escaped(unparse(value))}</e>"


def _escaped(text: str) -> str:
    """Inside XML's escapes lie those of ClassAd strings, which cover what XML can't hold."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else _octal(each) for each in text)
    return text.translate(_MARKUP)


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def _value(element: ElementTree.Element) -> Any:
    text = element.text or ""
    match element.tag:
        case "c":
            return {each.get("n", ""): _value(each[0]) for each in element if len(each)}
        case "l":
            return list(map(_value, element))
        case "b":
            return element.get("v") == "t"
        case "i":
            return int(text)
        case "r":
            return float(text)
        case "e":
            return field_value(text)
        case "un":
            return Value.Undefined
        case "er":
            return Value.Error
    return unescaped(text)
