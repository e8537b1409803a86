"""Use that the slots' ads don't show: tickets on their way, and claims of startds that are away.

Unlike holds, it outlasts the link to the collector, and through the store the negotiator too.
"""

from collections import OrderedDict
from collections.abc import Container, Sequence
from math import inf
from typing import NamedTuple

from daemoncore.wire.collector_pb2 import Receipt
from negotiator.holds import TICKET_SECONDS, Hold
from negotiator.usage import Charge, Usage

# A ticket may be used as its hold ends, and the slot's ad then still has to come. A startd honours
# it for longer, but a schedd keeps one so long only if it stands still or word is held up.
UNSEEN_SECONDS = TICKET_SECONDS + 5


class Debt(NamedTuple):
    startd: str
    schedd: str  # Only a ticket has one.
    charges: Sequence[Charge]
    until: float


class Unseen:
    """Methods that return a bool say whether anything was given back."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.tickets: dict[str, Debt] = OrderedDict()  # by match, the first to expire first
        self.unsent: set[str] = set()  # matches that have no ticket yet
        self.away: dict[str, Debt] = {}  # by startd, the oldest first

    def on_match(self, hold: Hold) -> None:
        charge = Charge(hold.submitter, hold.weight, hold.limits)
        until = hold.made_at + UNSEEN_SECONDS
        self.tickets[hold.match_id] = Debt(hold.slot.startd, hold.request.schedd, [charge], until)
        self.usage.count(charge, +1)

    def renew(self, match_id: str, now: float) -> None:
        startd, schedd, charges, _ = self.tickets.pop(match_id)
        self.tickets[match_id] = Debt(startd, schedd, charges, now + UNSEEN_SECONDS)

    def withdraw(self, match_id: str) -> bool:
        """For a match that will get no ticket."""
        self.unsent.discard(match_id)
        if debt := self.tickets.pop(match_id, None):
            self._count(debt, -1)
        return debt is not None

    def recall(self, match_id: str, debt: Debt, seconds_left: float, now: float) -> None:
        """A ticket of the negotiator's former life. The time of day may have jumped since."""
        if seconds_left > 0:
            self.tickets[match_id] = debt._replace(until=now + min(seconds_left, UNSEEN_SECONDS))
            self._count(debt, +1)

    def on_receipt(self, sender: str, receipt: Receipt) -> bool:
        debt = self.tickets.get(receipt.match_id)
        if debt is None or receipt.fate == Receipt.TAKEN or receipt.match_id in self.unsent:
            return False
        if sender != (debt.schedd if receipt.fate == Receipt.DECLINED else debt.startd):
            return False
        self._count(self.tickets.pop(receipt.match_id), -1)
        return True

    def on_away(self, startd: str, charges: Sequence[Charge], now: float) -> None:
        if charges and startd not in self.away:
            self.away[startd] = Debt(startd, "", charges, now + UNSEEN_SECONDS)
            self._count(self.away[startd], +1)

    def settle(self, present: Container[str], now: float) -> bool:
        before = len(self.tickets) + len(self.away)
        for startd in [startd for startd in self.away if startd in present]:
            self._count(self.away.pop(startd), -1)
        for debts in (self.tickets, self.away):
            while _first_expiry(debts) <= now:
                self._count(debts.pop(next(iter(debts))), -1)
        return len(self.tickets) + len(self.away) < before

    def next_expiry(self) -> float:
        return min(_first_expiry(self.tickets), _first_expiry(self.away))

    def _count(self, debt: Debt, sign: int) -> None:
        for charge in debt.charges:
            self.usage.count(charge, sign)


def _first_expiry(debts: dict[str, Debt]) -> float:
    return next(iter(debts.values())).until if debts else inf
