"""The tickets that this schedd has taken, until each has become a claim or has come to nothing."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from daemoncore.wire.claims_pb2 import ClaimRequest, ToStartd
from daemoncore.wire.collector_pb2 import Match, Receipt, Ticket, Word
from schedd.autoclusters import Autocluster, Autoclusters
from schedd.effects import Effects
from schedd.line import Place

CLAIM_PATIENCE_SECONDS = 20


@dataclass(slots=True)
class Pending:
    match: Match
    ticket: Ticket
    autocluster: Autocluster
    first: Place  # The autocluster's, when the ticket came.
    received_at: float
    pool: str = ""  # The entry of FLOCK_TO that it came from.


class Tickets:
    def __init__(self, effects: Effects, autoclusters: Autoclusters) -> None:
        self._effects, self._autoclusters = effects, autoclusters
        self._unanswered: OrderedDict[str, Pending] = OrderedDict()  # Oldest first.
        self._promised: dict[str, Pending] = {}  # The startd answers once its victims have left.
        self._by_startd: dict[str, dict[str, Pending]] = {}

    def __len__(self) -> int:
        return len(self._unanswered) + len(self._promised)

    @property
    def startds(self) -> Iterable[str]:
        return self._by_startd

    def has(self, match_id: str) -> bool:
        return match_id in self._unanswered or match_id in self._promised

    def take(self, pending: Pending) -> None:
        match = pending.match
        pending.autocluster.matched += 1
        self._autoclusters.changed.add(pending.autocluster)
        self._unanswered[match.id] = pending
        self._by_startd.setdefault(match.startd, {})[match.id] = pending
        self.send_receipt(match, Receipt.TAKEN)

    def request_claim(self, pending: Pending) -> None:
        if not pending.autocluster.size:
            self._decline(pending)
            return
        request = ClaimRequest(ticket=pending.ticket, job=pending.autocluster.first.job.wire_ad())
        self._effects.tell_startd(pending.match.startd, ToStartd(request=request))

    def request_claims(self, startd: str) -> None:
        for pending in list(self._by_startd.get(startd, {}).values()):
            self.request_claim(pending)

    def decline_all(self, startd: str) -> None:
        for pending in list(self._by_startd.get(startd, {}).values()):
            self._decline(pending)

    def on_promised(self, startd: str, match_id: str) -> None:
        if pending := self._by_startd.get(startd, {}).get(match_id):
            self._unanswered.pop(match_id, None)
            self._promised[match_id] = pending
        else:
            self._effects.tell_startd(startd, ToStartd(withdraw=match_id))

    def conclude(self, startd: str, match_id: str) -> Pending | None:
        if not (pending := self._by_startd.get(startd, {}).pop(match_id, None)):
            return None
        if not self._by_startd[startd]:
            del self._by_startd[startd]
        self._unanswered.pop(match_id, None)
        self._promised.pop(match_id, None)
        pending.autocluster.matched -= 1
        self._autoclusters.changed.add(pending.autocluster)
        return pending

    def decline_overdue(self, elapsed: float, most: int) -> bool:
        """Says whether there may be more."""
        for _ in range(most):
            oldest = next(iter(self._unanswered.values()), None)
            if oldest is None or elapsed - oldest.received_at <= CLAIM_PATIENCE_SECONDS:
                return False
            self._decline(oldest)
        return True

    def withdraw_needless(self) -> None:
        """No victim should leave for a job that has gone."""
        for pending in reversed(list(self._promised.values())):
            if pending.autocluster.matched > pending.autocluster.size:
                match = pending.match
                self.conclude(match.startd, match.id)
                self._effects.tell_startd(match.startd, ToStartd(withdraw=match.id))

    def send_receipt(self, match: Match, fate: Receipt.Fate) -> None:
        receipt = Receipt(match_id=match.id, fate=fate)
        self._effects.tell_pool(Word(recipient=match.negotiator, receipt=receipt))

    def _decline(self, pending: Pending) -> None:
        self.conclude(pending.match.startd, pending.match.id)
        self.send_receipt(pending.match, Receipt.DECLINED)
