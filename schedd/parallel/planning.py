"""Starts the dedicated scheduler, asks it, and keeps a site's policy from stalling it."""

import asyncio
import logging
import time
from collections.abc import Callable

from condorfiles.config import Config
from daemoncore.crew import Crew
from daemoncore.daemon import Daemon
from daemoncore.identity.caller import Caller, Level
from daemoncore.parallel import scheduler_name
from daemoncore.wire.channel import wire_text
from daemoncore.wire.dedicated_pb2 import Lead, Plan, Question, QuestionBatch
from daemoncore.wire.lifeline_pb2 import Login
from daemoncore.wire.link import Link, Stream
from daemoncore.wire.server import rpc
from schedd.dedicated.policies import BUILT_IN
from schedd.parallel.coordinator import Coordinator

_MEMBER = "scheduler"

_log = logging.getLogger(__name__)


class Planning:
    def __init__(
        self,
        daemon: Daemon,
        coordinator: Coordinator,
        address: str,
        wake: Callable[[], None],
        leads: Callable[[], list[Lead]],
    ) -> None:
        self._daemon, self._coordinator, self._wake = daemon, coordinator, wake
        self._leads = leads
        login = Login(addresses={"schedd": address})
        self.crew = Crew[Question](daemon, "dedicated", login, lambda _: coordinator.has_work)
        self._is_asked, self._policy = False, ""
        self._deadline: asyncio.TimerHandle | None = None  # It outlasts a policy that crashes.
        self._configure(daemon.config)
        daemon.on_reconfig.append(self._configure)

    def ask_if_due(self) -> None:
        if self._is_asked and self.crew.is_attached(_MEMBER):
            return
        if not self._coordinator.has_work:
            return
        if not self.crew.is_attached(_MEMBER):
            self.crew.summon(_MEMBER)
        elif question := self._coordinator.question(time.time()):
            question.scheduler = wire_text(scheduler_name(self._daemon.public_name()))
            question.policy, self._is_asked = wire_text(self._policy), True
            question.leads.extend(self._leads())
            self.crew.send(_MEMBER, question)
            if self._deadline is None and self._policy.lower() not in BUILT_IN:
                loop = asyncio.get_running_loop()
                self._deadline = loop.call_later(self._patience_seconds, self._on_overdue)

    @rpc(Level.DAEMON)
    async def serve(self, caller: Caller, stream: Stream) -> None:
        def on_attach() -> None:
            self._is_asked = False
            self._coordinator.on_new_stream()
            self._wake()

        link = Link[Question](QuestionBatch)
        await self.crew.serve(caller.name, link, stream, on_attach, self._on_plan)

    def _on_plan(self, plan: Plan) -> None:
        self._is_asked = False
        self._end_deadline()
        if plan.policy_failure:
            self._fall_back(f"failed ({plan.policy_failure})")
        self._coordinator.on_plan(plan)
        self._wake()

    def _on_overdue(self) -> None:
        self._deadline = None
        if self._coordinator.has_work or self._is_asked:
            seconds = self._patience_seconds
            self._fall_back(f"gave no answer in {seconds:g} s (DEDICATED_SCHEDULER_POLICY_TIMEOUT)")
            self.crew.kill(_MEMBER)

    def _fall_back(self, what: str) -> None:
        trouble = " ".join(f"the policy {self._policy} {what}".splitlines())
        _log.error("Parallel jobs start in FIFO order until condor_reconfig: %s.", trouble)
        self._coordinator.trouble = f"FIFO is in use, since {trouble}"
        self._policy = "fifo"

    def _end_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _configure(self, config: Config) -> None:
        default = "fifo" if config.flag("DEDICATED_SCHEDULER_USE_FIFO") else "bestfit"
        self._policy = config.text("DEDICATED_SCHEDULER_POLICY") or default
        self._patience_seconds = config.number("DEDICATED_SCHEDULER_POLICY_TIMEOUT")
        self._coordinator.trouble = ""
        self._end_deadline()
        self.crew.kill(_MEMBER)  # The next one loads a site's policy anew.
