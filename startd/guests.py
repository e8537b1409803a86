"""Claims that have to do with another pool: its negotiator matched them, or its schedd has them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from daemoncore.clients.collector_link import CollectorLink
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.passes import pool_id
from daemoncore.identity.tickets import TicketChecker
from daemoncore.wire.collector_pb2 import Match, Origin, Ticket, Word
from daemoncore.wire.lifeline_pb2 import Ally
from startd.machine import only_account

if TYPE_CHECKING:
    from startd.abroad import Abroad


class Guests:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._check_own = daemon, TicketChecker(daemon.login.ticket_public_key)
        self._abroad: Abroad | None = None
        self.pool_of: Callable[[str], str] = lambda _schedd: ""

    def attach(self, home: CollectorLink, hear: Callable[[Word, str], None]) -> None:
        """Most machines never report abroad, and don't load the code."""

        def follow() -> None:
            may_lend = self._may_lend()
            if self._abroad is None and may_lend:
                from startd.abroad import Abroad

                self._abroad = Abroad(self._daemon, home, hear)
            if self._abroad:
                self._abroad.follow_list(may_lend=may_lend)

        self._daemon.on_login.append(follow)
        self._daemon.on_reconfig.append(lambda _config: follow())
        follow()

    def check(self, ticket: Ticket) -> Match:
        """The ticket's match, with its origin."""
        if self._abroad is None or (match := self._abroad.check(ticket)) is None:
            match = self._check_own(ticket)
            match.ClearField("origin")
        if pool := self.pool_of(match.schedd):
            match.origin.schedd = pool
            if not self._daemon.config.flag("RUN_OTHER_POOLS_JOBS"):
                raise DeniedError("RUN_OTHER_POOLS_JOBS is false on this machine")
            if account := only_account(self._daemon.config):
                raise DeniedError(
                    f"this machine was started without root, and runs only the jobs of its own "
                    f"pool's {account}. See RUN_OTHERS_JOBS_WITHOUT_ROOT"
                )
        if not self.is_welcome(match.origin):
            raise DeniedError("this pool no longer trusts the other")
        return match

    def is_welcome(self, origin: Origin) -> bool:
        """A claim rests on the trust in the pool that matched it, or else in the schedd's."""
        sponsor = origin.negotiator or origin.schedd
        return not (sponsor and self._daemon.login.proof_key) or self._ally(sponsor) is not None

    def is_still_lent(self, origin: Origin) -> bool:
        """Whether the claim may take another job."""
        abroad = self._abroad
        if origin.negotiator:
            return abroad is not None and abroad.lends_to(origin.negotiator)
        if not (origin.schedd and self._daemon.login.proof_key):
            return True
        ally = self._ally(origin.schedd)
        return ally is not None and "flock" in ally.rights  # A new invite may have taken it away.

    def _may_lend(self) -> bool:
        config, login = self._daemon.config, self._daemon.login
        if login.proof_key:
            return bool(login.allies)
        is_for_startds = "." in config.defining_name("COLLECTOR_HOST")
        return is_for_startds or len(config.words("COLLECTOR_HOST")) > 1

    def _ally(self, pool: str) -> Ally | None:
        allies = self._daemon.login.allies
        return next((each for each in allies if pool_id(each.papers.authority_pem) == pool), None)
