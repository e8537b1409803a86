"""Stands in for a startd, between the schedd's decisions and each owner's local starter."""

import asyncio
import shutil
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from classad import typed
from classad.packing import pack
from condorfiles.config import Config
from daemoncore.backoff import Backoff
from daemoncore.crew import Crew
from daemoncore.daemon import Daemon
from daemoncore.identity.caller import Caller, Level
from daemoncore.plausible import make_plausible
from daemoncore.wire.claims_pb2 import Activation, FromStartd, HeldClaim, Holdings, ToStartd
from daemoncore.wire.lifeline_pb2 import Login, Order
from daemoncore.wire.link import Link, Stream
from daemoncore.wire.run_pb2 import RunEnded, ShadowRoute, StopRun
from daemoncore.wire.server import rpc
from daemoncore.wire.starters_pb2 import Begin, FromStarter, ScheddRoute, ToStarter, ToStarterBatch
from launcher.accounts import LOCAL_STARTER_PREFIX
from schedd.core import Core
from schedd.local_jobs import LOCAL_PEER_PREFIX

_SCHEDD = "here"  # As its starters know it.
_MOST_GRACE_SECONDS = 600
_KNOBS = ("START_LOCAL_UNIVERSE", "START_SCHEDULER_UNIVERSE")
_FACTS = {"Arch": "ARCH", "OpSys": "OPSYS", "FileSystemDomain": "FILESYSTEM_DOMAIN"}
# What a startd would pass on as it is. The fields have the same names in both streams.
_TO_STARTER = ("forget", "suspend", "visit")
_FROM_STARTER = ("started", "ended", "suspension", "visit")


@dataclass
class _Starter:
    """One that has said what it holds."""

    link: Link[ToStarter]
    rest: asyncio.TimerHandle | None = None


class LocalMachine:
    def __init__(
        self, daemon: Daemon, core: Core, address: str, route: ShadowRoute, wake: Callable[[], None]
    ) -> None:
        self._route = ScheddRoute(schedd=_SCHEDD, route=route)  # For Chirp.
        self._daemon, self._core, self._jobs, self._wake = daemon, core, core.local_jobs, wake
        login = Login(addresses={"startd": address})
        self.crew = Crew[ToStarter](daemon, "starter", login, self._has_work)
        self._starters: dict[str, _Starter] = {}  # By owner, as is the next.
        self._failures: dict[str, Backoff] = defaultdict(lambda: Backoff(0.25, 600))
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def summon_if_needed(self) -> None:
        for owner in self._jobs.owners - self._starters.keys():
            self.crew.summon(LOCAL_STARTER_PREFIX + owner)

    def send(self, peer: str, item: ToStartd) -> None:
        """What the starter misses is made up for when it calls again."""
        kind, owner = item.WhichOneof("kind") or "", peer.removeprefix(LOCAL_PEER_PREFIX)
        name = LOCAL_STARTER_PREFIX + owner
        if owner not in self._starters:
            return
        if kind == "activate":
            self.crew.send(name, ToStarter(begin=self._begin(peer, item.activate)))
        elif kind == "stop":
            self.crew.send(name, ToStarter(stop=self._limited(peer, item.stop)))
        elif kind == "renew":
            self.crew.send(name, ToStarter(renew=_SCHEDD))
        elif kind in _TO_STARTER:
            self.crew.send(name, ToStarter(**{kind: getattr(item, kind)}))

    async def stop(self) -> None:
        """Local jobs stop with their schedd, and outlive only its restart."""
        daemon, obeyed = self._daemon, Order.NO_ORDER
        self._jobs.closed_because = "the schedd is stopping"
        while daemon.stop_order != Order.STEP_ASIDE and any(
            job.cluster.owner in self._starters for job in self._jobs.running
        ):
            if obeyed < daemon.stop_order > Order.STOP_PEACEFULLY:
                obeyed = daemon.stop_order
                fast = obeyed == Order.STOP_FAST
                for run in filter(None, (job.run for job in self._jobs.running)):
                    self._core.runs.vacate(run, "The schedd is stopping", fast=fast)
                self._wake()
            await asyncio.sleep(0.02)
        await self.crew.stop(daemon.stop_order)

    @rpc(Level.DAEMON)
    async def serve(self, caller: Caller, stream: Stream) -> None:
        owner = caller.name.removeprefix(LOCAL_STARTER_PREFIX)
        peer, starter = LOCAL_PEER_PREFIX + owner, _Starter(Link[ToStarter](ToStarterBatch))

        def receive(item: FromStarter) -> None:
            make_plausible(item)
            if item.HasField("adopted"):
                self._starters[owner] = starter
                starter.link.send(ToStarter(route=self._route))
                self._open(owner, starter)
            elif item.HasField("ended"):
                self._mind_health(owner, starter, item.ended)
            if (message := _translate(item)) is not None:
                self._core.dispatcher.on_message(peer, message, time.time())
            self._wake()

        try:
            await self.crew.serve(caller.name, starter.link, stream, lambda: None, receive)
        finally:
            if self._starters.get(owner) is starter:
                del self._starters[owner], self._jobs.hindrances[owner]
                self._core.dispatcher.on_disconnect(peer, time.time())
                self._wake()

    def _has_work(self, name: str) -> bool:
        return name.removeprefix(LOCAL_STARTER_PREFIX) in self._jobs.owners

    def _mind_health(self, owner: str, starter: _Starter, ended: RunEnded) -> None:
        """Without a pause, a job that the machine can't start would be tried without end."""
        if ended.outcome == RunEnded.EXITED:
            self._failures[owner].reset()
        elif ended.keeper_was_killed or starter.rest:  # The job may have done it.
            return
        elif ended.outcome == RunEnded.LOST and not ended.HasField("hold"):
            self._jobs.hindrances[owner] = f"the submit machine failed to run a job: {ended.reason}"
            seconds = self._failures[owner].next()
            starter.rest = asyncio.get_running_loop().call_later(
                seconds, self._open, owner, starter
            )

    def _open(self, owner: str, starter: _Starter) -> None:
        starter.rest = None
        if self._starters.get(owner) is starter:
            self._jobs.hindrances[owner] = ""
            self._wake()

    def _begin(self, peer: str, activation: Activation) -> Begin:
        slot = self._jobs.machine.copy()
        job = self._core.runs.find(peer, activation.run.id)
        slot["Cpus"] = typed.integer(job.ad, "CpusProvisioned", 1) if job else 1
        begin = Begin(run=activation.run, schedd=_SCHEDD, slot_name=slot["Name"])
        begin.slot_ad, begin.claim = pack(slot), activation.claim_id.encode()
        return begin

    def _limited(self, peer: str, stop: StopRun) -> StopRun:
        seconds = min(stop.grace_seconds, _MOST_GRACE_SECONDS)
        if job := self._core.runs.find(peer, stop.run_id):
            seconds = min(seconds, typed.number(job.ad, "JobMaxVacateTime", seconds))
        return StopRun(run_id=stop.run_id, grace_seconds=max(0, seconds), reason=stop.reason)

    def _configure(self, config: Config) -> None:
        ad = self._daemon.ad("Scheduler", self._daemon.public_name())
        ad.update({name: config.text(knob) for name, knob in _FACTS.items()})
        ad.update(Cpus=ad["DetectedCpus"], Memory=ad["DetectedMemory"])
        ad["Disk"] = shutil.disk_usage(config.path("SPOOL")).free // 1024
        self._jobs.machine = ad
        self._jobs.policies = {knob: config.expression(knob) for knob in _KNOBS}
        self._wake()


def _translate(item: FromStarter) -> FromStartd | None:
    kind = item.WhichOneof("kind") or ""
    if kind == "adopted":
        held = [
            HeldClaim(claim_id=begin.claim.decode(errors="replace"), run_ids=[begin.run.id])
            for begin in item.adopted.runs
        ]
        return FromStartd(holdings=Holdings(claims=held))
    return FromStartd(**{kind: getattr(item, kind)}) if kind in _FROM_STARTER else None
