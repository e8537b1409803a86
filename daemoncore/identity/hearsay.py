"""Applies ALLOW_* and DENY_* to daemons that don't call: their word comes through the collector,
and a negotiator's tickets come from a schedd's hand."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from condorfiles.config import Config
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.passes import pool_id
from daemoncore.throttle import note_refusal
from daemoncore.wire.collector_pb2 import Match, Ticket, Word

if TYPE_CHECKING:
    from daemoncore.identity.policy import Policy

_LEVELS = {"negotiator": Level.NEGOTIATOR, "schedd": Level.DAEMON}


def policy_of(daemon: Daemon, config: Config) -> "Policy | None":
    """None in a personal pool, whose daemons need not load it."""
    if not config.flag("SHARED_POOL"):
        return None
    from daemoncore.identity.policy import Home, Policy

    return Policy(config, daemon.role, Home.of(config, daemon.login))


class Hearsay:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._schedds: dict[str, Caller] = {}  # Those that have called, by name.
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def heeds(self, word: Word) -> bool:
        sender = _daemon(word.sender, word.sender_machine, word.sender_address)
        if word.sender_authority_pem:
            sender = sender._replace(pool=self._name_of(pool_id(word.sender_authority_pem)))
        if sender.role == "schedd":
            self._schedds[sender.name] = sender
        try:
            self._require(sender, f"word from a {sender.role}")
        except DeniedError:
            return False
        return True

    def checking(self, check: Callable[[Ticket], Match]) -> Callable[[Ticket], Match]:
        """Adds the lists to the check of a ticket's signature."""

        def check_all(ticket: Ticket) -> Match:
            match = check(ticket)
            signer = _daemon(match.negotiator, match.negotiator_machine, match.negotiator_address)
            pool = match.origin.negotiator and self._name_of(match.origin.negotiator)
            self._require(signer._replace(role="negotiator", pool=pool), "a ticket")
            if schedd := self._schedds.get(match.schedd):  # It may have called before a reconfig.
                self._require(schedd, "a claim")
            return match

        return check_all

    def _name_of(self, pool: str) -> str:
        allies = self._daemon.login.allies
        return next((a.name for a in allies if pool_id(a.papers.authority_pem) == pool), pool)

    def _require(self, sender: Caller, what: str) -> None:
        level = _LEVELS.get(sender.role)
        if self._policy and level and not self._policy.judge(sender, level).allowed:
            refusal = self._policy.refusal(sender, level)
            note_refusal(what, refusal)
            raise refusal

    def _configure(self, config: Config) -> None:
        self._policy = policy_of(self._daemon, config)


def _daemon(name: str, machine: str, address: str) -> Caller:
    return Caller(name, name.partition("@")[0], frozenset(), machine, address=address)
