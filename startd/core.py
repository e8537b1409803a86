"""The startd's decisions: events come in, actions go out, and there is no I/O."""

from collections.abc import Callable, Iterable
from math import inf

from daemoncore.wire.claims_pb2 import FromStartd, ToStartd
from daemoncore.wire.collector_pb2 import Match, Origin, Ticket, Word
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.run_pb2 import ShadowRoute
from daemoncore.wire.starters_pb2 import FromStarter, Measure, ScheddRoute, ToStarter
from startd.admission import prepare
from startd.claims import Cause, Claim, Claims, ClaimState
from startd.clock import SteadyClock, Steps, shift_ads
from startd.cod.lender import Lender
from startd.effects import Action, TellSchedd, TellStarter
from startd.enforcement import Enforcer
from startd.load import Load
from startd.machine import Machine
from startd.orders import Orders
from startd.promises import Promises
from startd.run import Suspender
from startd.runs import Runs
from startd.slots import Slots
from startd.takeovers import Takeovers
from startd.tickets import Tickets
from startd.visits import Visits

UNUSED_CLAIM_SECONDS = 60  # How long a claim without runs outlasts its schedd's silence.
STARTER_PATIENCE_SECONDS = 60
KEEP_RESULTS_SECONDS = 30 * 86400  # For a schedd that has gone away.


class Core:
    """`now` is the time of day. Leases count `clock` and `elapsed`, which never jump."""

    def __init__(
        self,
        name: str,
        machine: Machine,
        account: str,
        check_ticket: Callable[[Ticket], Match],
        recovering: Iterable[str],
        now: float,
        clock: SteadyClock,
    ) -> None:
        self._actions: list[Action] = []
        self._clock, self._steps = clock, Steps(clock, now)
        self.slots = Slots(machine, now)
        self.claims = Claims(self.slots, clock)
        self._tickets = Tickets(name, self.slots, clock, check_ticket)
        self.runs = Runs(self.slots, self.claims, clock, self._actions, account)
        self.load = Load(self.slots, now)
        self._enforcer = Enforcer(self.slots, self.claims, self.runs)
        self._promises = Promises(
            self.slots, self.claims, self._tickets, self._enforcer, self._actions
        )
        self._orders = Orders(self.slots, self.claims, self._enforcer, self._actions)
        self._takeovers = Takeovers(self.slots, self.claims, self.runs, self._actions)
        self._visits = Visits(self.runs, self._actions)
        self.lender = Lender(self.slots, self.claims, self.runs, clock, self._actions, self._renew)
        self._reviewed: Machine | None = None
        self._polled_at = -inf
        # Accounts whose starters may still have jobs. Until they have said, nothing is offered.
        self.recovering = set(recovering)
        self._routes: dict[str, ShadowRoute] = {}  # Of the schedds that are connected.
        self._silent_since: dict[str, float] = {}  # Schedds and starters alike.

    def take_actions(self) -> list[Action]:
        actions = self._actions.copy()
        self._actions.clear()
        return actions

    def needs_starter(self, account: str) -> bool:
        runs = self.runs.by_id.values()
        if account in self.recovering or self.runs.handover.may_be_removing(account):
            return True
        return any(run.account == account for run in runs)

    def is_busy(self) -> bool:
        return any(run.ended is None for run in self.runs.by_id.values())

    def is_poll_due(self, elapsed: float) -> bool:
        return elapsed - self._polled_at >= self._seconds_between_polls()

    def rest_seconds(self, elapsed: float) -> float:
        """After a tick: how long the next one may wait, if no event comes before."""
        if self._silent_since or self.slots.closed_because:
            return 0
        leases, runs = self.runs.leases, self.runs.by_id.values()
        due = (leases.seconds_until_due(run.claim.schedd, run.begin.run) for run in runs)
        poll_seconds = self._polled_at + self._seconds_between_polls() - elapsed
        return min([poll_seconds, self.lender.rest_seconds(), *due])

    def awaits_acknowledgement(self) -> bool:
        return any(run.claim.schedd in self._routes for run in self.runs.by_id.values())

    def on_schedd_message(self, schedd: str, item: ToStartd, now: float) -> None:
        self._follow_clock(now)
        match item.WhichOneof("kind"):
            case "activate":
                self.runs.on_activate(schedd, item.activate, now)
            case "forget":
                if run := self.runs.find(schedd, item.forget):
                    self.runs.forget(run, now)
            case "request":
                self._promises.on_request(schedd, item.request, now)
            case "prepare":
                answer = FromStartd(prepared=prepare(self.claims, schedd, item.prepare, now))
                self._actions.append(TellSchedd(schedd, answer))
            case "take_over":
                self._takeovers.on_order(schedd, item.take_over, now)
            case "describe":
                self._takeovers.describe(schedd, item.describe)
            case "withdraw":
                self._promises.withdraw(schedd, item.withdraw)
            case "suspend":
                if run := self.runs.find(schedd, item.suspend.run_id):
                    self.runs.suspend(run, Suspender.OWNER, now, suspended=item.suspend.suspended)
                    self._enforcer.review(run, now)
            case "edit":
                if run := self.runs.find(schedd, item.edit.run_id):
                    self.runs.on_edit(run, item.edit.job)
                    self._enforcer.review(run, now)
            case "release":
                claim = self.claims.by_id.get(item.release)
                if claim and claim.schedd == schedd:
                    self.runs.release(claim, now)
            case "stop":
                if run := self.runs.find(schedd, item.stop.run_id):
                    self.runs.stop(run, item.stop.grace_seconds, item.stop.reason, now)
            case "visit":
                self._visits.from_schedd(schedd, item.visit)
            case "renew" | "renewed" as kind:
                self._renew(schedd, item.renewed if kind == "renewed" else inf)
            case "route":
                self._routes[schedd] = item.route
                self._tell_starters(ToStarter(route=ScheddRoute(schedd=schedd, route=item.route)))
        self._settle(now)

    def on_schedd_gone(self, schedd: str) -> None:
        self._routes.pop(schedd, None)
        self._visits.on_schedd_gone(schedd)
        self._promises.withdraw(schedd)

    def on_word(self, word: Word, now: float, through: str = "") -> None:
        """`through` is the id of another pool that it came from."""
        self._follow_clock(now)
        match word.WhichOneof("kind"):
            case "hand_back":
                self.claims.hand_back(word.hand_back, through)
            case "order":
                self._orders.obey(word.order, now)
            case "cod_order":
                self.lender.obey(word.cod_order, now)
        self._settle(now)

    def review(self, now: float) -> None:
        """Asks the owner's policy about every slot."""
        self._follow_clock(now)
        self._reviewed = self.slots.machine
        self.load.show(now)
        self._settle(now)
        self._enforcer.review_all(now)
        for slot in self.slots:
            self.slots.rest(slot, now)
        self._settle(now)

    def on_starter_message(self, account: str, item: FromStarter, now: float) -> None:
        self._follow_clock(now)
        match item.WhichOneof("kind"):
            case "started":
                if (run := self.runs.by_id.get(item.started.run_id)) and run.account == account:
                    self.runs.on_started(run, item.started)
                    if not run.adopted:  # Whether it is suspended is still to come.
                        self._enforcer.review(run, now)
            case "suspension":
                if (run := self.runs.by_id.get(item.suspension.run_id)) and run.account == account:
                    self.runs.on_suspension(run, item.suspension, now)
            case "measurement":
                run = self.runs.by_id.get(item.measurement.run_id)
                if run and run.account == account and not run.ended:
                    self.load.on_measurement(run, item.measurement, now)
                    self.runs.on_measurement(run, item.measurement)
                    self._enforcer.review(run, now)
            case "ended":
                if (run := self.runs.by_id.get(item.ended.run_id)) and run.account == account:
                    usage = item.ended.usage
                    self.load.charge(run, usage.user_cpu_seconds + usage.system_cpu_seconds)
                    self.runs.on_ended(run, item.ended, now)
            case "visit":
                self._visits.from_starter(account, item.visit)
            case "adopted":
                for schedd, route in self._routes.items():
                    news = ToStarter(route=ScheddRoute(schedd=schedd, route=route))
                    self._actions.append(TellStarter(account, news))
                for schedd in dict.fromkeys(begin.schedd for begin in item.adopted.runs):
                    self._pass_on_renewal(schedd, account)
                restore = account in self.recovering
                self.recovering.discard(account)
                self.runs.on_adopted(account, item.adopted, now, restore=restore)
                self.lender.on_adopted(now)
        self._settle(now)

    def on_starter_gone(self, account: str) -> None:
        self.runs.starters.discard(account)

    def on_stop_order(self, order: Order, now: float) -> None:
        reason = "The machine's startd is stopping"
        self.slots.close(reason)
        self._settle(now)
        for claim in list(self.claims.by_id.values()):
            if order == Order.STOP_GRACEFULLY:
                self._enforcer.retire(claim, Cause.ORDER, reason, now)
            elif order == Order.STOP_FAST:
                self._enforcer.evict(claim, reason, now, fast=True)

    def evict_unwelcome(self, is_welcome: Callable[[Origin], bool], now: float) -> None:
        """Their schedds still hear of it, so that the jobs need not wait out their leases."""
        for claim in list(self.claims.by_id.values()):
            if claim.state is ClaimState.OPEN and not is_welcome(claim.origin):
                reason = "The machine's pool has withdrawn its trust"
                self._enforcer.evict(claim, reason, now, fast=True)
        self._settle(now)

    def on_tick(self, elapsed: float, now: float) -> None:
        self._follow_clock(now)
        self._tickets.on_tick()
        self.runs.health.on_tick()
        self._mind_leases(now)
        self.lender.on_tick(now)
        claims, runs = self._schedds_claims(), list(self.runs.by_id.values())
        silent = {claim.schedd for claim in claims} - self._routes.keys()
        silent |= ({run.account for run in runs} | self.recovering) - self.runs.starters
        self._silent_since = {name: self._silent_since.get(name, elapsed) for name in silent}

        def silence_seconds(name: str) -> float:
            return elapsed - self._silent_since.get(name, elapsed)

        for claim in claims:
            if not claim.runs and silence_seconds(claim.schedd) > UNUSED_CLAIM_SECONDS:
                self.runs.lapse(claim, now)
        for run in runs:
            # Without a starter no renewal reaches a keeper, which then kills its job.
            kept_seconds = run.begin.run.lease_seconds if run.handovers else 0
            if silence_seconds(run.account) > kept_seconds + STARTER_PATIENCE_SECONDS:
                self.runs.lose(run, "The starter does not start. See StarterLog", now)
        self.recovering -= {
            name for name in silent if silence_seconds(name) > STARTER_PATIENCE_SECONDS
        }
        self._poll(elapsed, now)
        self._settle(now)

    def _schedds_claims(self) -> list[Claim]:
        return [claim for claim in self.claims.by_id.values() if not claim.is_on_demand]

    def _mind_leases(self, now: float) -> None:
        leases = self.runs.leases
        for claim in self._schedds_claims():
            terms = [run.begin.run for run in claim.runs.values()]
            for each in terms:
                if each.renew_seconds:
                    leases.keep_up(claim.schedd, each.renew_seconds)
            if (
                0
                < max((t.lease_seconds for t in terms), default=0)
                < leases.age_seconds(claim.schedd)
            ):
                self.runs.lapse(claim, now)
            if terms and leases.age_seconds(claim.schedd) > KEEP_RESULTS_SECONDS:
                self.runs.release(claim, now)
            elif terms and claim.schedd not in self._routes:
                leases.ask_for_a_call(claim.schedd)
        leases.keep_only([*self._routes, *(claim.schedd for claim in self.claims.by_id.values())])

    def _renew(self, schedd: str, asked_at: float = inf) -> None:
        """From now, unless it was asked for earlier."""
        self.runs.leases.on_answer(schedd, asked_at)
        for account in self.runs.starters:
            self._pass_on_renewal(schedd, account)

    def _pass_on_renewal(self, schedd: str, account: str) -> None:
        if renewed_at := self.runs.leases.renewed_at(schedd):
            renewal = ToStarter(renew=schedd, renewed_at=renewed_at)
            self._actions.append(TellStarter(account, renewal))

    def _follow_clock(self, now: float) -> None:
        """When the time of day is set, what has lasted an hour has still lasted an hour."""
        if seconds := self._steps.take(now):
            shift_ads(self.slots, seconds)
            self.runs.on_clock_step(seconds)
            for claim in self.claims.by_id.values():
                claim.granted_at += seconds

    def _seconds_between_polls(self) -> float:
        policy, claims = self.slots.machine.policy, self.claims.by_id.values()
        is_leaving = any(claim.leaving and claim.live for claim in claims)
        return policy.polling_seconds if is_leaving else policy.resting_seconds

    def _poll(self, elapsed: float, now: float) -> None:
        policy = self.slots.machine.policy
        if self.is_poll_due(elapsed):
            self._polled_at = elapsed
            if self.is_busy():
                self._tell_starters(ToStarter(measure=Measure(disk=policy.reads_disk_usage)))
        elif self._reviewed is self.slots.machine:
            return
        self.review(now)

    def _settle(self, now: float) -> None:
        """Any event may have ended the claim that something waits for."""
        if not self.recovering:
            self.lender.settle(now)  # First, so that no promise is kept with what COD needs.
        self._promises.settle(now)
        self._orders.settle(now)

    def _tell_starters(self, item: ToStarter) -> None:
        self._actions += [TellStarter(account, item) for account in self.runs.starters]
