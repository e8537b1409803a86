"""Who gets in at a daemon's public services: first who the caller is, then what it may do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, Protocol

from condorfiles.config import Config
from daemoncore.daemon import Daemon
from daemoncore.errors import DeniedError
from daemoncore.identity.caller import Caller, Level
from daemoncore.identity.hearsay import policy_of
from daemoncore.identity.passes import GUEST
from daemoncore.identity.tokens import TokenChecker
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.ping_pb2 import Decision, Standing
from daemoncore.wire.server import rpc


class _OpenCall(NamedTuple):
    token: str
    caller: Caller  # As it was let in.
    level: Level
    cut: Callable[[DeniedError], None]


class Guests(Protocol):
    """Which daemons of other pools may call. Both methods raise DeniedError."""

    def identify(self, token: str, *, is_under_way: bool) -> Caller: ...

    def admit(self, caller: Caller) -> None:
        """Once its address is known."""


class Gate:
    def __init__(self, daemon: Daemon, guests: Guests | None = None) -> None:
        """Raises FileError. `guests` must have taken a reconfig before the gate does."""
        self._daemon, self._guests = daemon, guests
        self._open: dict[object, _OpenCall] = {}
        self._tokens = TokenChecker.of(daemon.login)
        self._configure(daemon.config)
        daemon.on_login.append(self._follow_login)
        daemon.on_reconfig.append(self._configure)

    def authenticate(self, token: str) -> Caller:
        if self._guests and token.startswith(GUEST):
            return self._guests.identify(token, is_under_way=False)
        return self._tokens(token)

    def authorize(self, caller: Caller, level: Level) -> Caller:
        """Returns the caller with the levels that it has here, which include `level`."""
        caller.require(level)
        if self._guests and caller.pool:
            self._guests.admit(caller)
        admitted = self._standing(caller)
        if self._policy and level not in admitted.levels:
            raise self._policy.refusal(caller, level)
        return admitted

    @contextmanager
    def watch(
        self, token: str, caller: Caller, level: Level, cut: Callable[[DeniedError], None]
    ) -> Iterator[None]:
        """Calls `cut` if, within the block, the caller loses what it was let in with."""
        self._open[key := object()] = _OpenCall(token, caller, level, cut)
        try:
            yield
        finally:
            self._open.pop(key, None)

    @rpc(Level.READ)
    async def identify(self, caller: Caller, _request: Empty) -> Standing:
        """Served without a look at the lists, so that whoever is kept out can learn why."""
        admitted = self._standing(caller)
        return Standing(
            identity=caller.identity,
            machine=caller.machine,
            address=admitted.address,
            decisions=[self._decision(caller, level) for level in Level],
            is_super_user=admitted.is_super_user,
        )

    def _decision(self, caller: Caller, level: Level) -> Decision:
        if level not in caller.levels:
            allowed, reason = False, "its credential does not reach that far"
        elif self._policy:
            allowed, reason, _ = self._policy.judge(caller, level)
        else:
            allowed, reason = True, "this is its personal pool"
        return Decision(level=level.value, allowed=allowed, reason=reason)

    def _configure(self, config: Config) -> None:
        self._policy = policy_of(self._daemon, config)
        self._standing = lru_cache(1024)(self._policy.standing if self._policy else _at_home)
        self._review()

    def _follow_login(self) -> None:
        self._tokens = TokenChecker.of(self._daemon.login)
        self._review()

    def _review(self) -> None:
        # A stream may outlive its token, so only a revocation counts.
        tokens = (
            TokenChecker.of(self._daemon.login, clock=lambda: 0) if self._open else self._tokens
        )
        for key, call in list(self._open.items()):
            try:
                if self._guests and call.caller.pool:
                    known = self._guests.identify(call.token, is_under_way=True)
                else:
                    known = tokens(call.token)
                now = self.authorize(known._replace(address=call.caller.address), call.level)
                if call.caller.is_super_user and not now.is_super_user:
                    raise DeniedError(f"{now.identity} is no longer in QUEUE_SUPER_USERS.")
            except DeniedError as error:
                del self._open[key]
                call.cut(error)


def _at_home(caller: Caller) -> Caller:
    """Only a personal pool's owner and its daemons have credentials, so no list applies."""
    return caller._replace(is_super_user=Level.ADMINISTRATOR in caller.levels)
