"""Orders that meet a master which is restarting."""

import asyncio

import pytest

from condorfiles.config import config_from_text
from daemoncore.daemon import Daemon
from daemoncore.errors import PoolError
from daemoncore.identity.caller import USER_ROLE, Caller, Level
from daemoncore.wire.lifeline_pb2 import Login, Order
from daemoncore.wire.master_pb2 import ControlRequest
from master.household import Household
from master.service import MasterService

ADMIN = Caller("root", USER_ROLE, frozenset(Level))


def turn_off_while_restarting(folder, manner):
    async def run():
        master = Daemon("master", config_from_text(f"LOCAL_DIR = {folder}"), Login())
        service = MasterService(master, Household(master, None, ""))
        service.restart_wanted = True
        master.obey(manner)
        off = ControlRequest(verb=ControlRequest.OFF, daemons=["master"], stop=Order.STOP_FAST)
        await service.control(ADMIN, off)
        await asyncio.sleep(0)
        return service.restart_wanted, master.stop_order

    return asyncio.run(run())


def test_off_replaces_a_restart_that_waits_for_jobs(tmp_path):
    assert turn_off_while_restarting(tmp_path, Order.STOP_PEACEFULLY) == (False, Order.STOP_FAST)


def test_off_is_refused_once_the_daemons_leave_their_jobs_to_successors(tmp_path):
    with pytest.raises(PoolError, match="is restarting"):
        turn_off_while_restarting(tmp_path, Order.STEP_ASIDE)
