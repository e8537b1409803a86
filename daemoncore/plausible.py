"""Bounds for a starter's reports. They come from records that its account can write."""

from typing import Any

from daemoncore.wire.starters_pb2 import FromStarter

_REPORTS = ("started", "ended", "measurement")
_MOST_SECONDS = 1e11  # As a time of day, that is still a year of four digits.
_MOST_AMOUNT = 2**50
_MOST_CHARACTERS = 8192


def make_plausible(item: FromStarter) -> None:
    """So that no report can stop a daemon, as it would again at each restart."""
    if (kind := item.WhichOneof("kind")) in _REPORTS:
        bound(getattr(item, kind))


def bound(message: Any) -> None:
    for field, value in message.ListFields():
        if field.type == field.TYPE_MESSAGE:
            bound(value)
        elif (
            (field.type == field.TYPE_DOUBLE and not 0 <= value <= _MOST_SECONDS)
            or (field.type == field.TYPE_INT64 and not 0 <= value <= _MOST_AMOUNT)
            or (field.type == field.TYPE_ENUM and value not in field.enum_type.values_by_number)
        ):
            message.ClearField(field.name)
        elif field.type == field.TYPE_STRING and len(value) > _MOST_CHARACTERS:
            setattr(message, field.name, value[:_MOST_CHARACTERS])
