"""Holds each ticket to one use and to a few minutes, without the negotiator's clock.

Slots' ads carry a random stamp, which a ticket must repeat. The stamp changes now and then, and
with each start, so only the tickets of the stamps that still count need to be remembered.
"""

import secrets
from collections.abc import Callable

from daemoncore.errors import DeniedError
from daemoncore.wire.collector_pb2 import Match, Ticket
from startd.clock import SteadyClock
from startd.slots import Slots

STAMP_SECONDS = 300
GRACE_SECONDS = 60  # For tickets that are on their way when the stamp changes.


class Tickets:
    def __init__(
        self, name: str, slots: Slots, clock: SteadyClock, check: Callable[[Ticket], Match]
    ) -> None:
        self._name, self._slots, self._clock, self._check = name, slots, clock, check
        self._used: dict[str, set[str]] = {}  # By stamp.
        self._stamp()

    def redeem(self, schedd: str, ticket: Ticket) -> Match:
        match = self._check(ticket)
        if (match.schedd, match.startd) != (schedd, self._name):
            raise DeniedError("the ticket is for another schedd or machine")
        if (used := self._used.get(match.stamp)) is None:
            raise DeniedError("the ticket has expired, or is from before the startd's restart")
        if match.id in used:
            raise DeniedError("the ticket has been used")
        used.add(match.id)
        return match

    def on_tick(self) -> None:
        age_seconds, stamp = self._clock.read() - self._stamped_at, self._slots.ticket_stamp
        if age_seconds > GRACE_SECONDS:
            self._used = {stamp: self._used[stamp]}
        if age_seconds >= STAMP_SECONDS:
            self._stamp()

    def _stamp(self) -> None:
        self._stamped_at, self._slots.ticket_stamp = self._clock.read(), secrets.token_hex(8)
        self._used[self._slots.ticket_stamp] = set()
        self._slots.changed.update(self._slots.by_name)
