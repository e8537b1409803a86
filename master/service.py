"""What condor_on, condor_off, condor_restart and condor_reconfig ask of the master."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from condorfiles.errors import FileError
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError, RequestError
from daemoncore.identity.caller import Caller, Level
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.master_pb2 import ControlRequest
from daemoncore.wire.server import rpc
from master.household import Household
from master.roles import ALL_ROLES, GRIDMANAGER, STOP_STAGES, ask_startd, wanted_roles
from master.settings import take_settings
from master.ward import Ward

_log = logging.getLogger(__name__)
_STOPS = (Order.STOP_PEACEFULLY, Order.STOP_GRACEFULLY, Order.STOP_FAST)


class MasterService:
    def __init__(self, master: Daemon, household: Household) -> None:
        self._master, self._household = master, household
        self.restart_wanted = False

    @rpc(Level.ADMINISTRATOR)
    async def control(self, caller: Caller, request: ControlRequest) -> Empty:
        names = [name.lower() for name in request.daemons]
        if unknown := [name for name in names if name not in (*ALL_ROLES, "master")]:
            raise RequestError(
                f"there is no daemon '{unknown[0]}'. Choose from master, {', '.join(ALL_ROLES)}."
            )
        is_whole = "master" in names or not names
        hurries = request.verb == ControlRequest.RESTART and is_whole and self.restart_wanted
        if self._master.stopping.is_set() and not (request.verb == ControlRequest.OFF or hurries):
            raise PoolError("the pool is stopping.")
        steps_aside = self.restart_wanted and self._master.stop_order == Order.STEP_ASIDE
        if steps_aside and request.verb == ControlRequest.OFF:  # Nobody is left to stop the jobs.
            raise PoolError("the pool is restarting. Give the order again in a few seconds.")
        usual = Order.STEP_ASIDE if request.verb == ControlRequest.RESTART else _STOPS[1]
        stop = request.stop if request.stop in _STOPS else usual
        match request.verb:
            case ControlRequest.ON:
                self._turn_on(names)
            case ControlRequest.OFF:
                self._turn_off(names, stop)
            case ControlRequest.RESTART:
                self._restart(names, stop)
            case ControlRequest.RECONFIGURE:
                self._reconfigure(names)
            case _:
                raise RequestError("this master does not know that order.")
        verb = ControlRequest.Verb.Name(request.verb)
        _log.info("Obeying %s: %s %s.", caller.identity, verb, ", ".join(names) or "all daemons")
        return Empty()

    def on_hangup(self) -> None:
        with suppress(RequestError):  # It is in the log, and there is nobody else to tell.
            self._reconfigure([])

    def _turn_on(self, names: list[str]) -> None:
        listed = wanted_roles(self._master.config)
        if GRIDMANAGER in names and GRIDMANAGER not in listed:
            raise RequestError("the pool has no pilot site. Add one with 'kuntur pilots add'.")
        if unlisted := [name for name in names if name not in (*listed, "master")]:
            raise RequestError(
                f"{unlisted[0].upper()} is not in DAEMON_LIST. Add it, and run condor_reconfig."
            )
        for role in listed:
            if role in names or not names:
                self._household.wards[role].turn_on()

    def _turn_off(self, names: list[str], stop: Order) -> None:
        if "master" in names:
            self.restart_wanted = False
            self._stop_master(stop)
            return
        # As in HTCondor, the collector stays unless it is named: commands find the pool by it.
        roles = names or [role for role in ALL_ROLES if role != "collector"]
        for ward, earlier in self._in_turn(roles):
            ward.after(earlier, partial(ward.turn_off, stop))

    def _restart(self, names: list[str], stop: Order) -> None:
        self._check_settings()
        if "master" in names or not names:
            self.restart_wanted = True
            self._stop_master(stop)
            return
        if off := [name for name in names if not self._household.wards[name].wanted]:
            raise RequestError(f"the {off[0]} is off. Start it with 'condor_on -{off[0]}'.")
        for ward, earlier in self._in_turn(names):
            ward.after(earlier, partial(ward.end, stop))

    def _in_turn(self, roles: list[str]) -> Iterator[tuple[Ward, list[Ward]]]:
        """Each with those that must have gone before it stops."""
        earlier: list[Ward] = []
        for stage in STOP_STAGES:
            wards = [self._household.wards[role] for role in stage if role in roles]
            yield from ((ward, earlier) for ward in wards)
            earlier = earlier + wards

    def _reconfigure(self, names: list[str]) -> None:
        self._check_settings()
        if "master" in names or not names:
            self._master.obey(Order.RECONFIGURE)
            return
        for role in names:
            if child := self._household.wards[role].child:
                child.order(Order.RECONFIGURE)

    def _check_settings(self) -> None:
        try:
            take_settings(self._master.config, ask_startd)
        except (FileError, OSError) as error:
            _log.error("Keeping the old settings: %s", error)
            raise RequestError(f"{error}\nThe pool keeps its old settings.") from None

    def _stop_master(self, order: Order) -> None:
        for role in wanted_roles(self._master.config):
            self._household.wards[role].returns = self.restart_wanted
        asyncio.get_running_loop().call_soon(self._master.obey, order)
